"""Graphs at the edges of what the methods take."""

import networkx as nx
import numpy as np
import pytest

import pathsource
from tests.studies import make_frames

METHODS = [pathsource.sem_gsa, pathsource.source_set]


def make_study(graph, samples=12):
    values = np.random.default_rng(0).normal(size=(len(graph), samples))
    graphs = {"only": nx.relabel_nodes(graph, "g{:02}".format)}
    return graphs, *make_frames(values, np.arange(samples) % 2 == 1)


def get_status(method, graph, **options):
    return method(*make_study(graph, 40), reference="a", strict=True, **options)["pathways"]["status"].item()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("samples", [6, 8, 30])
@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.empty_graph(7), nx.complete_graph(40)], ids=str)
def test_graphs_with_no_edges_or_all_are_tested(method, graph, samples):
    result = method(*make_study(graph, samples), reference="a", min_genes=1, strict=True)
    assert 0 < result["pathways"]["p_value"].item() <= 1
    assert result["genes"]["p_value"].between(0, 1, "right").all()


@pytest.mark.parametrize("method", METHODS)
def test_too_many_genes_are_a_status(method):
    assert get_status(method, nx.empty_graph(5001)) == "too large: over 5,000 measured genes"


def test_too_much_work_is_a_status():
    assert "--permutations" in get_status(pathsource.source_set, nx.empty_graph(1200), permutations=10**6)


def test_a_huge_clique_is_a_status_and_stays_plain():
    star = nx.DiGraph((leaf, 0) for leaf in range(1, 511))
    assert get_status(pathsource.source_set, star) == "too dense: a clique of over 500 genes"
    assert pathsource.moralize_triangulate(make_study(star)[0])["only"].is_directed()


def test_a_huge_undirected_graph_is_tested_without_ricf(caplog):
    result = pathsource.sem_gsa(*make_study(nx.path_graph(401)), reference="a", strict=True)
    assert 0 < result["pathways"]["p_value"].item() <= 1
    assert result["edges"]["estimate"].isna().all()
    [caution] = result["pathways"]["caution"]
    [analysis] = pathsource.combine_results([result]).provenance["analyses"]
    assert any(caution in sentence for sentence in analysis["cautions"])
    assert caution in caplog.text
    assert get_status(pathsource.sem_gsa, nx.path_graph(401), test="semgraph").startswith(
        "too large for RICF"
    )
