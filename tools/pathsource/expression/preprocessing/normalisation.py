"""TMM normalisation and log transformation. Arrays are (samples, genes); no step uses the design."""

import numpy as np

from pathsource.core.arrays import Bools, Floats

MIN_READS = 10
MIN_SAMPLES = 2
PRIOR_COUNT = 2
BLOCK_SIZE = 2**22  # elements in a temporary array; bounds the memory use
_RATIO_TRIM = 0.3
_ABUNDANCE_TRIM = 0.05
_SUBSAMPLE_SIZE = 31


def subsample_evenly(items: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` of `items`, evenly spaced along the first axis."""
    return items[:: max(-(-len(items) // max_count), 1)]


def subsample_samples(values: Floats) -> Floats:
    """Return a bounded number of samples, from which properties of the matrix are estimated."""
    return subsample_evenly(values, _SUBSAMPLE_SIZE)


def is_expressed(values: Floats, count_scales: Floats) -> Bools:
    """Return whether MIN_SAMPLES samples have MIN_READS reads, shape (genes,)."""
    return (values >= MIN_READS * count_scales[:, None]).sum(axis=0) >= MIN_SAMPLES


def compute_tmm_factors(counts: Floats) -> Floats:
    """Return TMM factors (Robinson and Oshlack 2010), shape (samples,), with a geometric mean of 1.

    The reference is the sample whose upper quartile, divided by its total, is nearest the mean.
    """
    if not (is_detected := counts.any(axis=0)).all():
        counts = counts.compress(is_detected, axis=1)
    totals = counts.sum(axis=1)
    quartiles = np.array([np.quantile(sample, 0.75) for sample in counts]) / totals
    if 2 * np.count_nonzero(quartiles) < len(quartiles):
        reference = np.sqrt(counts).sum(axis=1).argmax()
    else:
        reference = np.abs(quartiles - quartiles.mean()).argmin()
    log_factors = np.array(
        [
            _compute_trimmed_mean(sample, total, counts[reference], totals[reference])
            for sample, total in zip(counts, totals, strict=True)
        ]
    )
    return 2 ** (log_factors - log_factors.mean())


def compute_library_sizes(values: Floats, is_included: Bools | None = None) -> Floats:
    """Return sample totals times TMM factors, shape (samples,). Missing values are treated as zeros.

    Only the genes of `is_included` count, unless a sample has no reads in them.
    """
    included = values if is_included is None or is_included.all() else values.compress(is_included, axis=1)
    zero_filled = np.nan_to_num(included) if np.isnan(included.sum()) else included
    totals = zero_filled.sum(axis=1)
    if totals.all():
        return totals * compute_tmm_factors(zero_filled)
    totals = np.nansum(values, axis=1)
    return np.where(totals > 0, totals, 1)


def compute_cpm_scale(library_sizes: Floats) -> tuple[float, Floats]:
    """Return the pseudocount and the count scales, shape (samples,), of edgeR's log CPM."""
    count_scales = 1e6 / (library_sizes * (1 + 2 * PRIOR_COUNT / library_sizes.mean()))
    return compute_pseudocount(count_scales), count_scales


def compute_pseudocount(count_scales: Floats) -> float:
    """Return the normalised value of PRIOR_COUNT reads in a library of the mean size."""
    return float(PRIOR_COUNT / np.mean(1 / count_scales))


def log_transform(values: Floats, pseudocount: float) -> Floats:
    """Replace `values` by `log2(pseudocount + values)` in place, and return them."""
    values += pseudocount
    return np.log2(values, out=values)


def is_variable(values: Floats) -> Bools:
    """Return whether the non-missing values differ by more than rounding error, shape (genes,)."""
    high, low = np.fmax.reduce(values, axis=0), np.fmin.reduce(values, axis=0)
    return high - low > 1e-10 * np.maximum(np.abs(high), np.abs(low)) + 1e-13


def is_constant(values: Floats) -> Bools:
    """Return whether all samples have the same value, shape (genes,). A gene with any NaN is not constant."""
    return ~is_variable(values) & ~np.isnan(values.sum(axis=0))


def _compute_trimmed_mean(sample: Floats, total: float, reference: Floats, reference_total: float) -> float:
    """Return the precision-weighted mean log ratio of the genes that remain after trimming on M and A."""
    is_positive = (sample > 0) & (reference > 0)
    if is_positive.sum() < 2:
        return 0
    sample, reference = sample[is_positive], reference[is_positive]
    proportions = sample / total
    reference_proportions = reference / reference_total
    ratios = np.log2(proportions / reference_proportions)
    abundances = np.log2(proportions) + np.log2(reference_proportions)
    retained = np.flatnonzero(_is_central(ratios, _RATIO_TRIM) & _is_central(abundances, _ABUNDANCE_TRIM))
    variances = (1 - proportions[retained]) / sample[retained] + (
        1 - reference_proportions[retained]
    ) / reference[retained]
    if not len(retained) or not variances.all():
        return 0
    return float(np.average(ratios[retained], weights=1 / variances))


def _is_central(values: Floats, trim: float) -> Bools:
    """Return whether each rank, averaged over ties, remains after trimming `trim` from both ends."""
    ordered = np.sort(values)
    trim_count = int(len(values) * trim)
    low, high = ordered[trim_count], ordered[-1 - trim_count]

    def compute_rank(value: float) -> float:
        return float(ordered.searchsorted(value) + ordered.searchsorted(value, "right") + 1) / 2

    is_above_cutoff = values >= low if compute_rank(low) >= trim_count + 1 else values > low
    return is_above_cutoff & (
        values <= high if compute_rank(high) <= len(values) - trim_count else values < high
    )
