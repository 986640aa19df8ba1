"""Checks a kernel against itself, and counts the speed-up intervals that hold 1."""
import harness

CASES = harness.ROOT / "tests/cases/check"


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--tries", type=int, default=20)
    flags = parser.parse_args()
    for kernel in (CASES / "reference.cl", harness.ROOT / "data/saxpy.cl"):
        with harness.scratch_folder() as scratch:
            database = scratch / "checks.db"
            command = [flags.program, "--db", database, "check", "--device", "pocl"]
            for _ in range(flags.tries):
                harness.timed([*command, "--reference", kernel, kernel])
            held, tries, width = harness.select(
                database,
                "SELECT sum(1 BETWEEN speedup_low AND speedup_high), count(*),"
                " avg(speedup_high - speedup_low) FROM verdicts",
            )[0]
        print(f"{kernel.name}: {held} of {tries} hold 1; mean width {width:.2f}")


if __name__ == "__main__":
    main()
