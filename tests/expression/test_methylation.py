"""Conversion of beta values, and aggregation of CpG sites by gene."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pathsource
from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.preprocessing.principal_components import compute_first_component
from pathsource.expression.study_builder import build_study
from tests.expression.helpers import assert_same_expression, make_graph
from tests.expression.libraries import make_two_group_sheet

SITES_PER_GENE = 4


def simulate_m_values(gene_count=30, sample_count=12, seed=0):
    """Return bimodal M-values, correlated within each gene, and the map from sites to genes."""
    rng = np.random.default_rng(seed)
    genes = np.repeat(np.arange(gene_count), SITES_PER_GENE)
    values = rng.choice([-3.5, 0, 3.5], (len(genes), 1)) + rng.normal(0, 0.4, (len(genes), sample_count))
    values += rng.normal(0, 0.3, (gene_count, sample_count))[genes]
    sites = pd.Index([f"cg{index:08}" for index in range(len(genes))], name="id")
    frame = pd.DataFrame(values, sites, [f"s{index:02}" for index in range(sample_count)])
    return frame, pd.DataFrame({"from": sites, "to": [f"G{gene:04}" for gene in genes]})


def to_betas(m_values):
    return expit(m_values * np.log(2))


@pytest.mark.parametrize("values", ["auto", "methylation"])
@pytest.mark.parametrize("transform", [to_betas, lambda x: 100 * to_betas(x), lambda x: x])
def test_every_unit_becomes_m_values(transform, values):
    m_values, _ = simulate_m_values()
    actual = load_expression(transform(m_values), values=values)
    assert actual.kind == "methylation"
    np.testing.assert_allclose(actual.values, m_values, atol=1e-9)


def test_betas_without_site_ids_are_ambiguous():
    betas = to_betas(simulate_m_values()[0]).rename(index=lambda site: f"chr1_{site[2:]}")
    with pytest.raises(InputError) as raised:
        load_expression(betas)
    assert raised.value.cause == ExpressionCause.AMBIGUOUS_VALUE_TYPE
    assert "methylation" in raised.value.details["candidates"]
    assert np.isfinite(load_expression(betas.round(1), values="methylation").values).all()


@pytest.mark.parametrize("site_count", [2, 5, 40])
def test_first_component_matches_svd(site_count):
    sites = np.random.default_rng(site_count).standard_normal((12, site_count))
    centred = sites - sites.mean(axis=0)
    loadings = np.linalg.svd(centred)[2][0]
    scores = centred @ loadings / np.abs(loadings).sum()
    scores *= np.sign(scores @ centred.mean(axis=1))
    np.testing.assert_allclose(compute_first_component(sites), scores + sites.mean(), atol=1e-9)


def test_common_change_reads_in_m_value_units():
    change = np.repeat([0, -1.5], 4)
    sites = change[:, None] + [-3, 0, 2]
    np.testing.assert_allclose(compute_first_component(sites), change - 1 / 3)
    sites[0] = np.nan
    sites[7, 1] = np.nan
    actual = compute_first_component(sites)
    assert np.isnan(actual[0])
    assert actual[4:].mean() - actual[1:4].mean() == pytest.approx(-1.5, abs=0.02)


def test_site_may_belong_to_several_genes():
    m_values, site_map = simulate_m_values(gene_count=150)
    manifest = site_map[:-1].copy()
    manifest.loc[0, "to"] = "G0000;G0000;G0001"
    long_map = pd.concat([site_map[:-1], site_map[:1].assign(to="G0001")], ignore_index=True)
    actual = load_expression(m_values, id_map=manifest)
    assert_same_expression(actual, load_expression(m_values, id_map=long_map))
    assert_same_expression(
        actual, load_expression(m_values.join(manifest.set_index("from")["to"].rename("symbol")))
    )
    assert actual.input_ids["G0001"] == list(m_values.index[[0, 4, 5, 6, 7]])
    np.testing.assert_allclose(
        actual.values[1], compute_first_component(m_values.iloc[[0, 4, 5, 6, 7]].T.values)
    )
    assert [exclusion.name for exclusion in actual.left_out] == [m_values.index[-1]]


@pytest.mark.parametrize("when", ["before", "after", "twice"])
def test_prepared_file_reproduces_genes(when, file):
    m_values, site_map = simulate_m_values()
    prepared = load_expression(to_betas(m_values), id_map=None if when == "after" else site_map)
    actual = load_expression(
        file(serialise_expression(prepared)), id_map=None if when == "before" else site_map
    )
    expected = load_expression(to_betas(m_values), id_map=site_map)
    assert_same_expression(actual, expected)
    assert (actual.kind, actual.input_ids) == ("methylation", expected.input_ids)


def test_map_without_the_sites_is_rejected():
    with pytest.raises(InputError) as raised:
        load_expression(simulate_m_values()[0], id_map=pd.DataFrame({"from": ["a"], "to": ["b"]}))
    assert raised.value.cause == ExpressionCause.UNMAPPED_SITES


def test_planted_set_ranks_first_and_null_sets_are_calibrated(tmp_path):
    m_values, site_map = simulate_m_values(gene_count=4000)
    m_values.iloc[: 8 * SITES_PER_GENE, 6:] += 0.8
    gene_sets = np.unique(site_map["to"]).reshape(-1, 8)
    graphs = tmp_path / "sets.gmt"
    graphs.write_text("".join(f"P{index}\tna\t{'\t'.join(genes)}\n" for index, genes in enumerate(gene_sets)))
    result = pathsource.sem_gsa(
        graphs,
        to_betas(m_values),
        make_two_group_sheet(m_values),
        id_map=site_map,
        reference="control",
        threads=1,
    )
    p_values = result["pathways"].set_index("pathway_id")["p_value"]
    assert p_values.idxmin() == "P0"
    assert (p_values.drop("P0") < 0.05).mean() <= 0.07


def test_global_demethylation_of_a_minority_passes_the_sample_checks():
    betas = to_betas(simulate_m_values(200)[0])
    betas.iloc[:, 9:] /= 2
    np.testing.assert_allclose(load_expression(betas).values, np.log2(betas / (1 - betas)))


def test_beta_values_among_m_values_are_rejected():
    m_values = simulate_m_values(200)[0]
    m_values["s00"] = to_betas(m_values["s00"])
    with pytest.raises(InputError) as raised:
        load_expression(m_values)
    assert raised.value.details == {"samples": ["s00"]}


def test_missing_sites_are_not_taken_as_unmethylated():
    betas = to_betas(simulate_m_values(200)[0])
    betas.iloc[0, 6:] = np.nan
    sheet = pd.DataFrame({"sample": betas.columns, "group": [*"aaaaaabbbbbb"]})
    study = build_study(load_expression(betas, sheet), Contrast(reference="a"), [make_graph(betas.index)])
    assert study.absent_from == {}
    assert study.genes == tuple(betas.index[1:])
