"""The sparse code of find-regulators against dense and exhaustive calculations."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from scipy.sparse import csr_array

from pathsource.core.options import Contrast
from pathsource.core.study import Study
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.methods.gene_sets import build_network
from pathsource.methods.regulators.activity import RegulatorScores, score_regulators
from pathsource.methods.regulators.graph import Regulons
from pathsource.methods.regulators.paths import WeightedArcs, find_strongest_paths
from pathsource.methods.regulators.propagation import compute_upstream_evidence, normalise_arcs
from pathsource.stats.competitive import FIXED_CORRELATION, compute_z_scores
from pathsource.stats.linear_models import fit_genes
from tests.studies import draw_arcs, make_design, seeds


def draw_signs(rng, shape):
    return rng.choice([-1.0, 0, 0, 1, 1], shape)


def make_statistics(values, design):
    genes = tuple(f"g{row:04}" for row in range(len(values)))
    fit = fit_genes(values, design, weights=np.ones(values.shape[1]))
    return GeneStatistics.from_study(
        Study(contrast=Contrast(), design=design, genes=genes, values=values, fit=fit)
    )


@given(seeds)
def test_z_scores_are_a_monotone_function_of_the_t_of_decouplers_ulm(seed):
    rng = np.random.default_rng(seed)
    signs, values = draw_signs(rng, (4, 80)), rng.standard_normal(80)
    fits = [stats.linregress(row, values) for row in signs]
    z_scores = compute_z_scores(csr_array(signs), values)
    np.testing.assert_allclose(
        z_scores * np.sqrt(78 / (80 - z_scores**2)), [fit.slope / fit.stderr for fit in fits]
    )


@given(seeds)
def test_regulator_scores_follow_their_formula(seed):
    rng = np.random.default_rng(seed)
    signs = draw_signs(rng, (3, 80))
    t, mean = rng.standard_normal((2, 80))
    log_fc = t * rng.random(80)
    subunits = np.array([np.isin(np.arange(80), genes) for genes in ([0], [], [1, 2])], float)
    regulons = Regulons(np.arange(3), csr_array(np.abs(signs)), csr_array(signs), csr_array(subunits))
    statistics = GeneStatistics.from_table(tuple(map(str, range(80))), t, log_fc, t * np.nan, mean, True)
    actual = score_regulators(statistics, regulons)

    changes = np.sign(t) * np.sqrt(t * log_fc)
    gene_terms = 0.5 * stats.zscore(np.abs(changes)) + 4 * stats.rankdata(mean) / 80
    covariate = np.log1p(np.abs(signs).sum(axis=0))
    for row, factor_term in enumerate([gene_terms[0], 0, gene_terms[1:3].mean()]):
        inflation = 1 + FIXED_CORRELATION * max(signs[row].sum() ** 2 / np.abs(signs[row]).sum() - 1, 0)
        for scores, is_adjusted in ((actual.score, False), (actual.specific_score, True)):
            unsigned, signed = (
                values - is_adjusted * stats.linregress(covariate, values).slope * covariate
                for values in (np.abs(changes), changes)
            )
            activity = np.corrcoef(signs[row], signed)[0, 1] * np.sqrt(80 / inflation)
            expected = (
                np.corrcoef(np.abs(signs[row]), unsigned)[0, 1] * np.sqrt(80) + abs(activity) + factor_term
            )
            assert scores[row] == pytest.approx(expected)


@given(seeds)
def test_upstream_evidence_matches_dense_matrix_powers(seed):
    rng = np.random.default_rng(seed)
    adjacency = draw_arcs(rng, 90, 0.03)
    signs = adjacency * rng.choice([-1, 1], adjacency.shape)
    network = build_network(np.column_stack([*adjacency.nonzero(), signs[adjacency]]), 90)
    nodes = rng.permutation(90)[:70]
    scores = RegulatorScores(*rng.standard_normal((5, 70)))
    is_significant = rng.random(70) < 0.5
    actual = compute_upstream_evidence(normalise_arcs(network), nodes, scores, is_significant)

    scale = 0.7 / np.sqrt(np.outer(adjacency.sum(axis=1).clip(1), adjacency.sum(axis=0).clip(1)))
    influence, signed = (
        sum(np.linalg.matrix_power(scale * matrix, power) for power in range(5))[:, nodes]
        for matrix in (adjacency, signs)
    )
    evidence = stats.zscore(scores.specific_score).clip(0) ** 3
    norms = np.linalg.norm(influence, axis=1) + 0.01
    totals = influence @ evidence
    is_reached = totals > 1e-9
    np.testing.assert_allclose(
        np.nan_to_num(actual.score), influence @ (evidence - evidence.mean()) / norms, 1e-5, 1e-9
    )
    expected_activity = signed @ (evidence * np.sign(scores.activity)) / norms
    np.testing.assert_allclose(actual.activity[is_reached], expected_activity[is_reached], 1e-5, 1e-9)
    significant = influence @ (evidence * is_significant)
    np.testing.assert_allclose(
        actual.significant_share[is_reached], significant[is_reached] / totals[is_reached]
    )


@given(seeds)
def test_strongest_paths_match_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    weights = draw_arcs(rng, 12, 0.2) * rng.uniform(0.05, 0.7, (12, 12))
    arcs = WeightedArcs(*weights.nonzero(), weights[weights > 0])
    graph = nx.DiGraph(weights)
    ends = list(nx.single_source_shortest_path_length(graph, 0, cutoff=4))
    for end, path in zip(ends, find_strongest_paths(arcs, 12, 0, ends), strict=True):
        expected = max(
            nx.all_simple_paths(graph, 0, end, cutoff=4),
            key=lambda nodes: np.prod([weights[arc] for arc in pairwise(nodes)]),
        )
        assert list(zip(arcs.sources[path], arcs.targets[path], strict=True)) == list(pairwise(expected))


def test_set_effects_are_the_regression_of_the_weighted_mean_of_the_values():
    rng = np.random.default_rng(0)
    design = make_design(4, 6)
    values = rng.standard_normal((50, 10)) + rng.standard_normal(10)
    weights = draw_signs(rng, (3, 50))
    actual = make_statistics(values, design).estimate_set_effects(csr_array(weights))
    fits = [
        stats.linregress(design.is_target.astype(float), row @ values / np.abs(row).sum()) for row in weights
    ]
    np.testing.assert_allclose(actual["effect"], [fit.slope for fit in fits])
    np.testing.assert_allclose(actual["standard_error"], [fit.stderr for fit in fits])
    assert actual["df"].tolist() == [8] * 3


@pytest.mark.parametrize("group_size", [3, 10])
def test_regulons_of_correlated_targets_are_rejected_at_most_at_the_nominal_rate(group_size):
    rng = np.random.default_rng(0)
    design = make_design(group_size, group_size)
    signs = np.kron(np.eye(20), np.tile([1.0, 1, 1, -1], 5))
    regulons = Regulons(np.arange(20), csr_array(np.abs(signs)), csr_array(signs), csr_array((20, 400)))
    p_values, naive_z_scores = [], []
    for _ in range(40):
        activities = rng.standard_normal((20, 2 * group_size))
        statistics = make_statistics(
            0.6 * signs.T @ activities + rng.standard_normal((400, 2 * group_size)), design
        )
        p_values.append(score_regulators(statistics, regulons).p_value)
        naive_z_scores.append(compute_z_scores(regulons.signs, statistics.t))
    assert np.mean(np.array(p_values) < 0.05) <= 0.07
    assert np.mean(np.abs(naive_z_scores) > 1.96) > 0.2
