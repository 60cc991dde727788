"""Weighted least squares of many genes at once, each on its own observed cells."""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design, compute_residuals

_BLOCK_CELLS = 1 << 20  # of a block of genes
_RIDGE = 1e-13
_RANK_TOLERANCE = 1e-7  # a unit vector with a smaller squared residual is linearly dependent


class WeightedModel:
    """A design whitened by sample weights: each sample is multiplied by the square root of its weight."""

    def __init__(self, design: Design, weights: Floats) -> None:
        self.sqrt_weights = np.sqrt(weights)
        self.residual_df = design.residual_df
        columns = (
            np.hstack([design.nuisance, design.residualise(design.tested.T).T]) * self.sqrt_weights[:, None]
        )
        self.basis = orthonormalise_columns(columns)
        self.nuisance, self.tested = np.hsplit(self.basis, [design.nuisance.shape[1]])  # (n, c), (n, q)
        self.last_column = self.residualise(design.tested[:, -1])  # (n,)

    def residualise(self, values: Floats) -> Floats:
        """Return the whitened residuals of `values`, shape (..., n), on the nuisance terms only."""
        return compute_residuals(values, self.nuisance, self.sqrt_weights)


class LeastSquares(NamedTuple):
    """Per-gene results of a least-squares fit, each of shape (genes,)."""

    coefficient: Floats  # of the term's last column
    explained: Floats  # the term's sum of squares
    term_df: Ints
    squares: Floats  # the residual sum of squares
    df: Ints
    mean: Floats


def fit_least_squares(values: Floats, model: WeightedModel, observed: Bools | None) -> LeastSquares:
    """Fit `model` to the `observed` cells of `values`, shape (genes, n), in blocks of bounded size."""
    block_size = max(_BLOCK_CELLS // (model.sqrt_weights.size if observed is None else model.basis.size), 1)
    blocks = [
        _fit_block(
            values[start : start + block_size],
            model,
            None if observed is None else observed[start : start + block_size],
        )
        for start in range(0, len(values), block_size)
    ]
    return LeastSquares(*map(np.concatenate, zip(*blocks, strict=True)))


def compute_observed_bases(rows: Floats, mask: Bools) -> Floats:
    """Orthonormalise `rows`, shape (..., c, n), within each `mask` of shape (g, n), to shape (g, c, n).

    `rows` must be orthonormal before masking. A row that depends linearly on earlier rows becomes 0.
    """
    masked = rows * mask[:, None, :]
    factor = np.linalg.cholesky(masked @ masked.mT + _RIDGE * np.eye(rows.shape[-2]))
    is_independent = np.diagonal(factor, axis1=1, axis2=2) ** 2 > _RANK_TOLERANCE
    return (np.linalg.inv(factor) * is_independent[:, :, None]) @ masked


def orthonormalise_columns(columns: Floats) -> Floats:
    """Apply Gram-Schmidt to `columns`, shape (..., n, c). The signs do not depend on the LAPACK build."""
    q, r = np.linalg.qr(columns)
    return q * np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :]


def normalise_rows(rows: Floats) -> Floats:
    """Scale `rows` to unit length. A row with a norm at rounding level becomes 0."""
    squares = np.vecdot(rows, rows)[..., None]
    return rows / np.sqrt(np.where(squares > 1e-24, squares, np.inf))


def orthonormalise_rows(rows: Floats) -> Floats:
    """Apply Gram-Schmidt to `rows`, shape (g, c, n). A linearly dependent row becomes 0."""
    return compute_observed_bases(normalise_rows(rows), np.ones((1, rows.shape[-1]), dtype=bool))


def _fit_block(values: Floats, model: WeightedModel, observed: Bools | None) -> LeastSquares:
    mask = np.ones((1, values.shape[1]), dtype=bool) if observed is None else observed
    counts = mask.sum(axis=1)
    nuisance_count = model.nuisance.shape[1]
    mean = np.where(mask, values, 0).sum(axis=1) / np.maximum(counts, 1)
    weighted = np.where(mask, values - mean[:, None], 0) * model.sqrt_weights
    bases = compute_observed_bases(model.basis.T, mask)
    effects = (bases @ weighted[:, :, None])[:, :, 0]
    is_estimable = np.broadcast_to(bases.any(axis=2), effects.shape)
    squares = np.einsum("ij,ij->i", weighted, weighted) - np.sum(effects**2, axis=1)
    df = counts - is_estimable.sum(axis=1)
    return LeastSquares(
        coefficient=effects[:, -1] / np.where(is_estimable[:, -1], bases[:, -1] @ model.last_column, 1),
        explained=np.sum(effects[:, nuisance_count:] ** 2, axis=1),
        term_df=is_estimable[:, nuisance_count:].sum(axis=1),
        squares=np.maximum(squares, 0) * (df > 0),
        df=df,
        mean=mean,
    )
