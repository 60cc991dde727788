"""The path model's estimates where the likelihood has no maximum, or a closed-form one."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.methods.semgsa import ricf
from tests.studies import make_frames, seeds

PARENTS = np.zeros((7, 7), dtype=bool)
PARENTS[1:, 0] = PARENTS[3, 1] = True
SPOUSES = np.zeros((7, 7), dtype=bool)
SPOUSES[2, 3:] = SPOUSES[3:, 2] = True  # gene 2 has 1 parent and 4 spouses


def make_correlations(sample_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(7, sample_count)) + 2 * rng.normal(size=sample_count)
    return ricf.Correlations(values - values.mean(axis=1, keepdims=True))


def assert_two_stage(model, correlations, parents, spouses):
    matrix = correlations.compute_block(np.arange(7))
    residual_map = np.eye(7)
    for gene, mask in enumerate(parents):
        residual_map[gene, mask] = -np.linalg.solve(matrix[mask][:, mask], matrix[mask, gene])
    covariances = residual_map @ matrix @ residual_map.T
    np.testing.assert_allclose(model.paths, np.eye(7) - residual_map, atol=1e-12)
    np.testing.assert_allclose(model.errors, covariances * (spouses + np.eye(7)), atol=1e-12)


def test_a_district_is_two_stage_once_a_gene_exhausts_the_degrees_of_freedom():
    assert not ricf.fit_paths(make_correlations(7), PARENTS, SPOUSES, 6).is_two_stage.any()
    model = ricf.fit_paths(correlations := make_correlations(6), PARENTS, SPOUSES, 5)
    assert list(model.is_two_stage) == list(SPOUSES.any(axis=1))
    assert_two_stage(model, correlations, PARENTS, SPOUSES)


def test_a_district_that_does_not_converge_is_two_stage(monkeypatch):
    monkeypatch.setattr(ricf, "MAX_SWEEPS", 1)
    model = ricf.fit_paths(correlations := make_correlations(30), PARENTS, SPOUSES, 29)
    assert list(model.is_two_stage) == list(SPOUSES.any(axis=1))
    assert_two_stage(model, correlations, PARENTS, SPOUSES)
    assert not ricf.fit_paths(correlations, PARENTS, SPOUSES, None).converged


@pytest.mark.parametrize(("test", "expected"), [("calibrated", True), ("semgraph", False)])
def test_a_small_study_of_two_bound_complexes(test, expected):
    graph = nx.complete_bipartite_graph(6, 6)
    values = np.random.default_rng(0).normal(size=(12, 6))
    frames = make_frames(values, np.arange(6) >= 3)
    result = pathsource.sem_gsa(
        nx.relabel_nodes(graph, dict(enumerate(frames[0].index))), *frames, reference="a", test=test
    )
    assert result["pathways"]["caution"].isna().all()
    assert result["edges"]["estimate"].notna().all()
    assert set(result["edges"]["is_two_stage"]) == {expected}


@given(seeds, st.integers(3, 30), st.sampled_from([0.1, 0.5, 0.9]))
def test_regressions_on_parents_solve_the_normal_equations(seed, sample_count, density):
    """With few samples, many genes have more parents than samples."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(15, sample_count))
    correlations = ricf.Correlations(values - values.mean(axis=1, keepdims=True))
    parents = (rng.random((15, 15)) < density) & ~np.eye(15, dtype=bool)
    slopes, variances = correlations.regress_children(parents)
    matrix = correlations.compute_block(np.arange(15))
    assert not slopes[~parents].any()
    for child, is_parent in enumerate(parents):
        expected = np.linalg.solve(matrix[is_parent][:, is_parent], matrix[is_parent, child])
        np.testing.assert_allclose(slopes[child, is_parent], expected, atol=1e-6)
        assert variances[child] == pytest.approx(1 - expected @ matrix[is_parent, child], abs=1e-6)
