"""The simulation of Grassi and Tarantino (2022), as published and with shuffled labels."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from tests.benchmarks.validation.baselines import run_gsea, run_over_representation
from tests.benchmarks.validation.data import load_paper_graphs, load_pathway_study
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import (
    bootstrap_statistic,
    compute_matched_power,
    estimate_rate,
    pool_runs,
)
from tests.benchmarks.validation.topology import (
    CHANGED_PATHWAYS,
    DESIGNS,
    SHIFTED_GENE_COUNT,
    extract_largest_components,
    select_candidates,
)
from tests.benchmarks.validation.trials import (
    ALPHA,
    build_log_study,
    compute_p_values,
    sample_items,
    shift_genes,
)

SHIFTS = (0.5, 0.6, 0.7)
GSEA_INTERVAL = 10  # GSEA is slow, so it runs on one replicate in this many
NEGATIVE_COUNT = 5  # drawn for each replicate, of the pathways with at most one shifted gene
SEMGSA_TESTS = ("sem-gsa", "semgraph")
TESTS = (*SEMGSA_TESTS, "ORA", "GSEA")


class Variant(NamedTuple):
    by_group: bool  # whether each true group is standardised by itself, which removes the disease's effect
    is_shuffled: bool
    replicates: int  # of each of the nine designs
    one_at_a_time: bool = False  # whether a replicate changes one of the ten pathways, in turn


PUBLISHED = "As published"
SHUFFLED = "Shuffled"
VARIANTS = {
    PUBLISHED: Variant(True, False, 10),
    SHUFFLED: Variant(False, True, 40),
    "Standardised by group, then shuffled": Variant(True, True, 20),
    "Shuffled, one pathway at a time": Variant(False, True, 60, one_at_a_time=True),
}


def standardise_values(study, by_group):
    """Return values, shape (n_genes, n_samples), with mean 0 and variance 1, per group if `by_group`."""
    values = study.values.copy()
    is_target = study.design.is_target
    for columns in (is_target, ~is_target) if by_group else [slice(None)]:
        centred = values[:, columns] - values[:, columns].mean(axis=1, keepdims=True)
        values[:, columns] = centred / np.maximum(centred.std(axis=1, ddof=1, keepdims=True), 1e-9)
    return values


def simulate_replicates(background, graphs, design, shift, variant, rng):
    """Return p-value rows for the replicates of one design and shift.

    A pathway's `role` is `changed`, `one gene`, `untouched`, or `unshifted` for a changed pathway before the
    shift.
    """
    values = standardise_values(background, variant.by_group)
    rows = []
    pools = {
        graphs[title]: select_candidates(graphs[title], design, background.rows) for title in CHANGED_PATHWAYS
    }
    for replicate in range(variant.replicates):
        changed = [list(pools)[replicate % len(pools)]] if variant.one_at_a_time else list(pools)
        labels = (
            rng.permutation(background.design.is_target)
            if variant.is_shuffled
            else background.design.is_target
        )
        signs = dict(
            pair for pathway in changed for pair in sample_items(pools[pathway], SHIFTED_GENE_COUNT, rng)
        )
        unshifted_study = build_log_study(background.genes, values, labels)
        study = shift_genes(unshifted_study, {gene: sign * shift for gene, sign in signs.items()})
        shifted_counts = {pathway: len(signs.keys() & pathway.genes) for pathway in graphs.values()}
        negatives = sample_items(
            [pathway for pathway, count in shifted_counts.items() if count <= 1], NEGATIVE_COUNT, rng
        )
        roles = {
            pathway.pathway_id: "one gene" if shifted_counts[pathway] else "untouched"
            for pathway in negatives
        }
        with_gsea = replicate % GSEA_INTERVAL == 0 and not variant.one_at_a_time
        for row in _run_all_tests(study, changed + negatives, with_gsea, rng):
            rows.append({"shuffle": replicate, "role": roles.get(row["pathway"], "changed"), **row})
        for method in SEMGSA_TESTS if variant.is_shuffled else ():
            null_rows = compute_p_values(method, unshifted_study, changed, rng)
            rows += [{"shuffle": replicate, "role": "unshifted", **row} for row in null_rows]
    return rows


def _run_all_tests(study, pathways, with_gsea, rng):
    rows = [row for method in SEMGSA_TESTS for row in compute_p_values(method, study, pathways, rng)]
    baselines = {"ORA": run_over_representation(study, pathways)}
    if with_gsea:
        baselines["GSEA"] = run_gsea(study, pathways, rng)
    return rows + [
        {"method": method, "pathway": pathway, "p_value": p_value}
        for method, p_by_pathway in baselines.items()
        for pathway, p_value in p_by_pathway.items()
    ]


def compute_size_adjusted_power(method, null_role, rows):
    method_rows = rows[rows["method"] == method]
    return compute_matched_power(
        *(method_rows["p_value"][method_rows["role"] == role] for role in ("changed", null_role)), ALPHA
    )


def compute_power_ratio(null_role, rows):
    return np.divide(*(compute_size_adjusted_power(method, null_role, rows) for method in SEMGSA_TESTS))


def _format_rejection_rate(rows, method, *roles):
    rows = rows[(rows["method"] == method) & rows["role"].isin(roles)]
    return estimate_rate(rows["p_value"] <= ALPHA, rows["shuffle"]).format_percent() if len(rows) else ""


def _format_design_table(results):
    table_rows = []
    for design, shift in product(DESIGNS, SHIFTS):
        table_row = {"Design": design, "Shift": shift}
        for name, method in product((PUBLISHED, SHUFFLED), SEMGSA_TESTS):
            rows = results[name]
            design_rows = rows[(rows["design"] == design) & (rows["shift"] == shift)]
            table_row[f"{name}: {method}"] = _format_rejection_rate(design_rows, method, "changed")
        table_rows.append(table_row)
    return format_table(table_rows)


def _format_nominal_table(results):
    return format_table(
        [
            {
                "Variant": name,
                "Test": method,
                "Power": _format_rejection_rate(rows, method, "changed"),
                "False positives: at most one gene shifted": _format_rejection_rate(
                    rows, method, "one gene", "untouched"
                ),
                "No gene shifted": _format_rejection_rate(rows, method, "untouched"),
                "The ten, before the shift": _format_rejection_rate(rows, method, "unshifted"),
            }
            for (name, rows), method in product(results.items(), TESTS)
            if (rows["method"] == method).any()
        ]
    )


def _format_size_adjusted_table(results):
    nulls = {"untouched": "No gene shifted", "unshifted": "The ten, before the shift"}
    table_rows = []
    for name, role in product([name for name in VARIANTS if VARIANTS[name].is_shuffled], nulls):
        rows = results[name]
        table_row = {"Variant": name, "Threshold from": nulls[role]} | dict.fromkeys(TESTS, "")
        for method in rows["method"][rows["role"] == role].unique():
            table_row[method] = bootstrap_statistic(
                partial(compute_size_adjusted_power, method, role), rows
            ).format_percent()
        ratio = bootstrap_statistic(partial(compute_power_ratio, role), rows)
        table_rows.append(table_row | {"sem-gsa / semgraph": f"{ratio.value:.2f} ± {ratio.error:.2f}"})
    return format_table(table_rows)


def build_report(runs):
    background = load_pathway_study(runs.shared, "COVID-19")
    graphs = extract_largest_components(load_paper_graphs(runs.shared))
    results = {}
    for name, variant in VARIANTS.items():
        parts = []
        for design, shift in product(DESIGNS, SHIFTS):
            rows = runs(
                f"{name}, {design}, {shift}", simulate_replicates, background, graphs, design, shift, variant
            )
            parts.append(rows.assign(design=design, shift=shift))
        results[name] = pool_runs(parts).astype({"method": "category", "role": "category"})
    return {
        "semgsa-nominal": _format_nominal_table(results),
        "semgsa-matched": _format_size_adjusted_table(results),
        "semgsa-designs": _format_design_table(results),
    }
