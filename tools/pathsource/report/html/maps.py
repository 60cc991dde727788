"""Pathway map layouts, which the page's script renders when a pathway is opened."""

import re
from collections import defaultdict
from typing import Any

import networkx as nx
import numpy as np

from pathsource.core.arrays import Ints
from pathsource.core.assembly import factorize
from pathsource.core.pathway import ORIGINS, Pathway
from pathsource.report.figures.layout import Point, compute_graph_layout
from pathsource.summary.tables import Summary

KEGG_COLOURING_URL = "https://www.kegg.jp/kegg-bin/show_pathway"
_KEGG_MAP_ID = re.compile(r"[a-z]{3,4}0\d{4}")
_MAX_ARCS_PER_NODE = 3
_BOX_WIDTH = 100
_MAP_WIDTH = 1100


def build_map_data(summary: Summary) -> dict[str, Any]:
    """Build a map of each pathway with arcs or coordinates. Maps index their genes in `gene_ids`."""
    pathway_ids = sorted(
        {pathway_id for comparison in summary.comparisons for pathway_id in comparison.pathways["pathway_id"]}
    )
    graphs = [summary.graphs[pathway_id] for pathway_id in pathway_ids] if summary.graphs else []
    graphs = [graph for graph in graphs if len(graph.arcs) or graph.positions]
    labels = {gene: graph.symbols.get(gene, gene) for graph in graphs for gene in graph.genes}
    gene_indices = {gene: index for index, gene in enumerate(labels)}
    drawings = [_build_map(graph, gene_indices) for graph in graphs]
    return {"gene_ids": list(labels), "labels": list(labels.values()), "drawings": drawings}


def _build_map(pathway: Pathway, gene_indices: dict[str, int]) -> dict[str, Any]:
    """Group the genes of `pathway` into nodes, and return the nodes' coordinates and arcs.

    Genes share a node if they have equal source coordinates or, without coordinates, equal neighbours.
    """
    has_coordinates = bool(pathway.positions)
    if has_coordinates:
        node_indices, points = factorize(_get_source_positions(pathway))
    else:
        node_indices, unique_keys = factorize(_compute_neighbourhood_keys(pathway))
    arcs, is_pruned = _aggregate_arcs(pathway, node_indices)
    if not has_coordinates:
        graph: nx.Graph[int] = nx.empty_graph(len(unique_keys))
        graph.add_edges_from(arcs[:, :2].tolist())
        positions = compute_graph_layout(graph, dict.fromkeys(graph, _BOX_WIDTH), _MAP_WIDTH)
        points = [positions[node][:2] for node in sorted(positions)]
    return {
        "id": pathway.pathway_id,
        "is_kegg": bool(_KEGG_MAP_ID.fullmatch(pathway.pathway_id)),
        "has_coordinates": has_coordinates,
        "is_pruned": is_pruned,
        "genes": [gene_indices[gene] for gene in pathway.genes],
        "node_indices": node_indices.tolist(),
        "points": np.round(points).astype(int).tolist(),
        "arcs": arcs.tolist(),
    }


def _get_source_positions(pathway: Pathway) -> list[Point]:
    """Return each gene's source coordinates. Genes without any share a position below the other genes."""
    xs, ys = zip(*pathway.positions.values(), strict=True)
    default_position = min(xs), max(ys) + 50
    return [pathway.positions.get(gene, default_position) for gene in pathway.genes]


def _compute_neighbourhood_keys(pathway: Pathway) -> list[Any]:
    """Return a key per gene, equal for genes with equal parents and children, and unique if it has none."""
    neighbours = defaultdict(list)
    for source, target in pathway.arcs[pathway.origins != ORIGINS.index("complex")].tolist():
        neighbours[source].append(target)
        neighbours[target].append(~source)
    return [frozenset(neighbours[gene]) or gene for gene in range(len(pathway.genes))]


def _aggregate_arcs(pathway: Pathway, node_indices: Ints) -> tuple[Ints, bool]:
    """Return the arcs between nodes, shape (n_arcs, 3): source, target, sign; and whether any were pruned.

    Arcs within complexes are omitted. Above `_MAX_ARCS_PER_NODE` arcs per node on average, indirect arcs are
    pruned first, and then each node's outgoing arcs are truncated to that number.
    """
    endpoints = node_indices[pathway.arcs]
    n_nodes = int(node_indices.max(initial=0)) + 1
    keys = endpoints[:, 0] * n_nodes + endpoints[:, 1]
    is_retained = (endpoints[:, 0] != endpoints[:, 1]) & (pathway.origins != ORIGINS.index("complex"))
    pairs, pair_indices = np.unique(keys[is_retained], return_inverse=True)
    n_pairs = len(pairs)
    if n_pairs > _MAX_ARCS_PER_NODE * n_nodes:
        is_retained &= pathway.select_arcs("direct")
        pairs, pair_indices = np.unique(keys[is_retained], return_inverse=True)
    signs = np.sign(np.bincount(pair_indices, pathway.weights[is_retained], len(pairs))).astype(int)
    arcs = np.column_stack([*np.divmod(pairs, n_nodes), signs])
    if len(arcs) > _MAX_ARCS_PER_NODE * n_nodes:
        arcs = arcs[np.arange(len(arcs)) - np.searchsorted(arcs[:, 0], arcs[:, 0]) < _MAX_ARCS_PER_NODE]
    return arcs, len(arcs) < n_pairs
