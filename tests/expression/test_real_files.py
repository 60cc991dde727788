"""Reading of files that other programs wrote."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.design.contrast_files import read_contrasts
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from tests.expression import test_count_files
from tests.expression.helpers import assert_same_expression, make_graph

GENE_INFO = "data/id-maps/Homo_sapiens.gene_info.kegg_genes.gz"
NF_CORE = "nfcore_differentialabundance/SRP254919"


def compute_log_fold_change(study, gene):
    values = study.values[study.rows[gene]]
    return values[study.design.is_target].mean() - values[~study.design.is_target].mean()


@pytest.mark.parametrize(
    ("matrix", "samples", "kind", "shape"),
    [
        ("csv/GSE37704_featurecounts.csv", "csv/GSE37704_metadata.csv", "counts", (300, 6)),
        ("featurecounts/counts.txt", None, "counts", (20, 8)),
        ("galaxy/deseq2_normalized_readcounts.tab", None, "linear", (6, 7)),
        ("galaxy/limma-voom_normcounts_anno.tsv", "galaxy/factorinfo.txt", "log", (6, 6)),
        ("geo/GSE42872_series_matrix.txt.gz", None, "log", (33_297, 6)),
        (
            f"{NF_CORE}.salmon.merged.gene_counts.top1000cov.tsv",
            f"{NF_CORE}.samplesheet.csv",
            "counts",
            (1000, 6),
        ),
        ("nfcore_rnaseq/salmon.merged.gene_counts.tsv", None, "counts", (300, 19)),
        ("r_write_table/Mov10_full_counts.txt", "r_write_table/Mov10_full_meta.txt", "counts", (300, 8)),
        ("r_write_table/header_one_short_norm_counts.txt", None, "log", (40, 10)),
    ],
)
def test_every_row_is_retained_or_has_exclusion(matrix, samples, kind, shape, shared):
    directory = shared / "data/user-files"
    actual = load_expression(directory / matrix)
    assert (actual.kind, (len(actual.genes) + len(actual.left_out), len(actual.samples))) == (kind, shape)
    if samples:
        assert np.array_equal(load_expression(directory / matrix, directory / samples).values, actual.values)


def test_series_matrix_without_values_is_rejected(shared):
    with pytest.raises(InputError, match="series matrix has no values"):
        load_expression(shared / "data/user-files/geo/GSE172114_series_matrix.txt.gz")


def test_nf_core_matrix_sheet_and_contrasts_are_read(shared):
    stem = shared / "data/user-files" / NF_CORE
    expression = load_expression(
        f"{stem}.salmon.merged.gene_counts.top1000cov.tsv", f"{stem}.samplesheet.csv"
    )
    contrasts = read_contrasts(f"{stem}.contrasts.csv")
    designs = [build_study(expression, contrast, [make_graph(["Rho"])]).design for contrast in contrasts]
    assert [(design.sizes, design.covariates) for design in designs] == [
        ((3, 3), []),
        ((3, 3), ["sample_number"]),
    ]

    plain, paired = read_contrasts(f"{stem}_dream.contrasts.yaml")
    assert plain == contrasts[0]
    actual = build_study(expression, paired, [make_graph(["Rho"])]).design
    assert (actual.groups, actual.levels, actual.factors) == (
        designs[1].groups,
        designs[1].levels,
        designs[1].factors,
    )


@pytest.mark.parametrize(
    ("name", "contrast", "gene", "low", "high"),
    [
        ("airway_counts_paired", Contrast(reference="control", covariates=("cell_line",)), "1843", 2.8, 3),
        ("gse37704_hoxa1_kd_counts", Contrast(reference="control_sirna"), "891", -np.inf, -1),  # cyclin B1
    ],
)
def test_ensembl_counts_give_known_fold_change(name, contrast, gene, low, high, shared):
    directory = shared / "data/studies" / name
    expression = load_expression(
        directory / "expression.tsv.gz", directory / "samples.tsv", shared / GENE_INFO
    )
    assert low < compute_log_fold_change(build_study(expression, contrast, [make_graph([gene])]), gene) < high


def test_symbol_ids_match_graph_genes(shared):
    directory = shared / "data/studies/nci60_p53"
    expression = load_expression(directory / "expression.tsv.gz", directory / "samples.tsv", values="log")
    study = build_study(expression, Contrast(reference="WT"), [make_graph(["1026"], symbols=["CDKN1A"])])
    row = pd.read_table(directory / "expression.tsv.gz", index_col=0).loc["CDKN1A"]
    assert compute_log_fold_change(study, "1026") == pytest.approx(
        row.filter(like="MUT").mean() - row.filter(like="WT").mean()
    )


def test_gct_with_cls_and_probe_map_gives_known_markers(shared):
    directory = shared / "data/user-files/gsea"
    probes = shared / "data/id-maps/hgu95av2_probe_to_entrez.tsv"
    expression = load_expression(directory / "Leukemia_hgu95av2.gct.gz", directory / "Leukemia.cls", probes)
    study = build_study(expression, Contrast(reference="ALL"), [make_graph(["1791", "4353"])])
    assert expression.kind == "linear"
    assert study.design.is_target.tolist() == [name.startswith("AML") for name in study.design.samples]
    assert (
        compute_log_fold_change(study, "1791") < -1 < 1 < compute_log_fold_change(study, "4353")
    )  # DNTT is lymphoid, and MPO myeloid


@pytest.fixture(scope="module")
def hoxa1(shared):
    directory = shared / "data/studies/gse37704_hoxa1_kd_counts"
    matrix = pd.read_table(directory / "expression.tsv.gz", index_col=0)
    samples = pd.read_table(directory / "samples.tsv")
    return (
        matrix[samples["sample"]],
        samples,
        load_expression(directory / "expression.tsv.gz", directory / "samples.tsv"),
    )


@pytest.mark.parametrize("program", test_count_files.PROGRAMS)
def test_hoxa1_count_files_match_matrix(program, hoxa1, tmp_path):
    matrix, samples, expected = hoxa1
    test_count_files.write_count_files(tmp_path, *test_count_files.PROGRAMS[program], matrix)
    id_map = test_count_files.make_transcript_map(matrix.index) if program in ("salmon", "kallisto") else None
    assert_same_expression(load_expression(tmp_path, samples, id_map), expected)


def test_hoxa1_anndata_matches_matrix(hoxa1, tmp_path):
    from tests.expression import test_anndata  # the rest of this file runs without the extra

    matrix, samples, expected = hoxa1
    assert_same_expression(
        load_expression(
            test_anndata.write_anndata(test_anndata.make_bulk_anndata(matrix, samples), tmp_path)
        ),
        expected,
    )
    cells = test_anndata.write_anndata(
        test_anndata.make_single_cell_anndata(matrix, samples, cells_per_type=3), tmp_path
    )
    sums = load_expression(cells, pseudobulk="sample", subset="kind=T cell", min_cells=3)
    assert_same_expression(sums, expected)
