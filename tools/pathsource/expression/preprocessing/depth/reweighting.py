"""Conversion of heteroscedastic log values to values that ordinary least squares can analyse."""

from collections.abc import Callable

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.design import Design

_PARAMETER_STEP = 0.05  # genes whose parameters round to the same multiple share one decomposition


def build_model_basis(design: Design) -> Floats:
    """Return an orthonormal basis of the full model, shape (n, c + q), with the tested term last."""
    return np.hstack([design.nuisance, np.linalg.qr(design.residualise(design.tested.T).T)[0]])


def equalise_variances(
    values: Floats,
    design: Design,
    parameters: Floats,
    compute_variances: Callable[[float], Floats],
    standardise: Callable[[Floats, Floats, Floats], Floats] | None = None,
) -> Floats:
    """Return `values`, shape (genes, n), as weighted least-squares fits plus residuals of equal variance.

    `compute_variances` maps a gene's element of `parameters`, on a log scale, to its samples' relative
    variances, shape (n,). Ordinary least squares on the result gives the coefficients of the weighted fit,
    and for a term of one degree of freedom its standard error too.

    `standardise` maps residuals, fitted values and variances to residuals that replace the whitened ones.
    They are scaled to the same sum of squares, so that standard error stays.
    """
    basis = build_model_basis(design)
    steps = np.rint(parameters / _PARAMETER_STEP)
    result = np.empty_like(values)
    for step in np.unique(steps):
        rows = steps == step
        variances = compute_variances(step * _PARAMETER_STEP)
        sqrt_weights = variances**-0.5
        weighted_basis = basis * sqrt_weights[:, None]
        covariance = np.linalg.inv(weighted_basis.T @ weighted_basis)
        fitted = values[rows] @ (weighted_basis * sqrt_weights[:, None]) @ covariance @ basis.T
        whitened = (values[rows] - fitted) * sqrt_weights
        residuals = standardise(values[rows] - fitted, fitted, variances) if standardise else whitened
        residuals = residuals - residuals @ basis @ basis.T
        term_variance = covariance.diagonal()[-design.term_df :].mean()
        squares = np.einsum("ij,ij->i", whitened, whitened) * term_variance
        scales = np.sqrt(squares / np.maximum(np.einsum("ij,ij->i", residuals, residuals), 1e-300))
        result[rows] = fitted + residuals * scales[:, None]
    return result
