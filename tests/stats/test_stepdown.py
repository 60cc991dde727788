import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pathsource.stats.multiple_testing.fitted_stepdown import adjust_fitted_min_p
from pathsource.stats.multiple_testing.stepdown import adjust_max_t, adjust_min_p
from pathsource.stats.tails import TIE_TOLERANCE
from tests.studies import seeds


def compute_reference_step_down(p, z, alpha):
    """Apply Westfall and Young's procedure to `p`, shape (hypotheses, resamples); `z` breaks ties."""
    order = sorted(range(len(p)), key=lambda h: (p[h, 0], -z[h, 0]))
    adjusted = np.empty(len(p))
    running_max = 0
    threshold = None
    for step, h in enumerate(order):
        minima = [min((p[k, b], -z[k, b]) for k in order[step:]) for b in range(p.shape[1])]
        adjusted[h] = running_max = max(
            running_max, np.mean([minimum <= (p[h, 0], TIE_TOLERANCE - z[h, 0]) for minimum in minima])
        )
        if threshold is None and (running_max > alpha or step == len(p) - 1):
            threshold = sorted(minima)[math.ceil(alpha * len(minima)) - 1][0]
    return np.where(adjusted > 0.99, 1, adjusted), threshold


@given(seeds, st.integers(1, 12), st.sampled_from([35, 126, 301]), st.booleans())
def test_min_p_equals_the_definition(seed, count, total, tied):
    rng = np.random.default_rng(seed)
    rows = rng.chisquare(3, (6, total)) + rng.chisquare(3, total)
    rows[:, 0] *= rng.choice([1, 1, 5], 6)
    rows = (np.round(rows) if tied else rows).astype(np.float32)
    rows[0] = 0
    plus = rng.integers(1, 6, count)
    assert_equal_to_the_definition(rows, plus, rng.integers(0, plus))


def assert_equal_to_the_definition(rows, plus, minus):
    statistics = (rows[plus] - rows[minus]).astype(float)
    z = (statistics - statistics.mean(axis=1, keepdims=True)) / statistics.std(axis=1, keepdims=True)
    p = np.mean(z[:, None, :] >= z[:, :, None] - TIE_TOLERANCE, axis=2)
    adjusted, threshold = compute_reference_step_down(p, z, 0.05)
    actual = adjust_min_p(rows, plus, minus, 0.05)
    np.testing.assert_allclose(actual.p_value, p[:, 0])
    np.testing.assert_allclose(actual.p_adjusted, adjusted)
    assert actual.threshold == threshold


def test_min_p_is_consistent_across_blocks():
    rows = np.random.default_rng(0).chisquare(2, (41, 5000)).astype(np.float32)
    rows[0] = 0
    rows[7, 0] = 99
    p = 1 - rows[1:].argsort().argsort() / 5000
    actual = adjust_min_p(rows, np.arange(1, 41), np.zeros(40, dtype=int), 0.05)
    assert np.flatnonzero(actual.p_adjusted <= 0.05).tolist() == [6]
    np.testing.assert_allclose(
        np.delete(actual.p_adjusted - adjust_max_t(p, 0.05).p_adjusted, 6), 0, atol=0.01
    )


@pytest.mark.parametrize("shared", [0, 1, 9])
def test_min_p_is_exact_with_one_or_two_passes(shared):
    rng = np.random.default_rng(shared)
    rows = (rng.chisquare(2, (121, 150)) + shared * rng.chisquare(2, 150)).astype(np.float32)
    rows[0] = 0
    assert_equal_to_the_definition(rows, np.arange(1, 121), np.zeros(120, dtype=int))


def test_a_constant_statistic_has_p_1():
    actual = adjust_min_p(np.full((2, 100), 7, np.float32), np.array([1]), np.array([0]), 0.05)
    assert actual.p_value == actual.p_adjusted == 1


@given(seeds)
def test_max_t_equals_the_definition(seed):
    p = np.random.default_rng(seed).permutation(np.linspace(0.001, 1, 600)).reshape(6, 100)
    p[:2, 0] /= 1000
    adjusted, threshold = compute_reference_step_down(p, 0 * p, 0.05)
    actual = adjust_max_t(p, 0.05)
    np.testing.assert_allclose(actual.p_adjusted, adjusted)
    assert actual.threshold == threshold


@given(seeds, st.integers(1, 12))
def test_fitted_min_p_is_max_t_on_the_fitted_p_values(seed, count):
    rng = np.random.default_rng(seed)
    rows = rng.chisquare(rng.integers(1, 60, (13, 1)), (13, 300)).astype(np.float32)
    rows[:, 0] *= rng.choice([1, 1, 3, 30], 13)
    rows[0] = 0
    x = rows[1 : 1 + count].astype(float)
    clipped = np.minimum(x, x.mean(axis=1, keepdims=True) + 8 * x.std(axis=1, keepdims=True))
    shape = 4 / np.maximum(stats.skew(clipped, axis=1, keepdims=True), 0.02) ** 2
    gamma = shape + np.sqrt(shape) * stats.zmap(x, clipped, axis=1)
    z = (np.cbrt(gamma / shape) - 1 + 1 / (9 * shape)) * np.sqrt(9 * shape)
    expected = adjust_max_t(stats.norm.sf(z), 0.05)
    actual = adjust_fitted_min_p(rows, np.arange(1, 1 + count), np.zeros(count, dtype=int), 0.05, 1e-5)
    np.testing.assert_allclose(actual.p_adjusted, expected.p_adjusted, atol=0.011)  # 0.99 is given as 1
    assert actual.threshold == pytest.approx(expected.threshold, rel=0.01)
    counted = np.mean(x >= x[:, :1], axis=1)
    np.testing.assert_allclose(actual.p_value[counted > 0.07], counted[counted > 0.07], atol=0.004)
    assert ((actual.p_value >= 1e-5) & (actual.p_value <= actual.p_adjusted)).all()


def test_fitted_min_p_controls_fwer_for_non_gamma_statistics():
    rng = np.random.default_rng(0)
    rejections = 0
    for _ in range(400):
        normal = rng.normal(size=(3, 20, 200))
        rows = np.vstack([0 * normal[0, :1], np.exp(2 * normal[0]), normal[1] > 2, -(normal[2] ** 2)])
        actual = adjust_fitted_min_p(
            rows.astype(np.float32), np.arange(1, 61), np.zeros(60, dtype=int), 0.05, 1e-5
        )
        rejections += actual.p_adjusted.min() <= 0.05
    assert rejections <= stats.binom.ppf(0.999, 400, 0.05)
