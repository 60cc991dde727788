"""The scores that rank genes and pathways: weighted sums of -ln p, as in Fisher's (1932) combination."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.stats.competitive import compute_empirical_neg_log_p

NULL_NEG_LOG_P = 1.0  # the expectation of -ln p under the null hypothesis
TIE_RATIO = 0.9  # a change of at least this fraction of a gene's own is tied with it


class RankWeights(NamedTuple):
    """The weight of each term, by name."""

    genes: Mapping[str, float]
    pathways: Mapping[str, float]


WITH_REGULONS = RankWeights(
    {"upstream": 1, "own": 0.5, "methods": 0.5, "targets": 0.5, "successors": 0.5, "inhibitors": 0.5},
    {"members": 1, "regulators": 1, "causes": 0.75, "shift_or_peak": 0.75, "outlier": 0.25},
)
# The pathways' own arcs give few regulators, so a gene's own evidence leads.
WITH_PATHWAY_ARCS = RankWeights(
    {"upstream": 0.5, "own": 1, "methods": 1.5, "targets": 0.75, "successors": 0, "inhibitors": 0.25},
    {"members": 1, "regulators": 0.5, "causes": 0.75, "shift_or_peak": 0.5, "outlier": 0.25},
)
WITHOUT_REGULATORS = RankWeights(
    {"own": 1, "methods": 1 / 3, "targets": 1}, {"members": 1, "shift_or_peak": 0.5, "outlier": 0.25}
)


def sum_terms(terms: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    """Return the weighted sum of `terms`, rounded so that floating-point error breaks no tie."""
    total: Floats = np.sum([weights[name] * term for name, term in terms.items()], axis=0)
    return total.round(9)


def score_changes(changes: Floats, missing: float = np.nan) -> Floats:
    """Return the empirical -ln p of the magnitude of each of `changes`; `missing` for NaN."""
    return compute_empirical_neg_log_p(np.abs(changes), missing, TIE_RATIO)


def shrink_target_evidence(neg_log_p: Floats, target_counts: Floats) -> Floats:
    """Shrink -ln p of m targets by 1 / m to its null expectation: one target's change may be its own."""
    counts = np.maximum(target_counts, 1)
    return neg_log_p * (1 - 1 / counts) + NULL_NEG_LOG_P / counts
