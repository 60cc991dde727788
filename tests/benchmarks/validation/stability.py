"""Stability of the leading results under other seeds and sample names, and with one shallow library."""

from itertools import islice

import numpy as np
import pandas as pd

from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from pathsource.stats.multiple_testing.adjustment import adjust_p_values
from tests.benchmarks.validation.data import load_human_kegg
from tests.benchmarks.validation.known_studies import (
    get_study_directory,
    load_known_answers,
    read_sheet,
    summarise_study,
)
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.trials import ALPHA

AIRWAY = "dexamethasone_airway"
CONFOUNDED_STUDY_COUNT = 3
SEED_COUNT = 10
LEADING_COUNT = 10
SHALLOW_FRACTION = 0.1
_KEYS = {"pathways": "pathway_id", "regulators": "gene_id", "genes": "gene_id"}


def read_matrix(shared, name):
    return pd.read_table(get_study_directory(shared, name) / "expression.tsv.gz", index_col=0)


def build_known_study(shared, matrix, sheet):
    contrast = Contrast(reference="control", covariates=("block",) if "block" in sheet else ())
    return build_study(load_expression(matrix, sheet), contrast, load_human_kegg(shared))


def iter_confounded_studies(shared):
    """Yield the names of the known-answer studies whose depth follows their groups."""
    for name in load_known_answers(shared).index:
        study = build_known_study(shared, read_matrix(shared, name), read_sheet(shared, name))
        if name != AIRWAY and study.processing.get("is_depth_corrected"):
            yield name


def list_leading_results(shared, name, rng):
    """Yield the leading IDs of each table for each seed, and then for randomly renamed samples."""
    matrix = read_matrix(shared, name)
    sheet = read_sheet(shared, name)
    new_names = dict(
        zip(sheet["sample"], (f"s{index}" for index in rng.permutation(len(sheet))), strict=True)
    )
    study = build_known_study(shared, matrix, sheet)
    renamed = build_known_study(
        shared, matrix.rename(columns=new_names), sheet.assign(sample=sheet["sample"].map(new_names))
    )
    for variant, seed in [*((study, seed) for seed in range(SEED_COUNT)), (renamed, 0)]:
        summary = summarise_study(shared, variant, "wikipathways", ["semgsa", "sourceset"], seed)
        yield {table: " ".join(summary[table][key][:LEADING_COUNT]) for table, key in _KEYS.items()}


def thin_each_library(shared, rng):
    """Yield, for each library of airway, the fall in the DEG count and the fraction of the DEGs lost."""
    matrix = read_matrix(shared, AIRWAY)
    sheet = read_sheet(shared, AIRWAY)

    def find_degs(counts):
        study = build_known_study(shared, counts, sheet)
        return set(np.array(study.genes)[adjust_p_values(study.fit.p_value, "bh") <= ALPHA])

    degs = find_degs(matrix)
    for sample in sheet["sample"]:
        remaining = find_degs(matrix.assign(**{sample: rng.binomial(matrix[sample], SHALLOW_FRACTION)}))
        yield {"fall": 1 - len(remaining) / len(degs), "lost": len(degs - remaining) / len(degs)}


def build_report(runs):
    rows = []
    for name in [AIRWAY, *islice(iter_confounded_studies(runs.shared), CONFOUNDED_STUDY_COUNT)]:
        leading = runs(name, list_leading_results, runs.shared, name)
        agreements = (leading == leading.iloc[0]).sum()
        rows.append(
            {"Study": name}
            | {table.capitalize(): f"{agreements[table]} of {len(leading)}" for table in _KEYS}
        )
    thinned = runs("shallow library", thin_each_library, runs.shared)
    titles = {"fall": "Fall in the number of DEGs, %", "lost": "Original DEGs no longer called, %"}
    ranges = {
        title: f"{100 * thinned[key].min():.1f} to {100 * thinned[key].max():.1f}"
        for key, title in titles.items()
    }
    return {"stability": format_table(rows), "shallow-library": format_table([ranges])}
