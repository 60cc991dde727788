"""Calibration with batches, pairs and counts, and the power gained by adjusting for a covariate."""

import math
from functools import partial

import pandas as pd

from tests.benchmarks.validation.calibration import (
    REAL_DATA_BUDGET,
    SIMULATION_BUDGET,
    format_calibration_table,
    simulate_null,
)
from tests.benchmarks.validation.data import load_human_kegg, load_pathway_study
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import bootstrap_statistic, compute_matched_power, estimate_rate
from tests.benchmarks.validation.shuffles import (
    make_batch_factories,
    make_count_factories,
    make_paired_factories,
)
from tests.benchmarks.validation.trials import (
    ALPHA,
    compute_p_values,
    drop_covariates,
    sample_items,
    shift_genes,
)

BACKGROUND = "Leukaemia"
SHIFT = 1.5  # in standard deviations of the gene
SHIFTED_FRACTION = 0.2  # of a pathway's measured genes
POWER_SHUFFLES = 300


def build_cases(shared):
    study = load_pathway_study(shared, BACKGROUND)
    return {
        "Batches, 9 + 3 v 3 + 9": partial(make_batch_factories, study, 12, 9),
        "Batches, 3 + 1 v 1 + 3": partial(make_batch_factories, study, 4, 3),
        "Subjects, 12 pairs": partial(make_paired_factories, study, 12),
        "Subjects, 4 pairs": partial(make_paired_factories, study, 4),
        "Counts, 10 v 10": partial(make_count_factories, study.genes, 10),
        "Counts, 3 v 3": partial(make_count_factories, study.genes, 3),
    }


def simulate_power(case, background, pathways, shuffles, rng):
    """Test one pathway per shuffle, with and without a planted effect and covariate adjustment."""
    gene_sds = background.values.std(axis=1, ddof=1)
    rows = []
    for shuffle, build_study in enumerate(case(shuffles, rng)):
        sampled_pathways = sample_items(pathways, 1, rng)
        study = build_study(sampled_pathways)
        genes = [gene for gene in sampled_pathways[0].genes if gene in study.rows]
        planted = sample_items(genes, math.ceil(SHIFTED_FRACTION * len(genes)), rng)
        changed = shift_genes(study, {gene: SHIFT * gene_sds[background.rows[gene]] for gene in planted})
        for is_changed, data in enumerate([study, changed]):
            for is_adjusted, tested_study in enumerate([drop_covariates(data), data]):
                labels = {"shuffle": shuffle, "changed": bool(is_changed), "named": bool(is_adjusted)}
                for method in "sem-gsa", "source-set":
                    rows += [
                        labels | row for row in compute_p_values(method, tested_study, sampled_pathways, rng)
                    ]
    return pd.DataFrame(rows)


def compute_size_adjusted_power(rows):
    return compute_matched_power(rows["p_value"][rows["changed"]], rows["p_value"][~rows["changed"]], ALPHA)


def build_report(runs):
    background = load_pathway_study(runs.shared, BACKGROUND)
    all_cases = build_cases(runs.shared)
    pathways = load_human_kegg(runs.shared)
    rows_by_case = {
        name: runs(
            name,
            simulate_null,
            case,
            pathways,
            SIMULATION_BUDGET if case.func is make_count_factories else REAL_DATA_BUDGET,
        )
        for name, case in all_cases.items()
    }
    table_rows = []
    power_cases = {name: all_cases[name] for name in ("Batches, 9 + 3 v 3 + 9", "Subjects, 12 pairs")}
    power_cases["Batches, 6 + 6 v 6 + 6"] = partial(make_batch_factories, background, 12, 6)
    for name, case in sorted(power_cases.items()):
        rows = runs(f"Power, {name}", simulate_power, case, background, pathways, POWER_SHUFFLES)
        for (method, is_adjusted), part in rows.groupby(["method", "named"]):
            rejected = part["p_value"] <= ALPHA
            table_rows.append(
                {
                    "Case": name,
                    "Method": method,
                    "Covariate": "named" if is_adjusted else "left out",
                    "False positives": estimate_rate(rejected[~part["changed"]]).format_percent(),
                    "Power": estimate_rate(rejected[part["changed"]]).format_percent(),
                    "Power at a true 5%": bootstrap_statistic(
                        compute_size_adjusted_power, part
                    ).format_percent(),
                }
            )
    return {"designs": format_calibration_table(rows_by_case), "power": format_table(table_rows)}
