"""The shortcuts for graphs without arcs must equal the general code."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.methods.semgsa.lookup_kernel import fill_statistics
from tests.studies import make_digraph, make_frames


@pytest.mark.parametrize("group_size", [3, 12])
def test_parentless_genes_have_the_same_tests_with_or_without_other_arcs(group_size):
    is_target = np.arange(2 * group_size) >= group_size
    frames = make_frames(np.random.default_rng(0).normal(size=(12, len(is_target))), is_target)
    arcs = np.zeros((12, 12), dtype=bool)
    gene_set = make_digraph(arcs)
    for source, target in pairwise([9, 10, 11]):
        arcs[source, target] = True
    tables = [
        pathsource.sem_gsa(graph, *frames, reference="a")["genes"].head(10)[["effect", "t", "p_value"]]
        for graph in (gene_set, make_digraph(arcs))
    ]
    pd.testing.assert_frame_equal(*tables, rtol=1e-9)


@pytest.mark.parametrize("side_count", [1, 2])
def test_the_lookup_kernel_equals_array_indexing(side_count):
    rng = np.random.default_rng(0)
    tables = rng.exponential(size=(3, 16, side_count)).astype(np.float32)
    table_indices = rng.integers(3, size=20)
    correlations = rng.uniform(-1.1, 1.1, (20, 50)).astype(np.float32)
    statistics = np.empty((side_count + 1, 50), np.float32)
    fill_statistics(correlations, tables, table_indices, 1.5, statistics)
    neg_log_p = tables[table_indices[:, None], (8 * correlations + 8).clip(0, 15).astype(int)]
    expected = [*2 * np.minimum(neg_log_p, 1.5).sum(axis=0).T, neg_log_p.max(axis=(0, 2))]
    np.testing.assert_allclose(statistics, expected, rtol=1e-5)
