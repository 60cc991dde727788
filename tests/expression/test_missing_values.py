"""Filtering and imputation of genes with missing values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.preprocessing.presence import compute_presence_tests
from pathsource.stats.imputation import impute_from_factors, is_measured_enough
from tests.expression.helpers import assert_same_expression, get_exclusion_reasons, make_log_values
from tests.expression.libraries import GENE_IDS, make_study
from tests.studies import make_design, seeds

FRAME = make_log_values(GENE_IDS[:24])


@pytest.mark.parametrize(
    ("sizes", "observed_counts", "expected"),
    [
        ((4, 4), (2, 2), True),
        ((4, 4), (4, 1), False),
        ((3, 3), (3, 0), False),
        ((40, 5), (30, 3), True),
        ((40, 5), (40, 2), False),
        ((40, 40), (19, 19), False),
    ],
)
def test_gene_needs_half_of_the_information(sizes, observed_counts, expected):
    observed = np.concatenate(
        [np.arange(size) < count for size, count in zip(sizes, observed_counts, strict=True)]
    )
    assert is_measured_enough(observed[None], make_design(*sizes)).tolist() == [expected]


def test_gene_is_tested_on_observed_values():
    frame = FRAME.copy()
    frame.iloc[0, [0, 5]] = frame.iloc[2, 1:6] = np.nan
    actual = make_study(frame)
    assert np.isfinite(actual.values).all()
    assert np.argwhere(~actual.observed).tolist() == [[0, 0], [0, 5]]
    assert actual.fit.df[0] == 4
    assert actual.fit.log_fc[0] == pytest.approx(frame.iloc[0, 4:].mean() - frame.iloc[0, :4].mean(), abs=0.2)
    assert get_exclusion_reasons(actual) == {GENE_IDS[2]: "missing in too many of the compared samples"}


def test_missing_value_outside_contrast_has_no_effect():
    other = make_log_values(GENE_IDS[:24], ["x"]).mask(np.arange(24)[:, None] < 5)
    samples = pd.DataFrame({"sample": [*FRAME, "x"], "group": ["control"] * 4 + ["treated"] * 4 + ["other"]})
    actual = make_study(FRAME.join(other), samples, target="treated")
    assert_same_expression(actual, make_study(FRAME))
    assert actual.observed is None


def test_empty_duplicate_row_has_no_effect():
    assert_same_expression(load_expression(pd.concat([FRAME, FRAME[:1] * np.nan])), load_expression(FRAME))


def test_probe_average_adjusts_for_missing_probe():
    second = FRAME[:1] + 4
    second.iloc[0, 2] = np.nan
    actual = load_expression(pd.concat([FRAME, second])).values[0]
    np.testing.assert_allclose(actual, FRAME.iloc[0] + 2, atol=0.3)


@given(seeds)
def test_imputation_ignores_labels_and_recovers_latent_factors(seed):
    rng = np.random.default_rng(seed)
    complete = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 30)) + rng.normal(8, 0.2, (400, 30))
    observed = rng.random(complete.shape) > 0.15
    first = np.where(observed, complete, np.nan)
    second = first.copy()
    mean_imputation_error = np.nanmean(first, axis=1, keepdims=True) - complete
    impute_from_factors(first, observed, make_design(15, 15))
    impute_from_factors(second, observed, make_design(5, 25))
    assert np.array_equal(first, second)
    assert np.array_equal(first[observed], complete[observed])
    assert (first - complete)[~observed].std() < 0.5 * mean_imputation_error[~observed].std()


def simulate_intensities(rng, sizes, gene_count, noise):
    """Return null log values whose lowest 20%, after adding `noise`, are missing."""
    standard_deviations = 0.4 * np.sqrt(6 / rng.chisquare(6, (gene_count, 1)))
    values = rng.normal(24, 2, (gene_count, 1)) + standard_deviations * rng.normal(
        size=(gene_count, sum(sizes))
    )
    order = values + rng.normal(0, noise, values.shape)
    return np.where(order < np.quantile(order, 0.2), np.nan, values)


@pytest.mark.parametrize("size", [3, 4, 12])
@pytest.mark.parametrize("has_other_missing_values", [False, True])
def test_abundant_gene_absent_from_one_group_has_largest_statistic(size, has_other_missing_values):
    rng = np.random.default_rng(0)
    values = rng.normal(24, 2, (600, 1)) + rng.normal(0, 0.3, (600, 2 * size))
    if has_other_missing_values:
        values = simulate_intensities(rng, (size, size), 600, 1)
    values[0] = np.where(np.arange(2 * size) < size, rng.normal(28, 0.3, 2 * size), np.nan)
    study = make_study(pd.DataFrame(values, GENE_IDS[:600]).add_prefix("s"))
    assert study.absent_from == {GENE_IDS[0]: "treated"}
    assert study.genes[np.abs(study.fit.t).argmax()] == GENE_IDS[0]
    assert study.fit.log_fc[0] < -5


def test_weak_gene_absent_from_one_group_has_its_own_exclusion_reason():
    rng = np.random.default_rng(0)
    values = simulate_intensities(rng, (3, 3), 600, 1)
    values[0] = [22, 22.2, 21.9, np.nan, np.nan, np.nan]
    values[1] = [22, np.nan, 21.9, 22.2, np.nan, np.nan]
    reasons = get_exclusion_reasons(make_study(pd.DataFrame(values, GENE_IDS[:600]).add_prefix("s")))
    assert reasons[GENE_IDS[0]] != reasons[GENE_IDS[1]]


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (12, 12), (30, 4)])
@pytest.mark.parametrize("noise", [0.2, 2, 100])
def test_presence_test_is_calibrated(sizes, noise):
    values = simulate_intensities(np.random.default_rng(0), sizes, 4000, noise)
    p_values = compute_presence_tests(values, make_design(*sizes)).p_value
    assert np.mean(p_values <= 0.05) <= 0.06
    assert np.mean(p_values <= 0.001) <= 0.0025
