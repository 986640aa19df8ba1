"""Shows whether results depend on how they were taken.

It drives a corpus on PoCL with cold caches: with two workers, with one, with
two again to show the noise, with single builds, and with unconfined workers.
Each is set against the first, by outcome, output digest and median kernel time.
"""
import pathlib
import statistics
from typing import NamedTuple

import harness


class Row(NamedTuple):
    outcome: str
    digest: str | None
    has_race: bool
    mean: int | None
    median: int | None


def drive(
    program: str, sources: list[pathlib.Path], flags: list[str]
) -> dict[str, Row]:
    with harness.scratch_folder() as scratch:
        database = scratch / "results.db"
        command = [program, "--db", str(database), "run", "--device", "pocl"]
        harness.timed([*command, *sources, *flags])
        rows = harness.select(
            database,
            "SELECT path || ' ' || ifnull(kernel_name, ''), outcome, output_digest,"
            " has_race, kernel_time_ns, kernel_time_median_ns FROM results",
        )
    return {row[0]: Row(*row[1:]) for row in rows}


def compare(label: str, first: dict[str, Row], other: dict[str, Row]) -> None:
    differing = [name for name in first if first[name][:2] != other[name][:2]]
    ratios = [
        theirs / ours
        for name in first
        if (ours := first[name].median) and (theirs := other[name].median)
    ]
    print(
        f"{label}: {len(differing)} of {len(first)} differ in outcome or digest, "
        f"{sum(bool(first[name].has_race) for name in differing)} of them with a race;"
        f" medians typically {statistics.median(abs(r - 1) for r in ratios):.1%} "
        f"apart, ratio {statistics.median(ratios):.3f}",
        flush=True,
    )
    for name in differing:
        if not first[name].has_race:
            print(f"  {name}: {first[name].outcome}, {other[name].outcome}")


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", type=pathlib.Path, help="a folder or tar archive")
    parser.add_argument("--kernels", type=int, help="only the first N")
    parser.add_argument("--outcomes-only", action="store_true", help="the last two")
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        sources = harness.unpack(flags.corpus, scratch)[: flags.kernels]
        two = ["--workers", "2", "--time-all"]
        first = drive(flags.program, sources, two)
        skews = [r.mean / r.median for r in first.values() if r.mean and r.median]
        print(f"median of mean/median: {statistics.median(skews):.2f}", flush=True)
        others = {
            "one worker": ["--workers", "1", "--time-all"],
            "the same again": two,
            "single builds": [*two, "--single-builds"],
            "unconfined": [*two, "--unconfined"],
        }
        for label, other in list(others.items())[-2 if flags.outcomes_only else 0:]:
            compare(label, first, drive(flags.program, sources, other))


if __name__ == "__main__":
    main()
