"""The score of a weighted gene set in each sample."""

import numpy as np
from scipy import sparse

from pathsource.core.arrays import Floats

_BLOCK_CELLS = 1 << 22


def compute_sample_scores(values: Floats, weights: sparse.csr_array) -> Floats:
    """Return (n_sets, n_samples) scores from (n_genes, n_samples) `values` and (n_sets, n_genes) `weights`.

    Each gene is centred, and a missing value counts as its mean. A set's score is the weighted sum over its
    genes, after the sample's mean over all genes is subtracted, standardised across the samples.
    """
    gene_count, sample_count = values.shape
    block_rows = max(_BLOCK_CELLS // sample_count, 1)
    weights_by_gene = weights.tocsc()
    sums = np.zeros((weights.shape[0], sample_count))
    totals = np.zeros(sample_count)
    for start in range(0, gene_count, block_rows):
        centred = _centre_rows(values[start : start + block_rows])
        sums += weights_by_gene[:, start : start + block_rows] @ centred
        totals += centred.sum(axis=0)
    sums -= weights.sum(axis=1)[:, None] * totals / gene_count
    deviations = sums.std(axis=1, keepdims=True)
    return sums / np.where(deviations > 1e-9, deviations, np.inf)


def _centre_rows(values: Floats) -> Floats:
    is_observed = ~np.isnan(values)
    means = np.nansum(values, axis=1, keepdims=True) / np.maximum(is_observed.sum(axis=1, keepdims=True), 1)
    return np.where(is_observed, values - means, 0)
