"""Parsing of numeric columns. The decimal mark, as in `1,234`, is detected from the whole table."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathsource.core.arrays import Bools, Floats
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.io.causes import IoCause
from pathsource.io.tables.cells import format_cell, is_missing_number

CellDescriber = Callable[[int, int], str]  # takes a column index and a row index

_GROUP_SEPARATORS = " \xa0\u2009\u202f'’"  # thousands separators other than point and comma
_SIGN = "[+−-]?"
_LEADING_GROUP = "[1-9][0-9]{0,2}"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_OTHER_MARK = {".": ",", ",": "."}
_PATTERN_BY_MARK = {
    decimal_mark: (
        rf"{_SIGN}(?:(?:[0-9]+|{_LEADING_GROUP}(?:[{other_mark}{_GROUP_SEPARATORS}][0-9]{{3}})+)"
        rf"(?:[{decimal_mark}][0-9]*)?{_EXPONENT}|[{decimal_mark}][0-9]+{_EXPONENT}|(?i:inf(?:inity)?))"
    )
    for decimal_mark, other_mark in _OTHER_MARK.items()
}
_AMBIGUOUS = rf"{_SIGN}{_LEADING_GROUP}[.,][0-9]{{3}}"
_AMBIGUOUS_COMMA = rf"{_SIGN}{_LEADING_GROUP},[0-9]{{3}}"
_NUMBER = re.compile("|".join(_PATTERN_BY_MARK.values()))


def is_numeric(column: pa.Array) -> bool:
    """Return whether at least half of the non-missing cells in a sample of `column` are numbers."""
    if _has_numeric_type(column):
        return True
    cells = [format_cell(column[row].as_py()) for row in range(0, len(column), len(column) // 9 + 1)]
    if all(map(is_missing_number, cells)):
        cells = [format_cell(cell) for cell in column.to_pylist()]
    return are_cells_numeric(cells)


def are_cells_numeric(cells: Iterable[str]) -> bool:
    """Return whether at least half of the non-missing `cells` are numbers."""
    cells = [cell for cell in map(str.strip, cells) if not is_missing_number(cell)]
    return bool(cells) and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)


def read_numbers(
    columns: Sequence[pa.Array], describe_cell: CellDescriber, delimiter: str = "", decimal_mark: str = ""
) -> Floats:
    """Parse `columns` into shape (n_columns, n_rows), with NaN for missing cells. Reject other text.

    An empty `decimal_mark` is detected from the cells and `delimiter`.
    """
    values = np.empty((len(columns), len(columns[0])))
    text_columns = {
        index: _to_text(column) for index, column in enumerate(columns) if not _has_numeric_type(column)
    }
    unparsed_indices = []
    for index, column in enumerate(columns):
        try:
            values[index] = text_columns.get(index, column).cast(pa.float64(), safe=False)
        except pa.ArrowInvalid:
            unparsed_indices.append(index)
    if not unparsed_indices and all(
        np.array_equal(values[index], np.rint(values[index])) for index in text_columns
    ):
        return values
    decimal_mark = decimal_mark or _detect_decimal_mark(text_columns, describe_cell, delimiter)
    for index in unparsed_indices if decimal_mark == "." else text_columns:
        values[index] = _parse_column(text_columns[index], decimal_mark, index, describe_cell)
    if unparsed_indices and decimal_mark == "." and not ((values >= 100) & (values < 1000)).any():
        # Without any value in the hundreds, `1,234` is unlikely to be in the thousands.
        _reject_ambiguous_cells(
            {index: text_columns[index] for index in unparsed_indices}, _AMBIGUOUS_COMMA, describe_cell
        )
    return values


def _has_numeric_type(column: pa.Array) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def _to_text(column: pa.Array) -> pa.Array:
    is_text = column.type == pa.string() and not column.null_count
    return column if is_text else pa.array(map(format_cell, column.to_pylist()), pa.string())


def _match_cells(column: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(column, rf"^[\s\xa0]*(?:{pattern})[\s\xa0]*$"))


def _detect_decimal_mark(
    text_columns: Mapping[int, pa.Array], describe_cell: CellDescriber, delimiter: str
) -> str:
    """Return the decimal mark that a cell requires or, if none does, that the other cells imply."""
    for decimal_mark, other_mark in _OTHER_MARK.items():
        for column in text_columns.values():
            for part in (column.slice(0, 200), column):
                if (
                    _match_cells(part, _PATTERN_BY_MARK[decimal_mark])
                    & ~_match_cells(part, _PATTERN_BY_MARK[other_mark])
                ).any():
                    return decimal_mark

    def count_matches(pattern: str) -> int:
        return sum(int(_match_cells(column, pattern).sum()) for column in text_columns.values())

    observed_mark = "," if count_matches(_AMBIGUOUS_COMMA) else "."
    if not count_matches(_AMBIGUOUS) or not count_matches(rf"{_SIGN}[1-9][0-9]*"):
        return observed_mark
    has_hundreds = count_matches(rf"{_SIGN}[1-9][0-9]{{2}}") > 0
    has_plain_thousands = count_matches(rf"{_SIGN}[1-9][0-9]{{3,}}") > 0
    if has_hundreds and not has_plain_thousands and count_matches(rf"{_SIGN}{_LEADING_GROUP}[.,][0-9]{{2}}0"):
        # A program that writes 700 for 700.000 would write 1.23 for 1.230.
        return _OTHER_MARK[observed_mark]
    if (has_hundreds and not has_plain_thousands) or (observed_mark == ",") != (delimiter == ";"):
        _reject_ambiguous_cells(text_columns, _AMBIGUOUS, describe_cell)
    return observed_mark


def _reject_ambiguous_cells(
    text_columns: Mapping[int, pa.Array], pattern: str, describe_cell: CellDescriber
) -> None:
    for index, column in text_columns.items():
        for row in np.flatnonzero(_match_cells(column, pattern))[:1].tolist():
            raise InputError(
                f"{describe_cell(index, row)} holds {column[row].as_py()!r}, which may have decimals "
                "or a thousands separator. "
                "Save the table with decimal points and no thousands separators.",
                IoCause.AMBIGUOUS_DECIMAL_MARK,
                location=describe_cell(index, row),
                cell=column[row].as_py(),
            )


def _parse_column(column: pa.Array, decimal_mark: str, index: int, describe_cell: CellDescriber) -> Floats:
    is_number = _match_cells(column, _PATTERN_BY_MARK[decimal_mark])
    for row in np.flatnonzero(~is_number).tolist():
        cell = format_cell(column[row].as_py())
        if _NUMBER.fullmatch(cell):
            raise InputError(
                f"{describe_cell(index, row)} holds {cell!r}, but other cells mark their decimals with "
                f"{decimal_mark!r}. Write all numbers one way.",
                IoCause.MIXED_DECIMAL_MARKS,
                location=describe_cell(index, row),
                cell=cell,
            )
        if not is_missing_number(cell):
            raise InputError(
                f"{describe_cell(index, row)} holds {format_name_list([cell])}, which is not a number. "
                "Correct it, or write NA.",
                IoCause.NOT_A_NUMBER,
                location=describe_cell(index, row),
                cell=cell,
            )
    numbers = pc.replace_substring_regex(
        column.filter(is_number), rf"[\s{_GROUP_SEPARATORS}{_OTHER_MARK[decimal_mark]}]", ""
    )
    values = np.full(len(column), np.nan)
    numbers = pc.replace_substring(pc.replace_substring(numbers, "−", "-"), ",", ".")
    values[is_number] = numbers.cast("float64")
    return values
