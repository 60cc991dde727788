import numpy as np
import pytest

import pathsource
from tests.studies import get_leukemia_arguments, get_small_study_arguments, read_tsv


def parse_gene_set(text):
    return frozenset(filter(None, text.split(",")))


def merge_with_r_components(result, file):
    """Join the `components` of `result` with R's in `file`, whose columns get the suffix `_r`."""
    actual = result["components"]
    expected = read_tsv(file, "clique", "separator")
    for column in "clique", "separator":
        actual[column] = actual[column].map(frozenset)
        expected[column] = expected[column].map(parse_gene_set)
    merged = expected.merge(actual, on=["pathway_id", "clique", "separator"], suffixes=("_r", ""))
    assert len(merged) == len(expected)
    return merged


def find_matching_primary_sets(result, file):
    primary = result["genes"].query("role == 'primary'")
    return {
        row.pathway_id
        for row in read_tsv(file, "primary").itertuples()
        if parse_gene_set(row.primary) == set(primary["gene_id"][primary["pathway_id"] == row.pathway_id])
    }


def test_ridge_matches_r_on_the_small_study(small):
    result = pathsource.source_set(**get_small_study_arguments(small), covariance="ridge")
    merged = merge_with_r_components(result, small / "sourceset_ridge_components.tsv")
    np.testing.assert_allclose(merged["llr"], merged["llr_r"], atol=1e-6, rtol=0)
    np.testing.assert_allclose(merged["p_value"], merged["p_value_r"], atol=0.07)
    assert find_matching_primary_sets(result, small / "sourceset_ridge_pathways.tsv") == {
        "acyclic",
        "repressed",
        "wide",
    }


def test_asymptotic_p_values_match_r_on_the_small_study(small):
    result = pathsource.source_set(**get_small_study_arguments(small), covariance="mle", asymptotic=True)
    merged = merge_with_r_components(result, small / "sourceset_asymptotic_components.tsv")
    np.testing.assert_allclose(merged["llr"], merged["llr_r"], atol=1e-6, rtol=0)
    np.testing.assert_allclose(merged["p_value"], merged["p_value_r"], rtol=1e-4)
    assert "repressed" in find_matching_primary_sets(result, small / "sourceset_asymptotic_pathways.tsv")


def test_ridge_matches_r_on_the_published_leukemia_pathways(shared):
    directory = shared / "reference" / "sourceset"
    result = pathsource.source_set(
        **get_leukemia_arguments(shared, directory / "graphs.zip"), values="log", covariance="ridge"
    )
    merged = merge_with_r_components(result, directory / "all_leukemia_components.tsv")
    np.testing.assert_allclose(merged["llr"], merged["llr_r"], atol=1e-6, rtol=0)
    assert len(find_matching_primary_sets(result, directory / "all_leukemia_pathways.tsv")) >= 6


def test_current_kegg_identifies_bcr_and_abl1_in_a_significant_pathway(shared):
    study = get_leukemia_arguments(shared, pathsource.kegg_to_graph(shared / "data" / "kgml" / "hsa.zip"))
    genes = pathsource.source_set(**study, pathway="hsa05220")["genes"]
    assert set(genes["gene_id"][genes["role"] == "primary"]) == {"25", "613"}
    assert set(genes["gene_id"][genes["is_core"].eq(True)]) == {"25", "613"}
    pathways = pathsource.sem_gsa(**study)["pathways"].set_index("pathway_id")
    assert pathways.loc["hsa05220", "p_adjusted"] < 0.05
    assert pathways.loc["hsa05220", "p_adjusted"] == pytest.approx(
        pathways.loc["hsa05220", "p_value"] * (pathways["status"] == "ok").sum()
    )
