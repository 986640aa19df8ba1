"""Tunes a tiled matrix product that has a bug at one tile size, and tries the winner.

Every variant that was not rejected is then timed at length against the winner, in
turns, by `check`. With --schema, the T4 file is validated against that JSON schema,
which needs the package jsonschema.
"""
import importlib
import json
import pathlib

import harness

BUG = ("k < TILE;", "k < (TILE == 16 ? 12 : TILE);")


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--size", default="192x192")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--runs", default="100", help="pairs in the second timing")
    parser.add_argument("--schema", type=pathlib.Path)
    flags = parser.parse_args()
    source = (harness.ROOT / "data/gemm.cl").read_text().replace(*BUG)
    print(
        "| seconds | winner | its speed-up | ties | the best other, over the winner |"
    )
    for _ in range(flags.rounds):
        with harness.scratch_folder() as scratch:
            database, t4 = scratch / "tuned.db", scratch / "t4.json"
            clharvest: harness.Words = [flags.program, "--db", database]
            (scratch / "gemm.cl").write_text(source)
            seconds = harness.timed(
                [
                    *clharvest,
                    "tune",
                    scratch / "gemm.cl",
                    "--param",
                    "TILE=4,8,16,32",
                    "--param",
                    "UNROLL=1,2,4",
                    "--groups",
                    "TILExTILE",
                    "--size",
                    flags.size,
                    "--device",
                    "pocl",
                    "--t4",
                    t4,
                ]
            )
            if flags.schema:
                importlib.import_module("jsonschema").validate(
                    json.loads(t4.read_text()), json.loads(flags.schema.read_text())
                )
            rows = harness.select(
                database,
                "SELECT standing, build_options, parameters ->> 'TILE', speedup"
                " FROM tunings ORDER BY standing = 'WINNER' DESC",
            )
            harness.require(
                all((row[0] == "REJECTED") == (row[2] == 16) for row in rows),
                "other variants were rejected than those with the bug",
            )
            entries = [
                json.dumps(
                    {
                        "path": "gemm.cl",
                        "build_options": options,
                        "launch": {"local": [tile, tile]},
                    }
                )
                for standing, options, tile, _ in rows
                if standing != "REJECTED"
            ]
            (scratch / "winner.jsonl").write_text(entries[0])
            (scratch / "others.jsonl").write_text("\n".join(entries[1:]))
            harness.timed(
                [
                    *clharvest,
                    "check",
                    "--reference",
                    scratch / "winner.jsonl",
                    scratch / "others.jsonl",
                    "--size",
                    flags.size,
                    "--device",
                    "pocl",
                    "--runs",
                    flags.runs,
                    "--only-given-sizes",
                    "--fail-unless-match",
                ]
            )
            ((best,),) = harness.select(database, "SELECT max(speedup) FROM verdicts")
            ties = sum(row[0] == "TIED" for row in rows)
            print(
                f"| {seconds:.0f} | {rows[0][1]} | {rows[0][3]:.2f} | {ties} |"
                f" {best:.2f} |",
                flush=True,
            )
            harness.require(best <= 1.05, "a variant is over 5% faster than the winner")


if __name__ == "__main__":
    main()
