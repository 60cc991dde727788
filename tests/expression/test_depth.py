"""Correction of sequencing depth that is confounded with the tested term."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from pathsource.core.design import Design
from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.preprocessing.depth.correction import compute_min_samples, compute_unbiased_logs
from pathsource.expression.preprocessing.depth.reweighting import equalise_variances
from pathsource.expression.study_builder import build_study
from pathsource.io.parquet import read_parquet, serialise_parquet
from tests.expression.helpers import assert_same_expression, make_graph
from tests.expression.libraries import GENE_IDS, TRANSFORMS, make_study, make_two_group_sheet, simulate_counts
from tests.studies import make_design, seeds

CONFOUNDED_COUNTS = simulate_counts([1] * 8 + [10] * 8)


def is_corrected(study):
    return any("corrected for depth" in note for note in study.notes)


@pytest.mark.parametrize(
    ("transform", "min_count"),
    [
        *((transform, 0) for transform in TRANSFORMS),
        *((transform, 5) for transform in TRANSFORMS if transform != "log tpm"),
    ],
)
def test_correction_equalises_mean_and_variance_of_low_count_genes(transform, min_count):
    """Skip filtered log TPM, which has neither steps nor zeros and so resembles microarray values."""
    actual = make_study(TRANSFORMS[transform](CONFOUNDED_COUNTS[CONFOUNDED_COUNTS.min(axis=1) >= min_count]))
    low_count_values = actual.values[np.argsort(actual.values.mean(axis=1))[:400]]
    shallow, deep = low_count_values[:, :8], low_count_values[:, 8:]
    assert is_corrected(actual)
    assert abs(np.mean(deep - shallow)) < 0.04
    assert abs(np.log(deep.var(axis=1) / shallow.var(axis=1)).mean()) < 0.25  # about 1 without correction


@pytest.mark.parametrize("transform", ["whole", "fractional", "tpm"])
def test_confounded_depth_does_not_bias_mean_z_score(transform):
    assert abs(make_study(TRANSFORMS[transform](simulate_counts([1] * 40 + [10] * 40))).fit.z.mean()) < 0.1


@pytest.mark.parametrize("transform", ["whole", "tpm"])
def test_unconfounded_depth_is_not_corrected(transform):
    assert not is_corrected(make_study(TRANSFORMS[transform](simulate_counts([1, 8] * 4))))


@pytest.mark.parametrize("transform", ["whole", "tpm"])
def test_correction_is_invariant_to_order_and_reference_level(transform):
    frame = TRANSFORMS[transform](CONFOUNDED_COUNTS)
    expected = make_study(frame)
    assert_same_expression(
        make_study(frame.sample(frac=1, random_state=0).iloc[:, ::-1], make_two_group_sheet(frame)), expected
    )
    swapped = make_two_group_sheet(frame).replace({"control": "treated", "treated": "control"})
    np.testing.assert_allclose(make_study(frame, swapped).values, expected.values)


@pytest.mark.parametrize("transform", ["whole", "tpm", "logged"])
def test_prepared_file_is_corrected_per_contrast(transform, file):
    frame = TRANSFORMS[transform](CONFOUNDED_COUNTS).copy()
    frame.iloc[::7, 3] = np.nan
    samples = make_two_group_sheet(frame, other=["control", "treated"] * 8)
    prepared = load_expression(file(serialise_expression(load_expression(frame, samples))), samples)
    for variable in "group", "other":
        actual = build_study(
            prepared, Contrast(variable=variable, reference="control"), [make_graph(list(GENE_IDS))]
        )
        expected = make_study(frame, samples, variable=variable)
        assert_same_expression(actual, expected)
        assert np.array_equal(actual.observed, expected.observed)
        assert is_corrected(actual) == (variable == "group")


def test_format_1_counts_are_corrected(file):
    table, record = read_parquet(serialise_expression(load_expression(CONFOUNDED_COUNTS)), "the file")
    del record["scale"], record["format_version"]
    record["left_out"] = [[kind, reason, names] for kind, reason, _, names in record["left_out"]]
    actual = make_study(
        file(serialise_parquet(table, record | {"reads": {}}, 1)), make_two_group_sheet(CONFOUNDED_COUNTS)
    )
    np.testing.assert_allclose(actual.values, make_study(CONFOUNDED_COUNTS).values, atol=1e-3)


@pytest.mark.parametrize("transform", ["whole", "tpm"])
def test_correction_is_invariant_to_sample_names(transform):
    frame = TRANSFORMS[transform](CONFOUNDED_COUNTS)
    expected = make_study(frame)
    actual = make_study(frame.rename(columns={"s000": "z000"}))
    assert actual.genes == expected.genes
    np.testing.assert_allclose(actual.fit.t, expected.fit.t, atol=1e-8)


@pytest.mark.parametrize("probability", [0.02, 0.3, 1])
@pytest.mark.parametrize("thinned_mean", [0.2, 3, 40])
def test_expected_log_depends_only_on_thinned_mean(probability, thinned_mean):
    counts = np.arange(4000.0)
    logs = compute_unbiased_logs(counts, np.array(probability))
    expected = special.exp1(thinned_mean) + np.log(thinned_mean) + np.euler_gamma
    assert stats.poisson.pmf(counts, thinned_mean / probability) @ logs == pytest.approx(expected, abs=1e-5)


@given(seeds, st.integers(-40, 40))
def test_ordinary_fit_of_equalised_values_is_weighted_fit(seed, step):
    rng = np.random.default_rng(seed)
    names = tuple("abcdefghijkl")
    dose, age, exponents = rng.normal(size=(3, 12))
    design = Design(samples=names, tested=dose[:, None], groups=names, levels=names, numeric={"age": age})
    values = rng.normal(8, 1, 12)
    model_matrix = np.column_stack([dose, age, np.ones(12)])

    def fit_slope(response, variances):
        weighted = model_matrix / np.sqrt(variances)[:, None]
        coefficients, squares, *_ = np.linalg.lstsq(weighted, response / np.sqrt(variances))
        return coefficients[0], squares[0] * np.linalg.inv(weighted.T @ weighted)[0, 0]

    parameters = np.array([step / 20])
    [actual] = equalise_variances(values[None], design, parameters, lambda power: np.exp(power * exponents))
    np.testing.assert_allclose(
        fit_slope(actual, np.ones(12)), fit_slope(values, np.exp(parameters * exponents))
    )


@pytest.mark.parametrize("sizes", [(12, 12), (3, 3), (5, 30), (30, 5)])
def test_null_gene_tests_are_calibrated_in_each_abundance_tertile(sizes):
    frame = simulate_counts(np.repeat([2, 16], sizes))
    samples = pd.DataFrame({"sample": frame.columns, "group": np.repeat(["control", "treated"], sizes)})
    study = make_study(frame, samples)
    for z_scores in np.array_split(study.fit.z[np.argsort(study.values.mean(axis=1))], 3):
        assert z_scores.mean() == pytest.approx(0, abs=0.15)
        assert z_scores.std() == pytest.approx(1, abs=0.1)


def test_residuals_of_few_reads_are_not_skewed():
    counts = np.random.default_rng(0).poisson(np.repeat([10, 100], 20) * np.geomspace(1, 3, 2000)[:, None])
    frame = pd.DataFrame(counts, [f"g{index}" for index in range(2000)]).add_prefix("s")
    samples = pd.DataFrame({"sample": frame.columns, "group": np.repeat(["control", "treated"], 20)})
    study = build_study(load_expression(frame, samples, values="counts"), Contrast(reference="control"), [])
    assert stats.skew(np.log(counts[:, :20] + 0.5), axis=1).mean() < -0.35
    assert abs(stats.skew(study.values[:, ~study.design.is_target], axis=1).mean()) < 0.15


def test_one_shallow_library_costs_less_than_its_removal():
    rng = np.random.default_rng(0)
    frame = simulate_counts([3] * 8)
    frame.iloc[::10, 4:] = rng.binomial(frame.iloc[::10, 4:].to_numpy(int), 0.5)
    frame.iloc[5::10, :4] = rng.binomial(frame.iloc[5::10, :4].to_numpy(int), 0.5)
    shallow = frame.assign(s000=rng.binomial(frame["s000"].to_numpy(int), 0.04))
    full, actual = make_study(frame), make_study(shallow)
    removed = make_study(frame.iloc[:, 1:], make_two_group_sheet(frame)[1:])
    assert is_corrected(actual)
    assert len(actual.genes) > 0.95 * len(full.genes)
    assert np.sum(actual.fit.p_value < 0.001) >= np.sum(removed.fit.p_value < 0.001)


@pytest.mark.parametrize(("sizes", "expected"), [((3, 3), 3), ((40, 5), 5), ((10, 10), 10), ((30, 50), 24)])
def test_min_samples_matches_edger(sizes, expected):
    assert compute_min_samples(make_design(*sizes)) == expected


def test_gene_expressed_in_two_samples_passes_prefilter():
    frame = simulate_counts([1] * 4)
    frame.iloc[0] = [0, 0, 300, 400]
    assert GENE_IDS[0] in load_expression(frame).genes


def test_samples_outside_contrast_do_not_affect_size_factors_or_filter():
    frame = simulate_counts([1] * 6 + [9] * 3)
    frame.iloc[::3, 6:] *= 4  # another composition
    samples = pd.DataFrame({"sample": frame.columns, "group": np.repeat(["control", "treated", "other"], 3)})
    actual = make_study(frame, samples, target="treated")
    expected = make_study(frame.iloc[:, :6])
    assert not is_corrected(actual)
    assert actual.genes == expected.genes
    np.testing.assert_allclose(actual.values, expected.values)
