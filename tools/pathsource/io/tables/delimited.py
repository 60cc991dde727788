"""Splitting of delimited text and worksheet rows into a header and columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.tables.cells import check_table_size, format_cell
from pathsource.io.tables.headers import Rows, find_header
from pathsource.io.tables.numbers import are_cells_numeric

_HEAD_ROWS = 400  # sampled to detect the delimiter and the header
_HEAD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 20
_NON_EMPTY_LINE = re.compile(b"\n[^\n]")
_COMMENT = re.compile(r'\s*"?#|sep=.$')
_COMMENTS_EXCEPT_LAST = re.compile(rb'(?:(?:[ "]*(?:[#%!]|//).*)?\n(?=[ "]*(?:[#%!]|//)|\n))*+')


class Line(NamedTuple):
    """A parsed row and the 1-based number of its first line."""

    number: int
    cells: list[str]


def split_text(data: bytes, label: str) -> tuple[list[str], list[pa.Array], str]:
    """Return the header, text columns and delimiter of `data`, which is UTF-8 with Unix line endings."""
    stream = io.BytesIO(data)
    comments = _COMMENTS_EXCEPT_LAST.match(data)
    start = stream.seek(comments.end() if comments else 0)
    lines = [line.decode() for line in (*stream.readlines(_HEAD_BYTES), *islice(stream, 12))][:_HEAD_ROWS]
    delimiter = _detect_delimiter(lines)
    head = list(_parse_lines(lines, delimiter, 1, label, strict=False))
    header_index, header = find_header([line.cells for line in head], label)
    body = head[header_index + 1 :]
    header_lines = lines[: body[0].number - 1] if body else lines
    start += sum(len(line.encode()) for line in header_lines)
    column_count = max(len(header), min((len(line.cells) for line in body if line.cells), default=0))
    check_table_size(data.count(b"\n", start), column_count, label)
    has_standard_quoting = delimiter == " " or not any(f'{delimiter} "' in line for line in lines)
    columns = _read_regular_columns(data, start, delimiter, column_count) if has_standard_quoting else None
    if not columns:
        first_line_number = data.count(b"\n", 0, start) + 1
        columns = _read_irregular_columns(
            data[start:].decode(), delimiter, len(header), first_line_number, label
        )
    return header + [""] * (len(columns) - len(header)), columns, delimiter


def split_rows(rows: Rows, label: str) -> tuple[list[str], list[pa.Array]]:
    """Return the header and text columns of the worksheet `rows`."""
    comment_count = sum(1 for _ in takewhile(lambda row: "".join(row)[:1] in ("", "#"), rows))
    rows = rows[max(comment_count - 1, 0) :]
    header_index, header = find_header(rows[:_HEAD_ROWS], label)
    return header, _transpose_rows(rows[header_index + 1 :], len(header))


def split_ragged_lines(text: str, label: str) -> list[Line]:
    """Split headerless `text`, such as SIF or GMT, into trimmed cells. Skip empty lines and comments."""
    lines = ["" if _COMMENT.match(line) else line for line in io.StringIO(text, newline=None)]
    delimiter = "\t" if any("\t" in line.strip() for line in lines) else _detect_delimiter(lines)
    parsed = _parse_lines((line.rstrip(delimiter + " \t\n") for line in lines), delimiter, 1, label)
    return [Line(number, [*map(format_cell, cells)]) for number, cells in parsed if any(cells)]


def _detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter whose count is equal in most `lines`, or a space if there is none."""
    unquoted_lines = [
        re.sub('"[^"]*"', "x", line) for line in lines if line.strip() and not _COMMENT.match(line)
    ]
    text = "".join(unquoted_lines)
    candidates = "\t;" if " " in text and not re.search(r"\D,|,\D", text) else "\t;,"
    counts = {
        delimiter: Counter(line.count(delimiter) for line in unquoted_lines if delimiter in line)
        for delimiter in candidates
    }
    frequent_delimiters = [
        delimiter for delimiter in candidates if 2 * counts[delimiter].total() >= max(len(unquoted_lines), 1)
    ]
    return max(frequent_delimiters, key=lambda delimiter: max(counts[delimiter].values()), default=" ")


def _parse_lines(
    lines: Iterable[str], delimiter: str, first_line_number: int, label: str, strict: bool = True
) -> Iterator[Line]:
    """Yield each row of `lines` with its line number, counted from `first_line_number`."""
    lines = (line.strip(" \n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = first_line_number
    try:
        for cells in reader:
            yield Line(number, cells)
            number = first_line_number + reader.line_num
    except csv.Error as error:
        raise InputError(
            f'{label}, line {number}: a quotation mark (") is out of place ({error}). Remove it.',
            IoCause.UNBALANCED_QUOTE,
            label=label,
            line=number,
        ) from error


def _read_regular_columns(
    data: bytes, start: int, delimiter: str, column_count: int
) -> list[pa.Array] | None:
    """Read `data[start:]` with pyarrow; return None unless each line has `column_count` cells."""
    names = [str(index) for index in range(column_count)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(start)),
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=False,
                block_size=max(_BLOCK_BYTES, min(column_count << 13, 1 << 28)),
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if data.find(b'"', start) >= 0 and table.num_rows != len(_NON_EMPTY_LINE.findall(data, start - 1)):
        return None  # an unbalanced quote merged several lines into one cell
    return table.columns


def _read_irregular_columns(
    text: str, delimiter: str, column_count: int, first_line_number: int, label: str
) -> list[pa.Array]:
    """Read `text` row by row, padding rows that omit trailing cells and rejecting other mismatches."""
    lines = [
        line
        for line in _parse_lines(io.StringIO(text), delimiter, first_line_number, label)
        if any(map(str.strip, line.cells))
        and not (len(line.cells) != column_count and line.cells[0].startswith("#"))
    ]
    complete_rows = [cells for _, cells in lines if len(cells) >= column_count]
    if (
        complete_rows
        and len(complete_rows) == len(lines) - 1
        and len(lines[-1].cells) < column_count
        and not text.endswith("\n")
    ):
        raise InputError(
            f"{label} ends in the middle of a row, so it is cut off. Copy or make it again.",
            IoCause.TRUNCATED_FILE,
            label=label,
        )
    sample_columns = [*zip(*complete_rows[:_HEAD_ROWS], strict=False)]
    for number, cells in lines:
        is_short = len(cells) < column_count and (delimiter == " " or _may_be_shifted(cells, sample_columns))
        if is_short or any(map(str.strip, cells[column_count:])):
            raise InputError(
                f"{label}, line {number}: {len(cells)} cells, and the header has {column_count}. "
                "Correct that line: write NA for a missing value, and quote a cell that holds the delimiter.",
                IoCause.ROW_LENGTH_MISMATCH,
                label=label,
                line=number,
                cell_count=len(cells),
                expected_count=column_count,
            )
    return _transpose_rows([cells for _, cells in lines], column_count)


def _may_be_shifted(cells: list[str], columns: Sequence[Sequence[str]]) -> bool:
    """Return whether the last of a short row's `cells` could belong to a later one of `columns`."""
    if len(cells) < 2 or not columns or not (last_cell := cells[-1].strip()):
        return False
    current_column = columns[len(cells) - 1]
    later_columns = columns[len(cells) :]
    if are_cells_numeric([last_cell]) and any(map(are_cells_numeric, later_columns)):
        return True
    return last_cell not in current_column and any(last_cell in column for column in later_columns)


def _transpose_rows(rows: Rows, column_count: int) -> list[pa.Array]:
    columns = islice(zip_longest([""] * column_count, *rows, fillvalue=""), column_count)
    return [pa.array(column[1:], pa.string()) for column in columns]
