"""Tests of the text and HTML representations of results."""

import pytest
from lxml import html

import pathsource
from pathsource.summary.combine import build_summary
from tests.report import hostile
from tests.summary.result_factories import GRAPHS, make_both_results, make_result


@pytest.mark.parametrize(
    "tables", [make_result("semgsa"), build_summary(make_both_results(), GRAPHS)], ids=["result", "summary"]
)
def test_repr_lists_tables_and_top_ranked_pathways(tables):
    assert {"pathways", "genes"} <= set(tables.keys())
    assert list(dict(tables)) == list(tables) == tables.keys()
    assert len(repr(tables)) < 800
    assert "T_vs_C" in repr(tables)
    assert repr(tables).index("Pathway p1") < repr(tables).index("Pathway p3")
    assert "Pathway p1" in html.fromstring(tables._repr_html_()).xpath("//tbody/tr[1]/td/text()")
    with pytest.raises(KeyError, match=r"no table 'gene'.*pathways, genes"):
        tables["gene"]


def test_html_repr_escapes_names():
    assert not html.fromstring(hostile.make_hostile_summary()._repr_html_()).xpath("//img | //script")


def test_combine_results_accepts_a_single_result():
    assert len(pathsource.combine_results(make_result("semgsa"))["pathways"]) == len(GRAPHS)
