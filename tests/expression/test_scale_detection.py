"""Detection of the value type, and recovery of the underlying counts."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression
from tests.expression.helpers import assert_same_expression, get_exclusion_reasons
from tests.expression.libraries import (
    GENE_COUNT,
    GENE_IDS,
    TRANSFORMS,
    make_study,
    make_two_group_sheet,
    simulate_counts,
    to_tpm,
)

COUNTS = simulate_counts([1, 1.5, 0.7, 1.2, 1.1, 0.8])


def simulate_microarray(genes=GENE_COUNT, samples=8):
    rng = np.random.default_rng(3)
    values = rng.normal(7, 1.5, (genes, 1)) + rng.normal(0, 0.3, (genes, samples))
    return pd.DataFrame(values.round(3), GENE_IDS[:genes], [f"s{number}" for number in range(samples)])


@pytest.mark.parametrize("transform", ["normalised", "cpm", "proportions", "logged", "ln", "log cpm"])
@pytest.mark.parametrize("counts", [COUNTS, COUNTS[COUNTS.min(axis=1) >= 10]], ids=["all", "filtered"])
def test_counts_are_recovered(transform, counts):
    actual = make_study(TRANSFORMS[transform](counts))
    expected = make_study(counts)
    assert actual.genes == expected.genes
    np.testing.assert_allclose(
        actual.fit.log_fc, expected.fit.log_fc, atol=0.1 if transform == "log cpm" else 0.005
    )


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_single_read_gene_is_filtered_in_every_unit(transform):
    counts = COUNTS.copy()
    counts.iloc[0] = [0, 0, 0, 1, 1, 1]
    counts.iloc[1] = [0, 0, 0, 900, 1000, 1100]
    actual = make_study(TRANSFORMS[transform](counts))
    assert "too few reads" in get_exclusion_reasons(actual)[GENE_IDS[0]]
    assert actual.fit.log_fc[actual.rows[GENE_IDS[1]]] > 7
    assert 0.8 < len(actual.genes) / len(make_study(counts).genes) < 1.2


@pytest.mark.parametrize("genes", [60, 1000])
def test_only_low_count_gene_is_filtered_from_prefiltered_tpm(genes):
    counts = COUNTS[COUNTS.min(axis=1) > 50][:genes].copy()
    counts.iloc[0] = [0, 0, 0, 1, 1, 1]
    assert list(get_exclusion_reasons(make_study(to_tpm(counts)))) == [counts.index[0]]


def test_logs_of_low_counts_are_detected():
    counts = COUNTS.copy()
    counts.iloc[500:] = np.random.default_rng(0).poisson(0.7, (GENE_COUNT - 500, 6))
    assert_same_expression(
        load_expression(TRANSFORMS["logged"](counts)),
        load_expression(np.rint(2 ** TRANSFORMS["logged"](counts)) - 1),
    )


@pytest.mark.parametrize("pseudocount", [0.5, 2])
def test_counts_are_recovered_for_any_pseudocount(pseudocount):
    assert_same_expression(load_expression(np.log2(COUNTS + pseudocount).round(8)), load_expression(COUNTS))


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: np.log2(x + 1).round(2),
        lambda x: np.log10(x + 1).round(3),
        lambda x: np.log2(x.round(1) + 1).round(4),
    ],
)
def test_rounding_is_not_detected_as_count_steps(transform):
    actual = make_study(transform(to_tpm(COUNTS)))
    expected = make_study(to_tpm(COUNTS))
    assert "back into x" in actual.notes[0]
    assert np.std(actual.fit.log_fc) == pytest.approx(np.std(expected.fit.log_fc), rel=0.1)


def test_small_positive_integers_are_ambiguous():
    with pytest.raises(InputError) as raised:
        load_expression(simulate_microarray().round())
    assert raised.value.cause == ExpressionCause.AMBIGUOUS_VALUE_TYPE
    assert raised.value.details["candidates"] == ("log", "counts")


def test_fractional_counts_are_detected_as_counts():
    assert load_expression(TRANSFORMS["fractional"](COUNTS)).kind == "counts"


@pytest.mark.parametrize("genes", [100, GENE_COUNT])
@pytest.mark.parametrize(
    "transform", [lambda x: 90 * x / x.max().max(), lambda x: x / x.sum(), lambda x: 100 * x / x.sum()]
)
def test_small_values_and_proportions_are_detected_as_linear(transform, genes):
    log_values = simulate_microarray(genes)
    log_values.iloc[0, 4:] += 2
    actual = make_study(transform(2**log_values))
    assert "linear" in actual.notes[0]
    np.testing.assert_allclose(actual.fit.log_fc[0], make_study(log_values).fit.log_fc[0], atol=0.1)


@pytest.mark.parametrize(
    "transform", [lambda x: x, lambda x: x - 7, lambda x: x.clip(lower=6), lambda x: x / 3.32]
)
def test_normalised_microarray_values_are_hardly_changed(transform):
    actual = load_expression(log_values := transform(simulate_microarray()))
    assert actual.scale is None
    np.testing.assert_allclose(actual.values, log_values.loc[list(actual.genes)], atol=0.03)  # 0.1 SD


@pytest.mark.parametrize("shift", [4, -7, 18])
def test_unnormalised_log_values_are_normalised(shift):
    actual = make_study(simulate_microarray() + shift + np.repeat([0, 1.5], 4))
    np.testing.assert_allclose(actual.fit.log_fc, make_study(simulate_microarray()).fit.log_fc, atol=0.05)


def test_floating_point_noise_is_not_detected_as_count_steps():
    log_values = simulate_microarray() - 7
    log_values.iloc[:60] = -7 + 1e-15 * np.arange(480).reshape(60, 8)
    assert load_expression(log_values).scale is None


def test_intermediate_mean_variance_trend_is_ambiguous():
    levels = np.geomspace(0.2, 80, 30)[:, None]
    values = levels + 0.05 * levels**0.3 * np.random.default_rng(0).standard_normal((30, 4))
    frame = pd.DataFrame(values, GENE_IDS[:30], [*"abcd"])
    with pytest.raises(InputError) as raised:
        load_expression(frame)
    assert raised.value.cause == ExpressionCause.AMBIGUOUS_VALUE_TYPE
    assert raised.value.details["candidates"] == ("log", "linear")
    assert load_expression(frame, values="linear").kind == "linear"


@pytest.mark.parametrize(
    ("transform", "values"),
    [
        (np.rint, "auto"),
        (lambda x: x / 1e3, "auto"),
        (lambda x: x / 1e6, "intensities"),
        (np.log2, "auto"),
        (np.log10, "intensities"),
    ],
)
def test_zeros_among_intensities_are_missing(transform, values):
    complete = transform(2 ** (simulate_microarray(300) + 16))
    is_missing = np.random.default_rng(0).random(complete.shape) < 0.1
    actual = load_expression(complete.mask(is_missing, 0), values=values)
    assert np.array_equal(np.isnan(actual.values), is_missing)
    assert np.nanmax(np.nanstd(actual.values, axis=1)) < 0.7


def test_linear_rows_of_one_gene_are_summed():
    complete = to_tpm(COUNTS)
    abundant_gene = complete.index[complete.min(axis=1) > 100][:1]
    actual = load_expression(
        pd.concat(
            [
                complete.drop(abundant_gene),
                complete.loc[abundant_gene] - 1,
                complete.loc[abundant_gene] * 0 + 1,
            ]
        )
    )
    np.testing.assert_allclose(actual.values, load_expression(complete).values)


@pytest.mark.parametrize("values", ["auto", "log"])
@pytest.mark.parametrize("transform", ["whole", "tpm"])
def test_prepared_frame_reproduces_raw_study(transform, values):
    raw = TRANSFORMS[transform](simulate_counts([1, 1, 1, 5, 5, 5]))
    frame = load_expression(raw).to_frame()
    assert load_expression(frame, values=values).to_frame().equals(frame)
    assert_same_expression(make_study(frame), make_study(raw))


def test_log_cpm_saved_as_text_is_corrected_for_depth(file):
    raw = simulate_counts([1, 1, 1, 5, 5, 5])
    frame = load_expression(raw).to_frame()
    saved = pd.read_csv(file(frame.to_csv()), index_col=0, dtype=str).map(float)  # to the last bit
    np.testing.assert_allclose(load_expression(saved).values, frame, atol=0.02)  # offsets differ from TMM's
    studies = (make_study(saved, make_two_group_sheet(raw)), make_study(raw))
    actual, expected = (pd.DataFrame(study.values, study.genes) for study in studies)
    genes = actual.index.intersection(expected.index)
    assert len(genes) > 0.99 * max(len(actual), len(expected))
    np.testing.assert_allclose(actual.loc[genes], expected.loc[genes], atol=0.02)


def test_modified_prepared_frame_ignores_stored_scale():
    frame = load_expression(to_tpm(COUNTS)).to_frame()
    assert load_expression(frame.sub(frame.mean(axis=1), axis=0)).scale is None
