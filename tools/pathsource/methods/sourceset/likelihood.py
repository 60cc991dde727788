"""Observed and resampled log likelihood ratios (llr) of gene sets, for two groups or for a term's means."""

import threading
from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from pathsource.core.arrays import Floats, Ints
from pathsource.core.design import Design
from pathsource.methods.sourceset.kernels.log_determinants import Term, compute_log_determinants
from pathsource.methods.sourceset.kernels.low_rank_updates import compute_log_wilks_lambda
from pathsource.methods.sourceset.kernels.plans import build_separate_plan
from pathsource.methods.sourceset.kernels.weighted_sums import (
    Weights,
    build_product_tiles,
    to_dense_weights,
    to_subset_weights,
    to_tiles,
)
from pathsource.methods.sourceset.series import ResampleSeries
from pathsource.methods.sourceset.set_matrices import GeneSets, Scatter
from pathsource.stats.least_squares import WeightedModel
from pathsource.stats.resampling import Permutations, Rotations

_get_tril_indices = cache(np.tril_indices)


class LikelihoodRatios(ABC):
    """The resamples of one design in the kernels' layout, shared by all pathways and threads.

    Every `values` argument holds residuals on the covariates, shape (k, n).
    """

    def __init__(self, design: Design, resamples: Permutations | Rotations) -> None:
        self.design = design
        self._resamples = resamples
        self.model = WeightedModel(design, np.ones(len(design.samples)))
        self._weight_cache: dict[type, tuple[int, Weights]] = {}  # by precision: count and weights
        self._lock = threading.Lock()

    @property
    @abstractmethod
    def effective_size(self) -> int:
        """Return the sample size n that multiplies the log determinants."""

    @abstractmethod
    def compute_scatters(self, values: Floats) -> list[Scatter]:
        """Return the scatters that the llr compares, with that of the null model first."""

    @abstractmethod
    def count_parameters(self, sizes: Ints) -> Ints:
        """Return the number of parameters that the alternative adds for sets of `sizes` genes."""

    @abstractmethod
    def compute_observed_llr(self, gene_sets: GeneSets, scatters: list[Scatter]) -> Floats:
        """Return the observed llr of each set, shape (s,), from the `scatters` of its genes."""

    @abstractmethod
    def resample_llr(self, gene_sets: GeneSets, resample_count: int) -> ResampleSeries:
        """Return each set's llr, up to a constant, on the observed labels and `resample_count` resamples."""

    @abstractmethod
    def _build_weights(self, resample_count: int, precision: type) -> Weights: ...

    def compute_model_scatters(self, values: Floats) -> list[Scatter]:
        df = self.design.residual_df
        tested = self.model.tested
        return [Scatter(values, df + self.design.term_df), Scatter(values - values @ tested @ tested.T, df)]

    def compute_group_scatters(self, values: Floats) -> list[Scatter]:
        """Return each group's scatter under the full model, or [] if covariances are not compared."""
        return []

    def _get_weights(self, resample_count: int, precision: type) -> Weights:
        with self._lock:
            if precision not in self._weight_cache or self._weight_cache[precision][0] < resample_count:
                self._weight_cache[precision] = resample_count, self._build_weights(resample_count, precision)
            return self._weight_cache[precision][1]


class GroupRatios(LikelihoodRatios):
    """Likelihood ratios for equal means and covariances in two groups (Salviato et al. 2019).

    With S the covariance of all n samples, S_g that of group g and λ the ridge,

        llr(A) = Σ_g n_g [log det((S + λI)_A (n - 1) / n) - log det((S_g + λI)_A (n_g - 1) / n_g)]
    """

    @property
    def effective_size(self) -> int:
        return len(self.design.samples)

    def compute_scatters(self, values: Floats) -> list[Scatter]:
        groups = (values[:, self.design.tested[:, 0] == label] for label in (0, 1))
        centred = (group - group.sum(axis=1, keepdims=True) / group.shape[1] for group in groups)
        return [Scatter(residuals, residuals.shape[1] - 1) for residuals in (values, *centred)]

    def compute_group_scatters(self, values: Floats) -> list[Scatter]:
        df_fraction = self.design.residual_df / (self.effective_size - 2)
        within = self.compute_model_scatters(values)[1].residuals
        return [
            Scatter(scatter.residuals, scatter.df * df_fraction)
            for scatter in self.compute_scatters(within)[1:]
        ]

    def count_parameters(self, sizes: Ints) -> Ints:
        return sizes * (sizes + 3) // 2

    def compute_observed_llr(self, gene_sets: GeneSets, scatters: list[Scatter]) -> Floats:
        sizes = np.array([self.effective_size, *self.design.sizes])
        matrices = [
            gene_sets.gather_entries(scatter.squares / scatter.df) + gene_sets.ridges for scatter in scatters
        ]
        log_dets = gene_sets.compute_log_determinants(matrices) + np.outer(
            np.log1p(-1 / sizes), gene_sets.layout.sizes
        )
        return (sizes * [1, -1, -1]) @ log_dets

    def resample_llr(self, gene_sets: GeneSets, resample_count: int) -> ResampleSeries:
        weights = self._get_weights(resample_count, gene_sets.precision)
        if isinstance(self._resamples, Rotations):
            return self._resample_rotations(gene_sets, self._resamples.basis, weights, resample_count)
        return self._resample_permutations(gene_sets, weights, resample_count)

    def _resample_permutations(
        self, gene_sets: GeneSets, weights: Weights, resample_count: int
    ) -> ResampleSeries:
        """Sum products over the target samples; the reference sums follow by subtraction from the totals."""
        reference_size, target_size = self.design.sizes
        layout = gene_sets.layout
        totals = (gene_sets.variables @ gene_sets.variables.T)[layout.entry_rows, layout.entry_columns]
        terms = [
            Term(
                totals / (reference_size - 1) + gene_sets.ridges, -1 / (reference_size - 1), -reference_size
            ),
            Term(gene_sets.ridges, 1 / (target_size - 1), -target_size),
        ]
        tiles = build_product_tiles(
            gene_sets.variables, layout.entry_rows, layout.entry_columns, gene_sets.precision
        )
        return compute_log_determinants(layout.plan, terms, tiles, weights, resample_count)

    def _resample_rotations(
        self, gene_sets: GeneSets, basis: Floats, weights: Weights, resample_count: int
    ) -> ResampleSeries:
        """Use det(I + X'X) = det(I + XX'), as rotated groups are small. The MLE is a vanishing ridge."""
        scales = gene_sets.ridge or 1e-9 * gene_sets.variances[:, None]
        coordinates = gene_sets.values @ basis / np.sqrt(scales)
        rows, columns = _get_tril_indices(coordinates.shape[1])
        size = max(self.design.sizes) - 1
        identity = np.equal(*_get_tril_indices(size)).astype(float)
        base = np.tile(identity, 2 * len(gene_sets.layout.sets))
        terms = [
            Term(base, 1 / (group_size - 1), -group_size, group * len(identity))
            for group, group_size in enumerate(self.design.sizes)
        ]
        plan = build_separate_plan(len(gene_sets.layout.sets), size, 2 * len(identity))
        tiles = to_tiles(
            gene_sets.layout.sets @ (coordinates[:, rows] * coordinates[:, columns]), gene_sets.precision
        )
        return compute_log_determinants(plan, terms, tiles, weights, resample_count)

    def _build_weights(self, resample_count: int, precision: type) -> Weights:
        if isinstance(self._resamples, Rotations):
            return to_dense_weights(
                _build_rotation_weights(self.design, self._resamples, resample_count), precision
            )
        return to_subset_weights(self._resamples.draw_labels(resample_count), precision)


class MeanRatios(LikelihoodRatios):
    """Likelihood ratios for no effect of a term on the means, with a common covariance.

    With T and W the residual sums of squares and products without and with the term, ν the degrees of freedom
    of W, and n the sample count minus the number of covariate columns,

        llr(A) = n [log det(T + νλI)_A - log det(W + νλI)_A]
    """

    @property
    def effective_size(self) -> int:
        return self.design.residual_df + self.design.term_df + 1

    def compute_scatters(self, values: Floats) -> list[Scatter]:
        return self.compute_model_scatters(values)

    def count_parameters(self, sizes: Ints) -> Ints:
        return sizes * self.design.term_df

    def compute_observed_llr(self, gene_sets: GeneSets, scatters: list[Scatter]) -> Floats:
        matrices = [self._compute_ridge_entries(gene_sets, scatter.residuals) for scatter in scatters]
        without_term, with_term = gene_sets.compute_log_determinants(matrices)
        return self.effective_size * (without_term - with_term)

    def resample_llr(self, gene_sets: GeneSets, resample_count: int) -> ResampleSeries:
        weights = self._get_weights(resample_count, gene_sets.precision)
        matrix = self._compute_ridge_entries(gene_sets, gene_sets.values)
        return compute_log_wilks_lambda(
            gene_sets, matrix * self.design.residual_df, -self.effective_size, weights, resample_count
        )

    def _compute_ridge_entries(self, gene_sets: GeneSets, residuals: Floats) -> Floats:
        return gene_sets.gather_entries(residuals @ residuals.T / self.design.residual_df) + gene_sets.ridges

    def _build_weights(self, resample_count: int, precision: type) -> Weights:
        return to_dense_weights(self._resamples.build_terms(resample_count, self.model), precision)


def _build_rotation_weights(design: Design, rotations: Rotations, resample_count: int) -> Floats:
    """Return the linear maps from a set's Gram matrix to both groups' Gram matrices.

    The shape is (1 + resample_count, entries of both groups, coordinate pairs).
    """
    a, b = _get_tril_indices(rotations.basis.shape[1])
    i, j = _get_tril_indices(max(design.sizes) - 1)
    matrices = rotations.draw_matrices(resample_count)
    parts = []
    for label, size in enumerate(design.sizes):
        contrasts = np.zeros((max(design.sizes) - 1, size))
        contrasts[: size - 1] = np.linalg.qr(np.ones((size, 1)), "complete")[0].T[1:]
        axes = contrasts @ rotations.basis[design.tested[:, 0] == label] @ matrices
        left = axes[:, i]
        right = axes[:, j]
        parts.append(left[..., a] * right[..., b] + (a != b) * left[..., b] * right[..., a])
    return np.concatenate(parts, axis=1)
