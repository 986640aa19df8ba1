"""Sets clharvest's own time against the device's, over the cgo17 sweep.

The sweep runs twice on one server. The second time PoCL finds its compiled code
in its cache, so the difference is the cost of compiling and of starting workers.
The device's time is the sum of the second sweep's samples. Our own time is all
the rest of that sweep, the untimed runs that check and warm up included.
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

        database = scratch / "sweep.db"
        with harness.serving([flags.program, "--db", database]) as address:
            command = [flags.program, "--server", address, "run", "--size", "cgo17"]
            command += ["--device", "pocl", "--workers", "1", "--time-all", "--again"]
            # One kernel at a time, so that no worker is replaced in between.
            pairs = [
                (harness.timed([*command, source]), harness.timed([*command, source]))
                for source in sources[: flags.kernels]
            ]
        cold, warm = map(sum, zip(*pairs))
        device = harness.select(
            database,
            "SELECT sum(s.kernel_time_ns + s.transfer_time_ns) / 1e9 FROM samples s"
            " JOIN attempts a ON a.id = s.dynamic_features_id WHERE a.attempt = 2",
        )[0][0]
        own = warm - device
        print(f"cold sweep {cold:.1f} s, warm {warm:.1f} s, device {device:.1f} s,")
        print(f"our own {own:.1f} s, which is {own / device:.2f} of the device's")


if __name__ == "__main__":
    main()
