"""Linear contrasts of coefficients and of levels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.builder import build_design
from pathsource.design.causes import DesignCause
from pathsource.design.linear_contrasts import parse_linear_contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.stats.linear_models import fit_genes

LIMMA = Path(__file__).parent / "limma"


@pytest.mark.parametrize(
    "contrast",
    [
        {"formula": "~ 0 + drug + age", "coefficient": "(drugA + drugB) / 2 - drugC"},
        {"formula": "~ 0 + drug + age", "term": "0.5*drugA + drugB*.5 - drugC"},
        {"formula": "~ 0 + drug + age", "term": "(A + B) / 2 - C"},
        {"formula": "~ drug + age", "term": "(A + B) / 2 - C"},
        {"formula": "~ drug + age", "coefficient": "drugB / 2 - drugC"},
    ],
)
def test_contrast_agrees_with_limma(contrast):
    expected = pd.read_csv(LIMMA / "expected.tsv", sep="\t")
    expression = load_expression(LIMMA / "expression.tsv", LIMMA / "samples.tsv", values="log")
    _, design = build_design(
        expression.sheet, Contrast(numeric_covariates=("age",), **contrast), NoteCollector()
    )
    fit = fit_genes(expression.values, design, weights=np.ones(len(design.samples)))
    assert np.allclose(fit.log_fc, expected["contrast_log_fc"], rtol=1e-5)
    assert np.corrcoef(fit.t, expected["contrast_t"])[0, 1] > 0.999


@given(st.lists(st.integers(-9, 9).filter(bool), min_size=1, max_size=6), st.integers(1, 9))
def test_weights_round_trip(numerators, denominator):
    text = " + ".join(f"{weight} * c{index}" for index, weight in enumerate(numerators))
    expected = {f"c{index}": -weight / denominator for index, weight in enumerate(numerators)}
    assert parse_linear_contrast(f"-({text}) / {denominator}") == expected


def test_names_may_be_keywords_or_quoted():
    assert parse_linear_contrast("`IL-6` - None + a:b - 2h") == {"IL-6": 1, "None": -1, "a:b": 1, "2h": -1}


@pytest.mark.parametrize(
    "text",
    ["", "A * B", "A / B", "A / 0", "A + 1", "A - A", "A ** 2", "log(A)", "A B", "(A", "()", "`A", "(" * 400],
)
def test_other_expressions_are_rejected(text):
    with pytest.raises(InputError) as raised:
        parse_linear_contrast(text)
    assert raised.value.cause is DesignCause.UNSUPPORTED_CONTRAST
