"""The tables of find-regulators for one contrast."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats, Ints
from pathsource.core.options import MethodOptions
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.contract import StudyResources, StudyResult
from pathsource.methods.gene_sets import (
    Network,
    compute_row_maxima,
    find_similar_sets,
    get_entry_rows,
    index_pathways,
    list_row_values,
    move_columns,
    score_members,
    select_leading_genes,
    sort_row_entries,
    truncate_rows,
)
from pathsource.methods.rank_scores import WITH_PATHWAY_ARCS, WITH_REGULONS, sum_terms
from pathsource.methods.regulators.activity import RegulatorScores, score_regulators
from pathsource.methods.regulators.graph import KnowledgeGraph, Regulons, build_knowledge_graph
from pathsource.methods.regulators.propagation import (
    compute_cause_terms,
    compute_upstream_evidence,
    normalise_arcs,
)
from pathsource.stats.competitive import compute_empirical_neg_log_p, standardise_scores
from pathsource.stats.multiple_testing.adjustment import adjust_p_values

MIN_SIGNIFICANT_SHARE = 0.5  # of a likely source's evidence
MAX_PATHWAY_REGULATORS = 5  # listed for each pathway

type Columns = dict[str, Any]


def find_regulators(
    statistics: GeneStatistics, resources: StudyResources, options: MethodOptions
) -> StudyResult:
    """Test the regulators, and carry their evidence to the nodes upstream and to the pathways."""
    networks = resources.networks
    graph = build_knowledge_graph(resources.pathways, networks, statistics.rows, resources.symbols)
    scores = score_regulators(statistics, graph.regulons)
    order = np.argsort(-scores.score.round(9), kind="stable")
    scores = RegulatorScores(*(column[order] for column in scores))
    regulons = Regulons._make(field[order] for field in graph.regulons)
    graph = graph._replace(regulons=regulons)
    leading = select_leading_genes(regulons.adjacency, standardise_scores(np.abs(statistics.changes)))
    log_fc = np.pad(statistics.log_fc, (0, len(graph.nodes) - len(statistics.genes)), constant_values=np.nan)
    regulators = _tabulate_regulators(graph, scores, leading, options.alpha)
    regulators |= {"log_fc": log_fc[regulons.nodes], **statistics.estimate_set_effects(regulons.signs)}

    is_significant = regulators["q_value"] <= options.alpha
    transitions = normalise_arcs(graph.signalling)
    upstream = compute_upstream_evidence(transitions, regulons.nodes, scores, is_significant)
    weights = WITH_REGULONS if networks.regulons else WITH_PATHWAY_ARCS
    source_scores = sum_terms(compute_cause_terms(statistics, graph, upstream.score), weights.genes)
    source_scores[~graph.is_ranked] = np.nan
    node_indices = np.arange(len(graph.nodes))
    is_supported = upstream.significant_share >= MIN_SIGNIFICANT_SHARE
    if not networks.regulons:  # the rank then follows the own change, so any upstream responder may be first
        is_supported &= np.isin(node_indices, regulons.nodes[is_significant])
    tables = {
        "regulators": regulators,
        "nodes": {
            "gene_id": list(graph.nodes),
            "symbol": graph.symbols,
            "is_measured": node_indices < len(statistics.genes),
            "log_fc": log_fc,
            "source_score": source_scores,
            "activity": upstream.activity,
            "is_supported": is_supported,
            "regulator_rows": list_row_values(upstream.explained, node_indices),
        },
        "arcs": _tabulate_arcs(transitions, regulons, leading),
        "pathway_evidence": _tabulate_pathway_evidence(resources, graph, scores, source_scores),
    }
    citations = {
        name: network.sources[0].to_record() if network and network.sources else network and {"name": name}
        for name, network in (("regulons", networks.regulons), ("signalling", networks.signalling))
    }
    return StudyResult(tables, cautions=networks.cautions, record={"networks": citations})


def _tabulate_regulators(
    graph: KnowledgeGraph, scores: RegulatorScores, leading: csr_array, alpha: float
) -> Columns:
    nodes = graph.regulons.nodes
    ids, labels = pa.array(graph.nodes), pa.array(graph.labels)
    leading_ids = list_row_values(leading, ids)
    signed_directions = np.where(scores.activity > 0, "activated", "inhibited")
    return {
        "gene_id": ids.take(nodes),
        "symbol": [graph.symbols[node] for node in nodes],
        "rank": np.arange(1, len(nodes) + 1),
        "score": scores.score,
        "activity": scores.activity,
        "direction": np.where(scores.activity_p_value <= alpha, signed_directions, "unclear").tolist(),
        "p_value": scores.p_value,
        "q_value": adjust_p_values(scores.p_value, "bh"),
        "n_targets": np.diff(graph.regulons.adjacency.indptr),
        "leading_targets": list_row_values(leading, labels),
        "leading_target_ids": leading_ids,
        "similar_to": find_similar_sets(labels.take(nodes).to_pylist(), leading_ids.to_pylist()),
    }


def _tabulate_arcs(transitions: Network, regulons: Regulons, leading: csr_array) -> Columns:
    weights = transitions.adjacency
    return {
        "source_row": np.concatenate([get_entry_rows(weights), regulons.nodes[get_entry_rows(leading)]]),
        "target_row": np.concatenate([weights.indices, leading.indices]),
        "sign": np.concatenate([_get_signs(transitions.signs, weights), _get_signs(regulons.signs, leading)]),
        "weight": np.concatenate([weights.data, leading.data]),
        "is_transcriptional": np.repeat([False, True], [weights.nnz, leading.nnz]),
    }


def _get_signs(signs: csr_array, arcs: csr_array) -> Ints:
    """Return the majority sign of each stored entry of `arcs`."""
    if not arcs.nnz:
        return np.empty(0, dtype=int)
    return np.asarray(np.sign(signs[get_entry_rows(arcs), arcs.indices]), dtype=int)


def _tabulate_pathway_evidence(
    resources: StudyResources, graph: KnowledgeGraph, scores: RegulatorScores, source_scores: Floats
) -> Columns:
    """Score each pathway by its best regulator, less ln(their number), and by its genes' source scores."""
    index = index_pathways(resources.pathways)
    members = index.select_rows(index.weights, resources.ranked)
    membership = move_columns(members, index.map_genes(graph.nodes), len(graph.nodes)).sign()
    held = membership[:, graph.regulons.nodes]
    best = np.maximum(compute_row_maxima(held, compute_empirical_neg_log_p(scores.specific_score)), 0)
    listed = truncate_rows(sort_row_entries(held, scores.score), MAX_PATHWAY_REGULATORS)
    return {
        "pathway_id": [pathway.pathway_id for pathway in resources.ranked],
        "regulator_score": best - np.log(np.maximum(held.sum(axis=1), 1)),
        "cause_score": score_members(membership, compute_empirical_neg_log_p(source_scores)),
        "regulators": list_row_values(listed, pa.array(graph.labels).take(graph.regulons.nodes)),
        "regulator_activities": list_row_values(listed, scores.activity),
    }
