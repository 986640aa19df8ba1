"""Times checks of small candidates against a warm server.

The candidates are distinct, and all match, so each goes through every check. They
are sent in one call, and then others one call at a time. To compare two builds, run
it with each as --program.
"""
import pathlib
import statistics

import harness

SAXPY = """kernel void A(global const float* x, global float* y, float a, int n) {{
  int i = get_global_id(0);
  if (i < n) y[i] = {};
}}
"""
ROWS = """kernel void A(global const float* x, global float* y, int n) {{
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += x[i * n + k];
  y[i] = {};
}}
"""
# The number changes the code, so that no runtime's cache holds it, and not the sum.
KINDS = {
    "saxpy": (SAXPY, "a * x[i] + y[i]", "fma(a, x[i], y[i]) * (1 + {}e-7f)"),
    "row sums": (ROWS, "sum / n", "sum * ((1 + {}e-7f) / n)"),
}


def write(folder: pathlib.Path, kind: str, numbers: range) -> list[pathlib.Path]:
    source, _, candidate = KINDS[kind]
    files = [folder / f"{number}.cl" for number in numbers]
    for number, file in zip(numbers, files):
        file.write_text(source.format(candidate.format(2 * number)))
    return files


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("--together", type=int, default=100)
    parser.add_argument("--alone", type=int, default=20)
    flags = parser.parse_args()
    for kind, (source, reference, _) in KINDS.items():
        with harness.scratch_folder() as scratch, harness.serving(
            [flags.program, "--db", scratch / "checks.db"]
        ) as address:
            (scratch / "reference.cl").write_text(source.format(reference))
            check: harness.Words = [
                flags.program, "--server", address, "check", "--device", "pocl",
                "--reference", scratch / "reference.cl", "--fail-unless-match",
            ]
            files = write(scratch, kind, range(1, 5 + flags.together + flags.alone))
            first = harness.timed([*check, files.pop()])
            harness.timed([*check, *(files.pop() for _ in range(3))])
            alone = [harness.timed([*check, files.pop()]) for _ in range(flags.alone)]
            together = harness.timed([*check, *files]) / len(files) if files else 0
        print(f"{kind}: first call {first:.2f} s; one at a time, mean"
              f" {statistics.mean(alone):.3f} s; {len(files)} in one call,"
              f" {together:.3f} s each", flush=True)


if __name__ == "__main__":
    main()
