"""Sample sheets, two-group designs and contrasts tables."""

import io

import numpy as np
import pandas as pd
import pytest

from pathsource.core.design import ModelCause
from pathsource.core.errors import InputError, UsageError
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.contrast_files import read_contrasts
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.study_builder import build_study
from tests.design.helpers import get_causes
from tests.expression.helpers import (
    SAMPLES,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_graph,
    make_log_values,
    make_sheet,
)

TARGETS = [False] * 4 + [True] * 4
AGES = [31.5, 40.25, 52, 66.5, 28, 45.5, 59, 61]
BATCHES = ["Zürich", "New York"] * 4


def build_test_study(samples, matrix=None, **contrast):
    expression = load_expression(make_log_values() if matrix is None else matrix, samples)
    return build_study(expression, Contrast(**{"reference": "control", **contrast}), [make_graph()])


def to_xlsx(frame):
    frame.to_excel(stream := io.BytesIO(), index=False)
    return stream.getvalue()


FORMATS = {
    "tsv": format_tsv,
    "excel in German": lambda frame: format_tsv(frame, sep=";", decimal=",", lineterminator="\r\n").encode(
        "cp1252"
    ),
    "excel's hint": lambda frame: "sep=;\n" + format_tsv(frame, sep=";"),
    "utf-8 with bom": lambda frame: format_tsv(frame, sep=",").encode("utf-8-sig"),
    "utf-16": lambda frame: format_tsv(frame).encode("utf-16"),
    "spaces": lambda frame: format_tsv(frame, sep=" "),
    "spaces after commas": lambda frame: format_tsv(frame, sep=",", quoting=2).replace(",", ", "),
    "xlsx": to_xlsx,
    "parquet": lambda frame: frame.to_parquet(),
    "title and empty rows": lambda frame: (
        "Our samples,,,\n,,,\n" + format_tsv(frame, sep=",") + ",,,\n# checked,,,\n"
    ),
    "reversed": lambda frame: format_tsv(frame.iloc[::-1, ::-1]),
    "capitals": lambda frame: format_tsv(frame.rename(columns=str.title)),
    "another ID column": lambda frame: format_tsv(
        frame.rename(columns={"sample": "run"}).assign(sample="blood")
    ),
    "header one short": lambda frame: format_tsv(frame).removeprefix("sample\t"),
    "row numbers": lambda frame: frame.to_csv(),
    "sparse notes": lambda frame: format_tsv(frame.assign(notes=["redo; maybe, later", *[""] * 7])),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_all_file_formats_give_equal_designs(format_name, file):
    path = file(FORMATS[format_name](make_sheet(batch=BATCHES, age=AGES)))
    design = build_test_study(path, covariates=("batch",), numeric_covariates=("age",)).design
    assert (design.samples, design.is_target.tolist()) == (tuple(SAMPLES), TARGETS)
    assert (*design.factors.values(), *map(list, design.numeric.values())) == (BATCHES, AGES)


def test_contrast_target_and_id_are_inferred():
    study = build_test_study(make_sheet().set_index("sample"), make_log_values().iloc[:, ::-1])
    assert study.contrast == Contrast(reference="control").with_groups("control", "treated")
    assert study.design.levels == ("control", "treated")
    assert np.array_equal(study.values, make_log_values())


def test_galaxy_factor_file_is_read(file):
    path = file(
        format_tsv(make_sheet(Batch=[1, 2] * 4).rename(columns={"sample": "Sample", "group": "Genotype"}))
    )
    assert build_test_study(path, variable="Genotype", covariates=("Batch",)).design.factors == {
        "Batch": ["1", "2"] * 4
    }
    with pytest.raises(InputError, match=r"--variable.*'Genotype'") as raised:
        build_test_study(path)
    assert (raised.value.cause, raised.value.details["column"]) == (DesignCause.MISSING_COLUMN, "group")


def test_samples_of_other_levels_are_recorded_as_excluded():
    samples = make_sheet(age=[*AGES[:7], None]).assign(group=["control"] * 4 + ["treated"] * 3 + ["other"])
    study = build_test_study(samples, target="treated", numeric_covariates=("age",))
    assert study.design.samples == tuple(SAMPLES[:7])
    assert "'other'" in get_exclusion_reasons(study)["t4"]
    with pytest.raises(InputError) as raised:
        build_test_study(samples)
    assert raised.value.cause is DesignCause.TARGET_REQUIRED
    assert raised.value.details == {"levels": ["control", "other", "treated"]}


@pytest.mark.parametrize(
    "levels", [("-", "+"), ("0", "1"), ("NA", "EU"), ("aa", "AA"), ("BCR/ABL", "a 'b\"")]
)
def test_levels_are_text(levels, file):
    path = file(format_tsv(make_sheet().assign(group=np.repeat(levels, 4))))
    assert build_test_study(path, reference=levels[0]).design.levels == levels


@pytest.mark.parametrize("spelling", ["aligned/{}.bam", "C:\\runs\\{}.cram"])
def test_featurecounts_paths_match_sample_names(spelling):
    study = build_test_study(make_sheet(), make_log_values(samples=[*map(spelling.format, SAMPLES)]))
    assert np.array_equal(study.values, make_log_values())
    assert "Gave 8 samples the sheet's spelling" in study.notes[0]


def test_sample_names_match_case_insensitively():
    assert build_test_study(
        make_sheet(), make_log_values().rename(columns=str.upper)
    ).design.samples == tuple(SAMPLES)


@pytest.mark.parametrize(
    ("sheet_name", "matrix_name"), [("1-A", "X1.A"), ("1005", "01005"), ("ctrl_1", "ctrl_01")]
)
def test_unknown_sample_error_suggests_closest_name(sheet_name, matrix_name):
    with pytest.raises(InputError, match=matrix_name) as raised:
        build_test_study(
            make_sheet([sheet_name, *SAMPLES[1:]]), make_log_values(samples=[matrix_name, *SAMPLES[1:]])
        )
    assert raised.value.details == {"samples": [sheet_name], "suggestions": {sheet_name: matrix_name}}


@pytest.mark.parametrize(
    ("samples", "contrast", "cause", "details"),
    [
        (make_sheet(["c2", *SAMPLES[1:]]), {}, DesignCause.DUPLICATE_SAMPLE, {"samples": ["c2"]}),
        (make_sheet(["", *SAMPLES[1:]]), {}, DesignCause.UNNAMED_SAMPLE, {"rows": ["control"]}),
        (make_sheet([*"abcdefgh"]), {}, DesignCause.UNKNOWN_SAMPLE, {"samples": [*"abcdefgh"]}),
        (
            make_sheet(pair=SAMPLES[::-1]).rename(columns={"sample": "id"}),
            {},
            DesignCause.AMBIGUOUS_ID_COLUMN,
            {"columns": ["id", "pair"]},
        ),
        (make_sheet()[:0], {}, DesignCause.NO_SAMPLES, {}),
        (
            make_sheet(),
            {"reference": "contrl"},
            DesignCause.UNKNOWN_LEVEL,
            {"level": "contrl", "levels": ["control", "treated"]},
        ),
        (make_sheet(), {"target": "Treated"}, DesignCause.UNKNOWN_LEVEL, {"level": "Treated"}),
        (make_sheet().assign(group="control"), {}, DesignCause.SINGLE_LEVEL, {"levels": ["control"]}),
        (
            make_sheet().assign(group=["Control"] + ["control"] * 3 + ["treated"] * 4),
            {"target": "treated"},
            DesignCause.CASE_VARIANTS,
            {"level": "Control"},
        ),
        (
            make_sheet().assign(group=["NA", None] + ["control", "treated"] * 3),
            {},
            DesignCause.MISSING_VALUES,
            {"column": "group", "samples": ["c1", "c2"]},
        ),
        (
            make_sheet(batch=[*"ababab", "", "b"]),
            {"covariates": ("batch",)},
            DesignCause.MISSING_VALUES,
            {"column": "batch", "samples": ["t3"]},
        ),
        (
            make_sheet(batch=[*"Abababab"]),
            {"covariates": ("batch",)},
            DesignCause.CASE_VARIANTS,
            {"level": "a"},
        ),
        (
            make_sheet(batch=[*"aaaabbbb"]),
            {"covariates": ("batch",)},
            ModelCause.CONFOUNDED,
            {"covariates": ["batch"]},
        ),
        (
            make_sheet(),
            {"covariates": ("batch",)},
            DesignCause.MISSING_COLUMN,
            {"column": "batch", "header": ["sample", "group"]},
        ),
        (
            make_sheet(age=[np.inf, *AGES[1:]]),
            {"numeric_covariates": ("age",)},
            DesignCause.NON_FINITE_VALUE,
            {"sample": "c1"},
        ),
        (make_sheet()[3:], {}, ModelCause.GROUP_TOO_SMALL, {"level": "control", "size": 1}),
    ],
)
def test_invalid_sheet_reports_file_and_cause(samples, contrast, cause, details, file):
    with pytest.raises(InputError, match=r"input0\.dat") as raised:
        build_test_study(file(format_tsv(samples)), **contrast)
    assert raised.value.cause is cause
    assert {key: raised.value.details[key] for key in details} == details


def test_text_in_numeric_covariate_reports_its_cell(file):
    path = file(format_tsv(make_sheet(age=["old", *AGES[1:]])))
    with pytest.raises(InputError, match=r"input0\.dat.*'age'.*'c1'.*'old'"):
        build_test_study(path, numeric_covariates=("age",))


@pytest.mark.parametrize(
    ("samples", "contrast"),
    [(None, {}), (make_sheet(), {"target": "control"}), (make_sheet(), {"covariates": ("group",)})],
)
def test_options_without_valid_comparison_raise_usage_error(samples, contrast):
    with pytest.raises(UsageError):
        build_test_study(samples, **contrast)


@pytest.mark.parametrize("labels", [("treated", "control"), ("0", "1"), ("T", "C")])
def test_a_cls_file_follows_the_order_of_the_raw_matrix(labels, file):
    cls = file("8 2 1\r\n# treated control\r\n" + " ".join(np.repeat(labels, 4)) + "\r\n")
    matrix = make_log_values().assign(description="text").iloc[:, ::-1]
    for source in (matrix, file(serialise_expression(load_expression(matrix)))):
        assert build_test_study(cls, source).design.is_target.tolist() == TARGETS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("8 2 1\n# control treated\n1 1 1 1 0 0 0 0\n", "either order"),
        ("8 2 1\n# control treated\n0 0 0 1 1 1\n", "announces 8 samples"),
        ("6 2 1\n# control treated\n0 0 0 1 1 1\n", "has 6 labels, and .* has 8 samples"),
        ("#numeric\n#dose\n1 2 3 4 5 6 7 8\n", "a quantity"),
    ],
)
def test_ambiguous_or_inconsistent_cls_file_is_rejected(content, cause, file):
    with pytest.raises(InputError, match=cause):
        build_test_study(file(content))


def test_genes_without_residual_variance_are_excluded():
    samples = make_sheet(batch=[*"abababab"]).assign(group=["control"] * 3 + ["other"] + ["treated"] * 4)
    frame = make_log_values()
    frame.loc["1000"] = [5, 5, 5, 9, 5, 5, 5, 5]
    frame.loc["1037"] = [5.1, 6.3] * 4
    frame.loc["1074", SAMPLES[:4]] = 3  # constant in one group
    frame.loc["1111"] = frame.loc["1148"]
    study = build_test_study(samples, frame, target="treated", covariates=("batch",))
    assert study.genes == tuple(frame.index[2:])
    assert "compared samples" in get_exclusion_reasons(study)["1000"]
    assert "covariates" in get_exclusion_reasons(study)["1037"]


def test_gene_without_reads_in_compared_samples_is_excluded():
    frame = make_counts().join(
        make_counts()[::-1].set_axis(make_counts().index).iloc[:, :3].set_axis([*"xyz"], axis=1)
    )
    frame.loc["1000", SAMPLES] = 0
    samples = pd.concat([make_sheet(), pd.DataFrame({"sample": [*"xyz"], "group": "other"})])
    assert (
        "compared samples"
        in get_exclusion_reasons(build_test_study(samples, frame, target="treated"))["1000"]
    )


CONTRASTS = "id,variable,reference,target,blocking\nfirst,dose,0,10,\nsecond,group,NA,BCR/ABL,batch; sex\n"


def test_nf_core_contrasts_table_is_parsed(file):
    expected = [
        Contrast(id="first", variable="dose", reference="0", target="10"),
        Contrast(id="second", reference="NA", target="BCR/ABL", covariates=("batch", "sex")),
    ]
    frame = pd.read_csv(io.StringIO(CONTRASTS), keep_default_na=False)
    for source in (
        file(CONTRASTS),
        frame,
        file(format_tsv(frame, sep=";")),
        file(to_xlsx(frame.iloc[:, ::-1])),
    ):
        assert read_contrasts(source) == expected
    assert read_contrasts(frame[:1].drop(columns="blocking")) == expected[:1]
    assert read_contrasts(frame.assign(numeric_covariates="age"))[0].numeric_covariates == ("age",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONTRASTS.replace("blocking", "block"), {None: DesignCause.UNKNOWN_KEY}),
        (CONTRASTS.replace("target", "case"), {None: DesignCause.MISSING_COLUMN}),
        (CONTRASTS.replace("second", "first"), {None: DesignCause.DUPLICATE_CONTRAST}),
        (CONTRASTS.replace("0,10", ",10"), {"first": DesignCause.INCOMPLETE_CONTRAST}),
        (CONTRASTS.replace("0,10", "0,0"), {"first": DesignCause.IDENTICAL_LEVELS}),
        (CONTRASTS.partition("first")[0], {None: DesignCause.NO_CONTRASTS}),
    ],
)
def test_invalid_contrasts_table_reports_file_and_cause(content, cause, file):
    with pytest.raises(InputError, match=r"input0\.dat") as raised:
        read_contrasts(file(content))
    assert get_causes(raised.value) == cause
