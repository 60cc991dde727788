"""Tests of the page's static HTML."""

import json
import re
from dataclasses import replace

import pyarrow as pa
import pytest
from lxml import html

import pathsource
from pathsource.report.formatting import format_value
from pathsource.report.html.maps import build_map_data
from pathsource.summary.combine import build_summary
from tests.report import designs, hostile
from tests.report.reading import decompress_json, extract_text, parse_page
from tests.summary.result_factories import GRAPHS, make_both_results, make_chain, make_result

FINDINGS = "//div[@class='findings']"
PATHWAY_FINDINGS = "//section[@class='pathway-findings']"
METHODS = "//div[@class='methods']"


def extract_names(page, section):
    return page.xpath(f"//section[@data-section='{section}']//td[@class='text']/a/text()")


def replace_provenance(results, **fields):
    return [replace(result, provenance=result.provenance | fields) for result in results]


@pytest.fixture(scope="module")
def page(files):
    return html.fromstring(files["report.html"].decode())


def test_findings_list_top_ranked_pathways_and_genes(page):
    assert extract_text(page, "//h1") == "T compared with C"
    assert "higher in T than in C" in extract_text(page, "//p[@class='introduction']")
    findings = extract_text(page, FINDINGS)
    assert "2 of 3 pathways stand out" in findings
    assert "1 Pathway p1 ▲ up +0.50 stands out (FDR 3.0e-6 against other genes). A↑, B↑, C↑" in findings
    assert re.search(r"3 Pathway p3 ▼ down \S+ neither \(FDR 0.60 against no change\)", findings)
    assert re.search(
        r"1 A ▲ log2 FC \+1.00 .*FDR 1.0e-4.* core in 2 of 2 .* Pathway p1; Pathway p2", findings
    )


def test_redundant_pathways_are_grouped_under_the_top_ranked_one():
    graphs = [make_chain("p1", "abcde"), make_chain("p2", "abcfg"), make_chain("p3", "hijkl")]
    page = parse_page(build_summary(make_both_results(graphs), graphs))
    assert page.xpath(f"{PATHWAY_FINDINGS}//a[@class='name']/text()") == ["Pathway p1", "Pathway p3"]
    assert extract_text(page, f"{PATHWAY_FINDINGS}//details") == "1 similar 2. Pathway p2 (stands out)"


def test_page_embeds_tables_figures_and_exclusions(page):
    assert extract_names(page, "pathways") == [f"Pathway p{number}" for number in (1, 2, 3, 4)]
    assert extract_names(page, "genes")[0] == "A"
    assert "z" in extract_names(page, "genes")
    assert len(page.xpath("//figure//svg")) == 10
    for expected in ("used as they are", "not itself a source set", "s99", "SEMgsa: too few genes"):
        assert expected in extract_text(page)
    assert all(link.startswith(("#", "data:")) for link in page.xpath("//@src | //@href"))


def test_methods_text_reflects_options_and_lists_cited_references():
    results = [
        make_result("semgsa", test="semgraph", permutations=1500, seed=4),
        make_result("sourceset", covariance="mle"),
    ]
    page = parse_page(build_summary(results, GRAPHS))
    methods = extract_text(page, METHODS)
    for expected in ("overstates significance, with 1,500 permutations", "(seed 4)", "maximum-likelihood"):
        assert expected in methods
    cited = sorted(set(re.findall(r"\b(?:19|20)\d\d\b", methods)))
    assert (
        sorted(set(re.findall(r"\((\d{4})\)", extract_text(page, "(//ul[@class='references'])[1]")))) == cited
    )


def test_methods_text_names_organism_and_source_release():
    source = {
        "name": "Wiki",
        "release": "20260822",
        "checksum": "f00d",
        "licence": "CC0",
        "citation": "A et al.",
        "role": "pathways",
    }
    graphs = [replace(graph, organism="mmu") for graph in GRAPHS]
    page = parse_page(build_summary(replace_provenance(make_both_results(graphs), sources=[source]), graphs))
    assert "Pathways came from Wiki (20260822). They describe Mus musculus." in extract_text(page, METHODS)
    assert (
        "Wiki, for pathways. Release: 20260822. Licence: CC0. Citation: A et al. Checksum: f00d."
        in extract_text(page)
    )


@pytest.mark.parametrize(
    ("results", "expected", "unexpected"),
    [
        ([make_result("semgsa")], "SourceSet was not run", "Salviato"),
        ([make_result("sourceset")], "changed if SourceSet’s FDR", "SEMgsa"),
        (make_both_results(p_values={"p1": 0.3, "p2": 1}), "None of 2 pathways is significant", "stand out,"),
        (make_both_results(p_values={"p1": 0.3, "p2": 1}), "1 Pathway p1", "stand out,"),
        (
            make_both_results(p_values={"p1": 0.02, "p2": 0.03, "p3": 0.04}),
            "3 of 3 pathways stand out",
            "None of",
        ),
        (make_both_results(p_values={}), "SEMgsa could test no pathway", "Likely source"),
        (make_both_results(has_enrichment=False), "2 of 3 pathways changed", "stands out"),
        (make_both_results(has_enrichment=False), "Ranked on SEMgsa’s p-value", "moderated"),
    ],
)
def test_page_handles_one_method_no_significance_and_no_enrichment(results, expected, unexpected):
    text = extract_text(parse_page(build_summary(results, GRAPHS)))
    assert expected in text
    assert unexpected not in text
    assert not re.search(r"\b(nan|inf)\b|None\b(?! (of|stands))", text)


def test_numeric_term_is_reported_per_unit():
    page = parse_page(designs.analyse_design("dose"))
    assert extract_text(page, "//h1").startswith("Trend with dose")
    assert "mean log fold change per unit of dose" in extract_text(page, FINDINGS)
    slope = re.search(r"1 Way 0 ▲ up \+(\S+)", extract_text(page, FINDINGS))[1]
    assert float(slope) == pytest.approx(0.01, rel=0.1)


def test_unsigned_term_is_reported_with_level_means():
    first_finding = extract_text(parse_page(designs.analyse_design("factor")), f"{PATHWAY_FINDINGS}/ol/li[1]")
    means = dict(re.findall(r"(early|mid|late): (\S+?\d)\b(?!\.)", first_finding.replace("−", "-")))
    assert {level: round(float(mean)) for level, mean in means.items()} == {"early": -1, "mid": 0, "late": 1}
    assert "▲" not in first_finding


def test_mislabelled_sample_is_listed_in_cautions():
    values = designs.simulate_expression()
    values.iloc[:200] += 2 * (designs.SAMPLES["genotype"] == "KO").to_numpy()
    samples = designs.SAMPLES[["sample", "genotype"]].copy()
    samples.loc[samples["sample"] == "F_0", "genotype"] = "WT"
    summary = pathsource.run(
        graphs=designs.GRAPHS,
        expression=values,
        samples=samples,
        variable="genotype",
        reference="WT",
        methods=["sem-gsa"],
    )
    assert "F_0" in extract_text(parse_page(summary), "//ul[@class='cautions']")


def test_untested_pathways_are_ranked_on_the_competitive_test_alone():
    samples = designs.SAMPLES.query("patient in ['A', 'B'] and dose != 100")
    summary = pathsource.run(
        graphs=designs.GRAPHS,
        expression=designs.simulate_expression(),
        samples=samples,
        variable="time",
        reference="early",
        methods=["source-set"],
    )
    findings = extract_text(parse_page(summary), FINDINGS)
    assert re.search("SourceSet could not test .* 1 Way 0 ▲ up .*? against other genes", findings)
    assert "against no change" not in findings


def test_contrast_headings_are_unique():
    paired = make_both_results(contrast="paired")
    paired = replace_provenance(
        paired, contrast=paired[0].provenance["contrast"] | {"covariates": ["patient"]}
    )
    page = parse_page(
        build_summary([*make_both_results(contrast="a"), *make_both_results(contrast="b"), *paired], GRAPHS)
    )
    assert [heading.text_content() for heading in page.xpath("//h1")] == [
        "T compared with C (a)",
        "T compared with C (b)",
        "T compared with C allowing for patient",
    ]


def test_failed_pathway_is_listed_in_cautions():
    original = make_result("semgsa")
    table = original.tables["pathways"]
    statuses = pa.array(["ok", "ok", "ok", "failed: LinAlgError"])
    tables = {**original.tables, "pathways": table.set_column(3, "status", statuses)}
    page = parse_page(build_summary([replace(original, tables=tables)], GRAPHS))
    assert "SEMgsa failed unexpectedly on 1 pathway (p4)" in extract_text(page, "//ul[@class='cautions']")


def test_hostile_names_are_escaped(hostile_files):
    page = html.fromstring(hostile_files["report.html"].decode())
    assert not page.xpath("//img | //@onerror | //@onload")
    assert len(page.xpath("//script")) == 3
    assert extract_names(page, "contrasts")[0] == hostile.MARKUP
    assert page.xpath("//header//option/text()") == list(hostile.CONTRASTS)
    assert (
        hostile.MARKUP in decompress_json(json.loads(page.get_element_by_id("data").text)["maps"])["labels"]
    )


def test_maps_use_source_coordinates_or_a_computed_layout():
    positioned = make_chain("hsa00001", "abc", positions={"a": (10, 20), "b": (10, 20), "c": (90, 25)})
    graphs = [positioned, make_chain("own", "defg")]
    summary = build_summary([make_result("semgsa", graphs, p_values={"hsa00001": 0.5, "own": 0.5})], graphs)
    kegg_map, user_map = build_map_data(summary)["drawings"]
    assert (kegg_map["points"], kegg_map["node_indices"], kegg_map["arcs"]) == (
        [[10, 20], [90, 25]],
        [0, 0, 1],
        [[0, 1, 1]],
    )
    assert (kegg_map["is_kegg"], user_map["is_kegg"]) == (True, False)
    assert len(set(map(tuple, user_map["points"]))) == 4


@pytest.mark.parametrize(
    ("value", "value_format", "expected"),
    [
        (0.9552, "signed", "+0.96"),
        (-0.00314, "slope", "−0.0031"),
        (0.0, "signed", "+0.00"),
        (0.9552, "p", "0.96"),
        (0.04951, "p", "0.050"),
        (2.04e-7, "p", "2.0e-7"),
        (float("nan"), "p", "–"),
    ],
)
def test_format_value_rounds_once(value, value_format, expected):
    assert format_value(value, value_format) == expected
