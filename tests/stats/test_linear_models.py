from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from pathsource.stats.least_squares import WeightedModel, fit_least_squares
from pathsource.stats.linear_models import fit_genes
from pathsource.stats.moderation import estimate_variance_prior
from tests.studies import make_design, make_term_design, read_tsv, seeds

LIMMA = Path(__file__).parent / "limma"


@pytest.mark.parametrize("name", ["trend", "factor", "interaction", "paired"])
def test_gene_tests_agree_with_limma(name):
    values, sheet, expected = (read_tsv(LIMMA / f"{key}.tsv") for key in ("values", "samples", "expected"))
    times = pd.get_dummies(sheet["time"], drop_first=True)
    design = {
        "trend": make_term_design(sheet["dose"]),
        "factor": make_term_design(times),
        "interaction": make_term_design(
            (sheet["genotype"] == "b") & (sheet["treatment"] == "y"),
            factors={key: sheet[key].tolist() for key in ("genotype", "treatment")},
        ),
        "paired": make_term_design(times, factors={"subject": sheet["subject"].tolist()}),
    }[name]
    values = values.to_numpy()
    ones = np.ones(len(sheet))
    fit = fit_genes(values, design, weights=ones)
    coefficient = (
        fit.log_fc if design.term_df == 1 else fit_least_squares(values, WeightedModel(design, ones), None)[0]
    )
    np.testing.assert_allclose(coefficient, expected[f"{name}.coefficient"], atol=1e-7)
    assert np.corrcoef(fit.t, expected[f"{name}.t"])[0, 1] > 0.999
    assert np.median(fit.t / expected[f"{name}.t"]) == pytest.approx(1, abs=0.03)


@given(seeds, st.sampled_from([1, 2]), st.sampled_from([0, 0.3]))
def test_each_gene_is_fitted_by_weighted_least_squares_on_its_observed_cells(seed, term_df, missing):
    rng = np.random.default_rng(seed)
    design = make_term_design(rng.normal(size=(12, term_df)), factors={"pair": list("abcdef") * 2})
    values = rng.normal(8, 1, (20, 12))
    weights = rng.uniform(0.3, 3, 12)
    observed = rng.random(values.shape) >= missing
    fit = fit_genes(np.where(observed, values, 1e6), design, observed if missing else None, weights)

    for gene, cells in enumerate(observed):
        roots = np.sqrt(weights[cells])
        null = (design.nuisance[cells].T * roots).T
        full = np.hstack([null, (design.tested[cells].T * roots).T])
        fits = [np.linalg.lstsq(model, values[gene, cells] * roots, rcond=1e-9) for model in (null, full)]
        null_rss, full_rss = (
            np.sum((values[gene, cells] * roots - model @ solution[0]) ** 2)
            for model, solution in zip((null, full), fits, strict=True)
        )
        df = cells.sum() - fits[1][2]
        tested = fits[1][2] - fits[0][2]
        variance = (fit.prior_df[gene] * fit.prior_variance[gene] + full_rss) / (fit.prior_df[gene] + df)
        p = (
            stats.f.sf((null_rss - full_rss) / tested / variance, tested, df + fit.prior_df[gene])
            if tested
            else 1
        )
        assert (fit.df[gene], fit.p_value[gene]) == (df, pytest.approx(p, rel=1e-3))
        if term_df == 1:
            assert fit.log_fc[gene] == pytest.approx(fits[1][0][-1] if tested else 0, rel=1e-3)
    np.testing.assert_allclose(2 * stats.norm.sf(np.abs(fit.z)), fit.p_value)


def test_variance_prior_maximises_likelihood():
    rng = np.random.default_rng(0)
    df = rng.integers(1, 7, 2000)
    variances = 0.3 * rng.f(df, 5)
    optimum = optimize.minimize(
        lambda x: -stats.f.logpdf(variances, df, np.exp(x[0]), 0, np.exp(x[1])).sum(), [1, 0]
    )
    prior = estimate_variance_prior(variances, df, np.zeros(2000))
    np.testing.assert_allclose([prior.df.max(), prior.variance[0]], np.exp(optimum.x), rtol=0.005)


def test_variance_prior_fits_trend_and_reduces_df_of_outliers():
    rng = np.random.default_rng(0)
    means = rng.uniform(0, 10, 5000)
    trend = 0.1 + np.exp(-means / 2)
    variances = trend * rng.f(4, 8, 5000)
    variances[:10] *= 1000
    variances[10:60] = 0
    prior = estimate_variance_prior(variances, np.full(5000, 4), means)
    np.testing.assert_allclose(prior.variance, trend, rtol=0.2)
    assert prior.df[:10].max() < 0.5
    assert 5 < np.median(prior.df) < 9


def test_zero_variance_gene_uses_prior_variance():
    values = np.random.default_rng(0).normal(size=(500, 6))
    values[0] = [0, 0, 0, 1, 1, 1]
    assert 0.1 < fit_genes(values, make_design(3, 3)).p_value[0] < 0.4


def test_single_gene_equals_ordinary_t_test():
    values = np.array([[1.0, 2, 3, 4, 6, 5]])
    expected = stats.ttest_ind(values[0, 3:], values[0, :3])
    fit = fit_genes(values, make_design(3, 3))
    assert (fit.t[0], fit.p_value[0]) == pytest.approx((expected.statistic, expected.pvalue))
