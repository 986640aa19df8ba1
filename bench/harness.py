"""What the benchmarks share."""
import argparse
import contextlib
import pathlib
import sqlite3
import subprocess
import tarfile
import tempfile
import threading
import time
from typing import Any, Iterator, Sequence

ROOT = pathlib.Path(__file__).resolve().parent.parent
Words = Sequence[str | pathlib.Path]


def flag_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--program", default=str(ROOT / "build/bin/clharvest"))
    return parser


@contextlib.contextmanager
def scratch_folder() -> Iterator[pathlib.Path]:
    with tempfile.TemporaryDirectory() as name:
        yield pathlib.Path(name)


def require(holds: bool, failure: str) -> None:
    """Ends the benchmark with the exit code 1 unless a promise holds."""
    if not holds:
        raise SystemExit(f"failed: {failure}")


def timed(command: Words) -> float:
    """Runs a command that must succeed, and returns the seconds it took."""
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr.decode(errors="replace"))
    return time.monotonic() - start


@contextlib.contextmanager
def serving(command: Words, *flags: str) -> Iterator[str]:
    """Runs `command serve` on a free port, and gives its address."""
    with subprocess.Popen(
        [*command, "serve", "--listen", "127.0.0.1:0", *flags],
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stderr is not None
            banner = next(line for line in server.stderr if "Serving" in line)
            # The server logs each call, and would wait on a full pipe.
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield banner.split()[-1]
        finally:
            server.terminate()


def select(
    database: pathlib.Path, statement: str, values: Sequence[str] = ()
) -> list[Any]:
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement, values).fetchall()


def unpack(corpus: pathlib.Path, scratch: pathlib.Path) -> list[pathlib.Path]:
    """The kernels in a folder or a tar archive, sorted."""
    if corpus.is_dir():
        return sorted(corpus.rglob("*.cl"))
    folder = scratch / "corpus"
    folder.mkdir()
    with tarfile.open(corpus) as archive:
        for member in archive:
            content = archive.extractfile(member)
            if content is not None and member.name.endswith(".cl"):
                (folder / pathlib.Path(member.name).name).write_bytes(content.read())
    return sorted(folder.iterdir())


def write_small_kernels(folder: pathlib.Path, count: int) -> None:
    """Distinct kernels of a few lines, which between them have four outcomes."""
    bodies = (
        "c[i] = a[i] * {}.0f + b[i];",
        "c[i] += sqrt(a[i]) / (b[i] + {});",
        "for (int k = 0; k < 4; ++k) c[i] += a[i + k] * {};",
        "c[i] = a[i] > b[i] ? a[i] : {};",
    ) * 6 + ("c[i] = {};", "c[i] = a[i - 1] + {};", "c[i] = missing + {};")
    folder.mkdir()
    for number in range(count):
        body = bodies[number % len(bodies)].format(number + 2)
        (folder / f"{number:05}.cl").write_text(
            "kernel void A(global float* a, global float* b, global float* c, int n)"
            f" {{\n  int i = get_global_id(0);\n  if (i < n) {{ {body} }}\n}}\n"
        )
