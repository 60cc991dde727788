"""False positive rates of the competitive tests, and their power on planted pathways."""

from dataclasses import replace

import numpy as np

from pathsource.core.options import Contrast, MethodOptions
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.enrichment.analysis import compute_enrichment
from pathsource.methods.regulators.activity import score_regulators
from pathsource.methods.regulators.graph import build_knowledge_graph
from pathsource.stats.linear_models import fit_genes
from pathsource.stats.multiple_testing.adjustment import adjust_p_values
from tests.benchmarks.validation.data import load_human_kegg
from tests.benchmarks.validation.known_studies import (
    build_labelled_studies,
    build_studies,
    collect_resources,
    compute_table_statistics,
    draw_shuffled_labels,
    rank_statistics,
    read_sheet,
)

ALPHA = 0.05
SHUFFLES = 3  # of each study
PLANTINGS = 20  # in each background, for each design
BACKGROUNDS = ("all_leukemia", "gse172114_covid", "nci60_p53")  # the studies with 20 samples in one group
MIN_PLANTED_SIZE = 15  # measured genes, so that at least five are shifted

_DOSES = np.arange(20) % 5
_IS_MUTANT = np.arange(20) % 2
_IS_TREATED = np.arange(20) // 10
# By design: the sheet columns, the contrast, and the per-sample shift of a planted gene in SD.
PLANTED_DESIGNS = {
    "Two groups": ({"arm": ["a", "b"] * 5}, Contrast(reference="a", variable="arm"), 2 * _IS_MUTANT[:10]),
    "Trend": ({"dose": _DOSES}, Contrast(formula="~ dose", term="dose"), 3 * _DOSES / _DOSES.max()),
    "Interaction": (
        {"type": np.array(["a", "b"])[_IS_MUTANT], "arm": np.array(["a", "b"])[_IS_TREATED]},
        Contrast(formula="~ type * arm", term="type:arm", levels=("type=a", "arm=a")),
        3 * _IS_MUTANT * _IS_TREATED,
    ),
}


def shift_rows(study, rows, shifts):
    """Return `study` with `rows` shifted by `shifts` residual SDs, shape (n_samples,)."""
    values = study.values.copy()
    values[rows] += shifts * study.design.residualise(values[rows]).std(axis=1, ddof=1, keepdims=True)
    return replace(study, values=values, fit=fit_genes(values, study.design, study.observed))


def simulate_null(shared, name, rng):
    """Yield each shuffle's rejection rates: of the matrix, its table, and with 20% of genes raised."""
    labellings = draw_shuffled_labels(shared, name, rng)[:SHUFFLES]
    for study in build_labelled_studies(shared, name, labellings):
        resources = collect_resources(shared, "wikipathways", study.rows)
        regulons = build_knowledge_graph(resources.pathways, resources.networks, study.rows, {}).regulons
        raised = shift_rows(study, rng.random(len(study.genes)) < 0.2, 2 * study.design.tested[:, 0])
        for case, statistics in {
            "matrix": GeneStatistics.from_study(study),
            "table": compute_table_statistics(study),
            "raised": GeneStatistics.from_study(raised),
        }.items():
            pathways = compute_enrichment(statistics, resources, MethodOptions()).tables["enrichment"]
            p_values = score_regulators(statistics, regulons).p_value
            has_regulator = bool((adjust_p_values(p_values, "bh") <= ALPHA).any())
            yield {
                "study": name,
                "case": case,
                "is_paired": bool(study.contrast.covariates),
                "pathway_rate": np.mean(pathways["enrichment_p_value"] < ALPHA),
                "pathway_tail_rate": np.mean(pathways["enrichment_p_value"] < 0.001),
                "regulator_rate": np.mean(p_values < ALPHA),
                "has_regulator": has_regulator,  # which a likely source requires
            }


def simulate_planted(shared, name, design, rng):
    """Shift a third of a random pathway's genes in one direction, in samples of the larger group."""
    columns, contrast, shifts = PLANTED_DESIGNS[design]
    sheet = read_sheet(shared, name)
    sheet = sheet[sheet["group"] == sheet["group"].mode()[0]]
    for _ in range(PLANTINGS // 4):
        sampled_sheet = sheet.sample(len(shifts), random_state=rng).sort_values("sample").assign(**columns)
        [study] = build_studies(shared, name, sampled_sheet, [contrast])
        resources = collect_resources(shared, "kegg", study.rows)
        large_pathways = [
            pathway
            for pathway in load_human_kegg(shared)
            if pathway.mask_genes(study.rows).sum() >= MIN_PLANTED_SIZE
        ]
        for index in rng.choice(len(large_pathways), 4, replace=False):
            rows = [study.rows[gene] for gene in large_pathways[index].genes if gene in study.rows]
            rows = rng.choice(rows, round(len(rows) / 3), replace=False)
            sign = rng.choice([-1, 1])
            statistics = GeneStatistics.from_study(shift_rows(study, rows, sign * shifts))
            pathway_row = rank_statistics(statistics, resources)[0].loc[large_pathways[index].pathway_id]
            yield {
                "rank": pathway_row["rank"],
                "p_value": pathway_row["enrichment_p_value"],
                "is_direction_correct": pathway_row["direction"] == ("up" if sign > 0 else "down"),
            }
