"""Control of the false rejections that the ridge's bias causes next to a strong change.

The ridge acts like measurement error: a changed separator then explains only part of the change in the
remainder of its clique, and the ridge test rejects a true hypothesis. The unpenalised test is unbiased but
has much less power, so it confirms only the rejections that this bias could explain.
"""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.methods.sourceset.likelihood import LikelihoodRatios
from pathsource.methods.sourceset.set_matrices import GeneSets, Scatter
from pathsource.stats.multiple_testing.stepdown import StepDown
from pathsource.stats.multivariate import compute_box_p_value, compute_wilks_p_value

# A rejection is suspect if the bias exceeds these fractions of its excess llr.
_MEAN_BIAS_FRACTION = 0.5  # for the upper bound of the bias from a changed mean
_VARIANCE_BIAS_FRACTION = 0.4
_DOWNSTREAM_BIAS_FRACTION = 0.25  # for the estimated bias from a changed variance
_NULL_Z2_MARGIN = 3  # the maximum z² of unchanged genes is about 2 log(genes) plus this
_VARIANCE_Z = 2.5  # z threshold for a difference in log variance
_SUSPECT_ALPHA_FRACTION = 0.8  # for the test (mean or covariance) that the bias may affect
_COMPETITOR_FRACTION = 0.75  # minimum change relative to the primary gene's
_NULL_MEAN_RESAMPLES = 256  # resamples used to estimate the null mean of an llr
_JITTER = 1e-9  # keeps the matrices of identical genes non-singular


class RidgeBiasCheck(NamedTuple):
    """The bias check for a pathway of k genes and `hypothesis_count` hypotheses."""

    ratios: LikelihoodRatios
    values: Floats  # (k, n) residuals on the covariates; unlike in the ridge tests, imputed using the term
    z: Floats  # (k,) z-scores of the marginal gene tests
    arcs: Bools  # (k, k) source by target
    hypothesis_count: int
    alpha: float

    def select_genes(self, genes: Bools) -> RidgeBiasCheck:
        return self._replace(values=self.values[genes], z=self.z[genes], arcs=self.arcs[genes][:, genes])

    def confirm_rejections(
        self, tests: StepDown, llr: np.ndarray, gene_sets: GeneSets, full_rows: Ints, reduced_rows: Ints
    ) -> StepDown:
        """Return `tests` with the p-values of suspect rejections raised to their unpenalised values.

        The statistics are `llr[full_rows] - llr[reduced_rows]`. Changes mostly propagate along arcs, so where
        the separator contains a changed regulator of the remainder, the Bonferroni factor is
        `hypothesis_count`. Elsewhere it is the number of suspect rejections.
        """
        rejected = np.flatnonzero((tests.p_adjusted <= self.alpha) & (reduced_rows > 0))
        if not len(rejected):
            return tests
        full_rows = full_rows[rejected]
        reduced_rows = reduced_rows[rejected]
        separators = gene_sets.layout.sets[reduced_rows]
        remainders = gene_sets.layout.sets[full_rows] & ~gene_sets.layout.sets[reduced_rows]
        excess = llr[:, 0] - llr[:, 1:_NULL_MEAN_RESAMPLES].mean(axis=1)
        excess = excess[full_rows] - excess[reduced_rows]
        groups = self.ratios.compute_group_scatters(self.values)
        has_mean_bias = _bound_mean_bias(separators, self.z) > _MEAN_BIAS_FRACTION * excess
        is_downstream = (separators & _find_regulators(remainders, self.arcs & ~self.arcs.T)).any(axis=1)
        min_bias = np.where(is_downstream, _DOWNSTREAM_BIAS_FRACTION, _VARIANCE_BIAS_FRACTION) * excess
        has_variance_bias = (
            _estimate_variance_bias(remainders, separators, groups, gene_sets.ridge) > min_bias
        )
        if not (has_mean_bias | has_variance_bias).any():
            return tests

        log_dets, hidden_llr = self._compute_unpenalised_statistics(gene_sets, groups)
        has_mean_bias &= hidden_llr[reduced_rows] > _MEAN_BIAS_FRACTION * excess
        sizes = gene_sets.layout.sizes
        is_suspect = has_mean_bias | has_variance_bias
        alpha_fraction = np.where(has_mean_bias, _SUSPECT_ALPHA_FRACTION, 1 - _SUSPECT_ALPHA_FRACTION)
        p_exact = self._compute_exact_p_values(
            log_dets[:, full_rows] - log_dets[:, reduced_rows],
            sizes[reduced_rows],
            sizes[full_rows],
            groups,
            alpha_fraction,
        )
        has_changed_regulator = has_mean_bias & (
            _bound_mean_bias(separators & _find_regulators(remainders, self.arcs), self.z) > 0
        )
        multiplicity = np.where(
            has_changed_regulator | has_variance_bias & is_downstream,
            self.hypothesis_count,
            np.count_nonzero(is_suspect),
        )
        p_values = tests.p_value.copy()
        p_adjusted = tests.p_adjusted.copy()
        p_values[rejected] = np.clip(is_suspect * p_exact, p_values[rejected], 1)
        p_adjusted[rejected] = np.clip(is_suspect * p_exact * multiplicity, p_adjusted[rejected], 1)
        return StepDown(p_values, p_adjusted, tests.threshold)

    def _compute_exact_p_values(
        self,
        log_dets: Floats,
        separator_sizes: Ints,
        clique_sizes: Ints,
        groups: list[Scatter],
        alpha_fraction: Floats,
    ) -> Floats:
        """Return (r,) p-values that combine Wilks' test, weighted by `alpha_fraction`, with Box's test."""
        design = self.ratios.design
        p_means = compute_wilks_p_value(
            log_dets[1] - log_dets[0], separator_sizes, clique_sizes, design.residual_df, design.term_df
        )
        if not groups:
            return p_means
        df = np.array([design.residual_df, *(scatter.df for scatter in groups)])
        return np.minimum(
            p_means / alpha_fraction,
            compute_box_p_value(log_dets[1:], separator_sizes, clique_sizes, df) / (1 - alpha_fraction),
        )

    def _compute_unpenalised_statistics(
        self, gene_sets: GeneSets, groups: list[Scatter]
    ) -> tuple[Floats, Floats]:
        """Return the unpenalised log determinants, and the (s,) llr of mean changes that the ridge removes.

        The log determinants have shape (2 + groups, s): without the term, with it, and within each group.
        """
        size = self.ratios.effective_size
        df = self.ratios.design.residual_df
        compute_scatters = self.ratios.compute_model_scatters
        unpenalised = [
            gene_sets.gather_entries(scatter.squares) + _JITTER * gene_sets.layout.is_variance
            for scatter in compute_scatters(self.values) + groups
        ]
        penalised = [
            gene_sets.gather_entries(scatter.squares) + df * gene_sets.ridges
            for scatter in compute_scatters(gene_sets.values)
        ]
        log_dets = gene_sets.compute_log_determinants(unpenalised + penalised)
        hidden_llr = size * (log_dets[0] - log_dets[1] - log_dets[-2] + log_dets[-1])
        return log_dets[:-2], np.where(gene_sets.layout.sizes < df, hidden_llr, np.inf)


def find_competing_sources(scatters: list[Scatter], primary: Bools) -> Bools:
    """Return a (p, k) mask of the changed genes whose change is comparable to each primary gene's.

    Such a neighbour may be a source outside the primary set. Conditioning on it prevents a false core gene.
    """
    null_scatter, *parts = scatters
    variance_offset = _JITTER * null_scatter.variances.max()
    df = np.array([scatter.df for scatter in parts])
    log_variances = np.log([scatter.variances + variance_offset for scatter in scatters])
    # About t² / df, plus the contribution of unequal variances.
    change = np.expm1(log_variances[0] - df @ log_variances[1:] / df.sum())
    return (df.sum() * np.log1p(change) > _NULL_Z2_MARGIN) & (
        change >= _COMPETITOR_FRACTION * change[primary, None]
    )


def _find_regulators(targets: Bools, arcs: Bools) -> Bools:
    """Return an (r, k) mask of the genes with an arc into each of the (r, k) sets `targets`."""
    return targets.astype(np.float32) @ arcs.T.astype(np.float32) > 0


def _bound_mean_bias(separators: Bools, z: Floats) -> Floats:
    """Return the (r,) bias bounds: the maximum z² in each of `separators` minus its null expectation."""
    return (
        (separators * z**2).max(axis=1) - 2 * np.log(np.maximum(separators.sum(axis=1), 1)) - _NULL_Z2_MARGIN
    )


def _estimate_variance_bias(
    remainders: Bools, separators: Bools, groups: list[Scatter], ridge: float
) -> Floats:
    """Return the (r,) largest llr that a changed variance in a separator induces in one remainder gene.

    With slope β on a gene of variance v, the ridge gives the residual variance σ² + λ + λβ² v / (v + λ).
    """
    bias = np.zeros(len(remainders))
    if not groups:
        return bias
    df = np.array([scatter.df for scatter in groups])
    variances = np.array([scatter.variances for scatter in groups])
    difference = np.abs(np.diff(np.log(variances + _JITTER * ridge), axis=0))[0]
    changed = np.flatnonzero((difference > _VARIANCE_Z * np.sqrt(np.sum(2 / df))) & separators.any(axis=0))
    if not len(changed):
        return bias
    pooled = df @ variances / df.sum()
    covariances = sum(scatter.residuals[changed] @ scatter.residuals.T for scatter in groups) / df.sum()
    slopes = covariances / pooled[changed, None]
    source_variances = np.vstack([pooled, variances])[:, changed, None]
    log_variances = np.log(
        pooled
        - slopes * covariances
        + ridge
        + ridge * slopes**2 * source_variances / (source_variances + ridge)
    )
    pair_llr = np.tensordot([df.sum(), *-df], log_variances, 1)  # (changed, k)
    rows, columns = separators[:, changed].nonzero()
    np.maximum.at(bias, rows, (pair_llr[columns] * remainders[rows]).max(axis=1))
    return bias
