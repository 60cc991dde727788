"""Shared and specific responses across simulated cell types."""

import numpy as np

import pathsource
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate
from tests.pipeline.test_subsets import GRAPHS, OPTIONS, simulate_responses

RUN_COUNT = 60


def simulate_patterns(rng):
    """Yield, for each simulated study, whether each planted response got each pattern."""
    for _ in range(RUN_COUNT):
        results = pathsource.find_regulators(GRAPHS, simulate_responses(rng), **OPTIONS)
        comparison = pathsource.combine_results(results)["comparison"].query("kind == 'pathway'")
        patterns = comparison.pivot(index="id", columns="subset", values="pattern")
        yield {
            "Planted in two types: shared by those two": (
                patterns.loc["p00", ["type0", "type1"]] == "shared"
            ).all(),
            "Planted in one type: specific to it": patterns.loc["p01", "type2"] == "specific",
            "Equal in all types: specific to any": (patterns.loc["p02"] == "specific").any(),
            "Unchanged pathways: specific to a type": np.mean(patterns.loc["p03":] == "specific"),
        }


def build_report(run):
    rows = run("patterns", simulate_patterns)
    return {
        "subsets": format_table(
            [{"Response": name, "%": estimate_rate(rows[name]).format_percent()} for name in rows]
        )
    }
