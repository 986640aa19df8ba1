"""Runs clang-tidy on the files named, except those that passed as they are.

Usage: tidy.py BUILD_DIR FILE...

A pass is remembered under a digest of the linter, its configuration, the
compile command and every file that the last build read for that source.

Most of the linter's time goes on library headers, so files that are compiled
alike are linted as one unit. Their private names must therefore differ.
"""
import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile

TIDY = "clang-tidy-15"
LARGEST_UNIT = 16
ROOT = pathlib.Path(__file__).resolve().parent.parent
CACHE = pathlib.Path(
    os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache",
    "clharvest-tidy")


def output_of(*command: str) -> str:
    return subprocess.check_output(command, text=True)


@functools.cache
def file_digest(path: pathlib.Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def inputs_by_source(
        build: pathlib.Path) -> dict[pathlib.Path, list[pathlib.Path]]:
    """What Ninja recorded for each object; the source comes first."""
    inputs = {}
    for record in output_of("ninja", "-C", str(build), "-t",
                            "deps").split("\n\n"):
        paths = [
            pathlib.Path(os.path.normpath(build / line.strip()))
            for line in record.splitlines() if line.startswith("    ")
        ]
        if paths:
            inputs[paths[0]] = paths
    return inputs


def flags_of(command: str) -> tuple[str, ...]:
    """A compile command without the compiler, its source and its output."""
    words = shlex.split(command)
    return tuple(words[1:words.index("-o")])


def unit_passes(flags: tuple[str, ...], sources: list[pathlib.Path]) -> bool:
    # The analyzer takes a file of this name to be made of its includes. It lies
    # beside them to get their configuration.
    with tempfile.NamedTemporaryFile("w", dir=sources[0].parent,
                                     prefix="UnifiedSource",
                                     suffix=".cxx") as unit:
        unit.writelines(f'#include "{path}"  // NOLINT\n' for path in sources)
        unit.flush()
        run = subprocess.run([TIDY, "--quiet", unit.name, "--", *flags],
                             capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main(build: pathlib.Path, sources: list[pathlib.Path]) -> int:
    commands = {
        pathlib.Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    inputs = inputs_by_source(build)
    version = output_of(TIDY, "--version")
    CACHE.mkdir(parents=True, exist_ok=True)
    marks = {}
    groups: dict[tuple[str, ...], list[pathlib.Path]] = {}
    for source in sources:
        if source not in commands or source not in inputs:
            print(f"{source} has not been built in {build}")
            return 1
        parts = [version, commands[source].replace(str(ROOT), "")]
        parts += [
            file_digest(folder / ".clang-tidy") for folder in source.parents
            if (folder / ".clang-tidy").exists()
        ]
        parts += [file_digest(path) for path in inputs[source]]
        marks[source] = CACHE / hashlib.sha256(
            "\n".join(parts).encode()).hexdigest()
        if not marks[source].exists():
            # Two programs' main functions cannot share a unit.
            top = source.relative_to(ROOT).parts[0]
            is_program = "\nint main(" in source.read_text()
            place = str(source) if is_program else top
            key = (place, *flags_of(commands[source]))
            groups.setdefault(key, []).append(source)
    units = [(key[1:], group[start:start + LARGEST_UNIT])
             for key, group in groups.items()
             for start in range(0, len(group), LARGEST_UNIT)]

    def passes(unit: tuple[tuple[str, ...], list[pathlib.Path]]) -> bool:
        if not unit_passes(*unit):
            return False
        for source in unit[1]:
            marks[source].touch()
        return True

    cores = len(os.sched_getaffinity(0))
    with concurrent.futures.ThreadPoolExecutor(cores) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {failures} of {len(units)} new units have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve(),
                  [pathlib.Path(name).resolve() for name in sys.argv[2:]]))
