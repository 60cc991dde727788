"""Files of every released format version open whole. They are never made again."""

import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pathsource
from tests.studies import ROOT


@pytest.fixture(params=sorted(ROOT.glob("tests/data/format-*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def test_stored_graphs_open(stored, small):
    plain, chordal = (pathsource.read_graphs(stored / name) for name in ("graphs.zip", "chordal.zip"))
    assert list(plain) == list(chordal) == ["bidirected", "repressed"]
    for name, graph in plain.items():
        assert nx.utils.graphs_equal(graph, pathsource.read_graphs(small / "graphs")[name])
        assert nx.utils.graphs_equal(chordal[name], pathsource.moralize_triangulate(graph)[name])


def test_a_stored_matrix_opens(stored, small):
    actual, expected = map(
        pathsource.prepare_expression, (stored / "expression.parquet", small / "expression.tsv")
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_stored_results_combine(stored, cli, tmp_path):
    graphs = stored / "graphs.zip"
    cli(
        "combine-results",
        stored / "semgsa.zip",
        stored / "sourceset.zip",
        "--graphs",
        graphs,
        "--out",
        tmp_path,
    )
    genes = (
        pd.read_parquet(tmp_path / "pathway_genes.parquet").set_index(["pathway_id", "gene_id"]).sort_index()
    )
    with zipfile.ZipFile(stored / "semgsa.zip") as archive, archive.open("semgsa_genes.parquet") as file:
        np.testing.assert_array_equal(genes["semgsa_t"], pd.read_parquet(file)["t"])
    assert genes.loc[("repressed", "g18"), "role"] == "primary"


def test_stored_results_combine_with_new_ones(stored, small):
    graphs = stored / "graphs.zip"
    new = pathsource.source_set(graphs, small / "expression.tsv", small / "samples.tsv", reference="control")
    pathways = pathsource.combine_results([stored / "semgsa.zip", new], graphs)["pathways"]
    assert pathways[["semgsa_p_value", "sourceset_p_value", "enrichment"]].notna().all(axis=None)


def test_prepared_counts_of_format_2_give_the_results_of_the_raw_counts():
    stored = ROOT / "tests/data/format-2"
    study = {"graphs": stored / "graphs.zip", "samples": stored / "samples.tsv", "reference": "control"}
    actual = pathsource.sem_gsa(expression=stored / "counts.parquet", **study)
    expected = pathsource.sem_gsa(expression=stored / "counts.tsv", id_map=stored / "id_map.tsv", **study)
    for name in ("gene_tests", "left_out"):
        pd.testing.assert_frame_equal(actual[name], expected[name])


def test_regulators_of_format_3_combine():
    stored = ROOT / "tests/data/format-3"
    results = [stored / f"{name}.zip" for name in ("regulators", "semgsa", "sourceset")]
    summary = pathsource.combine_results(results, stored / "graphs.zip")
    [nodes] = (result["nodes"] for result in pathsource.read_results(results[0]))
    assert summary["genes"]["rank"].count() == nodes["source_score"].count() > 0
