"""Removal of a study-wide variance ratio between two groups. Arrays are (genes, samples)."""

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats
from pathsource.core.design import Design
from pathsource.expression.preprocessing.depth.reweighting import build_model_basis, equalise_variances

MIN_GENES = 50  # in fewer, a common ratio cannot be distinguished from one changed pathway
_GENES_PER_KNOT = 250
_MAX_KNOTS = 8
_ITERATION_COUNT = 30


def remove_variance_ratio(values: Floats, design: Design, observed: Bools | None = None) -> Floats:
    """Return finite `values` with the groups' typical variance ratio, a function of mean expression, removed.

    Differences in means, and each gene's deviation from the typical ratio, remain. `values` itself is
    returned unless `design` compares two groups whose samples differ in variance.
    """
    is_target = design.is_target
    if is_target is None:
        return values
    basis = build_model_basis(design)
    mask = np.ones(values.shape, dtype=bool) if observed is None else observed
    squares = np.square(values - values @ basis @ basis.T) * mask
    df = mask * (1 - np.square(basis).sum(axis=1))
    membership = np.column_stack([~is_target, is_target])
    group_squares, group_df = squares @ membership, df @ membership
    is_usable = ((group_squares > 1e-12 * values.var(axis=1)[:, None]) & (group_df > 1e-6)).all(axis=1)
    if is_usable.sum() < MIN_GENES:
        return values
    spline = _build_spline_basis(values.mean(axis=1), is_usable)
    variances = group_squares[is_usable] / group_df[is_usable]
    log_ratios = np.log(variances[:, 1] / variances[:, 0])
    knots = _estimate_log_ratio_trend(log_ratios, spline[is_usable], group_df[is_usable].mean(axis=0))
    knots *= _compute_shrinkage(squares[is_usable], df[is_usable], spline[is_usable], is_target)
    if not knots.any():
        return values
    return equalise_variances(values, design, spline @ knots, lambda ratio: np.exp(ratio * is_target))


def _build_spline_basis(means: Floats, is_usable: Bools) -> Floats:
    """Return a linear spline basis, shape (genes, knots), with knots at quantiles of the usable `means`."""
    count = int(np.clip(is_usable.sum() // _GENES_PER_KNOT, 1, _MAX_KNOTS))
    knots = np.unique(np.quantile(means[is_usable], (np.arange(count) + 0.5) / count))
    return np.column_stack([np.interp(means, knots, unit_vector) for unit_vector in np.eye(len(knots))])


def _estimate_log_ratio_trend(log_ratios: Floats, spline: Floats, group_df: Floats) -> Floats:
    """Return the mode of `log_ratios` at each knot, less the mode under equal variances.

    Unlike a mean or median, the mode is barely shifted by a large minority of changed genes.
    """
    null_ratios = np.log(special.fdtri(group_df[1], group_df[0], (np.arange(1000) + 0.5) / 1000))
    bandwidth = float(null_ratios.std())
    null_mode = _fit_modal_regression(null_ratios, np.ones((len(null_ratios), 1)), bandwidth)
    return _fit_modal_regression(log_ratios, spline, bandwidth) - null_mode


def _fit_modal_regression(response: Floats, spline: Floats, bandwidth: float) -> Floats:
    """Return the coefficients, shape (knots,), of mean-shift regression with a Gaussian kernel."""
    knots = np.full(spline.shape[1], np.median(response))
    for _ in range(_ITERATION_COUNT):
        residuals = response - spline @ knots
        weighted = spline.T * np.exp(-((residuals / bandwidth) ** 2) / 2)
        knots += np.linalg.lstsq(weighted @ spline, weighted @ residuals)[0]
    return knots


def _compute_shrinkage(squares: Floats, df: Floats, spline: Floats, is_target: Bools) -> Floats:
    """Return the positive-part factor 1 - (2 / t)⁶, shape (knots,), where t compares the samples' variances.

    Genes are correlated, so samples are the units. A ratio that their variation explains is retained,
    because the permutation null allows for it.
    """
    standardised = squares * (df.sum(axis=1) / squares.sum(axis=1))[:, None]
    has_df = df.sum(axis=0) > 1e-6
    log_variances = np.log((spline.T @ standardised + 1e-12) / (spline.T @ df + 1e-12))
    groups = [log_variances[:, is_member & has_df] for is_member in (~is_target, is_target)]
    pooled = sum(group.var(axis=1) * group.shape[1] for group in groups) / max(int(has_df.sum()) - 2, 1)
    error_variance = pooled * sum(1 / group.shape[1] for group in groups)
    differences = groups[1].mean(axis=1) - groups[0].mean(axis=1)
    shrinkage: Floats = np.maximum(1 - (4 * error_variance / np.maximum(differences**2, 1e-30)) ** 3, 0)
    return shrinkage * (np.abs(differences) > 1e-9)
