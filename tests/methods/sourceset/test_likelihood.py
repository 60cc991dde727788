import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathsource.core.arrays import find_unique_rows
from pathsource.methods.sourceset import series
from pathsource.methods.sourceset.kernels.log_determinants import Term, compute_log_determinants
from pathsource.methods.sourceset.kernels.plans import build_shared_plan
from pathsource.methods.sourceset.kernels.weighted_sums import to_dense_weights, to_tiles
from pathsource.methods.sourceset.likelihood import GroupRatios, MeanRatios
from pathsource.methods.sourceset.set_matrices import GeneSets, SetLayout, estimate_ridge
from pathsource.stats.resampling import Permutations, Rotations
from tests.studies import make_design, make_term_design, seeds


def compute_reference_llr(values, is_target, penalty):
    def compute_weighted_log_det(part):
        n = part.shape[1]
        covariance = np.atleast_2d(np.cov(part)) + penalty * np.eye(len(part))
        return n * np.linalg.slogdet(covariance * (n - 1) / n)[1]

    if not len(values):
        return 0
    groups = values[:, is_target], values[:, ~is_target]
    return compute_weighted_log_det(values) - sum(map(compute_weighted_log_det, groups))


def draw_gene_sets(rng, gene_count, max_size):
    sizes = np.append(0, rng.integers(1, max_size + 1, 6))
    return find_unique_rows(rng.permuted(np.arange(gene_count) < sizes[:, None], axis=1))[0]


def draw_correlated_values(rng, gene_count, sample_count):
    noise = rng.normal(size=(gene_count, sample_count)) + rng.normal(size=sample_count)
    return noise * rng.uniform(0.3, 2, (gene_count, 1))


def compute_kernel_llr(design, resampler, gene_sets, resample_count, ratios_class=GroupRatios):
    ratios = ratios_class(design, resampler)
    observed = ratios.compute_observed_llr(gene_sets, ratios.compute_scatters(gene_sets.values))
    return observed, ratios.resample_llr(gene_sets, resample_count).compute_llr(resample_count, observed)


def estimate_group_ridge(values, design):
    return estimate_ridge(GroupRatios(design, make_permutations(design)).compute_scatters(values))


def make_permutations(design):
    return Permutations(design, [], 0, mirrors=False)


@given(
    seeds, st.integers(1, 40), st.integers(1, 70), st.sampled_from([(np.float64, 1e-10), (np.float32, 1e-3)])
)
def test_kernel_matches_slogdet_with_more_genes_than_samples(seed, gene_count, resample_count, precision):
    rng = np.random.default_rng(seed)
    values = draw_correlated_values(rng, gene_count, 9)
    weights = rng.random((resample_count, 9))
    sets = draw_gene_sets(rng, gene_count, gene_count)[1:]
    plan, first, second = build_shared_plan(sets, rng.integers(0, 1 + seed % 3, sets.shape))
    actual = compute_log_determinants(
        plan,
        [Term(0.5 * (first == second), 1, 1)],
        to_tiles(values[first] * values[second], precision[0]),
        to_dense_weights(weights[:, None], precision[0]),
        resample_count - 1,
    ).get_columns(resample_count)
    matrices = values * weights[:, None] @ values.T + 0.5 * np.eye(gene_count)
    expected = [np.linalg.slogdet(matrices[:, members][:, :, members])[1] for members in sets]
    np.testing.assert_allclose(actual, expected, atol=precision[1], rtol=0)


@given(
    seeds,
    st.sampled_from([(4, 4), (5, 12), (25, 20), (60, 41), (130, 170)]),
    st.sampled_from(["ridge", "tiny ridge", "mle"]),
)
def test_permuted_llr_matches_the_formula(seed, sizes, estimate):
    rng = np.random.default_rng(seed)
    design = make_design(*sizes)
    values = design.residualise(draw_correlated_values(rng, 30, sum(sizes)))
    penalty = estimate_group_ridge(values, design) * {"ridge": 1, "tiny ridge": 1e-4, "mle": 0}[estimate]
    sets = draw_gene_sets(rng, 30, 30 if penalty else min(sizes) - 2)
    resampler = make_permutations(design)
    resample_count = 34 if sizes[0] < 100 else 200
    observed, actual = compute_kernel_llr(
        design, resampler, GeneSets(values, penalty, SetLayout(sets)), resample_count
    )
    expected = np.array(
        [
            [
                compute_reference_llr(values[mask], row, penalty)
                for row in resampler.draw_labels(resample_count)
            ]
            for mask in sets
        ]
    )
    np.testing.assert_allclose(observed, expected[:, 0], atol=1e-7)
    np.testing.assert_allclose(actual, expected, atol=2e-3 * expected[1:].std(axis=1).max())


@pytest.mark.parametrize("estimate", ["ridge", "mle"])
@pytest.mark.parametrize(
    "design",
    [
        make_design(3, 3),
        make_design(3, 4, factors={"batch": list("aababbb")}),
    ],
)
def test_rotated_llr_matches_the_formula(design, estimate):
    rng = np.random.default_rng(0)
    resampler = Rotations(design, 0)
    values = design.residualise(draw_correlated_values(rng, 12, len(design.samples)))
    penalty = estimate_group_ridge(values, design) if estimate == "ridge" else 0
    sets = draw_gene_sets(rng, 12, 12 if penalty else 2)
    _, actual = compute_kernel_llr(design, resampler, GeneSets(values, penalty, SetLayout(sets)), 40)
    rotated = values @ resampler.basis @ resampler.draw_matrices(40).transpose(0, 2, 1) @ resampler.basis.T
    expected = [
        [compute_reference_llr(resample[mask], design.is_target, penalty) for resample in rotated]
        for mask in sets
    ]
    np.testing.assert_allclose(actual, expected, atol=5e-3)


def test_ridge_ignores_genes_with_zero_variance_in_a_group():
    design = make_design(5, 5)
    values = draw_correlated_values(np.random.default_rng(0), 8, 10)
    values[:3, :5] = 0.1
    parts = values, values[3:, :5], values[:, 5:]
    expected = min(np.quantile(part.var(axis=1, ddof=1), 0.05) for part in parts)
    assert estimate_group_ridge(values, design) == pytest.approx(expected)


TERMS = {
    "pairs": make_design(8, 8, factors={"patient": list("abcdefgh") * 2}),
    "trend": make_term_design(np.tile([0, 1, 2, 5], 10), numeric={"age": np.arange(40.0) ** 2}),
    "four levels": make_term_design(
        np.tile(np.eye(4)[:, 1:], (4, 1)), factors={"batch": list("a" * 8 + "b" * 8)}
    ),
}


@pytest.mark.parametrize("make_resampler", [make_permutations, lambda design: Rotations(design, 0)])
@pytest.mark.parametrize("penalty", [0.3, 1e-5, 0])
@pytest.mark.parametrize("term", TERMS)
def test_mean_llr_matches_the_formula(term, penalty, make_resampler):
    rng = np.random.default_rng(1)
    design = TERMS[term]  # seed 0 would repeat the rotations
    values = design.residualise(draw_correlated_values(rng, 40, len(design.samples)))
    resampler = make_resampler(design)
    sets = draw_gene_sets(rng, 40, 40 if penalty > 0.1 else 4)
    df = design.residual_df
    observed, actual = compute_kernel_llr(
        design, resampler, GeneSets(values, penalty, SetLayout(sets)), 40, MeanRatios
    )

    def compute_log_dets(rows):
        squares = rows @ rows.T + df * penalty * np.eye(40)
        return np.array([np.linalg.slogdet(squares[mask][:, mask])[1] for mask in sets])

    terms = resampler.build_terms(40, MeanRatios(design, resampler).model)
    log_ratios = [
        compute_log_dets(values) - compute_log_dets(values - values @ basis.T @ basis) for basis in terms
    ]
    expected = (df + design.term_df + 1) * np.transpose(log_ratios)
    np.testing.assert_allclose(observed, expected[:, 0], atol=1e-7)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("ratios_class", [GroupRatios, MeanRatios])
@pytest.mark.parametrize("make_resampler", [make_permutations, lambda design: Rotations(design, 0)])
def test_resamples_are_independent_of_earlier_requests_and_batch_size(
    make_resampler, ratios_class, monkeypatch
):
    rng = np.random.default_rng(0)
    design = make_design(6, 6)
    gene_sets = GeneSets(
        design.residualise(draw_correlated_values(rng, 5, 12)), 0.1, SetLayout(draw_gene_sets(rng, 5, 5))
    )
    expected = ratios_class(design, make_resampler(design)).resample_llr(gene_sets, 140).get_columns(141)
    monkeypatch.setattr(series, "_MAX_OPERATIONS_PER_CALL", 1)
    reused = ratios_class(design, make_resampler(design))
    for resample_count in [*range(20, 140, 17), 30]:
        actual = reused.resample_llr(gene_sets, resample_count)
        actual.get_columns(resample_count // 2)
        assert (actual.get_columns(1 + resample_count) == expected[:, : 1 + resample_count]).all()
