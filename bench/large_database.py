"""Times requests to a warm server whose database holds a million results.

One driven kernel and its results are copied with SQL. Ten more kernels are
pending. Each time is the median of five, and includes starting the client.
"""
import contextlib
import pathlib
import re
import sqlite3
import statistics
import subprocess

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


def measure(program: str, scratch: pathlib.Path, size: str, kernels: int) -> None:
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
    with subprocess.Popen(
        [*local, "serve", "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr is not None
            address = re.findall(r"127\S+", server.stderr.readline())[0]
            for request in (
                ["drive", "--dry-run", *work],
                ["query", "results", "--outcome", "DRIVER_CRASH"],
                ["query", "results", "--kernel", "k54321"],
                ["query", "results", "--origin", "origin54", "--limit", "100"],
                ["query", "results", "--outcome", "PASS", "--device", "pocl"]
                + ["--where", "gsize>=1024", "--limit", "100"],
                ["query", "results", "--where", "kernel_time_ns<0"],
            ):
                command = [program, "--server", address, *request]
                seconds = statistics.median(harness.timed(command) for _ in range(5))
                print(f"{1000 * seconds:6.0f} ms  {' '.join(request)}", flush=True)
        finally:
            server.terminate()


def main() -> None:
    flags = harness.flag_parser(__doc__).parse_args()
    for size, kernels in (("1024/128", 1_000_000), ("cgo17", 62_500)):
        with harness.scratch_folder() as scratch:
            measure(flags.program, scratch, size, kernels)


if __name__ == "__main__":
    main()
