"""Runs clang-tidy on the files named, except those that passed as they are.

Usage: tidy.py BUILD_DIR FILE...

A pass is remembered under a digest of the linter, its configuration, the
compile command and every file that the last build read for that source.

Most of the linter's time goes on library headers, so files that the build
compiles as one unit are linted as one.
"""
import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

TIDY = "clang-tidy-15"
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


def sources_of(file: pathlib.Path) -> list[pathlib.Path]:
    if file.parent.name != "Unity":
        return [file]
    names = re.findall(r'#include "(.*)"', file.read_text())
    return [pathlib.Path(name) for name in names]


def main(build: pathlib.Path, wanted: set[pathlib.Path]) -> int:
    inputs = inputs_by_source(build)
    settings = [output_of(TIDY, "--version"), file_digest(ROOT / ".clang-tidy")]
    CACHE.mkdir(parents=True, exist_ok=True)
    units = []
    unbuilt = set(wanted)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = pathlib.Path(entry["file"])
        sources = [path for path in sources_of(file) if path in wanted]
        if not sources or file not in inputs:
            continue
        unbuilt -= set(sources)
        parts = [*settings, entry["command"].replace(str(ROOT), "")]
        parts += [file_digest(path) for path in sources + inputs[file]]
        mark = CACHE / hashlib.sha256("\n".join(parts).encode()).hexdigest()
        if not mark.exists():
            units.append((flags_of(entry["command"]), sources, mark))
    if unbuilt:
        print(f"{min(unbuilt)} has not been built in {build}")
        return 1

    def passes(
        unit: tuple[tuple[str, ...], list[pathlib.Path], pathlib.Path]
    ) -> bool:
        flags, sources, mark = unit
        if not unit_passes(flags, sources):
            return False
        mark.touch()
        return True

    cores = len(os.sched_getaffinity(0))
    with concurrent.futures.ThreadPoolExecutor(cores) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {failures} of {len(units)} new units have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve(),
                  {pathlib.Path(name).resolve() for name in sys.argv[2:]}))
