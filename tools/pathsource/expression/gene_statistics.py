"""The input of study-level methods: each gene's test, and a null model for sets of genes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats
from pathsource.core.study import GeneFit, Study
from pathsource.stats.competitive import (
    EPSILON,
    FIXED_DF,
    MAX_RESIDUAL_SAMPLES,
    CompetitiveNull,
    compute_standardised_residuals,
)
from pathsource.stats.least_squares import WeightedModel


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneStatistics:
    """The tests of one contrast. Arrays have shape (n_genes,) unless stated, and NaN where unknown."""

    genes: tuple[str, ...]  # sorted as text
    mean: Floats
    log_fc: Floats  # NaN unless `is_signed`
    statistic: Floats  # t, or F for a term of several degrees of freedom
    t: Floats  # finite; for such a term, the positive t with the p-value of F
    p_value: Floats
    is_signed: bool
    residual_df: int  # of `residuals`
    level_means: Floats | None = None  # (n_genes, n_levels), for designs other than two groups
    residuals: Floats | None = None  # (n_genes, n), whose Gram matrix is the null covariance of t
    standard_error: Floats | None = None  # of `log_fc`, where there are `residuals` and a sign

    @classmethod
    def from_study(cls, study: Study, level_means: Floats | None = None) -> GeneStatistics:
        """Take the gene tests of `study`, with the correlation of its residuals as the null model."""
        fit = study.fit
        is_signed = study.design.term_df == 1
        model = WeightedModel(study.design, fit.weights)
        unscaled_error = 1 / np.linalg.norm(model.last_column)
        return cls(
            genes=study.genes,
            mean=study.values.mean(axis=1),
            log_fc=fit.log_fc,
            statistic=fit.t,
            t=fit.t if is_signed else compute_equivalent_t(fit),
            p_value=fit.p_value,
            is_signed=is_signed,
            residual_df=min(study.design.residual_df, MAX_RESIDUAL_SAMPLES),
            level_means=level_means,
            residuals=compute_standardised_residuals(study.values, model, fit.variance),
            standard_error=unscaled_error * np.sqrt(np.maximum(fit.variance, EPSILON)) if is_signed else None,
        )

    @classmethod
    def from_table(
        cls, genes: tuple[str, ...], t: Floats, log_fc: Floats, p_value: Floats, mean: Floats, is_signed: bool
    ) -> GeneStatistics:
        """Take another program's gene tests, with a fixed inter-gene correlation as the null model."""
        return cls(
            genes=genes,
            mean=mean,
            log_fc=log_fc if is_signed else np.full(len(genes), np.nan),
            statistic=t,
            t=t,
            p_value=p_value,
            is_signed=is_signed,
            residual_df=FIXED_DF,
        )

    @cached_property
    def rows(self) -> Mapping[str, int]:
        """The row index of each gene."""
        return {gene: row for row, gene in enumerate(self.genes)}

    @cached_property
    def magnitude_null(self) -> CompetitiveNull:
        """The null model of |t|."""
        return CompetitiveNull(np.abs(self.t), self.residuals, self.residual_df, is_signed=False)

    @cached_property
    def signed_null(self) -> CompetitiveNull | None:
        """The null model of t, if `is_signed`."""
        if not self.is_signed:
            return None
        return CompetitiveNull(self.t, self.residuals, self.residual_df, is_signed=True)

    @cached_property
    def completed_log_fc(self) -> Floats:
        """`log_fc`, or where it is unknown, t times the median ratio of the two; t if all are unknown."""
        is_known = np.isfinite(self.log_fc)
        is_usable = is_known & (self.t != 0)
        ratio = np.median(np.abs(self.log_fc[is_usable] / self.t[is_usable])) if is_usable.any() else 1
        return np.where(is_known, self.log_fc, ratio * self.t)

    @cached_property
    def changes(self) -> Floats:
        """The signed geometric mean of t and `completed_log_fc`, on which the ranks rest."""
        changes: Floats = np.sign(self.t) * np.sqrt(np.abs(self.t * self.completed_log_fc))
        return changes

    def average_log_fc(self, weights: csr_array) -> Floats:
        """Return each row's mean of the known `log_fc` with signed `weights`; NaN if none is known."""
        totals = abs(weights) @ np.isfinite(self.log_fc)
        means: Floats = weights @ np.nan_to_num(self.log_fc) / np.where(totals > 0, totals, np.nan)
        return means

    def estimate_set_effects(self, weights: csr_array) -> dict[str, Floats]:
        """Return the columns `effect`, `standard_error` and `df` of `average_log_fc(weights)`.

        The standard error is that of the weighted mean of the genes' values, so it includes correlation.
        """
        errors = np.full(weights.shape[0], np.nan)
        if self.residuals is not None and self.standard_error is not None:
            totals = abs(weights).sum(axis=1)
            errors = np.linalg.norm(weights @ (self.residuals * self.standard_error[:, None]), axis=1)
            errors /= np.where(totals > 0, totals, np.nan)
        return {
            "effect": self.average_log_fc(weights),
            "standard_error": errors,
            "df": np.where(np.isnan(errors), np.nan, self.residual_df),
        }


def compute_equivalent_t(fit: GeneFit) -> Floats:
    """Return the positive t that has the p-value of each gene's F, on the median degrees of freedom."""
    df = np.median(fit.df + fit.prior_df)
    return np.sqrt(df * (1 / np.maximum(special.betaincinv(df / 2, 0.5, fit.p_value), 1e-30) - 1))
