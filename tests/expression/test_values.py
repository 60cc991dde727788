"""Preprocessing of values, and the round trip through a prepared file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.core.errors import InputError, UsageError
from pathsource.core.options import Contrast
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.preprocessing.normalisation import compute_tmm_factors
from pathsource.expression.study_builder import build_study
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    assert_same_expression,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_graph,
    make_log_values,
    make_sheet,
)

EDGER = Path(__file__).parent / "edger"
CONTRAST = Contrast(reference="control")


def make_linear_values():
    return 2 ** make_log_values()


def test_tmm_factors_match_edger():
    counts = pd.read_table(EDGER / "counts.tsv", index_col=0).astype(float)
    cases = {
        "all": counts,
        "expressed": counts[(counts >= 10).sum(axis=1) >= 2],
        "sparse": counts * (counts >= 150),
    }
    for case, expected in pd.read_table(EDGER / "factors.tsv").items():
        np.testing.assert_allclose(compute_tmm_factors(cases[case].to_numpy().T), expected, rtol=1e-9)


def test_log_cpm_matches_edger():
    actual = load_expression(EDGER / "counts.tsv")
    expected = pd.read_table(EDGER / "log_cpm.tsv")
    assert actual.genes == tuple(expected.index)
    np.testing.assert_allclose(actual.values, expected, atol=1e-8)
    assert actual.kind == "counts"
    assert "too few reads" in get_exclusion_reasons(actual)["g005"]
    assert len(actual.genes) + len(actual.left_out) == 120


def test_value_type_is_detected_unless_specified():
    salmon = make_counts().astype(float)
    salmon.iloc[::3] += 0.417
    kinds = [
        load_expression(matrix).kind
        for matrix in (salmon, make_linear_values(), make_log_values(), make_log_values() - 7)
    ]
    assert kinds == ["counts", "linear", "log", "log"]
    assert load_expression(make_counts(), values="log").to_frame().equals(make_counts().astype(float))
    assert load_expression(make_linear_values(), values="counts").kind == "counts"
    with pytest.raises(UsageError, match="`values` must be one of"):
        pathsource.prepare_expression(make_counts(), values="tpm")


def test_linear_value_normalisation_is_scale_equivariant():
    frame = make_linear_values()
    sizes = frame.sum() * compute_tmm_factors(frame.to_numpy().T)
    actual = load_expression(frame)
    np.testing.assert_allclose(
        actual.values, np.log2(frame * sizes.mean() / sizes + actual.scale.pseudocount)
    )
    assert actual.scale.pseudocount < frame.min().min() / 5
    np.testing.assert_allclose(load_expression(frame / 1024, values="linear").values, actual.values - 10)


def test_negative_linear_values_are_clipped_to_zero():
    frame = make_linear_values()
    frame.iloc[0, :3] = -40
    actual = load_expression(frame)
    assert "Raised 3 negative values to 0." in actual.notes
    assert_same_expression(actual, load_expression(frame.clip(lower=0)))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (make_counts() - 500, ExpressionCause.NEGATIVE_COUNT),
        (make_counts() % 5, ExpressionCause.NO_EXPRESSED_GENES),
        (make_counts().assign(t1=0), ExpressionCause.ALL_ZERO_SAMPLE),
    ],
)
def test_invalid_counts_are_rejected(frame, cause):
    with pytest.raises(InputError) as raised:
        load_expression(frame, values="counts")
    assert raised.value.cause == cause
    if cause == ExpressionCause.ALL_ZERO_SAMPLE:
        assert raised.value.details["samples"] == ["t1"]


def test_counts_of_one_gene_are_summed():
    counts = make_counts()
    part = counts[:2] // 3
    actual = load_expression(pd.concat([part, counts[2:], counts[:2] - part]))
    assert_same_expression(actual, load_expression(counts))
    assert any("2 genes had several rows (4 in all), which were summed" in note for note in actual.notes)


def test_log_values_of_one_gene_are_averaged():
    frame = make_log_values(["7", "8", "7", "7.0"])
    np.testing.assert_allclose(load_expression(frame).values[0], frame.iloc[[0, 2, 3]].mean())


@pytest.mark.parametrize("kind", ["counts", "linear", "log"])
def test_duplicate_row_order_does_not_affect_values(kind):
    frame = make_linear_values().set_axis(GENES[:6] * 4)
    for seed in range(3):
        shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        assert_same_expression(load_expression(shuffled, values=kind), load_expression(frame, values=kind))


@pytest.mark.parametrize("make_values", [make_counts, make_linear_values, make_log_values])
def test_constant_gene_is_excluded(make_values):
    frame = make_values()
    frame.loc["1037"] = 20
    actual = load_expression(frame)
    assert (get_exclusion_reasons(actual), "1037" in actual.genes) == ({"1037": "constant"}, False)


def test_htseq_and_star_summary_rows_are_excluded():
    extra = pd.DataFrame(10**7, ["__no_feature", "N_unmapped"], SAMPLES)
    assert_same_expression(load_expression(pd.concat([make_counts(), extra])), load_expression(make_counts()))


def test_samples_absent_from_sheet_do_not_affect_normalisation():
    actual = load_expression(make_counts().assign(other=make_counts()["c1"] * 9, broken=np.nan), make_sheet())
    assert_same_expression(actual, load_expression(make_counts()))
    assert get_exclusion_reasons(actual) == dict.fromkeys(["other", "broken"], "not in the sample sheet")


@pytest.mark.parametrize("make_values", [make_counts, make_linear_values, make_log_values])
@pytest.mark.parametrize("when", ["before", "after", "twice"])
def test_prepared_file_reproduces_raw_study(make_values, when, file):
    frame = make_values().set_axis(ENSEMBL).assign(gene_name=[f"S{gene}" for gene in GENES])
    id_map = file(format_tsv(pd.DataFrame({"from": ENSEMBL[2:], "to": GENES[:1:-1]})))
    raw = build_study(load_expression(frame, make_sheet(), id_map), CONTRAST, [make_graph()])
    prepared = file(
        serialise_expression(load_expression(frame, make_sheet(), None if when == "after" else id_map))
    )
    reloaded = load_expression(prepared, make_sheet(), None if when == "before" else id_map, values="counts")
    actual = build_study(reloaded, CONTRAST, [make_graph()])
    assert_same_expression(actual, raw)
    assert (actual.symbols, actual.left_out, actual.notes) == (raw.symbols, raw.left_out, raw.notes)
    assert actual.checksums == raw.checksums


def test_prepared_file_skips_type_and_column_detection(file):
    names = ["length", *SAMPLES[1:]]  # neither whole values nor this name may mislead a second reading
    first = load_expression(make_counts().set_axis(names, axis=1), make_sheet(names), values="log")
    assert_same_expression(load_expression(file(serialise_expression(first))), first)


def test_checksums_depend_on_input_and_value_type():
    changed = make_counts()
    changed.iloc[0, 0] += 1
    first, same, other = (
        load_expression(matrix, make_sheet()).checksums for matrix in (make_counts(), make_counts(), changed)
    )
    assert first == same
    assert first["expression"] != other["expression"]
    assert first != load_expression(make_counts(), make_sheet(), values="linear").checksums


def test_command_writes_log_values_and_logs_summary(cli, file, tmp_path):
    out = tmp_path / "expression.parquet"
    for _ in range(2):
        stderr = cli("prepare-expression", "--expression", file(format_tsv(make_counts())), "--out", out).err
    assert "taken as counts" in stderr
    assert "24 genes in 8 samples" in stderr
    assert pd.read_parquet(out).set_index("gene_id").equals(load_expression(make_counts()).to_frame())


def test_command_does_not_overwrite_foreign_file(cli, file):
    path = file(content := make_counts().to_parquet())
    stderr = cli(
        "prepare-expression", "--expression", file(format_tsv(make_counts())), "--out", path, code=1
    ).err
    assert "not as pathsource wrote it" in stderr
    assert path.read_bytes() == content
