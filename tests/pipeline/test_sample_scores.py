"""Scores of pathways and regulators in each sample."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse, stats

import pathsource
from pathsource.methods.sample_scores import scores
from tests.studies import format_options, get_small_study_arguments, seeds

GENES = [f"g{number:03}" for number in range(300)]


@given(seeds)
def test_blockwise_scores_equal_the_formula(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(5, rng.uniform(0.1, 2, (30, 1)), (30, 7))
    values[0, 2] = np.nan
    weights = rng.choice([0, 1, -0.5], (4, 30))
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    expected = stats.zscore(weights @ (centred - centred.mean(axis=0)), axis=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scores, "_BLOCK_CELLS", 50)
        np.testing.assert_allclose(
            scores.compute_sample_scores(values, sparse.csr_array(weights)), expected, atol=1e-9
        )


def test_scores_follow_a_planted_pathway_and_a_signed_regulon():
    rng = np.random.default_rng(0)
    pathway_activity, factor_activity = rng.normal(size=(2, 40))
    signs = np.resize([1, -1], 20)
    matrix = pd.DataFrame(rng.normal(8, 1, (300, 40)), GENES, [f"s{number:02}" for number in range(40)])
    matrix.iloc[:20] += pathway_activity
    matrix.iloc[100:120] += signs[:, None] * factor_activity
    graphs = {
        name: nx.path_graph(GENES[start : start + 20], nx.DiGraph) for name, start in (("a", 0), ("b", 20))
    }
    regulons = pd.DataFrame({"source": "TF1", "target": GENES[100:120], "weight": signs})
    result = pathsource.score_samples(graphs, matrix, regulons=regulons)
    pathways = result["pathway_scores"].set_index("pathway_id")
    assert pathways.columns.tolist() == matrix.columns.tolist()
    assert np.corrcoef(pathways.loc["a"], pathway_activity)[0, 1] > 0.9
    assert (
        np.corrcoef(result["regulator_scores"].set_index("regulator").loc["TF1"], factor_activity)[0, 1] > 0.9
    )


def test_the_single_tools_give_the_tables_of_run(cli, small, tmp_path):
    study = get_small_study_arguments(small)
    cli("run", *format_options(study), "--out", tmp_path / "run")
    tools = ["sem-gsa", "source-set", "find-regulators"]
    for tool in tools:
        cli(tool, *format_options(study), "--out", tmp_path / tool)
    del study["reference"]
    cli("score-samples", *format_options(study), "--out", tmp_path / "scores.zip")
    results = [tmp_path / name for name in (*tools, "scores.zip")]
    cli("combine-results", *results, "--graphs", study["graphs"], "--out", tmp_path / "combined")
    tables = sorted(path.name for path in (tmp_path / "run").glob("*.tsv"))
    assert {"pathway_scores.tsv", "regulator_scores.tsv", "regulators.tsv"} <= set(tables)
    for name in tables:
        assert (tmp_path / "combined" / name).read_text() == (tmp_path / "run" / name).read_text(), name
