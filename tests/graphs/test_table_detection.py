"""Graph files whose header, signs or format are easily misread."""

import logging

import pytest

from pathsource.core.pathway import USER_GRAPHS
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.identifiers.matching import match_genes
from tests.graphs.examples import build_entry, build_kgml, get_arc_weights, get_transcriptional_arcs
from tests.graphs.test_networks import build_matrix


@pytest.mark.parametrize("title", ["", "A toy network\n", "# made by hand\n", "A toy network\n\n"])
@pytest.mark.parametrize("name", ["toy.sif", "toy.txt"])
@pytest.mark.parametrize(
    "genes", [("gene1", "gene2", "gene3"), ("NodeA", "geneA", "geneB"), ("TF", "target", "X")]
)
def test_data_row_is_never_header(read_pathway, title, name, genes):
    first, second, third = genes
    pathway = read_pathway(f"{title}{first}\tactivates\t{second}\n{second}\tinhibits\t{third}\n", name)
    assert set(pathway.genes) == set(genes)
    assert get_arc_weights(pathway) == {f"{first}>{second}": 1, f"{second}>{third}": -1}


def test_data_row_of_unknown_type_is_not_header(read_pathway):
    pathway = read_pathway("gene1\tcleaves\tgene2\ngene2\tcleaves\tgene3\n", "toy.sif")
    assert get_arc_weights(pathway) == {"gene1>gene2": 1, "gene2>gene3": 1}


def test_header_is_recognised_above_genes_of_same_names(read_pathway):
    pathway = read_pathway("gene1\tinteraction\tgene2\ngene1\tinhibits\tgene3\n", "toy.sif")
    assert get_arc_weights(pathway) == {"gene1>gene3": -1}


@pytest.mark.parametrize("column", ["sign", "weight", "effect", "type", "mode"])
def test_unknown_sign_word_keeps_other_signs(read_pathway, caplog, column):
    pathway = read_pathway(f"source,target,{column}\nA,B,activation\nB,C,inhibition\nC,D,dual\n")
    assert get_arc_weights(pathway) == {"A>B": 1, "B>C": -1, "C>D": 0}
    assert any(level == logging.WARNING and "dual" in text for _, level, text in caplog.record_tuples)


@pytest.mark.parametrize(
    ("sources", "columns", "cells", "set_count"),
    [
        (["Drought", "Cold"], ",weight", ",-2.5", 2),
        (["P53_PATHWAY", "MYC_TARGETS"], "", "", 2),
        (["EGFR", "MAPK"], ",weight,p_value", ",2.5,0.01", 2),
        (["TP53", "MYC"], ",weight", ",1", 0),
        (["Drought", "Cold"], ",direction", ",directed", 0),
    ],
)
def test_long_table_gives_gene_sets_unless_sources_are_genes(save_file, sources, columns, cells, set_count):
    members = {source: [f"G{offset}{index}" for index in range(6)] for offset, source in enumerate(sources)}
    rows = [f"{source},{gene}{cells}\n" for source in sources for gene in members[source]]
    pathways = read_pathways(save_file(f"source,target{columns}\n" + "".join(rows)))
    if set_count:
        assert {pathway.pathway_id: list(pathway.genes) for pathway in pathways} == members
    else:
        assert [len(pathway.arcs) for pathway in pathways] == [12]


@pytest.mark.parametrize("name", ["sets.gmt", "sets.gmt.txt"])
def test_repeated_gmt_name_is_read_once_or_numbered(save_file, caplog, name):
    rows = ["S\t{}\tA\tB\tC", "S\t{}\tC\tB\tA", "T\t{}\tD\tE\tF", "T\t{}\tD\tG\tH"]
    pathways = read_pathways(save_file("\n".join(row.format("https://example.org") for row in rows), name))
    expected = {"S": "ABC", "T": "DEF", "T (2)": "DGH"}
    assert {pathway.pathway_id: "".join(pathway.genes) for pathway in pathways} == expected
    assert [record.levelno for record in caplog.records] == [logging.WARNING] * 2


def test_trrust_needs_no_header(read_pathway):
    pathway = read_pathway("A\tX\tActivation\t1\nA\tY\tRepression\t2;3\nB\tX\tUnknown\t4\n", "rawdata.tsv")
    assert get_arc_weights(pathway) == {"A>X": 1, "A>Y": -1, "B>X": 0}
    assert get_transcriptional_arcs(pathway) == {"A>X", "A>Y", "B>X"}


@pytest.mark.parametrize(
    "text", ['[{"nodes":[{"@id":0}]}]', '{\n  "elements": {"source": 1, "target": 2}\n}']
)
def test_json_is_named_as_cause(get_read_error, text):
    assert get_read_error(text, "net.cx").cause == GraphCause.JSON_GRAPH


def test_kgml_labels_are_shared_symbols_that_match_no_matrix(save_file):
    first = build_entry(1, "1 2", children='<graphics name="ABL1, JTK7..."/>')
    second = build_entry(1, "2 1", children='<graphics name="ABL2..."/>') + build_entry(2, "3")
    files = [
        save_file(build_kgml(first, "xyz00001"), "first.xml"),
        save_file(build_kgml(second, "xyz00002").replace(b"kegg.jp", b"example.org"), "second.xml"),
    ]
    pathways = convert_kgml(files)
    assert [pathway.symbols for pathway in pathways] == [{"1": "ABL1", "2": "ABL2"}] * 2
    assert [pathway.sources[0].name for pathway in pathways] == ["KEGG", USER_GRAPHS.name]
    assert match_genes(build_matrix(["ABL1", "3"]), pathways) == {"3": [1]}
