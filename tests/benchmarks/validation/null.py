"""Calibration on the real studies with shuffled labels, whole and in subsets."""

from functools import partial

from tests.benchmarks.validation.calibration import (
    REAL_DATA_BUDGET,
    TAIL_ALPHA,
    RejectionRule,
    format_calibration_table,
    simulate_null,
)
from tests.benchmarks.validation.data import STUDIES, load_human_kegg, load_pathway_study
from tests.benchmarks.validation.figures import plot_calibration
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import pool_runs
from tests.benchmarks.validation.shuffles import make_relabelled_factories
from tests.benchmarks.validation.trials import ALPHA

BUDGET = REAL_DATA_BUDGET._replace(tests=REAL_DATA_BUDGET.tests | {"semgraph": 250})
SUBSETS = [(12, 5), (5, 5), (3, 3)]
SELECTED_BY_GROUP = "NCI-60"  # its probes were chosen for differing between the groups


def build_cases(shared):
    factories = {}
    for name in STUDIES:
        if name == SELECTED_BY_GROUP:
            continue
        study = load_pathway_study(shared, name)
        full_sizes = study.design.sizes[::-1]
        is_paired = bool(study.design.covariates)
        subsets = [
            subset
            for subset in SUBSETS
            if sum(subset) < sum(full_sizes) and (len(set(subset)) == 1 or not is_paired)
        ]
        for sizes in [full_sizes, *subsets]:
            label = f"{sizes[0]} pairs" if is_paired else "{} v {}".format(*sizes)
            factories[f"{name}, {label}"] = partial(make_relabelled_factories, study, sizes)
    return factories


def build_report(runs):
    pathways = load_human_kegg(runs.shared)
    rows_by_case = {
        name: runs(name, simulate_null, case, pathways, BUDGET)
        for name, case in build_cases(runs.shared).items()
    }
    rows = pool_runs(list(rows_by_case.values()))
    semgraph = {
        f"At {100 * level:g}%": RejectionRule("semgraph", "p_value", level).format_cell(rows)
        for level in (ALPHA, TAIL_ALPHA)
    }
    return {
        "null": format_calibration_table(rows_by_case),
        "semgraph": format_table([semgraph]),
        "calibration": plot_calibration(rows),
    }
