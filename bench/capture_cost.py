"""Measures what `capture --no-data` costs a program of many small launches.

The program runs alone and under capture in turns, and each figure is a median over
the rounds. It times its own loop, so starting and the final table are left out.
"""
import statistics
import subprocess

import harness


def measure(command: harness.Words) -> list[int]:
    done = subprocess.run(command, capture_output=True, check=True)
    return [int(word) for word in done.stdout.split()]


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--loop", default=harness.ROOT / "build/bench/many-launches")
    parser.add_argument("--rounds", type=int, default=9)
    flags = parser.parse_args()
    print("| launches | waits after | alone, µs each | captured | ratio "
          "| added memory, KiB |\n|" + " ---: |" * 6)
    for count, wait_every in ((100_000, 1), (100_000, 100), (1_000_000, 100)):
        loop = [flags.loop, str(count), str(wait_every)]
        rounds = []
        for _ in range(flags.rounds if count < 1_000_000 else 3):
            with harness.scratch_folder() as scratch:
                capture = [flags.program, "capture", "--no-data", "-o", scratch, "--"]
                rounds.append(measure(loop) + measure(capture + loop))
        medians: list[float] = [statistics.median(column) for column in zip(*rounds)]
        alone, memory, captured, more = medians
        print(f"| {count:,} | {wait_every} | {alone / count / 1000:.2f} "
              f"| {captured / count / 1000:.2f} | {captured / alone:.2f} "
              f"| {more - memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
