"""Contrasts within each value of a column."""

import numpy as np
import pytest

from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.contrast_selection import expand_contrasts
from pathsource.expression.prepared_matrix import load_expression
from tests.design.simulation import build_test_study, make_sheet, simulate_values

SHEET = make_sheet(group="aaabbb" * 2, tissue="xxxxxxyyyyyy", depth="111111222222")
VALUES = simulate_values(SHEET, tissue=1)


def test_each_contrast_is_expanded_for_each_value():
    contrasts = expand_contrasts(
        [Contrast(id="c"), Contrast(id="d")], load_expression(VALUES, SHEET).sheet, "Tissue"
    )
    assert [contrast.with_subset_name().id for contrast in contrasts] == ["c.x", "c.y", "d.x", "d.y"]


@pytest.mark.parametrize(
    "contrast",
    [
        {"covariates": ("tissue",), "numeric_covariates": ("depth",)},
        {"formula": "~ tissue * group + depth", "term": "group", "levels": ("group=a",)},
    ],
)
def test_subset_equals_a_study_of_its_samples(contrast):
    study = build_test_study(VALUES, SHEET, subset_column="tissue", subset="y", **contrast)
    assert (study.contrast.id, study.design.covariates, study.left_out) == ("b_vs_a.y", [], ())
    assert np.allclose(study.fit.t, build_test_study(VALUES, SHEET[6:]).fit.t)


def test_subset_without_the_baseline_of_a_coefficient_is_rejected():
    sheet = SHEET.assign(group=[*"aabbccbbbccc"])
    with pytest.raises(InputError) as raised:
        build_test_study(
            VALUES, sheet, formula="~ group", coefficient="groupc", subset_column="tissue", subset="y"
        )
    assert raised.value.cause is DesignCause.UNKNOWN_LEVEL
