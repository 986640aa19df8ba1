"""Lists the kernels whose values or ranges change with the size of the group.

It plans a corpus at one global size and four group sizes. A kernel that asks for
local ids, group ids or their sizes ties its arguments to the group itself, so
those are listed apart.
"""
import collections
import json
import re
from typing import Any

import harness

TIES = re.compile(r"get_(local_id|group_id|local_size|num_groups)")


def choices(plan: dict[str, Any]) -> str:
    fills = [argument.get("fills") for argument in plan["arguments"]]
    return json.dumps([plan["global_shape"], fills])


def main() -> None:
    parser = harness.flag_parser(__doc__)
    parser.add_argument("corpus", help="a folder or an archive of kernels")
    flags = parser.parse_args()
    with harness.scratch_folder() as scratch:
        database = scratch / "groups.db"
        harness.timed(
            [flags.program, "--db", database, "run", flags.corpus, "--device", "pocl"]
            + ["--runs", "1", "--size", "1024/32,1024/64,1024/128,1024/256"]
        )
        seen = collections.defaultdict(set)
        for path, source, plan in harness.select(
            database,
            "SELECT s.path, src, plan FROM results"
            " JOIN static_features s ON s.id = static_features_id"
            " WHERE plan NOT NULL AND outcome != 'OUT_OF_BOUNDS'",
        ):
            seen[path, bool(TIES.search(source))].add(choices(json.loads(plan)))
    for is_tied in (False, True):
        own = {path: plans for (path, tied), plans in seen.items() if tied == is_tied}
        changed = sorted(path for path, plans in own.items() if len(plans) > 1)
        print(f"Of {len(own)} kernels that {'use' if is_tied else 'ignore'} their"
              f" group, {len(changed)} change with it.")
        for path in changed:
            print(" ", path)


if __name__ == "__main__":
    main()
