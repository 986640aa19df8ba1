"""Prints a corpus's outcomes on PoCL beside cldrive's, as a Markdown table.

EXPECTED is a CSV with the columns file, cldrive_outcome and
cldrive_out_of_bounds. With --repro, oclgrind-kernel also runs the repro of
every PASS row, as a check that shares no code with the planner's.
"""

import collections
import concurrent.futures
import csv
import os
import pathlib
import re
import shutil
import statistics
import subprocess
from typing import NamedTuple

import harness

OUTPUT_VERDICTS = {
    "PASS",
    "INPUT_INSENSITIVE",
    "NO_OUTPUT",
    "NONDETERMINISTIC",
    "WRONG_OUTPUT",
}
INVALID_ACCESS = re.compile(
    r"^(Invalid (read|write|memory)|Index \(|Unaligned address)", re.MULTILINE
)


class Row(NamedTuple):
    id: int
    file: str
    outcome: str
    checked: bool
    active_fraction: float
    has_race: bool
    has_unset_read: bool
    is_confirmed: bool
    coverage: float
    has_warning: bool


def load_rows(database: pathlib.Path) -> list[Row]:
    rows = harness.select(
        database,
        "SELECT id, path, outcome, memory_check IN ('FULL', 'SAMPLED'),"
        " active_fraction, has_race, has_unset_read,"
        " ifnull(simulator_match, 'DIFFERENT') != 'DIFFERENT',"
        " coverage, plan_warnings NOT NULL FROM results ORDER BY path",
    )
    return [Row(row[0], os.path.basename(row[1]), *row[2:]) for row in rows]


def print_outcomes(rows: list[Row], expected: list[dict[str, str]]) -> None:
    ours = collections.Counter(row.outcome for row in rows)
    theirs = collections.Counter(row["cldrive_outcome"] for row in expected)
    print("| outcome | cldrive | clharvest |\n| --- | ---: | ---: |")
    for outcome, _ in (ours + theirs).most_common():
        print(f"| `{outcome}` | {theirs[outcome]} | {ours[outcome]} |")
    verdicts = [r for r in rows if r.checked and r.outcome in OUTPUT_VERDICTS]
    passes = [row for row in verdicts if row.outcome == "PASS"]
    print(f"\nChecked FULL or SAMPLED: {len(verdicts)} verdicts on the output,")
    print(f"{len(passes)} PASS, {sum(row.has_race for row in passes)} with a race.")
    print(f"{sum(row.has_unset_read for row in passes)} read unset memory.")
    print(f"The simulator confirms {sum(row.is_confirmed for row in passes)}.")
    if passes:
        median = statistics.median(row.active_fraction for row in passes)
        print(f"Median active_fraction of those passes: {median:.2f}")
        print(f"Median coverage: {statistics.median(r.coverage for r in passes):.2f}")
        print(f"{sum(row.has_warning for row in passes)} have plan_warnings.")
    marked = {r["file"] for r in expected if r["cldrive_out_of_bounds"] == "yes"}
    found = collections.Counter(r.outcome for r in rows if r.file in marked)
    print(f"Of the {len(marked)} that cldrive runs out of bounds: {dict(found)}")


def simulate(clharvest: list[str], row: Row, scratch: pathlib.Path) -> str:
    """Returns what oclgrind-kernel makes of one row's repro."""
    folder = scratch / str(row.id)
    harness.timed([*clharvest, "repro", str(row.id), "-o", folder])
    try:
        if not (folder / "kernel.sim").exists():
            return "not run: no .sim form"
        done = subprocess.run(
            ["oclgrind-kernel", "--num-threads", "1", "kernel.sim"],
            cwd=folder,
            capture_output=True,
            timeout=600,
        )
    except subprocess.TimeoutExpired:
        return "not run: over ten minutes"
    finally:
        shutil.rmtree(folder)
    errors = done.stderr.decode(errors="replace")
    # It exits with 0 after an invalid access, and after giving up.
    if INVALID_ACCESS.search(errors):
        return "invalid access"
    if done.returncode != 0 or "FATAL ERROR" in errors:
        return "not run: Oclgrind refuses it"
    return "valid"


def print_repros(clharvest: list[str], rows: list[Row], scratch: pathlib.Path) -> None:
    passes = [row for row in rows if row.outcome == "PASS"]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(lambda row: simulate(clharvest, row, scratch), passes))
    print(f"Repros of {len(passes)} PASS rows: {dict(collections.Counter(found))}")
    for row, verdict in zip(passes, found):
        if verdict != "valid":
            print(f"  {row.file} (result {row.id}): {verdict}")


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", help="a folder or an archive of kernels")
    parser.add_argument("expected", type=pathlib.Path)
    parser.add_argument("--inputs", default="auto", choices=["auto", "cldrive"])
    parser.add_argument("--repro", action="store_true")
    parser.add_argument("--db", type=pathlib.Path, help="keep the results here")
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        database = flags.db or scratch / "outcomes.db"
        clharvest = [flags.program, "--db", str(database)]
        seconds = harness.timed(
            [*clharvest, "run", flags.corpus, "--device", "pocl"]
            + ["--inputs", flags.inputs]
        )
        rows = load_rows(database)
        with flags.expected.open(newline="") as file:
            print_outcomes(rows, list(csv.DictReader(file)))
        print(f"The run took {seconds:.0f} s.", flush=True)
        if flags.repro:
            print_repros(clharvest, rows, scratch)


if __name__ == "__main__":
    main()
