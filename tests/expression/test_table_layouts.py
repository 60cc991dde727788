"""ID columns are chosen by their values, and layouts that are not a matrix are refused with their cause."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.readers.causes import ReaderCause
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.matching import match_genes
from pathsource.io.tables.reader import parse_table
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    format_tsv,
    make_counts,
    make_graph,
    make_log_values,
    make_sheet,
)
from tests.graphs.open_mock import build_gene_info

NOT_IDS = {
    "row numbers": range(24),
    "sorted row numbers": np.random.default_rng(0).permutation(24) + 1,
    "filtered row numbers": range(5, 125, 5),
    "category": ["coding", "lncRNA", "pseudogene"] * 8,
}


def prepend_columns(frame, **columns):
    return pd.DataFrame(columns).join(frame.reset_index(drop=True))


def get_error(*arguments, **options):
    with pytest.raises(InputError) as raised:
        load_expression(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("header", ["", "id", "gene_id", "entrez_id", "feature"])
@pytest.mark.parametrize("content", NOT_IDS)
def test_running_numbers_and_categories_are_never_ids(header, content, file):
    values = make_log_values(ENSEMBL)
    table = prepend_columns(values, **{header: NOT_IDS[content], "Name": ENSEMBL})
    for sheet in (None, make_sheet()):
        actual = load_expression(file(format_tsv(table)), sheet)
        assert_same_expression(actual, load_expression(values))
        assert not actual.aliases
        assert (
            get_error(file(format_tsv(table.drop(columns="Name"))), sheet).cause
            == ExpressionCause.NO_GENE_IDS
        )


def test_sparse_row_numbers_yield_to_another_id_column(file):
    table = prepend_columns(make_log_values(), id=range(700, 17_500, 700), Name=ENSEMBL)
    assert load_expression(file(format_tsv(table))).genes == tuple(ENSEMBL)


def test_row_numbers_are_not_looked_up_in_gene_info(file):
    gene_info = file(build_gene_info({str(number): f"G{number}" for number in range(1, 25)}))
    assert get_error(make_log_values(range(1, 25)), id_map=gene_info).cause == IdentifierCause.MAP_MISMATCH


def test_gct_description_gives_symbols(file):
    table = prepend_columns(make_log_values(), id=range(24), Name=ENSEMBL, Description=SYMBOLS)
    actual = load_expression(file("#1.3\n24\t8\t2\t0\n" + format_tsv(table)))
    assert actual.symbols == dict(zip(ENSEMBL, SYMBOLS, strict=True))


def test_gct_row_annotations_are_other_names(file):
    probes = [f"{200 + index}_at" for index in range(24)]
    table = prepend_columns(make_log_values(), id=probes, pr_gene_id=GENES, pr_gene_symbol=SYMBOLS, is_lm=1)
    actual = load_expression(file("#1.3\n24\t8\t3\t0\n" + format_tsv(table)))
    assert actual.samples == tuple(SAMPLES)
    for names in (GENES, SYMBOLS):
        assert match_genes(actual, [make_graph(names)]) == {name: [row] for row, name in enumerate(names)}


def test_spectronaut_filtered_is_missing(file):
    values = make_log_values()
    values.iloc[0, 0] = values.iloc[5, 6] = np.nan
    assert_same_expression(
        load_expression(file(format_tsv(values, na_rep="Filtered"))), load_expression(values)
    )


def test_compound_anndata_layout_is_read(tmp_path):
    import h5py  # the rest of this file runs without the extra

    with h5py.File(path := tmp_path / "old.h5ad", "w") as store:
        store["X"] = make_counts().T.to_numpy(np.float32)
        store["obs"] = np.array([*map(tuple, make_sheet().to_numpy())], [("index", "S9"), ("group", "S9")])
        store["var"] = np.array([(gene,) for gene in GENES], [("index", "S9")])
    actual = load_expression(path)
    assert_same_expression(actual, load_expression(make_counts()))
    assert actual.sheet.rows["t1"] == ("t1", "treated")


@pytest.mark.parametrize("sheet", [None, make_sheet()])
def test_several_header_rows_are_named(sheet, file):
    rows = {"Panel": ["Panel A"] * 24, "Assay": SYMBOLS, "Uniprot ID": ENSEMBL}
    text = "".join(";".join([name, *cells]) + "\n" for name, cells in rows.items())
    error = get_error(file(f"NPX data\n{text}\n" + make_log_values().T.to_csv(sep=";", header=False)), sheet)
    assert (error.cause, error.details) == (ReaderCause.MULTIPLE_HEADER_ROWS, {"rows": list(rows)})


@pytest.mark.parametrize("sheet", [None, make_sheet()])
@pytest.mark.parametrize("genes", [GENES, SYMBOLS])
def test_long_format_is_named(genes, sheet, file):
    long = make_log_values(genes).reset_index().melt("gene_id", var_name="SampleID", value_name="NPX")
    error = get_error(file(format_tsv(long.assign(LOD=0.4, Panel="A"))), sheet)
    assert (error.cause, error.details) == (ReaderCause.LONG_FORMAT, {"columns": ["gene_id", "SampleID"]})


@pytest.mark.parametrize("title", ["", "Counts of my study\n"])
@pytest.mark.parametrize("first_row", [range(10, 18), [5, "NA", 9, 3, 8, 1, 7, 2]])
def test_first_row_of_a_matrix_is_not_a_header(title, first_row, file):
    text = "\t".join(map(str, ["TP53", *first_row])) + "\n" + format_tsv(make_counts(SYMBOLS), header=False)
    assert get_error(file(title + text)).cause == ExpressionCause.NO_HEADER


@pytest.mark.parametrize("title", ["", "Samples of my study\n"])
def test_first_row_of_a_sheet_is_not_a_header(title, file):
    error = get_error(make_counts(), file(title + format_tsv(make_sheet(), header=False)))
    assert (error.cause, error.details) == (ExpressionCause.NO_HEADER, {"sample": "c1"})


@pytest.mark.parametrize("title", ["", "Samples of my study\n"])
def test_header_with_an_unnamed_column_is_not_skipped(title):
    table = parse_table(f"{title}sample,group,\na,x,old\nb,x,new\nc,y,old\n".encode(), "sheet")
    assert (table.header, table.get_text(0)) == (["sample", "group", ""], ["a", "b", "c"])
