"""Access to AnnData in a file or in memory. Matrices are read in blocks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
BLOCK_CELLS = 20_000_000  # of a matrix that is read at once, its zeros included


class Layer(NamedTuple):
    values: Any  # (observations, variables): dense or sparse, in memory or on disk
    var: pd.DataFrame

    def iter_blocks(self) -> Iterator[tuple[slice, slice]]:
        """Yield the row and column slices of each block, split along the storage axis."""
        height, width = self.values.shape
        by_column = getattr(self.values, "format", "") == "csc"
        step = max(BLOCK_CELLS // max(height if by_column else width, 1), 1)
        for start in range(0, width if by_column else height, step):
            part = slice(start, start + step)
            yield (slice(None), part) if by_column else (part, slice(None))


class AnnDataParts(NamedTuple):
    obs: pd.DataFrame
    layers: dict[str, Layer]  # `X` and `raw` too


def is_anndata(source: object) -> bool:
    if isinstance(source, Path):
        if not source.is_file():
            return False
        with source.open("rb") as stream:
            return stream.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE
    return hasattr(source, "obs") and hasattr(source, "layers")


@contextmanager
def open_anndata(source: Any) -> Iterator[AnnDataParts]:
    """Yield the parts of an .h5ad file or an AnnData object, without modifying `source`."""
    if not isinstance(source, Path):
        yield _get_parts(source)
        return
    try:
        import h5py
        from anndata import read_h5ad
        from anndata.io import read_elem, sparse_dataset
    except ImportError as error:
        raise InputError(
            f"{source} is an HDF5 file, and reading AnnData needs the package anndata. "
            "Install it with: pip install 'anndata>=0.12.7'",
            ExpressionCause.ANNDATA_NOT_INSTALLED,
        ) from error

    def open_layer(stored: Any, var: pd.DataFrame) -> Layer:
        return Layer(sparse_dataset(stored) if isinstance(stored, h5py.Group) else stored, var)

    try:
        with h5py.File(source) as file:
            if "obs" not in file or "var" not in file:
                raise InputError(
                    f"{source} is an HDF5 file, but not AnnData. Save it as .h5ad, or as a table.",
                    ExpressionCause.NOT_ANNDATA,
                )
            if not isinstance(file["obs"], h5py.Group):  # the compound datasets of anndata before 0.7
                with warnings.catch_warnings(action="ignore"):
                    data = read_h5ad(source)
                yield _get_parts(data)
                return
            var = read_elem(file["var"])
            layers = {"X": open_layer(file["X"], var)} if "X" in file else {}
            layers |= {name: open_layer(matrix, var) for name, matrix in file.get("layers", {}).items()}
            if "raw/X" in file:
                layers["raw"] = open_layer(file["raw/X"], read_elem(file["raw/var"]))
            yield AnnDataParts(read_elem(file["obs"]), layers)
    except OSError as error:
        raise InputError(
            f"{source}: the HDF5 file is damaged or cut off. Copy it again. HDF5 reports: {error}",
            ExpressionCause.CORRUPT_HDF5,
        ) from error


def _get_parts(data: Any) -> AnnDataParts:
    matrices = {"X": data.X, **{name: matrix for name, matrix in data.layers.items() if name}}
    layers = {name: Layer(matrix, data.var) for name, matrix in matrices.items() if matrix is not None}
    return AnnDataParts(data.obs, layers | ({"raw": Layer(data.raw.X, data.raw.var)} if data.raw else {}))
