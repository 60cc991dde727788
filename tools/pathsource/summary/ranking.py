"""The ranks of pathways and of genes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from pathsource.core.arrays import Floats
from pathsource.methods.gene_sets import find_similar_sets
from pathsource.methods.rank_scores import (
    NULL_NEG_LOG_P,
    WITHOUT_REGULATORS,
    RankWeights,
    score_changes,
    shrink_target_evidence,
    sum_terms,
)
from pathsource.stats.competitive import compute_empirical_neg_log_p, standardise_scores
from pathsource.stats.multiple_testing.adjustment import adjust_p_values


def rank_pathways(scores: pd.DataFrame, weights: RankWeights = WITHOUT_REGULATORS) -> pd.DataFrame:
    """Sort the table `enrichment`, indexed by pathway ID, by rank, and add the derived columns.

    If `weights` has the regulators' terms, `scores` also holds their columns.
    """

    def rank_values(values: pd.Series[float]) -> Floats:
        return compute_empirical_neg_log_p(np.asarray(values, np.float64), missing=0)

    members = scores["member_score"].fillna(scores["enrichment"])
    terms = {
        "members": rank_values(members),
        "shift_or_peak": np.maximum(
            rank_values(scores["shift"].astype(float).abs()), rank_values(scores["peak"])
        ),
        "outlier": _score_outliers(np.asarray(members, np.float64)),
    }
    if "regulators" in weights.pathways:
        terms["regulators"] = rank_values(scores["regulator_score"])
        terms["causes"] = rank_values(scores["cause_score"])
    keys = (-scores["enrichment"].round(9), -terms["members"], -sum_terms(terms, weights.pathways))
    scores = scores.iloc[np.lexsort(keys)]
    return scores.assign(
        enrichment_q_value=adjust_p_values(scores["enrichment_p_value"].to_numpy(), "bh"),
        similar_to=np.array(find_similar_sets(scores.index.tolist(), scores["leading_gene_ids"]), object),
    )


def classify_standing(pathways: pd.DataFrame, alpha: float) -> pd.Series[str]:
    """Label each ranked pathway. One that no method tested stands out on its enrichment alone."""
    stands_out = (pathways["enrichment_q_value"] <= alpha) & ~(pathways["q_value"] > alpha)
    labels = np.select([stands_out, pathways["q_value"] <= alpha], ["stands out", "changed"], "neither")
    return pd.Series(labels, pathways.index).where(pathways["rank"].notna())


def score_gene_tests(tests: pd.DataFrame) -> pd.Series[float]:
    """Return the source score of each gene of `tests` from its own change and its targets' alone."""
    neg_log_p = -np.log(tests["target_p_value"].fillna(1).to_numpy())
    terms = {
        "own": score_changes(tests["equivalent_t"].to_numpy()),
        "targets": shrink_target_evidence(neg_log_p, tests["n_targets"].to_numpy()),
    }
    return pd.Series(sum_terms(terms, WITHOUT_REGULATORS.genes), tests.index)


def add_method_evidence(
    scores: pd.Series[float], evidence: Iterable[pd.Series[float]], weights: RankWeights
) -> pd.Series[float]:
    """Add to `scores` the weighted -ln p of each pathway method's `evidence`, if it has any."""
    for method_evidence in filter(len, evidence):
        values = np.asarray(method_evidence.reindex(scores.index), np.float64)
        scores = scores + weights.genes["methods"] * compute_empirical_neg_log_p(values, NULL_NEG_LOG_P)
    return scores


def _score_outliers(values: Floats) -> Floats:
    """Return -ln of the Bonferroni-adjusted normal tail of each of `values`, standardised among them.

    An empirical -ln p is at most ln(len(values)), however far a value exceeds the others.
    """
    if not len(values):
        return values
    neg_log_p: Floats = -special.log_ndtr(-standardise_scores(values)) - np.log(len(values))
    return np.maximum(neg_log_p, 0)
