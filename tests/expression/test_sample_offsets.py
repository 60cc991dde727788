"""Removal of sample-wide offsets from log values, and the base of the logarithm."""

import numpy as np
import pandas as pd
import pytest

from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.preprocessing.principal_components import compute_principal_axes
from pathsource.expression.preprocessing.sample_offsets import estimate_offsets
from tests.expression.helpers import get_exclusion_reasons
from tests.expression.libraries import GENE_IDS, TRANSFORMS, make_study, simulate_counts

NOISE = 0.3


def simulate_logs(gene_count=3000, sample_count=10, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 1.5, (gene_count, 1)) + rng.normal(0, NOISE, (gene_count, sample_count))
    return pd.DataFrame(values, GENE_IDS[:gene_count], [f"s{index:02}" for index in range(sample_count)])


@pytest.mark.parametrize("offset", [0.02, 0.3, 0.49, 3])
def test_offset_of_any_size_is_removed(offset):
    logs = simulate_logs(800)
    actual = make_study(logs + np.repeat([0, offset], 5)).fit.log_fc
    np.testing.assert_allclose(actual, make_study(logs).fit.log_fc, atol=1e-9)
    assert abs(actual.mean()) < 0.03


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("sample_count", "effect"), [(6, 1), (10, 1), (10, -3), (40, 0.4)])
def test_change_in_a_fifth_of_genes_does_not_shift_the_rest(sample_count, effect, seed):
    logs = simulate_logs(sample_count=sample_count, seed=seed)
    logs.iloc[:600, sample_count // 2 :] += effect
    log_fc = make_study(logs + np.repeat([0, 0.3], sample_count // 2)).fit.log_fc
    standard_error = 2 * NOISE / sample_count**0.5
    assert abs(log_fc[600:].mean()) < 0.15 * standard_error  # the median has a bias of 0.32
    assert log_fc[:600].mean() == pytest.approx(effect, abs=0.05)


def test_small_panels_and_declared_logs_are_unchanged():
    logs = simulate_logs() + np.repeat([0, 1], 5)
    assert load_expression(logs, values="log").to_frame().equals(logs)
    assert load_expression(logs[:300]).to_frame().equals(logs[:300])


def test_offsets_do_not_depend_on_sample_order():
    logs = simulate_logs(sample_count=30).to_numpy().T
    np.testing.assert_allclose(estimate_offsets(logs[::-1])[::-1], estimate_offsets(logs), atol=1e-9)


def test_offsets_are_estimated_with_missing_values():
    logs = simulate_logs().to_numpy().T + (expected := np.linspace(-1, 1, 10))[:, None]
    logs[np.random.default_rng(1).random(logs.shape) < 0.3] = np.nan
    np.testing.assert_allclose(estimate_offsets(logs), expected, atol=0.04)


def test_composition_offset_is_removed_from_log_cpm_above_its_floor():
    counts = simulate_counts([1, 1.5, 0.7, 1.2, 1.1, 0.8])
    counts.iloc[0, 3:] = (counts.sum() * 0.25).round()[3:]
    logs = np.log2(1e6 * counts / counts.sum() + 4)
    actual = load_expression(logs).to_frame()
    strong_genes = actual[actual.min(axis=1) > 6]
    assert abs(strong_genes.iloc[:, 3:].mean(axis=None) - strong_genes.iloc[:, :3].mean(axis=None)) < 0.03
    assert (actual == 2).equals(counts.loc[actual.index] == 0)


@pytest.mark.parametrize("shape", [(5, 12), (12, 5)])
def test_principal_axes_match_svd(shape):
    matrix = np.random.default_rng(0).standard_normal(shape)
    products = compute_principal_axes(matrix, 3).T @ np.linalg.svd(matrix)[0][:, :3]
    np.testing.assert_allclose(np.abs(products), np.eye(3), atol=1e-9)


def test_only_a_verified_base_is_called_log2(file):
    counts = simulate_counts([1, 1.5, 0.7, 1.2])
    for frame, expected in [
        (simulate_logs() / np.log2(10), False),
        (counts, True),
        (TRANSFORMS["ln"](counts), True),
        (TRANSFORMS["log tpm"](counts), True),
        (np.log10(TRANSFORMS["tpm"](counts) / 3 + 1), False),
    ]:
        actual = load_expression(frame)
        assert actual.processing["is_log2"] is expected
        assert load_expression(file(serialise_expression(actual))).is_log2 is expected


def test_rows_with_missing_values_are_not_constant():
    intensities = 2 ** (simulate_logs(100, 8) + 16)
    intensities.iloc[0] = [2e7] * 4 + [0] * 4
    intensities.iloc[1, 1:] = 0
    intensities.iloc[2] = 0
    actual = load_expression(intensities)
    assert get_exclusion_reasons(actual) == {GENE_IDS[2]: "no values"}
    assert np.isfinite(actual.values[:2]).sum(axis=1).tolist() == [4, 1]
