"""Times `add` on a small and a ten times larger corpus of kernels of one name.

Each corpus is one manifest of distinct kernels named A, as all of CLgen's are,
and goes into a new database. It fails if the larger takes over 12 times as long.
"""
import json
import pathlib

import harness

KERNEL = "kernel void A(global int* a) {{ a[get_global_id(0)] += {}; }}"
MOST_GROWTH = 12


def time_adding(program: str, count: int, scratch: pathlib.Path) -> float:
    manifest = scratch / f"{count}.jsonl"
    lines = (json.dumps({"source": KERNEL.format(i)}) + "\n" for i in range(count))
    manifest.write_text("".join(lines))
    seconds = harness.timed([program, "--db", scratch / f"{count}.db", "add", manifest])
    print(f"{count} kernels: {seconds:.1f} s", flush=True)
    return seconds


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--kernels", type=int, default=10_000, help="in the smaller")
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        small = time_adding(flags.program, flags.kernels, scratch)
        growth = time_adding(flags.program, 10 * flags.kernels, scratch) / small
    print(f"ten times the kernels take {growth:.1f} times as long")
    harness.require(growth <= MOST_GROWTH, f"that is over {MOST_GROWTH}")


if __name__ == "__main__":
    main()
