"""Moralisation and triangulation of (k, k) boolean adjacency matrices. The lowest index breaks ties."""

from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from pathsource.core.arrays import Bools, Ints, find_undirected_pairs
from pathsource.core.errors import UntestableError, UsageError
from pathsource.core.options import Edges
from pathsource.core.pathway import Pathway, Triangulation
from pathsource.stats.causes import StatsCause
from pathsource.stats.compiled import compile_kernel

MAX_CLIQUE = 500
_ELIMINATED = np.iinfo(np.int32).max  # the fill count of an eliminated gene


def moralize_graph(arcs: Bools) -> Bools:
    """Return the moral graph of `arcs`: connect parents over one-way arcs, then drop directions."""
    if not arcs.any():
        return arcs.copy()
    one_way = (arcs & ~arcs.T).astype(np.float32)
    moral = arcs | arcs.T | (one_way @ one_way.T > 0)
    np.fill_diagonal(moral, False)
    return moral


def triangulate_graph(graph: Bools) -> tuple[Bools, Bools]:
    """Return a minimal chordal supergraph of `graph`, and its maximal cliques, shape (cliques, k).

    Greedy minimum fill can add redundant edges. Such an edge lies in a single maximal clique (Rose, Tarjan
    and Lueker 1976), and is removed.
    """
    if not graph.any():  # a gene set
        return graph.copy(), np.eye(len(graph), dtype=bool)
    chordal, cliques = _eliminate_vertices(graph)
    while len(pairs := find_undirected_pairs(chordal != graph).T):
        members = cliques.astype(np.float32)
        redundant = pairs[(members.T @ members)[*pairs.T] == 1]
        if not len(redundant):
            break
        for u, v in redundant:
            common_neighbours = np.flatnonzero(chordal[u] & chordal[v])
            if np.count_nonzero(chordal[common_neighbours][:, common_neighbours]) == len(
                common_neighbours
            ) * (len(common_neighbours) - 1):
                chordal[u, v] = chordal[v, u] = False
        chordal, cliques = _eliminate_vertices(chordal)
    return chordal, cliques


def triangulate_pathway(pathway: Pathway, measured: Container[str] | None, preset: Edges) -> Pathway:
    """Return `pathway` with the triangulation of its `measured` genes (all, if None).

    A pathway over the size limits gets none, and the method reports it as untestable.
    """
    keep = np.ones(len(pathway.genes), dtype=bool) if measured is None else pathway.mask_genes(measured)
    try:
        arcs = pathway.build_adjacency(preset, keep)
        moral = moralize_graph(arcs)
        chordal, _ = triangulate_graph(moral)
    except UntestableError:
        return replace(pathway, triangulation=None)
    edges = find_undirected_pairs(chordal).T
    u, v = edges.T
    added_by = 2 - moral[u, v].astype(np.int8) - (arcs[u, v] | arcs[v, u])
    genes = tuple(compress(pathway.genes, keep))
    triangulation = Triangulation(genes=genes, edges=edges, added_by=added_by, preset=preset)
    return replace(pathway, triangulation=triangulation)


def find_pathway_cliques(pathway: Pathway, keep: Bools, preset: Edges) -> Bools:
    """Return the membership matrix (cliques, kept genes), reusing a matching stored triangulation."""
    stored = pathway.triangulation
    if stored and stored.preset == preset and stored.genes == tuple(compress(pathway.genes, keep)):
        graph = np.zeros((len(stored.genes),) * 2, dtype=bool)
        graph[stored.edges[:, 0], stored.edges[:, 1]] = True
        return triangulate_graph(graph | graph.T)[1]
    return triangulate_graph(moralize_graph(pathway.build_adjacency(preset, keep)))[1]


def get_recorded_preset(pathways: Iterable[Pathway]) -> Edges:
    """Return the edge preset with which `pathways` were triangulated; `all` if none was."""
    presets: set[Edges] = {pathway.triangulation.preset for pathway in pathways if pathway.triangulation}
    if len(presets) > 1:
        raise UsageError(
            "the graphs were triangulated with different edges. Give --edges.",
            StatsCause.MIXED_EDGE_PRESETS,
            presets=sorted(presets),
        )
    return max(presets, default="all")


def _eliminate_vertices(graph: Bools) -> tuple[Bools, Bools]:
    """Return the chordal graph and maximal cliques from greedy minimum-fill elimination of `graph`."""
    gene_count = len(graph)
    later_neighbours = np.zeros((gene_count, gene_count), np.uint8)
    is_maximal = np.ones(gene_count, dtype=bool)
    # A chordal graph has fewer edges than its vertex count times the size of its largest clique.
    if np.count_nonzero(graph) > 2 * gene_count * MAX_CLIQUE or not _run_elimination(
        np.ascontiguousarray(graph), later_neighbours, is_maximal, np.zeros((4, gene_count), np.int32)
    ):
        raise UntestableError(f"too dense: a clique of over {MAX_CLIQUE} genes")
    cliques = later_neighbours.view(bool)
    chordal = cliques | cliques.T
    np.fill_diagonal(cliques, True)
    return chordal, cliques[is_maximal]


@compile_kernel
def _run_elimination(graph: Bools, adjacency: np.ndarray, is_maximal: Bools, workspace: Ints) -> bool:
    """Leave in `adjacency` each vertex's neighbours when it was eliminated. Return False if too many.

    A vertex and those neighbours form a clique. `is_maximal` is cleared where an earlier one contains it.
    """
    fill = workspace[0]  # the edges that a vertex's neighbours lack
    degree = workspace[1]
    neighbours = workspace[2]
    steps = workspace[3]
    gene_count = len(graph)
    for u in range(gene_count):
        for v in range(u):
            if graph[u, v]:
                _add_edge(u, v, adjacency, fill, degree)
    for step in range(gene_count):
        gene = 0
        for u in range(gene_count):
            if fill[u] < fill[gene]:
                gene = u
        count = 0
        for u in range(gene_count):
            neighbours[count] = u
            count += adjacency[gene, u]
        if count >= MAX_CLIQUE:
            return False
        for i in range(count if fill[gene] else 0):
            for j in range(i):
                if not adjacency[neighbours[i], neighbours[j]]:
                    _add_edge(np.int64(neighbours[i]), np.int64(neighbours[j]), adjacency, fill, degree)
        for i in range(count):
            u = neighbours[i]
            fill[u] -= degree[u] - count
            degree[u] -= 1
            adjacency[u, gene] = 0
        fill[gene] = _ELIMINATED
        steps[gene] = step
    for gene in range(gene_count):
        successor = -1
        for u in range(gene_count):
            if adjacency[gene, u] and (successor < 0 or steps[u] < steps[successor]):
                successor = u
        if successor >= 0 and degree[gene] == degree[successor] + 1:
            is_maximal[successor] = False
    return True


@compile_kernel
def _add_edge(u: int, v: int, adjacency: np.ndarray, fill: Ints, degree: Ints) -> None:
    """Join `u` and `v`, and update the `fill` counts of both and of their common neighbours."""
    common_count = 0
    for other in range(len(fill)):
        is_common = adjacency[u, other] & adjacency[v, other]
        fill[other] -= is_common
        common_count += is_common
    fill[u] += degree[u] - common_count
    fill[v] += degree[v] - common_count
    degree[u] += 1
    degree[v] += 1
    adjacency[u, v] = adjacency[v, u] = 1
