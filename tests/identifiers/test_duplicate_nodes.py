"""Each gene has one node and one row, however graphs with mixed IDs enter an analysis."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.core.assembly import ArcAttributes, assemble_pathway, rename_genes
from pathsource.graphs.file_sources import read_pathways
from tests.graphs import open_mock
from tests.graphs.examples import get_arc_weights
from tests.graphs.kegg_mock import KeggMock

FAST_OPTIONS = ["--reference", "control", "--permutations", 200, "--threads", 1]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 2)), min_size=1),
    st.lists(st.sampled_from("XYZ"), min_size=5, max_size=5),
)
def test_merged_nodes_pool_their_arcs(arcs, ids):
    arcs = list({(source, target): (source, target, sign) for source, target, sign in arcs}.values())
    links = [ArcAttributes(frozenset([sign]) - {0}) for sign in (0, 1, -1)]
    rows = np.array(arcs)
    pathway = assemble_pathway("x", list("abcde"), rows[:, :2], rows[:, 2], links, pathway_id="x", title="x")
    signs = {}
    for source, target, code in arcs:
        signs.setdefault(f"{ids[source]}>{ids[target]}", set()).update(links[code].signs)
    names = {old: (new, new.lower()) for old, new in zip("abcde", ids, strict=True)}
    merged = rename_genes(pathway, names)
    assert get_arc_weights(merged) == {arc: sum(arc_signs) for arc, arc_signs in signs.items()}
    assert merged.symbols == {gene: gene.lower() for gene in merged.genes}
    assert rename_genes(merged, names) is merged


@pytest.fixture
def graph_symbols(small, tmp_path):
    """Write the small study under Ensembl IDs and symbols, and GPML with mixed IDs; return its symbols."""
    matrix = pd.read_csv(small / "expression.tsv", sep="\t", index_col=0)
    numbers = {str(gene): str(number) for number, gene in enumerate(matrix.index, 1)}
    symbols = {number: f"G{number}" for number in numbers.values()}
    names = {gene: (number, symbols[number]) for gene, number in numbers.items()}
    graphs = [rename_genes(pathway, names) for pathway in read_pathways(small / "graphs")]
    graphs += [replace(pathway, title=f"{pathway.title} again") for pathway in graphs[:2]]
    (tmp_path / "drawings.zip").write_bytes(open_mock.build_wikipathways_zip(graphs))
    (tmp_path / "gene_info.gz").write_bytes(open_mock.build_gene_info(symbols))
    matrix.set_axis(list(map(open_mock.format_ensembl_id, symbols))).to_csv(
        tmp_path / "ensembl.tsv", sep="\t"
    )
    matrix.set_axis(list(symbols.values())).to_csv(tmp_path / "symbols.tsv", sep="\t")
    return {symbol for pathway in graphs for symbol in pathway.symbols.values()}


def read_tables(directory):
    return {name: (directory / f"{name}.tsv").read_text() for name in ("pathways", "genes")}


def test_single_commands_and_database_download_equal_run(graph_symbols, small, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet = ["--samples", small / "samples.tsv"]
    graphs = ["--graphs", "drawings.zip"]
    raw_inputs = ["--expression", "ensembl.tsv", *sheet, "--id-map", "gene_info.gz"]
    cli("run", *graphs, *raw_inputs, *FAST_OPTIONS, "--out", "run")
    genes = pd.read_parquet("run/genes.parquet")
    assert sorted(genes["symbol"]) == sorted(graph_symbols)
    assert (genes["symbol"] == "G" + genes["gene_id"]).all()

    cli("prepare-expression", *raw_inputs, "--out", "prepared.parquet")
    prepared_inputs = ["--expression", "prepared.parquet", *sheet]
    cli("moralize-triangulate", *graphs, *prepared_inputs, "--out", "chordal.zip")
    cli("sem-gsa", *graphs, *prepared_inputs, *FAST_OPTIONS, "--out", "first")
    cli("source-set", "--graphs", "chordal.zip", *prepared_inputs, *FAST_OPTIONS, "--out", "second")
    cli("find-regulators", *graphs, *prepared_inputs, "--reference=control", "--out", "third")
    cli("combine-results", "first", "second", "third", *graphs, "--out", "steps")
    assert read_tables(tmp_path / "steps") == read_tables(tmp_path / "run")

    files = {"wikipathways": "drawings.zip", "gene_info": "gene_info.gz"}
    with KeggMock(
        open_mock.build_mirror_replies(
            **{name: (tmp_path / file_name).read_bytes() for name, file_name in files.items()}
        )
    ) as mirror:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mirror.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        cli(
            "run",
            "--database",
            "wikipathways",
            "--species",
            "human",
            *raw_inputs[:4],
            *FAST_OPTIONS,
            "--out",
            "fetched",
        )
    assert read_tables(tmp_path / "fetched") == read_tables(tmp_path / "run")


def test_symbol_matrix_matches_without_a_map(graph_symbols, small, tmp_path):
    result = pathsource.sem_gsa(
        tmp_path / "drawings.zip", tmp_path / "symbols.tsv", small / "samples.tsv", reference="control"
    )
    assert sorted(result["genes"].drop_duplicates("gene_id")["symbol"]) == sorted(graph_symbols)


def test_id_only_matrix_warns_about_mixed_graph_ids(graph_symbols, small, tmp_path, caplog):
    pathsource.moralize_triangulate(tmp_path / "drawings.zip", tmp_path / "ensembl.tsv")
    assert "only the matrix's kind can match. Add `species`" in caplog.text
