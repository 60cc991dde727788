"""False positive rates of each method under the null hypothesis."""

import math
from typing import NamedTuple

import pandas as pd

from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate, pool_runs
from tests.benchmarks.validation.trials import ALPHA, compute_p_values, sample_items

MAX_FALSE_POSITIVE_RATE = 0.07
TAIL_ALPHA = 0.001
MAX_TAIL_RATE = 0.002
MIN_SHUFFLES = 100  # cases with fewer shuffles are pooled
MAX_PATHWAYS = 40  # per shuffle; more barely reduce the standard error


class Budget(NamedTuple):
    """Numbers of shuffles and tests, fixed in advance for a standard error near 0.005 at a rate of 0.05."""

    shuffles: int
    tests: dict[str, int]  # by method, the total number of pathways sampled


REAL_DATA_BUDGET = Budget(
    1000, {"sem-gsa": 3000, "source-set": 2000}
)  # the pathways of one shuffle are correlated
SIMULATION_BUDGET = Budget(120, {"sem-gsa": 2400, "source-set": 2400})  # simulated genes are independent


class RejectionRule(NamedTuple):
    method: str
    column: str
    level: float

    def estimate_rate(self, rows):
        rows = rows[rows["method"] == self.method]
        return estimate_rate(rows[self.column] <= self.level, rows["shuffle"])

    def format_cell(self, rows):
        if not (rows["method"] == self.method).any():
            return ""
        estimate = self.estimate_rate(rows)
        is_tail = self.level == TAIL_ALPHA
        text = estimate.format_percent(2 if is_tail else 1)
        return (
            f"**{text}**"
            if estimate.value > (MAX_TAIL_RATE if is_tail else MAX_FALSE_POSITIVE_RATE)
            else text
        )


REJECTION_RULES = {
    "sem-gsa": RejectionRule("sem-gsa", "p_value", ALPHA),
    "source-set": RejectionRule("source-set", "p_value", ALPHA),
    "source-set, any hypothesis": RejectionRule("source-set", "p_component", ALPHA),
}


def simulate_null(case, pathways, budget, rng):
    """Return p-value rows for the studies of `case`, dividing `budget.tests` evenly among them."""
    study_factories = case(budget.shuffles, rng)
    rows = []
    for shuffle, build_study in enumerate(study_factories):
        sampled_pathways = sample_items(
            pathways, min(math.ceil(max(budget.tests.values()) / len(study_factories)), MAX_PATHWAYS), rng
        )
        study = build_study(sampled_pathways)
        for method, total in budget.tests.items():
            if count := total * (shuffle + 1) // len(study_factories) - total * shuffle // len(
                study_factories
            ):
                rows += [
                    {"shuffle": shuffle, **row}
                    for row in compute_p_values(method, study, sampled_pathways[:count], rng)
                ]
    return pd.DataFrame(rows)


def format_calibration_table(rows_by_case):
    """Return a Markdown table of rejection rates by case. The TAIL_ALPHA rate is pooled over all cases."""
    small_cases = [name for name, rows in rows_by_case.items() if rows["shuffle"].nunique() < MIN_SHUFFLES]
    displayed = {name: rows for name, rows in rows_by_case.items() if name not in small_cases}
    if small_cases:
        displayed["; ".join(small_cases)] = pool_runs([rows_by_case[name] for name in small_cases])
    pooled_rows = pool_runs(list(rows_by_case.values()))
    tail_rules = {
        title: rule._replace(level=TAIL_ALPHA)
        for title, rule in REJECTION_RULES.items()
        if rule.column == "p_value"
    }
    lines = [
        _build_table_row(name, rows, REJECTION_RULES)
        for name, rows in (displayed | {"**All**": pooled_rows}).items()
    ]
    return format_table(
        [
            *lines,
            _build_table_row(f"**All, at {TAIL_ALPHA:.1%}**", pooled_rows, tail_rules) | {"Shuffles": ""},
        ]
    )


def _build_table_row(name, rows, rules):
    cells = {title: rules[title].format_cell(rows) if title in rules else "" for title in REJECTION_RULES}
    return {"Case": name, "Shuffles": f"{rows['shuffle'].nunique():,}", **cells}
