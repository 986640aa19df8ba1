"""Kills a campaign at random moments, and watches a long one for leaks.

Both drive generated kernels on PoCL. Memory is the resident size of clharvest
and its workers together; each figure is the peak in a fifth of the run.
"""
import os
import pathlib
import random
import subprocess
import time

import harness

ROWS = (
    "SELECT static_features_id, gsize, attempt, outcome, output_digest, plan,"
    " run_count, transferred_bytes FROM attempts ORDER BY 1, 2, 3"
)


def prepare(program: str, scratch: pathlib.Path, name: str) -> list[str]:
    """Returns the command that drives the kernels in a new database."""
    command = [program, "--db", str(scratch / name)]
    harness.timed([*command, "add", scratch / "kernels"])
    return [*command, "drive", "--device", "pocl"]


def kill_at_random(program: str, kills: int) -> None:
    generator = random.Random(1)
    with harness.scratch_folder() as scratch:
        harness.write_small_kernels(scratch / "kernels", 40 * kills)
        seconds = harness.timed(prepare(program, scratch, "calm.db"))
        drive = prepare(program, scratch, "killed.db")
        landed = 0
        for _ in range(kills):
            process = subprocess.Popen(drive, stderr=subprocess.DEVNULL)
            time.sleep(generator.uniform(0, 2 + seconds / kills))
            process.kill()
            landed += process.wait() < 0
        before = len(harness.select(scratch / "killed.db", ROWS))
        harness.timed(drive)
        rows = harness.select(scratch / "killed.db", ROWS)
        same = rows == harness.select(scratch / "calm.db", ROWS)
        check = harness.select(scratch / "killed.db", "PRAGMA integrity_check")[0][0]
        print(f"{landed} kills, by which {before} of {len(rows)} rows were stored")
        harness.require(landed > 0, "every run had ended before it was killed")
        harness.require(same, "the rows are not those of an undisturbed run")
        harness.require(check == "ok", f"the integrity check says: {check}")
        print("the rows are those of an undisturbed run, and sound", flush=True)


def usage(pid: int, temporary: pathlib.Path) -> tuple[int, int, int, int] | None:
    """Own MiB, all MiB, descriptors and temporary files, if nothing ends meanwhile."""
    try:
        tasks = pathlib.Path(f"/proc/{pid}/task").iterdir()
        children = [c for t in tasks for c in (t / "children").read_text().split()]
        folders = [pathlib.Path(f"/proc/{member}") for member in [pid, *children]]
        pages = [int((folder / "statm").read_text().split()[1]) for folder in folders]
        descriptors = sum(len(os.listdir(folder / "fd")) for folder in folders)
    except OSError:
        return None
    files = sum(len(names) for _, _, names in os.walk(temporary))
    per_mib = 2**20 // os.sysconf("SC_PAGE_SIZE")
    return pages[0] // per_mib, sum(pages) // per_mib, descriptors, files


def watch_for_leaks(program: str, kernels: int) -> None:
    with harness.scratch_folder() as scratch:
        harness.write_small_kernels(scratch / "kernels", kernels)
        temporary = scratch / "temporary"
        temporary.mkdir()
        process = subprocess.Popen(
            prepare(program, scratch, "long.db"),
            env=os.environ | {"TMPDIR": str(temporary)},
        )
        samples = []
        while process.poll() is None:
            if sample := usage(process.pid, temporary):
                samples.append(sample)
            time.sleep(1)
        harness.require(process.returncode == 0, "the long run failed")
        harness.require(len(samples) >= 5, "the run was too short to watch")
        print("fifth, own MiB, all MiB, descriptors, temporary files")
        for fifth in range(5):
            part = samples[len(samples) * fifth // 5:len(samples) * (fifth + 1) // 5]
            print(fifth + 1, *(max(column) for column in zip(*part)), sep=", ")
        harness.require(not os.listdir(temporary), "temporary files were left behind")


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--kernels", type=int, default=5000)
    flags = parser.parse_args()
    if flags.kills:
        kill_at_random(flags.program, flags.kills)
    if flags.kernels:
        watch_for_leaks(flags.program, flags.kernels)


if __name__ == "__main__":
    main()
