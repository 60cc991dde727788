import csv
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import igraph
import matplotlib
import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest
from lxml import etree
from matplotlib.image import imread

from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.formats.graphml import serialise_graphs
from pathsource.io.output import write_files
from pathsource.pipeline.result_files import serialise_result
from pathsource.report.exports.pdf_summary import render_summary_pdf
from pathsource.report.exports.summary_files import serialise_summary
from pathsource.report.figures.catalogue import FIGURES as FIGURE_KINDS
from pathsource.report.figures.catalogue import SUMMARY_FIGURES
from pathsource.report.figures.palette import LEVELS
from pathsource.summary.combine import build_summary
from pathsource.summary.tables import SUMMARY_TABLES
from tests.report import hostile
from tests.studies import ROOT
from tests.summary.result_factories import GRAPHS, TABLES, make_both_results, make_result

# The others require more than two levels, or regulators.
FIGURES = FIGURE_KINDS.keys() - {"trends", "mechanism", "regulators"}


def extract_graphml_files(files):
    with zipfile.ZipFile(io.BytesIO(files["networks.zip"])) as archive:
        archived = {name: archive.read(name) for name in archive.namelist()}
    return archived | {name: data for name, data in files.items() if name.endswith(".graphml")}


def write_results(directory, results):
    for index, result in enumerate(results):
        write_files(directory / f"part{index}.zip", serialise_result(result), "sem-gsa")
    return [directory / f"part{index}.zip" for index in range(len(results))]


def test_output_files_and_columns_are_complete_and_documented(files):
    top_level = {name for name in files if not name.startswith("figures/")}
    tables = ("pathways", "genes", "modules", "left_out", "regulators", "causal_paths", "comparison")
    assert top_level == {
        *(f"{table}.{extension}" for table in tables for extension in ("parquet", "tsv")),
        *("report.html", "pathway_genes.parquet", "source_union.graphml", "steiner.graphml", "networks.zip"),
        *("cytoscape_style.xml", "pathsource_mqc.json", "summary.pdf"),
    }
    assert files.keys() - top_level == {
        f"figures/{name}.{kind}" for name in FIGURES for kind in ("png", "svg")
    }
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("outputs.md", "report.md"))
    documented = set(re.findall("`([^`\n]+)`", pages))
    schemas = [
        *SUMMARY_TABLES.values(),
        *(schema for tables in TABLES.values() for schema in tables.values()),
    ]
    columns = {name for schema in schemas for name in schema.names}
    prefixed = {f"{method}_{name}" for method, tables in TABLES.items() for name in tables["pathways"].names}
    assert (top_level | {*FIGURE_KINDS, *SUMMARY_FIGURES} | columns - prefixed) - documented == set()


def test_parquet_files_record_each_analysis(files):
    provenance = json.loads(pq.read_table(io.BytesIO(files["genes.parquet"])).schema.metadata[b"pathsource"])
    assert [(analysis["method"], analysis["options"]["seed"]) for analysis in provenance["analyses"]] == [
        ("semgsa", 0),
        ("sourceset", 0),
    ]


def test_png_and_svg_have_equal_point_positions(files):
    svg = etree.fromstring(files["figures/pca.svg"])
    pixels = imread(io.BytesIO(files["figures/pca.png"]))
    assert pixels.shape[1::-1] == tuple(2 * int(length) for length in svg.get("viewBox").split()[2:])
    points = [
        element for element in svg.iterfind(".//{*}use") if f"fill: {LEVELS[1]}" in element.get("style")
    ]
    assert len(points) == 10
    for point in points:
        colour = pixels[round(2 * float(point.get("y"))), round(2 * float(point.get("x"))), :3]
        np.testing.assert_allclose(255 * colour, list(bytes.fromhex(LEVELS[1][1:])), atol=45)


def test_output_is_independent_of_matplotlib_rcparams(files):
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.family": "serif"}):
        assert dict(serialise_summary(build_summary(make_both_results(), GRAPHS))) == files


@pytest.mark.integration
def test_pdf_is_a4_and_contains_each_contrasts_findings_as_literal_text(hostile_files):
    def run_poppler(*command):
        return subprocess.run(
            command, input=hostile_files["summary.pdf"], capture_output=True, check=True
        ).stdout.decode()

    assert re.search(r"Page size: +595 x 842", run_poppler("pdfinfo", "-"))
    text = " ".join(run_poppler("pdftotext", "-", "-").split())
    for expected in (
        "T compared with C, (two)",
        "2 of 2 pathways stand out",
        "No source can be named",
        "$\\frac{$",
    ):
        assert expected in text
    assert hostile.MARKUP in text
    assert "▲ up" in text  # outside Latin-1


@pytest.mark.integration
def test_pdf_keeps_a_non_latin_caution_that_is_longer_than_a_page():
    result = make_result("semgsa")
    provenance = result.provenance | {"cautions": ["\x01 <b>TGF-β 🧬 " + "Путь " * 2000]}
    pdf = render_summary_pdf(build_summary([replace(result, provenance=provenance)]), [{}], {})
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    assert "<b>TGF-β".encode() in text
    assert text.count("Путь".encode()) == 2000


def test_output_is_independent_of_worker_count(files):
    assert dict(serialise_summary(build_summary(make_both_results(), GRAPHS), threads=2)) == files


def test_graphml_has_the_attributes_that_the_cytoscape_style_maps(files):
    graphs = {name: nx.parse_graphml(data) for name, data in extract_graphml_files(files).items()}
    assert "p4.graphml" not in graphs  # it has no arcs
    node = graphs["p1.graphml"].nodes["a"]
    assert (node["label"], node["role"], node["mark"], node["is_deg"], node["log_fc"]) == (
        "A",
        "primary",
        "core",
        True,
        1,
    )
    assert graphs["p2.graphml"].nodes["z"]["label"] == "z"
    assert graphs["source_union.graphml"].nodes["a"]["n_primary"] == 2
    assert graphs["steiner.graphml"].nodes["b"]["deg_rank"] == 2
    mapped = set(etree.fromstring(files["cytoscape_style.xml"]).xpath("//node//@attributeName"))
    assert mapped == {"label", "log_fc", "mark"}
    assert all(mapped <= graphs[name].nodes["a"].keys() for name in ("p1.graphml", "steiner.graphml"))


def test_steiner_graphml_is_readable_as_a_pathway(files, tmp_path):
    (tmp_path / "steiner.graphml").write_bytes(files["steiner.graphml"])
    [tree] = read_pathways(tmp_path / "steiner.graphml")
    assert (tree.pathway_id, tree.genes, tree.select_arcs("direct").sum()) == ("steiner", tuple("abefg"), 4)


def test_hostile_names_load_in_networkx_and_igraph(hostile_files, tmp_path):
    graphs = extract_graphml_files(hostile_files)
    assert len(graphs) == 8
    for data in graphs.values():
        (tmp_path / "graph.xml").write_bytes(data)
        graph = nx.parse_graphml(data)
        igraph_graph = igraph.Graph.Read_GraphML(str(tmp_path / "graph.xml"))
        assert graph.nodes["__proto__"]["label"] == hostile.MARKUP
        assert hostile.MARKUP in igraph_graph.vs["label"]
        assert (igraph_graph.vcount(), igraph_graph.ecount()) == (len(graph), graph.number_of_edges())


def test_hostile_names_are_escaped_in_paths_formulas_and_markup(hostile_files):
    for name in [*hostile_files, *extract_graphml_files(hostile_files)]:
        assert re.fullmatch(r"(\w[\w~]*/)?\w[\w.~]*", name)
    for name in ("pathways.tsv", "genes.tsv", "modules.tsv"):
        cells = [
            cell for row in csv.reader(io.StringIO(hostile_files[name].decode()), "excel-tab") for cell in row
        ]
        assert any(cell.startswith("'" + hostile.FORMULA) for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    figures = [etree.fromstring(data) for name, data in hostile_files.items() if name.endswith(".svg")]
    assert len(figures) == 2 * len(FIGURES)
    tags = {etree.QName(element).localname for figure in figures for element in figure.iterdescendants()}
    assert tags <= {"a", "clipPath", "defs", "g", "image", "path", "rect", "text", "use"}
    assert any(hostile.SYMBOLS["a/b"] in figure.itertext() for figure in figures)
    assert b"<" not in hostile_files["pathsource_mqc.json"]


def test_output_is_independent_of_sharding_input_order_and_hash_seed(files, tmp_path):
    write_files(tmp_path / "graphs", serialise_graphs(GRAPHS), "kegg-to-graph")
    result_files = write_results(
        tmp_path, [result for index in (3, 1, 2) for result in make_both_results(shard=(index, 3))[::-1]]
    )
    command = ["combine-results", *result_files, "--graphs", tmp_path / "graphs", "--out", tmp_path / "out"]
    subprocess.run(
        [sys.executable, "-m", "pathsource", *command], check=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert [name for name, data in files.items() if (tmp_path / "out" / name).read_bytes() != data] == []


def test_networks_are_omitted_with_a_warning_without_graphs(cli, tmp_path):
    outcome = cli(
        "combine-results", *write_results(tmp_path, [make_result("semgsa")]), "--out", tmp_path / "out"
    )
    assert "without --graphs" in outcome.err
    assert "was not given <code>--graphs" in (tmp_path / "out/report.html").read_text()
    assert not list((tmp_path / "out").glob("*.graphml"))


def test_missing_shard_error_names_the_input_and_writes_no_output(cli, tmp_path):
    result_files = write_results(tmp_path, [make_result("semgsa", shard=(1, 2))])
    outcome = cli("combine-results", *result_files, "--out", tmp_path / "out", code=1)
    assert re.search(r"2/2.*part0\.zip", outcome.err)
    assert not (tmp_path / "out").exists()


@pytest.mark.integration
def test_multiqc_reads_the_summary(hostile_files, tmp_path):
    write_files(tmp_path / "results", hostile_files.items(), "combine-results")
    command = [sys.executable, "-m", "multiqc", "results", "--strict", "--no-version-check", "--no-ai"]
    subprocess.run(command, check=True, cwd=tmp_path)
    table = json.loads((tmp_path / "multiqc_data/multiqc_data.json").read_text())["report_saved_raw_data"]
    [rows] = [rows for name, rows in table.items() if "pathsource" in name]
    assert len(rows) == 2
    assert (rows["two"]["semgsa_significant"], rows["two"]["with_primary_genes"]) == (2, 2)
    assert "<img src=x" not in (tmp_path / "multiqc_report.html").read_text()
