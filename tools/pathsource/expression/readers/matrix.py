"""Detection of the gene, sample and annotation columns of a table."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.sheet import (
    SampleSheet,
    find_duplicates,
    is_positional,
    list_candidate_names,
    match_sheet,
    respell_sample_names,
)
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.readers.id_columns import (
    find_alias_columns,
    find_id_column,
    find_symbol_column,
    is_annotation_header,
    is_row_label,
    starts_with_row_numbers,
)
from pathsource.expression.readers.layout_checks import (
    reject_header_of_values,
    reject_long_format,
    reject_multiple_header_rows,
    reject_statistics,
)
from pathsource.expression.readers.statistic_columns import find_statistic_columns
from pathsource.io.tables.cells import normalise_header
from pathsource.io.tables.numbers import is_numeric
from pathsource.io.tables.reader import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class Matrix:
    """The raw values of an input, before preprocessing."""

    label: str  # the input's name in messages
    genes: list[str]  # in the file's order; may be blank or repeated
    samples: list[str]  # sorted as text
    values: Floats  # (samples, genes), with NaN where missing
    sheet: SampleSheet | None
    file_order: list[str]  # of the samples
    checksum: str = ""
    gene_header: str = ""
    is_counts: bool = False  # whether the file format implies counts
    effective_lengths: Floats | None = None  # like `values`, if the files have them
    symbol_cells: list[str] = field(default_factory=list)  # by row, if the file has such a column
    id_cells: list[list[str]] = field(default_factory=list)  # likewise, for each column of other IDs
    symbols: dict[str, str] = field(default_factory=dict)  # by gene, set by `resolve_gene_ids`
    aliases: dict[str, list[str]] = field(default_factory=dict)  # likewise: its other IDs


def read_matrix(table: Table, sheet: Table | None, notes: NoteCollector, has_id_map: bool = False) -> Matrix:
    """Read the samples in `sheet` or, without a sheet, all numeric columns other than known annotations."""
    row_count = len(table.columns[0]) if table.columns else 0
    if not row_count or len(table.columns) < 2:
        raise InputError(
            f"{table.label} has no values. It needs a row for each gene and a column for each sample. "
            f"Its header is {format_name_list(table.header) or 'empty'}.",
            ExpressionCause.NO_VALUES,
        )
    sheet_names = list_candidate_names(sheet) if sheet and not is_positional(sheet) else set()
    reject_statistics(table, sheet_names)
    reject_multiple_header_rows(table)
    if sheet_names.isdisjoint(table.header[1:]):
        reject_long_format(table)
    sample_column = _find_sample_name_column(table, sheet_names)
    if sample_column is None:
        return _read_samples_in_columns(table, sheet_names, sheet, notes, has_id_map)
    notes.add("The matrix has its samples in rows and its genes in columns.")
    return _read_samples_in_rows(table, sample_column, sheet, notes)


def read_prepared_matrix(table: Table, sheet: Table | None, notes: NoteCollector) -> Matrix:
    """Read a `table` whose first column holds gene IDs and whose other columns are all samples."""
    names = respell_sample_names(table.header, list_candidate_names(sheet) if sheet else (), notes)
    return _read_sample_columns(table, names, 0, range(1, len(names)), sheet, notes)


def _find_sample_name_column(table: Table, sheet_names: set[str]) -> int | None:
    """Return the index of the column of sample names, or None if the samples are in columns."""
    row_count, column_count = len(table.columns[0]), len(table.columns)
    first = int(starts_with_row_numbers(table) and not is_numeric(table.columns[1]))
    if sheet_names:
        column_matches, header_matches = (
            len(sheet_names.intersection(names)) for names in (table.get_text(first), table.header)
        )
        if column_matches or header_matches:  # a sheet's numbers, such as ages, also match numeric gene IDs
            return (
                first
                if column_matches * column_count > header_matches * row_count
                and 2 * column_matches > header_matches
                else None
            )
    first_header = normalise_header(table.header[first])
    is_transposed = (
        (
            column_count > 2000
            and column_count > 5 * row_count
            and not re.search("gene|probe|symbol|ensembl|entrez", first_header)
        )
        or (column_count > row_count and first_header in ("sample", "sampleid", "samplename"))
        or 2 * sum(name.startswith("ENS") for name in table.header) > column_count
    )
    return first if is_transposed else None


def _read_samples_in_columns(
    table: Table, sheet_names: set[str], sheet: Table | None, notes: NoteCollector, has_id_map: bool
) -> Matrix:
    if table.header[0] in sheet_names and not table.header[-1] and is_numeric(table.columns[-1]):
        table = replace(table, header=["", *table.header[:-1]])  # R's short header, padded by a spreadsheet
    names = respell_sample_names(table.header, sheet_names, notes)
    if sheet_names.issuperset(names) and is_numeric(table.columns[0]):
        raise InputError(
            f"{table.label} has only samples, and no gene IDs. Put them in the first column.",
            ExpressionCause.NO_GENE_IDS,
        )
    if sheet_names.isdisjoint(names[1:]):
        reject_header_of_values(table)
    candidates = [index for index, name in enumerate(names) if name not in sheet_names] or [0]
    statistic_columns = set().union(*find_statistic_columns(table).values())
    id_column = find_id_column(
        table, [index for index in candidates if index not in statistic_columns] or [0], has_id_map
    )
    other_columns = [index for index in range(len(names)) if index != id_column]
    value_columns = [
        index
        for index in other_columns
        if names[index] in sheet_names
        or not (
            index in statistic_columns
            or (index == 0 and is_row_label(table, 0))
            or names[index] in table.annotation_names
            or is_annotation_header(names[index])
            or not is_numeric(table.columns[index])
        )
    ]
    if not value_columns and not sheet_names:
        raise InputError(
            f"{table.label} has no column of numbers for a sample. Give the matrix. "
            f"Its columns are {format_name_list(names)}.",
            ExpressionCause.NO_NUMERIC_COLUMNS,
        )
    annotations = table.select_columns(sorted(set(other_columns) - set(value_columns)))
    matrix = _read_sample_columns(table, names, id_column, value_columns, sheet, notes)
    if unused := sorted(set(annotations.header) - {""}):
        notes.add(f"Taken as annotations, not as samples: {format_name_list(unused, 10)}.")
    return attach_annotations(matrix, annotations)


def attach_annotations(matrix: Matrix, annotations: Table) -> Matrix:
    """Return `matrix` with the symbol and ID columns of `annotations`."""
    symbol_column = find_symbol_column(annotations, matrix.genes)
    return replace(
        matrix,
        symbol_cells=[] if symbol_column is None else annotations.get_text(symbol_column),
        id_cells=[annotations.get_text(index) for index in find_alias_columns(annotations)],
    )


def build_matrix(
    label: str, genes: list[str], names: list[str], values: Floats, sheet: Table | None, notes: NoteCollector
) -> Matrix:
    """Build a matrix from the rows of `values`, shape (samples, genes), whose `names` are in `sheet`."""
    names = respell_sample_names(names, list_candidate_names(sheet) if sheet else (), notes)
    named_rows = [row for row, name in enumerate(names) if name]
    selected, matched_sheet = _select_samples([names[row] for row in named_rows], sheet, label, notes)
    rows = [named_rows[index] for index in selected]
    return Matrix(
        label=label,
        genes=genes,
        samples=[names[row] for row in rows],
        values=values.take(rows, axis=0),
        sheet=matched_sheet,
        file_order=[names[row] for row in sorted(rows)],
    )


def _read_sample_columns(
    table: Table,
    names: list[str],
    id_column: int,
    value_columns: Sequence[int],
    sheet: Table | None,
    notes: NoteCollector,
) -> Matrix:
    """Build a matrix from `id_column` and those of `value_columns` that are in `sheet`."""
    selected, matched_sheet = _select_samples(
        [names[index] for index in value_columns], sheet, table.label, notes
    )
    columns = [value_columns[index] for index in selected]
    genes = table.get_text(id_column)
    values = table.read_numbers(
        columns, lambda index, row: f"gene {genes[row]!r} in sample {names[columns[index]]!r}"
    )
    return Matrix(
        label=table.label,
        genes=genes,
        samples=[names[index] for index in columns],
        values=values,
        sheet=matched_sheet,
        file_order=[names[index] for index in sorted(columns)],
        gene_header=table.header[id_column],
    )


def _read_samples_in_rows(
    table: Table, sample_column: int, sheet: Table | None, notes: NoteCollector
) -> Matrix:
    names = table.get_text(sample_column)
    other_columns = range(sample_column + 1, len(table.header))
    sheet_columns = set(sheet.header if sheet else ())
    columns = [
        index
        for index in other_columns
        if table.header[index] not in sheet_columns and is_numeric(table.columns[index])
    ]
    if not columns:
        raise InputError(
            f"{table.label} has no column of numbers for a gene. Give a matrix of values.",
            ExpressionCause.NO_NUMERIC_COLUMNS,
        )
    notes.exclude(
        "gene", (table.header[index] for index in set(other_columns) - set(columns)), "not a column of values"
    )
    genes = [table.header[index] for index in columns]
    values = table.read_numbers(columns, lambda index, row: f"gene {genes[index]!r} in sample {names[row]!r}")
    return build_matrix(table.label, genes, names, values.T, sheet, notes)


def _select_samples(
    names: list[str], sheet: Table | None, label: str, notes: NoteCollector
) -> tuple[list[int], SampleSheet | None]:
    """Return the indices of the selected samples in `names`, sorted by name, and the matched sheet."""
    if sheet:
        _reject_headerless_sheet(sheet, names)
    matched_sheet = match_sheet(sheet, names, label) if sheet else None
    selected = [index for index, name in enumerate(names) if not matched_sheet or name in matched_sheet.rows]
    if duplicates := find_duplicates(names[index] for index in selected):
        raise InputError(
            f"{label} repeats sample names. Give each sample a unique name. "
            f"The repeated ones are {format_name_list(duplicates)}.",
            ExpressionCause.DUPLICATE_SAMPLE_NAMES,
            samples=list(duplicates),
        )
    if any(not names[index] for index in selected):
        raise InputError(
            f"{label} has a column of numbers without a name. Put each name above its column.",
            ExpressionCause.UNNAMED_SAMPLE,
        )
    unlisted = set(names) - {names[index] for index in selected}
    notes.exclude("sample", unlisted, "not in the sample sheet", logging.WARNING)
    return sorted(selected, key=names.__getitem__), matched_sheet


def _reject_headerless_sheet(sheet: Table, names: Sequence[str]) -> None:
    """Raise InputError if the header of a column of sample `names` is another of these names."""
    samples = set(names) - {""}
    for index, header in enumerate(sheet.header):
        cells = set(sheet.get_text(index)) - {""} if header in samples else set()
        if cells and header not in cells and cells <= samples:
            raise InputError(
                f"{sheet.label} has no header: its first row is that of sample {header!r}. Put a row of "
                "column names first, such as 'sample' and 'group'.",
                ExpressionCause.NO_HEADER,
                sample=header,
            )
