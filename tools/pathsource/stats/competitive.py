"""Competitive tests: whether sets of genes changed more than the study's other genes.

Sets are the rows of a sparse weight matrix of shape (n_sets, G).
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats, Ints
from pathsource.stats.least_squares import WeightedModel
from pathsource.stats.tails import MIN_P_VALUE

FIXED_CORRELATION = 0.002  # between any two genes, where there are no residuals
FIXED_DF = 10  # the degrees of freedom that express the uncertainty of FIXED_CORRELATION
MAX_RESIDUAL_SAMPLES = 256  # bounds the cost of estimating correlations
EPSILON = 1e-12
_FACTOR_SKEW = np.sqrt(8)  # of a squared normal variable, such as one factor that the genes share
_MIN_SQUARED_SHARED_FRACTION = 0.1  # few residuals can leave a correlation undetected
_BLOCK_CELLS = 1 << 21


class Noise(Protocol):
    """The covariance between the genes' statistics under the null hypothesis."""

    variance: float  # across genes

    def compute_sum_variances(self, weights: csr_array, /) -> Floats:
        """Return the variance of each row's weighted sum of the noise, centred across genes."""


class SignedNoise:
    """The noise of t. `residuals`, shape (G, n), has the covariance of t as its Gram matrix."""

    def __init__(self, residuals: Floats) -> None:
        self._centred = residuals - residuals.mean(axis=0)
        self.variance = float(np.vdot(self._centred, self._centred)) / len(residuals)

    def compute_sum_variances(self, weights: csr_array) -> Floats:
        return _sum_row_squares(weights @ self._centred)


class MagnitudeNoise:
    """The noise of |t|: the expectation over all rotations of `residuals` (Langsrud 2005).

    For two genes with standard deviations s and s' and correlation r, E|t t'| is taken as
    s s' (2 / pi + (1 - 2 / pi) r^2). That is exact at r = 0 and r = ±1, and at most 2% too large between.
    """

    def __init__(self, residuals: Floats) -> None:
        deviations = np.sqrt(_sum_row_squares(residuals))
        self._centred_deviations = deviations - deviations.mean()
        # The squared inner product of two of these vectors is s s' r^2.
        self._vectors = residuals / np.sqrt(np.maximum(deviations, EPSILON))[:, None]
        mean_outer_product = self._vectors.T @ self._vectors / len(residuals)
        self._mean_products = np.einsum("gn,gn->g", self._vectors @ mean_outer_product, self._vectors)
        quadratic = np.mean(deviations**2) - self._mean_products.mean()
        self.variance = float(2 / np.pi * deviations.var() + (1 - 2 / np.pi) * quadratic)

    def compute_sum_variances(self, weights: csr_array) -> Floats:
        """Return the variances for non-negative `weights`."""
        quadratic = np.zeros(weights.shape[0])
        for rows, entries in _iter_equal_size_rows(weights, self._vectors.shape[1]):
            block = self._vectors[weights.indices[entries]] * np.sqrt(weights.data[entries])[:, :, None]
            gram = block @ block.mT if block.shape[1] < block.shape[2] else block.mT @ block
            quadratic[rows] = np.einsum("kij,kij->k", gram, gram)
        totals = weights.sum(axis=1)
        quadratic += totals * (totals * self._mean_products.mean() - 2 * (weights @ self._mean_products))
        variances: Floats = 2 / np.pi * (weights @ self._centred_deviations) ** 2
        return variances + (1 - 2 / np.pi) * quadratic


class SetSums(NamedTuple):
    """Standardised weighted sums of gene scores. Each field has shape (n_sets,)."""

    standard: Floats  # mean 0 and variance 1 under the competitive null hypothesis
    skew: Floats  # skewness under independence of the genes
    inflation: Floats  # the factor by which inter-gene correlation raises the variance

    @property
    def shared(self) -> Floats:
        """The fraction of the variance that is due to inter-gene correlation."""
        return 1 - 1 / self.inflation

    @property
    def deviate(self) -> Floats:
        """The normal deviate of an unsigned, right-skewed sum, comparable across set sizes."""
        return to_normal_deviate(self.standard, self.skew)

    def compute_upper_tails(self, df: Floats) -> Floats:
        """Return the p-values of unsigned sums on `df`. Their correlated component is skewed."""
        deviate = to_normal_deviate(self.standard, self.skew + self.shared * (_FACTOR_SKEW - self.skew))
        return np.maximum(special.stdtr(df, -deviate), MIN_P_VALUE)


class CompetitiveNull:
    """The null distribution of weighted set sums of `statistic`, shape (G,).

    `residuals`, shape (G, n), are from `compute_standardised_residuals`, and have `residual_df` degrees of
    freedom. If they are None, all genes have FIXED_CORRELATION. Inter-gene correlation inflates only the
    noise fraction of the statistic's variance. An unsigned statistic also contains products of noise and
    effect, so the square root of that fraction applies.
    """

    def __init__(
        self, statistic: Floats, residuals: Floats | None, residual_df: int, *, is_signed: bool
    ) -> None:
        self.scores = standardise_scores(statistic)
        squares = self.scores * self.scores
        self._skew = float(np.mean(squares * self.scores))
        self._excess_kurtosis = max(float(np.mean(squares * squares)) - 3, EPSILON)
        self._residual_df = residual_df
        self._is_signed = is_signed
        self._noise: Noise | None = None
        if residuals is not None:
            self._noise = SignedNoise(residuals) if is_signed else MagnitudeNoise(residuals)
            self._noise_fraction = float(np.clip(self._noise.variance / max(statistic.var(), EPSILON), 0, 1))

    def score_sets(self, weights: csr_array, scores: Floats | None = None) -> SetSums:
        """Sum the standardised statistic with `weights`, or else `scores`, which have its correlation."""
        squares = np.maximum(weights.power(2).sum(axis=1), EPSILON)
        if self._noise is None:
            inflation = 1 + FIXED_CORRELATION * np.maximum(weights.sum(axis=1) ** 2 / squares - 1, 0)
        else:
            correlated = self._noise.compute_sum_variances(weights) / max(self._noise.variance, EPSILON)
            excess = np.maximum(correlated / _compute_independent_variances(weights) - 1, 0)
            inflation = 1 + self._noise_fraction ** (1 if self._is_signed else 0.5) * excess
        standard = compute_z_scores(weights, self.scores if scores is None else scores) / np.sqrt(inflation)
        return SetSums(standard, self._skew * weights.power(3).sum(axis=1) / squares**1.5, inflation)

    def compute_pathway_p_values(self, sums: SetSums) -> Floats:
        """Return the p-values of unsigned `sums`, whose correlation is estimated on the residual df."""
        if self._noise is None:
            return sums.compute_upper_tails(np.full(len(sums.standard), float(FIXED_DF)))
        return sums.compute_upper_tails(
            self._residual_df / np.maximum(sums.shared**2, _MIN_SQUARED_SHARED_FRACTION)
        )

    def compute_regulon_p_values(self, sums: SetSums, sizes: Floats) -> Floats:
        """Return the p-values, two-sided if signed, of `sums` of `sizes` genes.

        The degrees of freedom also allow for the kurtosis of a sum of few genes.
        """
        inverse_df = 1 / (4 + 6 * np.maximum(sizes, 1) / self._excess_kurtosis)
        if self._noise is None:
            inverse_df += 1 / FIXED_DF
        else:
            inverse_df += np.maximum(sums.shared, self._noise_fraction) ** 2 / self._residual_df
        if self._is_signed:
            return np.maximum(2 * special.stdtr(1 / inverse_df, -np.abs(sums.standard)), MIN_P_VALUE)
        return sums.compute_upper_tails(1 / inverse_df)


def compute_standardised_residuals(values: Floats, model: WeightedModel, variance: Floats) -> Floats:
    """Return residuals of `values`, shape (G, n), whose Gram matrix is the null covariance of moderated t.

    Of more than MAX_RESIDUAL_SAMPLES samples, those at evenly spaced quantiles of the mean residual are kept.
    """
    sample_count = values.shape[1]
    coefficients = values @ (model.basis * model.sqrt_weights[:, None])
    samples = np.arange(sample_count)
    if sample_count > MAX_RESIDUAL_SAMPLES:
        means = values.mean(axis=0) * model.sqrt_weights - model.basis @ coefficients.mean(axis=0)
        quantiles = (np.arange(MAX_RESIDUAL_SAMPLES) + 0.5) / MAX_RESIDUAL_SAMPLES
        samples = np.argsort(means)[(quantiles * sample_count).astype(int)]
    residuals: Floats = np.ascontiguousarray(values[:, samples]) * model.sqrt_weights[samples]
    residuals -= coefficients @ model.basis[samples].T
    df = model.residual_df * len(samples) / sample_count
    residuals /= np.sqrt(df * np.maximum(variance, EPSILON))[:, None]
    return residuals


def compute_z_scores(weights: csr_array, values: Floats) -> Floats:
    """Return each row's weighted sum of `values`, standardised as if the genes were a random draw."""
    z_scores: Floats = weights @ standardise_scores(values) / np.sqrt(_compute_independent_variances(weights))
    return z_scores


def to_normal_deviate(standard: Floats, skew: Floats) -> Floats:
    """Convert `standard`, standardised gamma variates with skewness `skew`, to normal deviates.

    This is the cube-root transformation of Wilson and Hilferty (1931).
    """
    is_normal = np.abs(skew) < 1e-6
    skew = np.where(is_normal, 1, skew)
    return np.where(is_normal, standard, (np.cbrt(1 + standard * skew / 2) - 1) * 6 / skew + skew / 6)


def standardise_scores(statistic: Floats) -> Floats:
    """Scale `statistic`, shape (G,), to mean 0 and variance 1. A constant becomes 0."""
    return (statistic - statistic.mean()) / max(statistic.std(), EPSILON)


def compute_mid_ranks(values: Floats) -> Floats:
    """Return the ascending, 1-based ranks of `values`, shape (m,). Ties get their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - (counts - 1) / 2)[inverse]
    return ranks


def compute_empirical_neg_log_p(values: Floats, missing: float = np.nan, tie_ratio: float = 1) -> Floats:
    """Return -ln of the fraction of the finite `values` that reach `tie_ratio` times each; else `missing`.

    A `tie_ratio` below 1 requires non-negative values.
    """
    is_finite = np.isfinite(values)
    finite = values[is_finite].round(9)
    counts = len(finite) - np.searchsorted(np.sort(finite), tie_ratio * finite)
    neg_log_p = np.full(len(values), float(missing))
    neg_log_p[is_finite] = np.log(len(finite) / counts)
    return neg_log_p


def _compute_independent_variances(weights: csr_array) -> Floats:
    """Return the variance of `weights @ z` for a random permutation z of standardised scores."""
    variances = weights.power(2).sum(axis=1) - weights.sum(axis=1) ** 2 / weights.shape[1]
    return np.maximum(variances, 1e-6)  # a set of all genes has a sum of 0, up to rounding


def _sum_row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares


def _iter_equal_size_rows(matrix: csr_array, cells_per_entry: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield blocks of k rows with m > 0 entries each: their indices, and the (k, m) offsets in `data`."""
    sizes = np.diff(matrix.indptr)
    for size in np.unique(sizes[sizes > 0]).tolist():
        rows = np.flatnonzero(sizes == size)
        block_size = max(_BLOCK_CELLS // (size * cells_per_entry), 1)
        for block in np.split(rows, range(block_size, len(rows), block_size)):
            yield block, matrix.indptr[block, None] + np.arange(size)
