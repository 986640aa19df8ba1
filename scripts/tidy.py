"""Runs clang-tidy on the files named, except those that passed as they are.

Usage: tidy.py BUILD_DIR FILE...

A pass is remembered under a digest of the linter, its configuration, the
compile command and every file that the last build read for that source.
"""
import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import subprocess
import sys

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


def main(build: pathlib.Path, sources: list[pathlib.Path]) -> int:
    commands = {
        pathlib.Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    inputs = inputs_by_source(build)
    version = output_of(TIDY, "--version")
    CACHE.mkdir(parents=True, exist_ok=True)

    def passes(source: pathlib.Path) -> bool:
        if source not in commands or source not in inputs:
            print(f"{source} has not been built in {build}", flush=True)
            return False
        parts = [version, commands[source].replace(str(ROOT), "")]
        parts += [
            file_digest(folder / ".clang-tidy") for folder in source.parents
            if (folder / ".clang-tidy").exists()
        ]
        parts += [file_digest(path) for path in inputs[source]]
        mark = CACHE / hashlib.sha256("\n".join(parts).encode()).hexdigest()
        if mark.exists():
            return True
        run = subprocess.run([TIDY, "--quiet", "-p", str(build), str(source)],
                             capture_output=True, text=True)
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
            return False
        mark.touch()
        return True

    cores = len(os.sched_getaffinity(0))
    with concurrent.futures.ThreadPoolExecutor(cores) as pool:
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {failures} of {len(sources)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve(),
                  [pathlib.Path(name).resolve() for name in sys.argv[2:]]))
