import gzip
import io

import openpyxl
import pytest

from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from tests.graphs.examples import get_arc_weights

SIF = "A\tactivates\tB\tC\nB\tinhibits\tC\nC\tin-complex-with\tβ D\nE\n"
EDGES = "source\ttarget\tsign\nA\tB\t1\nA\tC\t+\nB\tC\t-1\nC\tβ D\t0\nβ D\tC\t\nE\t\t\n"
SIGNED = {"A>B": 1, "A>C": 1, "B>C": -1, "C>β D": 0, "β D>C": 0}
GMT = "First\tNA\t1\t2\t3\nSecond\tA longer title\t3\t4\t4\t5\t\n"
FILE_VARIANTS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "commas": lambda text: text.replace("\t", ",").encode(),
    "semicolons": lambda text: text.replace("\t", ";").encode(),
    "padded": lambda text: text.replace("\t", " \t ").replace("\n", "\t\n\n").encode(),
    "remark": lambda text: f"# Made for a test\n{text}".encode(),
    "quoted": lambda text: "".join(
        '"' + row.replace("\t", '"\t"') + '"\n' for row in text.splitlines()
    ).encode(),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("text", [SIF, EDGES], ids=["sif", "edges"])
def test_graph_is_independent_of_encoding_and_delimiter(read_pathway, text, variant):
    pathway = read_pathway(FILE_VARIANTS[variant](text))
    assert (pathway.genes, get_arc_weights(pathway)) == (("A", "B", "C", "E", "β D"), SIGNED)


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_gene_sets_are_graphs_without_edges(save_file, variant):
    sets = [
        (pathway.pathway_id, pathway.title, pathway.genes, len(pathway.arcs))
        for pathway in read_pathways(save_file(FILE_VARIANTS[variant](GMT)))
    ]
    assert sets == [("First", "First", ("1", "2", "3"), 0), ("Second", "A longer title", ("3", "4", "5"), 0)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A pp B\nB  pd C D\n", {"A>B": 1, "B>A": 1, "B>C": 1, "B>D": 1}),
        ("A\tinteracts with\tB\n", {"A>B": 1, "B>A": 1}),
        ("A 1 B\nB -1 C\n", {"A>B": 1, "B>C": -1}),
        ("A cuts B\nB cuts C\n", {"A>B": 1, "B>C": 1}),
        ("SRC\tpd\tDST\n", {"SRC>DST": 1}),
        ("source,sink\nA,B\n", {"A>B": 1}),
        ('"","from","to"\n"1","nan","007"\n"2","7.0","hsa:8"\n', {"nan>007": 1, "7>8": 1}),
        ("Target;Source;Weight\nB;A;-0,5\nC;B;0,25\n", {"A>B": -1, "B>C": 1}),
        ("source,target,sign\nA,B,activation\nB,C,Inhibition\nC,A,NA\n", {"A>B": 1, "B>C": -1, "C>A": 0}),
        ("source,target,weight,type\nA,B,0.9,activates\nB,C,0.8,inhibits\n", {"A>B": 1, "B>C": -1}),
        ("source,interaction,target\nA,pp,B\n", {"A>B": 1, "B>A": 1}),
        ("gene1,gene2,directed\nA,B,FALSE\nB,C,TRUE\n", {"A>B": 1, "B>A": 1, "B>C": 1}),
        ("source,target,sign\nA,B,1\nA,B,-1\nA,B,1\n", {"A>B": 0}),
    ],
)
def test_signs_and_directions_are_parsed(read_pathway, text, expected):
    assert get_arc_weights(read_pathway(text)) == expected


def test_graphite_columns_are_parsed(read_pathway, caplog):
    pathway = read_pathway(
        "src_type,src,dest_type,dest,direction,type\n"
        "ENTREZID,1,ENTREZID,2,directed,Control(Out: INHIBITION of BiochemicalReaction)\n"
        "ENTREZID,2,ENTREZID,3,undirected,Binding\n"
        "ENTREZID,3,ENTREZID,4,directed,Process(activation)\n"
        "ENTREZID,5,CHEBI,1,directed,Process\n"
    )
    assert (pathway.genes, get_arc_weights(pathway)) == (
        tuple("12345"),
        {"1>2": -1, "2>3": 0, "3>2": 0, "3>4": 1},
    )
    assert "edges of compounds were left out: 1" in caplog.text


def test_workbook_is_split_by_pathway_column(save_file):
    book = openpyxl.Workbook()
    data = io.BytesIO()
    for row in [["pathway", "source", "target"], ["P2", 1, 2], ["P1", 2, 3], ["P2", 2, 4]]:
        book.active.append(row)
    book.save(data)
    actual = {
        pathway.pathway_id: get_arc_weights(pathway) for pathway in read_pathways(save_file(data.getvalue()))
    }
    assert actual == {"P1": {"2>3": 1}, "P2": {"1>2": 1, "2>4": 1}}


def test_extension_resolves_ambiguous_content(read_pathway, get_read_error):
    text = "A\tcuts\tB\n"
    assert get_read_error(text).cause == GraphCause.AMBIGUOUS_FORMAT
    assert get_arc_weights(read_pathway(text, "x.sif")) == {"A>B": 1}
    assert read_pathway(text, "x.gmt").genes == ("B",)


def test_unclosed_quote_is_rejected(get_read_error):
    assert "quotation mark" in str(get_read_error('A\tpp\t"B\n', "x.sif"))


def test_dates_and_empty_sets_log_warnings(read_pathway, caplog):
    assert read_pathway("Set\tNA\tA\t2-Sep\nHollow\tNA\n", "x.gmt").genes == ("2-Sep", "A")
    assert "a spreadsheet makes of some symbols: 1 ('2-Sep')" in caplog.text
    assert "no genes were left out: 1 ('Hollow')" in caplog.text


@pytest.mark.parametrize(
    ("text", "name", "cause", "details"),
    [
        ("A\tB\nB\tC\n", "x.tsv", GraphCause.AMBIGUOUS_FORMAT, {}),
        ("A\tB\t1\nC\tD\t-1\n", "x.tsv", GraphCause.AMBIGUOUS_FORMAT, {}),
        ("gene\ts1\ts2\ts3\nA\t1.5\t2\t3\nB\t2.5\t4\t6\n", "x.tsv", GraphCause.AMBIGUOUS_FORMAT, {}),
        (
            "sample\tgroup\tbatch\tage\nS1\ta\tx\t1\nS2\ta\ty\t2\nS3\tb\tx\t3\n",
            "x.tsv",
            GraphCause.AMBIGUOUS_FORMAT,
            {},
        ),
        ("gene1,gene2\nA,B\n", "x.csv", GraphCause.AMBIGUOUS_DIRECTION, {}),
        ("A pp B\nB C\n", "x.sif", GraphCause.INVALID_SIF_LINE, {"line_number": 2}),
        ("source,target,sign\nA,B,maybe\n", "x.csv", GraphCause.INVALID_WEIGHT, {"value": "maybe"}),
        ("source,target,direction\nA,B,left\n", "x.csv", GraphCause.INVALID_BOOLEAN, {"value": "left"}),
        ("source,target,pathway\nA,B,P\nB,C,\n", "x.csv", GraphCause.MISSING_PATHWAY_ID, {"row_index": 1}),
        ("source,target,target\nA,B,C\n", "x.csv", GraphCause.DUPLICATE_COLUMN, {"column": "target"}),
        ("S\tA\tB\tC\nT\tB\tA\tD\n", "x.gmt", GraphCause.MISSING_GMT_DESCRIPTIONS, {}),
    ],
)
def test_invalid_or_ambiguous_table_is_rejected(get_read_error, text, name, cause, details):
    error = get_read_error(text, name)
    assert error.cause == cause
    assert details.items() <= error.details.items()
