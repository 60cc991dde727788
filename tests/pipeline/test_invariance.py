"""Results depend on the seed and the data alone."""

import shutil

import networkx as nx
import pandas as pd
import pytest

import pathsource
from tests.studies import format_options, get_small_study_arguments, read_tsv

TOOLS = ("sem-gsa", "source-set")


def read_tables(directory):
    [result] = pathsource.read_results(directory)
    return result.tables


def assert_same_tables(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        assert actual[name].equals(expected[name]), name


@pytest.fixture
def baseline(cli, small, tmp_path, tool):
    cli(tool, *format_options(get_small_study_arguments(small)), "--out", tmp_path / "baseline")
    return read_tables(tmp_path / "baseline")


@pytest.mark.parametrize("tool", TOOLS)
def test_threads_and_zips_change_nothing_but_the_seed_does(cli, small, tmp_path, tool, baseline):
    cli(tool, *format_options(get_small_study_arguments(small)), "--threads=2", "--out", tmp_path / "two.zip")
    assert_same_tables(read_tables(tmp_path / "two.zip"), baseline)
    cli(tool, *format_options(get_small_study_arguments(small)), "--seed=1", "--out", tmp_path / "seeded")
    assert read_tables(tmp_path / "seeded")["pathways"]["p_value"] != baseline["pathways"]["p_value"]


@pytest.mark.parametrize("tool", TOOLS)
def test_the_order_of_rows_columns_and_files_changes_nothing(cli, small, tmp_path, tool, baseline):
    study = get_small_study_arguments(small)
    matrix = pd.read_csv(study["expression"], sep="\t", index_col=0, dtype=str)
    matrix.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1).to_csv(
        tmp_path / "matrix.csv"
    )
    read_tsv(study["samples"]).sample(frac=1, random_state=2).to_csv(tmp_path / "sheet.csv", index=False)
    (tmp_path / "graphs").mkdir()
    for number, graph in enumerate(reversed(pathsource.read_graphs(study["graphs"]).values())):
        reversed_graph = type(graph)(**graph.graph)
        reversed_graph.add_nodes_from(list(graph.nodes(data=True))[::-1])
        reversed_graph.add_edges_from(list(graph.edges(data=True))[::-1])
        nx.write_graphml(reversed_graph, tmp_path / "graphs" / f"{number}.graphml")
    study |= {
        "expression": tmp_path / "matrix.csv",
        "samples": tmp_path / "sheet.csv",
        "graphs": tmp_path / "graphs",
    }
    cli(tool, *format_options(study), "--out", tmp_path / "shuffled")
    assert_same_tables(read_tables(tmp_path / "shuffled"), baseline)


@pytest.mark.parametrize("tool", TOOLS)
def test_other_pathways_change_nothing(cli, small, tmp_path, tool, baseline):
    cli(
        tool,
        *format_options(get_small_study_arguments(small)),
        "--pathway=feedback",
        "--out",
        tmp_path / "one",
    )
    for name in "pathways", "genes":
        among_all = baseline[name].to_pandas().query("pathway_id == 'feedback'").reset_index(drop=True)
        across = ["p_adjusted", "q_value"] if name == "pathways" else []
        alone = read_tables(tmp_path / "one")[name].to_pandas()
        pd.testing.assert_frame_equal(
            alone.drop(columns=across), among_all.drop(columns=across), check_exact=True
        )


@pytest.mark.parametrize("shards", [3, 7])
def test_shards_change_nothing_and_may_be_empty(small, shards):
    study, methods = get_small_study_arguments(small), (pathsource.sem_gsa, pathsource.source_set)
    whole = pathsource.combine_results([method(**study) for method in methods])
    parts = [method(**study, shard=(i + 1, shards)) for method in methods for i in range(shards)]
    assert all(part["pathways"]["p_adjusted"].isna().all() for part in parts)
    assert any(part["pathways"].empty for part in parts) == (shards == 7)
    joined = pathsource.combine_results(parts)
    for name in "pathways", "genes", "pathway_genes":
        assert joined.get_table(name).equals(whole.get_table(name))


@pytest.mark.parametrize("tool", ["source-set"])
@pytest.mark.parametrize("genes", [None, 25, 30])
def test_prepared_inputs_change_nothing(cli, small, tmp_path, tool, baseline, genes):
    """The graphs are triangulated for all genes, for fewer than the study has, or for just those."""
    study = get_small_study_arguments(small)
    read_tsv(study["expression"])[:genes].to_csv(tmp_path / "some.csv", index=False)
    restricted = ["--expression", tmp_path / "some.csv"] if genes else []
    cli("moralize-triangulate", "--graphs", study["graphs"], *restricted, "--out", tmp_path / "chordal.zip")
    cli("prepare-expression", "--expression", study["expression"], "--out", tmp_path / "matrix.parquet")
    for name in "chordal.zip", "matrix.parquet":  # as Galaxy names them
        shutil.move(tmp_path / name, tmp_path / f"{name[0]}.dat")
    study |= {"graphs": tmp_path / "c.dat", "expression": tmp_path / "m.dat"}
    cli(tool, *format_options(study), "--out", tmp_path / "prepared")
    assert_same_tables(read_tables(tmp_path / "prepared"), baseline)


def test_triangulated_graphs_keep_their_choice_of_edges(small):
    study = get_small_study_arguments(small)
    direct = pathsource.moralize_triangulate(study["graphs"], edges="direct")
    assert pathsource.source_set(**study | {"graphs": direct}).provenance["options"]["edges"] == "direct"
    mixed = direct | {"wide": pathsource.moralize_triangulate(study["graphs"])["wide"]}
    with pytest.raises(pathsource.UsageError, match="Give `edges`"):
        pathsource.source_set(**study | {"graphs": mixed})


@pytest.mark.parametrize("tool", TOOLS)
def test_the_python_functions_equal_the_commands(small, tool, baseline):
    study = get_small_study_arguments(small)
    graphs = pathsource.read_graphs(study["graphs"])
    matrix = pd.read_csv(study["expression"], sep="\t", index_col=0)
    if tool == "source-set":
        graphs = pathsource.moralize_triangulate(graphs.values(), matrix)
    method = getattr(pathsource, tool.replace("-", "_"))
    result = method(
        graphs, pathsource.prepare_expression(matrix), read_tsv(study["samples"]), reference="control"
    )
    assert_same_tables(result.tables, baseline)
