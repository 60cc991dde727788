from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.methods.sourceset import analysis
from pathsource.methods.sourceset.hypotheses import build_core_hypotheses, build_hypotheses
from pathsource.stats.chordal.junction import build_junction_forest
from pathsource.stats.chordal.triangulation import moralize_graph, triangulate_graph
from tests.studies import draw_arcs, make_digraph, make_frames, seeds


def to_index_set(row):
    return frozenset(np.flatnonzero(row).tolist())


@given(seeds, st.integers(1, 16), st.sampled_from([0.1, 0.5, 0.9]))
def test_source_sets_and_gene_p_values_match_enumeration_of_roots(seed, size, threshold):
    rng = np.random.default_rng(seed)
    forest = build_junction_forest(triangulate_graph(moralize_graph(draw_arcs(rng, size, 0.08)))[1])
    family = build_hypotheses(forest)
    cliques = list(map(to_index_set, forest.cliques))
    p_values = rng.random(len(family.clique))
    keys = zip(
        map(to_index_set, family.sets[family.clique]),
        map(to_index_set, family.sets[family.separator]),
        strict=True,
    )
    p_by_hypothesis = dict(zip(keys, p_values, strict=True))
    separators = set(map(to_index_set, forest.separators))
    assert p_by_hypothesis.keys() == {(c, s) for c in cliques for s in separators if s <= c}

    trees = nx.Graph(edge for edge in enumerate(forest.parent.tolist()) if edge[1] >= 0)
    trees.add_nodes_from(range(len(cliques)))
    primary = set()
    union = set()
    gene_p_values = np.zeros(size)
    for tree in nx.connected_components(trees):
        by_root = []
        for root in tree:
            tests = [(cliques[root], frozenset())]
            tests += [(cliques[b], cliques[a] & cliques[b]) for a, b in nx.bfs_edges(trees, root)]
            by_root.append({gene for test in tests if p_by_hypothesis[test] < threshold for gene in test[0]})
            for clique, separator in tests:
                introduced = list(clique - separator)
                gene_p_values[introduced] = np.maximum(
                    gene_p_values[introduced], p_by_hypothesis[clique, separator]
                )
        primary |= set.intersection(*by_root)
        union |= set.union(*by_root)
    assert tuple(map(to_index_set, family.find_source_sets(p_values < threshold))) == (
        primary,
        union - primary,
    )
    assert (family.compute_gene_p_values(p_values) == gene_p_values).all()


@given(seeds, st.integers(1, 16))
def test_core_hypotheses_condition_each_gene_on_its_allowed_neighbours(seed, size):
    rng = np.random.default_rng(seed)
    chordal, cliques = triangulate_graph(moralize_graph(draw_arcs(rng, size, 0.15)))
    primary = np.append(True, rng.random(size - 1) < 0.7)
    allowed = primary | (rng.random((primary.sum(), size)) < 0.3)
    is_self = np.eye(size, dtype=bool)[primary]
    core = build_core_hypotheses(cliques, primary, allowed)
    neighbours = chordal[primary] & allowed
    assert (core.genes == (neighbours | is_self).any(axis=0)).all()
    assert (core.sets[core.without_gene] == neighbours[:, core.genes]).all()
    assert (core.sets[core.with_gene] == (neighbours | is_self)[:, core.genes]).all()


def make_chain_study(group_size, shift):
    """Return the chain g00 → g01 → ... → g05 and data in which only g00 is shifted by `shift`."""
    is_target = np.arange(2 * group_size) >= group_size
    arcs = np.eye(6, k=1, dtype=bool)
    noise = np.random.default_rng(0).normal(size=(6, 2 * group_size))
    noise[0] += shift * is_target
    return make_digraph(arcs), *make_frames(np.linalg.solve(np.eye(6) - 0.5 * arcs.T, noise), is_target)


@pytest.mark.parametrize("options", [{}, {"covariance": "mle"}, {"covariance": "mle", "asymptotic": True}])
def test_core_set_excludes_the_unchanged_gene_of_a_primary_clique(options):
    result = pathsource.source_set(*make_chain_study(30, 3), reference="a", **options)
    genes = result["genes"].set_index("gene_id")
    assert list(genes.index[genes["role"] == "primary"]) == ["g00", "g01"]
    assert list(genes.index[genes["is_core"]]) == ["g00"]
    assert list(genes["p_core"].dropna().index) == ["g00", "g01"]
    assert result["pathways"]["p_value"].item() < 1e-4


def test_mle_reports_the_status_of_untestable_pathways():
    graph, matrix, sheet = make_chain_study(4, 0)
    full = make_digraph(~np.eye(6, dtype=bool), "full")
    matrix.loc["g01"] = 2 * matrix.loc["g00"]
    result = pathsource.source_set([graph, full], matrix, sheet, reference="a", covariance="mle")
    assert list(result["pathways"]["status"]) == [
        "mle needs more samples in each group than the largest clique has genes",
        "mle needs genes that vary independently in each group",
    ]
    assert (
        list(pathsource.source_set([graph, full], matrix, sheet, reference="a")["pathways"]["status"])
        == ["ok"] * 2
    )


def test_three_samples_per_group_use_rotations_and_add_a_low_power_note():
    result = pathsource.source_set(*make_chain_study(3, 0), reference="a")
    assert result.provenance["scheme"] == "rotation"
    assert analysis.LOW_POWER_NOTE in result.provenance["notes"]


def test_components_are_invariant_to_the_reference_level():
    study = make_chain_study(12, 1.5)
    forward, reverse = (pathsource.source_set(*study, reference=level)["components"] for level in "ab")
    np.testing.assert_allclose(forward["llr"], reverse["llr"])
    np.testing.assert_allclose(forward["p_adjusted"], reverse["p_adjusted"], atol=0.002)


@pytest.mark.parametrize("covariates", [[], ["patient"]])
def test_two_samples_per_group_are_untestable(covariates):
    graph, matrix, sheet = make_chain_study(2, 3)
    sheet["patient"] = list("pqpq")
    result = pathsource.source_set(graph, matrix, sheet, reference="a", covariates=covariates)
    assert result["pathways"]["status"].item() == "too few samples: SourceSet needs 3 v 3, or three pairs"


@pytest.mark.parametrize(
    ("formula", "term", "effect"),
    [
        ("~ sex + dose", "dose", "dose"),
        ("~ sex + drug", "drug", "2 * (drug == 'y')"),
        ("~ sex * dose", "sex:dose", "2 * dose * (sex == 'm')"),
    ],
)
def test_core_genes_are_specific_to_the_tested_term(formula, term, effect):
    sheet = pd.DataFrame(product("fm", range(3), "xyz", range(4)), columns=["sex", "dose", "drug", "copy"])
    arcs = np.eye(6, k=1, dtype=bool)
    noise = np.random.default_rng(0).normal(size=(6, len(sheet)))
    noise[0] += 1.5 * sheet.eval(effect, engine="python").to_numpy(float)
    noise[4] += 10 * (sheet["sex"] == "m").to_numpy()
    matrix, sheet = make_frames(np.linalg.solve(np.eye(6) - 0.5 * arcs.T, noise), sheet["copy"], **sheet)
    levels = {"levels": "sex=f"} if ":" in term else {}
    result = pathsource.source_set(make_digraph(arcs), matrix, sheet, formula=formula, term=term, **levels)
    assert list(result["genes"].query("is_core")["gene_id"]) == ["g00"]
    assert set(result["components"]["df"]) == ({2, 4} if term == "drug" else {1, 2})


def test_futility_stop_applies_to_large_p_values_and_matches_a_fixed_resample_count():
    counts = set()
    for shift in np.linspace(0, 2, 9):
        study = make_chain_study(15, shift)
        sequential = pathsource.source_set(*study, reference="a")["pathways"].iloc[0]
        fixed = pathsource.source_set(*study, reference="a", permutations=sequential["permutations"])[
            "pathways"
        ]
        assert sequential.equals(fixed.iloc[0])
        assert (sequential["permutations"] == 511) == (
            min(sequential["p_value"], sequential["p_component"]) > 0.1
        )
        counts.add(sequential["permutations"])
    assert counts == {511, 1000}
