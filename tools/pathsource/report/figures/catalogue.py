"""The figures by file stem. A drawing function returns None if it has no data."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from pathsource.report.figures import charts, heatmaps, mechanism, memberships, networks, sample_charts
from pathsource.summary.tables import ContrastSummary, Summary


class FigureKind[Data](NamedTuple):
    title: str
    draw: Callable[[Data], Figure | None]


FIGURES: dict[str, FigureKind[ContrastSummary]] = {
    "mechanism": FigureKind("From cause to regulator to target", mechanism.draw_mechanism),
    "regulators": FigureKind("The leading regulators", charts.draw_regulator_bars),
    "leading_pathways": FigureKind("The leading pathways", charts.draw_pathway_bars),
    "volcano": FigureKind("All genes", charts.draw_volcano),
    "trends": FigureKind("The leading pathways across the levels", charts.draw_trends),
    "overview": FigureKind("All pathways", charts.draw_pathway_scatter),
    "score_relevance": FigureKind("Primary genes", charts.draw_score_relevance),
    "heatmap": FigureKind("Primary and secondary genes, by pathway", memberships.draw_role_heatmap),
    "sankey": FigureKind("From gene to module to pathway", memberships.draw_sankey),
    "source_union": FigureKind("Union of the primary sets", networks.draw_source_union),
    "steiner": FigureKind("Steiner tree of the DEGs", networks.draw_steiner_tree),
    "pca": FigureKind("Samples", sample_charts.draw_pca),
    "p_values": FigureKind("Pathway p-values", charts.draw_p_value_histogram),
}
SUMMARY_FIGURES: dict[str, FigureKind[Summary]] = {
    "sample_scores": FigureKind("The leading scores in each sample", heatmaps.draw_sample_scores),
    "pathway_comparison": FigureKind(
        "Pathways across the contrasts", partial(heatmaps.draw_comparison, kind="pathway")
    ),
    "regulator_comparison": FigureKind(
        "Regulators across the contrasts", partial(heatmaps.draw_comparison, kind="regulator")
    ),
}
