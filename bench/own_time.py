"""Sets clharvest's own time against the device's, over the cgo17 sweep.

The device's time is the sum of the stored samples. Builds and start-up are
taken to be one timed run at each of the four sizes that make PoCL generate
code. Our
own time is all the rest, the untimed runs that check and warm up included.
It also times `add` on small kernels.
"""
import pathlib

import harness


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", type=pathlib.Path, help="a folder or tar archive")
    parser.add_argument("--kernels", type=int, default=20, help="the first N")
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        sources = harness.unpack(flags.corpus, scratch)
        add = [flags.program, "--db", str(scratch / "add.db"), "add", "--workers", "1"]
        seconds = harness.timed(["taskset", "-c", "0", *add, *sources])
        print(f"add: {len(sources) / seconds:.0f} kernels a second on one core")

        def run(database: str, *more: str) -> float:
            command = [flags.program, "--db", str(scratch / database), "run", *more]
            command += ["--device", "pocl", "--workers", "1", "--time-all"]
            return harness.timed([*command, *sources[: flags.kernels]])

        # PoCL generates code again for a range of 65,536 or more.
        sizes = "64/64,128/128,256/256,65536/256"
        builds = run("builds.db", "--size", sizes, "--runs", "1")
        whole = run("sweep.db", "--size", "cgo17")
        device = harness.select(
            scratch / "sweep.db",
            "SELECT sum(kernel_time_ns + transfer_time_ns) / 1e9 FROM samples",
        )[0][0]
        own = whole - builds - device
        print(f"sweep {whole:.1f} s: builds {builds:.1f} s, device {device:.1f} s,")
        print(f"our own {own:.1f} s, which is {own / device:.2f} of the device's")


if __name__ == "__main__":
    main()
