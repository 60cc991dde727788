"""The DataFrame of a prepared matrix as an input."""

import pandas as pd
import pytest

from pathsource.expression.prepared_matrix import load_expression
from tests.expression.helpers import ENSEMBL, GENES, SYMBOLS, assert_same_expression, make_counts, make_sheet


def test_frame_retains_annotations_and_options_in_any_order():
    counts = make_counts(ENSEMBL).assign(gene_name=SYMBOLS)
    counts["c2"] = counts["c1"]
    sheet = make_sheet(tissue=[*"xxyyxxyy"])
    expected = load_expression(counts, sheet, keep_samples=("c2",), split_by="tissue")
    actual = load_expression(expected.to_frame().iloc[::-1, ::-1], sheet)
    assert_same_expression(actual, expected)
    assert actual.symbols == dict(zip(ENSEMBL, SYMBOLS, strict=True))
    for name in ("split_by", "notes", "left_out", "processing", "checksums", "scale", "samples"):
        assert getattr(actual, name) == getattr(expected, name)


def test_id_map_is_not_applied_twice():
    id_map = pd.DataFrame({"from": ENSEMBL, "to": GENES})
    expected = load_expression(make_counts(ENSEMBL), id_map=id_map)
    assert_same_expression(load_expression(expected.to_frame(), id_map=id_map), expected)


@pytest.mark.parametrize("axis", ["index", "columns"])
def test_exchanged_names_invalidate_the_record(axis):
    frame = load_expression(make_counts()).to_frame()
    actual = load_expression(frame.set_axis(getattr(frame, axis)[::-1], axis=axis))
    assert (actual.kind, actual.scale) == ("log", None)
