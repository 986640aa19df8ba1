"""Kills and suspends long commands at random, and watches a campaign for leaks.

Each of drive, check, tune and capture is given again after a kill, until it ends. Its
rows must then be those of an undisturbed run. All run generated kernels on PoCL.
Memory is the resident size of clharvest and its workers together; each figure is the
peak in a fifth of the run.
"""
import contextlib
import os
import pathlib
import random
import signal
import subprocess
import time
from collections import Counter
from typing import NamedTuple

import harness

APPLICATION = """
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
numbers = pyopencl.array.to_device(queue, numpy.arange(4096, dtype=numpy.float32))
for _ in range(50):
    numbers = numbers * 0.5 + 1
print(numbers.get().sum())
"""


class Work(NamedTuple):
    """A command, and the statement that gives what it must store."""

    command: list[str]
    rows: str


def works_in(scratch: pathlib.Path) -> dict[str, Work]:
    harness.write_small_kernels(scratch / "kernels", 240)
    harness.write_small_kernels(scratch / "candidates", 28)
    reference = str(scratch / "candidates/00000.cl")
    (scratch / "tuned.cl").write_text(
        pathlib.Path(reference).read_text().replace("2.0f", "(P % 5 == 4 ? 3 : 2)"))
    judged = "verdict, outcome, detail, family, shape, plan"
    return {
        "drive": Work(
            ["drive", "--device", "pocl"],
            "SELECT static_features_id, gsize, attempt, outcome, output_digest, plan,"
            " run_count, transferred_bytes FROM attempts ORDER BY 1, 2, 3"),
        "check": Work(
            ["check", "--reference", reference, str(scratch / "candidates"),
             "--device", "pocl"],
            f"SELECT path, run_count, {judged} FROM verdicts ORDER BY 1"),
        # The variants that match are equally fast, so any of them may win.
        "tune": Work(
            ["tune", str(scratch / "tuned.cl"), "--param", "P=1,2,3,4,5,6,7,8",
             "--groups", "32,64", "--size", "4096", "--device", "pocl"],
            f"SELECT variant, parameters, wgsize, {judged},"
            " sum(standing = 'WINNER') OVER () FROM tunings ORDER BY 1"),
        "capture": Work(
            ["capture", "--", "/usr/bin/python3", "-c", APPLICATION],
            "SELECT kernel_name, requested_size, disturbed, run_count, (SELECT count(*)"
            " FROM own_launch) FROM results ORDER BY 1, 2, 3"),
    }


def prepare(program: str, scratch: pathlib.Path, name: str) -> list[str]:
    """Returns the start of the commands on a new database that has the kernels."""
    command = [program, "--db", str(scratch / name)]
    harness.timed([*command, "add", scratch / "kernels"])
    return command


def is_done(database: pathlib.Path, name: str) -> bool:
    """A command may be killed after it has stored its last row."""
    if name == "capture":
        # Its rows come in one commit. Given again, it would add a second execution.
        return bool(harness.select(database, "SELECT id FROM results"))
    statement = "SELECT id FROM jobs WHERE kind = ? AND state = 'DONE'"
    return bool(harness.select(database, statement, [name.upper()]))


def disturb(
    command: list[str], seconds: float, generator: random.Random, counts: Counter[str]
) -> bool:
    """Runs it, with suspensions, until it is killed. Returns True if it ends first."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
    ) as process:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(generator.uniform(0, seconds))
                harness.require(code == 0, f"{command[3]} ended with {code}")
                return True
            if generator.random() < 0.4:
                os.killpg(process.pid, signal.SIGKILL)
                counts["kills"] += 1
                return False
            # As Ctrl-Z and `fg` do.
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(generator.uniform(0, 0.5))
            os.killpg(process.pid, signal.SIGCONT)
            counts["suspensions"] += 1


def disturb_at_random(program: str, disturbances: int) -> None:
    generator = random.Random(1)
    print("| command | kills | suspensions | runs to the end | rows in each |")
    with harness.scratch_folder() as scratch:
        os.environ["TMPDIR"] = str(scratch)
        works = works_in(scratch)
        for name, work in works.items():
            seconds = harness.timed([*prepare(program, scratch, name), *work.command])
            calm = harness.select(scratch / name, work.rows)
            counts: Counter[str] = Counter()
            runs = 0
            while counts.total() * len(works) < disturbances:
                runs += 1
                database = scratch / f"{name}{runs}"
                command = [*prepare(program, scratch, database.name), *work.command]
                while not disturb(command, min(seconds, 2), generator, counts):
                    if is_done(database, name):
                        break
                rows = harness.select(database, work.rows)
                harness.require(rows == calm, f"{name} differs from an undisturbed run"
                                f" in {set(rows) ^ set(calm)}")
                ((check,),) = harness.select(database, "PRAGMA integrity_check")
                harness.require(check == "ok", f"the integrity check says: {check}")
            print(f"| `{name}` | {counts['kills']} | {counts['suspensions']} | {runs} |"
                  f" {len(calm)} |", flush=True)
        del os.environ["TMPDIR"]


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
            [*prepare(program, scratch, "long.db"), "drive", "--device", "pocl"],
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
    parser.add_argument("--disturbances", type=int, default=200)
    parser.add_argument("--kernels", type=int, default=5000)
    flags = parser.parse_args()
    if flags.disturbances:
        disturb_at_random(flags.program, flags.disturbances)
    if flags.kernels:
        watch_for_leaks(flags.program, flags.kernels)


if __name__ == "__main__":
    main()
