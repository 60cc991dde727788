"""Calibration with several samples for each subject, and subjects nested in two arms."""

import numpy as np
import pandas as pd

from pathsource.core.options import Contrast
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from pathsource.methods.regulators.activity import score_regulators
from pathsource.methods.regulators.graph import build_knowledge_graph
from pathsource.pipeline.study_tables import build_study_tables
from tests.benchmarks.validation.data import load_human_kegg, load_pathway_study
from tests.benchmarks.validation.known_studies import load_human_networks
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate, pool_runs
from tests.benchmarks.validation.trials import ALPHA, METHODS, compute_p_values, sample_items

SHUFFLES = 200
PATHWAY_COUNTS = {"sem-gsa": 8, "source-set": 3, "enrichment": 20}  # drawn for each shuffle
LAYOUTS = {  # the sample count of each subject, by arm
    "3 v 3 subjects, 3 samples each": ((3, 3, 3), (3, 3, 3)),
    "4 v 7 subjects, 1 to 5 samples each": ((1, 2, 3, 5), (4, 2, 3, 1, 1, 5, 2)),
    "4 subjects with 1 or 2 samples v 6 with 4 or 5": ((1, 1, 2, 1), (5, 4, 5, 4, 4, 5)),
}


def draw_null_study(layout, background, pathways, rng):
    """Take random samples of `background` as subjects, and others as the deviations of their samples.

    The ratio of the two variances differs between genes. The subject column is left to be detected.
    """
    sample_counts = np.concatenate(layout)
    subjects = np.repeat(np.arange(len(sample_counts)), sample_counts)
    centred = background.values - background.values.mean(axis=1, keepdims=True)
    order = rng.permutation(len(background.design.samples))
    deviations = centred[:, order[-len(subjects) :]] * rng.lognormal(-0.3, 0.4, (len(centred), 1))
    samples = [f"s{index:03}" for index in range(len(subjects))]
    values = pd.DataFrame(background.values[:, order[subjects]] + deviations, background.genes, samples)
    sheet = pd.DataFrame(
        {"sample": samples, "group": np.where(subjects < len(layout[0]), "a", "b"), "patient": subjects}
    )
    expression = load_expression(values, sheet, values="log", keep_samples=samples)
    return build_study(expression, Contrast(reference="a"), pathways)


def simulate_null(layout, background, pathways, networks, shuffles, rng):
    rows = []
    for shuffle in range(shuffles):
        sampled_pathways = sample_items(pathways, PATHWAY_COUNTS["enrichment"], rng)
        study = draw_null_study(layout, background, sampled_pathways, rng)
        regulons = build_knowledge_graph([], networks, study.rows, {}).regulons
        enrichment = build_study_tables(study, sampled_pathways, METHODS["sem-gsa"]).tables["enrichment"]
        p_values = {
            method: [
                row["p_value"]
                for row in compute_p_values(method, study, sampled_pathways[: PATHWAY_COUNTS[method]], rng)
            ]
            for method in ("sem-gsa", "source-set")
        }
        p_values["enrichment"] = enrichment["enrichment_p_value"].drop_null().to_pylist()
        regulator_p_values = score_regulators(GeneStatistics.from_study(study), regulons).p_value
        p_values["regulators"] = rng.choice(regulator_p_values, 100).tolist()
        p_values["genes"] = rng.choice(study.fit.p_value, 200).tolist()
        rows += [
            {"shuffle": shuffle, "method": method, "p_value": p_value}
            for method, method_p_values in p_values.items()
            for p_value in method_p_values
        ]
    return rows


def build_table_row(name, rows):
    return {"Case": name} | {
        method: estimate_rate(method_rows["p_value"] <= ALPHA, method_rows["shuffle"]).format_percent(1)
        for method, method_rows in rows.groupby("method", sort=False)
    }


def build_report(runs):
    background = load_pathway_study(runs.shared, "Leukaemia")
    pathways = load_human_kegg(runs.shared)
    rows_by_case = {
        name: runs(
            name, simulate_null, layout, background, pathways, load_human_networks(runs.shared), SHUFFLES
        )
        for name, layout in LAYOUTS.items()
    }
    rows_by_case["**All**"] = pool_runs(list(rows_by_case.values()))
    return {"subjects": format_table([build_table_row(name, rows) for name, rows in rows_by_case.items()])}
