"""Selection of the reader for --expression: a table, count files, AnnData or a prepared file."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from pathsource.core.errors import InputError, UsageError
from pathsource.core.notes import NoteCollector
from pathsource.core.signals import allow_immediate_termination
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.readers.count_files import is_file_collection, iter_count_files, read_count_files
from pathsource.expression.readers.count_tables import parse_count_table
from pathsource.expression.readers.h5ad import is_anndata
from pathsource.expression.readers.layout_checks import build_statistics_error
from pathsource.expression.readers.matrix import Matrix, read_matrix
from pathsource.expression.readers.row_identifiers import resolve_gene_ids
from pathsource.expression.readers.single_cells import reject_single_cells
from pathsource.expression.readers.statistic_columns import METRIC_HEADER
from pathsource.io.tables.gsea_geo import parse_matrix
from pathsource.io.tables.reader import Table, read_table_bytes, read_table_source


@allow_immediate_termination()
def read_expression(options: MatrixOptions, sheet: Table | None, notes: NoteCollector) -> Matrix | Table:
    """Return the raw matrix with canonical gene IDs, or the table of a prepared file."""
    result = _read_source(options, sheet, notes)
    if isinstance(result, Table):
        if result.record is not None:
            return result
        result = replace(
            read_matrix(result, sheet, notes, options.id_map is not None), checksum=result.checksum
        )
    pa.default_memory_pool().release_unused()  # the text was as large as the values
    reject_single_cells(result.label, result.samples, result.values)
    return resolve_gene_ids(result, notes)


def _read_source(options: MatrixOptions, sheet: Table | None, notes: NoteCollector) -> Matrix | Table:
    if not options.expression:
        raise UsageError("--expression is needed.", ExpressionCause.EXPRESSION_REQUIRED)
    sources = options.expression
    first, *others = sources
    if is_anndata(first) and not others:
        from pathsource.expression.readers.pseudobulk import read_anndata  # slow to import

        return read_anndata(first, options, sheet, notes)
    if options.layer or options.pseudobulk or options.subset:
        raise UsageError(
            "--layer, --pseudobulk and --subset describe AnnData, and --expression is not one .h5ad file.",
            ExpressionCause.ANNDATA_OPTION_WITHOUT_ANNDATA,
        )
    if not (others or is_file_collection(first)):
        return read_table_source(first, "the expression matrix", _parse_multi_sample_table)
    if not all(isinstance(source, Path) for source in sources):
        raise UsageError(
            "--expression takes one matrix, or one count file for each sample.",
            ExpressionCause.MULTIPLE_MATRICES,
        )
    files = iter_count_files(sources)
    first_files = list(islice(files, 2))
    if len(first_files) == 1:
        return read_table_bytes(first_files[0].data, first_files[0].label, _parse_multi_sample_table)
    label = f"the list of {len(sources):,} files" if others else str(first)
    return read_count_files(chain(first_files, files), label, sheet, options.id_map is not None, notes)


def _parse_multi_sample_table(data: bytes, label: str) -> Table:
    if count_table := parse_count_table(data, label):
        table = count_table.table
        if not count_table.is_counts and any(
            cell.startswith("-") and cell[1:2].isdecimal() for cell in table.get_text(-1)
        ):
            raise build_statistics_error(label, [METRIC_HEADER])  # a .rnk file
        raise InputError(
            f"{label} holds one sample. Give --expression the files of all samples, or a zip of them.",
            ExpressionCause.SINGLE_SAMPLE_FILE,
            file=label,
        )
    return parse_matrix(data, label)
