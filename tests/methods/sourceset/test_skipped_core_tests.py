"""Core tests that exceed the resource limits give null values, not negative results."""

import numpy as np
import pytest

import pathsource
from pathsource.methods.sourceset import analysis
from tests.studies import make_digraph, make_frames


@pytest.fixture
def result(monkeypatch):
    """The result for three pathways whose core tests are run, skipped and not needed."""
    is_target = np.arange(60) >= 30
    values = np.random.default_rng(0).normal(size=(8, 60))
    values[:3] += 3 * is_target
    chain = make_digraph(np.eye(8, k=1, dtype=bool))
    graphs = []
    for pathway_id, indices in {"tested": [0, 1], "skipped": range(6), "unchanged": [6, 7]}.items():
        graph = chain.subgraph(f"g{index:02}" for index in indices).copy()
        graph.graph["pathway_id"] = pathway_id
        graphs.append(graph)

    # The core tests of "skipped" are the only family on 3 to 5 genes.
    monkeypatch.setattr(analysis, "is_within_limits", lambda sets, *_: not 3 <= sets.shape[1] <= 5)
    return pathsource.source_set(
        graphs, *make_frames(values, is_target), reference="a", min_genes=2, strict=True
    )


def test_is_core_and_p_core_are_null_for_the_primary_genes(result):
    genes = result["genes"].set_index("pathway_id")
    skipped = genes.loc["skipped"]
    assert skipped["role"].eq("primary").tolist() == [True] * 3 + [False] * 3
    assert skipped["is_core"].tolist() == [None] * 3 + [False] * 3
    assert skipped["p_core"].isna().all()
    assert genes.loc["tested", "is_core"].tolist() == [True, True]
    assert genes.loc["unchanged", "is_core"].tolist() == [False, False]


def test_summary_has_a_null_core_list_and_null_core_counts(result):
    summary = pathsource.combine_results([result])
    core_lists = {
        row["pathway_id"]: row["sourceset_core_genes"] for row in summary.get_table("pathways").to_pylist()
    }
    assert core_lists["skipped"] is None
    assert sorted(core_lists["tested"]) == ["g00", "g01"]
    assert core_lists["unchanged"] == []
    genes = summary["genes"].set_index("gene_id").sort_index()
    for column in "n_core", "n_core_significant":
        np.testing.assert_array_equal(genes[column], [1, 1, np.nan, 0, 0, 0, 0, 0])
    assert summary["pathway_genes"]["is_core"].isna().sum() == 3
