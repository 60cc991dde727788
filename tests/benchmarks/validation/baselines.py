"""Baseline methods that ignore topology: over-representation analysis and GSEApy's GSEA."""

import gseapy
import numpy as np
import pandas as pd
from scipy import stats

from tests.benchmarks.validation.trials import ALPHA

GSEA_PERMUTATIONS = 200


def run_over_representation(study, pathways):
    """Return hypergeometric p-values by pathway ID, for the genes with an unadjusted t-test p < ALPHA."""
    is_target = study.design.is_target
    is_differential = (
        stats.ttest_ind(study.values[:, is_target], study.values[:, ~is_target], axis=1).pvalue < ALPHA
    )
    return {
        name: stats.hypergeom.sf(
            is_differential[rows].sum() - 1, len(is_differential), is_differential.sum(), len(rows)
        )
        for name, rows in _get_member_rows(study, pathways).items()
    }


def run_gsea(study, pathways, rng):
    """Return GSEA's nominal p-values by pathway ID, from label permutations."""
    names = np.array([f"G{gene}" for gene in study.genes])
    result = gseapy.gsea(
        pd.DataFrame(study.values, names, study.design.samples),
        {name: names[rows].tolist() for name, rows in _get_member_rows(study, pathways).items()},
        np.where(study.design.is_target, "target", "reference").tolist(),
        permutation_num=GSEA_PERMUTATIONS,
        min_size=1,
        threads=1,
        seed=int(rng.integers(2**31)),
    )
    return dict(zip(result.res2d["Term"], result.res2d["NOM p-val"].astype(float), strict=True))


def _get_member_rows(study, pathways):
    return {
        pathway.pathway_id: [study.rows[gene] for gene in pathway.genes if gene in study.rows]
        for pathway in pathways
    }
