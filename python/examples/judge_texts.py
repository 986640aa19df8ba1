"""Judges the texts that a model wrote in answer to "make this kernel faster"."""
import re

import clharvest

REFERENCE = """kernel void relu(global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = x[i] > 0 ? x[i] : 0;
}"""
FASTER = REFERENCE.replace("x[i] > 0 ? x[i] : 0", "fmax(x[i], 0.0f)")
TEXTS = [
    FASTER,
    f"Here you are:\n```c\n{FASTER}\n```\nIt has no branch.",
    REFERENCE.replace("x[i] > 0 ? x[i] : 0", "x[i]"),
    REFERENCE.replace("if (i < n) ", ""),
    "I'm sorry, but this kernel is already optimal.",
    "",
]


def code_of(text: str) -> clharvest.Program:
    fenced = re.search(r"```\w*\n(.*?)```", text, re.DOTALL)
    return clharvest.Program(source=fenced[1] if fenced else text)


with clharvest.start("judged.db") as client:
    judged = client.check(
        code_of(REFERENCE), map(code_of, TEXTS), size=1 << 18, device=0
    )
for one in judged:
    reason = one.verdict.detail.partition("\n")[0]
    print(one.index, clharvest.CheckVerdict.Name(one.verdict.verdict), reason)
print(", ".join(f"fast_{p} {clharvest.fast_p(judged, p):.2f}" for p in (0, 1)))
