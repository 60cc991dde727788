"""Removal of sample-wide offsets in log values. Arrays are (samples, genes), with NaN if missing."""

from collections.abc import Sequence

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.expression.preprocessing.count_scale import MIN_GENES
from pathsource.expression.preprocessing.normalisation import BLOCK_SIZE, log_transform, subsample_evenly
from pathsource.expression.preprocessing.principal_components import compute_principal_axes
from pathsource.expression.preprocessing.subsets import Subset

MIN_GENOME_WIDE = 2 * MIN_GENES  # with fewer genes, a shift of most of them may be biological

_AXIS_COUNT = 10
_MEAN_SHIFT_ITERATIONS = 50


def remove_offsets(log_values: Floats, subsets: Sequence[Subset], pseudocount: float | None) -> Floats:
    """Subtract each sample's offset from the others of its subset in place, and return the offsets.

    A lower bound that the samples share stays. Values that derive from counts have a `pseudocount`, and
    only what exceeds that, or the lower bound, is rescaled.
    """
    lower_bound = np.nanmin(log_values, initial=np.inf)
    is_censored = log_values == lower_bound
    has_lower_bound = np.count_nonzero(is_censored) > len(log_values)
    if pseudocount:
        pseudocount = 2**lower_bound if has_lower_bound else pseudocount
        np.maximum(np.exp2(log_values, out=log_values) - pseudocount, 0, out=log_values)
        with np.errstate(divide="ignore"):
            np.log2(log_values, out=log_values)
    offsets = np.empty(len(log_values))
    for subset in subsets:
        offsets[subset] = estimate_offsets(log_values[subset])
    log_values -= offsets[:, None]
    if pseudocount:
        log_transform(np.exp2(log_values, out=log_values), pseudocount)
    if has_lower_bound:
        log_values[is_censored] = lower_bound
    return offsets


def estimate_offsets(log_values: Floats) -> Floats:
    """Return the offset that each sample's unchanged genes share, shape (samples,), with a mean of 0.

    The median of a sample's residuals is biased if many genes change in one direction. Such a change spans a
    leading principal axis, on which changed and unchanged genes separate better than in any one sample. On
    each of these axes, the median is therefore corrected to the mode of the genes' scores.
    """
    residuals = _select_reference_genes(log_values)
    offsets = np.zeros(len(log_values))
    if not residuals.size:
        return offsets
    for _ in range(2):  # with missing values, gene means depend on the offsets
        residuals -= np.nanmean(residuals, axis=0)
        medians = np.array([_compute_median(sample) for sample in residuals])
        residuals -= medians[:, None]
        offsets += medians
    if log_values.shape[1] >= MIN_GENOME_WIDE and len(log_values) > 1:
        residuals = np.nan_to_num(residuals - np.nanmean(residuals, axis=0))
        norms = np.linalg.norm(residuals, axis=0)
        axes = compute_principal_axes(residuals / np.where(norms > 0, norms, 1), _AXIS_COUNT)
        offsets += axes @ _find_modes(axes.T @ residuals)
    return offsets - offsets.mean()


def _select_reference_genes(log_values: Floats) -> Floats:
    """Return a copy of the most often observed genes, without each sample's possibly censored minimum."""
    minima = np.fmin.reduce(log_values, axis=1)[:, None]
    observed_counts = np.count_nonzero(log_values > minima, axis=0)
    genes = np.flatnonzero(observed_counts >= max(np.median(observed_counts), 1))
    genes = subsample_evenly(genes, max(BLOCK_SIZE // len(log_values), MIN_GENOME_WIDE))
    selected = log_values.take(genes, axis=1)
    return np.where(selected > minima, selected, np.nan)


def _compute_median(values: Floats) -> float:
    observed = values[~np.isnan(values)]
    return float(np.median(observed)) if len(observed) else 0


def _find_modes(scores: Floats) -> Floats:
    """Return the mode of each row of `scores`, by mean shift from its median with its MAD as bandwidth."""
    modes = np.median(scores, axis=1, keepdims=True)
    bandwidths = np.median(np.abs(scores - modes), axis=1, keepdims=True) + np.finfo(float).eps
    for _ in range(_MEAN_SHIFT_ITERATIONS):
        weights = np.exp(-(((scores - modes) / bandwidths) ** 2) / 2)
        modes = np.average(scores, axis=1, weights=weights, keepdims=True)
    return modes[:, 0]
