"""Evidence that a change starts at a node, from the regulators and genes downstream of it."""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.sparse import csr_array, diags_array

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.gene_sets import Network
from pathsource.methods.rank_scores import NULL_NEG_LOG_P, score_changes, shrink_target_evidence
from pathsource.methods.regulators.activity import NULL_SCORE, RegulatorScores
from pathsource.methods.regulators.graph import KnowledgeGraph
from pathsource.stats.competitive import (
    EPSILON,
    compute_empirical_neg_log_p,
    standardise_scores,
    to_normal_deviate,
)

DAMPING = 0.7
MAX_PATH_LENGTH = 4
MIN_INFLUENCE_NORM = 0.01  # shrinks the scores of nodes that barely reach a regulator
EVIDENCE_EXPONENT = 3
MIN_BACKGROUND_SIZE = 20  # fewer regulators are standardised together with inactive ones
EXPLAINED_CANDIDATES = 25  # the leading regulators that a node can be said to explain
MAX_EXPLAINED = 3
MIN_EXPLAINED_RATIO = 0.25  # of a regulator's contribution to the node's largest
_BLOCK_COLUMNS = 64  # of the influence matrix


class UpstreamEvidence(NamedTuple):
    """The regulators' evidence at each of N nodes."""

    score: Floats  # (N,) NaN for a node that is no regulator and has no signalling arc, as is the next
    activity: Floats  # (N,) positive if its activation would explain the regulators' activities
    significant_share: Floats  # (N,) the fraction of its evidence that is from significant regulators
    explained: csr_array  # (N, N) the regulators that it explains, stored by descending contribution


def normalise_arcs(signalling: Network) -> Network:
    """Weight each arc by DAMPING / sqrt(out-degree of its source * in-degree of its target)."""
    out_scale, in_scale = (
        diags_array(np.maximum(signalling.adjacency.sum(axis=axis), 1) ** -0.5) for axis in (1, 0)
    )
    return Network(*((DAMPING * out_scale @ matrix @ in_scale).tocsr() for matrix in signalling))


def propagate_upstream(transitions: csr_array, seeds: np.ndarray) -> np.ndarray:
    """Return the sum of `transitions`^k @ `seeds` for k from 0 to MAX_PATH_LENGTH."""
    total = seeds
    for _ in range(MAX_PATH_LENGTH):
        total = transitions @ total
        total += seeds
    return total


def compute_upstream_evidence(
    transitions: Network, regulator_nodes: Ints, scores: RegulatorScores, is_significant: Bools
) -> UpstreamEvidence:
    """Match each node's influence M on the regulators with their evidence e: M (e - mean e) / |M|.

    M sums the products of `transitions` along walks, including the empty one: a factor is its own cause.
    """
    adjacency = transitions.adjacency
    node_count = adjacency.shape[0]
    background = np.full(max(MIN_BACKGROUND_SIZE - len(regulator_nodes), 0), NULL_SCORE)
    standard = standardise_scores(np.concatenate([scores.specific_score, background]))
    all_evidence = np.maximum(standard, 0) ** EVIDENCE_EXPONENT
    evidence = all_evidence[: len(regulator_nodes)]
    seeds = np.zeros((node_count, 4))
    seeds[regulator_nodes] = np.column_stack(
        [
            evidence - all_evidence.mean(),
            evidence,
            evidence * is_significant,
            evidence * np.sign(scores.activity),
        ]
    )
    centred, total, significant = propagate_upstream(adjacency, seeds[:, :3]).T
    is_connected = adjacency.sum(axis=0) + adjacency.sum(axis=1) > 0
    is_connected[regulator_nodes] = True
    norms = np.where(is_connected, _compute_influence_norms(adjacency, regulator_nodes), np.nan)
    norms += MIN_INFLUENCE_NORM
    signed = propagate_upstream(transitions.signs, np.nan_to_num(seeds[:, 3]))
    leading = np.argsort(-scores.score, kind="stable")[:EXPLAINED_CANDIDATES]
    return UpstreamEvidence(
        score=centred / norms,
        activity=np.where((total > 0) & np.isfinite(scores.activity).any(), signed / norms, np.nan),
        significant_share=significant / np.maximum(total, EPSILON),
        explained=_select_explained(adjacency, regulator_nodes[leading], evidence[leading], centred > 0),
    )


def compute_cause_terms(
    statistics: GeneStatistics, graph: KnowledgeGraph, upstream: Floats
) -> dict[str, Floats]:
    """Return the (N,) terms of the source score, each -ln p, except that of the other methods."""

    def rank_genes(values: Floats) -> Floats:
        return compute_empirical_neg_log_p(np.where(graph.is_ranked, values, np.nan), NULL_NEG_LOG_P)

    measured = slice(len(statistics.genes))
    changes = standardise_scores(score_changes(statistics.changes))
    inhibitors = (graph.signalling.signs < 0).T.tocsr().astype(float)
    return {
        "upstream": rank_genes(upstream),
        "own": np.pad(score_changes(statistics.t), (0, len(upstream) - len(changes))),
        "targets": _score_direct_targets(graph.transcription, statistics.magnitude_null.scores),
        "successors": rank_genes(_score_neighbours(graph.signalling.adjacency[:, measured], changes)),
        # Signalling induces its own inhibitors, as negative feedback.
        "inhibitors": rank_genes(_score_neighbours(inhibitors[:, measured], changes)),
    }


def _compute_influence_norms(transitions: csr_array, regulator_nodes: Ints) -> Floats:
    """Return the (N,) Euclidean norm of each node's influence on the regulators."""
    is_regulator = np.zeros(transitions.shape[0])
    is_regulator[regulator_nodes] = 1
    nodes = np.flatnonzero(propagate_upstream(transitions, is_regulator))
    reduced = transitions[nodes][:, nodes].astype(np.float32)
    squares = np.zeros(transitions.shape[0])
    for start in range(0, len(regulator_nodes), _BLOCK_COLUMNS):
        seeds = nodes[:, None] == regulator_nodes[start : start + _BLOCK_COLUMNS]
        influence = propagate_upstream(reduced, seeds.astype(np.float32))
        squares[nodes] += np.einsum("nf,nf->n", influence, influence)
    return np.sqrt(squares)


def _select_explained(
    transitions: csr_array, regulator_nodes: Ints, evidence: Floats, has_evidence: Bools
) -> csr_array:
    node_count = transitions.shape[0]
    seeds = np.zeros((node_count, len(regulator_nodes)))
    seeds[regulator_nodes, np.arange(len(regulator_nodes))] = evidence
    contributions = propagate_upstream(transitions, seeds)[has_evidence]
    order = np.argsort(-contributions.round(9), axis=1, kind="stable")[:, :MAX_EXPLAINED]
    largest = np.take_along_axis(contributions, order, axis=1)
    is_explained = largest > MIN_EXPLAINED_RATIO * largest[:, :1]
    counts = np.zeros(node_count + 1, dtype=int)
    counts[1:][has_evidence] = is_explained.sum(axis=1)
    return csr_array(
        (largest[is_explained], regulator_nodes[order[is_explained]], np.cumsum(counts)),
        shape=transitions.shape,
    )


def _score_neighbours(adjacency: csr_array, scores: Floats) -> Floats:
    """Return the sum of each row's m standardised `scores` over sqrt(m + 1); NaN for an empty row."""
    counts = adjacency.sum(axis=1)
    return np.where(counts > 0, adjacency @ scores / np.sqrt(counts + 1), np.nan)


def _score_direct_targets(adjacency: csr_array, scores: Floats) -> Floats:
    """Return the shrunken -ln p of each row's standardised `scores`, as if they were independent."""
    counts = np.maximum(adjacency.sum(axis=1), 1)
    deviates = to_normal_deviate(adjacency @ scores / np.sqrt(counts), np.mean(scores**3) / np.sqrt(counts))
    neg_log_p = np.minimum(-special.log_ndtr(-deviates), np.log(len(scores)))  # the bound of the other terms
    return shrink_target_evidence(neg_log_p, counts)
