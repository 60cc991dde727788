import numpy as np
import pytest

from pathsource.stats.least_squares import WeightedModel
from pathsource.stats.linear_models import fit_genes
from pathsource.stats.sample_weights import estimate_residual_heterogeneity, estimate_sample_weights
from tests.studies import make_design, make_term_design


def simulate_noise(standard_deviations, genes=3000):
    rng = np.random.default_rng(0)
    return (
        8
        + rng.lognormal(-1, 0.4, (genes, 1))
        * rng.normal(size=(genes, len(standard_deviations)))
        * standard_deviations
    )


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("sizes", [(3, 3), (40, 5), (5, 40), (300, 5)])
def test_noisier_group_is_downweighted_and_type_i_error_is_controlled(sizes, missing):
    values = simulate_noise(np.repeat([1, 2], sizes))
    observed = np.random.default_rng(1).random(values.shape) >= missing
    imputed = np.where(observed, values, values.mean(axis=1, keepdims=True))
    fit = fit_genes(imputed, make_design(*sizes), observed if missing else None)
    assert fit.weights[: sizes[0]].mean() / fit.weights[sizes[0] :].mean() == pytest.approx(4, rel=0.15)
    assert 0.035 < np.mean(fit.p_value < 0.05) < 0.065


@pytest.mark.parametrize("effect", [0, 2])
def test_noisy_sample_is_downweighted_regardless_of_group_effect(effect):
    values = simulate_noise([1, 4, 1, 1, 1, 1, 1, 1])
    values[::3, 4:] += effect
    weights = estimate_sample_weights(values, make_design(4, 4), None)
    np.testing.assert_allclose(weights / np.median(weights), [1, 1 / 16, 1, 1, 1, 1, 1, 1], rtol=0.25)


def test_sample_resembling_other_group_is_not_downweighted():
    values = simulate_noise(np.ones(6))
    values[:, [0, 1, 3]] += np.random.default_rng(1).normal(0, 2, (len(values), 1))
    np.testing.assert_allclose(estimate_sample_weights(values, make_design(3, 3), None), 1, atol=0.15)


@pytest.mark.parametrize(
    "design",
    [
        make_design(2, 2),
        make_design(2, 2, factors={"pair": list("abab")}),
        make_design(4, 3, factors={"batch": list("aabcabb")}),
        make_term_design(np.arange(8.0)),
        make_term_design(np.eye(4)[[0, 0, 0, 1, 1, 2, 3], 1:]),
    ],
)
@pytest.mark.parametrize("genes", [10, 3000])
def test_equal_noise_gives_about_equal_weights(design, genes):
    weights = estimate_sample_weights(simulate_noise(np.ones(len(design.samples)), genes), design, None)
    np.testing.assert_allclose(np.log(weights), 0, atol=0.15 if genes > 10 else 0.7)


@pytest.mark.parametrize(("shared", "expected"), [(1, 1), (0, 1.8)])
def test_heterogeneity_detects_shared_noise_in_one_group(shared, expected):
    rng = np.random.default_rng(0)
    design = make_design(40, 5)
    factors = rng.choice([-1, 1], (3000, 1)) * np.resize([-1, 1], 45) * np.repeat([1, shared], [40, 5])
    values = factors + rng.normal(size=(3000, 45))
    model = WeightedModel(design, estimate_sample_weights(values, design, None))
    assert estimate_residual_heterogeneity(values, model) == pytest.approx(expected, rel=0.15)
