"""The core tests of a gene set reuse its marginal tests, and must equal the general code."""

import numpy as np
import pytest

import pathsource
from pathsource.methods.sourceset.analysis import SourceSet
from pathsource.methods.sourceset.hypotheses import build_core_hypotheses
from pathsource.methods.sourceset.set_matrices import estimate_ridge
from tests.studies import make_digraph, make_frames


@pytest.mark.parametrize("covariance", ["auto", "mle"])
def test_core_p_values_of_a_gene_set_equal_separately_resampled_ones(monkeypatch, covariance):
    is_target = np.arange(20) >= 10
    values = np.random.default_rng(0).normal(size=(12, 20)) + np.outer(np.tile([0, 2, 2.5], 4), is_target)
    calls = []
    compute_residuals = SourceSet._compute_residuals

    def record_residuals(analysis, data):
        calls.append((analysis, compute_residuals(analysis, data)))
        return calls[-1][1]

    monkeypatch.setattr(SourceSet, "_compute_residuals", record_residuals)
    graph = make_digraph(np.zeros((12, 12), dtype=bool))
    frames = make_frames(values, is_target)
    genes = pathsource.source_set(graph, *frames, reference="a", covariance=covariance, threads=1)["genes"]
    [(analysis, residuals)] = calls
    primary = (genes["role"] == "primary").to_numpy()
    core = build_core_hypotheses(np.eye(12, dtype=bool), primary, primary)
    ridge = estimate_ridge(analysis._ratios.compute_scatters(residuals))
    expected = analysis._compute_core_p_values(core, residuals[core.genes], ridge, 1000, None)
    assert len(set(expected)) > 1
    np.testing.assert_allclose(genes["p_core"][primary], expected)
