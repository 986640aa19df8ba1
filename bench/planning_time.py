"""Times the planning of every kernel of a corpus, at each size of cgo17.

Each size is a job of its own with one worker, so no size reuses another's
search. A time runs from the event that names the kernel to the event that ends
it, and includes the checker's build. The limit launch-bytes is 1, which changes
no plan, and keeps the launches off the device. Needs the Python client.
"""
import statistics
import time
from typing import Iterator

import clharvest
import harness
from clharvest.v1.result_pb2 import DynamicParams
from clharvest.v1.service_pb2 import DriveRequest

CGO17 = [2**power for power in range(6, 23) if power != 15]


def planning_times(address: str, items: int) -> Iterator[tuple[float, str]]:
    request = DriveRequest(include_activity=True)
    request.settings.devices.append("pocl")
    request.settings.dynamic_params.append(
        DynamicParams(global_size=items, local_size=min(items, 256))
    )
    start, activity = 0.0, ""
    with clharvest.connect(address) as client:
        for event in client.stub.Drive(request):
            if not event.HasField("activity"):
                continue
            if not event.activity:
                yield time.monotonic() - start, activity.removeprefix("planning ")
            start, activity = time.monotonic(), event.activity


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", help="a folder or an archive of kernels")
    parser.add_argument("--items", type=int, nargs="+", default=CGO17)
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        command = [flags.program, "--db", str(scratch / "planning.db")]
        harness.timed([*command, "add", flags.corpus])
        limits = ("--workers", "1", "--set-limit", "launch-bytes=1")
        with harness.serving(command, *limits) as address:
            for items in flags.items:
                times = sorted(planning_times(address, items), reverse=True)
                median = statistics.median(seconds for seconds, _ in times)
                slowest = ", ".join(f"{name} {s:.1f} s" for s, name in times[:4])
                print(
                    f"{items}: {len(times)} plans, median {median:.2f} s; {slowest}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
