"""Ridge bias and missing values, mostly in a chain g0 → ... → g5 where only g0 can change."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.core.options import Contrast
from pathsource.core.study import Study
from pathsource.graphs.formats.networkx_graphs import from_networkx
from pathsource.methods.contract import PathwayData
from pathsource.methods.sourceset import SourceSetOptions
from pathsource.methods.sourceset.analysis import SourceSet
from pathsource.stats.imputation import balance_missingness, impute_from_covariates
from pathsource.stats.linear_models import fit_genes
from tests.studies import get_leukemia_arguments, make_design, make_digraph, seeds

ARCS = np.eye(6, k=1, dtype=bool)
TRIAL_COUNT = 40
CHAIN = from_networkx(make_digraph(ARCS))
MAX_FALSE_POSITIVES = 7  # at a rate of 5%, exceeded with probability 1 / 1,400


def simulate_results(group_size, covariance, shift=0, scale=1, missing_rates=(0, 0), is_paired=False):
    """Yield one result per trial. `missing_rates` is per group; missing values are filled with 99."""
    rng = np.random.default_rng(0)
    is_target = np.arange(2 * group_size) >= group_size
    design = make_design(
        group_size, group_size, factors={"pair": list(map(str, range(group_size))) * 2} if is_paired else {}
    )
    for _ in range(TRIAL_COUNT):
        noise = 0.6 * rng.normal(size=(6, 2 * group_size))
        noise[0] = np.where(is_target, shift + scale * noise[0] / 0.6, noise[0] / 0.6)
        observed = rng.random(noise.shape) >= np.where(is_target, *missing_rates)
        values = np.where(observed, np.linalg.solve(np.eye(6) - 0.8 * ARCS.T, noise), 99)
        fields = {"genes": CHAIN.genes, "values": values, "observed": observed, "design": design}
        study = Study(contrast=Contrast(reference="a"), fit=fit_genes(values, design, observed), **fields)
        method = SourceSet(study, [CHAIN], SourceSetOptions(covariance=covariance, permutations=300))
        yield method.analyse_pathway(
            PathwayData(CHAIN, np.ones(6, bool), np.array(CHAIN.genes), values, [*range(6)])
        )


@pytest.mark.parametrize(
    "case",
    [
        {"group_size": 30, "shift": 4},
        {"group_size": 100, "shift": 10},
        {"group_size": 60, "shift": 4, "is_paired": True},
        {"group_size": 100, "scale": 4},
        {"group_size": 60, "shift": 4, "missing_rates": (0.12, 0.12)},
    ],
    ids=str,
)
def test_auto_covariance_controls_false_core_genes_from_ridge_bias(case):
    ridge_core, auto_core = (
        np.array(
            [result.tables["genes"]["is_core"] for result in simulate_results(covariance=covariance, **case)]
        )
        for covariance in ("ridge", "auto")
    )
    assert ridge_core[:, 1:].any(axis=1).sum() > TRIAL_COUNT / 2
    assert auto_core[:, 1:].any(axis=1).sum() <= MAX_FALSE_POSITIVES
    assert auto_core[:, 0].sum() >= TRIAL_COUNT - MAX_FALSE_POSITIVES


@pytest.mark.parametrize("is_paired", [False, True])
def test_missing_values_in_one_group_keep_the_false_positive_rate(is_paired):
    rows = [
        result.row for result in simulate_results(30, "auto", missing_rates=(0.45, 0), is_paired=is_paired)
    ]
    assert sum(row["p_value"] <= 0.05 for row in rows) <= MAX_FALSE_POSITIVES
    assert sum(row["p_component"] <= 0.05 for row in rows) <= MAX_FALSE_POSITIVES


@given(seeds, st.integers(3, 9), st.integers(3, 9))
def test_balance_missingness_reduces_both_groups_to_the_lower_observed_fraction(
    seed, reference_count, target_count
):
    rng = np.random.default_rng(seed)
    is_target = np.arange(reference_count + target_count) >= reference_count
    observed = rng.random((20, len(is_target))) < 0.8
    balanced = balance_missingness(observed, is_target, rng.random(observed.shape))
    assert not (balanced & ~observed).any()
    min_fraction = np.minimum(observed[:, is_target].mean(axis=1), observed[:, ~is_target].mean(axis=1))
    for group in is_target, ~is_target:
        np.testing.assert_allclose(
            balanced[:, group].sum(axis=1), min_fraction * group.sum(), atol=0.5 + 1e-9, rtol=0
        )


@given(seeds)
def test_imputed_residuals_are_zero_and_observed_residuals_match_least_squares(seed):
    rng = np.random.default_rng(seed)
    design = make_design(6, 6, factors={"batch": list("abc") * 4})
    values = rng.normal(8, 1, (5, 12))
    observed = rng.random((5, 12)) < 0.7
    expected = np.zeros_like(values)
    for row, gene, is_observed in zip(expected, values, observed, strict=True):
        basis = design.nuisance[is_observed]
        row[is_observed] = (
            gene[is_observed] - basis @ np.linalg.lstsq(basis, gene[is_observed], rcond=1e-9)[0]
        )
    np.testing.assert_allclose(
        design.residualise(impute_from_covariates(values, observed, design.nuisance)), expected, atol=1e-6
    )


def test_abl1_stays_a_core_gene_with_an_eighth_of_the_values_missing(shared):
    arguments = get_leukemia_arguments(
        shared, pathsource.kegg_to_graph(shared / "data" / "kgml" / "hsa.zip", pathway="hsa05220")
    )
    matrix = pd.read_csv(arguments.pop("expression"), sep="\t", index_col=0)
    matrix = matrix.mask(np.random.default_rng(0).random(matrix.shape) < 0.12)
    genes = pathsource.source_set(**arguments, expression=matrix, values="log")["genes"]
    assert "25" in set(genes["gene_id"][genes["is_core"].eq(True)])
