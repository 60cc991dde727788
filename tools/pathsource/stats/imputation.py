"""Missing values: which genes are testable, and imputation that ignores the tested term.

`values` and `observed` have shape (genes, n). Every imputation starts from a ridge regression of a gene's
observed cells on a basis of the samples.
"""

import numpy as np

from pathsource.core.arrays import Bools, Floats
from pathsource.core.design import Design

MIN_INFORMATION = 0.5

_BLOCK_CELLS = 1 << 22
_MAX_COMPONENTS = 10
_MAX_COMPONENT_GENES = 2000
_COVARIATE_RIDGE = 1e-9  # regularises a covariate level in which a gene has no observed value
_SWEEP_COUNT = 4
_DAMPING = 0.7  # the missing cells of one sample are updated simultaneously, and would overshoot


def is_measured_enough(observed: Bools, design: Design) -> Bools:
    """Return whether each gene retains `MIN_INFORMATION` of the term's information, and a replicate."""
    basis = np.linalg.qr(design.tested - design.tested.mean(axis=0))[0]
    counts = observed.sum(axis=1)
    sums = observed @ basis
    mean_correction = sums[:, :, None] * sums[:, None, :] / np.maximum(counts, 1)[:, None, None]
    information = _compute_gram_matrices(observed, basis) - mean_correction
    return (np.linalg.eigvalsh(information)[:, 0] > MIN_INFORMATION - 1e-9) & (counts > design.term_df + 2)


def balance_missingness(observed: Bools, is_target: Bools, drop_order: Floats) -> Bools:
    """Return `observed`, reduced so that each gene has about the same observed fraction in both groups.

    An imputed cell has no residual, so the group with more missing values would appear to vary less. The
    other group therefore drops the cells with the highest `drop_order` values.
    """
    fraction = np.minimum(observed[:, is_target].mean(axis=1), observed[:, ~is_target].mean(axis=1))
    balanced = np.empty_like(observed)
    for group in is_target, ~is_target:
        ranks = np.where(observed, drop_order, np.inf)[:, group].argsort(axis=1).argsort(axis=1)
        balanced[:, group] = ranks < np.rint(fraction * group.sum())[:, None]
    return balanced


def impute_from_factors(values: Floats, observed: Bools, design: Design) -> None:
    """Overwrite the missing cells of `values` with their conditional means in a factor model.

    The factors are the nuisance terms of `design` and the leading principal components of the residuals.
    """
    means = np.nanmean(values, axis=1, keepdims=True)
    subsample = slice(None, None, len(values) // _MAX_COMPONENT_GENES + 1)
    residuals = design.residualise(np.where(observed[subsample], values[subsample], means[subsample]))
    _impute_by_regression(values, observed, *_estimate_factors(residuals, design))


def impute_from_covariates(values: Floats, observed: Bools, basis: Floats) -> Floats:
    """Return centred `values` with missing cells fitted on the orthonormal `basis`, shape (n, c)."""
    centred, _ = _centre_observed(values, observed)
    _impute_by_regression(centred, observed, basis, np.full(basis.shape[1], _COVARIATE_RIDGE))
    return centred


def impute_from_genes(values: Floats, observed: Bools, basis: Floats) -> Floats:
    """Return `impute_from_covariates` plus, in missing cells, the residuals that the other genes predict.

    Zero residuals would attenuate the regression slopes between genes.
    """
    initial = impute_from_covariates(values, observed, basis)
    fitted = initial @ basis @ basis.T
    scales = np.linalg.norm(initial - fitted, axis=1, keepdims=True) + 1e-100
    residuals = (initial - fitted) / scales
    penalty = len(values) / values.shape[1] * np.eye(len(values))
    for _ in range(_SWEEP_COUNT):
        centred = residuals - residuals @ basis @ basis.T
        precision = np.linalg.inv(centred @ centred.T + penalty)
        residuals -= _DAMPING * ~observed * (precision @ centred) / precision.diagonal()[:, None]
    return fitted + residuals * scales


def _impute_by_regression(values: Floats, observed: Bools, basis: Floats, penalties: Floats) -> None:
    """Overwrite missing `values` with a fit on `basis`, shape (n, k), with ridge `penalties`, shape (k,)."""
    incomplete = np.flatnonzero(~observed.all(axis=1))
    block_size = max(_BLOCK_CELLS // max(len(basis), len(penalties) ** 2), 1)
    for start in range(0, len(incomplete), block_size):
        rows = incomplete[start : start + block_size]
        centred, means = _centre_observed(values[rows], observed[rows])
        gram_matrices = _compute_gram_matrices(observed[rows], basis) + np.diag(penalties)
        coefficients = np.linalg.solve(gram_matrices, (centred @ basis)[:, :, None])[:, :, 0]
        values[rows] = np.where(observed[rows], values[rows], means + coefficients @ basis.T)


def _centre_observed(values: Floats, observed: Bools) -> tuple[Floats, Floats]:
    """Return centred `values`, with 0 in missing cells, and the observed means, shape (genes, 1)."""
    counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    means = np.where(observed, values, 0).sum(axis=1, keepdims=True) / counts
    return np.where(observed, values - means, 0), means


def _compute_gram_matrices(observed: Bools, basis: Floats) -> Floats:
    """Return the Gram matrix of `basis`, shape (n, k), on each gene's observed samples: (genes, k, k)."""
    size = basis.shape[1]
    outer_products = (basis[:, :, None] * basis[:, None, :]).reshape(-1, size**2)
    return (observed @ outer_products).reshape(-1, size, size)


def _estimate_factors(residuals: Floats, design: Design) -> tuple[Floats, Floats]:
    """Return the nuisance basis with the principal components of `residuals`, (n, k), and k penalties.

    A component's ridge penalty is its noise-to-signal ratio.
    """
    residuals = residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-12)
    df = residuals.shape[1] - design.nuisance.shape[1]
    component_count = min(_MAX_COMPONENTS, df // 2, len(residuals) // 4)
    # The start combines genes, so that it does not depend on the order of the samples.
    components = residuals.T @ np.random.default_rng(0).standard_normal((len(residuals), component_count))
    for _ in range(8):  # subspace iteration
        components = np.linalg.qr(residuals.T @ (residuals @ components))[0]
    variances = np.sum((residuals @ components) ** 2, axis=0)
    noise = max(len(residuals) - variances.sum(), 1e-9) / (df - component_count)
    penalties = [np.full(design.nuisance.shape[1], 1e-6), noise / np.maximum(variances - noise, 1e-6 * noise)]
    return np.hstack([design.nuisance, components]), np.concatenate(penalties)
