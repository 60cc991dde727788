"""Run the validation suite, and write its tables and figures into the manual."""

import argparse
import gc
import importlib
import logging

from threadpoolctl import threadpool_limits

from tests.benchmarks.validation.page import publish_validation
from tests.benchmarks.validation.runs import CachedRunner
from tests.studies import ROOT, SHARED

PARTS = (
    "null",
    "designs",
    "terms",
    "uneven",
    "subjects",
    "stability",
    "known_answers",
    "subsets",
    "sample_scores",
    "semgsa_paper",
    "sourceset_paper",
    "swap",
)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.validation", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--keep", action="store_true", help="reuse the results cached in .cache/validation")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}: choose from {', '.join(PARTS)}")
    if not (SHARED / "data").is_dir():
        parser.error(f"no real data in {SHARED}: set PATHSOURCE_SHARED")
    logging.getLogger("pathsource").setLevel(logging.ERROR)
    gc.set_threshold(100_000)  # trials make many objects and few cycles
    for name in arguments.parts or PARTS:
        part = importlib.import_module(f"{__package__}.{name}")  # only two parts need GSEApy
        with threadpool_limits(1):
            publish_validation(
                part.build_report(CachedRunner(SHARED, ROOT / ".cache" / "validation" / name, arguments.keep))
            )


if __name__ == "__main__":
    main()
