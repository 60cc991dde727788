"""Sample checks, filtering and normalisation within the subsets of --split-by."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError, UsageError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from tests.expression.helpers import assert_same_expression
from tests.expression.libraries import make_two_group_sheet, simulate_counts, to_tpm

DEEP = simulate_counts([30, 40, 25, 30]).add_prefix("deep_")
SHALLOW = simulate_counts([0.1, 0.15, 0.1, 0.08], seed=1).add_prefix("shallow_")


def make_sheet(*frames):
    return pd.concat(make_two_group_sheet(frame, type=frame.columns[0].split("_")[0]) for frame in frames)


def load_subsets(*frames, **options):
    return load_expression(pd.concat(frames, axis=1), make_sheet(*frames), split_by="type", **options)


def test_each_subset_has_the_scale_of_a_separate_run():
    actual = load_subsets(DEEP, SHALLOW)
    separate = [load_expression(frame) for frame in (DEEP, SHALLOW)]
    assert set(actual.genes) == {*separate[0].genes, *separate[1].genes}
    assert actual.scale.count_scales == separate[0].scale.count_scales | separate[1].scale.count_scales
    assert actual.processing["split_values"] == ["deep", "shallow"]


def test_subsets_are_required_for_very_different_depths():
    with pytest.raises(InputError) as raised:
        load_expression(pd.concat([DEEP, SHALLOW], axis=1))
    assert raised.value.cause == ExpressionCause.FAILED_LIBRARY


def test_failed_sample_is_excluded_unless_kept(file):
    frames = (DEEP.assign(deep_failed=simulate_counts([0.1]).squeeze()), SHALLOW)
    actual = load_subsets(*frames)
    assert_same_expression(actual, load_subsets(DEEP, SHALLOW))
    assert [exclusion.name for exclusion in actual.left_out if exclusion.kind == "sample"] == ["deep_failed"]
    reloaded = load_expression(file(serialise_expression(actual)), make_sheet(*frames))
    assert_same_expression(reloaded, actual)
    assert (reloaded.split_by, reloaded.cautions, len(actual.cautions)) == ("type", actual.cautions, 1)
    assert reloaded.sheet.rows == actual.sheet.rows
    assert "deep_failed" in load_subsets(*frames, keep_samples=["deep_failed"]).samples


def test_kept_samples_are_stored_and_overridden(file):
    counts = DEEP.assign(failed=simulate_counts([0.1]).squeeze())
    prepared = file(serialise_expression(load_expression(counts, keep_samples=["failed"])))
    assert load_expression(prepared).keep_samples == ("failed",)
    assert load_expression(prepared, keep_samples=["deep_s000"]).keep_samples == ("deep_s000",)


@pytest.mark.parametrize("transform", [lambda x: x, to_tpm, lambda x: np.log2(to_tpm(x) + 2)])
@pytest.mark.parametrize("sample_count", [1, 2, 5])
@pytest.mark.parametrize("depth", [0, 1e-6, 1e-5, 1e-3])
def test_tiny_subset_does_not_stop_preparation(depth, sample_count, transform):
    tiny = simulate_counts([depth] * sample_count).add_prefix("tiny_")
    actual = load_subsets(*map(transform, (DEEP, SHALLOW, tiny)))
    assert {*DEEP, *SHALLOW} <= set(actual.samples)
    assert np.isfinite(actual.values).all()


def test_split_column_must_exist():
    with pytest.raises(UsageError) as raised:
        load_expression(DEEP, split_by="type")
    assert raised.value.cause == ExpressionCause.SAMPLE_SHEET_REQUIRED
    with pytest.raises(InputError) as raised:
        load_expression(DEEP, make_sheet(DEEP), split_by="tissue")
    assert (raised.value.cause, raised.value.details) == (
        ExpressionCause.UNKNOWN_SPLIT_COLUMN,
        {"column": "tissue"},
    )
