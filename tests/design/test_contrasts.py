"""nf-core/differentialabundance's contrasts, with formulas and excluded samples."""

import pandas as pd
import pytest

import pathsource
from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.contrast_files import read_contrasts
from tests.design.helpers import get_causes
from tests.studies import get_small_study_arguments, read_tsv

YAML = """# the comparisons
contrasts:
  - id: 01
    comparison: [treated, no, yes]
    blocking_factors: ["batch", sex]
    exclude_samples_col: plate
    exclude_samples_values: [3, 4]
  - id: slope
    formula: "~ 0 + group + age"
    make_contrasts_str: "groupB - groupA"
"""
TABLE = """id,variable,reference,target,blocking,formula,make_contrasts_str,\
exclude_samples_col,exclude_samples_values
01,treated,no,yes,batch;sex,,,plate,3;4
slope,NA,NA,NA,NA,~ 0 + group + age,groupB - groupA,,
"""


@pytest.mark.parametrize(
    "content", [YAML, TABLE, YAML.replace("\n", "\r\n").encode("utf-16"), "\ufeff---\n" + YAML]
)
def test_table_and_yaml_parse_to_equal_contrasts(file, content):
    exclusion = {"exclude_column": "plate", "exclude_values": ("3", "4")}
    groups = {"variable": "treated", "reference": "no", "target": "yes"}
    assert read_contrasts(file(content)) == [
        Contrast(id="01", covariates=("batch", "sex"), **groups, **exclusion),
        Contrast(id="slope", formula="~ 0 + group + age", coefficient="groupB - groupA"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "contrast_id", "cause"),
    [
        ("blocking_factors", "blocking_factor", "01", DesignCause.UNKNOWN_KEY),
        ("[treated, no, yes]", "[treated, no]", "01", DesignCause.INVALID_COMPARISON),
        ("    exclude_samples_col: plate\n", "", "01", DesignCause.INCOMPLETE_EXCLUSION),
        ("+ age", "+ (age | donor)", "slope", DesignCause.UNSUPPORTED_TOKEN),
        ('    make_contrasts_str: "groupB - groupA"\n', "", "slope", DesignCause.INCOMPLETE_CONTRAST),
        ('"~ 0 + group + age"', "[a, b]", "slope", DesignCause.NON_SCALAR_VALUE),
        ("id: slope", "id: 01", None, DesignCause.DUPLICATE_CONTRAST),
        ("  - id: slope", "- id: [slope", None, DesignCause.YAML_SYNTAX),
    ],
)
def test_invalid_yaml_contrast_reports_its_id_and_cause(file, old, new, contrast_id, cause):
    with pytest.raises(InputError) as raised:
        read_contrasts(file(YAML.replace(old, new)))
    assert get_causes(raised.value) == {contrast_id: cause}


@pytest.fixture
def study(small):
    sheet = read_tsv(small / "samples.tsv")
    return get_small_study_arguments(small) | {
        "samples": sheet.assign(plate=sheet.index % 4),
        "reference": None,
    }


def test_excluding_samples_equals_removing_their_rows(study):
    row = {"id": "x", "variable": "group", "reference": "control", "target": "case"}
    table = pd.DataFrame([row | {"exclude_samples_col": "plate", "exclude_samples_values": "0;3"}])
    [actual] = pathsource.sem_gsa(**study, contrasts=table)
    included = study["samples"].query("plate in (1, 2)")
    expected = pathsource.sem_gsa(**study | {"samples": included, "reference": "control"}, contrast_id="x")
    assert actual.tables["pathways"] == expected.tables["pathways"]
    with pytest.raises(InputError) as raised:
        pathsource.sem_gsa(**study, contrasts=table.assign(exclude_samples_values="0;7"))
    assert get_causes(raised.value) == {"x": DesignCause.UNKNOWN_EXCLUSION_VALUE}
    assert raised.value.details["errors"]["x"].details == {"values": ["7"]}


@pytest.mark.parametrize("formula", ["~ plate + group", "~ 0 + group + plate"])
def test_comparison_with_formula_equals_two_group_contrast(study, formula):
    row = {"id": "x", "variable": "group", "reference": "control", "target": "case"}
    [actual] = pathsource.sem_gsa(
        **study, contrasts=pd.DataFrame([row | {"formula": formula}]), covariates="plate"
    )
    [expected] = pathsource.sem_gsa(**study, contrasts=pd.DataFrame([row]), covariates="plate")
    assert actual.tables["pathways"] == expected.tables["pathways"]


def test_error_lists_every_invalid_contrast(study):
    table = pd.DataFrame({"id": ["a", "b", "c"], "formula": ["~ plate", "~ dose", "~ group"]})
    with pytest.raises(InputError) as raised:
        pathsource.sem_gsa(**study, contrasts=table.assign(term=["plate", "dose", "group"]))
    assert get_causes(raised.value) == {"b": DesignCause.MISSING_COLUMN, "c": DesignCause.BASELINE_REQUIRED}
    raised.match(r"'b'.*'dose'.*'c'.*'group'")
