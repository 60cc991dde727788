"""Measure speed as ratios within one run, print them, and write them into docs/performance.md."""

import argparse
import os

from tests.benchmarks.speed.measure import describe_processor
from tests.benchmarks.speed.parts import PARTS
from tests.benchmarks.validation.page import format_table, publish_blocks
from tests.graphs.kegg_mock import KeggMock
from tests.graphs.shared_mirror import build_shared_replies
from tests.studies import ROOT, SHARED


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="turns of the short cases (default: 3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}: choose from {', '.join(PARTS)}")
    if not (SHARED / "data").is_dir():
        parser.error(f"no real data in {SHARED}: set PATHSOURCE_SHARED")
    with KeggMock(build_shared_replies(SHARED)) as mirror:
        os.environ["PATHSOURCE_MIRROR"] = mirror.url
        for name in arguments.parts or PARTS:
            rows = []
            for row in PARTS[name](arguments.repeats):
                print(*row.values(), sep=" | ", flush=True)
                rows.append(row)
            blocks = {"machine": f"Measured on {describe_processor()}.", name: format_table(rows)}
            publish_blocks(blocks, [ROOT / "docs" / "performance.md"])


if __name__ == "__main__":
    main()
