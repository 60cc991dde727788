"""P-values from resampled statistics. Element 0 of each series is the observed one, and large is extreme."""

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats

MIN_P_VALUE = 1e-300
TIE_TOLERANCE = 2e-4  # statistics this close, in standard deviations of the resamples, are equal
MIN_EXCEEDANCES = 20  # from this count, the empirical p-value is used instead of a fitted tail
_MIN_FIT_RESAMPLES = 30  # fewer resamples cannot support a tail fit
_MIN_SKEW = 0.01  # a negative skew would bound the tail and give p = 0


def count_exceedances(statistics: Floats) -> int:
    """Count the resamples in `statistics`, shape (1 + B,), at least as extreme as element 0."""
    resampled = statistics[1:]
    deviations = resampled - resampled.sum() / len(resampled)
    sd = np.sqrt(deviations @ deviations / len(resampled))
    return int(np.count_nonzero(resampled >= statistics[0] - TIE_TOLERANCE * sd - 1e-9))


def compute_sum_p_value(statistics: Floats) -> float:
    """Return the p-value of positive sums `statistics`, with a Pearson III tail on the log scale.

    The moments are estimated from B resamples, so the tail is widened by Student's t.
    """
    exceedances = count_exceedances(statistics)
    resampled = statistics[1:]
    if exceedances >= MIN_EXCEEDANCES or len(resampled) < _MIN_FIT_RESAMPLES or resampled.min() <= 0:
        return (1 + exceedances) / len(statistics)
    logs = np.log(resampled)
    count = len(resampled)
    mean = logs.sum() / count
    deviations = logs - mean
    sd = np.sqrt(deviations @ deviations / (count - 1))
    skew = max((deviations * deviations) @ deviations / (count * sd**3) + np.sqrt(6 / count), _MIN_SKEW)
    shape = 4 / skew**2
    distance = (np.log(statistics[0]) - mean) / sd
    fitted = special.gammaincc(shape, max(shape + distance * np.sqrt(shape), 0))
    normal = -special.ndtri(max(fitted, MIN_P_VALUE))
    return _clip_fitted_p_value(
        special.stdtr(count - 1, -normal / np.sqrt(1 + 1 / count)), exceedances, len(statistics)
    )


def compute_max_p_value(statistics: Floats) -> float:
    """Return the max-T p-value of `statistics`, maxima of -log p, with an exponential tail.

    Bonferroni's tail, k exp(-x), has scale 1. The resamples estimate k, and the scale if it exceeds 1.
    """
    exceedances = count_exceedances(statistics)
    resampled = statistics[1:]
    if exceedances >= MIN_EXCEEDANCES or len(resampled) < 5 * MIN_EXCEEDANCES:
        return (1 + exceedances) / len(statistics)
    start, *top = np.partition(resampled, -MIN_EXCEEDANCES - 1)[-MIN_EXCEEDANCES - 1 :]
    scale = max(np.mean(top) - start, 1)
    fitted = (1 + MIN_EXCEEDANCES) / len(statistics) * np.exp((start - statistics[0]) / scale)
    return _clip_fitted_p_value(fitted, exceedances, len(statistics))


def _clip_fitted_p_value(fitted: float, exceedances: int, statistic_count: int) -> float:
    """Clip `fitted` between the exceedance rate and the p-value at `MIN_EXCEEDANCES`."""
    return float(
        min(max(fitted, exceedances / statistic_count, MIN_P_VALUE), (1 + MIN_EXCEEDANCES) / statistic_count)
    )
