"""Which methods produced results for a contrast, and at which significance level."""

from pathsource.core.results import OK
from pathsource.methods.registry import METHODS
from pathsource.summary.tables import ContrastSummary


def count_tested_pathways(comparison: ContrastSummary, method: str) -> int:
    if method not in comparison.pathway_results:
        return 0
    return int((comparison.pathways[f"{method}_status"] == OK).sum())


def get_main_method_title(comparison: ContrastSummary) -> str | None:
    """Return the title of the method that decides whether a pathway changed; None if it tested none."""
    method = next(iter(comparison.pathway_results), "")
    return METHODS[method].title if count_tested_pathways(comparison, method) else None


def get_main_alpha(comparison: ContrastSummary) -> float:
    return comparison.get_alpha(next(iter(comparison.results)))


def get_commonest_status(comparison: ContrastSummary, method: str) -> str:
    """Return the most frequent `status` of the pathways that `method` did not test."""
    statuses = comparison.pathways[f"{method}_status"].dropna()
    return next(iter(statuses[statuses != OK].mode()), "no pathway was selected")


def has_regulators(comparison: ContrastSummary) -> bool:
    return bool(comparison["regulators"]["rank"].count())
