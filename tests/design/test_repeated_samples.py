"""Repeated samples of a subject in the presence test and in tests within subjects."""

import numpy as np
import pytest

from tests.design.simulation import GENES, build_test_study, make_nested_sheet, make_sheet, simulate_values

CROSSED = make_sheet(group="aaabbb" * 5, patient=np.repeat([*"pqrst"], 6), cell=np.repeat([*"0123456789"], 3))


def drop_values(values, sheet, subject_rate, sample_rate, seed):
    """Return `values` with random subjects and random single samples missing for each gene."""
    rng = np.random.default_rng(seed)
    subjects, indices = np.unique(sheet["patient"], return_inverse=True)
    is_missing = (rng.random((len(values), len(subjects))) < subject_rate)[:, indices]
    return values.mask(is_missing | (rng.random(values.shape) < sample_rate))


@pytest.mark.parametrize("subject", [None, "patient"])
def test_chance_absence_from_few_subjects_is_no_finding(subject):
    sheet = make_nested_sheet([6] * 4)
    false_counts = []
    for seed in range(10):
        values = drop_values(simulate_values(sheet, seed, patient=0.3), sheet, 0.05, 0.1, seed)
        study = build_test_study(values, sheet, subject=subject)
        assert study.contrast.subject == "patient"
        false_counts.append(len(study.absent_from))
    assert np.count_nonzero(false_counts) <= 1


def test_absence_from_many_subjects_is_found():
    sheet = make_nested_sheet([2] * 10)
    values = drop_values(simulate_values(sheet, patient=0.3), sheet, 0.02, 0.02, 0)
    values.iloc[0] = np.where(sheet["group"] == "a", 10, np.nan) + np.linspace(0, 0.1, len(sheet))
    study = build_test_study(values, sheet)
    assert study.absent_from == {GENES[0]: "b"}
    assert study.fit.log_fc[0] < -1


def test_gene_of_one_subject_in_a_group_is_excluded():
    sheet = make_nested_sheet([6, 1, 1, 1, 2, 2, 2, 2])
    complete = simulate_values(sheet, patient=0.3)
    values = drop_values(complete, sheet, 0.2, 0, 0)  # so that the presence test expects such gaps
    values.iloc[0] = complete.iloc[0].mask(sheet["patient"].isin(["p1", "p2", "p3"]).to_numpy())
    assert GENES[0] not in build_test_study(values, sheet, subject="patient").genes


@pytest.mark.parametrize(
    "contrast",
    [
        {"subject": "patient"},
        {"covariates": ("patient",)},
        {"formula": "~ group + (1 | patient)", "levels": ("group=a",)},
    ],
)
def test_replicates_within_subject_and_group_are_averaged(contrast):
    values = simulate_values(CROSSED, patient=1, cell=0.3)
    study = build_test_study(values, CROSSED.drop(columns="cell"), **contrast)
    assert (study.design.sizes, study.design.residual_df) == ((5, 5), 4)
    assert np.allclose(study.values, values.to_numpy().reshape(-1, 10, 3).mean(axis=2))
    assert 0.02 < np.mean(study.fit.p_value <= 0.05) < 0.08
    assert study.processing["subject_count"] == 5


@pytest.mark.parametrize(("cell_sd", "ignored"), [(0, ()), (0.3, ("patient",))])
def test_replicates_within_a_covariate_can_remain_units(cell_sd, ignored):
    values = simulate_values(CROSSED, patient=1, cell=cell_sd)
    sheet = CROSSED.drop(columns="cell")
    study = build_test_study(values, sheet, covariates=("patient",), ignore_columns=ignored)
    assert study.design.sizes == (15, 15)


def test_unused_subjects_in_both_groups_are_detected():
    values = simulate_values(CROSSED, patient=0.3, cell=0.3)
    study = build_test_study(values, CROSSED.drop(columns="cell"))
    assert (study.contrast.subject, study.design.residual_df) == ("patient", 4)
    assert study.suspects == ()
