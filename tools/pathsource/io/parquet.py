"""Parquet files that carry a format version and their provenance."""

import io
import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pathsource._version import __version__
from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause

_METADATA_KEY = b"pathsource"
_FORMAT_VERSIONS = (1, 2, 3)


def serialise_parquet(
    table: pa.Table, record: Mapping[str, Any], version: int = 1, **writer_options: Any
) -> bytes:
    """Serialise `table` with `record` as JSON in its metadata. `writer_options` are passed to pyarrow."""
    metadata = {"format_version": version, "tool_version": __version__, **record}
    text_columns = [field.name for field in table.schema if field.type == pa.string()]
    # Column statistics, and dictionaries of numbers, would triple the time.
    writer_options = {"use_dictionary": text_columns, "write_statistics": False} | writer_options
    sink = io.BytesIO()
    pq.write_table(
        table.replace_schema_metadata({_METADATA_KEY: json.dumps(metadata)}), sink, **writer_options
    )
    return sink.getvalue()


def read_parquet(data: bytes, label: str) -> tuple[pa.Table, dict[str, Any] | None]:
    """Return the table in `data` and its metadata record, which is None if another program wrote it."""
    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
        text = (table.schema.metadata or {}).get(_METADATA_KEY)
        record = None if text is None else dict(json.loads(text))
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{label}: the Parquet file is damaged ({error}). Make it again.",
            IoCause.CORRUPT_FILE,
            label=label,
        ) from error
    if record is not None and record.get("format_version") not in _FORMAT_VERSIONS:
        raise InputError(
            f"{label} was written by pathsource {record.get('tool_version')}, in a format that version "
            f"{__version__} does not know. Upgrade pathsource.",
            IoCause.UNKNOWN_FORMAT_VERSION,
            label=label,
            format_version=record.get("format_version"),
        )
    return table, record
