"""TSV cells are escaped for spreadsheets only if they hold text."""

import pyarrow as pa
import pytest

from pathsource.io.tsv import serialise_tsv


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([-0.47, 1.23456789], "-0.47,1.23457"),
        ([-0.5, None, 0.0], "-0.5,,0"),
        ([-1, 0], "-1,0"),
        (-0.47, "-0.47"),
        (["-1", "A"], "'-1,A"),
        (["=A1", None], "'=A1,"),
        (" @A1", "' @A1"),
    ],
)
def test_only_text_gets_the_formula_escape(value, expected):
    assert serialise_tsv(pa.table({"column": [value]})).decode() == f"column\n{expected}\n"


@pytest.mark.parametrize(
    "text_type", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())]
)
def test_headers_and_all_text_types_are_escaped_only_at_the_start(text_type):
    table = pa.table({"=a": pa.array(["--1", "a=b", "a\n=b", None], text_type), "b": [-1, None, 0, 2]})
    assert serialise_tsv(table).decode() == "'=a\tb\n'--1\t-1\na=b\t\n\"a\n=b\"\t0\n\t2\n"
