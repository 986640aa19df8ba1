"""Sets blind plans beside the launches that real libraries make.

It captures the programs of library_tours.py into --db, unless that has them, and
replays each kernel's largest launch. The --planner then gets only the source and
the shape of that launch. A plan is near if both its instructions and its bytes of
global and constant memory for each work-item are within a factor of 3 of the real
launch's. Kernels whose real launch cannot be counted are left out.
"""
import csv
import io
import json
import os
import pathlib
import statistics
import subprocess
from typing import Any, NamedTuple

import harness
from library_tours import TOURS

Row = dict[str, Any]


class Work(NamedTuple):
    instructions: int
    bytes: int


def output_of(command: harness.Words) -> str:
    environment = os.environ | {"OPENCV_OPENCL_DEVICE": ":CPU:"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    harness.require(done.returncode == 0, done.stderr)
    return done.stdout


def rows_of(clharvest: harness.Words, statement: str) -> list[Row]:
    csv.field_size_limit(1 << 30)
    text = output_of([*clharvest, "sql", "--format", "csv", statement])
    return list(csv.DictReader(io.StringIO(text)))


def work_by_result(clharvest: harness.Words) -> dict[str, Work]:
    text = output_of([*clharvest, "features", "DynamicCounts", "--format", "csv"])
    moved = ("global_bytes_read", "global_bytes_written", "constant_bytes_read")
    return {
        row["dynamic_features_id"]: Work(
            int(row["instructions"]), sum(int(row[name]) for name in moved))
        for row in csv.DictReader(io.StringIO(text))
        if row["instructions"]
    }


def real_launches(program: str, database: pathlib.Path, name: str) -> list[Row]:
    clharvest: harness.Words = [program, "--db", database]
    statement = (
        "SELECT *, max(gsize) FROM results WHERE inputs = 'captured' AND outcome IN"
        f" ('PASS', 'NONDETERMINISTIC') AND origin = '{name}'"
        " GROUP BY static_features_id ORDER BY id"
    )
    if not database.exists() or not rows_of(clharvest, statement):
        output_of([*clharvest, "capture", "--origin", name, "--",
                   "/usr/bin/python3", "-c", TOURS[name]])
        output_of([*clharvest, "drive", "--origin", name, "--inputs", "captured",
                   "--device", "pocl", "--runs", "1"])
    return rows_of(clharvest, statement)


def blind_entry(clharvest: harness.Words, real: Row, scratch: pathlib.Path) -> Row:
    """Returns a manifest's entry that has nothing of the launch but its shape."""
    folder = scratch / real["id"]
    output_of([*clharvest, "repro", real["id"], "-o", folder])
    plan = json.loads(real["plan"])
    return {
        "path": f"{real['id']}/kernel.cl",
        "origin": real["id"],
        "build_options": " ".join(
            word for word in real["build_options"].split() if word.startswith("-cl-")
        ),
        "launch": {
            "kernel": real["kernel_name"],
            "global": [int(extent) for extent in plan["global_shape"]],
            "local": [int(extent) for extent in plan["local_shape"]],
        },
    }


def plan_blind(
    planner: harness.Words, entries: list[Row], folder: pathlib.Path
) -> None:
    manifest = folder / "blind.jsonl"
    manifest.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    output_of([*planner, "add", manifest])
    # The other kernels of a program have no launch, and are not wanted.
    wanted = rows_of(planner, "SELECT id, origin, kernel_name FROM static_features")
    names = {(entry["origin"], entry["launch"]["kernel"]) for entry in entries}
    output_of([*planner, "drive", "--device", "pocl", "--runs", "1"] + [
        f"--kernel={row['id']}"
        for row in wanted
        if (row["origin"], row["kernel_name"]) in names
    ])


def report(name: str, pairs: list[tuple[Row, Row]], verbose: bool) -> None:
    # For each plan, whether it has a warning.
    near: list[bool] = []
    far: list[bool] = []
    for real, blind in pairs:
        ratios = [
            (ours + 1) / (theirs + 1)
            for ours, theirs in zip(blind.get("work") or Work(0, 0), real["work"])
        ]
        is_near = all(1 / 3 <= ratio <= 3 for ratio in ratios)
        (near if is_near else far).append(bool(blind.get("plan_warnings")))
        if verbose:
            print(f"  {'near' if is_near else 'FAR '} {real['id']:>3}"
                  f" {real['kernel_name']:28.28} {blind.get('outcome', ''):18}"
                  f" {ratios[0]:6.2f} {ratios[1]:6.2f} {real.get('coverage', ''):4.4}"
                  f" {blind.get('coverage', ''):4.4} {blind.get('plan_warnings', '')}")
    coverages = [
        [float(pair[side]["coverage"]) for pair in pairs if pair[side].get("coverage")]
        for side in (0, 1)
    ]
    medians = " | ".join(f"{statistics.median(c):.2f}" if c else "" for c in coverages)
    print(f"| {name} | {len(pairs)} | {len(near)} | {sum(near)} | {len(far)} |"
          f" {sum(far)} | {medians} |", flush=True)


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--db", type=pathlib.Path, required=True)
    parser.add_argument("--planner", help="the program that plans, if not --program")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder for the plans")
    parser.add_argument("--verbose", action="store_true", help="a line for each kernel")
    parser.add_argument("library", nargs="*", default=list(TOURS))
    flags = parser.parse_args()
    clharvest = [flags.program, "--db", flags.db]
    launches = {
        name: real_launches(flags.program, flags.db, name) for name in flags.library
    }
    real_work = work_by_result(clharvest)
    with harness.scratch_folder() as scratch:
        folder = flags.keep or scratch
        folder.mkdir(exist_ok=True)
        planner = [flags.planner or flags.program, "--db", folder / "blind.db"]
        plan_blind(planner, [
            blind_entry(clharvest, real, folder)
            for rows in launches.values() for real in rows if real["id"] in real_work
        ], folder)
        work = work_by_result(planner)
        blind: dict[str, Row] = {
            row["origin"]: row | {"work": work.get(row["id"])}
            for row in rows_of(planner, "SELECT * FROM results")
        }
    print("| library | kernels | near | warned | far | warned | coverage | blind |")
    for name, rows in launches.items():
        report(name, [
            (real | {"work": real_work[real["id"]]}, blind.get(real["id"], {}))
            for real in rows if real["id"] in real_work
        ], flags.verbose)


if __name__ == "__main__":
    main()
