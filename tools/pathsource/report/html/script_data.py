"""Compact serialisation of the page's data, which templates/decoding.js decodes."""

import base64
import json
import zlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_MAX_EXACT_INTEGER = 9_999_999  # the script rounds float32 values to 7 significant digits


def compress_json(data: Any) -> str:
    """Serialise `data` as zlib-compressed JSON in base64."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode(), 4)).decode()


def encode_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Encode each column as a list or, for numbers, as base64 bytes (float32 if within its range).

    The bytes are shuffled into planes of equal significance, which compress better.
    """
    return {str(name): _encode_column(values) for name, values in table.items()}


def _encode_column(values: pd.Series[Any]) -> Any:
    if values.dtype.kind not in "fi":
        return pa.array(values, from_pandas=True).to_pylist()
    magnitudes = np.abs(values.to_numpy())
    max_float32 = 1e37 if values.dtype.kind == "f" else _MAX_EXACT_INTEGER
    item_size = 8 if ((magnitudes > 0) & (magnitudes < 1e-37) | (magnitudes > max_float32)).any() else 4
    planes = np.ascontiguousarray(values.to_numpy(f"<f{item_size}")).view(np.uint8).reshape(-1, item_size).T
    return {"size": item_size, "bytes": base64.b64encode(planes.tobytes()).decode()}
