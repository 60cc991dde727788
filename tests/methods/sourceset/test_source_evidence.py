"""SourceSet's evidence for the gene rank."""

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.methods.sourceset.indices import compute_unexplained_changes
from tests.studies import get_small_study_arguments


@pytest.mark.parametrize("covariance", ["auto", "ridge"])
def test_unexplained_changes_match_a_loop_over_hypotheses(small, covariance):
    result = pathsource.source_set(**get_small_study_arguments(small), covariance=covariance)
    expected = {}
    for _, hypotheses in result["components"].groupby("pathway_id"):
        minima = {}
        for row in hypotheses.itertuples():
            for gene in set(row.clique) - set(row.separator):
                minima[gene] = min(minima.get(gene, np.inf), max(row.llr / row.df, 0))
        for gene, minimum in minima.items():
            excess = max(minimum / np.mean(list(minima.values())) - 1, 0)
            expected[gene] = expected.get(gene, 0) + excess**2
    actual = compute_unexplained_changes(result)
    pd.testing.assert_series_equal(actual.sort_index(), pd.Series(expected).sort_index())


def test_a_result_without_tested_pathways_has_no_evidence(small):
    result = pathsource.source_set(**get_small_study_arguments(small), min_genes=1000)
    assert compute_unexplained_changes(result).empty
