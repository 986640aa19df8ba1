"""Judges pairs of kernels whose verdicts are known, with several seeds each.

A pair is NAME.ref.cl and NAME.cand.cl. The candidate's comments have the verdicts
that it may get after `expect:`, and may have `flags:` for the check.
"""
import json
import pathlib
import re
import subprocess

import harness


def directive(file: pathlib.Path, name: str) -> list[str]:
    found = re.search(rf"^// {name}:(.*)", file.read_text(), re.MULTILINE)
    return found[1].split() if found else []


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--device", default="pocl")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("folder", type=pathlib.Path, nargs="+")
    flags = parser.parse_args()
    all_right = True
    with harness.scratch_folder() as scratch, harness.serving(
        [flags.program, "--db", scratch / "pairs.db"]
    ) as address:
        for folder in flags.folder:
            candidates = sorted(folder.glob("*.cand.cl"))
            right = 0
            for candidate in candidates:
                reference = str(candidate).replace(".cand.cl", ".ref.cl")
                # The seeds lie apart, since a check takes three in a row.
                for seed in range(0, 10 * flags.seeds, 10):
                    done = subprocess.run(
                        [flags.program, "--server", address, "check", candidate,
                         "--reference", reference, "--device", flags.device,
                         "--seed", str(seed), "--format", "jsonl",
                         *directive(candidate, "flags")],
                        capture_output=True, text=True,
                    )
                    row = json.loads(done.stdout or "{}")
                    is_right = row.get("verdict") in directive(candidate, "expect")
                    right += is_right
                    if flags.verbose or not is_right:
                        print(f"{'' if is_right else 'WRONG '}{candidate.name}, seed"
                              f" {seed}: {row.get('verdict')}"
                              f" {row.get('detail', done.stderr)!r:.300}", flush=True)
            print(f"{folder}: {right} of {len(candidates)} x {flags.seeds} are right")
            all_right = all_right and right == len(candidates) * flags.seeds
    harness.require(all_right, "some verdicts are wrong")


if __name__ == "__main__":
    main()
