"""Tests in Chromium that the first screen, the methods text and the diagrams agree with the results."""

import io
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pathsource
from pathsource.core.pathway import Citation
from pathsource.report.exports.summary_files import serialise_summary
from pathsource.report.figures.palette import INHIBITION
from pathsource.report.html import page_data
from pathsource.summary.combine import build_summary
from tests.report import designs, regulated_study
from tests.report.browsing import (
    assert_no_overlap_or_overflow,
    download_file,
    locate_section,
    open_page,
    write_report,
)
from tests.report.reading import render_page
from tests.summary.result_factories import GRAPHS, make_both_results, make_chain

pytestmark = pytest.mark.integration

# Returns the smallest distance between an inhibition bar's ends and a gene's box.
MEASURE_BAR_CLEARANCE_JS = """() => Math.min(...
[...document.querySelectorAll(".map .inhibition")].flatMap(arc => {
  const ends = [0, 8].map(offset => arc.getPointAtLength(arc.getTotalLength() - offset + 0.01));
  return [...document.querySelectorAll(".map .plot-area rect")].map(box => box.getBBox()).flatMap(box =>
    ends.map(({x, y}) => Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height)));
}))"""


@pytest.fixture
def open_summary(browser, tmp_path):
    def open_report(summary, fragment="", has_figures=False):
        text = (
            dict(serialise_summary(summary))["report.html"].decode() if has_figures else render_page(summary)
        )
        return open_page(browser, write_report(tmp_path, text).as_uri() + fragment)

    return open_report


def update_provenance(results, **fields):
    return [replace(result, provenance=result.provenance | fields) for result in results]


def test_methods_text_of_two_against_two_gives_the_reason_and_no_credit_to_sourceset(open_summary):
    summary = regulated_study.analyse_gut(replicate_count=2)
    [status] = set(summary["pathways"]["sourceset_status"])
    with open_summary(summary) as page:
        methods = page.locator(".methods").inner_text()
        assert status in methods
        assert methods.replace(status, "").count("SourceSet") == 1
        assert "Salviato" not in locate_section(page, "methods").inner_text()
        assert "SourceSet" not in page.locator(".gene-findings").inner_text()


def test_methods_text_credits_each_source_for_its_role_and_has_no_log_lines(open_summary):
    sources = [
        Citation("Wiki", "7", "a1", "CC0", "A et al.").to_record(),
        Citation("HGNC", "", "b2", "CC0", "B et al.", role="gene_names").to_record(),
    ]
    processing = {"values": "counts", "normalisation": "tmm", "count_filter": [10, 4]}
    results = update_provenance(
        make_both_results(), sources=sources, processing=processing, notes=["Summed 'ENSG1' and 9 more."]
    )
    with open_summary(build_summary(results, GRAPHS)) as page:
        methods = page.locator(".methods").inner_text()
    sentences = methods.split(". ")
    assert ["Pathways" in sentence for sentence in sentences if "HGNC" in sentence] == [False]
    assert "Pathways came from Wiki (7)." in methods
    assert re.search("TMM.* 10 reads.* 4 samples", methods)
    assert "ENSG1" not in methods


def test_demo_is_not_credited_to_kegg(browser, demo):
    with open_page(browser, demo.as_uri()) as page:
        expect(locate_section(page, "methods")).to_contain_text("our own graphs")
        expect(locate_section(page, "methods")).not_to_contain_text("KEGG")


def test_each_network_is_recorded_with_its_checksum(open_summary):
    summary = regulated_study.analyse_gut()
    networks = summary.comparisons[0].results["regulators"].provenance["networks"]
    with open_summary(summary) as page:
        for role in ("regulons", "signalling"):
            entry = locate_section(page, "methods").locator("li", has_text=f"for {role}")
            expect(entry).to_contain_text(f"Checksum: {networks[role]['checksum']}")


@pytest.mark.parametrize("has_symbols", [False, True])
def test_numeric_ids_get_a_caution_that_names_the_option(open_summary, has_symbols):
    genes = ["25", "4082", "7525", "11", "12"]
    graphs = [make_chain("p1", genes, symbols={gene: f"S{gene}" for gene in genes if has_symbols})]
    with open_summary(build_summary(make_both_results(graphs, primary={}), graphs)) as page:
        expect(page.locator("ul.cautions", has_text="--gene-names")).to_have_count(0 if has_symbols else 1)


def test_every_pathway_that_stands_out_is_visible_and_group_members_have_ranks(open_summary):
    """Use 12 distinct pathways and one duplicate, so that some are folded and some exceed the list."""
    graphs = [make_chain(f"p{index:02}", [f"{letter}{index}" for letter in "abcde"]) for index in range(12)]
    graphs.append(make_chain("p12", graphs[0].genes))
    p_values = {graph.pathway_id: 1e-6 * (1 + index) for index, graph in enumerate(graphs)}
    summary = build_summary(make_both_results(graphs, p_values=p_values, primary={}), graphs)
    with open_summary(summary) as page:
        section = page.locator(".pathway-findings")
        expect(section.locator(".headline b")).to_contain_text("13 of 13")
        assert sorted(section.locator("a:visible").all_inner_texts()) == [graph.title for graph in graphs]
        section.locator("summary").click()
        expect(section.locator("details li")).to_have_text(["13. Pathway p12 (stands out)"])


def test_first_screen_and_table_use_the_same_standings(open_summary):
    summary = build_summary(make_both_results(), GRAPHS)
    with open_summary(summary) as page:
        standings = page.locator(".pathway-findings .standing").all_inner_texts()
        cells = locate_section(page, "pathways").locator("td:nth-child(3)").all_inner_texts()
    assert [text.partition(" (")[0] for text in standings] == cells[:3] == ["stands out"] * 2 + ["neither"]
    assert ["other genes" in text for text in standings] == [True, True, False]


def test_search_finds_every_tested_gene_by_symbol_or_input_id(open_summary):
    """Use G399, which is in no pathway."""
    expression = designs.simulate_expression()
    id_map = pd.DataFrame({"id": "ENSG" + expression.index.str[1:].str.zfill(11), "gene": expression.index})
    summary = pathsource.run(
        graphs=designs.GRAPHS,
        expression=expression.set_axis(id_map["id"].tolist()),
        id_map=id_map,
        samples=designs.SAMPLES,
        methods=["sem-gsa"],
        **designs.DESIGNS["pairs"],
    )
    with open_summary(summary) as page:
        genes = locate_section(page, "genes")
        for query, expected in (("g399", "G399"), ("ENSG00000000399", "G399"), ("ENSG00000000003", "G3")):
            genes.get_by_role("searchbox").fill(query)
            expect(genes.locator("td a")).to_have_text([expected])
        genes.locator("td a").click()
        expect(page.locator("dialog")).to_contain_text("ENSG00000000003")


def test_pca_names_every_sample_nearest_to_its_own_point(open_summary):
    """Use four pairs with long names, three of them on nearly the same line."""
    names = [f"SRR10395{index:02}" for index in range(8)]
    points = np.array([(-26, -10), (12, -6), (-13, -8), (26, -5), (-21, 29), (15, 34), (-18, -19), (26, -15)])
    result = make_both_results()[0]
    samples = result.tables["samples"]
    rows = [
        row | {"sample": name, "pc1": x, "pc2": y, "covariates": [("line", str(index // 2))]}
        for index, (row, name, (x, y)) in enumerate(
            zip(samples.to_pylist(), names, points.tolist(), strict=False)
        )
    ]
    tables = result.tables | {
        "samples": samples.from_pylist(rows, samples.schema),
        "gene_values": result.tables["gene_values"].slice(0, 0),
    }
    with open_summary(build_summary([replace(result, tables=tables)]), has_figures=True) as page:
        links = page.locator("[data-name=pca] svg a")
        boxes = {
            (link.locator("title").text_content(), bool(link.locator("text").count())): link.bounding_box()
            for link in links.all()
        }
    assert set(boxes) == set(product(names, (False, True)))
    for name, other in product(names, names):
        label, point = boxes[name, True], boxes[other, False]
        gaps = [
            abs(label[axis] + label[size] / 2 - point[axis] - point[size] / 2) - label[size] / 2
            for axis, size in (("x", "width"), ("y", "height"))
        ]
        assert name == other or max(gaps) > 15


def test_inhibition_bars_are_clear_of_the_boxes(open_summary):
    positions = {"a": (0, 0), "b": (150, 0), "c": (150, 80), "d": (40, 150), "e": (0, 70)}
    chain = make_chain("p1", "abcde", positions=positions)
    graphs = [replace(chain, weights=-chain.weights)]
    with open_summary(build_summary(make_both_results(graphs), graphs), "#pathway=p1") as page:
        expect(page.locator(".map .inhibition")).to_have_count(4)
        assert page.evaluate(MEASURE_BAR_CLEARANCE_JS) >= 3


@pytest.mark.parametrize("sign", [1, -1])
def test_steiner_tree_draws_a_head_and_the_sign_of_each_arc(open_summary, sign):
    graphs = [replace(graph, weights=sign * graph.weights) for graph in GRAPHS]
    summary = build_summary(make_both_results(graphs), graphs)
    arc_count = len(summary.comparisons[0].networks["steiner"].graph.arcs)
    with open_summary(summary, has_figures=True) as page:
        lines, heads = page.locator("[data-name=steiner] g[id^=PathCollection]").all()
        assert lines.locator("path").count() == heads.locator("path").count() == arc_count > 0
        assert (INHIBITION in heads.inner_html()) == (sign < 0)


def test_first_screen_leads_to_the_mechanism_and_a_regulators_targets(open_summary):
    summary = regulated_study.analyse_gut()
    with open_summary(summary, has_figures=True) as page:
        for kind in ("gene", "regulator", "pathway"):
            expect(page.locator(f".{kind}-findings .name").first).to_be_in_viewport()
        assert_no_overlap_or_overflow(page)
        page.locator("[data-name=mechanism] a", has_text="TF0").first.click()
        expect(page.locator("dialog")).to_contain_text(
            ", ".join(summary["regulators"]["leading_targets"][0][:3])
        )


def test_pathway_dialog_from_statistics_lists_its_genes_without_a_heatmap(open_summary):
    with open_summary(regulated_study.analyse_statistics(), "#pathway=w0") as page:
        expect(page.locator("dialog td a")).to_have_count(len(regulated_study.GRAPHS["w0"]))
        expect(page.locator("dialog .map")).to_be_visible()
        expect(page.locator("dialog .heatmap")).to_have_count(0)


@pytest.mark.parametrize(
    ("processing", "expected", "unexpected"),
    [
        ({"values": "methylation"}, "M-value difference", "fold change|transcripts|expressed"),
        ({"values": "log", "is_log2": False}, "log fold change", "log2"),
        ({"subject_model": "averaged", "subject": "donor", "subject_count": 20}, "20 subjects", "C samples"),
    ],
)
def test_text_follows_the_kind_of_values_and_units(open_summary, processing, expected, unexpected):
    summary = build_summary(update_provenance(make_both_results(), processing=processing), GRAPHS)
    with open_summary(summary) as page:
        expect(page.locator(".introduction")).to_contain_text(expected)
        assert not re.search(unexpected, page.locator("main").inner_text())


def test_large_page_omits_only_hidden_columns(open_summary, monkeypatch):
    summary = regulated_study.analyse_gut()
    cells, sizes = [], []
    for limit in (page_data._MAX_MEMBERSHIP_COUNT, 0):
        monkeypatch.setattr(page_data, "_MAX_MEMBERSHIP_COUNT", limit)
        with open_summary(summary, "#pathway=w0") as page:
            expect(page.locator("dialog .heatmap, dialog .map")).to_have_count(2)
            cells.append(page.locator("main td").all_text_contents())
            sizes.append(len(page.locator("#data").text_content()))
    assert cells[0] == cells[1]
    assert sizes[1] < sizes[0]


def test_regulator_table_lists_and_exports_every_regulator(open_summary):
    summary = regulated_study.analyse_gut()
    expected = summary["regulators"]
    with open_summary(summary) as page:
        section = locate_section(page, "regulators")
        section.get_by_role("button", name="Show more").click()
        expect(section.locator("td a")).to_have_text(expected["gene_id"].tolist())
        content = download_file(page, section.get_by_role("button", name="Save TSV"))
    actual = pd.read_csv(io.BytesIO(content), sep="\t")
    assert list(actual) == list(expected)
    np.testing.assert_allclose(actual["activity"], expected["activity"], rtol=1e-6)
