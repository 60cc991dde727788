import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

from pathsource.stats.competitive import (
    FIXED_CORRELATION,
    MAX_RESIDUAL_SAMPLES,
    CompetitiveNull,
    MagnitudeNoise,
    compute_mid_ranks,
    compute_standardised_residuals,
    to_normal_deviate,
)
from pathsource.stats.linear_models import WeightedModel, fit_genes
from tests.studies import make_design, seeds

SET = np.arange(40)


def simulate_correlated_genes(rng, genes, samples, correlation):
    """Simulate unit-variance values, shape (genes, samples), in which the genes of SET share a factor."""
    values = rng.standard_normal((genes, samples))
    values[SET] = np.sqrt(1 - correlation) * values[SET] + np.sqrt(correlation) * rng.standard_normal(samples)
    return values


def fit_residuals(values, design):
    fit = fit_genes(values, design, weights=np.ones(values.shape[1]))
    return fit.t, compute_standardised_residuals(values, WeightedModel(design, fit.weights), fit.variance)


def make_weights(gene_count, rows=SET):
    return csr_array(np.isin(np.arange(gene_count), rows)[None].astype(float))


@given(st.lists(st.integers(0, 5), min_size=1))
def test_mid_ranks_match_scipy(values):
    np.testing.assert_array_equal(compute_mid_ranks(np.array(values, float)), stats.rankdata(values))


@pytest.mark.parametrize("skew", [-0.5, 0, 0.1, 1])
@pytest.mark.parametrize("standard", [-1, 0.5, 2, 3])
def test_the_cube_root_gives_the_tail_of_pearson_iii(standard, skew):
    expected = stats.norm.isf(stats.pearson3.sf(standard, skew))
    assert to_normal_deviate(standard, skew) == pytest.approx(expected, rel=0.03, abs=0.02)


@given(seeds, st.booleans(), st.sampled_from([1, 3, 20]))
def test_set_sums_follow_their_definition(seed, is_signed, sample_count):
    rng = np.random.default_rng(seed)
    statistic = 4 * rng.gamma(2, size=60)
    residuals = rng.standard_normal((60, sample_count))
    residuals[:9] += 2 * rng.standard_normal(sample_count)
    weights = rng.choice([1.0, 3.0], (4, 60)) * (np.arange(60) < [[9], [9], [30], [2]])
    covariance = residuals @ residuals.T
    if not is_signed:
        products = np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
        covariance = products * (2 / np.pi + (1 - 2 / np.pi) * (covariance / products) ** 2)
    centring = np.eye(60) - 1 / 60
    covariance = centring @ covariance @ centring
    noise_variance = covariance.diagonal().mean()
    fraction = min(noise_variance / statistic.var(), 1) ** (1 if is_signed else 0.5)
    actual = CompetitiveNull(statistic, residuals, 5, is_signed=is_signed).score_sets(csr_array(weights))
    for row, unit in enumerate(weights / np.linalg.norm(weights, axis=1, keepdims=True)):
        independent = 1 - unit.sum() ** 2 / 60
        variance = independent + fraction * max(unit @ covariance @ unit / noise_variance - independent, 0)
        standard = unit @ stats.zscore(statistic) / np.sqrt(variance)
        expected = float(to_normal_deviate(standard, stats.skew(statistic) * np.sum(unit**3)))
        assert (actual.deviate[row], actual.shared[row]) == pytest.approx(
            (expected, 1 - independent / variance)
        )


@pytest.mark.parametrize(("group_size", "correlation"), [(2, 0.5), (3, 0.5), (10, 0.3), (10, 0.9)])
def test_magnitude_variance_is_close_to_that_of_random_rotations(group_size, correlation):
    rng = np.random.default_rng(0)
    values = simulate_correlated_genes(rng, 300, 2 * group_size, correlation)
    _, residuals = fit_residuals(values, make_design(group_size, group_size))
    rotated = np.abs(residuals @ rng.standard_normal((2 * group_size, 20_000)))
    rotated -= rotated.mean(axis=0)
    noise = MagnitudeNoise(residuals)
    assert noise.variance == pytest.approx(np.mean(rotated**2), rel=0.05)
    expected = np.mean(rotated[SET].sum(axis=0) ** 2)
    assert noise.compute_sum_variances(make_weights(300))[0] == pytest.approx(expected, rel=0.15)


def test_residuals_have_the_residual_covariance_regardless_of_effects():
    rng = np.random.default_rng(1)
    design = make_design(10, 10, factors={"batch": list("ab") * 10})
    values = simulate_correlated_genes(rng, 60, 20, 0.3)
    model = np.column_stack([design.nuisance, design.tested])
    expected = (values - np.linalg.lstsq(model, values.T)[0].T @ model.T) / np.sqrt(17 * 4)
    values += 50 * rng.standard_normal((60, 3)) @ model.T
    actual = compute_standardised_residuals(values, WeightedModel(design, np.ones(20)), np.full(60, 4.0))
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_residuals_of_many_samples_are_bounded_and_independent_of_their_order():
    values = simulate_correlated_genes(np.random.default_rng(1), 200, 1000, 0.3)
    _, residuals = fit_residuals(values, make_design(500, 500))
    assert residuals.shape == (200, MAX_RESIDUAL_SAMPLES)
    covariance = residuals[SET] @ residuals[SET].T
    assert (covariance.diagonal().mean(), np.median(covariance)) == pytest.approx((1, 0.3), abs=0.08)
    np.testing.assert_allclose(fit_residuals(values[:, ::-1], make_design(500, 500))[1], residuals, atol=1e-9)


def test_a_fixed_correlation_gives_cameras_variance_inflation():
    null = CompetitiveNull(np.random.default_rng(0).standard_normal(500), None, 10, is_signed=True)
    assert null.score_sets(make_weights(500)).inflation == pytest.approx([1 + 39 * FIXED_CORRELATION])


@pytest.mark.parametrize("shifted", [0, 0.2])
def test_type_i_error_is_controlled_for_correlated_genes(shifted):
    rng = np.random.default_rng(2)
    design = make_design(5, 5)
    p_values = []
    for _ in range(300):
        values = simulate_correlated_genes(rng, 500, 10, 0.5) + np.outer(
            2 * (rng.random(500) < shifted), design.is_target
        )
        t, residuals = fit_residuals(values, design)
        null = CompetitiveNull(np.abs(t), residuals, 8, is_signed=False)
        p_values.append(
            (
                null.compute_pathway_p_values(null.score_sets(make_weights(500)))[0],
                stats.norm.sf(null.scores[SET].sum() / np.sqrt(40)),
            )
        )
    adjusted_rate, naive_rate = np.mean(np.array(p_values) < 0.05, axis=0)
    assert adjusted_rate < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 300) < naive_rate


def test_a_set_of_all_genes_or_of_equal_genes_is_not_enriched():
    residuals = np.random.default_rng(3).standard_normal((40, 20))
    null = CompetitiveNull(np.linspace(1, 2, 40), residuals, 4, is_signed=False)
    assert null.compute_pathway_p_values(null.score_sets(make_weights(40)))[0] > 0.3
    null = CompetitiveNull(np.ones(40), residuals, 4, is_signed=False)
    assert null.score_sets(make_weights(40, SET[:5])).deviate[0] == 0
