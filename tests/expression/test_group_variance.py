"""Removal of a study-wide variance ratio between two groups."""

import numpy as np
import pytest

from pathsource.expression.preprocessing.group_variance import remove_variance_ratio
from tests.studies import make_design


def simulate_values(design, variance_ratios):
    """Return values in ascending order of their means, with target to reference `variance_ratios`."""
    noise = np.random.default_rng(0).normal(0, 0.3, (len(variance_ratios), len(design.samples)))
    scales = np.sqrt(variance_ratios)[:, None] ** design.is_target
    return np.linspace(2, 14, len(noise))[:, None] + scales * noise


def compute_log_ratios(values, design):
    is_target = design.is_target
    return np.log(values[:, is_target].var(axis=1, ddof=1) / values[:, ~is_target].var(axis=1, ddof=1))


@pytest.mark.parametrize("sizes", [(12, 12), (30, 5), (4, 4)])
def test_ratio_that_depends_on_mean_is_removed(sizes):
    design = make_design(*sizes)
    values = simulate_values(design, np.geomspace(4, 0.7, 4000))
    actual = remove_variance_ratio(values, design)
    errors = compute_log_ratios(actual, design) - compute_log_ratios(
        simulate_values(design, np.ones(4000)), design
    )
    np.testing.assert_allclose(errors.reshape(4, -1).mean(axis=1), 0, atol=0.15)
    for is_member in design.is_target, ~design.is_target:
        np.testing.assert_allclose(actual[:, is_member].mean(axis=1), values[:, is_member].mean(axis=1))


@pytest.mark.parametrize(("gene_count", "changed_fraction"), [(10, 1), (30, 0.5), (60, 0.3), (400, 0.3)])
def test_variance_changes_in_small_matrix_are_retained(gene_count, changed_fraction):
    design = make_design(20, 20)
    is_changed = np.arange(gene_count) % 10 < 10 * changed_fraction
    values = simulate_values(design, np.where(is_changed, 4.0, 1))
    actual = compute_log_ratios(remove_variance_ratio(values, design), design)
    assert actual[is_changed].mean() > 0.85 * compute_log_ratios(values, design)[is_changed].mean()


def test_one_noisy_sample_does_not_rescale_its_group():
    design = make_design(12, 12)
    values = simulate_values(design, np.ones(400))
    values[:, 0] += np.random.default_rng(1).normal(0, 1, 400)
    np.testing.assert_array_equal(remove_variance_ratio(values, design), values)


def test_imputed_values_do_not_affect_ratio():
    design = make_design(12, 12)
    values = simulate_values(design, np.ones(400))
    observed = (np.random.default_rng(1).random(values.shape) > 0.3) | design.is_target
    imputed = np.where(observed, values, values.mean(axis=1, keepdims=True))
    actual = remove_variance_ratio(imputed, design, observed)
    assert np.abs(compute_log_ratios(actual, design) - compute_log_ratios(imputed, design)).max() < 0.1
