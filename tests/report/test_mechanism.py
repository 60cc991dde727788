"""Tests of the report's account of sources, regulators, sample scores and compared contrasts."""

import io
import json
import subprocess
import zipfile

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex

from pathsource import figures
from pathsource.report.exports.cytoscape import render_cytoscape_style, serialise_network
from pathsource.report.exports.multiqc import serialise_multiqc_table
from pathsource.report.exports.summary_files import serialise_summary
from pathsource.report.figures.layered_layout import compute_layered_layout
from pathsource.report.figures.palette import INHIBITION
from pathsource.report.findings.overview import build_sections
from tests.report import regulated_study
from tests.report.reading import extract_text, parse_page


def get_text_positions(figure):
    return {text.get_text(): text.get_position() for text in figure.axes[0].texts}


def test_sections_lead_from_the_source_through_regulators_to_pathways():
    summary = regulated_study.analyse_gut()
    genes, regulators, pathways = build_sections(summary.comparisons[0])
    assert (genes.kind, regulators.kind, pathways.kind) == ("gene", "regulator", "pathway")
    [source] = summary["genes"].query("is_likely_source")["gene_id"]
    assert [finding.id for finding in genes.findings if finding.is_emphasised] == [source]
    assert source in genes.headline
    [factor] = [finding for finding in genes.findings if finding.id == "TF0"]
    assert [link.id for link in factor.pathways] == ["w0"]
    first = regulators.findings[0]
    assert (first.name, first.direction, [link.name for link in first.similar]) == ("TF0", "up", ["TWIN"])
    activity = summary["regulators"]["activity"][0]
    assert f"TF0\u00a0{activity:+.1f}" in pathways.findings[0].evidence


def test_null_study_names_no_source_and_lists_the_smallest_p_values():
    summary = regulated_study.analyse_gut(effect=0.0)
    genes, regulators, _ = build_sections(summary.comparisons[0])
    assert not any(finding.is_emphasised for finding in genes.findings + regulators.findings)
    assert not any(finding.name in genes.headline for finding in genes.findings)
    expected = summary["genes"].nsmallest(len(genes.findings), "p_value")["gene_id"].tolist()
    assert [finding.id for finding in genes.findings] == expected


def test_mechanism_runs_from_cause_to_target_with_the_signs_of_its_arcs():
    figure = figures.mechanism(regulated_study.analyse_gut())
    positions = get_text_positions(figure)
    target_xs = [x for name, (x, _) in positions.items() if name in regulated_study.GENES[:20]]
    assert positions["REC"][0] < positions["KIN"][0] < positions["TF0"][0] < min(target_xs)
    lines, _ = (
        collection
        for collection in figure.axes[0].collections
        if isinstance(collection, PathCollection) and to_hex(collection.get_edgecolor()[0]) == INHIBITION
    )
    starts = [path.vertices[0] for path in lines.get_paths()]
    sources = {min(positions, key=lambda name: np.hypot(*(start - positions[name]))) for start in starts}
    assert sources - {"TF0"} == {"REC", "KIN"}


@given(st.integers(2, 20), st.integers(1, 40), st.integers(0, 1000))
def test_layered_layout_separates_boxes_and_points_acyclic_edges_right(node_count, edge_count, seed):
    graph = nx.gnm_random_graph(node_count, edge_count, seed, directed=True)
    centres = compute_layered_layout(graph, dict.fromkeys(graph, 40)).centres
    distances = np.abs(np.array(list(centres.values()))[:, None] - list(centres.values()))
    assert ((distances < (40, 18)).all(axis=2) == np.eye(node_count)).all()
    for source, target in graph.edges:
        assert centres[source][0] < centres[target][0] or nx.has_path(graph, target, source)


def test_cytoscape_style_maps_the_marks_and_signs_of_the_mechanism():
    summary = regulated_study.analyse_gut()
    graph = nx.parse_graphml(serialise_network(summary.comparisons[0].networks["mechanism"]))
    [source] = summary["genes"].query("is_likely_source")["gene_id"]
    assert (graph.nodes[source]["mark"], graph.edges["REC", "KIN"]["weight"]) == ("likely source", -1)
    style = etree.fromstring(render_cytoscape_style(summary))
    assert "likely source" in style.xpath("//*[@name='NODE_SHAPE']//@attributeValue")
    assert style.xpath("//*[@name='EDGE_TARGET_ARROW_SHAPE']//*[@attributeValue='-1']/@value") == ["T"]


def test_multiqc_table_has_the_source_and_the_significant_regulators():
    summaries = [regulated_study.analyse_gut(effect=effect) for effect in (2.0, 0.0)]
    [planted], [null] = (
        json.loads(serialise_multiqc_table(summary))["data"].values() for summary in summaries
    )
    assert (planted["top_genes"], planted["top_regulators"]) == (
        summaries[0]["genes"]["gene_id"][0],
        "TF0, TWIN",
    )
    assert (null["top_genes"], null["top_regulators"]) == ("none", "none")


@pytest.mark.integration
def test_pdf_answers_in_order_and_has_sharp_figures():
    pdf = dict(serialise_summary(regulated_study.analyse_gut()))["summary.pdf"]
    text, images = (
        subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()
        for command in (["pdftotext", "-layout", "-", "-"], ["pdfimages", "-list", "-"])
    )
    assert text.index("Where did") < text.index("Through which") < text.index("Which pathways")
    resolutions = [int(line.split()[12]) for line in images.splitlines() if line.split()[2:3] == ["image"]]
    assert len(resolutions) == 4
    assert min(resolutions) >= 230


def test_sample_score_heatmap_has_the_scores_of_the_leading_sets():
    summary = regulated_study.analyse_gut()
    figure = figures.sample_scores(summary)
    rows = dict(zip(get_text_positions(figure), figure.axes[0].images[0].get_array(), strict=False))
    samples = list(get_text_positions(figure))[-8:]
    assert samples == regulated_study.SAMPLES["sample"][:8].tolist()
    for label, table, name in (
        ("Way 0", "pathway_scores", "w0"),
        ("TF0 activity", "regulator_scores", "TF0"),
    ):
        expected = summary[table].set_index(summary[table].columns[0]).loc[name, samples]
        np.testing.assert_allclose(rows[label], expected.to_numpy(float))


@pytest.mark.parametrize(
    ("draw", "shared_name", "specific_name"),
    [(figures.pathway_comparison, "Way 0", "Way 1"), (figures.regulator_comparison, "TF0", "TF1")],
)
def test_comparison_heatmap_marks_shared_and_specific_responses(draw, shared_name, specific_name):
    figure = draw(regulated_study.analyse_tissues())
    positions = get_text_positions(figure)
    columns, rows = list(positions)[-3:], list(positions)[:-3]
    cells = {
        line.get_label(): {
            (
                min(rows, key=lambda name: abs(positions[name][1] - y)),
                min(columns, key=lambda name: abs(positions[name][0] - x)).rpartition(".")[2],
            )
            for x, y in line.get_xydata()
        }
        for line in figure.axes[0].lines
    }
    assert {tissue for name, tissue in cells["shared"] if name == shared_name} == {"gut", "liver", "lung"}
    assert {tissue for name, tissue in cells["specific"] if name == specific_name} == {"liver"}


def test_report_from_statistics_has_no_sample_figures_and_states_the_correlation():
    summary = regulated_study.analyse_statistics()
    files = dict(serialise_summary(summary))
    drawn = {name.removeprefix("figures/").removesuffix(".svg") for name in files if name.endswith(".svg")}
    assert {"mechanism", "regulators", "leading_pathways", "volcano"} <= drawn
    assert drawn.isdisjoint({"pca", "sample_scores", "heatmap", "steiner"})
    with zipfile.ZipFile(io.BytesIO(files["networks.zip"])) as archive:
        node = nx.parse_graphml(archive.read("w0.graphml")).nodes["G2"]
    assert node["log_fc"] == pytest.approx(summary["genes"].set_index("gene_id").loc["G2", "log_fc"])
    page = parse_page(summary)
    correlation = str(summary.comparisons[0].study.provenance["processing"]["fixed_correlation"])
    methods = extract_text(page, "//div[@class='methods']")
    assert correlation in extract_text(page, "//p[@class='introduction']")
    assert correlation in methods
    assert methods.count("needs samples") == 2
    assert "moderated" not in methods
