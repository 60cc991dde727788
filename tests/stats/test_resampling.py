from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pathsource.core.design import ModelCause
from pathsource.core.errors import InputError
from pathsource.stats.least_squares import WeightedModel
from pathsource.stats.multiple_testing.adjustment import adjust_p_values
from pathsource.stats.resampling import Rotations, create_resampler
from pathsource.stats.tails import compute_max_p_value, compute_sum_p_value
from tests.studies import make_design, make_term_design, seeds


def make_paired_design(pairs):
    return make_design(pairs, pairs, factors={"patient": [str(n) for n in range(pairs)] * 2})


@pytest.mark.parametrize(
    ("design", "min_splits", "scheme"),
    [
        (make_design(3, 3), 35, "rotation"),
        (make_design(4, 4), 35, "enumeration"),
        (make_paired_design(6), 35, "rotation"),
        (make_paired_design(7), 35, "enumeration"),
        (make_design(6, 6), 1000, "rotation"),
        (make_design(10, 10), 1000, "permutation"),
    ],
)
def test_the_scheme_follows_the_number_of_splits(design, min_splits, scheme):
    assert create_resampler(design, 0, min_splits=min_splits).get_scheme(2000) == scheme


@pytest.mark.parametrize(("mirrors", "count"), [(True, 70), (False, 35)])
def test_enumeration_draws_every_split_once(mirrors, count):
    design = make_design(4, 4)
    labels = create_resampler(design, 3, min_splits=35, mirrors=mirrors).draw_labels(1000)
    assert len(labels) == count
    assert (labels[0] == design.is_target).all()
    drawn = {tuple(np.flatnonzero(row)) for row in (labels if mirrors else np.vstack([labels, ~labels]))}
    assert drawn == set(combinations(range(8), 4))


@given(seeds)
def test_labels_preserve_strata_and_are_independent_of_count(seed):
    batch = np.array(list("aaaaaaabbbaaabbbbbbb"))
    design = make_design(10, 10, factors={"batch": batch})
    labels = create_resampler(design, seed, min_splits=35).draw_labels(2500)
    assert set(labels[:, batch == "a"].sum(axis=1)) == {3}
    assert set(labels[:, batch == "b"].sum(axis=1)) == {7}
    assert (create_resampler(design, seed, min_splits=35).draw_labels(100) == labels[:101]).all()


TIMES = np.tile(np.eye(3)[:, 1:], (4, 1))
CELLS = {"genotype": list("aabb") * 3, "treatment": list("xy") * 6}


@pytest.mark.parametrize(
    ("design", "count"),
    [
        (make_term_design(TIMES[:9]), 280),
        (make_term_design(TIMES, factors={"subject": list("aaabbbcccddd")}), 216),
        (make_term_design([0, 0, 1, 1, 5, 5]), 90),
        (make_term_design([1, -1, -1, 1] * 3, factors=CELLS), 200),
    ],
)
def test_any_term_is_permuted_into_distinct_splits(design, count):
    model = WeightedModel(design, np.ones(len(design.samples)))
    terms = create_resampler(design, 0, min_splits=35, mirrors=False).build_terms(1000, model)
    projections = terms.mT @ terms
    assert len(np.unique(projections.round(6), axis=0)) == len(terms) == count
    np.testing.assert_allclose(terms[0], model.tested.T, atol=1e-12)


@given(seeds, st.sampled_from([35, 1000]))
def test_resampled_terms_are_orthonormal_and_orthogonal_to_nuisance(seed, min_splits):
    design = make_term_design(TIMES, factors={"subject": list("aaabbbcccddd")})
    model = WeightedModel(design, np.random.default_rng(seed).uniform(0.3, 3, 12))
    terms = create_resampler(design, seed, min_splits=min_splits).build_terms(50, model)
    assert np.allclose(terms @ terms.mT, np.eye(2))
    assert np.allclose(terms @ (design.nuisance * model.sqrt_weights[:, None]), 0)


def test_rotations_are_uniform_in_nuisance_complement():
    design = make_paired_design(4)
    rotations = Rotations(design, 0)
    assert np.allclose(rotations.basis.T @ design.nuisance, 0)
    matrices = rotations.draw_matrices(4000)
    assert np.allclose(matrices @ matrices.transpose(0, 2, 1), np.eye(4))
    assert np.abs(matrices[1:].mean(axis=0)).max() < 0.04
    assert stats.kstest(matrices[1:, 0, 0] ** 2, stats.beta(0.5, 1.5).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("arguments", "covariates", "cause", "details"),
    [
        ((1, 5), {}, ModelCause.GROUP_TOO_SMALL, {"level": "reference", "size": 1}),
        (
            (3, 3),
            {"factors": {"batch": list("aaabbb"), "sex": list("fmfmfm")}},
            ModelCause.CONFOUNDED,
            {"covariates": ["batch"]},
        ),
        (
            (3, 3),
            {
                "factors": {"a": list("abcabc")},
                "numeric": {"x": np.arange(6.0) ** 2, "y": np.arange(6.0) ** 3},
            },
            ModelCause.NO_RESIDUAL_DF,
            {"terms": ["group", "a", "x", "y"]},
        ),
    ],
)
def test_untestable_design_reports_cause(arguments, covariates, cause, details):
    with pytest.raises(InputError) as raised:
        make_design(*arguments, **covariates)
    assert (raised.value.cause, raised.value.details) == (cause, details)


@pytest.mark.parametrize("p_value", [compute_sum_p_value, compute_max_p_value])
def test_empirical_p_value_counts_ties(p_value):
    statistics = np.array([5.0, *[1.0] * 60, *[5.0 - 1e-12] * 30, *[9.0] * 9])
    assert p_value(statistics) == 40 / 100


@pytest.mark.parametrize(
    ("p_value", "null"),
    [(compute_sum_p_value, stats.lognorm(0.3)), (compute_max_p_value, stats.gumbel_r())],
)
@pytest.mark.parametrize("true_p", [1e-3, 1e-5])
def test_fitted_tail_is_accurate_and_conservative(p_value, null, true_p):
    resamples = null.rvs((50, 2000), random_state=0)
    fitted = np.median([p_value(np.append(null.isf(true_p), row)) for row in resamples])
    assert 0.8 * true_p < fitted < 4 * true_p
    assert 0 < p_value(np.append(1e9, resamples[0])) < 1e-20


@given(seeds)
def test_adjustments_equal_their_definitions(seed):
    p = np.random.default_rng(seed).random(9) ** 3
    ranks = stats.rankdata(p)
    expected = {
        "none": p,
        "bonferroni": 9 * p,
        "holm": [max((10 - ranks[p <= threshold]) * p[p <= threshold]) for threshold in p],
        "hochberg": [min((10 - ranks[p >= threshold]) * p[p >= threshold]) for threshold in p],
        "bh": stats.false_discovery_control(p),
        "by": stats.false_discovery_control(p, method="by"),
    }
    for method, values in expected.items():
        actual = adjust_p_values(np.append(p, np.nan), method)
        np.testing.assert_allclose(actual, np.append(np.minimum(values, 1), np.nan))
