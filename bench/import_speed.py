"""Measures `clharvest import` on generated libcecl logs.

Usage: import_speed.py [--program PATH] [--megabytes N]

Each case runs on one core into an empty database, with the logs in the page
cache. The rows are checked against what was generated. Memory is the peak
resident size of the clharvest process. The logs hold no source, which leaves
feature extraction out.
"""
import argparse
import os
import pathlib
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time

KERNELS = ("init", "step", "reduce", "scatter")
BENCHMARKS = 50
ROOT = pathlib.Path(__file__).resolve().parent.parent


def block(generator: random.Random, launches: int, old: bool) -> bytes:
    """Launches, each with an argument, and a transfer for every fourth."""
    mark = "" if old else "[CECL] "

    def duration() -> str:
        nanoseconds = generator.randrange(2_000, 3_000_000)
        return f"{nanoseconds / 1e6:.6f}" if old else str(nanoseconds)

    lines = []
    for i in range(launches):
        kernel = KERNELS[i % len(KERNELS)]
        lines.append(f"clSetKernelArg ; {kernel} ; 0 ; 8 ; &buffer")
        lines.append(f"clEnqueueNDRangeKernel ; {kernel} ; "
                     f"{1024 << i % 8} ; 256 ; {duration()}")
        if i % 4 == 3:
            lines.append(f"clEnqueueReadBuffer ; buffer ; 4096 ; {duration()}")
    return "".join(f"{mark}{line}\n" for line in lines).encode()


def generate(folder: pathlib.Path, total: int, size: int) -> tuple[int, int]:
    """Writes logs of about `size` bytes. Returns the bytes and the launches."""
    generator = random.Random(1)
    per_block = min(size, 200_000) // 120
    blocks = [[block(generator, per_block, old) for _ in range(16)]
              for old in (False, True)]
    written = launches = number = 0
    while written < 0.999 * total:
        run, benchmark = divmod(number, BENCHMARKS)
        old = benchmark % 2
        mark = "" if old else "[CECL] "
        path = folder / f"logs/{run}/gpu/suite-1.0-benchmark{benchmark}"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as log:
            log.write(f"{mark}clCreateCommandQueue ; GPU ; Generated\n"
                      f"{mark}clCreateBuffer ; 4096 ; NULL ; 0\n".encode())
            while log.tell() < size - min(size, 200_000) / 4:
                log.write(generator.choice(blocks[old]))
                launches += per_block
            written += log.tell()
        number += 1
    return written, launches


def measure(program: pathlib.Path, total: int, size: int) -> None:
    folder = pathlib.Path(tempfile.mkdtemp(prefix="import-speed-"))
    try:
        written, launches = generate(folder, total, size)
        os.sync()
        database = folder / "out.db"
        # A forked child's peak would start at this process's own size.
        start = time.monotonic()
        run = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "taskset", "-c",
             str(min(os.sched_getaffinity(0))), str(program), "import",
             str(folder / "logs"), "--db", str(database)],
            capture_output=True, text=True, check=True)
        seconds = time.monotonic() - start
        peak = int(run.stderr.split()[-1]) * 1024
        stored, waiting = sqlite3.connect(database).execute(
            "SELECT sum(run_count), sum(kernel_time_median_ns IS NULL) "
            "FROM dynamic_features").fetchone()
        if (stored, waiting) != (launches, 0):
            raise SystemExit(f"{launches} launches, but {stored} were stored")
        print(f"| {written / 1e6:,.0f} MB | {size / 1e3:,.0f} kB | {launches:,} | "
              f"{seconds:.2f} s | {written / 1e6 / seconds:.0f} MB/s | "
              f"{peak / 1e6:.0f} MB |", flush=True)
    finally:
        shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path,
                        default=ROOT / "build/bin/clharvest")
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    total = arguments.megabytes * 1_000_000
    print("| logs | each | launches | time | speed | memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    for amount, size in ((total // 10, 200_000), (total, 200_000),
                         (total, total), (total, 20_000), (total // 10, 4_000)):
        measure(arguments.program, amount, size)


if __name__ == "__main__":
    main()
