"""The moderated test of a design's term in each gene (Smyth 2004)."""

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design
from pathsource.core.study import GeneFit
from pathsource.stats.least_squares import WeightedModel, fit_least_squares
from pathsource.stats.moderation import compute_posterior_variance, estimate_variance_prior
from pathsource.stats.sample_weights import estimate_sample_weights
from pathsource.stats.tails import MIN_P_VALUE


def fit_genes(
    values: Floats,
    design: Design,
    observed: Bools | None = None,
    weights: Floats | None = None,
    variance_scales: Floats | None = None,
) -> GeneFit:
    """Return the moderated tests of the `observed` cells of `values`, shape (genes, n).

    Sample `weights` are estimated if None. A gene in which the term is not estimable has a coefficient of
    0 and a p-value of 1. `variance_scales`, shape (genes,), are independent estimates to which the genes'
    prior variances are proportional.
    """
    if weights is None:
        weights = estimate_sample_weights(values, design, observed)
    fit = fit_least_squares(values, WeightedModel(design, weights), observed)
    scales = 1 if variance_scales is None else variance_scales
    prior = estimate_variance_prior(fit.squares / np.maximum(fit.df, 1) / scales, fit.df, fit.mean)
    prior = prior._replace(variance=prior.variance * scales)
    variance = compute_posterior_variance(fit.squares, fit.df, prior)
    f = fit.explained / np.maximum(fit.term_df, 1) / np.maximum(variance, 1e-16 * fit.explained + 1e-300)
    p_value = compute_f_p_value(f, fit.term_df, fit.df + prior.df)
    is_signed = design.term_df == 1
    sign = np.sign(fit.coefficient) if is_signed else 1
    return GeneFit(
        log_fc=fit.coefficient if is_signed else np.full(len(f), np.nan),
        t=sign * np.sqrt(f) if is_signed else f,
        z=sign * np.abs(special.ndtri(p_value / 2)),
        p_value=p_value,
        df=fit.df,
        prior_df=prior.df,
        prior_variance=prior.variance,
        variance=variance,
        weights=weights,
    )


def compute_f_p_value(f: Floats, term_df: Ints | int, df: Floats | int) -> Floats:
    """Return the upper tail of F(`term_df`, `df`) at `f`; 1 if either has no degrees of freedom."""
    return np.maximum(np.fmin(special.fdtrc(term_df, df, f), 1), MIN_P_VALUE)
