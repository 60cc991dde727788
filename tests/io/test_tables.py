"""Decoding of text and parsing of delimited tables."""

import gzip
import re

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.tables.reader import decode_text, read_table_bytes, read_table_source


def read_table(data, label):
    table = read_table_bytes(data, label)
    return pd.DataFrame(table.get_rows(), columns=table.header, dtype=str)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=12))
@example("β D")
@example("46 ℃, 18 µm")
def test_unicode_encodings_are_decoded(encoding, word):
    text = f"source\ttarget\nC\t{word}\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("word", ["Zürich", "contrôle", "5 µM", "37 °C – 1 h", "niño"])
def test_windows_1252_is_decoded(word):
    text = f"sample;group\ns1;{word}\n"
    assert decode_text(text.encode("cp1252")) == text


def test_cells_are_trimmed_text():
    table = read_table(b'A title\n\nid, note\n007 ,"a, ""b"""\n\nNA,\n1.0,"two\nlines"\n', "x")
    assert table.to_dict("list") == {"id": ["007", "NA", "1.0"], "note": ['a, "b"', "", "two\nlines"]}


@pytest.mark.parametrize("line_count", [1, 3, 5000])
@pytest.mark.parametrize(
    "comment", ["# made today\n", "#gene\ta\tb\n", "#x\t1\t2\n", '#"odd\n\n', "#a,b,c;d\n", " # x\n", "% x\n"]
)
@pytest.mark.parametrize(
    "table",
    ["probe\ts1\ts2\nA\t1\t2\nB\t3\t4\n", "sample\tgroup\tsex\na\tx\tf\nb\ty\tf\n"],
    ids=["matrix", "sheet"],
)
def test_comments_above_the_header_are_skipped(table, comment, line_count):
    assert read_table((comment * line_count + table).encode(), "x").equals(read_table(table.encode(), "x"))


@pytest.mark.parametrize(
    "rows", ["A\tB\t1\nA\tC\t2\n", "A\tB\tNA\nC\tD\t2\nE\tF\t2\n", "A\tB\tup\nC\tD\tdown\n"]
)
def test_last_comment_is_the_header_if_there_is_no_other(rows):
    table = read_table(f"# made today\n#node1\tnode2\tscore\n{rows}".encode(), "x")
    assert (list(table), len(table)) == (["node1", "node2", "score"], rows.count("\n"))


@pytest.mark.parametrize(
    "table",
    [
        "gene\ta\tb\tc\nA\t1\t2\t3\nB\t4\t6\nC\t7\t8\t9\n",
        "gene,name,a,b\nA,x,1,2\nB,4,6\nC,z,8,9\n",
        "sample,group,batch\na,ctl,one\nb,two\nc,trt,two\n",
    ],
)
def test_row_that_may_lack_an_inner_cell_is_rejected(table):
    with pytest.raises(InputError) as caught:
        read_table(table.encode(), "x")
    assert caught.value.cause is IoCause.ROW_LENGTH_MISMATCH
    assert caught.value.details["line"] == 3


@pytest.mark.parametrize(
    ("comment", "table"),
    [("#c0,ctl\n", "Run,Arm\nc1,ctl\nc2,trt\n"), ("#x,5,7\n", "tag,101,102\na,1,2\nb,3,4\n")],
)
def test_commented_data_row_is_not_a_header(comment, table):
    assert read_table((comment + table).encode(), "x").equals(read_table(table.encode(), "x"))


def test_omitted_trailing_cells_are_padded():
    table = read_table(b"sample,group,notes\na,ctl,redone\nb,ctl\nc,trt\nd,trt,late\n", "x")
    assert table["notes"].tolist() == ["redone", "", "", "late"]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("my counts.rds", b"BZh9", 'x <- readRDS("my counts.rds"); write.csv('),
        ("a.dat", gzip.compress(b"X\n\0\0\0\3\0\4"), 'x <- readRDS("a.dat")'),
        ("a.dat", gzip.compress(b"RDX3\nX\n\0\0\0\3"), 'x <- get(load("a.dat")[1])'),
    ],
    ids=range(3),
)
def test_r_data_file_error_gives_the_export_expression(name, content, line, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=re.escape(line)) as caught:
        read_table_source(tmp_path / name, "x")
    assert caught.value.cause is IoCause.R_DATA_FILE
