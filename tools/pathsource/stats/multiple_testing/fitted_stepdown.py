"""Step-down min-P with fitted p-values, for families that would need too many resamples to rank.

Ranks have a resolution of 1 / B, so m hypotheses need several times m / alpha resamples. Each is mapped to
a common scale by the gamma distribution with its first three moments, through Wilson and Hilferty's (1931)
cube root. The observed statistics are treated like any resample's, so a poor fit costs power, not validity.
Arguments are those of `stepdown.adjust_min_p`.
"""

import math

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats, Ints
from pathsource.stats.compiled import compile_kernel
from pathsource.stats.multiple_testing.stepdown import StepDown, build_step_down, compute_quantile_rank
from pathsource.stats.tails import MIN_EXCEEDANCES, TIE_TOLERANCE

_CLIP_SD = 8  # standard deviations: a strong change would otherwise set its own skewness
_MIN_SKEW = 0.02
_MEAN, _SD, _SKEW, _Z, _RANK = range(5)  # the columns of a fit


def adjust_fitted_min_p(
    rows: np.ndarray, plus: Ints, minus: Ints, alpha: float, min_p_value: float
) -> StepDown:
    """Return step-down min-P results, with fitted p-values of at least `min_p_value`.

    A p-value is empirical if its rank is over `MIN_EXCEEDANCES`.
    """
    resample_count = rows.shape[1]
    fits = np.empty((len(plus), 5))
    _fit_hypotheses(rows, plus, minus, fits)
    order = np.argsort(fits[:, _Z], kind="stable")
    exceedances = np.empty(len(plus))
    max_scores, unrejected = np.full((2, resample_count), -np.inf, np.float32)
    _accumulate_max_scores(
        rows,
        plus[order],
        minus[order],
        fits[order],
        alpha * resample_count,
        max_scores,
        unrejected,
        exceedances,
    )
    ranks = fits[:, _RANK]
    fitted = np.clip(special.ndtr(-fits[:, _Z]), min_p_value, MIN_EXCEEDANCES / resample_count)
    p_value = np.where(
        ranks > MIN_EXCEEDANCES, ranks / resample_count, np.maximum(fitted, (ranks - 1) / resample_count)
    )
    threshold = max(
        special.ndtr(-float(np.sort(unrejected)[-compute_quantile_rank(alpha, resample_count)])), min_p_value
    )
    result = build_step_down(
        p_value, order[::-1], exceedances[::-1] / resample_count, np.full(len(plus), threshold), alpha
    )
    return result._replace(p_value=np.minimum(p_value, result.p_adjusted))


@compile_kernel
def _compute_normal_score(x: np.float32, mean: float, sd: float, skew: float) -> np.float32:
    """Return the normal deviate of the gamma variate `x`. Two Halley steps vectorise, unlike `cbrt`."""
    one = np.float32(1)
    sixth = np.float32(skew / 6)
    cube = max(one + (x - np.float32(mean)) * np.float32(skew / 2 / sd), np.float32(1e-6))
    root = np.sqrt(np.sqrt(cube))
    for _ in range(2):
        power = root * root * root
        root += root * (cube - power) / (power + power + cube)
    return (root - one) * np.float32(6 / skew) + sixth


@compile_kernel
def compute_moments(
    minuend: np.ndarray, subtrahend: np.ndarray, centre: float, max_deviation: float
) -> tuple[float, float, float]:
    """Return the mean, SD and skewness of `minuend - subtrahend`, capped at `centre + max_deviation`."""
    first = second = third = np.float32(0)
    for i in range(len(minuend)):
        x = min(minuend[i] - subtrahend[i] - np.float32(centre), np.float32(max_deviation))
        first = first + x
        second = second + x * x
        third = third + x * x * x
    mean = float(first / len(minuend))
    square = float(second / len(minuend))
    cube = float(third / len(minuend))
    sd = math.sqrt(abs(square - mean * mean)) + 1e-6
    return centre + mean, sd, (cube - 3 * mean * square + 2 * mean * mean * mean) / sd**3


@compile_kernel
def _fit_hypotheses(rows: np.ndarray, plus: Ints, minus: Ints, fits: Floats) -> None:
    for hypothesis in range(len(plus)):
        minuend = rows[plus[hypothesis]]
        subtrahend = rows[minus[hypothesis]]
        mean, sd, skew = compute_moments(
            minuend, subtrahend, np.float64(minuend[len(minuend) - 1] - subtrahend[len(minuend) - 1]), 1e12
        )
        mean, sd, skew = compute_moments(minuend, subtrahend, mean, _CLIP_SD * sd)
        skew = max(skew, _MIN_SKEW)
        cutoff = minuend[0] - subtrahend[0] - np.float32(TIE_TOLERANCE * sd)
        rank = np.int32(0)
        for i in range(len(minuend)):
            rank = np.int32(rank + (minuend[i] - subtrahend[i] >= cutoff))
        fits[hypothesis, _MEAN] = mean
        fits[hypothesis, _SD] = sd
        fits[hypothesis, _SKEW] = skew
        fits[hypothesis, _Z] = _compute_normal_score(minuend[0] - subtrahend[0], mean, sd, skew)
        fits[hypothesis, _RANK] = rank


@compile_kernel
def _accumulate_max_scores(
    rows: np.ndarray,
    plus: Ints,
    minus: Ints,
    fits: Floats,
    max_exceedances: float,
    max_scores: np.ndarray,
    unrejected: np.ndarray,
    exceedances: Floats,
) -> None:
    """Update each resample's `max_scores` with the hypotheses, least significant first.

    `exceedances` receives, for each step, the number of resamples that reach the observed score.
    `unrejected` receives the `max_scores` of the last step with more than `max_exceedances`.
    """
    for hypothesis in range(len(plus)):
        minuend = rows[plus[hypothesis]]
        subtrahend = rows[minus[hypothesis]]
        mean = fits[hypothesis, _MEAN]
        sd = fits[hypothesis, _SD]
        skew = fits[hypothesis, _SKEW]
        min_score = np.float32(fits[hypothesis, _Z] - TIE_TOLERANCE)
        count = np.int32(0)
        for i in range(len(minuend)):
            max_scores[i] = max(
                max_scores[i], _compute_normal_score(minuend[i] - subtrahend[i], mean, sd, skew)
            )
            count = np.int32(count + (max_scores[i] >= min_score))
        exceedances[hypothesis] = count
        if count > max_exceedances or hypothesis == 0:
            for i in range(len(minuend)):
                unrejected[i] = max_scores[i]
