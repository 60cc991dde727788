"""Tests of the page's tables, maps, downloads and print layout in Chromium."""

import csv
import io
import subprocess
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from lxml import etree
from matplotlib.image import imread
from playwright.sync_api import expect

from pathsource.report.exports.summary_files import serialise_summary
from pathsource.summary.combine import build_summary
from tests.report import designs, hostile
from tests.report.browsing import (
    LAPTOP_WIDTH,
    PHONE_WIDTH,
    assert_no_overlap_or_overflow,
    download_file,
    locate_section,
    open_page,
    write_report,
)
from tests.report.reading import render_page
from tests.summary.result_factories import make_both_results, make_chain

pytestmark = pytest.mark.integration


def locate_links(table):
    return table.locator("td a")


def count_figures(report):
    return len(list(report.with_name("figures").glob("*.svg")))


def print_page(page):
    """Print `page` to an A4 PDF, and return the text of each PDF page."""
    command = ["pdftotext", "-raw", "-", "-"]
    text = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True).stdout
    return text.decode().split("\f")[:-1]


def assert_all_rows_print(page):
    rows = page.locator("main tbody tr:visible").all_inner_texts()
    text = "".join("".join(print_page(page)).split())
    assert rows
    assert [row for row in rows if "".join(row.split()) not in text] == []


@pytest.fixture
def close_values(tmp_path):
    """Write a report whose genes have unsorted, nearly equal fold changes and overlapping symbols."""
    graphs = [
        make_chain(
            "hsa00001",
            "abcde",
            symbols=dict(
                zip("abcde", ["TP53BP1", "ATP53", "TP53", "A_very_long_symbol_2", "E"], strict=True)
            ),
        )
    ]
    summary = build_summary(make_both_results(graphs, p_values={"hsa00001": 0.01}, primary={}), graphs)
    [comparison] = summary.comparisons
    changes = {"a": 0.9552, "b": 0.9551, "c": 0.9553, "d": 0.0, "e": -5.0}
    comparison = replace(
        comparison, genes=comparison.genes.assign(log_fc=comparison.genes["gene_id"].map(changes))
    )
    return write_report(tmp_path, render_page(replace(summary, comparisons=(comparison,))))


@pytest.mark.parametrize("width", [LAPTOP_WIDTH, PHONE_WIDTH])
def test_tables_sort_filter_and_open_pathway_and_gene_dialogs(browser, demo, width):
    with open_page(browser, demo.as_uri(), width) as page:
        assert_no_overlap_or_overflow(page)
        pathways = locate_section(page, "pathways")
        genes = locate_section(page, "genes")
        table = pd.read_parquet(demo.with_name("pathways.parquet"))
        for ascending in (True, False):
            pathways.get_by_role("button", name="FDR: changed").click()
            expect(locate_links(pathways)).to_have_text(
                table.sort_values(["q_value", "rank"], ascending=[ascending, True])["title"].tolist()
            )
        while genes.get_by_role("button", name="Show more").is_visible():
            genes.get_by_role("button", name="Show more").click()
        expect(locate_links(genes)).to_have_count(len(pd.read_parquet(demo.with_name("genes.parquet"))))
        pathways.get_by_role("searchbox").fill("suge2")
        expect(locate_links(pathways)).to_have_text(["Sugar breakdown"])

        locate_links(pathways).click()
        expect(page.locator("#dialog-title")).to_have_text("Sugar breakdown (demo90050)")
        expect(page.locator(".heatmap a").first).to_have_text("SUGE2")
        expect(page.locator(".map .core text")).to_have_text(["SUGE2"])
        assert_no_overlap_or_overflow(page)
        page.locator(".map a .core").click()
        expect(locate_links(page.locator("dialog"))).to_have_text(["Sugar breakdown"])
        page.get_by_role("button", name="Close").click()
        page.locator("[data-name=volcano] a", has_text="KINA1").click()
        expect(page.locator("#dialog-title")).to_contain_text("KINA1")


def test_static_page_has_the_same_cells_and_figures_as_the_scripted_page(browser, demo):
    cells = []
    for is_scripted in (False, True):
        with open_page(browser, demo.as_uri(), java_script_enabled=is_scripted) as page:
            cells.append(
                [
                    locate_section(page, name).locator("tr:nth-child(-n+15) td").all_inner_texts()
                    for name in ("pathways", "genes")
                ]
            )
            assert page.locator("figure svg:visible").count() == count_figures(demo)
            assert (
                page.locator("input[type=search]:visible").count()
                == page.locator(".table-view").count() * is_scripted
            )
    assert cells[0] == cells[1]
    assert all(len(table_cells) > 100 for table_cells in cells[0])


def test_search_lists_exact_matches_first_until_a_sort_order_is_chosen(browser, close_values, get_url):
    with open_page(browser, get_url(close_values)) as page:
        for container in ("main", "dialog"):
            genes = page.locator(f"{container} .table-view").first
            genes.get_by_role("searchbox").fill("tp53")
            expect(locate_links(genes)).to_have_text(["TP53", "TP53BP1", "ATP53"])
            genes.get_by_role("searchbox").fill("")
            genes.get_by_role("button", name="log2 FC").click()
            expect(locate_links(genes)).to_have_text(
                ["TP53", "TP53BP1", "ATP53", "A_very_long_symbol_2", "E"]
            )
            expect(genes.get_by_text("+0.96")).to_have_count(3)
            genes.get_by_role("button", name="log2 FC").click()
            genes.get_by_role("searchbox").fill("tp53")
            expect(locate_links(genes)).to_have_text(["ATP53", "TP53BP1", "TP53"])
            page.evaluate("location.hash = 'pathway=hsa00001'")


def test_map_and_kegg_link_are_coloured_by_fold_change_by_default(browser, close_values, get_url):
    """Use gene e, whose fold change is negative and whose conditional effect is positive."""
    with open_page(browser, f"{get_url(close_values)}#pathway=hsa00001") as page:
        box = page.locator(".map a[href$='gene=e'] rect")
        expect(box).to_have_attribute("fill", "#3f9bd8")
        expect(page.locator(".map")).to_contain_text("higher in T than in C")
        expect(page.locator(".map a[href$='gene=d'] text")).to_have_text("A_very_long_symbol_2")
        link = urlsplit(page.get_by_role("link", name="KEGG").get_attribute("href"))
        page.get_by_label("Colour by").select_option("effect, given parents")
        expect(box).not_to_have_attribute("fill", "#3f9bd8")
        expect(page.locator(".map")).not_to_contain_text("higher in")
    query = parse_qs(link.query)
    assert (link.netloc, query["map"]) == ("www.kegg.jp", ["hsa00001"])
    assert {"d #f7f7f7,black", "e #3f9bd8,black"} <= set(query["multi_query"][0].split("\n"))


@pytest.mark.parametrize("name", ["pathways", "genes"])
def test_tsv_export_contains_all_rows_despite_a_filter(browser, demo, get_url, name):
    with open_page(browser, get_url(demo)) as page:
        locate_section(page, name).get_by_role("searchbox").fill("kina1")
        data = download_file(page, locate_section(page, name).get_by_role("button", name="Save TSV"))
    actual, expected = (
        pd.read_csv(source, sep="\t") for source in (io.BytesIO(data), demo.with_name(f"{name}.tsv"))
    )
    expected = expected.assign(**pd.read_parquet(demo.with_name(f"{name}.parquet")).select_dtypes(float))
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-6, atol=0)


def test_every_figure_and_map_exports_as_svg_and_png(browser, demo, get_url):
    with open_page(browser, get_url(demo)) as page:
        for container, count in (("main", count_figures(demo)), ("dialog", 2)):
            figures = page.locator(f"{container} figure")
            expect(figures).to_have_count(count)
            for figure in figures.all():
                svg = etree.fromstring(download_file(page, figure.get_by_role("button", name="Save SVG")))
                assert [element.text for element in svg.iterfind(".//{*}text")] == figure.locator(
                    "text"
                ).all_text_contents()
                pixels = imread(
                    io.BytesIO(download_file(page, figure.get_by_role("button", name="Save PNG")))
                )
                assert pixels.shape[1] == int(3 * float(svg.get("width")))
                assert 0.5 < pixels[..., :3].mean() < 0.995
            page.evaluate("location.hash = 'pathway=demo90050'")


def test_printed_page_has_every_column_and_prints_a_dialog_once(browser, demo, get_url):
    with open_page(browser, get_url(demo)) as page:
        assert_all_rows_print(page)
        page.evaluate("location.hash = 'pathway=demo90050'")
        expect(page.locator(".map")).to_be_visible()
        text = "".join(print_page(page))
        assert text.count("Sugar breakdown") == 1
        assert "Measured genes" in text
        assert "Which pathways changed" not in text


@pytest.mark.parametrize("width", [LAPTOP_WIDTH, PHONE_WIDTH])
def test_hostile_names_are_escaped_in_each_contrast(browser, hostile_files, tmp_path, width):
    with open_page(
        browser, write_report(tmp_path, hostile_files["report.html"].decode()).as_uri(), width
    ) as page:
        for contrast in hostile.CONTRASTS:
            page.locator("#contrast-select").select_option(label=contrast)
            expect(page.locator("h1:visible")).to_contain_text(contrast)
            assert_no_overlap_or_overflow(page)
        data = download_file(page, locate_section(page, "genes").get_by_role("button", name="Save TSV"))
        cells = {cell for row in csv.reader(io.StringIO(data.decode()), "excel-tab") for cell in row}
        assert {hostile.MARKUP, "'" + hostile.FORMULA} <= cells
        locate_links(locate_section(page, "contrasts")).first.click()
        expect(page.locator("#dialog-title")).to_have_text(f"{hostile.MARKUP} ({hostile.PATH})")
        assert_no_overlap_or_overflow(page)
        page.locator("dialog td a", has_text="onerror").click()
        expect(page.locator("#dialog-title")).to_have_text(f"{hostile.MARKUP} (__proto__)")
        assert page.locator("img").count() == 0


@pytest.mark.parametrize("design", ["dose", "factor", "interaction"])
def test_pathway_dialog_plots_level_means(browser, tmp_path, design):
    summary = designs.analyse_design(design)
    file = write_report(tmp_path, dict(serialise_summary(summary))["report.html"].decode())
    with open_page(browser, f"{file.as_uri()}#pathway=w0") as page:
        means = summary["pathways"].set_index("pathway_id").loc["w0", "level_means"]
        actual = [float(text.replace("−", "-")) for text in page.locator(".trend .bold").all_text_contents()]
        assert actual == pytest.approx(means, abs=0.0051)
        expect(page.locator(".map")).to_contain_text("FDR" if design == "factor" else "log fold change")
        assert_no_overlap_or_overflow(page)


def test_leukaemia_report_on_human_kegg_is_small_and_marks_abl1_as_core(browser, shared, tmp_path, cli):
    study = shared / "data/studies/all_leukemia"
    cli(
        *("run", "--kgml", shared / "data/kgml/hsa.zip"),
        *("--gene-names", shared / "data/kegg-replies/list_hsa.tsv"),
        *("--expression", study / "expression.tsv.gz", "--samples", study / "samples.tsv"),
        *("--reference", "NEG", "--out", tmp_path),
    )
    assert (tmp_path / "report.html").stat().st_size < 3e6
    with open_page(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator(".gene-findings .name[href$='gene=25']")).to_be_in_viewport()
        pathway_links = page.locator(".gene-findings li", has_text="ABL1").first.locator(".gene-pathways")
        expect(pathway_links.get_by_role("link", name="Chronic myeloid leukemia")).to_be_in_viewport()
        assert_all_rows_print(page)
        for pathway_id in ("hsa05200", "hsa00230", "hsa05220"):
            locate_section(page, "pathways").get_by_role("searchbox").fill(pathway_id)
            locate_links(locate_section(page, "pathways")).click()
            expect(page.locator("#dialog-title")).to_contain_text(pathway_id)
            assert_no_overlap_or_overflow(page)
            page.keyboard.press("Escape")
        assert "ABL1" in page.locator(".map .core text").all_text_contents()
