"""Swapping the reference and the target must flip every sign and direction, and change nothing else."""

import numpy as np

from pathsource.core.results import OK
from tests.benchmarks.validation.data import STUDIES, load_full_study, load_human_kegg
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.trials import METHODS, drop_covariates, run_method, sample_items

PATHWAY_COUNT = 40
TOLERANCE = 1e-6


def compare_swapped_results(shared, name, method, pathways):
    """Return the comparison and mismatch counts, and the largest relative p-value change, after a swap."""
    studies = [load_full_study(shared, name, swapped) for swapped in (False, True)]
    if method == "semgraph":
        studies = map(drop_covariates, studies)
    original, reversed_result = (run_method(method, study, pathways) for study in studies)
    tested = original["pathways"]["status"] == OK
    rows = original["pathways"][tested], reversed_result["pathways"][tested]
    genes = original["genes"], reversed_result["genes"]
    if method == "source-set":
        mirrored = [genes[0][column] == genes[1][column] for column in ("role", "is_core")]
        paired_columns = [("p_component", "p_component")]
    else:
        from_group = original["edges"]["kind"] == "group"
        signed = [[side[column] for side in genes] for column in ("log_fc", "effect", "t")]
        signed.append([side["edges"]["estimate"][from_group] for side in (original, reversed_result)])
        mirrored = [np.isclose(first, -second, TOLERANCE, TOLERANCE) for first, second in signed]
        mirrored.append(rows[0]["direction"] != rows[1]["direction"])
        mirrored.append((rows[0]["perturbation"] != rows[1]["perturbation"])[rows[0]["graph_sign"] != 0])
        paired_columns = [("p_activation", "p_inhibition"), ("p_inhibition", "p_activation")]
    ratios = [rows[0][first] / rows[1][second] for first, second in [("p_value", "p_value"), *paired_columns]]
    ratios.append(genes[0]["p_value"] / genes[1]["p_value"])
    return {
        "pathways": int(tested.sum()),
        "comparison_count": sum(map(len, mirrored)),
        "mismatch_count": int(np.sum(~np.concatenate(mirrored))),
        "pathway_change": _compute_max_relative_change(ratios[0]),
        "any_change": _compute_max_relative_change(np.concatenate(ratios)),
    }


def _compute_max_relative_change(ratios):
    return float(np.expm1(np.abs(np.log(np.asarray(ratios, dtype=float))).max()))


def _compare_all_studies(shared, method, rng):
    return [
        compare_swapped_results(
            shared, name, method, sample_items(load_human_kegg(shared), PATHWAY_COUNT, rng)
        )
        for name in STUDIES
    ]


def build_report(runs):
    table_rows = []
    for method in METHODS:
        rows = runs(method, _compare_all_studies, runs.shared, method)
        table_rows.append(
            {
                "Method": method,
                "Pathways": rows["pathways"].sum(),
                "Findings compared": f"{rows['comparison_count'].sum():,}",
                "Not mirrored": rows["mismatch_count"].sum(),
                "Largest relative change of a pathway's p": f"{rows['pathway_change'].max():.1g}",
                "Of any p": f"{rows['any_change'].max():.1g}",
            }
        )
    return {"swap": format_table(table_rows)}
