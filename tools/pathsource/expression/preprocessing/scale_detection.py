"""Detection of the value type of a matrix. Arrays are (samples, genes), with NaN for missing values."""

from typing import Literal, NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.options import Values
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.preprocessing.count_scale import MIN_GENES, estimate_step_sizes
from pathsource.expression.preprocessing.normalisation import subsample_evenly, subsample_samples

ValueType = Literal["counts", "linear", "intensities", "log", "methylation"]

MAX_LOG_VALUE = 100
MAX_LOG_COUNT = 25

_DESCRIPTIONS = {
    "counts": "counts",
    "linear": "linear (unlogged), as TPM is",
    "intensities": "mass-spectrometry intensities",
    "log": "log values",
}
_BASES = {"log2": 2, "ln": np.e, "log10": 10}
_TOTALS = (1, 100)  # of proportions and percentages
_MIN_VALUE_COUNT = 20  # genes or values needed to characterise a distribution
_MAX_MEDIAN_COUNT = 1e5  # a higher median indicates intensities
_MIN_INTENSITY = 100  # unlike counts, intensities have no values just above 0
_MIN_INTEGER_INTENSITY = 2000
_MIN_READ_LENGTH = 20


class DetectedType(NamedTuple):
    kind: ValueType
    description: str  # for the preprocessing notes
    is_log2: bool = True  # False if the input is logs whose base is not verified


def is_log_scale(values: Floats, label: str) -> bool:
    """Return whether the majority of samples are on a log scale. Quality control reports the others."""
    subsample = subsample_samples(values)
    if _is_majority(np.nanmax(subsample, axis=1) >= MAX_LOG_VALUE):
        return False
    if _is_majority(np.nanmin(subsample, axis=1) < 0):
        return True
    if any(_has_sample_total(total, subsample) for total in _TOTALS):
        return False
    if np.nanmax(subsample) <= 1 and _is_majority(np.nansum(subsample, axis=1) > 1):
        raise InputError(
            f"{label}: the values all lie between 0 and 1, like beta values. Say what they are, with "
            "`--values methylation`, `--values linear` or `--values log`.",
            ExpressionCause.AMBIGUOUS_VALUE_TYPE,
            candidates=("methylation", "linear", "log"),
        )
    if _compute_integer_fraction(np.unique(subsample)[None]) > 0.5:
        if (
            np.nanmin(values) > 0
            and np.nanmax(values) < MAX_LOG_COUNT
            and values.shape[1] >= _MIN_VALUE_COUNT
        ):
            raise InputError(
                f"{label}: the values are small integers without a zero, so they may be rounded logs. "
                "Say which they are, with `--values log` or `--values counts`.",
                ExpressionCause.AMBIGUOUS_VALUE_TYPE,
                candidates=("log", "counts"),
            )
        return False
    medians = np.nanmedian(subsample[:, np.isfinite(subsample).any(axis=0)], axis=0)
    if len(medians := medians[medians > 0]) < _MIN_VALUE_COUNT:
        return True
    central_quantile, upper_quantile = np.quantile(medians, [0.6, 0.98])
    if upper_quantile < 2 * central_quantile:
        return True
    slope, standard_error = _fit_deviation_slope(subsample)
    if slope - 2 * standard_error > 0.3:
        return False
    if upper_quantile < 4 * central_quantile or slope + 2 * standard_error < 0.3:
        return True
    raise InputError(
        f"{label}: the values are all below {MAX_LOG_VALUE}, like logs, but skewed, like unlogged values. "
        "Say which they are, with `--values log` or `--values linear`.",
        ExpressionCause.AMBIGUOUS_VALUE_TYPE,
        candidates=("log", "linear"),
    )


def detect_value_type(values: Floats, requested_type: Values, is_log: bool) -> DetectedType:
    """Return the value type, converting `values` to it in place."""
    if requested_type == "auto" and is_log:
        return _detect_log_type(values)
    if requested_type == "auto" and (read_length := _estimate_read_length(values)):
        np.rint(np.divide(values, read_length, out=values), out=values)
        return DetectedType(
            "counts", f"base coverage, and turned into counts at {read_length:g} bases a read"
        )
    kind = _detect_linear_type(values) if requested_type == "auto" else requested_type
    if (
        kind == "linear"
        and np.nanmin(values) >= 0
        and (steps := estimate_step_sizes(values, is_log=False)) is not None
    ):
        np.rint(np.divide(values, steps[:, None], out=values), out=values)
        return DetectedType("counts", "normalised counts, and turned back into counts")
    return DetectedType(kind, _DESCRIPTIONS[kind], not is_log)


def _estimate_read_length(values: Floats) -> float:
    """Return the value of one read if `values` are base coverage, as recount3's are, and otherwise 0.

    Sampling that leaves a gene without reads in most samples gives it single reads in the others. One gene
    is taken for each pattern of zeros, so that genes that are off in a whole group have little weight.
    """
    subsample = subsample_evenly(values, _MIN_VALUE_COUNT // 2)
    if _compute_integer_fraction(subsample) < 1:
        return 0
    sparse = _select_sparse_genes(subsample)
    sparse = sparse[:, np.unique(sparse == 0, axis=1, return_index=True)[1]]
    minima = sparse.min(axis=0, where=sparse > 0, initial=np.inf)
    if (
        len(minima) < _MIN_VALUE_COUNT // 2
        or not _MIN_READ_LENGTH <= np.median(minima) <= _MIN_INTEGER_INTENSITY
    ):
        return 0
    sparse = _select_sparse_genes(values)
    lengths = sparse[(sparse > 0) & (sparse <= _MIN_INTEGER_INTENSITY)]
    return float(np.median(lengths if len(lengths) else minima))


def _select_sparse_genes(values: Floats) -> Floats:
    """Return the genes that are 0 in at least half of the samples, and positive in some."""
    return values[:, (2 * np.count_nonzero(values == 0, axis=0) >= len(values)) & (values > 0).any(axis=0)]


def _detect_linear_type(values: Floats) -> ValueType:
    subsample = subsample_samples(values)
    positive = subsample[subsample > 0]
    is_integer = _compute_integer_fraction(subsample) > 0.5
    minimum = _MIN_INTEGER_INTENSITY if is_integer else _MIN_INTENSITY
    if np.median(positive) > _MAX_MEDIAN_COUNT or (
        np.quantile(positive, 0.01) > minimum and _has_scattered_zeros(subsample)
    ):
        return "intensities"
    if not _is_majority(np.nanmin(subsample, axis=1) < 0) and (
        is_integer or _has_fractional_counts(subsample)
    ):
        return "counts"
    return "linear"


def _detect_log_type(values: Floats) -> DetectedType:
    """Return the type of log `values`. Invert log counts and log(x + 1) in place."""
    subsample = subsample_samples(values)
    minimum = float(np.nanmin(values))
    is_censored = np.count_nonzero((subsample == minimum).any(axis=0)) >= _MIN_VALUE_COUNT
    log_pseudocount = minimum if is_censored and minimum <= 1 else 0
    unchanged = DetectedType("log", _DESCRIPTIONS["log"], is_log2=False)
    if minimum < log_pseudocount:
        return unchanged
    for name, base in _BASES.items():
        if _has_integer_antilogs(subsample, base, log_pseudocount):
            np.rint(_invert_log(values, base, log_pseudocount), out=values)
            return DetectedType(
                "counts", f"{name}(count + {base**log_pseudocount:.2g}), and turned back into counts"
            )
    if not (is_censored and minimum == 0):
        return unchanged
    clipped = subsample.clip(max=MAX_LOG_COUNT)
    verified_names = [name for name, base in _BASES.items() if _has_sample_total(1e6, base**clipped - 1)]
    name = next(iter(verified_names), "log2")
    steps = estimate_step_sizes(values, is_log=True) if name == "log2" else None
    _invert_log(values, _BASES[name], 0)
    description = f"{name}(x + 1), and turned back into"
    if steps is None:
        return DetectedType(_detect_linear_type(values), f"{description} x", bool(verified_names))
    np.rint(np.divide(values, steps[:, None], out=values), out=values)
    return DetectedType("counts", f"{description} counts")


def _invert_log(log_values: Floats, base: float, log_pseudocount: float) -> Floats:
    """Invert the logarithm in place, so that `log_pseudocount` maps to exactly 0."""
    log_values -= log_pseudocount
    np.power(base, log_values, out=log_values)
    log_values -= 1
    log_values *= base**log_pseudocount
    return log_values


def _has_sample_total(total: float, subsample: Floats) -> bool:
    return _is_majority(abs(np.nansum(subsample, axis=1) / total - 1) < 0.005)


def has_zeros_for_missing(log_values: Floats) -> bool:
    """Return whether `log_values` contain zeros far below all other values, as log intensities may."""
    subsample = subsample_samples(log_values)
    minimum = float(subsample.min(where=subsample != 0, initial=np.inf))
    return _has_scattered_zeros(subsample) and 2**minimum > _MIN_INTEGER_INTENSITY


def _is_majority(votes: np.ndarray) -> bool:
    return bool(2 * np.count_nonzero(votes) > len(votes))


def _compute_integer_fraction(subsample: Floats) -> float:
    """Return the median over samples of the fraction of positive values that are integers."""
    integer_counts = np.sum((subsample > 0) & (subsample == np.rint(subsample)), axis=1)
    return float(np.median(integer_counts / np.maximum(np.sum(subsample > 0, axis=1), 1)))


def _has_scattered_zeros(subsample: Floats) -> bool:
    """Return whether the genes that are zero in only some samples have more than one pattern of zeros."""
    zeros = subsample == 0
    return len(np.unique(zeros[:, zeros.any(axis=0) & ~zeros.all(axis=0)], axis=1).T) > 1


def _fit_deviation_slope(subsample: Floats) -> tuple[float, float]:
    """Return the slope of log MAD on log median in the upper half of genes, and its standard error.

    The slope is near 1 for linear values, whose noise is multiplicative, and at most about 0 for log values.
    """
    subsample = subsample[:, (subsample > 0).sum(axis=0) > len(subsample) / 2]
    medians = np.nanmedian(subsample, axis=0)
    deviations = np.nanmedian(np.abs(subsample - medians), axis=0)
    is_included = (medians >= np.median(medians)) & (deviations > 0)
    if np.count_nonzero(is_included) < _MIN_VALUE_COUNT / 2 or not np.ptp(medians[is_included]):
        return 0, np.inf
    (slope, _), covariance = np.polyfit(
        np.log(medians[is_included]), np.log(deviations[is_included]), 1, cov=True
    )
    return slope, np.sqrt(covariance[0, 0])


def _has_fractional_counts(subsample: Floats) -> bool:
    """Return whether the lowest values of mostly zero genes are about 1, and library sizes differ."""
    sparse_values = _select_sparse_genes(subsample)
    sparse_values = np.sort(sparse_values[sparse_values > 0])
    totals = np.nansum(subsample, axis=1)
    return bool(
        len(sparse_values) >= MIN_GENES
        and abs(sparse_values[len(sparse_values) // 10] - 1) < 0.2
        and totals.max() > 1.3 * totals.min()
    )


def _has_integer_antilogs(subsample: Floats, base: float, log_pseudocount: float) -> bool:
    """Return whether the lowest distinct values, which rounding affects least, are logs of integers."""
    lowest_values = np.unique(
        subsample[(subsample > log_pseudocount) & (subsample < MAX_LOG_COUNT / np.log2(base))]
    )[: 2 * _MIN_VALUE_COUNT]
    integers = np.rint(counts := _invert_log(lowest_values, base, log_pseudocount))
    return len(counts) >= _MIN_VALUE_COUNT and bool(
        np.diff(integers).all() and np.abs(counts - integers).max() < 0.25
    )
