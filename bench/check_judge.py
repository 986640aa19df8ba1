"""Measures `check` on mutants and rewrites of the kernels of a corpus.

It takes the files of one kernel that passes with no race and no unset read. Each is
judged against itself and against rewrites that keep the meaning, and a sample of them
against mutants. A mutant is shown to be equivalent if Clang optimises it to the same
IR, or if equivalent_mutants.txt lists it.

The plain judge is KernelBench's: five uniform inputs, and allclose at 1e-2. It is the
first five seeds of a check that has no simulator and those tolerances.
"""
import collections
import concurrent.futures
import dataclasses
import hashlib
import json
import os
import pathlib
import random
import subprocess
from typing import Any

import harness
import kernel_edits

EQUIVALENT = pathlib.Path(__file__).with_name("equivalent_mutants.txt")
Row = dict[str, Any]


@dataclasses.dataclass
class Variant:
    file: pathlib.Path
    kind: str
    # The edited line, with the edit marked.
    line: str


@dataclasses.dataclass
class Subject:
    reference: pathlib.Path
    mutants: list[Variant] = dataclasses.field(default_factory=list)
    rewrites: list[Variant] = dataclasses.field(default_factory=list)
    same_ir: int = 0


def variant_of(source: str, edit: kernel_edits.Edit, folder: pathlib.Path) -> Variant:
    """Its file is named by a digest of the source and the edited text."""
    text = edit.of(source)
    file = folder / f"{hashlib.sha256((source + text).encode()).hexdigest()[:12]}.cl"
    file.write_text(text)
    before = source[:edit.start].rsplit("\n", 1)[-1].strip()
    after = source[edit.end:].split("\n", 1)[0]
    old = source[edit.start:edit.end]
    return Variant(file, edit.kind, f"{before}[[{old} => {edit.text}]]{after}")


def edited(reference: pathlib.Path, mutants: int, flags: Any,
           folder: pathlib.Path) -> Subject:
    subject = Subject(reference)
    source = reference.read_text()
    original = kernel_edits.optimised(source)
    if original is None or not source.isascii():
        return subject
    tree = kernel_edits.Tree(source)
    choice = random.Random(f"{flags.seed} {source}")
    mutations = sorted(set(kernel_edits.mutations(tree)), key=dataclasses.astuple)
    for edit in choice.sample(mutations, min(len(mutations), mutants)):
        code = kernel_edits.optimised(edit.of(source))
        subject.same_ir += code == original
        if code not in (None, original):
            subject.mutants.append(variant_of(source, edit, folder))
    rewrites = sorted(set(kernel_edits.rewrites(tree)), key=dataclasses.astuple)
    for edit in choice.sample(rewrites, min(len(rewrites), flags.rewrites)):
        if kernel_edits.optimised(edit.of(source)) is not None:
            subject.rewrites.append(variant_of(source, edit, folder))
    return subject


def passing_files(command: harness.Words, database: pathlib.Path,
                  files: list[pathlib.Path]) -> list[pathlib.Path]:
    harness.timed([*command, "run", *files, "--device", "pocl", "--runs", "1"])
    rows = harness.select(
        database,
        "SELECT path FROM results GROUP BY path HAVING count(*) = 1 AND outcome ="
        " 'PASS' AND has_race IS NOT 1 AND has_unset_read IS NOT 1",
    )
    return sorted((pathlib.Path(path) for path, in rows), key=lambda path: path.name)


def judge(command: harness.Words, reference: pathlib.Path, files: list[pathlib.Path],
          *more: str) -> dict[str, Row]:
    """Returns the verdicts by file name. There are none for an unfit reference."""
    done = subprocess.run(
        [*command, "check", "--reference", reference, *files, "--device", "pocl",
         "--format", "jsonl", "--runs", "4", "--timeout", "3", *more],
        capture_output=True, text=True,
    )
    if done.returncode != 0:
        print(f"{reference.name}: {done.stderr.strip()!r:.300}", flush=True)
    rows = map(json.loads, done.stdout.splitlines())
    return {pathlib.Path(row["path"]).name: row for row in rows}


def judge_all(command: harness.Words, subjects: list[Subject], with_self: bool,
              *more: str) -> dict[str, Row]:
    def one(subject: Subject) -> dict[str, Row]:
        files = [variant.file for variant in subject.mutants + subject.rewrites]
        files += [subject.reference] * with_self
        return judge(command, subject.reference, files, *more) if files else {}

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return {k: v for rows in pool.map(one, subjects) for k, v in rows.items()}


def report(name: str, subjects: list[Subject], accepts: dict[str, bool]) -> None:
    lines = EQUIVALENT.read_text().splitlines()
    equivalent = {line.split()[0] for line in lines if line and line[0] != "#"}
    mutants = [m for s in subjects for m in s.mutants if m.file.stem not in equivalent]
    rewrites = [variant for s in subjects for variant in s.rewrites]
    for what, variants in (("mutants", mutants), ("rewrites", rewrites)):
        judged = [variant for variant in variants if variant.file.name in accepts]
        rejected = [variant for variant in judged if not accepts[variant.file.name]]
        kinds = collections.Counter(variant.kind for variant in judged)
        by_kind = ", ".join(
            f"{kind} {sum(v.kind == kind for v in rejected)}/{count}"
            for kind, count in sorted(kinds.items())
        )
        print(f"{name} rejects {len(rejected)} of {len(judged)} {what}"
              f" ({len(rejected) / max(len(judged), 1):.1%}): {by_kind}", flush=True)


def print_surprises(subjects: list[Subject], rows: dict[str, Row]) -> None:
    listed = EQUIVALENT.read_text()
    for subject in subjects:
        itself = Variant(subject.reference, "itself", "")
        for variant in (*subject.mutants, *subject.rewrites, itself):
            row = rows.get(variant.file.name, {})
            differs = variant in subject.mutants and variant.file.stem not in listed
            if row and (row["verdict"] == "MATCH") == differs:
                print(f"{row['verdict']} {variant.file.stem} of"
                      f" {subject.reference.name}, {variant.kind}: {variant.line:.300}"
                      f" {'' if differs else row['detail']!r:.300}")


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--kernels", type=int, default=100, help="to mutate")
    parser.add_argument("--mutants", type=int, default=6, help="for each kernel")
    parser.add_argument("--rewrites", type=int, default=4, help="for each kernel")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only-mutated", action="store_true",
                        help="leave out the other kernels")
    parser.add_argument("--plain", action="store_true", help="also the plain judge")
    parser.add_argument("--baseline", help="also this other build of the program")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder for the variants")
    parser.add_argument("corpus", type=pathlib.Path)
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        folder = flags.keep or scratch
        (folder / "corpus").mkdir(parents=True)
        database = folder / "judge.db"
        command: harness.Words = [flags.program, "--db", database]
        files = harness.unpack(flags.corpus, folder / "corpus")
        references = passing_files(command, database, files)
        random.Random(flags.seed).shuffle(references)
        mutated = references[:flags.kernels]
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            subjects = list(pool.map(
                lambda f: edited(f, flags.mutants * (f in mutated), flags, folder),
                mutated if flags.only_mutated else references,
            ))
        print(f"{len(mutated)} of {len(references)} kernels are mutated;"
              f" {sum(s.same_ir for s in subjects)} mutants have their kernel's IR")

        with harness.serving(command) as address:
            rows = judge_all([flags.program, "--server", address], subjects, True)
        print_surprises(subjects, rows)
        matches = {name: row["verdict"] == "MATCH" for name, row in rows.items()}
        report("check", subjects, matches)
        selves = sum(matches.get(s.reference.name, False) for s in subjects)
        print(f"{selves} of {len(subjects)} kernels match themselves", flush=True)

        if flags.plain:
            edited_files = [s.reference for s in subjects if s.mutants or s.rewrites]
            for seed in "34":
                harness.timed([*command, "run", *edited_files, "--device", "pocl",
                               "--runs", "1", "--seed", seed])
            with harness.serving(["env", "CLHARVEST_OCLGRIND=", *command]) as address:
                rows = judge_all(
                    [flags.program, "--server", address], subjects, False, "--seeds",
                    "5", "--rtol", "1e-2", "--atol", "1e-2", "--only-given-sizes",
                )
            report("the plain judge", subjects,
                   {name: row["seeds_matched"] == 5 for name, row in rows.items()})
        if flags.baseline:
            old: harness.Words = [flags.baseline, "--db", folder / "baseline.db"]
            with harness.serving(old) as address:
                rows = judge_all([flags.baseline, "--server", address], subjects, False)
            report("the baseline", subjects,
                   {name: row["verdict"] == "MATCH" for name, row in rows.items()})


if __name__ == "__main__":
    main()
