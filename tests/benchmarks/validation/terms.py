"""Calibration of any model term and of pilot studies, with strong nuisance effects and no tested effect."""

from itertools import product
from typing import NamedTuple

import numpy as np

from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.core.study import Study
from pathsource.design.builder import build_design
from pathsource.design.sheet import SampleSheet
from pathsource.pipeline.study_tables import build_study_tables
from pathsource.stats.linear_models import fit_genes
from tests.benchmarks.validation.data import load_human_kegg, load_pathway_study
from tests.benchmarks.validation.page import format_table
from tests.benchmarks.validation.rates import estimate_rate, pool_runs
from tests.benchmarks.validation.shuffles import NUISANCE_SD
from tests.benchmarks.validation.trials import ALPHA, METHODS, compute_p_values, sample_items

BACKGROUNDS = ("Leukaemia", "COVID-19")
SHUFFLES = 400
PATHWAY_COUNTS = {"sem-gsa": 8, "source-set": 3, "enrichment": 20}  # drawn for each shuffle


class Layout(NamedTuple):
    """A full factorial design. `disease` is the background's true group; `replicate` is in no formula."""

    formula: str
    term: str
    columns: dict[str, str]  # the levels, a letter or digit each
    nuisance_terms: tuple[str, ...] = ()  # columns with a random effect per level and gene


LAYOUTS = {
    "Trend, 16 samples": Layout(
        "~ disease + dose", "dose", {"disease": "ab", "dose": "0125", "replicate": "12"}, ("disease",)
    ),
    "Three levels, 12 samples": Layout(
        "~ disease + drug", "drug", {"disease": "ab", "drug": "xyz", "replicate": "12"}, ("disease",)
    ),
    "Interaction, 12 samples": Layout(
        "~ disease * drug",
        "disease:drug",
        {"disease": "ab", "drug": "xy", "replicate": "123"},
        ("disease", "drug"),
    ),
    "Interaction, 20 samples": Layout(
        "~ disease * drug",
        "disease:drug",
        {"disease": "ab", "drug": "xy", "replicate": "12345"},
        ("disease", "drug"),
    ),
    "Paired time course, 4 subjects at 3 times": Layout(
        "~ subject + time", "time", {"subject": "pqrs", "time": "xyz"}, ("subject",)
    ),
    "2 v 2": Layout("~ drug", "drug", {"drug": "xy", "replicate": "12"}),
    "Two pairs": Layout("~ subject + drug", "drug", {"subject": "pq", "drug": "xy"}, ("subject",)),
}


def draw_null_study(layout, background, rng):
    """Assign random samples of `background` to the cells of `layout`, and add the nuisance effects."""
    cells = list(product(*layout.columns.values()))
    columns = dict(zip(layout.columns, map(np.array, zip(*cells, strict=True)), strict=True))
    sheet = SampleSheet(
        "the layout", list(columns), {f"s{index:03}": cell for index, cell in enumerate(cells)}
    )
    baselines = tuple(f"{name}={layout.columns[name][0]}" for name in ("disease", "drug") if name in columns)
    contrast, design = build_design(
        sheet, Contrast(formula=layout.formula, term=layout.term, levels=baselines), NoteCollector()
    )

    sample_indices = rng.permutation(len(background.design.samples))
    if "disease" in columns:  # it comes first, so the first half of the cells has one level
        is_target = background.design.is_target[sample_indices]
        sample_indices = np.concatenate(
            [sample_indices[is_target == group][: len(cells) // 2] for group in (False, True)]
        )
    values = background.values[:, sample_indices[: len(cells)]]
    gene_sds = background.values.std(axis=1, keepdims=True)
    for name in layout.nuisance_terms:
        levels, level_indices = np.unique(columns[name], return_inverse=True)
        values = (
            values
            + NUISANCE_SD * gene_sds * rng.standard_normal((len(values), len(levels)))[:, level_indices]
        )
    return Study(
        contrast=contrast, design=design, genes=background.genes, values=values, fit=fit_genes(values, design)
    )


def simulate_null(layout, backgrounds, pathways, shuffles, rng):
    rows = []
    for shuffle in range(shuffles):
        study = draw_null_study(layout, backgrounds[shuffle % len(backgrounds)], rng)
        sampled_pathways = sample_items(pathways, PATHWAY_COUNTS["enrichment"], rng)
        shuffle_rows = [
            row
            for method in ("sem-gsa", "source-set")
            for row in compute_p_values(method, study, sampled_pathways[: PATHWAY_COUNTS[method]], rng)
        ]
        enrichment = build_study_tables(study, sampled_pathways, METHODS["sem-gsa"]).tables["enrichment"]
        shuffle_rows += [
            {"method": "enrichment", "p_value": p_value}
            for p_value in enrichment["enrichment_p_value"].to_pylist()
        ]
        rows += [{"shuffle": shuffle, **row} for row in shuffle_rows]
    return rows


def _build_table_row(name, rows):
    table_row = {"Case": name}
    for method, (level, digits) in product(PATHWAY_COUNTS, [(ALPHA, 1), (0.001, 2)]):
        method_rows = rows[rows["method"] == method]
        cell = (
            estimate_rate(method_rows["p_value"] <= level, method_rows["shuffle"]).format_percent(digits)
            if len(method_rows)
            else "does not run"
        )
        table_row[f"{method}, {100 * level:g}%"] = cell
    return table_row


def build_report(runs):
    backgrounds = [load_pathway_study(runs.shared, name) for name in BACKGROUNDS]
    pathways = load_human_kegg(runs.shared)
    rows_by_case = {
        name: runs(name, simulate_null, layout, backgrounds, pathways, SHUFFLES)
        for name, layout in LAYOUTS.items()
    }
    rows_by_case["**All**"] = pool_runs(list(rows_by_case.values()))
    return {"terms": format_table([_build_table_row(name, rows) for name, rows in rows_by_case.items()])}
