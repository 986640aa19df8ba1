"""Times one memory-bound kernel in each mode, and with a bare loop of OpenCL calls.

The kernel is c[i] = a[i] + 0.5 * b[i]. The five methods take turns, and each figure
is the median over the rounds of a method's median. Both programs use the first
device, so set $OCL_ICD_VENDORS to choose the runtime.
"""
import statistics
import subprocess

import harness

SOURCE = """kernel void A(global const float* a, global const float* b, global float* c)
{ size_t i = get_global_id(0); c[i] = a[i] + 0.5f * b[i]; }
"""
MODES: dict[str, list[str]] = {
    "hot": ["--timing", "hot"],
    "cold": ["--timing", "cold"],
    "transfers": [],
    "pinned": ["--pinned"],
}


def microseconds(times: list[int]) -> str:
    return f"{statistics.median(times) / 1000:,.1f}"


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--bare-loop", default=harness.ROOT / "build/bench/bare-loop")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("items", type=int, nargs="+", help="multiples of 128")
    flags = parser.parse_args()
    print("| items | bare loop | `hot` | `hot` / bare | `cold` | `transfers` "
          "| its transfers, pageable | pinned |\n|" + " ---: |" * 8)
    for items in flags.items:
        with harness.scratch_folder() as scratch:
            source, database = scratch / "triad.cl", scratch / "modes.db"
            source.write_text(SOURCE)
            run = [flags.program, "--db", str(database), "run", str(source)]
            run += ["--device", "0"]
            run += ["--size", f"{items}/128", "--again"]
            bare: list[int] = []
            kernel: dict[str, list[int]] = {mode: [] for mode in MODES}
            transfer: dict[str, list[int]] = {mode: [] for mode in MODES}
            for _ in range(flags.rounds):
                loop = [flags.bare_loop, source, str(items)]
                bare.append(int(subprocess.check_output(loop)))
                for mode, mode_flags in MODES.items():
                    runs = "101" if mode == "hot" else "21"
                    harness.timed([*run, *mode_flags, "--runs", runs])
                    (times,) = harness.select(
                        database,
                        "SELECT kernel_time_median_ns, transfer_time_ns FROM attempts"
                        " ORDER BY id DESC LIMIT 1",
                    )
                    kernel[mode].append(times[0])
                    transfer[mode].append(times[1])
        ratio = statistics.median(kernel["hot"]) / statistics.median(bare)
        cells = [f"{items:,}", microseconds(bare), microseconds(kernel["hot"])]
        cells += [f"{ratio:.2f}"]
        cells += [microseconds(kernel[mode]) for mode in ("cold", "transfers")]
        cells += [microseconds(transfer[mode]) for mode in ("transfers", "pinned")]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
