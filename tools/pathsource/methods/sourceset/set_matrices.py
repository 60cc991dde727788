"""Gene sets of a pathway, and the log determinants of their covariance matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints, group_by_row_sum
from pathsource.core.errors import UntestableError
from pathsource.methods.sourceset.kernels.log_determinants import Term, compute_log_determinants
from pathsource.methods.sourceset.kernels.plans import build_shared_plan
from pathsource.methods.sourceset.kernels.weighted_sums import Weights, to_dense_weights, to_tiles

MAX_SINGLE_CONDITION = 2000  # largest variance / ridge for which resamples use single precision
_MIN_EIGENVALUE = 1e-10
_RIDGE_QUANTILE = 0.05


@dataclass(frozen=True, eq=False)
class Scatter:
    """The residuals of k genes under a model, with their degrees of freedom."""

    residuals: Floats  # (k, samples)
    df: float

    @cached_property
    def variances(self) -> Floats:
        squares: Floats = np.vecdot(self.residuals, self.residuals)
        return squares / self.df

    @property
    def squares(self) -> Floats:
        """Return the sums of squares and products, shape (k, k)."""
        return self.residuals @ self.residuals.T


def estimate_ridge(scatters: Sequence[Scatter]) -> float:
    """Return λ, the minimum over `scatters` of the 5% quantile of positive variances.

    The first scatter is that of the null model.
    """
    variances = np.array([scatter.variances for scatter in scatters])
    is_positive = variances > 1e-20 * variances[0].max()
    if not is_positive[0].any():
        raise UntestableError("the covariates explain all variation of its genes")
    return min(
        _compute_quantile(row[mask], _RIDGE_QUANTILE)
        for row, mask in zip(variances, is_positive, strict=True)
        if mask.any()
    )


def _compute_quantile(values: Floats, probability: float) -> float:
    """Return `np.quantile(values, probability)`, whose overhead dominates on arrays this small."""
    index, fraction = divmod(probability * (len(values) - 1), 1)
    lower, *upper = np.sort(values)[int(index) : int(index) + 2].tolist()
    return float(lower + fraction * (upper[0] - lower) if upper else lower)


def has_mle(scatters: Sequence[Scatter], sets: Bools) -> bool:
    """Return whether all (s, k) `sets` have positive definite covariances in `scatters[1:]`."""
    scales = np.linalg.norm(scatters[0].residuals, axis=1, keepdims=True) + 1e-100
    for scatter in scatters[1:]:
        scaled = scatter.residuals / scales
        for _, members in group_by_row_sum(sets):
            if (np.linalg.eigvalsh(scaled[members] @ scaled[members].mT) < _MIN_EIGENVALUE).any():
                return False
    return True


def is_within_limits(sets: Bools, sample_count: int, resample_count: int) -> bool:
    """Return whether resampling the (s, k) `sets` takes less than about 15 minutes and 4 GB."""
    sizes = sets.sum(axis=1, dtype=float)
    entries = np.sum(sizes**2)
    products = sample_count * min(entries, sets.shape[1] ** 2) / 2
    return bool(
        resample_count * (np.sum(sizes**3) + products) < 3e13
        and max(2 * resample_count * len(sets), 10 * entries, products) < 1e9
    )


class SetLayout:
    """Distinct (s, k) gene sets, the empty set first, as the kernels traverse them.

    `sort_keys` is passed to `build_shared_plan`. Variable 0 is the intercept, which starts every set:
    eliminating it centres a group. The genes follow.
    """

    def __init__(self, sets: Bools, sort_keys: Ints | None = None) -> None:
        self.sets = sets
        self.sizes: Ints = sets.sum(axis=1)
        self.plan, self.entry_rows, self.entry_columns = build_shared_plan(
            _prepend_column(True, sets), None if sort_keys is None else _prepend_column(-1, sort_keys)
        )
        self.is_variance = (self.entry_rows == self.entry_columns) & (self.entry_rows > 0)
        self.flat_indices = (self.entry_rows - 1) * sets.shape[1] + self.entry_columns - 1


class GeneSets:
    """The sets of `layout` with `values`, their genes' residuals on the covariates, shape (k, n).

    In `variables`, the intercept precedes the genes, which are scaled to a variance of about 1.
    """

    def __init__(self, values: Floats, ridge: float, layout: SetLayout) -> None:
        self.values = values
        self.ridge = ridge
        self.layout = layout
        self.variances = Scatter(values, values.shape[1] - 1).variances
        max_variance = self.variances.max()
        roots = np.ones(1 + len(values))
        roots[1:] = np.sqrt(np.maximum(self.variances + ridge, 1e-20 * max_variance))
        self.variables = np.ones((len(roots), values.shape[1]))
        np.divide(values, roots[1:, None], out=self.variables[1:])
        self._scales = (layout.entry_columns > 0) / (roots[layout.entry_rows] * roots[layout.entry_columns])
        self.ridges = layout.is_variance * ridge * self._scales
        self.precision = np.float32 if max_variance < MAX_SINGLE_CONDITION * ridge else np.float64

    def gather_entries(self, covariance: Floats) -> Floats:
        """Return the scaled entries of the (k, k) `covariance` that the plan reads."""
        result = covariance.take(self.layout.flat_indices, mode="clip") * self._scales
        result[0] = 1  # the intercept, which is uncorrelated with the genes
        return result

    def compute_log_determinants(self, matrices: Sequence[Floats]) -> Floats:
        """Return double-precision log determinants, shape (len(matrices), s), of each set's submatrix."""
        tiles = to_tiles(np.column_stack(matrices), np.float64)
        term = Term(np.zeros(len(self.ridges)), 1, 1)
        series = compute_log_determinants(
            self.layout.plan, [term], tiles, _get_identity_weights(len(matrices)), 0
        )
        return series.get_columns(len(matrices)).T


@cache
def _get_identity_weights(count: int) -> Weights:
    return to_dense_weights(np.eye(count)[:, None], np.float64)


def _prepend_column(value: int, columns: np.ndarray) -> np.ndarray:
    return np.concatenate([np.full((len(columns), 1), value, columns.dtype), columns], axis=1)
