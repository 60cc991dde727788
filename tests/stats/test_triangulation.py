from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.stats.chordal.junction import build_junction_forest
from pathsource.stats.chordal.triangulation import moralize_graph, triangulate_graph
from tests.studies import draw_arcs, seeds

graphs = st.builds(
    lambda seed, size, density: draw_arcs(np.random.default_rng(seed), size, density),
    seeds,
    st.integers(1, 24),
    st.sampled_from([0.03, 0.06, 0.1, 0.2]),
)


def to_sets(members):
    return [frozenset(np.flatnonzero(row).tolist()) for row in members]


def to_edge_set(graph):
    return set(map(frozenset, graph.edges))


@given(graphs)
def test_moral_graph_matches_networkx_on_one_way_arcs(arcs):
    one_way = nx.DiGraph(arcs & ~arcs.T)
    assert to_edge_set(nx.Graph(moralize_graph(arcs))) == to_edge_set(nx.moral_graph(one_way)) | to_edge_set(
        nx.DiGraph(arcs)
    )


@given(graphs, st.booleans())
def test_triangulation_is_minimal_chordal_supergraph(arcs, moral):
    start = moralize_graph(arcs) if moral else arcs | arcs.T
    chordal, cliques = triangulate_graph(start)
    graph = nx.Graph(chordal)
    assert nx.is_chordal(graph)
    assert (chordal >= start).all()
    for edge in np.argwhere(np.triu(chordal & ~start)).tolist():
        assert not nx.is_chordal(nx.restricted_view(graph, [], [tuple(edge)]))
    assert sorted(map(sorted, to_sets(cliques))) == sorted(map(sorted, nx.find_cliques(graph)))
    assert (triangulate_graph(chordal)[0] == chordal).all()


@given(graphs)
def test_triangulation_stays_within_greedy_minimum_fill(arcs):
    start = arcs | arcs.T
    remaining = nx.Graph(start)
    greedy = remaining.copy()
    while remaining:
        fills = {node: list(nx.non_edges(remaining.subgraph(remaining[node]))) for node in sorted(remaining)}
        node = min(fills, key=lambda node: len(fills[node]))
        remaining.add_edges_from(fills[node])
        greedy.add_edges_from(fills[node])
        remaining.remove_node(node)
    assert to_edge_set(nx.Graph(triangulate_graph(start)[0])) <= to_edge_set(greedy)


def test_redundant_fill_edges_are_removed():
    """Use a graph where greedy minimum fill starts at vertex 6, a cut vertex between two blocks."""
    graph = nx.compose(
        nx.complete_bipartite_graph(3, 3), nx.complete_bipartite_graph(range(7, 10), range(10, 13))
    )
    graph.add_edges_from([(5, 6), (6, 7)])
    chordal, _ = triangulate_graph(nx.to_numpy_array(graph, range(13), dtype=bool))
    assert nx.is_chordal(nx.Graph(chordal))
    assert not chordal[5, 7]


@given(graphs)
def test_junction_forest_matches_kruskal_and_has_running_intersections(arcs):
    forest = build_junction_forest(triangulate_graph(moralize_graph(arcs))[1])
    cliques = to_sets(forest.cliques)
    assert list(map(sorted, cliques)) == sorted(map(sorted, cliques))

    trees = nx.utils.UnionFind()
    kruskal = set()
    for i, j in sorted(
        combinations(range(len(cliques)), 2), key=lambda e: -len(cliques[e[0]] & cliques[e[1]])
    ):
        if cliques[i] & cliques[j] and trees[i] != trees[j]:
            trees.union(i, j)
            kruskal.add(frozenset((i, j)))
    assert {frozenset(edge) for edge in enumerate(forest.parent.tolist()) if edge[1] >= 0} == kruskal

    seen = set()
    separators = to_sets(forest.separators)
    for clique in forest.order:
        assert cliques[clique] & seen == separators[clique]
        seen |= cliques[clique]


def test_added_by_records_origin_of_edges():
    graph = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "e"), ("a", "d"), ("d", "e")], pathway_id="loop")
    added = nx.get_edge_attributes(pathsource.moralize_triangulate(graph)["loop"], "added_by")
    assert {edge: by for edge, by in added.items() if by != "pathway"} == {
        ("c", "d"): "moralization",
        ("b", "d"): "triangulation",
    }
