"""A fast, seeded subset of the validation suite, and tests of its helpers."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

from tests.benchmarks.validation import designs, uneven
from tests.benchmarks.validation.calibration import REJECTION_RULES, Budget, RejectionRule, simulate_null
from tests.benchmarks.validation.data import load_human_kegg, load_pathway_study
from tests.benchmarks.validation.page import publish_blocks
from tests.benchmarks.validation.rates import compute_matched_power, estimate_rate, pool_runs
from tests.benchmarks.validation.runs import create_rng
from tests.benchmarks.validation.scenarios import (
    ORDER,
    SKEWED_GENES,
    build_scenario,
    draw_values,
    read_simulation,
    simulate_recovery,
)
from tests.benchmarks.validation.shuffles import make_relabelled_factories
from tests.benchmarks.validation.swap import compare_swapped_results
from tests.benchmarks.validation.trials import ALPHA, METHODS, build_log_study


@pytest.fixture(scope="module", autouse=True)
def single_blas_thread():
    """Limit BLAS to one thread, as the commands do; more threads change the rounding."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def pathways(shared):
    """Return the KEGG pathways with 20 to 60 genes, which are fast to test."""
    return [pathway for pathway in load_human_kegg(shared) if 20 <= len(pathway.genes) <= 60]


def simulate_small_null(cases, pathways, methods):
    budget = Budget(80, dict.fromkeys(methods, 160))
    return pool_runs(
        [simulate_null(case, pathways, budget, create_rng(name)) for name, case in cases.items()]
    )


def assert_calibrated(rows):
    for name, rule in REJECTION_RULES.items():
        value, error = rule.estimate_rate(rows)
        assert error < 0.015, name
        assert 0.02 < value < ALPHA + 3 * error, name


def test_shuffled_labels_are_rejected_at_the_nominal_rate_except_by_semgraph(shared, pathways):
    study = load_pathway_study(shared, "Leukaemia")
    cases = {
        str(sizes): partial(make_relabelled_factories, study, sizes) for sizes in [(12, 5), (5, 5), (3, 3)]
    }
    rows = simulate_small_null(cases, pathways, METHODS)
    assert_calibrated(rows)
    value, error = RejectionRule("semgraph", "p_value", ALPHA).estimate_rate(rows)
    assert value > ALPHA + 3 * error


def test_batches_pairs_and_counts_are_calibrated(shared, pathways):
    all_cases = designs.build_cases(shared)
    cases = {
        name: all_cases[name] for name in ["Batches, 9 + 3 v 3 + 9", "Subjects, 4 pairs", "Counts, 3 v 3"]
    }
    assert_calibrated(simulate_small_null(cases, pathways, ["sem-gsa", "source-set"]))


def test_depth_confounding_and_missing_values_are_calibrated(shared, pathways):
    all_cases = {
        name: case
        for cases_by_name in uneven.build_cases(shared).values()
        for name, (case, _) in cases_by_name.items()
    }
    names = [
        "simulated, logged, 5 deep v 5, 2.5-fold",
        "simulated, filtered TPM, 10 deep v 10",
        "COVID-19, 10% among low values, 5 v 5",
    ]
    assert_calibrated(
        simulate_small_null({name: all_cases[name] for name in names}, pathways, ["sem-gsa", "source-set"])
    )


def test_adjusting_for_subjects_increases_power(shared, pathways):
    case = designs.build_cases(shared)["Subjects, 12 pairs"]
    background = load_pathway_study(shared, designs.BACKGROUND)
    rows = designs.simulate_power(case, background, pathways, 25, create_rng("power"))
    power = (rows["p_value"] <= ALPHA)[rows["changed"]].groupby([rows["method"], rows["named"]]).mean()
    for method in "sem-gsa", "source-set":
        assert power[method, True] > power[method, False] + 0.25


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("study", ["Leukaemia", "Prostate"])
def test_swapping_groups_flips_every_sign_and_direction(shared, pathways, study, method):
    comparison = compare_swapped_results(shared, study, method, pathways[::10])
    assert comparison["comparison_count"] > 500
    assert comparison["mismatch_count"] == 0
    assert comparison["pathway_change"] < 0.01


@pytest.mark.parametrize("estimator", ["auto", "mle", "ridge"])
@pytest.mark.parametrize("intensity", [1.6, 2])
def test_scenario_3_core_set_is_gene_10(shared, estimator, intensity):
    case = build_scenario(read_simulation(shared), 3, intensity)
    recovery_rates = pd.DataFrame(
        simulate_recovery(case, 25, [estimator], False, 100, create_rng("core"))
    ).mean(numeric_only=True)
    assert recovery_rates["primary_exact"] >= 0.9
    assert recovery_rates["core_exact"] >= 0.9


def test_skewed_draws_keep_their_means_and_covariances(shared):
    parameters = read_simulation(shared)["control"]
    values = draw_values(parameters, ORDER, 200_000, True, create_rng("skew"))[
        np.argsort(list(map(int, ORDER)))
    ]
    np.testing.assert_allclose(values.mean(axis=1), parameters["mean"], atol=0.01)
    np.testing.assert_allclose(np.cov(values), parameters["covariance"], atol=0.01)
    assert min(stats.skew(values[int(gene) - 1]) for gene in SKEWED_GENES) > 0.5


@pytest.mark.parametrize(
    ("size", "factors", "expected_count"), [(3, {}, 9), (4, {"pair": [0, 1, 2, 3] * 2}, 7)]
)
def test_splits_are_exhaustive_except_true_split_and_complements(size, factors, expected_count):
    numbers = np.arange(2 * size)
    study = build_log_study(["number"], numbers[None].astype(float), numbers < size, **factors)
    studies = [
        build_study([])
        for build_study in make_relabelled_factories(study, (size, size), 200, create_rng("splits"))
    ]
    groups = {
        frozenset(relabelled_study.values[0, mask])
        for relabelled_study in studies
        for mask in (relabelled_study.design.is_target, ~relabelled_study.design.is_target)
    }
    assert len(groups) == 2 * len(studies) == 2 * expected_count
    assert frozenset(range(size)) not in groups
    assert not factors or all(len({number % size for number in group}) == size for group in groups)


def test_duplicates_within_a_shuffle_do_not_reduce_standard_error():
    hits = np.arange(40) < 10
    assert estimate_rate(hits) == pytest.approx((0.25, stats.sem(hits.astype(float))))
    assert estimate_rate(hits.repeat(7), np.arange(40).repeat(7)) == pytest.approx(estimate_rate(hits))


def test_matched_threshold_excludes_ties():
    assert compute_matched_power([0.01, 0.05, 0.07], np.arange(1, 101) / 100, 0.05) == pytest.approx(2 / 3)
    assert compute_matched_power([0.001, 0.01], [0.01] * 10 + [0.5] * 90, 0.05) == 0.5


def test_publish_replaces_only_the_named_block(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Prose\n<!-- a -->old<!-- /a -->\n<!-- b -->kept<!-- /b -->\n")
    publish_blocks({"a": "new"}, [page])
    assert page.read_text() == "Prose\n<!-- a -->\n\nnew\n\n<!-- /a -->\n<!-- b -->kept<!-- /b -->\n"
    with pytest.raises(ValueError, match="block named 'c'"):
        publish_blocks({"c": "lost"}, [page])
