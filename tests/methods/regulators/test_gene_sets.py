"""Operations on all gene sets at once, against one set at a time."""

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array

from pathsource.methods.gene_sets import (
    build_pathway_weights,
    find_similar_sets,
    index_pathways,
    list_row_values,
    score_members,
    select_leading_genes,
)
from tests.studies import seeds
from tests.summary.result_factories import make_chain


@given(seeds)
def test_member_scores_are_winsorised_padog_sums(seed):
    rng = np.random.default_rng(seed)
    membership = rng.random((8, 20)) < np.linspace(0, 0.9, 8)[:, None]
    values = np.where(rng.random(20) < 0.2, np.nan, rng.integers(0, 6, 20))
    weights = 1 / np.sqrt(membership.sum(axis=0).clip(1))
    members = [np.flatnonzero(row & np.isfinite(values)) for row in membership]
    pooled = np.concatenate(members)
    mean = np.average(values[pooled], weights=weights[pooled])
    expected = []
    for genes in members:
        terms = sorted(weights[genes] * (values[genes] - mean))
        expected.append(
            (sum(terms[:-1]) + terms[-2]) / np.linalg.norm(weights[genes]) if len(terms) > 1 else 0
        )
    np.testing.assert_allclose(
        score_members(csr_array(membership.astype(float)), values), expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 9, -5, 1], [[1], [], [3]]),
        ([2, 3, 2.5, 0.1], [[1, 2], [], [2]]),
        ([-2, -1, -3, -4], [[1], [], [2]]),
    ],
)
def test_leading_genes_are_the_fewest_that_carry_the_score(scores, expected):
    weights = csr_array([[1.0, 1, 1, 1], [0, 0, 0, 0], [0, 0, 3, 1]])
    assert list_row_values(select_leading_genes(weights, np.array(scores)), range(4)).to_pylist() == expected


def test_sets_fold_under_the_best_unfolded_set_with_mostly_the_same_genes():
    leading = ["abcd", "abce", "cef", "ab", "aef", "ax"]
    assert find_similar_sets(list("123456"), leading) == [None, "1", None, "1", "3", None]


@pytest.mark.parametrize("leading", [["abcdefghij", "abc"], ["abc", "abcdefghij"]])
def test_a_long_list_does_not_absorb_a_short_one(leading):
    assert find_similar_sets(["first", "second"], leading) == [None, None]


def test_pathway_weights_downweight_genes_that_the_selected_pathways_share():
    pathways = [make_chain("p1", "abc"), make_chain("p2", "ax"), make_chain("p3", "cd")]
    weights = build_pathway_weights(index_pathways(pathways), pathways[::2], {"d": 0, "c": 1, "b": 2, "a": 3})
    np.testing.assert_allclose(weights.toarray(), [[0, 0.5**0.5, 1, 1], [1, 0.5**0.5, 0, 0]])
