"""Subjects as blocking factors and as units, their detection, and sheets with a row for each lane."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pathsource.core.design import ModelCause
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.builder import build_design, find_units
from pathsource.design.causes import DesignCause
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.subject_means import fit_subject_means
from tests.design.simulation import build_test_study, make_nested_sheet, make_sheet, simulate_values

LIMMA = Path(__file__).parent / "limma"
TIME_COURSE = make_sheet(arm="a" * 8 + "b" * 8, patient=np.repeat([*"pqrstuvw"], 2), time="xy" * 8)
BASELINES = ("arm=a", "time=x")


def test_gene_tests_agree_with_duplicate_correlation():
    expected = pd.read_csv(LIMMA / "expected.tsv", sep="\t")
    expression = load_expression(LIMMA / "expression.tsv", LIMMA / "samples.tsv", values="log")
    contrast, design = build_design(
        expression.sheet, Contrast(reference="control", subject="patient"), NoteCollector()
    )
    units = find_units(expression.sheet, contrast, design)
    values = expression.values
    fit, correlation = fit_subject_means(
        *units.average(values, None), units, values, design, estimate_weights=False
    )
    assert correlation == pytest.approx(expected["correlation"][0], abs=0.05)
    standard_errors = fit.log_fc / fit.t
    assert (np.abs(fit.log_fc - expected["subject_log_fc"]) < 0.1 * standard_errors).all()
    assert np.corrcoef(fit.t, expected["subject_t"])[0, 1] > 0.99


def test_units_are_the_means_of_observed_values():
    sheet = make_nested_sheet([1, 2, 3, 2, 4, 3])
    values = simulate_values(sheet, patient=0.5)
    values.iloc[0, 1] = values.iloc[1, 0] = np.nan
    study = build_test_study(values, sheet, subject="patient")
    expected = values.T.groupby(sheet["patient"].to_numpy()).mean().T
    assert study.design.samples == tuple(expected)
    assert study.design.sizes == (3, 3)
    assert np.array_equal(study.observed, expected.notna())
    assert np.allclose(study.values[study.observed], expected.to_numpy()[study.observed])
    assert study.processing["subject_count"] == 6


@pytest.mark.parametrize("sample_counts", [[3] * 6, [1, 1, 2, 1, 6, 2, 5, 4], [30] * 4])
def test_detected_subjects_give_calibrated_gene_tests(sample_counts):
    sheet = make_nested_sheet(sample_counts)
    studies = [build_test_study(simulate_values(sheet, seed, patient=0.3), sheet) for seed in range(5)]
    assert {study.contrast.subject for study in studies} == {"patient"}
    assert 0.03 < np.mean([study.fit.p_value <= 0.05 for study in studies]) < 0.07


def test_weak_donor_effect_is_detected_among_many_cells():
    sheet = make_nested_sheet([40] * 4, "origin")
    assert build_test_study(simulate_values(sheet, origin=0.07), sheet).design.samples == (
        "p0",
        "p1",
        "p2",
        "p3",
    )


def test_detection_prefers_the_coarsest_column_with_an_effect():
    sheet = make_nested_sheet([2] * 16, "library")
    sheet["source"] = np.repeat([*"stuvwxyz"], 4)
    sheet["room"] = np.repeat([*"klmn"], 8)
    assert (
        build_test_study(simulate_values(sheet, library=0.4, source=0.6), sheet).contrast.subject == "source"
    )


@pytest.mark.parametrize(
    ("columns", "effect_sds", "options"),
    [
        ({"patient": "ppqqrrssttuu"}, {}, {}),
        ({"patient": "ppqqrrssttuu"}, {"patient": 1}, {"ignore_columns": ("patient",)}),
        ({"patient": "pqrstupqrstu"}, {"patient": 1}, {}),
        ({"subtype": "ooooooppqqrr"}, {"subtype": 1}, {}),
        ({"condition": "pppqqqrrrsss", "time": "xxxyyyxxxyyy"}, {"condition": 1}, {}),
    ],
    ids=["no effect", "ignored", "crossed", "subtypes of one group", "combination of factors"],
)
def test_other_columns_are_not_subjects(columns, effect_sds, options):
    sheet = make_sheet(group="aaaaaabbbbbb", **columns)
    study = build_test_study(simulate_values(sheet, **effect_sds), sheet, **options)
    assert study.contrast.subject is None
    assert len(study.design.samples) == 12


@pytest.mark.parametrize(
    "contrast",
    [
        {"formula": "~ patient + time + arm:time"},
        {"formula": "~ arm * time + (1 | patient)"},
        {"formula": "~ (1|patient) + arm * time"},
        {"formula": "~ arm * time", "subject": "patient"},
    ],
)
def test_interaction_is_the_difference_of_changes_within_subjects(contrast):
    values = simulate_values(TIME_COURSE, patient=1)
    study = build_test_study(values, TIME_COURSE, term="arm:time", levels=BASELINES, **contrast)
    changes = values.to_numpy()[:, 1::2] - values.to_numpy()[:, ::2]
    assert (study.design.term_df, study.design.residual_df) == (1, 6)
    assert np.allclose(study.fit.log_fc, changes[:, 4:].mean(axis=1) - changes[:, :4].mean(axis=1), atol=0.05)


@pytest.mark.parametrize(("formula", "times"), [("~ arm + time", [0, 1]), ("~ arm * time", [0])])
def test_term_between_subjects_averages_the_compared_samples(formula, times):
    values = simulate_values(TIME_COURSE, patient=1, time=1)
    study = build_test_study(
        values, TIME_COURSE, formula=f"{formula} + (1 | patient)", term="arm", levels=BASELINES
    )
    assert study.design.residual_df == 6
    assert np.allclose(study.values, values.to_numpy().reshape(-1, 8, 2)[:, :, times].mean(axis=2))


def test_paired_subjects_equal_a_covariate():
    sheet = make_sheet(group="aaaabbbb", patient="pqrspqrs")
    values = simulate_values(sheet, patient=1)
    expected = build_test_study(values, sheet, covariates=("patient",))
    assert np.array_equal(build_test_study(values, sheet, subject="patient").fit.t, expected.fit.t)


def test_mostly_unpaired_subjects_are_units():
    sheet = make_sheet(group="aaaaabbbb", patient="pqrstpuvw")
    study = build_test_study(simulate_values(sheet, patient=1), sheet, subject="patient")
    assert study.design.sizes == (4, 4)
    assert [exclusion.name for exclusion in study.left_out] == ["s000"]


def test_one_subject_in_a_group_is_rejected():
    sheet = make_sheet(group="aaabbbb", patient="pppqqrr")
    with pytest.raises(InputError) as raised:
        build_test_study(simulate_values(sheet), sheet, subject="patient")
    assert raised.value.cause is ModelCause.GROUP_TOO_SMALL


def test_rows_of_lanes_are_merged_unless_a_used_column_differs():
    sheet = make_sheet(group="aaabbb")
    values = simulate_values(sheet)
    lanes = pd.concat([sheet.assign(fastq="L1"), sheet[::2].assign(fastq="L2")])
    assert np.array_equal(build_test_study(values, lanes).fit.t, build_test_study(values, sheet).fit.t)
    with pytest.raises(InputError) as raised:
        build_test_study(values, lanes, covariates=("fastq",))
    assert raised.value.cause is DesignCause.DUPLICATE_SAMPLE
    assert raised.value.details == {"samples": ["s000", "s002", "s004"]}


def test_effect_at_one_time_equals_a_study_of_that_time():
    values = simulate_values(TIME_COURSE, patient=0.3)
    contrast = {"formula": "~ arm * time + (1 | patient)", "term": "arm", "levels": BASELINES}
    actual = build_test_study(values, TIME_COURSE, **contrast)
    assert np.allclose(actual.fit.t, build_test_study(values, TIME_COURSE[::2], variable="arm").fit.t)


def test_mislabelled_sample_of_a_subject_is_reported_and_not_averaged():
    sheet = make_nested_sheet([3, 3, 3, 5, 5, 3])
    values = simulate_values(sheet, group=1, patient=0.3)
    sheet.loc[21, "group"] = "a"
    study = build_test_study(values, sheet)
    assert (study.design.sizes, study.suspects) == ((3, 3), ("p5",))
    assert [exclusion.name for exclusion in study.left_out] == ["s021"]
    assert "'s021'" in study.cautions[0]


def test_kept_duplicate_is_analysed():
    sheet = make_sheet(group="aaabbb")
    values = simulate_values(sheet)
    values["s001"] = values["s000"]
    assert build_test_study(values, sheet, keep_samples=("s001",)).design.sizes == (3, 3)
