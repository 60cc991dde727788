"""Correction of estimated counts for changes in transcript length. Arrays are (samples, rows)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathsource.core.arrays import Floats


def scale_by_length(counts: Floats, lengths: Floats, genes: Sequence[str]) -> Floats:
    """Return counts whose sums by `genes` are tximport's `lengthScaledTPM` (Soneson et al. 2015).

    A row's abundance is its count per effective length. It is multiplied by its gene's abundance-weighted
    length, averaged over samples, and each sample is then scaled to its original total.
    """
    gene_indices = pd.factorize(np.array(genes, dtype=object))[0]
    # RSEM gives a length of 0 to a transcript that is shorter than the fragments.
    abundances = counts / np.where(lengths > 1, lengths, 1)

    def sum_by_gene(values: Floats) -> Floats:
        return np.array([np.bincount(gene_indices, np.nan_to_num(sample)) for sample in values])

    gene_counts, gene_abundances = sum_by_gene(counts), sum_by_gene(abundances)
    is_detected = (gene_counts > 0) & (gene_abundances > 0)
    gene_lengths = np.divide(gene_counts, gene_abundances, out=np.ones_like(gene_counts), where=is_detected)
    geometric_means = np.exp(np.log(gene_lengths).sum(axis=0) / np.maximum(is_detected.sum(axis=0), 1))
    abundances *= np.where(is_detected, gene_lengths, geometric_means).mean(axis=0)[gene_indices]
    totals = np.nansum(abundances, axis=1)
    abundances *= (gene_counts.sum(axis=1) / np.where(totals > 0, totals, 1))[:, None]
    # Equal lengths must leave the counts exactly as they are, because the filter compares them with integers.
    return np.where(np.isclose(abundances, counts, atol=0), counts, abundances)
