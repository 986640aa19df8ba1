"""Has many clients submit and query at once, and checks that nothing is lost.

Each client has its own connection. It submits a new kernel to PoCL, and until
the result comes it reads its own rows ten times a second. Needs the Python client.
"""
import concurrent.futures
import statistics
import threading
import time

import clharvest
import harness
from clharvest.v1.query_pb2 import Filter, QueryRequest

KERNEL = "kernel void A(global int* a) {{ a[get_global_id(0)] += {}; }}"


def act(address: str, number: int, end: float) -> tuple[list[int], list[float]]:
    """Returns the ids of the results that it got, and its queries' seconds."""
    origin = f"client{number}"
    query = QueryRequest(
        table="results", filters=[Filter(column="origin", values=[origin])]
    )
    ids: list[int] = []
    waits = []
    done = threading.Event()
    with clharvest.connect(address) as client:

        def submit() -> None:
            try:
                while time.monotonic() < end:
                    text = KERNEL.format(1 + number + 1000 * len(ids))
                    source = clharvest.Program(source=text)
                    (result,) = client.submit([source], origin=origin, devices=["pocl"])
                    ids.append(result.id)
            finally:
                done.set()

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            submitting = pool.submit(submit)
            while not done.wait(0.1):
                known, start = len(ids), time.monotonic()
                rows = sum(len(batch.rows) for batch in client.stub.Query(query))
                waits.append(time.monotonic() - start)
                if rows < known:
                    raise SystemExit(f"{origin} got {known} results, but reads {rows}")
            submitting.result()
    return ids, waits


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        database = scratch / "load.db"
        with harness.serving([flags.program, "--db", database]) as address:
            end = time.monotonic() + flags.seconds
            with concurrent.futures.ThreadPoolExecutor(flags.clients) as pool:
                ids, waits = zip(
                    *pool.map(lambda n: act(address, n, end), range(flags.clients))
                )
        stored = harness.select(database, "SELECT id FROM attempts ORDER BY id")
    got = sorted(sum(ids, []))
    harness.require(
        got == [row[0] for row in stored], "the stored results are not those reported"
    )
    print(f"{len(got)} results, each stored once")
    times = [1000 * wait for wait in sum(waits, [])]
    cuts = statistics.quantiles(times, n=100)
    print(
        f"{len(times)} queries: median {cuts[49]:.0f} ms, 99th percentile "
        f"{cuts[98]:.0f} ms, longest {max(times):.0f} ms"
    )


if __name__ == "__main__":
    main()
