"""TSV copies of result tables, safe to open in a spreadsheet."""

import csv
import io
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA_PREFIX = r"^( *[=+\-@\t\r])"


def serialise_tsv(table: pa.Table) -> bytes:
    """Serialise `table` with empty nulls, comma-separated lists and floats of six significant digits.

    Text that a spreadsheet would evaluate as a formula gets a leading apostrophe; numbers never do.
    """
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(_escape_formulas(pa.array(table.column_names)))
    writer.writerows(zip(*map(_format_column, table.columns), strict=True))
    return text.getvalue().encode()


def _format_column(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_floating(column.type):
        return [None if value is None else f"{value:.6g}" for value in column.to_pylist()]
    if pa.types.is_primitive(column.type):
        return list(column.to_pylist())
    if not pa.types.is_nested(column.type):
        return _escape_formulas(column)
    texts = [",".join(map(_format_list_element, row)) if row else "" for row in column.to_pylist()]
    return texts if pa.types.is_primitive(column.type.field(0).type) else _escape_formulas(pa.array(texts))


def _escape_formulas(texts: pa.Array | pa.ChunkedArray) -> list[str | None]:
    return list(pc.replace_substring_regex(texts.cast(pa.string()), _FORMULA_PREFIX, r"'\1").to_pylist())


def _format_list_element(element: object) -> str:
    if element is None:
        return ""
    return f"{element:.6g}" if isinstance(element, float) else str(element)
