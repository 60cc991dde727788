"""Rejection of tables that are not a matrix of genes and samples, each with its cause."""

import re
from collections.abc import Collection
from itertools import combinations

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.id_columns import GENE_HEADERS, is_annotation_header
from pathsource.expression.readers.statistic_columns import (
    METRIC_HEADER,
    Role,
    find_statistic_columns,
    name_headerless_columns,
)
from pathsource.io.tables.cells import format_cell, is_missing_number, normalise_header
from pathsource.io.tables.numbers import are_cells_numeric, is_numeric
from pathsource.io.tables.reader import Table

_MAX_CHECKED_COLUMNS = 100
_MAX_HEADER_ROWS = 20
_MIN_LONG_ROW_COUNT = 20


def reject_statistics(table: Table, sheet_names: Collection[str]) -> None:
    """Raise InputError if `table` holds test results and no samples beside them."""
    if len(table.header) <= _MAX_CHECKED_COLUMNS and not any(name in sheet_names for name in table.header):
        named_table = name_headerless_columns(table)
        table = named_table if named_table and METRIC_HEADER not in named_table.header else table
    columns = find_statistic_columns(table)
    if columns.keys() <= {Role.MEAN, Role.MEAN_COUNT}:
        return
    statistics = sorted(set().union(*columns.values()))
    sample_count = sum(
        index not in statistics and not is_annotation_header(name) and is_numeric(table.columns[index])
        for index, name in enumerate(table.header[1:], 1)
    )
    # The other columns of limma's F test are coefficients.
    has_coefficients = Role.F in columns and "AveExpr" in table.header
    if sample_count < 2 or (has_coefficients and not any(name in sheet_names for name in table.header)):
        raise build_statistics_error(table.label, [table.header[index] for index in statistics])


def build_statistics_error(label: str, columns: list[str]) -> InputError:
    """Return the error for a table of gene tests that was given as a matrix."""
    return InputError(
        f"{label} holds the results of a test, not the values of samples. Give it to --statistics in place "
        f"of --expression, or give the matrix. Its statistics are {format_name_list(columns)}.",
        ReaderCause.STATISTICS_AS_EXPRESSION,
        columns=columns,
    )


def reject_header_of_values(table: Table) -> None:
    """Raise InputError if the header is a row of data. Numeric sample names have no decimals."""
    names = [
        name
        for name, column in zip(table.header[1:_MAX_CHECKED_COLUMNS], table.columns[1:], strict=False)
        if is_numeric(column)
    ]
    numbers = [name for name in names if not is_missing_number(name)]
    if table.is_frame or not numbers or not all(are_cells_numeric([name]) for name in numbers):
        return
    corner = table.header[0]
    is_ascending = names == sorted(set(numbers), key=lambda name: (len(name), name))
    is_word = not (corner.isupper() or any(map(str.isdecimal, corner)))
    is_header = normalise_header(corner) in ("", *GENE_HEADERS) or (is_ascending and is_word)
    if not is_header or all(re.search(r"[.,]\d{3}", name) for name in numbers):
        raise InputError(
            f"{table.label} starts with values, not with a header. Put a row of sample names first.",
            ExpressionCause.NO_HEADER,
        )


def reject_multiple_header_rows(table: Table) -> None:
    """Raise InputError if rows of text lie between the header and the numbers, as in Olink's wide export."""
    columns = [column[:_MAX_HEADER_ROWS].to_pylist() for column in table.columns[:_MAX_CHECKED_COLUMNS]]
    rows = [cells for row in zip(*columns, strict=True) if any(cells := [*map(format_cell, row)])]
    numbers_by_row = [
        {index for index, cell in enumerate(row) if index and are_cells_numeric([cell])} for row in rows
    ]
    numeric_columns = max(numbers_by_row, key=len, default=set())
    names = []
    for row, numbers in zip(rows, numbers_by_row, strict=True):
        text_count = sum(not is_missing_number(row[index]) for index in numeric_columns - numbers)
        if text_count < 2 or 4 * text_count < 3 * len(numeric_columns) or row[0].startswith("#"):
            break
        names.append(row[0])
    if names:
        names.insert(0, table.header[0])
        raise InputError(
            f"{table.label} has {len(names)} header rows. Keep the one with the names of the genes or "
            f"samples, and delete the others. They start with {format_name_list(names)}.",
            ReaderCause.MULTIPLE_HEADER_ROWS,
            rows=names,
        )


def reject_long_format(table: Table) -> None:
    """Raise InputError if no column identifies a row, and two columns do so by their combinations."""
    row_count = len(table.columns[0])
    if row_count < _MIN_LONG_ROW_COUNT or len(table.header) > _MAX_CHECKED_COLUMNS:
        return
    keys = {
        index: table.get_text(index)
        for index, name in enumerate(table.header)
        if not is_numeric(table.columns[index]) or re.search("gene|entrez|sample", normalise_header(name))
    }
    level_counts = {index: len(set(cells)) for index, cells in keys.items()}
    if 2 * max(level_counts.values(), default=0) > row_count:
        return
    for first, second in combinations(keys, 2):
        if (
            0.95 * row_count <= level_counts[first] * level_counts[second] <= 2 * row_count
            and len(set(zip(keys[first], keys[second], strict=True))) >= 0.95 * row_count
        ):
            names = [table.header[first], table.header[second]]
            raise InputError(
                f"{table.label} is in long format. Pivot it to a row for each gene and a column for each "
                f"sample. It has a row for each combination of {format_name_list(names)}.",
                ReaderCause.LONG_FORMAT,
                columns=names,
            )
