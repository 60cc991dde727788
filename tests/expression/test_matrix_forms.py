"""A matrix gives the same values in every file format, or an error with its cause."""

import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression
from pathsource.io.tables import cells
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_log_values,
    make_sheet,
)


def to_workbook(frame, **options):
    stream = io.BytesIO()
    frame.to_excel(stream, **options)
    return stream.getvalue()


def format_gct(frame):
    return f"#1.2\n{len(frame)}\t8\n" + format_tsv(frame.assign(Description="na")[["Description", *SAMPLES]])


def format_annotated_gct(frame):
    header, body = format_tsv(frame.assign(rank=3)[["rank", *SAMPLES]]).split("\n", 1)
    return f"#1.3\n{len(frame)}\t8\t1\t1\n{header}\ndose\tna" + "\t5" * 8 + f"\n{body}"


def format_series_matrix(frame):
    table = format_tsv(frame.rename_axis("ID_REF"), quoting=2)
    return f'!Series_title\t"At 37°C"\n\n!series_matrix_table_begin\n{table}!series_matrix_table_end\n'


def format_feature_counts(frame):
    coordinates = {"Chr": "1;1", "Start": 100, "End": 900, "Strand": "+;+", "Length": 801}
    return '# Program:featureCounts; Command:"a" "b"\n' + format_tsv(
        frame.assign(**coordinates)[[*coordinates, *SAMPLES]]
    )


def format_with_separators(frame, thousands, point, delimiter):
    translation = str.maketrans({",": thousands, ".": point})
    return format_tsv(frame.map(lambda value: f"{value:,}".translate(translation)), sep=delimiter)


FORMATS = {
    "tsv": format_tsv,
    "csv": lambda frame: format_tsv(frame, sep=","),
    "quoted": lambda frame: format_tsv(frame, sep=",", quoting=1),
    "spaces": lambda frame: format_tsv(frame, sep=" "),
    "aligned": lambda frame: frame.reset_index().to_string(index=False),
    "decimal commas": lambda frame: format_tsv(frame, sep=";", decimal=","),
    "decimal commas and tabs": lambda frame: format_tsv(frame, decimal=","),
    "quoted decimal commas": lambda frame: format_tsv(frame, sep=",", decimal=","),
    "thousands with commas": lambda frame: format_with_separators(frame, ",", ".", ","),
    "thousands with points": lambda frame: format_with_separators(frame, ".", ",", ";"),
    "thousands with points and tabs": lambda frame: format_with_separators(frame, ".", ",", "\t"),
    "thousands with spaces": lambda frame: format_with_separators(frame, "\u202f", ",", ";"),
    "gzip": lambda frame: gzip.compress(format_tsv(frame).encode()),
    "parquet": lambda frame: frame.to_parquet(),
    "parquet without index": lambda frame: frame.reset_index().to_parquet(),
    "xlsx": to_workbook,
    "xlsx off the corner": lambda frame: to_workbook(frame, startrow=2, startcol=1),
    "utf-16": lambda frame: format_tsv(frame).encode("utf-16"),
    "windows-1252": lambda frame: format_tsv(frame.rename_axis("gène")).encode("cp1252"),
    "bom": lambda frame: format_tsv(frame).encode("utf-8-sig"),
    "crlf": lambda frame: format_tsv(frame, lineterminator="\r\n"),
    "cr": lambda frame: format_tsv(frame, lineterminator="\r"),
    "no last newline": lambda frame: format_tsv(frame).rstrip(),
    "spaces around cells": lambda frame: format_tsv(frame).replace("\t", " \t "),
    "trailing delimiters": lambda frame: format_tsv(frame, sep=",").replace("\n", ",,\n"),
    "empty rows": lambda frame: format_tsv(frame).replace("\n", "\n\n" + "\t" * 8 + "\n"),
    "title": lambda frame: "Table S1, all genes\n\n" + format_tsv(frame, sep=","),
    "padded title": lambda frame: "Table S1;;;;;;;;\n" + format_tsv(frame, sep=";"),
    "comments": lambda frame: "# made today\n# by us\n" + format_tsv(frame) + "# the end\n",
    "a row commented out": lambda frame: format_tsv(frame) + "#7157" + "\t5\t9" * 4 + "\n",
    "xlsx below comments": lambda frame: to_workbook(
        pd.DataFrame(
            [["# note", *[None] * 8]] * 450 + [["gene_id", *frame]] + frame.reset_index().to_numpy().tolist()
        ),
        header=False,
        index=False,
    ),
    "commented header": lambda frame: "#" + format_tsv(frame),
    "header one short": lambda frame: format_tsv(frame).removeprefix("gene_id\t"),
    "blank corner": lambda frame: format_tsv(frame).removeprefix("gene_id"),
    "row numbers": lambda frame: frame.reset_index().to_csv(),
    "row numbers of a subset": lambda frame: frame.reset_index().rename(lambda row: 900 * row).to_csv(),
    "gene IDs last": lambda frame: format_tsv(frame.reset_index()[[*SAMPLES, "gene_id"]]),
    "symbols first": lambda frame: format_tsv(
        frame.reset_index().set_index(pd.Index(SYMBOLS, name="gene_name"))
    ),
    "annotations": lambda frame: format_tsv(frame.assign(length=900, note='a "long, odd" one')),
    "a total": lambda frame: format_tsv(frame) + "Total" + "\t99999" * 8 + "\n",
    "featureCounts": format_feature_counts,
    "gct": format_gct,
    "gct 1.3": format_annotated_gct,
    "series matrix": format_series_matrix,
    "samples in rows": lambda frame: format_tsv(frame.T.rename_axis("sample")),
    "shuffled": lambda frame: format_tsv(frame.sample(frac=1, random_state=0).iloc[:, ::-1]),
}


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("make_values", [make_log_values, make_counts])
def test_every_format_gives_identical_values(file_format, make_values, file):
    expected = load_expression(make_values())
    path = file(FORMATS[file_format](make_values()))
    for samples in (None, make_sheet()):
        actual = load_expression(path, samples)
        assert_same_expression(actual, expected)
        assert actual.samples == tuple(SAMPLES)


def test_log_values_are_unchanged(file):
    assert load_expression(file(format_tsv(make_log_values()))).to_frame().equals(make_log_values())


def test_frame_layouts_are_equivalent_and_input_is_not_mutated():
    frame = make_counts().astype(float)
    expected = load_expression(frame)
    for other in (frame.reset_index(), frame.rename_axis(None), frame.astype("Int64"), frame.astype(object)):
        assert_same_expression(load_expression(other), expected)
    assert frame.equals(make_counts().astype(float))


@pytest.mark.parametrize("kind", [int, float])
def test_sparse_frame_matches_dense_frame(kind):
    frame = make_counts().astype(kind).mask(np.eye(24, 8, dtype=bool), 0)
    assert_same_expression(load_expression(frame.astype(pd.SparseDtype(kind, 0))), load_expression(frame))


def test_frame_index_and_cells_are_not_reinterpreted():
    integer_ids = make_log_values([*map(int, GENES)]).rename_axis(None)
    assert set(load_expression(integer_ids).genes) == set(GENES)
    for start in (0, 1):
        with pytest.raises(InputError) as raised:
            load_expression(make_log_values(range(start, start + 24)).rename_axis(None))
        assert raised.value.cause == ExpressionCause.NO_GENE_IDS
    with pytest.raises(InputError, match=r"holds '7,.*decimals"):
        load_expression(make_log_values().astype(str).replace(r"\.", ",", regex=True))


def test_transposed_matrix_is_detected_from_sheet(file):
    transposed = make_log_values().T.assign(group="x", age=range(30, 38))
    actual = load_expression(file(transposed.to_csv()), make_sheet(age=range(30, 38)))
    assert_same_expression(actual, load_expression(make_log_values()))
    assert set(get_exclusion_reasons(actual)) == {"group", "age"}


def test_wide_table_without_gene_header_is_transposed():
    wide = make_log_values(SAMPLES, [f"n{index}" for index in range(2001)])
    assert load_expression(wide.rename_axis(None)).samples == tuple(SAMPLES)
    assert load_expression(wide).genes == tuple(SAMPLES)


def test_right_padded_short_header_is_realigned(file):
    path = file(format_tsv(make_counts()).removeprefix("gene_id\t").replace("\n", "\t\n", 1))
    assert_same_expression(load_expression(path, make_sheet()), load_expression(make_counts()))
    with pytest.raises(InputError) as raised:
        load_expression(path)
    assert raised.value.cause == ExpressionCause.UNNAMED_SAMPLE


def test_three_decimals_are_not_parsed_as_thousands(file):
    frame = make_log_values().clip(lower=1).round(3)
    assert load_expression(file(format_tsv(frame, float_format="%.3f"))).to_frame().equals(frame)
    assert load_expression(file(format_tsv(frame, float_format="%.3f", decimal=","))).to_frame().equals(frame)


@pytest.mark.parametrize(
    ("make_values", "cell", "cause"),
    [
        (make_log_values, "high", "not a number"),
        (make_log_values, "7,5", "decimals"),
        (make_log_values, "7,512", "thousands"),
        (make_counts, "7,512", "thousands"),
        (make_counts, "=1+1", "not a number"),
    ],
)
def test_unparsable_cell_error_names_gene_and_sample(make_values, cell, cause, file):
    frame = make_values().astype(object)
    frame.loc["1074", "t2"] = cell
    with pytest.raises(InputError, match=f"input0.dat: gene '1074' in sample 't2' holds .*{cause}"):
        load_expression(file(format_tsv(frame)))


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html>Not found</html>", "web page"),
        (b"\x00\x01\x02" * 9, "binary"),
        (gzip.compress(format_tsv(make_counts()).encode())[:-20], "gzip"),
        (make_counts().to_parquet()[:-20], "Parquet file is damaged"),
        (to_workbook(make_counts())[:-200], "not a workbook"),
        (format_tsv(make_counts())[:-20], "cut off"),
        (format_gct(make_counts()).rsplit("\n", 3)[0], "announces 24 genes and has 22"),
        (format_series_matrix(make_counts())[:-60], "cut off"),
        (format_series_matrix(make_counts()[:0]), "has no values, as is usual for sequencing"),
        (format_tsv(make_counts()).replace("1074\t", "1074\t5\t"), "line 4: 10 cells"),
        (format_tsv(make_counts()).replace("1074\t", '"1074\t'), "line 4: a quotation mark"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_unparsable_file_is_rejected(content, pattern, file):
    with pytest.raises(InputError, match=f"input0.dat.*{pattern}"):
        load_expression(file(content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("gene\ta\tb\n", ExpressionCause.NO_VALUES),
        (format_tsv(make_counts()).replace("c2", "c1"), ExpressionCause.DUPLICATE_SAMPLE_NAMES),
        (format_tsv(make_log_values(), header=False), ExpressionCause.NO_HEADER),
        (format_tsv(make_counts(SYMBOLS), header=False), ExpressionCause.NO_HEADER),
        (make_counts().reset_index(drop=True).to_csv(), ExpressionCause.NO_GENE_IDS),
        (format_tsv(make_log_values(range(1, 25)).rename_axis("ID_REF")), ExpressionCause.SPOT_NUMBER_IDS),
        (format_tsv(make_sheet()), ExpressionCause.NO_NUMERIC_COLUMNS),
        (format_tsv(make_log_values() * 1e200), ExpressionCause.VALUE_TOO_LARGE),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_invalid_matrix_is_rejected(content, cause, file):
    with pytest.raises(InputError, match=r"input0\.dat") as raised:
        load_expression(file(content))
    assert raised.value.cause == cause
    if cause == ExpressionCause.DUPLICATE_SAMPLE_NAMES:
        assert raised.value.details["samples"] == ["c1"]


def test_cell_limit_applies_to_every_format(file, monkeypatch):
    assert cells.MAX_CELLS > 60_000 * 10_000
    monkeypatch.setattr(cells, "MAX_CELLS", 100)
    for file_format in ("tsv", "parquet", "xlsx"):
        with pytest.raises(InputError, match="past the limit of 100 cells"):
            load_expression(file(FORMATS[file_format](make_counts())))


def test_oversized_worksheet_range_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "gene"
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        load_expression(tmp_path / "book.xlsx")


def test_excessive_gzip_expansion_is_rejected(file):
    with pytest.raises(InputError, match="expands past the limit"):
        load_expression(file(gzip.compress(b"0" * (1 << 20)) * 64))


def test_zip_is_not_detected_as_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.tsv", format_tsv(make_counts()))
    assert_same_expression(load_expression(tmp_path / "a.zip"), load_expression(make_counts()))


def test_ids_are_preserved_as_strings(file):
    genes = [
        "nan",
        "NA",
        "BAX",
        "007",
        "1e5",
        "=1+1",
        "<script>",
        "../x",
        "a'b",
        "Solyc01g100410.3",
        "Zürich",
    ]
    samples = ["NA", "01005", "1005", "1e3", "TRUE", "1-A", "a b", "基因"]
    path = file(format_tsv(make_log_values(genes, samples)))
    actual = load_expression(path, file(format_tsv(make_sheet(samples))))
    assert actual.to_frame().equals(make_log_values(genes, samples).sort_index().sort_index(axis=1))


@pytest.mark.parametrize("spelling", ["{}.0", "hsa:{}", "ENTREZID:{}", " {} "])
def test_gene_id_variants_are_canonicalised(spelling, file):
    assert load_expression(file(format_tsv(make_log_values([*map(spelling.format, GENES)])))).genes == tuple(
        GENES
    )


@pytest.mark.parametrize("kind", [int, float])
def test_numeric_id_column_is_converted_to_strings(kind, file):
    frame = make_log_values([*map(kind, GENES)]).reset_index()
    for source in (frame, file(frame.to_parquet()), file(to_workbook(frame, index=False))):
        assert load_expression(source).genes == tuple(GENES)


def test_ensembl_version_suffix_is_removed():
    assert load_expression(make_log_values([f"{gene}.17" for gene in ENSEMBL])).genes == tuple(ENSEMBL)


def test_date_ids_are_excluded_with_warning(file, caplog):
    actual = load_expression(file(format_tsv(make_log_values(["2-Sep", "1-Mar", "SEPT9", "MARC1", "DEC1"]))))
    assert actual.genes == ("DEC1", "MARC1", "SEPT9")
    assert re.search("spreadsheet.*'1-Mar', '2-Sep'", caplog.text)


def test_dates_in_workbook_and_symbol_column_are_reported(file, caplog):
    actual = load_expression(file(to_workbook(make_log_values([pd.Timestamp("2020-09-02"), "BAX"]))))
    assert "spreadsheet" in get_exclusion_reasons(actual)["2020-09-02"]
    actual = load_expression(make_log_values(["1", "20"]).assign(symbol=["7-Sep", "BAX"]))
    assert (actual.symbols, "'7-Sep'" in caplog.text) == ({"20": "BAX"}, True)


@pytest.mark.parametrize("cell", ["NA", "", "NaN", "Inf", "-inf", "#N/A", "null"])
@pytest.mark.parametrize("make_values", [make_log_values, make_counts])
def test_missing_value_markers_become_nan(cell, make_values, file):
    frame = make_values().astype(object)
    frame.loc["1074", "t2"] = cell
    actual = load_expression(file(format_tsv(frame)))
    assert actual.genes == load_expression(make_values()).genes
    assert np.argwhere(np.isnan(actual.values)).tolist() == [
        [actual.genes.index("1074"), actual.samples.index("t2")]
    ]


def test_empty_sample_is_rejected():
    with pytest.raises(InputError) as raised:
        load_expression(make_log_values().assign(t2=np.nan), make_sheet())
    assert raised.value.cause == ExpressionCause.EMPTY_SAMPLE
    assert raised.value.details["samples"] == ["t2"]
