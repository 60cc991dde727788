"""Correction of sequencing depth that is confounded with the tested term, and the low-count filter.

`normalised` is counts times their samples' count scales, shape (samples, genes).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats
from pathsource.core.design import Design
from pathsource.expression.preprocessing.count_scale import MIN_GENES, CountScale
from pathsource.expression.preprocessing.depth.estimation import (
    assign_depth_groups,
    estimate_scales_from_variance,
    estimate_variance_components,
)
from pathsource.expression.preprocessing.depth.reweighting import equalise_variances
from pathsource.expression.preprocessing.normalisation import MIN_READS, MIN_SAMPLES

# The term's sum of squares in log depth: a difference of 30% at 3 v 3 samples, and of 7% at 40 v 40.
_MIN_DEPTH_SUM_OF_SQUARES = 0.1
_LARGE_GROUP_SIZE = 10  # large.n of edgeR's filterByExpr
_LARGE_GROUP_FRACTION = 0.7  # its min.prop


class DepthProfile(NamedTuple):
    count_scales: Floats  # (samples,)
    is_confounded: bool
    filter_scale: float  # the count scale at which a gene needs MIN_READS


def profile_depth(normalised: Floats, scale: CountScale, design: Design) -> DepthProfile:
    """Return the samples' count scales, and whether they depend on the tested term.

    If they do, the filter applies at the median depth of the shallowest group, which one library cannot set.
    """
    count_scales = scale.get_count_scales(design.samples)
    unconfounded = DepthProfile(count_scales, False, float(np.median(count_scales)))
    groups = assign_depth_groups(design)
    log_ratios = np.log(count_scales)
    if scale.source == "unknown":
        count_scales, log_ratios = estimate_scales_from_variance(normalised, scale.pseudocount, groups)
    if np.sum(_regress_on_term(log_ratios, design) ** 2) < _MIN_DEPTH_SUM_OF_SQUARES:
        return unconfounded
    filter_scale = max(
        float(np.quantile(count_scales[groups == group], 0.5, method="lower")) for group in np.unique(groups)
    )
    if scale.source == "counted":
        filter_scale *= _compute_filter_margin(normalised, count_scales)
    elif scale.source == "unknown":  # a table without zeros was filtered, so it needs a margin too
        filter_scale = 2 * float(np.ptp(count_scales))
    return DepthProfile(count_scales, True, filter_scale)


def correct_depth(normalised: Floats, count_scales: Floats, scale: CountScale, design: Design) -> Floats:
    """Return log2 values, shape (samples, genes), whose mean and variance do not depend on depth."""
    is_missing = np.isnan(normalised)
    normalised = np.maximum(normalised, 0)
    if is_missing.any():
        normalised = fill_with_group_means(normalised, design)
    if normalised.shape[1] >= MIN_GENES:
        size_factors = _estimate_size_factors(normalised, count_scales)
        normalised = normalised / size_factors[:, None]
        count_scales = count_scales / size_factors
    pseudocount = scale.pseudocount
    is_counted = scale.source == "counted"
    scales = count_scales[:, None]
    # A zero becomes at least `pseudocount`. Outlying libraries, which get little weight, do not raise it.
    shallow_scale = min(count_scales.max(), 2 * _compute_max_fitted_scale(count_scales, design))
    zero_value = max(pseudocount, shallow_scale * np.exp(-np.euler_gamma))
    target_scale = zero_value * np.exp(np.euler_gamma)
    means = np.maximum(normalised.mean(axis=0), pseudocount)
    log_values = compute_unbiased_logs(normalised / scales, scales / target_scale)
    slopes = -np.expm1(-means / target_scale)  # of the expected value against the log mean
    dispersions, factors = estimate_variance_components(
        log_values / slopes, np.log(means), count_scales, design, is_counted
    )
    if not is_counted:
        targets = target_scale * np.maximum(factors, 1)
        log_values = compute_unbiased_logs(normalised / (scales * factors), scales * factors / targets)
        log_values += np.log(targets / target_scale)
    log_values = (log_values + np.log(zero_value)) / np.log(2)
    log_ratios = np.log(factors / (dispersions * means))
    corrected = equalise_variances(
        log_values.T,
        design,
        log_ratios,
        lambda log_ratio: 1 + np.exp(log_ratio) * count_scales,
        _compute_anscombe_residuals,
    )
    return np.where(is_missing, np.nan, corrected.T)


def compute_unbiased_logs(counts: Floats, probabilities: Floats) -> Floats:
    """Return the expected harmonic number of `counts` after binomial thinning with `probabilities`.

    For Poisson counts of mean m, its expectation is Ein(probability × m), which is the logarithm plus Euler's
    constant once that product exceeds a few reads. Libraries thinned to one depth thus have equal
    expectations, whatever the biological variance. A probability above 1 only shifts the harmonic number.
    """
    counts, probabilities = np.broadcast_arrays(counts, probabilities)
    logs: Floats = special.digamma(counts + 1) + np.euler_gamma + np.log(probabilities)
    # The remainder is the sum of (1 - probability)^j / j over j > count, an incomplete beta function.
    has_remainder = (probabilities < 1) & (counts * probabilities < 20)
    remainder_counts = counts[has_remainder] + 1
    complements = 1 - probabilities[has_remainder]
    epsilon = 1e-9  # B(x; a, 0) is the limit of B(x; a, epsilon)
    logs[has_remainder] += special.betainc(remainder_counts, epsilon, complements) / epsilon
    return logs


def is_testable(normalised: Floats, filter_scale: float, min_samples: int) -> Bools:
    """Return whether `min_samples` values reach MIN_READS at `filter_scale`, shape (genes,).

    For a gene with missing values, `min_samples` is reduced in proportion.
    """
    passing_counts = np.sum(normalised >= (MIN_READS - 1e-4) * filter_scale, axis=0)
    return passing_counts * len(normalised) >= min_samples * np.isfinite(normalised).sum(axis=0)


def compute_min_samples(design: Design) -> int:
    """Return the smallest group size (from the leverages), with 70% of any excess over 10, as edgeR does."""
    basis = np.linalg.qr(design.tested - design.tested.mean(axis=0))[0]
    group_size = 1 / (1 / len(basis) + np.sum(basis**2, axis=1).max())
    reduced_size = _LARGE_GROUP_SIZE + _LARGE_GROUP_FRACTION * (group_size - _LARGE_GROUP_SIZE)
    return max(int(np.ceil(min(group_size, reduced_size) - 1e-6)), MIN_SAMPLES)


def _compute_anscombe_residuals(residuals: Floats, fitted: Floats, variances: Floats) -> Floats:
    """Standardise log2 `residuals`, shape (genes, n), whose (n,) `variances` exceed 1 by sampling noise.

    Logs of few reads are skewed, and their variance follows the fitted mean. A test of variances would take
    both for a difference from deeper libraries. The power 2/3 removes the skew of Poisson noise, and is
    applied in proportion to its share of the variance (Anscombe 1953).
    """
    sampling = (variances - 1) * np.exp2(fitted.mean(axis=1, keepdims=True) - fitted)
    exponents = np.log(2) * 2 / 3 * sampling / (1 + sampling)
    standardised: Floats = residuals * special.exprel(exponents * residuals) / np.sqrt(1 + sampling)
    return standardised


def _estimate_size_factors(normalised: Floats, count_scales: Floats) -> Floats:
    """Return the interquartile mean ratio to the genes' geometric means, shape (samples,).

    Depth biases TMM. These factors use the more abundant half of the genes, and a prior of half a read,
    which removes the first-order bias of the logarithm.
    """
    means = normalised.mean(axis=0)
    logs = np.log(normalised[:, means >= np.median(means)] + count_scales[:, None] / 2)
    ratios = np.sort(logs - logs.mean(axis=0), axis=1)
    trim_count = ratios.shape[1] // 4
    offsets = ratios[:, trim_count:-trim_count].mean(axis=1)
    return np.exp(offsets - offsets.mean())


def _compute_max_fitted_scale(count_scales: Floats, design: Design) -> float:
    """Return the largest count scale in a log-linear regression on the tested term."""
    log_scales = np.log(count_scales)
    return float(np.exp(log_scales.mean() + _regress_on_term(log_scales, design).max()))


def fill_with_group_means(values: Floats, design: Design) -> Floats:
    """Return `values` with each missing value replaced by the gene's mean in its group, or 0."""
    groups = assign_depth_groups(design)
    membership = (groups == np.unique(groups)[:, None]).astype(float)
    is_observed = np.isfinite(values)
    means = membership @ np.nan_to_num(values) / np.maximum(membership @ is_observed, 1)
    return np.where(is_observed, values, membership.T @ means)


def _compute_filter_margin(normalised: Floats, count_scales: Floats) -> float:
    """Return the multiplier of the filter threshold for input that was filtered on a minimum count.

    Near its threshold, such a filter selects genes that shallow libraries overestimate by chance.
    """
    if normalised.shape[1] < MIN_GENES:
        return 1
    min_count = np.min(np.nanmin(normalised, axis=1) / count_scales)
    return max(3 * min_count / MIN_READS, 1) if min_count < 3 * MIN_READS else 1


def _regress_on_term(response: Floats, design: Design) -> Floats:
    """Return the fit of `response` on the tested term, adjusted for the covariates, shape (samples,)."""
    columns = design.residualise(design.tested.T).T
    return columns @ np.linalg.lstsq(columns, response, rcond=None)[0]
