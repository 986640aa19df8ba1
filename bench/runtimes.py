"""Drives cases and corpora on several runtimes, and prints where they disagree.

A case is a kernel with an "// expect:" line, as in tests/cases/truth. Without
--device, nothing is driven and the database is only read, so the results of
several machines can be merged with `clharvest import` first. The first device in
the database is the one that the others are set against.
"""
import collections
import pathlib
import re
import shlex

import harness

# Long enough for any case that ends.
CASE_TIMEOUT = "10"


def directive(case: pathlib.Path, name: str) -> str:
    found = re.search(rf"^// {name}:(.*)", case.read_text(), re.MULTILINE)
    return found.group(1).strip() if found else ""


def drive_cases(clharvest: list[str], cases: list[pathlib.Path], device: str) -> None:
    by_flags = collections.defaultdict(list)
    for case in cases:
        by_flags[directive(case, "flags")].append(case)
    for flags, files in by_flags.items():
        harness.timed(
            [*clharvest, "run", *files, "--origin", "cases", "--device", device,
             "--timeout", CASE_TIMEOUT, *shlex.split(flags)]
        )


def print_cases(database: pathlib.Path, cases: list[pathlib.Path], device: str) -> None:
    met = 0
    for case in cases:
        rows = harness.select(
            database,
            f"SELECT outcome, {directive(case, 'where') or 1}, detail FROM results"
            " WHERE origin = 'cases' AND opencl_env = ? AND '/' || path LIKE ?",
            (device, f"%/{case.name}"),
        )
        expected = directive(case, "expect").split()
        if rows and all(row[0] in expected and row[1] for row in rows):
            met += 1
        else:
            print(f"  {case.name} should be {' or '.join(expected)}: {rows!r:.300}")
    print(f"{device}: {met} of {len(cases)} cases", flush=True)


def print_corpus(database: pathlib.Path, origin: str, devices: list[str]) -> None:
    rows = harness.select(
        database,
        "SELECT path, opencl_env, outcome, has_race, simulator_match, detail"
        " FROM results WHERE origin = ?",
        (origin,),
    )
    counts = collections.Counter((row[1], row[2]) for row in rows)
    print(f"\n| {origin} | " + " | ".join(devices) + " |")
    for outcome, _ in collections.Counter(row[2] for row in rows).most_common():
        cells = [str(counts[device, outcome]) for device in devices]
        print(f"| `{outcome}` | " + " | ".join(cells) + " |")
    confirmed = collections.Counter(
        row[1] for row in rows if row[2] == "PASS" and row[4] is not None
    )
    cells = [str(confirmed[device]) for device in devices]
    print("| Passes that the simulator confirms | " + " | ".join(cells) + " |")
    first = {row[0]: row[2] for row in rows if row[1] == devices[0]}
    for path, device, outcome, has_race, _, detail in sorted(rows, key=repr):
        if first.get(path) != outcome:
            print(
                f"  {pathlib.Path(path).name}: {first.get(path)}, but {outcome} on "
                f"device {devices.index(device)}: "
                + ("it has a race" if has_race else f"{detail!r:.200}")
            )


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--db", type=pathlib.Path, required=True)
    parser.add_argument("--device", action="append", default=[], help="repeats")
    parser.add_argument("--cases", type=pathlib.Path, action="append", default=[])
    parser.add_argument("corpus", type=pathlib.Path, nargs="*", help="archives")
    flags = parser.parse_args()
    clharvest = [flags.program, "--db", str(flags.db)]
    cases = [
        case
        for folder in flags.cases
        for case in sorted(folder.glob("*.cl"))
        # A case that names its device says nothing of another.
        if "--device" not in directive(case, "flags")
    ]
    origins = {corpus: corpus.name.split(".")[0] for corpus in flags.corpus}
    for device in flags.device:
        drive_cases(clharvest, cases, device)
        for corpus, origin in origins.items():
            seconds = harness.timed(
                [*clharvest, "run", corpus, "--origin", origin, "--device", device]
            )
            print(f"{origin} on {device}: {seconds:.0f} s", flush=True)
    statement = "SELECT opencl_env FROM results GROUP BY 1 ORDER BY min(id)"
    devices = [name for name, in harness.select(flags.db, statement)]
    for device in devices:
        print_cases(flags.db, cases, device)
    for origin in origins.values():
        print_corpus(flags.db, origin, devices)


if __name__ == "__main__":
    main()
