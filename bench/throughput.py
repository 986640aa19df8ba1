"""Times clharvest and cldrive in turn on the same kernels, with cold caches.

Each takes 30 timed runs at 1024/128 on one runtime. N cldrive processes, each
with its share of the list, stand against --workers N. clharvest also extracts
features, plans, checks and stores, and it times every kernel that runs.

A trial run finds the kernels that cldrive survives, unless --expected names a
CSV with the columns file and cldrive_outcome. Without --cldrive, the peer is a
fresh clharvest process for each kernel.
"""
import concurrent.futures
import csv
import os
import pathlib
import subprocess
import time

import harness

FATAL = {"DRIVER_CRASH", "DRIVER_TIMEOUT", "UNKNOWN_ERROR"}


def run_cldrive(
    cldrive: str, sources: list[pathlib.Path], cache: pathlib.Path, timeout: float
) -> bool:
    environment = os.environ | {"POCL_CACHE_DIR": str(cache)}
    command = [cldrive, "--srcs=" + ",".join(map(str, sources)), "--num_runs=30"]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, timeout=timeout
        )
        # Without a device it prints only its heading, and succeeds.
        return not done.returncode and done.stdout.count(b"\n") > 1
    except subprocess.TimeoutExpired:
        return False


def survivors(
    sources: list[pathlib.Path],
    cldrive: str | None,
    expected: pathlib.Path | None,
    scratch: pathlib.Path,
) -> list[pathlib.Path]:
    if expected:
        with expected.open(newline="") as file:
            rows = list(csv.DictReader(file))
        unsafe = {
            row["file"]
            for row in rows
            if row["cldrive_outcome"] in FATAL
            # It may bring down a later kernel of its list.
            or row.get("cldrive_out_of_bounds") == "yes"
        }
        return [source for source in sources if source.name not in unsafe]
    if cldrive:
        return [s for s in sources if run_cldrive(cldrive, [s], scratch / "trial", 60)]
    return sources


def time_peer(
    cldrive: str | None, program: str, sources: list[pathlib.Path], workers: int
) -> float:
    with harness.scratch_folder() as scratch:

        def run_share(number: int) -> None:
            share = sources[number::workers]
            own = scratch / str(number)
            if cldrive is None:
                for source in share:
                    run = ["run", str(source), "--device", "cpu", "--time-all"]
                    harness.timed([program, "--db", own, *run])
            elif not run_cldrive(cldrive, share, own, 60 * len(share)):
                raise SystemExit("cldrive did not survive its list")

        start = time.monotonic()
        with concurrent.futures.ThreadPoolExecutor(workers) as pool:
            list(pool.map(run_share, range(workers)))
        return time.monotonic() - start


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", type=pathlib.Path, help="a folder or tar archive")
    parser.add_argument("--cldrive", help="the path of a cldrive binary")
    parser.add_argument("--expected", type=pathlib.Path)
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--kernels", type=int, help="only the first N")
    parser.add_argument("--icd", default="/etc/OpenCL/vendors/pocl.icd",
                        help="the .icd file of the CPU runtime that both use")
    flags = parser.parse_args()
    os.environ["OCL_ICD_VENDORS"] = flags.icd
    if not flags.cldrive:
        print("No --cldrive: comparing with a fresh clharvest for each kernel.")
    with harness.scratch_folder() as scratch:
        sources = harness.unpack(flags.corpus, scratch)[: flags.kernels]
        sources = survivors(sources, flags.cldrive, flags.expected, scratch)
        ours = harness.timed(
            [flags.program, "--db", scratch / "results.db", "run", *sources]
            + ["--device", "cpu", "--time-all", "--workers", str(flags.workers)]
        )
        print(f"{len(sources)} kernels, {flags.workers} workers", flush=True)
        print(f"clharvest: {ours:.1f} s", flush=True)
        theirs = time_peer(flags.cldrive, flags.program, sources, flags.workers)
        print(f"{'cldrive' if flags.cldrive else 'fresh processes'}: {theirs:.1f} s")
        print(f"ratio: {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
