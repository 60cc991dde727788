"""Formulas and the designs built from them."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.core.design import ModelCause
from pathsource.core.errors import InputError, UsageError
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.builder import build_design
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import parse_formula
from pathsource.design.sheet import SampleSheet
from tests.studies import format_options, get_small_study_arguments, read_tsv, seeds

CELLS = itertools.product(["WT", "KO"], ["none", "drug"], ["day2", "day10", "day0"], [1, 2])
FRAME = pd.DataFrame(CELLS, columns=["genotype", "treatment", "time", "plate"]).assign(
    dose=np.tile([0, 1, 5, 10, 0, 5, 1, 20], 3),
    age=np.random.default_rng(0).uniform(20, 80, 24).round(1),
    patient=np.arange(24) // 6 + 1,
)
FRAME["cell line"] = np.tile(["a-1", "b-2", "b-2"], 8)
FRAME.index = [f"s{number:02}" for number in range(len(FRAME))]
Y = np.random.default_rng(1).normal(size=len(FRAME))


def build_test_design(formula, term=None, frame=FRAME, notes=None, **settings):
    rows = {sample: tuple(map(str, row)) for sample, *row in frame.itertuples()}
    contrast = Contrast(formula=formula, term=term, **settings)
    return build_design(SampleSheet("the sheet", list(frame), rows), contrast, notes or NoteCollector())


def estimate_effect(design, y=Y):
    return np.linalg.lstsq(np.column_stack([design.tested, design.nuisance]), y)[0][0]


def compute_cell_mean(y=Y, **cell):
    return y[np.all([FRAME[name] == level for name, level in cell.items()], axis=0)].mean()


@given(seeds)
def test_an_interaction_is_a_difference_of_differences(seed):
    y = np.random.default_rng(seed).normal(size=len(FRAME))
    contrast, design = build_test_design(
        "~ genotype * treatment", "treatment:genotype", levels=("genotype=WT", "treatment=none")
    )
    effects = [
        compute_cell_mean(y, genotype=genotype, treatment="drug")
        - compute_cell_mean(y, genotype=genotype, treatment="none")
        for genotype in ("KO", "WT")
    ]
    assert estimate_effect(design, y) == pytest.approx(effects[0] - effects[1])
    assert contrast.meaning == "a more positive effect of drug (against none) in KO than in WT"
    assert (contrast.id, contrast.kind) == ("genotype_by_treatment", "interaction")
    assert design.levels == ("WT, none", "WT, drug", "KO, none", "KO, drug")


def test_main_effect_with_interaction_is_conditional_on_baseline():
    contrast, design = build_test_design(
        "~ genotype * treatment", "treatment", levels=("genotype=KO", "treatment=none")
    )
    assert estimate_effect(design) == pytest.approx(
        compute_cell_mean(genotype="KO", treatment="drug")
        - compute_cell_mean(genotype="KO", treatment="none")
    )
    assert contrast.heading == "drug compared with none, where genotype is KO"


def test_numeric_term_estimates_slope_and_notes_variable_types():
    notes = NoteCollector()
    contrast, design = build_test_design("~ genotype + age + dose", "dose", notes=notes)
    columns = np.column_stack([FRAME["dose"], FRAME["age"], FRAME["genotype"] == "KO", np.ones(24)])
    assert estimate_effect(design) == pytest.approx(np.linalg.lstsq(columns, Y)[0][0])
    assert (contrast.unit, contrast.meaning) == ("per unit of dose", "higher as dose rises")
    assert design.levels == ("0", "1", "5", "10", "20")
    assert "'genotype' was taken as a factor of 2 levels; 'age' was taken as a quantity" in notes.sentences[0]


def test_factor_by_numeric_interaction_estimates_slope_difference():
    contrast, design = build_test_design("~ genotype * dose", "genotype:dose", levels=("genotype=WT",))
    slopes = [
        np.polyfit(FRAME["dose"][in_genotype], Y[in_genotype], 1)[0]
        for in_genotype in (FRAME["genotype"] == genotype for genotype in ("KO", "WT"))
    ]
    assert estimate_effect(design) == pytest.approx(slopes[0] - slopes[1])
    assert contrast.meaning == "a more positive change as dose rises, in KO than in WT"


@pytest.mark.parametrize("formula", ["~ patient + time", "time + patient + 0", "~ Time"])
def test_multilevel_factor_is_unsigned(formula):
    contrast, design = build_test_design(formula, "time", covariates=("patient",))
    assert (design.term_df, design.residual_df, contrast.meaning) == (2, 18, None)
    assert design.levels == ("day0", "day2", "day10")
    assert list(design.factors) == ["patient"]


@pytest.mark.parametrize("name", ["C", "np", "x0", "class", "I(1 + 1)", "a:b", "{1}"])
def test_column_names_and_levels_are_not_evaluated(name):
    frame = FRAME.assign(genotype=FRAME["genotype"].map({"WT": "{0}", "KO": "1/0"})).rename(
        columns={"genotype": name}
    )
    expected = compute_cell_mean(genotype="KO") - compute_cell_mean(genotype="WT")
    _, from_formula = build_test_design(f"~ `{name}`", frame=frame, levels=(f"{name}={{0}}",))
    _, from_groups = build_test_design(None, frame=frame, variable=name, reference="{0}")
    assert [estimate_effect(from_formula), estimate_effect(from_groups)] == pytest.approx([expected] * 2)


def test_numeric_column_in_covariates_is_categorical():
    assert build_test_design("~ dose", covariates=("dose",))[1].term_df == 4
    assert list(build_test_design("~ plate + dose", "dose", numeric_covariates=("plate",))[1].numeric) == [
        "plate"
    ]


def test_an_interaction_within_subjects_needs_no_main_effect_between_them():
    design = build_test_design("~ patient + genotype * time", "genotype:time", covariates=("patient",))[1]
    assert (design.term_df, design.residual_df) == (2, 16)


@pytest.mark.parametrize(
    ("formula", "coefficient", "plus", "minus"),
    [
        ("~ treatment", "treatmentnone", {"treatment": "none"}, {"treatment": "drug"}),
        (
            "~ 0 + treatment + genotype",
            "treatmentdrug - treatmentnone",
            {"treatment": "drug"},
            {"treatment": "none"},
        ),
        ("~ time", "timeday2", {"time": "day2"}, {"time": "day0"}),
        ("~ time", "(timeday2-timeday10)", {"time": "day2"}, {"time": "day10"}),
        ("~ cell.line", "cell.lineb.2", {"cell line": "b-2"}, {"cell line": "a-1"}),
        (
            "~ genotype + genotype:treatment",
            "genotypeWT.treatmentnone",
            {"genotype": "WT", "treatment": "none"},
            {"genotype": "WT", "treatment": "drug"},
        ),
        (
            "~ 0 + genotype:treatment",
            "genotypeKO.treatmentdrug - genotypeWT:treatmentnone",
            {"genotype": "KO", "treatment": "drug"},
            {"genotype": "WT", "treatment": "none"},
        ),
    ],
)
def test_coefficient_names_and_baselines_match_r(formula, coefficient, plus, minus):
    assert estimate_effect(build_test_design(formula, coefficient=coefficient)[1]) == pytest.approx(
        compute_cell_mean(**plus) - compute_cell_mean(**minus)
    )


def test_locale_dependent_baseline_requires_levels():
    frame = FRAME.assign(time=FRAME["time"].map({"day0": "control", "day2": "Drug", "day10": "x"}))
    assert (
        build_test_design("~ time", frame=frame, coefficient="timeDrug")[0].heading
        == "Drug compared with control"
    )
    with pytest.raises(InputError) as raised:
        build_test_design("~ time", frame=frame, coefficient="timex")
    assert raised.value.cause is DesignCause.AMBIGUOUS_BASELINE
    named = build_test_design("~ time", frame=frame, coefficient="timex", levels=("time=Drug",))[0]
    assert named.meaning == "higher in x than in Drug"


@pytest.mark.parametrize(
    ("formula", "settings", "cause", "details"),
    [
        ("~ patient + dose", {"term": "dose"}, DesignCause.AMBIGUOUS_INTEGERS, {"column": "patient"}),
        ("~ genotype", {}, DesignCause.BASELINE_REQUIRED, {"columns": ["genotype"]}),
        ("~ genotype * time", {"term": "time"}, DesignCause.BASELINE_REQUIRED, {"columns": ["genotype"]}),
        (
            "~ genotype",
            {"levels": ("genotype=wt",)},
            DesignCause.UNKNOWN_LEVEL,
            {"level": "wt", "levels": ["KO", "WT"]},
        ),
        ("~ genotype", {"levels": ("WT",)}, DesignCause.LEVELS_SYNTAX, {"value": "WT"}),
        ("~ dose", {"levels": ("dose=0",)}, DesignCause.NUMERIC_BASELINE, {"column": "dose"}),
        ("~ dose + age", {}, DesignCause.TERM_REQUIRED, {"terms": [("dose",), ("age",)]}),
        ("~ dose + age", {"term": "dose:age"}, DesignCause.UNKNOWN_TERM, {"term": "dose:age"}),
        (
            "~ dose + weight",
            {"term": "dose"},
            DesignCause.MISSING_COLUMN,
            {"column": "weight", "header": list(FRAME)},
        ),
        ("~ `-dose`", {}, DesignCause.MISSING_COLUMN, {"column": "-dose", "header": list(FRAME)}),
        ("~ 0 + dose", {}, DesignCause.NO_INTERCEPT, {}),
        ("~ 0 + genotype", {"coefficient": "genotypeKO"}, DesignCause.NO_INTERCEPT, {}),
        (
            "~ genotype",
            {"coefficient": "genotypeKO"},
            DesignCause.UNKNOWN_COEFFICIENT,
            {"available": ["genotypeWT"]},
        ),
        (
            "~ 0 + time",
            {"coefficient": "timeday2 / timeday0"},
            DesignCause.UNSUPPORTED_CONTRAST,
            {"contrast": "timeday2 / timeday0"},
        ),
        (
            "~ patient + genotype",
            {"term": "genotype", "covariates": ("patient",), "levels": ("genotype=WT",)},
            ModelCause.CONFOUNDED,
            {"covariates": ["patient"]},
        ),
    ],
)
def test_untestable_model_reports_cause(formula, settings, cause, details):
    with pytest.raises(InputError) as raised:
        build_test_design(formula, **settings)
    assert (raised.value.cause, raised.value.details) == (cause, details)


def test_text_in_numeric_column_is_rejected():
    with pytest.raises(InputError) as raised:
        build_test_design("~ dose", frame=FRAME.assign(dose=FRAME["dose"].astype(str).replace("20", "high")))
    assert raised.value.cause is DesignCause.MIXED_COLUMN
    assert raised.value.details == {"column": "dose", "values": ["high"]}


@pytest.mark.parametrize(
    "formula",
    [
        "~ log(age)",
        "~ group + {open('touched', 'w')}",
        "~ `open('touched', 'w')`",
        "~ group + `$(touch touched)`",
        "~ group + (group | batch)",
        "~ group - batch",
        "~ group / batch",
        "y ~ group",
        "~ group +",
        "~ `group",
        "~ .",
        "~ 1",
        "~ absent",
        "~ group\n+ I(2)",
        "~ " + " * ".join("abcdefghijklmnopqrstuvwxyz"),
    ],
)
def test_unsupported_formula_is_rejected_without_side_effects(cli, small, tmp_path, monkeypatch, formula):
    monkeypatch.chdir(tmp_path)
    study = get_small_study_arguments(small)
    del study["reference"]
    code = 1 if formula in ("~ absent",) or formula.endswith("`") else 2
    output = cli(
        "run", *format_options(study), "--formula", formula, "--term=group", "--quiet", "--out=out", code=code
    )
    assert len(output.err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@given(st.text("ab1 0~+*:-()`{}'.|^%\\\n", max_size=12))
def test_arbitrary_text_parses_or_raises_usage_error(text):
    try:
        terms = parse_formula(text).terms
    except UsageError:
        return
    assert terms
    assert all(term for term in terms)


def test_two_level_formula_equals_two_group_comparison(small):
    sheet = read_tsv(small / "samples.tsv")
    study = get_small_study_arguments(small) | {
        "samples": sheet.assign(batch=np.where(sheet.index % 2, "x", "y"))
    }
    two_group_result = pathsource.run(**study, covariates="batch")
    model = {"reference": None, "formula": "~ batch + group", "term": "group", "levels": {"group": "control"}}
    formula_result = pathsource.run(**study | model)
    for table in "pathways", "genes", "pathway_genes":
        assert formula_result.get_table(table) == two_group_result.get_table(table)


@pytest.mark.parametrize(
    ("contrast", "suggestion"),
    [
        ({"variable": "dose"}, "`--formula '~ dose' --term dose`"),
        ({"variable": "age", "reference": "58.2", "target": "36.2"}, "`--formula '~ age' --term age`"),
        ({"variable": "time", "reference": "day0"}, "`--formula '~ time'"),
    ],
)
def test_multilevel_variable_error_suggests_formula(contrast, suggestion):
    with pytest.raises(InputError) as raised:
        build_test_design(None, **contrast)
    assert suggestion in str(raised.value)
