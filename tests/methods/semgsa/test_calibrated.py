import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pathsource
from pathsource.methods.semgsa.calibrated import (
    MAX_NEG_LOG_P,
    generate_resampled_statistics,
    resample_sequentially,
)
from pathsource.methods.semgsa.causes import SemGsaCause
from pathsource.methods.semgsa.gene_models import PRIOR_DF_CAP, compute_t_statistic, fit_gene_models
from pathsource.methods.semgsa.ricf import Correlations, fit_paths
from pathsource.stats.least_squares import WeightedModel, normalise_rows, orthonormalise_rows
from pathsource.stats.moderation import VariancePrior
from tests.studies import draw_arcs, make_digraph, make_frames, make_term_design, seeds


def compute_reference_gene_tests(values, observed, parents, term, model, prior):
    """Return each gene's first coefficient, moderated F and df from two least-squares fits."""
    results = []
    for gene, is_observed, parent_mask, d0, s0 in zip(
        values * model.sqrt_weights, observed, parents, *prior, strict=True
    ):
        components = np.linalg.svd(normalise_rows(model.residualise(values[parent_mask])).T)[0]
        component_count = min(parent_mask.sum(), max(is_observed.sum() - model.basis.shape[1], 0) // 3)
        null = np.hstack([model.nuisance, components[:, :component_count]])[is_observed]
        full = np.hstack([(term * model.sqrt_weights).T[is_observed], null])
        null_ss, full_ss = (
            np.sum((gene[is_observed] - matrix @ np.linalg.pinv(matrix) @ gene[is_observed]) ** 2)
            for matrix in (null, full)
        )
        d0 = min(d0, PRIOR_DF_CAP / (is_observed.sum() - full.shape[1])) if component_count else d0
        df = is_observed.sum() - full.shape[1] + d0
        f = (null_ss - full_ss) / len(term) / ((full_ss + d0 * s0) / df)
        results.append(((np.linalg.pinv(full) @ gene[is_observed])[0], f, df))
    return np.array(results).T


@given(
    seeds,
    st.sampled_from([10, 18, 60]),
    st.sampled_from([0.0, 0.1, 0.6]),
    st.sampled_from([1, 3]),
    st.booleans(),
    st.booleans(),
)
def test_gene_tests_equal_least_squares_on_every_resample(
    seed, sample_count, density, term_df, has_covariates, has_missing
):
    rng = np.random.default_rng(seed)
    covariates = {
        "factors": {"batch": list("ab") * (sample_count // 2)},
        "numeric": {"age": rng.normal(size=sample_count)},
    }
    terms = rng.normal(size=(4, term_df, sample_count))
    model = WeightedModel(
        make_term_design(terms[0].T, **(covariates if has_covariates else {})),
        rng.uniform(0.5, 2, sample_count),
    )
    values = rng.normal(size=(10, sample_count)) + rng.normal(size=sample_count)
    parents = draw_arcs(rng, 10, density)
    observed = rng.permuted(
        np.arange(sample_count) >= rng.integers(1 + has_missing * sample_count // 4, size=(10, 1)), axis=1
    )
    prior = VariancePrior(rng.integers(1, 5, 10).astype(float), rng.uniform(0.5, 2, 10))
    models = fit_gene_models(values, observed if has_missing else None, parents, model, prior)
    resamples = orthonormalise_rows(model.residualise(terms)).transpose(1, 2, 0)

    reference = [
        compute_reference_gene_tests(values, observed, parents, term, model, prior) for term in terms
    ]
    effect, f, df = np.stack(reference, axis=2)
    t = compute_t_statistic(models.compute_partial_correlations(resamples), models.df[:, None])
    np.testing.assert_allclose(t**2 / term_df, f, atol=1e-6, rtol=1e-5)
    f = f * df.round() / df
    df = df.round()  # the lookup tables use rounded df
    sides = [-stats.f.logsf(f, term_df, df)]
    if term_df == 1:
        np.testing.assert_allclose(models.compute_coefficients(model.last_column), effect[:, 0], atol=1e-7)
        sides = [-stats.t.logsf(sign * np.sign(effect) * np.sqrt(f), df) for sign in (1, -1)]
    expected = [*2 * np.minimum(sides, MAX_NEG_LOG_P).sum(axis=1), np.max(sides, axis=(0, 1))]
    np.testing.assert_allclose(next(generate_resampled_statistics(models, resamples)), expected, rtol=0.02)


@given(seeds, st.sampled_from([4, 8, 60]))
def test_ricf_converges_to_zero_gradient(seed, sample_count):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(10, sample_count)) + rng.normal(size=sample_count)
    correlations = Correlations(values - values.mean(axis=1, keepdims=True))
    arcs = np.triu(draw_arcs(rng, 10, 0.4))
    spouses = np.triu(draw_arcs(rng, 10, 0.3)) & ~arcs
    model = fit_paths(correlations, arcs.T, spouses | spouses.T, None)

    residual_map = np.eye(10) - model.paths
    precision = np.linalg.inv(model.errors)
    path_gradient = precision @ residual_map @ correlations.compute_block(np.arange(10))
    error_gradient = path_gradient @ residual_map.T @ precision - precision
    assert model.converged
    np.testing.assert_allclose(path_gradient[arcs.T], 0, atol=1e-4)
    np.testing.assert_allclose(error_gradient[spouses | np.eye(10, dtype=bool)], 0, atol=1e-3)
    assert not model.paths[~arcs.T].any()
    assert not np.triu(model.errors, 1)[~spouses].any()


def make_shifted_study(group_size, shifts):
    rng = np.random.default_rng(1)
    is_target = np.arange(2 * group_size) >= group_size
    values = rng.normal(size=(len(shifts), 2 * group_size)) + np.outer(shifts, is_target)
    return make_digraph(draw_arcs(rng, len(shifts), 0.05)), *make_frames(values, is_target)


@pytest.mark.parametrize("size", [3, 20])
def test_swapping_the_groups_flips_every_sign(size):
    study = make_shifted_study(size, [2] * 8 + [0] * 12)
    forward, reverse = (pathsource.sem_gsa(*study, reference=level) for level in "ab")
    for column in "log_fc", "effect", "t":
        np.testing.assert_allclose(forward["genes"][column], -reverse["genes"][column])
    np.testing.assert_allclose(forward["genes"]["p_value"], reverse["genes"]["p_value"])
    signs = np.where(forward["edges"]["kind"] == "group", -1, 1)
    assert (forward["edges"]["estimate"] == signs * reverse["edges"]["estimate"]).all()
    up = forward["pathways"].iloc[0]
    down = reverse["pathways"].iloc[0]
    assert (up["perturbation"], down["perturbation"]) == ("up act", "down act")
    assert up["p_value"] < 0.05
    assert up["p_value"] == pytest.approx(down["p_value"], rel=1e-3)
    assert up["p_activation"] == pytest.approx(down["p_inhibition"], rel=1e-3)


def test_single_strong_gene_determines_the_p_value_but_not_the_direction():
    result = pathsource.sem_gsa(*make_shifted_study(20, [-8] + [0.25] * 79), reference="a")
    row = result["pathways"].iloc[0]
    assert row["p_value"] == 3 * row["p_single_gene"] < 1e-6
    assert row["direction"] == "activated"
    assert "g00" in set(result["genes"].query("is_deg")["gene_id"])


@pytest.mark.parametrize(("size", "covariates"), [(2, ()), (2, ("pair",)), (3, ())])
def test_variance_moderation_detects_changes_with_few_samples(size, covariates):
    rng = np.random.default_rng(0)
    is_target = np.arange(2 * size) >= size
    values = rng.normal(size=(1000, 2 * size)) + np.outer(np.arange(1000) < 3, 10 * is_target)
    matrix, sheet = make_frames(values, is_target, pair=list("xyz"[:size]) * 2)
    graph = make_digraph(draw_arcs(rng, 20, 0.05))
    result = pathsource.sem_gsa(graph, matrix, sheet, reference="a", covariates=covariates)
    assert result["pathways"]["p_value"].item() < 1e-3


def test_resampling_stops_when_every_statistic_has_min_exceedances():
    blocks = [np.tile(np.arange(100.0), (2, 1))] * 5
    assert resample_sequentially(np.array([50.0, 80.0]), blocks, 50).shape == (2, 301)
    assert resample_sequentially(np.array([50.0, 99.0]), blocks, 50).shape == (2, 501)


def test_collinear_genes_and_perfect_separation_give_finite_results():
    _, matrix, sheet = make_shifted_study(10, [0] * 6)
    matrix.loc["g01"] = matrix.loc["g02"] = matrix.loc["g00"]
    matrix.loc["g04"] = (sheet["group"] == "b").to_numpy() * 1.5
    arcs = np.zeros((6, 6), dtype=bool)
    arcs[[0, 1, 2, 4], [1, 3, 3, 5]] = True
    result = pathsource.sem_gsa(make_digraph(arcs), matrix, sheet, reference="a", strict=True)
    genes = result["genes"].set_index("gene_id")
    assert list(genes.index[genes["is_deg"]]) == ["g04"]
    assert genes.loc["g01", "p_value"] == 1
    assert np.isfinite(result["edges"]["estimate"]).all()
    assert 1e-20 < result["pathways"]["p_value"].item() < 1e-4  # the prior bounds a zero variance


def test_semgraph_rejects_covariates():
    graph, matrix, sheet = make_shifted_study(4, [0] * 6)
    with pytest.raises(pathsource.UsageError) as raised:
        pathsource.sem_gsa(
            graph,
            matrix,
            sheet.assign(batch=list("xy") * 4),
            reference="a",
            covariates="batch",
            test="semgraph",
        )
    assert raised.value.cause is SemGsaCause.SEMGRAPH_WITH_COVARIATES
    assert raised.value.details == {"covariates": ["batch"]}
