"""Competitive scores of each pathway's genes, and of each gene's targets in the pathways."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import special
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats
from pathsource.core.declaration import Options
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.contract import StudyResources, StudyResult
from pathsource.methods.gene_sets import (
    MIN_TARGET_COUNT,
    Network,
    build_network,
    compute_row_maxima,
    index_pathways,
    list_row_values,
    move_columns,
    renumber_arcs,
    score_members,
    select_leading_genes,
    sort_row_entries,
    truncate_rows,
)
from pathsource.methods.rank_scores import score_changes
from pathsource.stats.competitive import EPSILON, compute_mid_ranks

DIRECTION_MAJORITY = 0.6  # the fraction of a pathway's weighted |t| that must have one sign


class _TargetScores(NamedTuple):
    """The tests of each gene's transcriptional targets. Each is (n_genes,), and NaN without targets."""

    counts: Floats
    signed: Floats
    p_values: Floats
    activities: Floats  # normal deviates, from the targets and, where arcs are signed, the gene's own t


def compute_enrichment(statistics: GeneStatistics, resources: StudyResources, _: Options) -> StudyResult:
    """Score the ranked pathways. A gene's targets come from all pathways."""
    index = index_pathways(resources.pathways)
    gene_count = len(statistics.genes)
    rows = index.map_genes(statistics.rows)
    targets = _score_targets(statistics, build_network(renumber_arcs(index.transcription, rows), gene_count))
    members = index.select_rows(index.weights, resources.ranked)
    regulator_rows = np.where(targets.counts[rows] >= MIN_TARGET_COUNT, rows, -1)
    regulators = move_columns(index.select_rows(index.factors, resources.ranked), regulator_rows, gene_count)
    strongest = truncate_rows(sort_row_entries(regulators, targets.activities), 1)
    table = {
        "pathway_id": [pathway.pathway_id for pathway in resources.ranked],
        "title": [pathway.title for pathway in resources.ranked],
        **_score_pathways(statistics, move_columns(members, rows, gene_count)),
        "regulation": compute_maximum_scores(regulators, targets.activities),
        "regulator_id": [
            genes[0] if genes else None for genes in list_row_values(strongest, statistics.genes).to_pylist()
        ],
        "gene_ids": list_row_values(members, pa.array(index.genes, pa.string())),
    }
    return StudyResult(
        {"enrichment": table},
        gene_columns={
            "n_targets": targets.counts.astype(int),
            "target_score": targets.signed,
            "target_p_value": targets.p_values,
            "is_ranked": np.isin(np.arange(gene_count), rows),
        },
    )


def compute_maximum_scores(sets: csr_array, deviates: Floats) -> Floats:
    """Return -log10 of the Bonferroni-adjusted two-sided normal p-value of each row's largest deviate."""
    counts = np.diff(sets.indptr)
    log_p = special.log_ndtr(-compute_row_maxima(sets, deviates)) + np.log(2 * np.maximum(counts, 1))
    return np.where(counts > 0, -log_p / np.log(10), np.nan)


def call_directions(weights: csr_array, t: Floats, mean_changes: Floats) -> list[str]:
    """Return "up" or "down" where most of a row's weighted |t| agrees with its mean change; else "mixed"."""
    threshold = DIRECTION_MAJORITY * (weights @ np.abs(t))
    is_up = (mean_changes > 0) & (weights @ np.maximum(t, 0) > threshold)
    is_down = (mean_changes < 0) & (weights @ np.maximum(-t, 0) > threshold)
    directions: list[str] = np.select([is_up, is_down], ["up", "down"], "mixed").tolist()
    return directions


def _score_targets(statistics: GeneStatistics, transcription: Network) -> _TargetScores:
    counts = transcription.adjacency.sum(axis=1)
    factors = np.flatnonzero(counts)
    signed, p_values, activities = np.full((3, len(counts)), np.nan)
    null = statistics.magnitude_null
    p_values[factors] = null.compute_pathway_p_values(null.score_sets(transcription.adjacency[factors]))
    activities[factors] = -special.ndtri(p_values[factors] / 2)
    if signed_null := statistics.signed_null:
        factors = np.flatnonzero(abs(transcription.signs).sum(axis=1))
        signed[factors] = signed_null.score_sets(transcription.signs[factors].sign()).standard
        activities[factors] = np.abs(signed + signed_null.scores)[factors] / np.sqrt(2)
    return _TargetScores(counts, signed, p_values, activities)


def _score_pathways(statistics: GeneStatistics, weights: csr_array) -> dict[str, Any]:
    """Return the columns of `enrichment` that depend on the members alone."""
    membership = weights.sign()
    null = statistics.magnitude_null
    sums = null.score_sets(weights)
    scaled_t = np.abs(statistics.t) / max(np.sqrt(np.mean(statistics.t**2)), EPSILON)
    columns: dict[str, Any] = {
        **dict.fromkeys(["direction", "shift", "level_means"], [None] * weights.shape[0]),
        **statistics.estimate_set_effects(weights),
        "mean_log_fc": statistics.average_log_fc(membership),
        "enrichment": sums.deviate,
        "enrichment_p_value": null.compute_pathway_p_values(sums),
        "member_score": score_members(membership, score_changes(statistics.changes)),
        "peak": compute_maximum_scores(weights, scaled_t),
        "leading_gene_ids": list_row_values(
            select_leading_genes(weights, null.scores), statistics.genes
        ).to_pylist(),
    }
    if signed_null := statistics.signed_null:
        log_fc = statistics.completed_log_fc
        columns["direction"] = call_directions(weights, statistics.t, membership @ log_fc)
        columns["shift"] = signed_null.score_sets(weights, compute_mid_ranks(log_fc)).standard
    if (level_means := statistics.level_means) is not None:
        counts = membership @ np.isfinite(level_means)
        columns["level_means"] = list(
            membership @ np.nan_to_num(level_means) / np.where(counts > 0, counts, np.nan)
        )
    return columns
