"""Normalisation of the text of table cells."""

import re
import unicodedata

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause

MAX_CELLS = 1_000_000_000  # in one table
MAX_MAGNITUDE = 1e30  # of a number in a table; its powers must not overflow
MISSING = frozenset(
    ["", "-", "--", "---", ".", "?", "na", "n/a", "<na>", "nan", "null", "#n/a", "#nv", "#num!", "#div/0!"]
)
_MISSING_NUMBERS = MISSING | {"filtered"}  # as Spectronaut writes; it may be a level in a sample sheet


def check_table_size(row_count: int, column_count: int, label: str) -> None:
    """Reject a table with more than MAX_CELLS cells."""
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"{label} spans {row_count:,} rows and {column_count:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Give a smaller table.",
            IoCause.CELL_COUNT_LIMIT,
            label=label,
            row_count=row_count,
            column_count=column_count,
        )


def format_cell(value: object) -> str:
    """Format `value` as trimmed text: an integral float without decimals, and a null as empty."""
    if not isinstance(value, str):
        if value is None or value != value:
            return ""
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if not value.isascii():
        value = unicodedata.normalize("NFC", value).replace("\xa0", " ").strip("\ufeff\u200b ")
    return value.strip()


def is_missing(text: str) -> bool:
    """Return whether `text` denotes a missing value."""
    return text.lower() in MISSING


def is_missing_number(text: str) -> bool:
    """Return whether `text` denotes a missing value in a numeric column."""
    return text.lower() in _MISSING_NUMBERS


def is_unnamed(text: str) -> bool:
    """Return whether `text` denotes a missing name. `nan` does not: it is a Drosophila gene."""
    return text != "nan" and is_missing(text)


def normalise_header(name: str) -> str:
    """Remove case, spaces and punctuation from `name`: `Gene ID` and `gene_id` become `geneid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
