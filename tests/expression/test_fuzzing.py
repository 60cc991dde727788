"""A mutated file gives either a valid study or an error that names the file."""

import os
import random

import numpy as np
import pytest

from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.design.contrast_files import read_contrasts
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.study_builder import build_study
from tests.design import test_sheets
from tests.expression import test_count_files, test_matrix_forms
from tests.expression.helpers import ENSEMBL, format_tsv, make_counts, make_graph, make_log_values, make_sheet
from tests.identifiers import test_genes

ROUNDS = int(os.environ.get("PATHSOURCE_FUZZ_ROUNDS", "40"))
FRAGMENTS = [
    *(bytes([byte]) for byte in b'\t\n\r ,;"#.-e0\x00\xff'),
    b"NA",
    b"1e999",
    "é²٣".encode(),
    b"9" * 400,
]
SHEET = make_sheet(batch=test_sheets.BATCHES, age=test_sheets.AGES)
MATRIX_FORMATS = (
    "tsv",
    "decimal commas",
    "aligned",
    "utf-16",
    "gzip",
    "parquet",
    "xlsx",
    "gct 1.3",
    "series matrix",
)
SEEDS = {
    **{
        file_format: ("expression", test_matrix_forms.FORMATS[file_format](make_log_values(ENSEMBL)))
        for file_format in MATRIX_FORMATS
    },
    "counts": ("expression", test_matrix_forms.format_feature_counts(make_counts(ENSEMBL))),
    "samples in rows": ("expression", make_counts(ENSEMBL).T.to_csv()),
    "prepared": ("expression", serialise_expression(load_expression(make_counts(ENSEMBL)[:3]))),
    "sheet": ("samples", format_tsv(SHEET, sep=",")),
    "cls": ("samples", "8 2 1\n# control treated\n0 0 0 0 1 1 1 1\n"),
    "map": ("id_map", format_tsv(test_genes.MAP)),
    "gene_info": ("id_map", test_genes.GENE_INFO),
    "contrasts": ("contrasts", test_sheets.CONTRASTS),
}


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, min(len(data), rng.choice([60, len(data)])))
        end = start + rng.choice([0, 1, 1, 8, 200, len(data)] if rng.random() < 0.5 else [1])
        replacement = rng.choice([*FRAGMENTS, b"", b"", data[start:end] * 2, rng.randbytes(1)])
        data = data[:start] + replacement + data[end:]
    return data


def assert_valid_input(role, inputs):
    if role == "contrasts":
        assert all(
            contrast.id and contrast.reference != contrast.target for contrast in read_contrasts(inputs[role])
        )
        return
    expression = load_expression(**inputs)
    numeric = ("age",) if len(expression.sheet.header) > 2 else ()
    study = build_study(expression, Contrast(reference="control", numeric_covariates=numeric), [make_graph()])
    assert study.genes == tuple(sorted(set(study.genes)))
    assert study.values.shape == (len(study.genes), len(study.design.samples))
    assert np.isfinite(study.values).all()
    assert np.ptp(study.values, axis=1).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_mutated_file_is_valid_or_rejected(seed, file):
    role, content = SEEDS[seed]
    valid_inputs = {
        "expression": format_tsv(make_log_values(ENSEMBL)),
        "samples": format_tsv(SHEET),
        "id_map": format_tsv(test_genes.MAP),
    }
    inputs = {name: file(text) for name, text in (valid_inputs | {role: content}).items()}
    original = inputs[role].read_bytes()
    rng = random.Random(seed)
    assert_valid_input(role, inputs)
    for _ in range(ROUNDS):
        inputs[role].write_bytes(mutate_bytes(original, rng))
        try:
            assert_valid_input(role, inputs)
        except InputError as error:
            assert ".dat" in str(error)


@pytest.mark.parametrize("program", ["HTSeq", "featureCounts", "STAR, reverse", "RSEM"])
def test_mutated_count_file_is_valid_or_rejected(program, tmp_path):
    path = test_count_files.write_count_files(tmp_path / "in.dat", *test_count_files.PROGRAMS[program])[0]
    original = path.read_bytes()
    rng = random.Random(program)
    for _ in range(ROUNDS // 4):
        path.write_bytes(mutate_bytes(original, rng))
        try:
            assert_valid_input(
                "expression", {"expression": path.parent, "samples": SHEET, "id_map": test_genes.MAP}
            )
        except InputError as error:
            assert ".dat" in str(error)
