"""The scores and competitive tests of transcription factors, from their targets."""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.regulators.graph import Regulons
from pathsource.stats.competitive import compute_empirical_neg_log_p, compute_z_scores, standardise_scores

OWN_CHANGE_WEIGHT = 0.5  # per standard deviation of the magnitude of the factor's own change
EXPRESSION_WEIGHT = 4.0  # per unit of the quantile of its mean expression
NULL_SCORE = EXPRESSION_WEIGHT / 2 + np.sqrt(2 / np.pi)  # the expected score of an inactive factor


class RegulatorScores(NamedTuple):
    """Each field has shape (F,)."""

    score: Floats
    specific_score: Floats  # `score`, adjusted for the number of regulators of each target
    activity: Floats  # a signed z-score; NaN for a term without a sign, as is the next
    activity_p_value: Floats
    p_value: Floats


def score_regulators(statistics: GeneStatistics, regulons: Regulons) -> RegulatorScores:
    """Score each factor by Z(A, |y|) + |activity| + its own change and expression.

    A is the adjacency, y are `statistics.changes`, and Z is `compute_z_scores`. The activity is Z(signs, y),
    deflated for correlation: without that, it is monotone in the t of decoupler's univariate linear model
    (Badia-i-Mompel et al. 2022). The p-value is Bonferroni's over the unsigned and the signed test of t.
    """
    adjacency, signs = regulons.adjacency, regulons.signs
    changes = statistics.changes
    magnitudes = np.abs(changes)
    null = statistics.magnitude_null
    p_value = null.compute_regulon_p_values(null.score_sets(adjacency), adjacency.sum(axis=1))
    deflation, activity_p_value = np.full((2, len(regulons.nodes)), np.nan)
    if signed_null := statistics.signed_null:
        sums = signed_null.score_sets(signs)
        deflation = 1 / np.sqrt(sums.inflation)
        activity_p_value = signed_null.compute_regulon_p_values(sums, signs.power(2).sum(axis=1))
        p_value = np.minimum(2 * np.minimum(p_value, activity_p_value), 1)

    quantiles = np.exp(-compute_empirical_neg_log_p(-statistics.mean, missing=np.log(2)))
    gene_terms = OWN_CHANGE_WEIGHT * standardise_scores(magnitudes) + EXPRESSION_WEIGHT * quantiles
    factor_terms = regulons.subunits @ gene_terms / np.maximum(regulons.subunits.sum(axis=1), 1)

    def compute_scores(unsigned: Floats, signed: Floats) -> tuple[Floats, Floats]:
        activity = deflation * compute_z_scores(signs, signed)
        return compute_z_scores(adjacency, unsigned) + np.nan_to_num(
            np.abs(activity)
        ) + factor_terms, activity

    score, activity = compute_scores(magnitudes, changes)
    in_degree = standardise_scores(np.log1p(adjacency.sum(axis=0)))
    adjusted = (values - in_degree * np.mean(in_degree * values) for values in (magnitudes, changes))
    return RegulatorScores(score, compute_scores(*adjusted)[0], activity, activity_p_value, p_value)
