import io
import subprocess
import sys
from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from pathsource.core.errors import InputError
from pathsource.core.pathway import Triangulation
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.formats.graphml import (
    GraphmlTemplate,
    format_node_attributes,
    make_file_stem,
    serialise_graphs,
    to_graphml,
)
from pathsource.graphs.formats.networkx_graphs import from_networkx, to_networkx
from pathsource.io.output import write_files
from tests.graphs.examples import SIGNALLING, build_graphml, get_arc_weights, to_comparable

WEIGHT = '<key id="w" for="edge" attr.name="weight"/>'
NAME = '<key id="k" for="node" attr.name="name"/>'


@pytest.fixture
def pathway(convert_kgml_body):
    return replace(convert_kgml_body(SIGNALLING), symbols={"11": "ALPHA1"}, ncbi_ids={"20": "901"})


@pytest.fixture
def chordal(pathway):
    edges = np.array([[0, 1], [0, 2], [1, 2]])
    added_by = np.array([1, 0, 0])
    triangulation = Triangulation(genes=("11", "12", "20"), edges=edges, added_by=added_by, preset="direct")
    return replace(pathway, triangulation=triangulation)


def resave_with_networkx(data, _):
    return "\n".join(nx.generate_graphml(nx.read_graphml(io.BytesIO(data))))


def resave_with_igraph(data, save_file):
    file = save_file(data, "igraph.graphml")
    igraph.Graph.Read_GraphML(str(file)).write_graphml(str(file))
    return file.read_bytes()


@pytest.mark.parametrize("fixture_name", ["pathway", "chordal"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda data, _: data,
        lambda data, _: data.replace(b"\n", b"\r\n"),
        resave_with_networkx,
        resave_with_igraph,
    ],
    ids=["as written", "crlf", "networkx", "igraph"],
)
def test_graphml_round_trip_preserves_pathway(request, read_pathway, save_file, fixture_name, resave):
    original = request.getfixturevalue(fixture_name)
    assert to_comparable(read_pathway(resave(to_graphml(original), save_file))) == to_comparable(original)


@pytest.mark.parametrize("fixture_name", ["pathway", "chordal"])
def test_networkx_round_trip_preserves_pathway(request, fixture_name):
    original = request.getfixturevalue(fixture_name)
    assert to_comparable(from_networkx(to_networkx(original))) == to_comparable(original)


def test_networkx_reads_documented_attributes(pathway, chordal):
    results = {"effect": [0.5, None], "is_deg": [True, None], "role": ["primary", None], "none": [None, None]}
    keys, cells = format_node_attributes(pa.table(results))
    rendered = GraphmlTemplate(pathway).render(keys, zip(["11", "12"], cells, strict=True))
    graph = nx.read_graphml(io.BytesIO(rendered))
    assert graph.is_directed()
    assert (graph.graph["pathway_id"], graph.graph["format_version"]) == ("xyz00001", 2)
    added = {"effect": 0.5, "is_deg": True, "role": "primary"}
    assert graph.nodes["11"] == {"symbol": "ALPHA1", "x": 10, "y": 20, **added}
    assert graph.nodes["12"] == {"x": 10, "y": 20}
    assert graph.edges["20", "30"] == {"weight": -1, "origin": "relation", "subtypes": "inhibition"}
    graph = nx.read_graphml(io.BytesIO(to_graphml(chordal)))
    assert not graph.is_directed()
    assert nx.get_edge_attributes(graph, "added_by") == {
        ("11", "12"): "moralization",
        ("11", "20"): "pathway",
        ("12", "20"): "pathway",
    }


def test_manually_edited_edge_is_read(pathway, read_pathway):
    edited = to_graphml(pathway).replace(b'source="11" target="20"', b'source="11" target="50"')
    assert set(get_arc_weights(read_pathway(edited))) == set(get_arc_weights(pathway)) - {"11>20"} | {"11>50"}


FIRST_EDGE = b'\n<edge source="11" target="20">'


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data,
        lambda data: data.replace(FIRST_EDGE, b"\n<!--" + FIRST_EDGE).replace(b"</edge>", b"</edge>-->", 1),
        lambda data: data.replace(FIRST_EDGE, b"<!--" + FIRST_EDGE).replace(b"\n</graph>", b"-->\n</graph>"),
        lambda data: data.replace(b"</edge>", b"</edge><!--", 1).replace(b"\n</graph>", b"--></graph>"),
        lambda data: data.replace(b"</edge>", b'</edge><edge source="50" target="11"/>', 1),
        lambda data: data.replace(b"</edge>", b'</edge>\n<node id="60"/>', 1),
        lambda data: data.replace(b'target="20">', b'target="20" directed="false">', 1),
        lambda data: data.replace(b'target="20">', b'target="&#50;0">', 1),
        lambda data: data.replace(b'"directed"', b'"undirected"'),
    ],
)
def test_line_oriented_parser_matches_general_parser(pathway, read_pathway, edit):
    edited = edit(to_graphml(pathway))
    assert to_comparable(read_pathway(edited)) == to_comparable(read_pathway(edited.replace(b"\n", b"")))


def test_plain_graph_has_no_packed_copy(pathway):
    assert b"<!--" not in to_graphml(pathway) and b"packed" not in to_graphml(pathway)


def test_edited_triangulation_is_rejected(chordal, get_read_error):
    edited = to_graphml(chordal).replace(b'source="11" target="20"', b'source="20" target="20"')
    assert get_read_error(edited).cause == GraphCause.EDITED_TRIANGULATION


def test_newer_format_version_is_rejected(pathway, get_read_error):
    graph = to_networkx(pathway)
    graph.graph["format_version"] = 3
    error = get_read_error("\n".join(nx.generate_graphml(graph)))
    assert (error.cause, error.details) == (GraphCause.NEWER_FORMAT, {"version": "3"})


@pytest.mark.parametrize("text", ["=1+1", "<script>", "../x", "a'b", 'a"&b', "-->", "β γ", "nan", "007"])
def test_special_characters_are_escaped_in_content_and_file_names(tmp_path, text):
    original = from_networkx(nx.DiGraph([(text, "B")], title=text), text)
    write_files(tmp_path / "out", serialise_graphs([original]), "kegg-to-graph")
    (file,) = tmp_path.rglob("*.graphml")
    assert file.parent == tmp_path / "out"
    assert set(file.stem).isdisjoint("/<>'\"=& ")
    graph = nx.read_graphml(file)
    assert (graph.graph["title"], list(graph.edges)) == (text, [(text, "B")])
    assert to_comparable(read_pathways(file)[0]) == to_comparable(original)


def test_distinct_ids_give_distinct_file_stems():
    stems = [
        make_file_stem(pathway_id) for pathway_id in ("a_b", "a/b", "a b", "a" * 300, "a" * 301, ".", "..")
    ]
    assert len(set(stems)) == len(stems)
    assert max(map(len, stems)) < 128


def test_id_defaults_to_file_stem_and_weight_to_one(read_pathway):
    pathway = read_pathway(build_graphml('<node id="C"/><edge source="A" target="B"/>'), "My set.graphml")
    assert (pathway.pathway_id, pathway.genes, get_arc_weights(pathway)) == (
        "My set",
        ("A", "B", "C"),
        {"A>B": 1},
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (build_graphml('<edge source="A" target="B"/>', edgedefault="undirected"), {"A>B": 1, "B>A": 1}),
        (
            build_graphml('<edge source="A" target="B" directed="false"/><edge source="B" target="C"/>'),
            {"A>B": 1, "B>A": 1, "B>C": 1},
        ),
        (
            build_graphml(
                '<edge source="A" target="B"><data key="w">-2.5</data></edge><edge source="B" target="C"/>',
                WEIGHT,
            ),
            {"A>B": -1, "B>C": 0},
        ),
        (
            build_graphml(
                '<edge source="A" target="B"/>', WEIGHT.replace("/>", "><default>-1</default></key>")
            ),
            {"A>B": -1},
        ),
        (
            build_graphml(
                '<node id="n0"><data key="k">ENTREZID:7</data></node><node id="n1"><data key="k">8.0</data>'
                '</node><edge source="n0" target="n1"/>',
                NAME,
            ),
            {"7>8": 1},
        ),
        (
            build_graphml(
                '<node id="25"><data key="k">ABL</data></node><edge source="25" target="25"/>',
                NAME,
            ),
            {"25>25": 1},
        ),
        (
            build_graphml(
                "".join(
                    f'<node id="{n}"><data key="SUID">{n}</data><data key="name">{name}</data></node>'
                    for n, name in ((72, "A"), (75, "B"))
                )
                + '<edge source="72" target="75"><data key="interaction">inhibits</data></edge>'
            ),
            {"A>B": -1},
        ),
        (
            build_graphml(
                '<node id="n0"><data key="g"><Shape><NodeLabel>A</NodeLabel></Shape></data></node>'
                '<edge source="n0" target="n0"/>',
                '<key id="g" for="node" yfiles.type="nodegraphics"/>',
            ),
            {"A>A": 1},
        ),
        (
            build_graphml('<node id="A"><graph><node id="B"/><edge source="B" target="A"/></graph></node>'),
            {"B>A": 1},
        ),
        (b'<graphml><graph><edge source="hsa:1" target="2"/></graph></graphml>', {"1>2": 1}),
    ],
    ids=[
        "undirected",
        "mixed",
        "weights",
        "default",
        "igraph",
        "named",
        "cytoscape",
        "yed",
        "nested",
        "bare",
    ],
)
def test_third_party_graphml_is_parsed(read_pathway, content, expected):
    assert get_arc_weights(read_pathway(content)) == expected


@pytest.mark.parametrize(
    ("content", "cause", "details"),
    [
        (build_graphml('<edge source="A"/>'), GraphCause.MISSING_ENDPOINT, {}),
        (build_graphml("<hyperedge/>"), GraphCause.HYPEREDGE, {}),
        (
            build_graphml('<edge source="A" target="B"><data key="w">big</data></edge>', WEIGHT),
            GraphCause.INVALID_WEIGHT,
            {"value": "big"},
        ),
        (
            build_graphml('<node id="n0"><data key="k">A</data></node><node id="n1"/>', NAME),
            GraphCause.UNNAMED_NODES,
            {"nodes": ["n1"]},
        ),
        (build_graphml(""), GraphCause.NO_GENES, {}),
        (b"<graphml/>", GraphCause.NO_GRAPH, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_graphml_is_rejected(get_read_error, content, cause, details):
    error = get_read_error(content)
    assert error.cause == cause
    assert details.items() <= error.details.items()


def test_empty_gene_id_is_rejected(get_read_error):
    assert "gene ID is empty" in str(get_read_error(build_graphml('<node id=""/>')))


def test_gene_limit_is_enforced(get_read_error):
    error = get_read_error(build_graphml("".join(f'<node id="g{number}"/>' for number in range(30_001))))
    assert "30,000 genes, the limit" in str(error)


def test_multigraphs_and_undirected_graphs_are_converted():
    graph = nx.MultiDiGraph(name="mine")
    graph.add_edges_from(
        [(1, 2, {"weight": 1}), (1, 2, {"weight": -1}), (2, 3.0, {"weight": np.float32(-1)})]
    )
    graph.add_edge(3, 1, weight=0.2, subtypes=["activation", "binding"])
    pathway = from_networkx(graph)
    assert (pathway.pathway_id, get_arc_weights(pathway)) == ("mine", {"1>2": 0, "2>3": -1, "3>1": 1})
    assert pathway.subtypes[-1] == "activation,binding"
    assert get_arc_weights(from_networkx(nx.Graph([("A", "B")]), "x")) == {"A>B": 1, "B>A": 1}
    with pytest.raises(InputError) as caught:
        from_networkx(nx.Graph([("A", "B")]))
    assert caught.value.cause == GraphCause.UNNAMED_GRAPH


def test_reading_graphml_imports_no_heavy_library(small):
    script = (
        "import pathlib, sys; from pathsource.graphs.file_sources import read_pathways;"
        "count = len(read_pathways(pathlib.Path(sys.argv[1])));"
        "print(count, {'pandas', 'networkx', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, small / "graphs"], text=True) == "5 set()\n"
