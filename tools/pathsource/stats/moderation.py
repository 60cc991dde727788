"""The empirical Bayes prior of gene variances, estimated from all genes (Smyth 2004; Phipson et al. 2016).

A gene's residual variance s² on d degrees of freedom is s0² times F(d, d0), where s0² follows its mean.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats, Ints

MAX_PRIOR_DF = 100
_GENES_PER_DF = 4  # limits the prior df when genes are few
_GENES_PER_KNOT = 50
_MAX_KNOTS = 8
_EPSILON = 1e-12  # variances below this fraction of the mean are rounding errors


class VariancePrior(NamedTuple):
    df: Floats  # (genes,) d0
    variance: Floats  # (genes,) s0²


def estimate_variance_prior(variances: Floats, df: Ints, means: Floats) -> VariancePrior:
    """Fit the prior to `variances`, `df` and `means`, each of shape (genes,), by maximum likelihood.

    Updates of the trend and d0 alternate. The likelihood bounds each gene's influence on the trend. Genes
    with `df` 0, or variance 0 from ties, are excluded from the fit.
    """
    is_usable = (df > 0) & (variances > _EPSILON * variances.mean())
    if is_usable.sum() < 2:
        return VariancePrior(np.zeros(len(df)), np.ones(len(df)))
    basis = _build_trend_basis(means, means[is_usable])
    s2 = variances[is_usable]
    d = df[is_usable]
    rows = basis[is_usable]
    max_prior_df = min(MAX_PRIOR_DF, is_usable.sum() / _GENES_PER_DF)
    knots = np.full(basis.shape[1], np.log(np.median(s2)))
    d0 = min(4.0, max_prior_df)
    for _ in range(40):
        step = _compute_trend_step(s2 / np.exp(rows @ knots), d, d0, rows)
        knots += step
        previous_d0 = d0
        d0 = _update_prior_df(s2 / np.exp(rows @ knots), d, d0, max_prior_df)
        if max(np.abs(step).max(), abs(np.log(d0 / previous_d0))) < 1e-3:
            break
    trend = np.exp(basis @ knots)
    prior_df = np.full(len(df), d0)
    prior_df[is_usable] = _compute_robust_prior_df(s2 / trend[is_usable], d, d0)
    return VariancePrior(prior_df, trend)


def compute_posterior_variance(squares: Floats, df: Ints, prior: VariancePrior) -> Floats:
    """Return (d0 s0² + d s²) / (d0 + d), where `squares` holds the residual sums of squares d s²."""
    return (prior.df * prior.variance + squares) / np.maximum(prior.df + df, _EPSILON)


def _compute_robust_prior_df(ratios: Floats, df: Ints, d0: float) -> Floats:
    """Return `d0` times the probability that each gene is no outlier, from `ratios` s² / s0².

    That probability is the gene's tail probability under the prior over its empirical tail probability.
    """
    tails = special.fdtrc(df, d0, ratios)
    ranked = np.sort(tails)
    expected = np.minimum(ranked * len(tails) / (np.arange(len(tails)) + 0.5), 1)
    expected = np.minimum.accumulate(np.where(ranked < 0.1, expected, 1)[::-1])[::-1]
    return d0 * expected[np.searchsorted(ranked, tails)]


def _build_trend_basis(means: Floats, usable_means: Floats) -> Floats:
    """Return a linear spline basis, shape (genes, knots), with knots at quantiles of `usable_means`."""
    count = min(1 + len(usable_means) // _GENES_PER_KNOT, _MAX_KNOTS)
    margin = min(_GENES_PER_KNOT / 10 / len(usable_means), 0.5)
    knots = np.unique(np.quantile(usable_means, np.linspace(margin, 1 - margin, count)).round(6))
    return np.column_stack([np.interp(means, knots, unit_vector) for unit_vector in np.eye(len(knots))])


def _compute_trend_step(ratios: Floats, df: Ints, d0: float, basis: Floats) -> Floats:
    """Return the Fisher scoring step for log s0², shape (knots,), from `ratios` s² / s0²."""
    score = df * ((df + d0) * ratios / (df * ratios + d0) - 1)
    information = df * d0 / (df + d0 + 2)
    return np.clip(np.linalg.lstsq((basis.T * information) @ basis, basis.T @ score)[0], -2, 2)


def _update_prior_df(ratios: Floats, df: Ints, d0: float, max_prior_df: float) -> float:
    """Return `d0` after one Fisher scoring step on the log scale, at most `max_prior_df`."""
    counts = np.bincount(df)
    dfs = np.flatnonzero(counts)
    counts = counts[dfs]
    scaled = df * ratios / d0
    score = counts @ (special.digamma((dfs + d0) / 2) - special.digamma(d0 / 2) - dfs / d0)
    score += np.sum((df + d0) / d0 * scaled / (1 + scaled) - np.log1p(scaled))
    trigammas = special.polygamma(1, d0 / 2) - special.polygamma(1, (dfs + d0) / 2)
    information = counts @ (trigammas / 2 - dfs * (dfs + d0 + 4) / (d0 * (dfs + d0) * (dfs + d0 + 2)))
    return float(np.clip(d0 * np.exp(np.clip(score / (d0 * information), -1, 1)), 0.1, max_prior_df))
