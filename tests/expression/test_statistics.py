"""Tables of gene statistics, in each program's layout, give the statistic that generated them."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.statistics import load_statistics
from pathsource.io.causes import IoCause
from tests.expression.helpers import get_exclusion_reasons, make_sheet
from tests.expression.test_fuzzing import mutate_bytes

GENES = [f"GEN{index:03}" for index in range(200)]
RANDOM = np.random.default_rng(0)
Z = RANDOM.normal(0, 1.5, len(GENES))
ERROR = RANDOM.uniform(0.1, 0.4, len(GENES))
MEAN = RANDOM.uniform(4, 12, len(GENES))
LOG_FC = Z * ERROR
P = 2 * stats.norm.sf(np.abs(Z))
FDR = stats.false_discovery_control(P)

LAYOUTS = {
    "DESeq2": {
        "baseMean": 2**MEAN,
        "log2FoldChange": LOG_FC,
        "lfcSE": ERROR,
        "stat": Z,
        "pvalue": P,
        "padj": FDR,
    },
    "DESeq2 shrunken": {
        "baseMean": 2**MEAN,
        "log2FoldChange": LOG_FC,
        "lfcSE": ERROR,
        "pvalue": P,
        "padj": FDR,
    },
    "DESeq2 LRT": {
        "baseMean": 2**MEAN,
        "log2FoldChange": LOG_FC,
        "lfcSE": ERROR,
        "stat": Z**2,
        "pvalue": P,
        "padj": FDR,
    },
    "edgeR LRT": {"logFC": LOG_FC, "logCPM": MEAN, "LR": Z**2, "PValue": P, "FDR": FDR},
    "edgeR QL": {"logFC": LOG_FC, "logCPM": MEAN, "F": Z**2, "PValue": P, "FDR": FDR},
    "edgeR exact": {"logFC": LOG_FC, "logCPM": MEAN, "PValue": P, "FDR": FDR},
    "limma": {"logFC": LOG_FC, "CI.L": LOG_FC - 1, "CI.R": LOG_FC + 1, "AveExpr": MEAN, "t": Z, "P.Value": P}
    | {"adj.P.Val": FDR, "B": Z**2 - 5},
    "dream": {"logFC": LOG_FC, "AveExpr": MEAN, "t": 2 * Z, "P.Value": P, "adj.P.Val": FDR, "z.std": Z},
    "prefixed": {"KO_vs_WT log2FC": LOG_FC, "KO_vs_WT p-value": P, "KO_vs_WT padj": FDR},
    "Seurat": {"p_val": P, "avg_log2FC": LOG_FC, "pct.1": ERROR, "p_val_adj": FDR, "-log10(p-value)": MEAN},
    "unlogged": {"Fold change": 2**LOG_FC, "p-value": P},
}
P_2DF = stats.chi2.sf(Z**2 + ERROR, 2)
UNSIGNED_LAYOUTS = {
    "limma": {"groupB": LOG_FC, "groupC": ERROR, "AveExpr": MEAN, "F": Z**2, "P.Value": P_2DF},
    "edgeR": {"logFC.B": LOG_FC, "logFC.C": ERROR, "logCPM": MEAN, "LR": Z**2, "PValue": P_2DF},
    "DESeq2": LAYOUTS["DESeq2"] | {"stat": Z**2 + ERROR, "pvalue": P_2DF},
}
FORMATS = {
    "csv": lambda frame: frame.to_csv(),
    "write.table": lambda frame: frame.to_csv(sep="\t").removeprefix("\t"),
    "trailing tabs": lambda frame: frame.to_csv(sep="\t").removeprefix("\t").replace("\n", "\t\n"),
    "decimal commas": lambda frame: frame.to_csv(sep=";", decimal=","),
    "row numbers": lambda frame: frame.reset_index(names="gene_id").sample(frac=1, random_state=0).to_csv(),
    "unnamed IDs last": lambda frame: frame.assign(**{"": frame.index}).to_csv(index=False),
    "IDs last": lambda frame: frame.assign(chromosome="X", symbol=frame.index).to_csv(index=False),
}


def make_table(layout="DESeq2"):
    return pd.DataFrame(LAYOUTS[layout], GENES)


def format_rnk(metric, genes=GENES):
    return pd.Series(metric, genes).to_csv(sep="\t", header=False)


def load(source, **options):
    return load_statistics(source, MatrixOptions(**options))


def get_cause(function, *arguments):
    with pytest.raises(InputError) as raised:
        function(*arguments)
    return raised.value.cause


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("file_format", [None, *FORMATS])
def test_every_layout_gives_the_generating_statistic(layout, file_format, file):
    table = load(file(FORMATS[file_format](make_table(layout))) if file_format else make_table(layout))
    assert (table.genes, table.is_signed, table.is_rank_based) == (tuple(GENES), True, False)
    np.testing.assert_allclose([table.t, table.log_fc, table.p_value], [Z, LOG_FC, P], rtol=1e-6)


@pytest.mark.parametrize("layout", ["DESeq2", "DESeq2 shrunken"])
@pytest.mark.parametrize("title", ["", "Results of my study\n\n"])
def test_galaxy_table_keeps_its_first_row(layout, title, file):
    table = load(file(title + make_table(layout).to_csv(sep="\t", header=False)))
    np.testing.assert_allclose([table.t, table.mean], [Z, MEAN], rtol=1e-6)
    assert table.processing["statistics_program"] == "DESeq2"


@pytest.mark.parametrize("layout", UNSIGNED_LAYOUTS)
def test_several_degrees_of_freedom_give_no_sign(layout):
    table = load(pd.DataFrame(UNSIGNED_LAYOUTS[layout], GENES))
    assert not table.is_signed
    assert np.isnan(table.log_fc).all()
    np.testing.assert_allclose(table.t, stats.norm.isf(P_2DF / 2))


@pytest.mark.parametrize("metric", [Z, 1e6 * Z**3, -np.sign(Z) * np.log10(P), 2 ** (Z / 3)])
@pytest.mark.parametrize("title", ["", "# gene\tscore\n", "gene\tscore\n", "My ranked list\n"])
def test_rnk_is_invariant_to_the_scale_of_its_metric(metric, title, file):
    table = load(file(title + format_rnk(metric)))
    expected = np.sign(Z) * stats.halfnorm.ppf((stats.rankdata(np.abs(Z)) - 0.5) / len(Z))
    np.testing.assert_allclose(table.t, expected)
    assert table.is_rank_based
    assert np.isnan(table.p_value).all()


def test_infinite_and_tied_metrics_get_finite_tied_scores():
    t = load(pd.Series([np.inf, np.inf, -np.inf, 0, *Z[4:].round(1)], GENES)).t
    assert t[0] == t[1] == -t[2] == np.abs(t).max() < 4
    assert t[3] == 0


def test_zero_p_values_lead_in_the_order_of_fold_changes():
    frame = make_table("edgeR exact")
    frame.loc[GENES[:2], ["logFC", "PValue"]] = [[3, 0], [-4, 0]]
    t = load(frame).t
    assert np.inf > -t[1] > t[0] > np.abs(t[2:]).max()


def test_weak_and_untested_genes_are_excluded():
    frame = make_table()
    frame.loc["GEN000", "baseMean"] = 0.5
    frame.loc["GEN001", "pvalue"] = frame.loc["GEN002", "padj"] = np.nan
    table = load(frame)
    assert set(get_exclusion_reasons(table)) == {"GEN000", "GEN001"}
    np.testing.assert_allclose(table.t, Z[2:])


def test_id_map_keeps_the_most_expressed_row():
    id_map = pd.DataFrame({"from": GENES, "to": [f"T{index // 2:03}" for index in range(len(GENES))]})
    table = load(make_table(), id_map=id_map)
    rows = MEAN.reshape(-1, 2).argmax(axis=1) + np.arange(0, len(GENES), 2)
    assert table.input_ids == tuple(GENES[row] for row in rows)
    np.testing.assert_allclose(table.t, Z[rows])


def test_repeated_genes_keep_the_null_distribution_in_any_row_order():
    genes = [f"GEN{index // 5}" for index in range(5000)]
    frame = pd.DataFrame({"t": np.random.default_rng(1).normal(size=len(genes))}, genes)
    t = load(frame).t
    assert stats.kstest(t, "norm").pvalue > 0.001
    assert np.array_equal(load(frame[::-1]).t, t)


@pytest.mark.parametrize("is_kept", [P < 0.05, FDR < 0.4, np.abs(LOG_FC) > 0.3, Z > 0, Z < 0])
def test_filtered_table_is_refused(is_kept):
    assert get_cause(load, make_table()[is_kept]) == ReaderCause.TRUNCATED_STATISTICS


def test_filtered_or_unsigned_rnk_is_refused():
    assert get_cause(load, pd.Series(Z, GENES)[P < 0.05]) == ReaderCause.TRUNCATED_STATISTICS
    for metric in (np.abs(Z), -np.log10(P), stats.rankdata(Z)):
        assert get_cause(load, pd.Series(metric, GENES)) == ReaderCause.UNSIGNED_METRIC


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (make_table()[:10], ReaderCause.TOO_FEW_STATISTICS),
        (make_table().assign(stat=-Z), ReaderCause.SIGN_CONFLICT),
        (make_table().assign(pvalue=-np.log10(P)), ReaderCause.INVALID_P_VALUE),
        (make_table().assign(other_pvalue=P), ReaderCause.AMBIGUOUS_STATISTIC_COLUMNS),
        (pd.concat([make_table().assign(kind=kind) for kind in "TB"]), ReaderCause.MULTIPLE_CONTRASTS),
        (make_table().reset_index(drop=True), ExpressionCause.NO_GENE_IDS),
        (pd.DataFrame({"s1": Z, "s2": MEAN}, GENES), ReaderCause.NO_STATISTIC_COLUMN),
    ],
)
def test_invalid_table_is_refused_with_its_cause(frame, cause):
    assert get_cause(load, frame) == cause


@pytest.mark.parametrize("cell", ["about 9.26", "\uff19\uff0e\uff12"])
def test_text_in_the_first_row_is_not_taken_for_a_header(cell, file):
    assert get_cause(load, file(f"GENX\t{cell}\n" + format_rnk(Z))) == IoCause.NOT_A_NUMBER


@pytest.mark.parametrize("sheet", [None, make_sheet(), pd.DataFrame({"sample": ["t", "B"]})])
def test_statistics_are_refused_as_a_matrix(sheet, file):
    frames = [pd.DataFrame(columns, GENES) for columns in (*LAYOUTS.values(), UNSIGNED_LAYOUTS["limma"])]
    for source in (*frames, file(make_table().to_csv(sep="\t", header=False)), file(format_rnk(Z))):
        assert get_cause(load_expression, source, sheet) == ReaderCause.STATISTICS_AS_EXPRESSION


def test_statistics_beside_samples_are_annotations():
    samples = {f"s{index}": MEAN + RANDOM.normal(0, 0.3, len(GENES)) for index in range(4)}
    assert load_expression(make_table("limma").assign(**samples)).samples == tuple(samples)
    lettered = pd.DataFrame(dict(zip("ABCF", samples.values(), strict=True)) | {"pvalue": P}, GENES)
    assert load_expression(lettered).samples == tuple("ABCF")
    neurons = pd.DataFrame(samples, GENES).add_prefix("Pvalb_")
    assert load_expression(neurons).samples == tuple(neurons)


FUZZ_SEEDS = {
    "DESeq2": make_table()[:40].to_csv(float_format="%.3g"),
    "Galaxy": make_table()[:40].to_csv(sep="\t", header=False, float_format="%.3g"),
    "edgeR": make_table("edgeR LRT")[:40].to_csv(float_format="%.3g"),
    "limma F": pd.DataFrame(UNSIGNED_LAYOUTS["limma"], GENES)[:40].to_csv(float_format="%.3g"),
    "rnk": format_rnk(Z[:40].round(2), GENES[:40]),
}


@pytest.mark.parametrize("seed", FUZZ_SEEDS)
def test_mutated_table_is_valid_or_rejected(seed, file):
    path = file(FUZZ_SEEDS[seed])
    assert len(load(path).genes) == 40
    rng = random.Random(seed)
    for _ in range(int(os.environ.get("PATHSOURCE_FUZZ_ROUNDS", "40"))):
        path.write_bytes(mutate_bytes(FUZZ_SEEDS[seed].encode(), rng))
        try:
            table = load(path)
        except InputError as error:
            assert path.name in str(error)
            continue
        assert table.genes == tuple(sorted(set(table.genes)))
        assert table.t.shape == table.mean.shape == (len(table.genes),)
        assert np.isfinite(table.t).all()
