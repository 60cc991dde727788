"""The charts of pathways and of genes."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pathsource.core.results import get_gene_labels
from pathsource.methods.registry import METHODS
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.figures.palette import CORE, DOWN, LEVELS, MUTED, NEUTRAL, PRIMARY, STANDINGS, UP
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_chart,
    label_points,
    measure_text_width,
    truncate_text,
)
from pathsource.report.findings.genes import select_listed_genes
from pathsource.report.findings.pathways import select_leading_pathways
from pathsource.report.findings.regulators import select_leading_regulators
from pathsource.report.formatting import build_link, has_value
from pathsource.report.method_status import get_main_alpha, has_regulators
from pathsource.summary.tables import ContrastSummary

_MAX_BARS = 15
_MAX_TRENDS = 6
_MAX_LABELS = 10
_N_BINS = 20


@apply_style()
def draw_pathway_bars(comparison: ContrastSummary) -> Figure | None:
    """Draw a bar per leading pathway: its mean log fold change, or its enrichment for an unsigned term."""
    table = select_leading_pathways(comparison, _MAX_BARS)
    description = describe_contrast(comparison)
    if table.empty:
        return None
    column, axis_label = (
        ("mean_log_fc", f"Mean {description.fold_change}")
        if description.has_fold_changes
        else ("enrichment", "Enrichment")
    )
    links = [build_link(pathway=pathway_id) for pathway_id in table["pathway_id"]]
    bars = table.assign(
        name=table["title"], value=table[column], colour=table["standing"].map(STANDINGS), link=links
    )
    return _draw_bars(bars, axis_label, _build_standing_legend(table))


@apply_style()
def draw_regulator_bars(comparison: ContrastSummary) -> Figure | None:
    """Draw a bar per leading regulator: its activity, or its score for an unsigned term."""
    if not has_regulators(comparison):
        return None
    table = select_leading_regulators(comparison, _MAX_BARS)
    column = "activity" if table["activity"].count() else "score"
    categories = table["is_significant"].map({True: "significant", False: "not significant"})
    colours = {"significant": CORE, "not significant": NEUTRAL}
    links = [build_link(gene=gene_id) for gene_id in table["gene_id"]]
    bars = table.assign(name=table["label"], value=table[column], colour=categories.map(colours), link=links)
    legend = {name: Patch(color=colour) for name, colour in colours.items() if name in set(categories)}
    return _draw_bars(bars, column.capitalize(), legend)


def _draw_bars(bars: pd.DataFrame, axis_label: str, legend: dict[str, Patch]) -> Figure:
    """Draw a horizontal bar per row of `bars`, which has `rank`, `name`, `value`, `colour` and `link`."""
    names = [
        truncate_text(f"{rank:.0f}. {name}", 460)
        for rank, name in zip(bars["rank"], bars["name"], strict=True)
    ]
    left = max(map(measure_text_width, names)) + 20
    row_count = max(len(bars), 6)
    figure, axes = create_chart(axis_label, "", left=left, width=max(240, 480 - left), height=19 * row_count)
    axes.hlines(range(len(bars)), 0, bars["value"], bars["colour"].tolist(), lw=13)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(yticks=[], ylim=(row_count - 0.4, -0.6))
    axes.locator_params("x", nbins=4)
    axes.spines["left"].set_visible(False)
    for index, (name, link) in enumerate(zip(names, bars["link"], strict=True)):
        text_style = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center_baseline"}
        axes.text(-8 / axes.bbox.width, index, name, text_style, url=link)
    add_legend(figure, legend)
    return figure


@apply_style()
def draw_pathway_scatter(comparison: ContrastSummary) -> Figure | None:
    """Plot each pathway's -log10 p-value in one method against that in another, or against its gene count."""
    table = comparison.pathways
    methods = [method for method in comparison.pathway_results if table[f"{method}_p_value"].count()]
    if not methods:
        return None
    measures = {
        f"{METHODS[method].title}: −log10 p": _compute_neg_log10(table[f"{method}_p_value"])
        for method in methods
    }
    measures["Measured genes"] = table[f"{methods[0]}_n_measured"]
    x_label, y_label, *_ = measures
    table = table.assign(x=measures[x_label], y=measures[y_label]).dropna(subset=["x", "y", "rank"])
    figure, axes = create_chart(x_label, y_label)
    links = [build_link(pathway=pathway_id) for pathway_id in table["pathway_id"]]
    points = table[["x", "y"]].to_numpy(float)
    colours = table["standing"].map(STANDINGS).tolist()
    axes.scatter(points[::-1, 0], points[::-1, 1], 36, colours[::-1], lw=0, urls=links[::-1])
    label_points(axes, points, [f"{rank:.0f}" for rank in table["rank"].head(_MAX_LABELS)], links)
    add_legend(figure, _build_standing_legend(table))
    return figure


@apply_style()
def draw_trends(comparison: ContrastSummary) -> Figure | None:
    """Plot the mean expression of each leading pathway's genes by level."""
    provenance = comparison.study.provenance
    rows: list[Any] = [
        row
        for row in select_leading_pathways(comparison, _MAX_TRENDS).itertuples()
        if has_value(row.level_means)
    ]
    if not rows:
        return None
    figure, axes = create_chart(
        truncate_text(provenance["term"], 380),
        f"Mean ({describe_contrast(comparison).scale}), about the overall mean",
        len(rows),
    )
    legend = {
        truncate_text(f"{row.rank:.0f}. {row.title}", 440): axes.plot(
            row.level_means, "o-", color=colour, lw=2
        )[0]
        for row, colour in zip(rows, LEVELS, strict=False)
    }
    ticks = range(0, len(provenance["levels"]), math.ceil(len(provenance["levels"]) / 8))
    axes.set_xticks(ticks, [truncate_text(provenance["levels"][tick], 390 / len(ticks)) for tick in ticks])
    axes.set_xlim(-0.5, len(provenance["levels"]) - 0.5)
    add_legend(figure, legend, 1)
    return figure


@apply_style()
def draw_volcano(comparison: ContrastSummary) -> Figure | None:
    """Plot each gene's -log10 p-value against its effect, labelling the top sources and the top genes."""
    genes = comparison.study["gene_tests"].sort_values("p_value", kind="stable")
    description = describe_contrast(comparison)
    column, axis_label = (
        ("log_fc", description.fold_change)
        if description.has_fold_changes
        else ("mean", f"Mean ({description.scale})")
    )
    genes = genes.assign(x=genes[column], y=_compute_neg_log10(genes["p_value"])).dropna(subset=["x", "y"])
    if genes.empty:
        return None
    figure, axes = create_chart(truncate_text(axis_label, 400), "−log10 p")
    is_significant = genes["q_value"] <= get_main_alpha(comparison)
    categories = {"not significant": (~is_significant, NEUTRAL)} | (
        {"down": (is_significant & (genes["x"] < 0), DOWN), "up": (is_significant & (genes["x"] > 0), UP)}
        if description.has_fold_changes
        else {"significant": (is_significant, PRIMARY)}
    )
    for mask, colour in categories.values():
        axes.plot(genes["x"][mask], genes["y"][mask], "o", ms=3.5, mew=0, color=colour, rasterized=True)
    is_source = genes["gene_id"].isin(select_listed_genes(comparison)["gene_id"])
    genes = genes.iloc[np.lexsort((genes["symbol"].isna(), ~is_source))]
    labelled_genes = genes.head(_MAX_LABELS + 2)
    links = [build_link(gene=gene_id) for gene_id in labelled_genes["gene_id"]]
    label_points(axes, genes[["x", "y"]].to_numpy(), get_gene_labels(labelled_genes).tolist(), links)
    add_legend(
        figure, {f"{mask.sum():,} {name}": Patch(color=colour) for name, (mask, colour) in categories.items()}
    )
    return figure


@apply_style()
def draw_score_relevance(comparison: ContrastSummary) -> Figure | None:
    """Plot score against relevance for the genes that are primary in at least one pathway."""
    genes = comparison.genes[comparison.genes["n_primary"] > 0].dropna(subset=["relevance", "score"])
    if genes.empty:
        return None
    figure, axes = create_chart("Relevance (% of pathways where primary)", "Score")
    points = np.column_stack([100 * genes["relevance"], genes["score"]])
    is_core = genes["n_core"] > 0
    step = np.maximum(points.max(axis=0), 1) / 150  # grid size for merging coincident points
    for mask, colour in ((~is_core, NEUTRAL), (is_core, CORE)):
        _, unique_indices = np.unique((points[mask] / step).round(), axis=0, return_index=True)
        axes.plot(*points[mask][unique_indices].T, "o", mew=0, color=colour)
    labelled_genes = genes.head(_MAX_LABELS)
    label_points(
        axes,
        points,
        get_gene_labels(labelled_genes).tolist(),
        [build_link(gene=gene_id) for gene_id in labelled_genes["gene_id"]],
    )
    add_legend(figure, {"core in a pathway": Patch(color=CORE), "primary, never core": Patch(color=NEUTRAL)})
    return figure


@apply_style()
def draw_p_value_histogram(comparison: ContrastSummary) -> Figure | None:
    """Draw the histogram of each test's unadjusted pathway p-values."""
    tests = {method: METHODS[method].title for method in comparison.pathway_results} | {
        "enrichment": "enrichment"
    }
    values = {
        title: p_values
        for name, title in tests.items()
        if len(p_values := comparison.pathways[f"{name}_p_value"].dropna())
    }
    if not values:
        return None
    figure, axes = create_chart("Pathway p-value, unadjusted", "Pathways")
    axes.set_prop_cycle(color=[MUTED, PRIMARY, UP, DOWN])
    axes.locator_params("y", integer=True)
    add_legend(
        figure,
        {
            name: axes.stairs(*np.histogram(p_values, _N_BINS, (0, 1)), lw=2)
            for name, p_values in values.items()
        },
    )
    return figure


def _build_standing_legend(table: pd.DataFrame) -> dict[str, Patch]:
    standings = set(table["standing"])
    return {name: Patch(color=colour) for name, colour in STANDINGS.items() if name in standings}


def _compute_neg_log10(p_values: pd.Series[float]) -> pd.Series[float]:
    return pd.Series(-np.log10(p_values.clip(lower=np.finfo(float).tiny)), p_values.index)
