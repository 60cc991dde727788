"""Captions of the figures that both the page and the PDF summary show."""

from pathsource.report.contrast_description import describe_contrast
from pathsource.report.findings.genes import select_likely_sources
from pathsource.report.method_status import get_main_alpha
from pathsource.summary.tables import ContrastSummary

SAMPLE_SCORES = (
    "Scores are computed without the design, and standardised across samples. The rows lead the contrasts, "
    "so their separation of the groups is no independent evidence."
)
COMPARISON = (
    "Colour is the weighted mean log fold change of a pathway’s genes, or of a regulator’s targets times "
    "their signs. A response is shared if it is significant in the same direction in several contrasts. "
    "Otherwise it is specific only if it differs significantly from the mean of the other contrasts."
)


def describe_mechanism(comparison: ContrastSummary) -> str:
    caption = (
        "Paths from the best-ranked genes that reach a regulator, through it to its leading targets. "
        "The arcs are prior knowledge, and the study did not test them."
    )
    if select_likely_sources(comparison).empty:
        caption += " No gene here is a likely source, so the paths may be chance."
    return caption


def describe_regulator_bars(comparison: ContrastSummary) -> str:
    return (
        "By rank, without those that repeat a better one’s leading targets. "
        f"Significance is at an FDR of {get_main_alpha(comparison):g}."
    )


def describe_pathway_bars(comparison: ContrastSummary) -> str:
    description = describe_contrast(comparison)
    caption = "By rank, without those that mostly repeat a better one."
    if description.has_fold_changes:
        caption += f" Bars describe the genes’ {description.measurement}, not a pathway’s activity."
    return caption


def describe_volcano(comparison: ContrastSummary) -> str:
    return (
        f"Each gene’s own test, coloured at an FDR of {get_main_alpha(comparison):g}. "
        "The genes of the findings, and those with the smallest p-values, are named where there is space."
    )
