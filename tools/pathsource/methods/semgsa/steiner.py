"""The minimum-cost Steiner tree of the DEGs, as proposed by Grassi and Tarantino (2022)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.pathway import Pathway
from pathsource.core.results import Result
from pathsource.methods.gene_networks import GeneNetwork, build_union_network

_MAX_CORRELATION = 1 - 1e-12
_MIN_NEG_LOG_P = 1e-3  # keeps the cost of an edge with p = 1 finite


def compute_edge_costs(r_reference: Floats, r_target: Floats, group_sizes: Sequence[int]) -> Floats:
    """Return 1 / -log p per edge, where p is Fisher's z test of `r_reference` = `r_target`.

    p is 1 if a group has at most 3 samples or a correlation is undefined.
    """
    z = np.arctanh(np.clip([r_reference, r_target], -_MAX_CORRELATION, _MAX_CORRELATION))
    variance = sum(1 / (size - 3) if size > 3 else np.inf for size in group_sizes)
    erfc_arguments = np.abs(np.nan_to_num(z[1] - z[0])) / math.sqrt(2 * variance)
    p_values = np.fromiter(map(math.erfc, erfc_arguments.tolist()), float).clip(np.finfo(float).tiny)
    return 1 / np.maximum(-np.log(p_values), _MIN_NEG_LOG_P)


def build_steiner_network(
    graphs: Mapping[str, Pathway],
    semgsa: Result,
    pathway_ids: list[str],
    genes: pd.DataFrame,
    terminal_count: int,
) -> GeneNetwork:
    """Return the Steiner forest of the `terminal_count` strongest DEGs on the union of `pathway_ids`."""
    gene_tests, pairs = (
        table[table["pathway_id"].isin(pathway_ids)] for table in (semgsa["genes"], semgsa["correlations"])
    )
    degs = (
        gene_tests[gene_tests["is_deg"]]
        .sort_values(["p_value", "gene_id"])["gene_id"]
        .unique()[:terminal_count]
        .tolist()
    )
    pairs = pairs.drop_duplicates(["source", "target"]).sort_values(["source", "target"])
    costs = compute_edge_costs(
        pairs["r_reference"].to_numpy(), pairs["r_target"].to_numpy(), semgsa.provenance["group_sizes"]
    )
    edges = find_steiner_forest(pairs["source"].tolist(), pairs["target"].tolist(), costs, degs)
    gene_ids = sorted({*degs, *(gene for edge in edges for gene in edge)})
    # The last row and column serve index -1, which marks genes outside the tree.
    is_tree_edge = np.zeros((len(gene_ids) + 1,) * 2, dtype=bool)
    is_tree_edge[tuple(np.searchsorted(gene_ids, edges).reshape(-1, 2).T)] = True
    is_tree_edge |= is_tree_edge.T

    def select_tree_arcs(pathway: Pathway, arc_indices: Ints) -> Bools:
        return (
            pathway.select_arcs(semgsa.provenance["options"]["edges"])
            & is_tree_edge[arc_indices[:, 0], arc_indices[:, 1]]
        )

    nodes = genes[genes["gene_id"].isin(gene_ids)]
    ranks = nodes["gene_id"].map({gene: rank for rank, gene in enumerate(degs, 1)}).astype(float)
    nodes = nodes.assign(steiner_role=np.where(ranks.notna(), "deg", "connector"), deg_rank=ranks)
    return build_union_network(
        "steiner", "Steiner tree of the DEGs", nodes, map(graphs.__getitem__, pathway_ids), select_tree_arcs
    )


def find_steiner_forest(
    sources: list[str], targets: list[str], costs: Floats, terminals: list[str]
) -> list[tuple[str, str]]:
    """Return the edges of a 2-approximate Steiner tree in each connected component (Mehlhorn 1988).

    Each gene is assigned to its nearest terminal. A minimum spanning tree of these Voronoi regions joins the
    terminals.
    """
    node_indices, names = pd.factorize(np.array([*sources, *targets], dtype=object), sort=True)
    endpoints = node_indices.reshape(2, -1).astype(np.int32)
    terminal_indices = np.flatnonzero(pd.Index(names).isin(terminals))
    if len(terminal_indices) < 2:
        return []
    shape = (len(names), len(names))
    distances, predecessors, nearest = dijkstra(
        csr_array((costs, tuple(endpoints)), shape),
        False,
        terminal_indices,
        return_predecessors=True,
        min_only=True,
    )
    regions = np.sort(nearest[endpoints], axis=0)
    lengths = distances[endpoints].sum(axis=0) + costs
    bridges = pd.DataFrame({"first": regions[0], "second": regions[1], "length": lengths})
    bridges = bridges[regions[0] < regions[1]].sort_values("length", kind="stable")
    bridges = bridges.drop_duplicates(["first", "second"])
    ranks = np.arange(1, len(bridges) + 1)  # unlike the lengths, ranks have no ties
    tree_ranks = minimum_spanning_tree(csr_array((ranks, (bridges["first"], bridges["second"])), shape)).data
    edges = set()
    for pair in endpoints.T[bridges.index[tree_ranks.astype(int) - 1]].tolist():
        edges.add(tuple(pair))
        for gene in pair:
            while predecessors[gene] >= 0:
                edges.add((gene, predecessors[gene]))
                gene = predecessors[gene]
    return sorted((names[source], names[target]) for source, target in edges)
