"""Times requests to a warm server whose database holds a million results.

One driven kernel and its results are copied with SQL. Ten more kernels are
pending. Each time is the median of five, and includes starting the client.
It also exports every row, and opens a report of 100,000 results.
"""
import contextlib
import pathlib
import re
import sqlite3
import statistics
import subprocess
import time

import harness

KERNEL = {"id": "n", "origin": "'origin' || (n / 1000)", "kernel_name": "'k' || n"}
RESULT = {
    "id": "NULL",
    "key": "hex(randomblob(16))",
    "uid": "hex(randomblob(16))",
    "static_features_id": "n",
    "outcome": "iif(n % 10000 = 0, 'DRIVER_CRASH', outcome)",
}


def copy_rows(
    connection: sqlite3.Connection, table: str, changes: dict[str, str], last: int
) -> None:
    """Copies a table's rows for each kernel id n from 2 to `last`."""
    columns = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
    connection.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
    connection.execute(
        "WITH RECURSIVE numbers(n) AS"
        " (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)"
        f" INSERT INTO {table} SELECT {', '.join(changes.get(c, c) for c in columns)}"
        f" FROM numbers CROSS JOIN first_{table}",
        (last,),
    )


def fill(program: str, scratch: pathlib.Path, size: str, kernels: int) -> list[str]:
    """Returns the start of a command that uses the database."""
    database = scratch / "large.db"
    local = [program, "--db", str(database)]
    harness.write_small_kernels(scratch / "kernels", 10)
    work = ["--device", "pocl", "--size", size]
    harness.timed([*local, "run", scratch / "kernels/00000.cl", *work])
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA cache_size = -1000000")
        copy_rows(connection, "kernel", KERNEL, kernels)
        copy_rows(connection, "result", RESULT, kernels)
    harness.timed([*local, "add", scratch / "kernels", "--origin", "new"])
    count = harness.select(database, "SELECT count(*) FROM result")[0][0]
    print(f"{count:,} results of {kernels:,} kernels")
    return local


def time_requests(local: list[str], size: str) -> None:
    with harness.serving(local) as address:
        for request in (
            ["drive", "--dry-run", "--device", "pocl", "--size", size],
            ["query", "results", "--outcome", "DRIVER_CRASH"],
            ["query", "results", "--kernel", "k54321"],
            ["query", "results", "--origin", "origin54", "--limit", "100"],
            ["query", "results", "--outcome", "PASS", "--device", "pocl"]
            + ["--where", "gsize>=1024", "--limit", "100"],
            ["query", "results", "--where", "kernel_time_ns<0"],
        ):
            command = [local[0], "--server", address, *request]
            seconds = statistics.median(harness.timed(command) for _ in range(5))
            print(f"{1000 * seconds:6.0f} ms  {' '.join(request)}", flush=True)


def time_plain_survey(database: pathlib.Path) -> None:
    """Finds the pending work without the sets of bits in kernel_set."""
    series = harness.select(database, "SELECT DISTINCT scope, series FROM result")
    names = ", ".join(f"'{name}'" for _, name in series)
    start = time.monotonic()
    pending = harness.select(
        database,
        "SELECT id FROM kernel k WHERE program_id NOT NULL AND"
        " (SELECT count(DISTINCT series) FROM result WHERE static_features_id = k.id"
        f" AND scope = '{series[0][0]}' AND series IN ({names})) < {len(series)}",
    )
    seconds = time.monotonic() - start
    print(f"{1000 * seconds:6.0f} ms  {len(pending)} pending kernels by plain SQL")


def export_all(local: list[str]) -> None:
    command = [*local, "query", "results", "--format", "csv"]
    measured = ["/usr/bin/time", "-f", "all as CSV: %e s, at most %M kB", *command]
    subprocess.run(measured, stdout=subprocess.DEVNULL, check=True)


def open_report(local: list[str], page: pathlib.Path) -> None:
    writing = harness.timed([*local, "report", "-o", page])
    browser = ["chromium", "--headless", "--no-sandbox", "--no-proxy-server"]
    browser += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=60000"]
    start = time.monotonic()
    shown = subprocess.run([*browser, "--dump-dom", page.as_uri()], capture_output=True)
    seconds = time.monotonic() - start
    summary = re.findall(r'id="summary"[^>]*>([^<]*)', shown.stdout.decode())
    print(f"report: {writing:.1f} s to write {page.stat().st_size / 1e6:.1f} MB;")
    print(f"Chromium starts, shows {summary} and ends in {seconds:.1f} s")


def main() -> None:
    program = harness.flag_parser(__doc__).parse_args().program
    for size, kernels in (("1024/128", 1_000_000), ("cgo17", 62_500)):
        with harness.scratch_folder() as scratch:
            local = fill(program, scratch, size, kernels)
            time_requests(local, size)
            time_plain_survey(scratch / "large.db")
            export_all(local)
    with harness.scratch_folder() as scratch:
        local = fill(program, scratch, "1024/128", 100_000)
        open_report(local, scratch / "report.html")


if __name__ == "__main__":
    main()
