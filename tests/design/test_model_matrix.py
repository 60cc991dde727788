"""Model matrices and their partition by a contrast matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathsource.design.formulas import parse_formula
from pathsource.design.model_matrix import (
    Variables,
    build_model_matrix,
    define_model,
    list_columns,
    partition_model_matrix,
)
from tests.studies import seeds


@pytest.mark.parametrize("formula", ["~ a * b * x", "~ 0 + b:a", "~ a + x:b:a", "~ x * constant + b"])
def test_columns_are_products_of_their_components(formula):
    rng = np.random.default_rng(0)
    levels = {"a": ["z", "y", "w"], "b": ["2", "10", "1", "3"], "constant": ["k"]}
    factors = {name: rng.choice(values, 30) for name, values in levels.items()}
    variables = Variables(factors, {"x": rng.normal(size=30)}, levels)
    model = define_model(parse_formula(formula), variables)
    expected = np.ones((30, len(list_columns(model))))
    for index, column in enumerate(list_columns(model)):
        for name, level, _ in column:
            expected[:, index] *= variables.quantities[name] if level is None else factors[name] == level
    np.testing.assert_array_equal(build_model_matrix(model, variables), expected)


@given(seeds, st.integers(1, 5))
def test_tested_coefficients_equal_contrasts_of_full_model(seed, contrast_count):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(20, 6))
    response = rng.normal(size=20)
    contrasts = rng.normal(size=(contrast_count, 6))
    contrasts[:, rng.integers(6)] = 0
    partition = partition_model_matrix(matrix, contrasts)
    coefficients, rss, *_ = np.linalg.lstsq(matrix, response)
    actual, actual_rss, *_ = np.linalg.lstsq(np.hstack([partition.tested, partition.nuisance]), response)
    np.testing.assert_allclose(actual[:contrast_count], contrasts @ coefficients, atol=1e-8)
    np.testing.assert_allclose(actual_rss, rss)


def test_difference_is_tested_on_column_of_minuend():
    partition = partition_model_matrix(np.eye(3), np.array([[-1.0, 0, 1]]))
    assert partition.tested.T.tolist() == [[0, 0, 1]]
    assert partition.nuisance.T.tolist() == [[1, 0, 1], [0, 1, 0]]
