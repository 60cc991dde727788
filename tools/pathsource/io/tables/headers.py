"""Detection of a table's header row below any titles and comments."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.tables.cells import format_cell, is_missing, normalise_header
from pathsource.io.tables.numbers import are_cells_numeric

Rows = list[list[str]]

_COMMON_HEADERS = ("gene", "geneid", "symbol", "id", "sample", "group", "source", "target", "from", "to")


def find_header(rows: Rows, label: str) -> tuple[int, list[str]]:
    """Return the index of the header among `rows`, and its column names."""
    non_empty_by_row = [{index for index, cell in enumerate(row) if cell.strip()} for row in rows]
    is_comment_row = [
        bool(non_empty) and row[min(non_empty)].lstrip().startswith("#")
        for row, non_empty in zip(rows, non_empty_by_row, strict=True)
    ]
    body = [
        non_empty
        for non_empty, is_comment in zip(non_empty_by_row, is_comment_row, strict=True)
        if non_empty and not is_comment
    ]
    body = body[len(body) // 3 :]
    column_counts = Counter(index for non_empty in body for index in non_empty)
    body_columns = sorted(index for index, count in column_counts.items() if 2 * count >= len(body))
    for index, non_empty in enumerate(non_empty_by_row):
        if not non_empty:
            continue
        names = [format_cell(cell) for cell in rows[index]]
        first_cell = names[min(non_empty)]
        precedes_empty_row = index + 1 < len(rows) and not non_empty_by_row[index + 1]
        if first_cell.endswith(":") or first_cell.lower().startswith("sep="):
            continue
        if (
            len(non_empty) == 1
            and len(column_counts) > 1
            and (precedes_empty_row or " " in first_cell or is_comment_row[index])
        ):
            continue
        if is_comment_row[index]:
            is_last_comment = index + 1 == len(rows) or (
                non_empty_by_row[index + 1] and not is_comment_row[index + 1]
            )
            names[min(non_empty)] = first_cell.lstrip("# ")
            has_header_shape = non_empty.issuperset(body_columns) and not any(
                " " in name for name in names[:2]
            )
            if is_last_comment and has_header_shape and _is_commented_header(names, rows[index + 1 :]):
                return index, names
        elif body_columns and len(names) == body_columns[-1] and len(non_empty) == len(names):
            return index, ["", *names]  # R leaves the row names without a header
        elif non_empty.issuperset(body_columns[1:]) or (
            len(body_columns) > 3 and 4 * len(non_empty) > 3 * len(body_columns)
        ):
            return _find_incomplete_header(rows, index) or (index, names)
    if not any(non_empty_by_row):
        raise InputError(
            f"{label} is empty. Check the file name, and the step that made the file.",
            IoCause.EMPTY_FILE,
            label=label,
        )
    raise InputError(
        f"{label} has no header that names its columns. Put one row of names above the table.",
        IoCause.MISSING_HEADER,
        label=label,
    )


def _find_incomplete_header(rows: Rows, index: int) -> tuple[int, list[str]] | None:
    """Return the header above row `index`, if that row is data and the header leaves columns unnamed."""
    pairs = _pair_with_columns(rows[index], rows[index + 1 :])
    if any(_is_column_name(cell.strip(), column) for cell, column in pairs):
        return None
    for previous in reversed(range(index)):
        names = [format_cell(cell) for cell in rows[previous]]
        is_named = any(normalise_header(name) in _COMMON_HEADERS and name[-1] != ":" for name in names)
        name_count = sum(map(bool, names))
        lacks_one_name = name_count + 1 == sum(bool(cell.strip()) for cell in rows[index])
        if (is_named or lacks_one_name) and name_count > 1 and not names[0].startswith("#"):
            has_data_row = any(
                cell and (cell in column or are_cells_numeric([cell]))
                for cell, column in _pair_with_columns(rows[index], rows[index + 1 :])
            )
            return (previous, names) if has_data_row else None
    return None


def _is_commented_header(names: list[str], following_rows: Rows) -> bool:
    """Return whether the last comment, `names`, is the header and not a data row or a plain comment."""
    first_row, *other_rows = [row for row in following_rows if any(row)] or [[]]
    if any(_is_column_name(cell, column) for cell, column in _pair_with_columns(first_row, other_rows)):
        return False
    pairs = list(_pair_with_columns(names, [first_row, *other_rows]))
    is_data_row = any(are_cells_numeric([cell]) or (cell and cell in column) for cell, column in pairs)
    return not is_data_row or any(normalise_header(cell) in _COMMON_HEADERS for cell in names)


def _pair_with_columns(row: list[str], following_rows: Rows) -> Iterator[tuple[str, list[str]]]:
    """Yield each cell of `row` with its column in `following_rows`."""
    return ((cell, column) for cell, *column in zip_longest(row, *following_rows, fillvalue=""))


def _is_column_name(cell: str, column: list[str]) -> bool:
    """Return whether `cell` is a name for `column` and not one of its values."""
    is_text = not (are_cells_numeric([cell]) or is_missing(cell))
    return cell not in column and (
        normalise_header(cell) in _COMMON_HEADERS or (is_text and are_cells_numeric(column))
    )
