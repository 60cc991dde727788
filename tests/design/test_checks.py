"""Checks of unused columns, of sex and of mislabelled samples."""

import numpy as np
import pytest
from scipy import stats

from pathsource.core.design import Design
from pathsource.core.errors import InputError
from pathsource.design.causes import DesignCause
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.preprocessing.quality_control import check_samples
from pathsource.stats.variance_components import ResidualStructure, build_indicators
from tests.design.simulation import build_test_study, make_sheet, simulate_values

GROUPS = "a" * 12 + "b" * 12
UNBALANCED = "x" * 9 + "y" * 3 + "x" * 3 + "y" * 9


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        *((name, "xy") for name in ("batch", "SeqRun", "seqrun", "prep_date", "Flow Cell", "Sentrix_ID")),
        ("set", ("Run1", "Run2")),
        ("received", ("2021-03-04", "2021-11-30")),
        ("received", ("4/3/21", "30/11/21")),
    ],
)
def test_unbalanced_batch_is_rejected_until_it_is_named(column, labels):
    sheet = make_sheet(group=GROUPS, **{column: [labels[level == "y"] for level in UNBALANCED]})
    values = simulate_values(sheet, **{column: 0.5})
    with pytest.raises(InputError) as raised:
        build_test_study(values, sheet)
    assert raised.value.cause is DesignCause.UNMODELLED_BATCH
    assert raised.value.details["column"] == column
    assert build_test_study(values, sheet, covariates=(column,)).cautions == ()
    ignored = build_test_study(values, sheet, ignore_columns=(column,))
    assert (ignored.cautions, ignored.suspects) == ((), ())


@pytest.mark.parametrize(
    ("column", "labels", "effect_sd", "caution_count"),
    [
        ("batch", "xy" * 12, 0.5, 0),
        ("batch", UNBALANCED, 0, 0),
        ("batch", GROUPS, 0.5, 1),
        ("diagnosis", GROUPS, 0.5, 0),
        ("response", UNBALANCED, 0.5, 1),
    ],
)
def test_other_columns_give_at_most_a_caution(column, labels, effect_sd, caution_count):
    sheet = make_sheet(group=GROUPS, **{column: labels})
    study = build_test_study(simulate_values(sheet, **{column: effect_sd}), sheet)
    assert [repr(column) in caution for caution in study.cautions] == [True] * caution_count


def test_unbalanced_quantity_gives_a_caution():
    rng = np.random.default_rng(0)
    sheet = make_sheet(group=GROUPS, rin=(np.repeat([6, 8], 12) + rng.normal(size=24)).round(1))
    values = simulate_values(sheet) + np.outer(rng.normal(0, 0.2, 400), sheet["rin"] - 7)
    assert len(build_test_study(values, sheet).cautions) == 1
    assert build_test_study(values, sheet, numeric_covariates=("rin",)).cautions == ()


def test_design_effect_predicts_the_inflation_of_t():
    sheet = make_sheet(group=GROUPS, batch=UNBALANCED)
    values = simulate_values(sheet, batch=0.1).to_numpy()
    design = Design.from_two_groups(samples=tuple(sheet["sample"]), is_target=np.arange(24) >= 12)
    effect = ResidualStructure(values, design).measure_effect(
        build_indicators((sheet["batch"] == "y").to_numpy(int))
    )
    t = stats.ttest_ind(values[:, :12], values[:, 12:], axis=1).statistic
    assert effect.design_effect == pytest.approx(np.mean(t**2) / stats.t(22).var(), rel=0.15)


def test_p_value_of_a_column_allows_for_correlated_genes():
    rng = np.random.default_rng(0)
    design = Design.from_two_groups(samples=tuple("abcdefghijkl"), is_target=np.arange(12) >= 6)
    indicators = build_indicators(np.arange(12) // 2)
    p_values = [
        ResidualStructure(
            rng.normal(size=(100, 2)) @ rng.normal(size=(2, 12)) + rng.normal(size=(100, 12)), design
        )
        .measure_effect(indicators)
        .p_value
        for _ in range(500)
    ]
    assert stats.kstest(p_values, "uniform").statistic < 0.07


@pytest.mark.parametrize("marker", [None, "RPS4Y1", "Xist", "ENSG00000067048", "6192"])
@pytest.mark.parametrize(("sexes", "caution_count"), [("FFFMMM", 1), ("FMFMFM", 0), ("MMMMMM", 0)])
def test_sex_that_follows_the_groups_gives_a_caution(marker, sexes, caution_count):
    sheet = make_sheet(group="aaabbb", Sex=sexes)
    values = simulate_values(sheet)
    if marker:
        values.iloc[0] += 5 * (sheet.pop("Sex") == "M").to_numpy()
        values = values.rename(index={values.index[0]: marker})
    assert len(build_test_study(values, sheet).cautions) == caution_count


def test_interaction_design_flags_only_swapped_samples():
    sheet = make_sheet(group="aaaaaaaabbbbbb", block="xxxxyyyyxxxyyy")
    values = simulate_values(sheet, group=0.5, block=1)
    contrast = {"formula": "~ group * block", "term": "group:block", "levels": ("group=a", "block=x")}
    assert build_test_study(values, sheet, **contrast).suspects == ()
    swapped = values.rename(columns={"s000": "s004", "s004": "s000"})
    assert build_test_study(swapped, sheet, **contrast).suspects == ("s000", "s004")
    assert build_test_study(swapped, sheet, keep_samples=("s000",), **contrast).suspects == ("s004",)


def test_kept_sample_is_exempt_from_the_duplicate_check():
    sheet = make_sheet(group="aaabbb")
    values = simulate_values(sheet)
    values["s001"] = values["s000"]
    arguments = values.to_numpy().T, list(values), list(values.index), True, "the matrix"
    with pytest.raises(InputError) as raised:
        check_samples(*arguments)
    assert raised.value.cause is ExpressionCause.DUPLICATE_SAMPLE_VALUES
    assert build_test_study(values, sheet, keep_samples=("s001",)).design.sizes == (3, 3)
