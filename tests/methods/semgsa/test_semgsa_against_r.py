import numpy as np
import pytest

import pathsource
from tests.studies import get_leukemia_arguments, get_small_study_arguments, read_tsv

SEMGRAPH_OPTIONS = {"test": "semgraph", "min_genes": 2}


def assert_equal_t(result, file):
    expected = read_tsv(file, "gene_id")
    merged = expected.merge(result["genes"], on=["pathway_id", "gene_id"], suffixes=("_r", ""))
    assert len(merged) == len(expected)
    np.testing.assert_allclose(merged["t"], merged["t_r"], atol=1e-3, rtol=0)


@pytest.mark.parametrize("suffix", ["", "_20_samples"])
def test_estimates_and_t_match_r_on_the_small_study(small, suffix):
    study = get_small_study_arguments(small)
    if suffix:  # too few samples for 30 genes, so the correlations are shrunk
        sheet = read_tsv(study["samples"])
        study["samples"] = sheet[(sheet["sample"] <= "s10") | (sheet["sample"] >= "s39")]
    result = pathsource.sem_gsa(**study, **SEMGRAPH_OPTIONS)
    assert_equal_t(result, small / f"semgsa_genes{suffix}.tsv")

    estimates = {}
    for row in result["edges"].itertuples():
        if row.kind in ("group", "path"):
            estimates[row.pathway_id, row.target, "~", row.source] = row.estimate
        else:
            estimates[row.pathway_id, row.target, "~~", row.source] = row.estimate
            estimates[row.pathway_id, row.source, "~~", row.target] = row.estimate
    expected = read_tsv(small / f"semgsa_estimates{suffix}.tsv").query("lhs != 'group'")
    actual = [estimates[tuple(key)] for key in expected[["pathway_id", "lhs", "op", "rhs"]].to_numpy()]
    np.testing.assert_allclose(actual, expected["est"], atol=1e-5, rtol=0)
    assert result["edges"]["pathway_id"].isin(expected["pathway_id"]).sum() == len(expected)


def test_pathway_results_match_r_on_the_small_study(small):
    result = pathsource.sem_gsa(**get_small_study_arguments(small), **SEMGRAPH_OPTIONS)
    merged = read_tsv(small / "semgsa_pathways.tsv").merge(result["pathways"], on="pathway_id")
    assert len(merged) == 5
    assert list(merged["perturbation"]) == list(merged["pert"])
    assert list(merged["n_genes"]) == list(merged["No.nodes"])
    np.testing.assert_allclose(np.log10(merged["p_value"]), np.log10(merged["PVAL"]), atol=0.3, rtol=0.2)


def test_results_match_r_on_the_published_leukemia_pathways(shared):
    directory = shared / "reference" / "semgsa"
    result = pathsource.sem_gsa(
        **get_leukemia_arguments(shared, directory / "graphs.zip"), values="log", **SEMGRAPH_OPTIONS
    )
    assert_equal_t(result, directory / "all_leukemia_genes.tsv")
    merged = read_tsv(directory / "all_leukemia_pathways.tsv").merge(result["pathways"], on="pathway_id")
    assert merged["p_value"].notna().sum() == 225
    assert merged["p_value"].corr(merged["PVAL"], method="spearman") > 0.99
    assert (merged["perturbation"].fillna("NA") == merged["pert"]).sum() >= 220
