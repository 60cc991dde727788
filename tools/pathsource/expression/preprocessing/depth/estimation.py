"""Estimation of the sampling variance of reads. Arrays are (samples, genes).

A gene's squared coefficient of variation is φ + k × count_scale / mean, where φ is its dispersion and k its
gene factor, which is 1 for counts, and in TPM decreases with gene length.
"""

import numpy as np

from pathsource.core.arrays import Floats, Ints
from pathsource.core.design import Design
from pathsource.expression.preprocessing.count_scale import MIN_GENES
from pathsource.expression.preprocessing.depth.reweighting import build_model_basis
from pathsource.expression.preprocessing.normalisation import subsample_evenly

_MAX_GENES = 2000
_MAX_SAMPLES = 60
_MAX_GROUPS = 6
_GRID_STEP = 0.4
_DISPERSION_STEPS = np.arange(-20, 4)  # log φ, in grid steps
_FACTOR_STEPS = np.arange(-7, 5)  # log k
_ITERATION_COUNT = 30


def assign_depth_groups(design: Design) -> Ints:
    """Return group indices, shape (samples,). A numeric term with many values is split at its mean."""
    if min(design.sizes) > 1 and (design.term_df > 1 or len(design.levels) <= _MAX_GROUPS):
        return np.unique(design.groups, return_inverse=True)[1]
    return (design.tested[:, 0] > design.tested[:, 0].mean()).astype(int)


def estimate_scales_from_variance(
    normalised: Floats, pseudocount: float, groups: Ints
) -> tuple[Floats, Floats]:
    """Return approximate count scales and log variation ratios, both of shape (samples,).

    The scales come from the excess variation of low-count genes over high-count genes. The ratio compares a
    group's low-count genes with the larger of its high-count genes and the deepest group's low-count genes.
    Variation is computed on sample sets of equal size, because its bias depends on the size.
    """
    set_size = min(int(np.bincount(groups).min()), _MAX_SAMPLES)
    if set_size < 2 or normalised.shape[1] < MIN_GENES:
        return np.ones(len(normalised)), np.zeros(len(normalised))
    log_values = np.log2(pseudocount + subsample_evenly(normalised, _MAX_SAMPLES))
    order = np.argsort(np.nan_to_num(log_values, nan=np.nanmedian(log_values[0])).mean(axis=0), kind="stable")
    low_genes, high_genes = (
        subsample_evenly(part, _MAX_GENES) for part in (order[: len(order) // 4], order[-len(order) // 5 :])
    )

    def compute_variation(group: int, rows: Ints) -> float:
        members = subsample_evenly(np.flatnonzero(groups == group), 2 * _MAX_SAMPLES)
        sets = np.hstack(
            np.split(
                normalised[np.ix_(members[: len(members) // set_size * set_size], rows)],
                len(members) // set_size,
            )
        )
        return float(np.exp(np.log(_compute_squared_cv(sets, pseudocount) + 1e-6).mean()))

    low_variation, high_variation = (
        np.array([compute_variation(group, rows) for group in range(groups.max() + 1)])
        for rows in (low_genes, high_genes)
    )
    excess = np.maximum(low_variation - high_variation, low_variation.max() / 30)
    log_ratios = np.log(low_variation / np.maximum(low_variation[excess.argmin()], high_variation)).clip(
        min=0
    )
    return excess[groups] * 2 ** np.nanmean(np.log2(pseudocount + normalised[:, low_genes])), log_ratios[
        groups
    ]


def estimate_variance_components(
    log_values: Floats, log_means: Floats, count_scales: Floats, design: Design, is_counted: bool
) -> tuple[Floats, Floats]:
    """Return the empirical Bayes estimates of φ and k, both of shape (genes,).

    `log_values` are finite natural logarithms, and `log_means` those of the genes' mean normalised values.
    The likelihood treats the least-squares residuals as independent.
    """
    basis = build_model_basis(design)
    df = np.maximum(1 - np.square(basis).sum(axis=1), 1e-9)
    fitted_variances = np.sum(basis @ (basis.T * count_scales @ basis) * basis, axis=1)
    residual_scales = np.maximum((2 * df - 1) * count_scales + fitted_variances, 0) / df
    squares = np.square(log_values - basis @ (basis.T @ log_values))
    factor_steps = np.zeros(1, dtype=int) if is_counted else _FACTOR_STEPS
    # The ratio k / (φ × mean) lies on the same grid, so one matrix product gives all sums of squares.
    offsets = factor_steps - _DISPERSION_STEPS[:, None]
    mean_steps = np.rint(log_means / _GRID_STEP).astype(int)
    ratio_steps = np.arange(offsets.min() - mean_steps.max(), offsets.max() - mean_steps.min() + 1)
    variances = 1 + residual_scales[:, None] * np.exp(_GRID_STEP * ratio_steps)
    weighted_squares = squares.T @ (1 / variances)
    log_determinants = df @ np.log(variances)
    dispersions = np.exp(_GRID_STEP * _DISPERSION_STEPS)
    indices = offsets - (mean_steps + ratio_steps[0])[:, None, None]
    deviances = weighted_squares[np.arange(len(indices))[:, None, None], indices] / dispersions[:, None]
    deviances += log_determinants[indices] + df.sum() * np.log(dispersions)[:, None]
    likelihoods = np.exp(np.maximum(deviances.min(axis=(1, 2), keepdims=True) - deviances, -100) / 2)
    posteriors = likelihoods * _estimate_prior(subsample_evenly(likelihoods, _MAX_GENES))
    posteriors /= posteriors.sum(axis=(1, 2), keepdims=True)
    return (
        np.exp(posteriors.sum(axis=2) @ np.log(dispersions)),
        posteriors.sum(axis=1) @ np.exp(_GRID_STEP * factor_steps),
    )


def _estimate_prior(likelihoods: Floats) -> Floats:
    """Return the product of nonparametric priors of φ and k, by EM on `likelihoods`, shape (genes, φ, k)."""
    rows = likelihoods.reshape(len(likelihoods), -1)
    prior = np.ones(likelihoods.shape[1:])
    for _ in range(_ITERATION_COUNT):
        joint = prior * ((1 / (rows @ prior.ravel())) @ rows).reshape(prior.shape) / len(rows)
        prior = np.outer(joint.sum(axis=1), joint.sum(axis=0)) + 1e-12
    return prior


def _compute_squared_cv(normalised: Floats, pseudocount: float) -> Floats:
    """Return the squared coefficient of variation, shape (genes,), from cube roots, which are near normal."""
    sample_counts = np.maximum(np.isfinite(normalised).sum(axis=0), 1)
    roots = np.cbrt(np.maximum(normalised, 0) + 1e-6 * pseudocount)
    deviations = roots * sample_counts / (np.nansum(roots, axis=0) + 1e-300) - 1
    return 9 * np.nansum(deviations**2, axis=0) / np.maximum(sample_counts - 1, 1)
