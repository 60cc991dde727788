"""Tests of the difference between contrasts."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import stats

import pathsource
from pathsource.summary.comparison import compute_differences
from tests.studies import seeds


@given(seeds)
def test_the_difference_of_two_independent_means_is_welchs_test(seed):
    rng = np.random.default_rng(seed)
    samples = [rng.normal(0, 1, 5), rng.normal(1, 3, 9)]
    effects, errors, df = np.array(
        [[sample.mean(), stats.sem(sample), len(sample) - 1] for sample in samples]
    ).T
    differences, p_values = compute_differences(effects[None], errors[None], df[None], np.eye(2))
    np.testing.assert_allclose(differences[0], [effects[0] - effects[1], effects[1] - effects[0]])
    np.testing.assert_allclose(p_values, stats.ttest_ind(*samples, equal_var=False).pvalue)


def test_a_contrast_without_an_estimate_is_left_out_of_the_others_mean():
    effects = np.array([[3, np.nan, 1, 0], [1, np.nan, np.nan, np.nan]])
    differences, p_values = compute_differences(effects, effects * 0 + 1, effects * 0 + 5, np.eye(4))
    np.testing.assert_allclose(differences, [[2.5, np.nan, -0.5, -2], [np.nan] * 4])
    assert (np.isnan(p_values) == np.isnan(differences)).all()


@pytest.mark.parametrize("pairs", [["ab", "ac"], ["ab", "bc"]], ids=["common reference", "consecutive"])
def test_contrasts_that_share_samples_have_calibrated_differences(pairs):
    genes = [f"g{number:04}" for number in range(3000)]
    graphs = {f"p{index}": nx.empty_graph(genes[index::600], nx.DiGraph) for index in range(600)}
    sheet = pd.DataFrame({"sample": [f"s{number}" for number in range(24)], "group": [*"abc"] * 8})
    matrix = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (3000, 24)), genes, sheet["sample"])
    contrasts = pd.DataFrame(
        [(pair, "group", *pair) for pair in pairs], columns=["id", "variable", "reference", "target"]
    )
    results = pathsource.find_regulators(graphs, matrix, sheet, contrasts=contrasts, values="log")
    comparison = pathsource.combine_results(results)["comparison"]
    assert (comparison["pattern"] == "specific").sum() == 0
    influences = [result["samples"].set_index("sample")["influence"] for result in results]
    effects = comparison.pivot(index="id", columns="contrast", values="effect")
    expected = effects.corr().iloc[0, 1]
    assert (influences[0] * influences[1]).sum() == pytest.approx(expected, abs=0.1)
    assert abs(expected) > 0.4
