"""Counts are retained until the contrast is known, and are recovered exactly from a prepared file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.preprocessing.count_scale import CountScale
from pathsource.io.parquet import read_parquet, serialise_parquet
from tests.expression.helpers import SAMPLES, make_counts
from tests.studies import seeds

FORMAT_2_COUNTS = Path(__file__).parents[1] / "data/format-2/counts.parquet"


def test_counts_are_retained_in_memory_and_recovered_from_prepared_file(file):
    counts = make_counts()
    counts.iloc[0, 0] = 0
    raw = load_expression(counts)
    prepared = load_expression(file(serialise_expression(raw)))
    assert np.array_equal(raw.measurements.T, counts)
    assert np.array_equal(prepared.measurements.T, counts)
    assert prepared.scale == raw.scale


def test_format_2_file_gives_integer_counts_and_its_stored_log_values():
    expression = load_expression(FORMAT_2_COUNTS)
    stored = pd.read_parquet(FORMAT_2_COUNTS).set_index("gene_id")
    assert np.array_equal(expression.measurements, np.rint(expression.measurements))
    np.testing.assert_allclose(expression.values, stored, rtol=0, atol=1e-11)


@given(seeds, st.integers(-30, 30))
def test_restore_counts_inverts_log_transform_exactly(seed, unit_exponent):
    rng = np.random.default_rng(seed)
    unit = 10.0**unit_exponent
    scale = CountScale.from_array(2 * unit, SAMPLES, unit * rng.lognormal(0, 1, 8), "counted")
    integers = rng.poisson(rng.lognormal(1, 4, (8, 200)).clip(max=1e9))
    original = np.hstack([integers, rng.lognormal(1, 4, (8, 200)), np.full((8, 1), np.nan)])
    counts = original.copy()
    scale.round_counts(counts, SAMPLES)
    assert np.array_equal(counts[:, :200], integers)
    restored = scale.to_log_values(counts, SAMPLES)
    np.testing.assert_allclose(restored, scale.to_log_values(original, SAMPLES), rtol=0, atol=2e-12)
    scale.restore_counts(restored, SAMPLES)
    assert np.array_equal(restored, counts, equal_nan=True)


@pytest.mark.parametrize("log_value", [-50.0, 5000.0])
def test_log_value_that_no_count_produces_is_rejected(log_value, file):
    table, record = read_parquet(serialise_expression(load_expression(make_counts())), "the file")
    table = table.set_column(1, "c1", pa.array([log_value, *table["c1"].to_pylist()[1:]]))
    with pytest.raises(InputError) as raised:
        load_expression(file(serialise_parquet(table, record, record.pop("format_version"))))
    assert raised.value.cause == ExpressionCause.MODIFIED_PREPARED_FILE
