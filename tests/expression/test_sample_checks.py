"""Quality control rejects invalid samples and values, and accepts valid ones."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression
from tests.expression.libraries import GENE_IDS, TRANSFORMS, make_study, make_two_group_sheet, simulate_counts

COUNTS = simulate_counts([1, 2, 1, 1.5, 0.7, 1, 1, 3])


def simulate_log_values(genes=300, samples=8, noise=0.4):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1.5, (genes, 1)) + noise * rng.standard_normal((genes, samples))
    return pd.DataFrame(values.round(3), GENE_IDS[:genes], [f"s{number:03}" for number in range(samples)])


def capture_error(frame):
    with pytest.raises(InputError) as raised:
        load_expression(frame)
    return raised.value


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_failed_library_is_rejected(transform):
    counts = COUNTS.assign(s002=np.random.default_rng(0).binomial(COUNTS["s002"].astype(int), 3e-4))
    assert capture_error(TRANSFORMS[transform](counts)).details["samples"] == ["s002"]


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda x: 0 * x, ExpressionCause.ALL_ZERO_SAMPLE),
        (lambda x: 0 * x + 5, ExpressionCause.CONSTANT_SAMPLE),
        (lambda x: x.where(np.arange(len(x)) < 20), ExpressionCause.SPARSE_SAMPLE),
        (lambda x: 2**x, ExpressionCause.INCONSISTENT_SAMPLE_SCALE),
        (lambda x: x * np.log(2), ExpressionCause.INCONSISTENT_SAMPLE_SCALE),
        (lambda x: x * np.log10(2), ExpressionCause.INCONSISTENT_SAMPLE_SCALE),
        (lambda x: x - 8, ExpressionCause.INCONSISTENT_SAMPLE_SCALE),
    ],
)
def test_corrupt_sample_in_log_values_is_rejected(corrupt, cause):
    error = capture_error(simulate_log_values().assign(s005=corrupt(simulate_log_values()["s005"])))
    assert error.cause == cause
    assert error.details["samples"] == ["s005"]
    assert "'s005'" in str(error)


@pytest.mark.parametrize(
    "corrupt", [lambda x: np.log2(x + 1), lambda x: x * 1e4, lambda x: x / x.sum(), lambda x: x / 9.1]
)
def test_rescaled_sample_in_counts_is_rejected(corrupt):
    error = capture_error(COUNTS.assign(s005=corrupt(COUNTS["s005"])))
    assert error.cause in (ExpressionCause.INCONSISTENT_SAMPLE_SCALE, ExpressionCause.FAILED_LIBRARY)
    assert error.details["samples"] == ["s005"]


def test_mixed_log_and_linear_samples_are_rejected():
    error = capture_error(simulate_log_values().iloc[:, :4].join(2 ** simulate_log_values().iloc[:, 4:]))
    assert error.cause in (ExpressionCause.INCONSISTENT_SAMPLE_SCALE, ExpressionCause.FAILED_LIBRARY)


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        (simulate_log_values(), 999),
        (simulate_log_values(), -99),
        (simulate_log_values(), 71.2),
        (COUNTS, 1e9),
    ],
)
def test_outlier_value_is_rejected(frame, value):
    frame = frame.copy()
    frame.iloc[17, 3] = value
    error = capture_error(frame)
    assert error.cause == ExpressionCause.OUTLIER_VALUE
    assert error.details == {"gene": "g0017", "sample": "s003", "value": value}


@pytest.mark.parametrize(
    ("frame", "copy"),
    [
        (simulate_log_values(), lambda x: x),
        (simulate_log_values(), lambda x: x.round(2)),
        (simulate_log_values(samples=200), lambda x: x + 0.3),
        (simulate_log_values(genes=24), lambda x: x),
        (COUNTS, lambda x: 2 * x),
    ],
)
def test_duplicated_sample_is_rejected(frame, copy):
    error = capture_error(frame.assign(s006=copy(frame["s001"])))
    assert error.cause == ExpressionCause.DUPLICATE_SAMPLE_VALUES
    assert error.details["pairs"] == [["s001", "s006"]]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_group_specific_genes_and_tenfold_depth_are_accepted(transform):
    counts = simulate_counts([1] * 9 + [10] * 3)
    counts.iloc[0] = [0] * 11 + [3e5]
    counts.iloc[1] = [2e4] * 6 + [0] * 6
    assert GENE_IDS[1] in load_expression(TRANSFORMS[transform](counts)).genes


@pytest.mark.parametrize("noise", [0.02, 0.4, 6])
@pytest.mark.parametrize(("genes", "samples"), [(25, 6), (25, 3000), (300, 4), (1000, 1000)])
def test_valid_log_values_are_accepted(genes, samples, noise):
    frame = simulate_log_values(genes, samples, noise)
    frame.iloc[:, -2:] += noise * np.random.default_rng(1).standard_normal((genes, 2))
    assert len(load_expression(frame).genes) == genes


def test_dropout_is_not_an_outlier():
    frame = simulate_log_values()
    frame.iloc[17, 3] = -10
    assert len(load_expression(frame).genes) == len(frame)


def test_similar_replicates_are_not_duplicates():
    frame = simulate_log_values(noise=0.01)
    frame.iloc[:, 4:] = frame.iloc[::-1, 4:].to_numpy()
    assert len(load_expression(frame).samples) == 8


def test_public_studies_are_accepted(shared):
    for directory in sorted(path.parent for path in shared.glob("data/*/*/expression.tsv.gz")):
        assert len(load_expression(directory / "expression.tsv.gz", directory / "samples.tsv").genes) > 8000


@pytest.mark.parametrize("size", [3, 8])
def test_swapped_labels_are_reported(size, caplog):
    frame = simulate_log_values(samples=2 * size)
    frame.iloc[:30, size:] += 3
    assert make_study(frame).suspects == ()
    samples = make_two_group_sheet(frame)
    samples.loc[[0, size], "group"] = ["treated", "control"]
    actual = make_study(frame, samples)
    assert actual.suspects == ("s000", f"s{size:03}")
    assert "'control' than to their own group: 's000'" in actual.cautions[0]
    assert actual.cautions[0] in caplog.text


def test_high_variance_group_is_not_reported_as_mislabelled():
    assert make_study(simulate_log_values(samples=12, noise=np.repeat([0.2, 0.8], 6))).suspects == ()
