"""The report's figures, each as a matplotlib Figure.

Every function takes the summary that `pathsource.run` or `combine_results` returned and, if that holds
several contrasts, the ID of one. It raises UsageError where the summary has nothing for the figure to show.
"""

from matplotlib.figure import Figure

from pathsource.core.errors import UsageError
from pathsource.report.causes import ReportCause
from pathsource.report.figures import sample_charts
from pathsource.report.figures.catalogue import FIGURES, SUMMARY_FIGURES
from pathsource.summary.tables import ContrastSummary, Summary

__all__ = [
    "heatmap",
    "leading_genes",
    "leading_pathways",
    "mechanism",
    "overview",
    "p_values",
    "pathway_comparison",
    "pca",
    "regulator_comparison",
    "regulators",
    "sample_scores",
    "sankey",
    "score_relevance",
    "source_union",
    "steiner",
    "trends",
    "volcano",
]

_REQUIRES_PRIMARY_GENES = "it needs primary genes, which SourceSet finds"
_REQUIRES_REGULATORS = "it needs the result of find-regulators"
_REQUIRES_CONTRASTS = "it needs several contrasts with a direction"
_REQUIRES_TESTED_PATHWAY = "it needs a tested pathway"


def mechanism(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the signed, directed paths from the leading causes through their regulators to targets."""
    return _draw_figure("mechanism", summary, contrast, "it needs causal paths, which find-regulators writes")


def regulators(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the 15 leading regulators as bars of their activity, coloured by significance."""
    return _draw_figure("regulators", summary, contrast, _REQUIRES_REGULATORS)


def sample_scores(summary: Summary) -> Figure:
    """Return a heatmap of the leading pathways' and regulators' scores in each sample."""
    return _draw_summary_figure("sample_scores", summary, "it needs the sample scores of `run`")


def pathway_comparison(summary: Summary) -> Figure:
    """Return a heatmap of up to 25 pathways across the contrasts, marked as shared or specific."""
    return _draw_summary_figure("pathway_comparison", summary, _REQUIRES_CONTRASTS)


def regulator_comparison(summary: Summary) -> Figure:
    """Return a heatmap of up to 25 regulators across the contrasts, marked as shared or specific."""
    return _draw_summary_figure("regulator_comparison", summary, f"{_REQUIRES_CONTRASTS}, with regulators")


def leading_pathways(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the 15 leading pathways as bars of their mean log2 fold change, coloured by standing."""
    return _draw_figure("leading_pathways", summary, contrast, _REQUIRES_TESTED_PATHWAY)


def volcano(summary: Summary, contrast: str | None = None) -> Figure:
    """Return each gene's p-value against its log2 fold change, with the first screen's genes named."""
    return _draw_figure("volcano", summary, contrast, "the results have no gene tests")


def leading_genes(summary: Summary, pathway_id: str, contrast: str | None = None) -> Figure:
    """Return a heatmap of the ten leading genes of the pathway `pathway_id`, across up to 60 samples."""
    comparison = _select_contrast(summary, contrast)
    for row in comparison.pathways[comparison.pathways["pathway_id"] == pathway_id].itertuples():
        figure = sample_charts.draw_leading_gene_heatmap(comparison, row)
        return _require_figure(figure, "leading_genes", "the pathway has no leading genes")
    raise UsageError(
        f"there is no pathway {pathway_id!r}. Give one from the column `pathway_id`.",
        ReportCause.UNKNOWN_PATHWAY,
        pathway_id=pathway_id,
    )


def trends(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the six leading pathways' means across the levels of a dose, a factor or an interaction."""
    return _draw_figure("trends", summary, contrast, "it needs a design of 3 to 24 levels")


def overview(summary: Summary, contrast: str | None = None) -> Figure:
    """Return each pathway's p-value in one method against that in another, or against its size."""
    return _draw_figure("overview", summary, contrast, _REQUIRES_TESTED_PATHWAY)


def score_relevance(summary: Summary, contrast: str | None = None) -> Figure:
    """Return each primary gene's `score` against its `relevance`."""
    return _draw_figure("score_relevance", summary, contrast, _REQUIRES_PRIMARY_GENES)


def heatmap(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the roles (core, primary, secondary) of the best-ranked genes in the best-ranked pathways."""
    return _draw_figure("heatmap", summary, contrast, _REQUIRES_PRIMARY_GENES)


def sankey(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the flow from the best-ranked primary genes, through their modules, to their pathways."""
    return _draw_figure("sankey", summary, contrast, _REQUIRES_PRIMARY_GENES)


def source_union(summary: Summary, contrast: str | None = None) -> Figure:
    """Return up to 40 genes of the union of the primary sets, joined as the pathways join them."""
    return _draw_figure("source_union", summary, contrast, f"{_REQUIRES_PRIMARY_GENES}, and `graphs`")


def steiner(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the Steiner tree, as far as it joins the 30 strongest DEGs of the significant pathways."""
    return _draw_figure(
        "steiner", summary, contrast, "it needs SEMgsa's DEGs in a significant pathway, and `graphs`"
    )


def pca(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the samples on their first two principal components, with their pairs and batches."""
    return _draw_figure("pca", summary, contrast, "the samples have no principal components")


def p_values(summary: Summary, contrast: str | None = None) -> Figure:
    """Return the histogram of each test's unadjusted pathway p-values."""
    return _draw_figure("p_values", summary, contrast, _REQUIRES_TESTED_PATHWAY)


def _draw_figure(name: str, summary: Summary, contrast: str | None, requirement: str) -> Figure:
    return _require_figure(FIGURES[name].draw(_select_contrast(summary, contrast)), name, requirement)


def _draw_summary_figure(name: str, summary: Summary, requirement: str) -> Figure:
    _check_summary(summary)
    return _require_figure(SUMMARY_FIGURES[name].draw(summary), name, requirement)


def _require_figure(figure: Figure | None, name: str, requirement: str) -> Figure:
    """Return `figure`, or raise UsageError with the unmet `requirement` if it is None."""
    if figure is None:
        raise UsageError(
            f"this figure has nothing to show: {requirement}.", ReportCause.EMPTY_FIGURE, figure=name
        )
    return figure


def _check_summary(summary: Summary) -> None:
    if not isinstance(summary, Summary):
        raise UsageError(
            "figures are drawn from a summary. Pass the results to `combine_results` first.",
            ReportCause.NOT_A_SUMMARY,
            actual_type=type(summary).__name__,
        )


def _select_contrast(summary: Summary, contrast: str | None) -> ContrastSummary:
    _check_summary(summary)
    matches = [comparison for comparison in summary.comparisons if contrast in (None, comparison.id)]
    if len(matches) != 1:
        contrast_ids = [comparison.id for comparison in summary.comparisons]
        raise UsageError(
            f"choose a `contrast`: one of {', '.join(map(repr, contrast_ids))}.",
            ReportCause.CONTRAST_REQUIRED if contrast is None else ReportCause.UNKNOWN_CONTRAST,
            contrast=contrast,
            contrast_ids=contrast_ids,
        )
    return matches[0]
