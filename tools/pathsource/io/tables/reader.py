"""Reading of tables from delimited text, gzip, workbooks, Parquet or a DataFrame, detected by content."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.io.archives import gunzip
from pathsource.io.causes import IoCause
from pathsource.io.parquet import read_parquet
from pathsource.io.tables.cells import check_table_size, format_cell, normalise_header
from pathsource.io.tables.delimited import split_rows, split_text
from pathsource.io.tables.numbers import CellDescriber, read_numbers
from pathsource.io.tables.workbook import read_worksheet_rows

type Source = Path | str | pd.DataFrame
type Parser = Callable[[bytes, str], Table]  # takes unpacked content and its label

MAX_BYTES = 16 << 30
_NUMERIC_DTYPES = ("integer", "floating", "mixed-integer-float")
_PARQUET_SIGNATURE = b"PAR1\x15"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
TYPED_TABLES = (_PARQUET_SIGNATURE, *_WORKBOOK_SIGNATURES)  # signatures of the binary formats


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length. Names may be empty or repeated. Text files give string columns."""

    label: str  # the table's name in messages
    header: list[str]
    columns: list[pa.Array]
    delimiter: str = ""
    is_frame: bool = False  # from a DataFrame, whose index and types are not inferred
    annotation_names: frozenset[str] = frozenset()  # the columns that the format declares not to be samples
    checksum: str = ""
    record: dict[str, Any] | None = None  # of a Parquet file that pathsource wrote

    def get_text(self, index: int) -> list[str]:
        """Return the cells of column `index` as trimmed text."""
        column = self.columns[index]
        if (
            column.type == pa.string()
            and not column.null_count
            and pc.all(pc.string_is_ascii(column)).as_py()
        ):
            return pc.ascii_trim_whitespace(column).to_pylist()
        return [format_cell(cell) for cell in column.to_pylist()]

    def get_rows(self) -> list[tuple[str, ...]]:
        """Return the rows that are neither empty nor comments, as trimmed text."""
        rows = zip(*map(self.get_text, range(len(self.header))), strict=True)
        return [row for row in rows if any(row[1:]) or row[0][:1] not in ("", "#")]

    def read_numbers(self, columns: Sequence[int], describe_cell: CellDescriber) -> Floats:
        """Parse `columns` into shape (n_columns, n_rows). Text in a DataFrame has decimal points."""
        cells = self.select_columns(columns).columns
        decimal_mark = "." if self.is_frame else ""
        return read_numbers(
            cells,
            lambda index, row: f"{self.label}: {describe_cell(index, row)}",
            self.delimiter,
            decimal_mark,
        )

    def find_column(self, *keys: str) -> int | None:
        """Return the index of the first of `keys` that equals a normalised header, or None."""
        names = [normalise_header(name) for name in self.header]
        return next((names.index(key) for key in keys if key in names), None)

    def select_columns(self, indices: Sequence[int]) -> Table:
        """Return the table of the columns at `indices`."""
        return replace(
            self,
            header=[self.header[index] for index in indices],
            columns=[self.columns[index] for index in indices],
        )


def decode_text(data: bytes) -> str:
    """Decode `data` from any of the encodings that Excel writes."""
    from bs4 import UnicodeDammit  # slow to import

    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def read_table_source(source: Source, label: str, parse: Parser | None = None) -> Table:
    """Read the table and checksum of the file or DataFrame `source`. `label` names a DataFrame."""
    if not isinstance(source, str | os.PathLike):
        return _convert_frame(source, label)
    if Path(source).stat().st_size > MAX_BYTES:
        raise InputError(
            f"{source} is larger than {MAX_BYTES >> 30} GB, the limit. Give a smaller table.",
            IoCause.SIZE_LIMIT,
            label=str(source),
            max_bytes=MAX_BYTES,
        )
    if Path(source).suffix.lower() in (".rds", ".rdata", ".rda"):
        raise _make_r_data_error(str(source), Path(source).suffix.lower() == ".rds")
    return read_table_bytes(Path(source).read_bytes(), str(source), parse)


def read_table_bytes(data: bytes, label: str, parse: Parser | None = None) -> Table:
    """Unpack and parse `data`, and record its checksum."""
    table = (parse or parse_table)(unpack_bytes(data, label), label)
    return replace(table, checksum=hashlib.sha256(data).hexdigest())


def _make_r_data_error(path: str, is_rds: bool) -> InputError:
    name = json.dumps(Path(path).name, ensure_ascii=False)
    load_expression = f"readRDS({name})" if is_rds else f"get(load({name})[1])"
    return InputError(
        f"{path} can be read only by R. Export it there: x <- {load_expression}; "
        "write.csv(if (is(x, "
        '"SummarizedExperiment")) SummarizedExperiment::assay(x) else as.matrix(x), "table.csv")',
        IoCause.R_DATA_FILE,
        label=path,
        expression=load_expression,
    )


def unpack_bytes(data: bytes, label: str) -> bytes:
    """Decompress gzipped `data` and, if it is text, convert it to UTF-8 with Unix line endings."""
    if data.startswith(b"\x1f\x8b"):
        data = gunzip(data, label, MAX_BYTES)
    if data.startswith(TYPED_TABLES):
        return data
    if data.startswith((b"X\n\0\0\0", b"RDX2\nX", b"RDX3\nX")):
        raise _make_r_data_error(label, data.startswith(b"X"))
    data = decode_text(data).encode()
    if b"\0" in data:
        raise InputError(
            f"{label} holds binary data, not a table. Give TSV, CSV, xlsx or Parquet.",
            IoCause.BINARY_FILE,
            label=label,
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def parse_table(data: bytes, label: str) -> Table:
    """Parse `data`, the result of `unpack_bytes`, as a table."""
    if data.startswith(_PARQUET_SIGNATURE):
        return _parse_parquet_table(data, label)
    if data.startswith(_WORKBOOK_SIGNATURES):
        table = Table(label, *split_rows(read_worksheet_rows(data, label), label))
    elif (
        data[:200].lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml", b"version https://git-lfs"))
    ):
        raise InputError(
            f"{label} is a web page, XML or a link, not a table. Download the file itself.",
            IoCause.WEB_PAGE,
            label=label,
        )
    else:
        table = Table(label, *split_text(data, label))
    return table.select_columns(
        [index for index, name in enumerate(table.header) if name or any(table.get_text(index))]
    )


def _convert_frame(frame: pd.DataFrame, label: str) -> Table:
    """Convert `frame` to a table whose first columns are its index levels."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{label} must be a path or a pandas DataFrame, not {type(frame).__name__}.",
            IoCause.UNSUPPORTED_SOURCE_TYPE,
            label=label,
        )
    if frame.columns.nlevels > 1:
        raise InputError(
            f"{label} has several levels of column names. Keep one.", IoCause.MULTILEVEL_COLUMNS, label=label
        )
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    header = [format_cell(level.name) or ("" if level.dtype.kind in "iu" else "id") for level in levels]
    header += map(format_cell, frame.columns)
    columns = [*map(_to_arrow_column, levels), *(_to_arrow_column(series) for _, series in frame.items())]
    digest = hashlib.sha256(repr(header).encode())
    for column in columns:
        digest.update(
            repr(column.to_pylist()).encode() if column.type == pa.string() else column.buffers()[1]
        )
    return Table(label, header, columns, is_frame=True, checksum=digest.hexdigest())


def _to_arrow_column(cells: Any) -> pa.Array:
    if cells.dtype.kind in "iuf" or pd.api.types.infer_dtype(cells) in _NUMERIC_DTYPES:
        return pa.array(cells.to_numpy(dtype=float, na_value=float("nan")))
    return pa.array(map(format_cell, cells.to_numpy(dtype=object, na_value=None)), pa.string())


def _parse_parquet_table(data: bytes, label: str) -> Table:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_table_size(metadata.num_rows, metadata.num_columns, label)
        table, record = read_parquet(data, label)
        table.validate(full=True)
        names = table.column_names
        index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, AttributeError) as error:
        raise InputError(
            f"{label}: the Parquet file is damaged. Make it again. The parser reports: {error}",
            IoCause.CORRUPT_FILE,
            label=label,
        ) from error
    header = ["" if name.startswith("__index_level_") else format_cell(name) for name in names]
    # pandas stores its index last.
    order = sorted(range(len(names)), key=lambda index: names[index] not in index_names)
    return Table(label, header, table.columns, record=record).select_columns(order)
