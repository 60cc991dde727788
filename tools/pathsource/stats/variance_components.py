"""Variance between and within the levels of a factor, such as subjects or batches, pooled over genes."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from pathsource.core.arrays import Floats, Ints
from pathsource.core.design import RANK_TOLERANCE, Design
from pathsource.stats.least_squares import WeightedModel, fit_least_squares, normalise_rows
from pathsource.stats.sample_weights import MAX_GENES, subsample_rows

_MAX_CORRELATION = 0.999


class SumsOfSquares(NamedTuple):
    squares: Floats  # (genes,)
    df: int


class ColumnEffect(NamedTuple):
    """The effect of a variable that a model omits, on the model's residuals and on its test."""

    explained: float  # the mean fraction of a gene's residual variance
    f: float  # the pooled F ratio; 1 without an effect
    p_value: float
    design_effect: float  # the inflation of the tested term's squared statistic under the null hypothesis


NO_EFFECT = ColumnEffect(0, 1, 1, 1)


def build_indicators(level_indices: Ints) -> sparse.csr_array:
    """Return the indicator matrix, shape (n, levels), of `level_indices`, shape (n,)."""
    return sparse.csr_array((np.ones(len(level_indices)), (np.arange(len(level_indices)), level_indices)))


def compute_model_basis(design: Design) -> Floats:
    """Return an orthonormal basis of the nuisance and tested terms, shape (n, c + q)."""
    return WeightedModel(design, np.ones(len(design.samples))).basis


def compute_within_squares(values: Floats, basis: Floats, columns: sparse.csr_array) -> SumsOfSquares:
    """Regress `values`, shape (genes, n), on the orthonormal `basis` and the orthogonal `columns`."""
    squared_norms = columns.power(2).sum(axis=0)

    def project_out(rows: Floats) -> Floats:
        residuals: Floats = rows - (rows @ columns / squared_norms) @ columns.T
        return residuals

    _, singular_values, vectors = np.linalg.svd(project_out(basis.T), full_matrices=False)
    vectors = vectors[singular_values**2 > RANK_TOLERANCE]
    residuals = project_out(values)
    residuals -= residuals @ vectors.T @ vectors
    return SumsOfSquares(np.square(residuals).sum(axis=1), len(basis) - len(squared_norms) - len(vectors))


def compute_mean_precisions(sample_counts: Ints, correlation: float) -> Floats:
    """Return the precision of a mean of `sample_counts` equicorrelated samples of variance 1."""
    return sample_counts / (1 + (sample_counts - 1) * correlation)


def estimate_correlation(
    means: Floats, design: Design, sample_counts: Ints, within: SumsOfSquares
) -> float | None:
    """Return the consensus correlation of the samples of a subject, or None if no gene varies within one.

    `means`, shape (genes, subjects), average `sample_counts` samples each, and `design` is theirs. At the
    estimate, the median gene's ratio of the variances between and within subjects is the median of F.
    """
    from scipy import optimize

    is_usable = within.squares > 0
    if not (within.df and is_usable.any()):
        return None
    means = subsample_rows(means[is_usable], MAX_GENES)
    variances = subsample_rows(within.squares[is_usable], MAX_GENES) / within.df
    expected = special.fdtri(design.residual_df, within.df, 0.5)

    def compute_excess(correlation: float) -> float:
        model = WeightedModel(design, (1 - correlation) * compute_mean_precisions(sample_counts, correlation))
        squares = fit_least_squares(means, model, None).squares
        return float(np.median(squares / design.residual_df / variances) - expected)

    if compute_excess(0) <= 0:
        return 0
    if compute_excess(_MAX_CORRELATION) >= 0:
        return _MAX_CORRELATION
    return float(optimize.brentq(compute_excess, 0, _MAX_CORRELATION))


class ResidualStructure:
    """The standardised residuals of `values`, shape (genes, n), in which omitted variables are tested."""

    def __init__(self, values: Floats, design: Design) -> None:
        self._design = design
        self._basis = compute_model_basis(design)
        values = subsample_rows(values, MAX_GENES)
        residuals = normalise_rows(values - values @ self._basis @ self._basis.T)
        self._residuals = residuals[residuals.any(axis=1)]

    def measure_effect(self, columns: sparse.csr_array) -> ColumnEffect:
        """Return the effect of the mutually orthogonal `columns`, shape (n, levels), taken as random."""
        within = compute_within_squares(self._residuals, self._basis, columns)
        residual_df = self._design.residual_df
        column_df = residual_df - within.df
        if not (column_df > 0 and within.df > 0 and len(self._residuals)):
            return NO_EFFECT
        explained = float(1 - within.squares.mean())
        f = explained / column_df / max((1 - explained) / within.df, RANK_TOLERANCE)
        projections = np.square(self._basis.T @ columns).sum(axis=1)
        residual_trace = columns.power(2).sum() - projections.sum()
        variance_ratio = max(f - 1, 0) * column_df / residual_trace
        design_effect = (1 + variance_ratio * projections[-self._design.term_df :].mean()) / (
            1 + variance_ratio * residual_trace / residual_df
        )
        return ColumnEffect(explained, f, self._compute_p_value(explained, column_df), float(design_effect))

    @cached_property
    def _eigenvalues(self) -> Floats:
        """Return the fraction of the variance on each principal axis, descending, shape (residual df,)."""
        rows = self._residuals if len(self._residuals) < len(self._basis) else self._residuals.T
        eigenvalues = np.linalg.eigvalsh(rows @ rows.T)[::-1] / len(self._residuals)
        return np.pad(eigenvalues, (0, len(self._basis)))[: self._design.residual_df]

    def _compute_p_value(self, explained: float, rank: int) -> float:
        """Return the probability that a random subspace of `rank` dimensions explains at least as much.

        This is a rotation test, so it allows for correlated genes. The null distribution is approximated by
        the beta distribution with the same range, mean and variance.
        """
        eigenvalues = self._eigenvalues
        df = len(eigenvalues)
        low = eigenvalues[-rank:].sum()
        width = eigenvalues[:rank].sum() - low
        if width < RANK_TOLERANCE:
            return 1
        mean = (rank / df - low) / width
        variance = 2 * rank * (df - rank) / ((df - 1) * (df + 2)) * eigenvalues.var() / width**2
        concentration = mean * (1 - mean) / variance - 1
        quantile = np.clip((explained - low) / width, 0, 1)
        return float(special.betaincc(mean * concentration, (1 - mean) * concentration, quantile))
