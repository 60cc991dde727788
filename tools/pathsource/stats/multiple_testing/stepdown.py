"""Westfall and Young's step-down tests, which control the family-wise error rate of correlated hypotheses.

Hypothesis h has the statistics `rows[plus[h]] - rows[minus[h]]`, the observed first, and large is extreme.
Only the rows are stored, since hypotheses outnumber them.
"""

import math
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats, Ints
from pathsource.stats.compiled import compile_kernel
from pathsource.stats.tails import TIE_TOLERANCE

_BLOCK_SIZE = 32_768  # statistics sorted at a time
_MAX_REPORTED_P = 0.99  # adjusted p-values above this are reported as 1, which saves ranking
_INITIAL_RANK_FACTOR = 20  # the first pass ranks the top fraction 20 / m of each hypothesis's resamples
_RANK, _Z, _MEAN, _SD, _CUTOFF, _TAIL_SIZE = range(6)  # the columns of a summary


class StepDown(NamedTuple):
    p_value: Floats  # (m,)
    p_adjusted: Floats  # (m,)
    threshold: float  # the alpha quantile, over resamples, of the smallest p among the unrejected hypotheses


def adjust_min_p(rows: np.ndarray, plus: Ints, minus: Ints, alpha: float) -> StepDown:
    """Return step-down min-P results from ranks within hypotheses; standardised statistics break ties.

    Ranking dominates the cost, so only statistics above the observed one or in the top `alpha` are ranked.
    For m hypotheses the adjusted p-values reach 1 near p = 10 / m, so the first pass ranks only the upper
    tails. If they do not reach 1, a second pass ranks the remainder.
    """
    max_rank = math.ceil(rows.shape[1] * max(_INITIAL_RANK_FACTOR / len(plus), alpha))
    result = _adjust_min_p_to_rank(rows, plus, minus, alpha, max_rank)
    if (result.p_adjusted[result.p_value > max_rank / rows.shape[1]] == 1).all():
        return result
    return _adjust_min_p_to_rank(rows, plus, minus, alpha, rows.shape[1])


def _adjust_min_p_to_rank(rows: np.ndarray, plus: Ints, minus: Ints, alpha: float, max_rank: int) -> StepDown:
    """Return min-P results that are exact for observed ranks up to `max_rank`, else lower bounds."""
    resample_count = rows.shape[1]
    count = len(plus)
    rank = compute_quantile_rank(alpha, resample_count)
    summary = np.empty((count, 6))
    _summarise_hypotheses(rows, plus, minus, rank, max_rank, summary)
    ranks = summary[:, _RANK]
    order = np.lexsort((summary[:, _Z], -ranks))  # the least significant first
    plus = plus[order]
    minus = minus[order]
    summary = summary[order]

    best = np.full(resample_count, resample_count, np.uint32), np.full(resample_count, -np.inf, np.float32)
    histogram = np.bincount(best[0])
    steps = np.empty((count, 2))
    start = 0
    while start < count:
        block = slice(start, start + 1 + _BLOCK_SIZE // int(summary[start, _TAIL_SIZE]))
        start = block.stop
        shape = (len(plus[block]), int(summary[block, _TAIL_SIZE].max()) + 1)
        tails = np.empty(shape, rows.dtype)
        resamples = np.empty(shape, np.uint32)
        _extract_tails(rows, plus[block], minus[block], summary[block], tails, resamples)
        _accumulate_min_ranks(
            tails, resamples, np.sort(tails), summary[block], *best, histogram, rank, steps[block]
        )
    return build_step_down(
        ranks / resample_count,
        order[::-1],
        steps[::-1, 0] / resample_count,
        steps[::-1, 1] / resample_count,
        alpha,
    )


def adjust_max_t(p_values: Floats, alpha: float) -> StepDown:
    """Return step-down max-T results for parametric `p_values`, shape (m, 1 + B)."""
    order = np.argsort(p_values[:, 0], kind="stable")
    successive_minima = np.minimum.accumulate(p_values[order[::-1]], axis=0)[::-1]
    exceedance_rates = np.mean(successive_minima <= p_values[order, :1] * (1 + TIE_TOLERANCE), axis=1)
    rank = compute_quantile_rank(alpha, p_values.shape[1]) - 1
    return build_step_down(
        p_values[:, 0], order, exceedance_rates, np.partition(successive_minima, rank, axis=1)[:, rank], alpha
    )


def compute_quantile_rank(alpha: float, resample_count: int) -> int:
    return math.ceil(alpha * resample_count - 1e-9)


def build_step_down(
    p_value: Floats, order: Ints, exceedance_rates: Floats, quantiles: Floats, alpha: float
) -> StepDown:
    """Build the result from each step's `exceedance_rates` and `quantiles`, most significant first."""
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(exceedance_rates)
    adjusted[adjusted > _MAX_REPORTED_P] = 1
    return StepDown(p_value, adjusted, float(quantiles[min(int(np.sum(adjusted <= alpha)), len(order) - 1)]))


@compile_kernel
def _summarise_hypotheses(
    rows: np.ndarray, plus: Ints, minus: Ints, min_rank: int, max_rank: int, summary: Floats
) -> None:
    """Fill `summary`, shape (m, 6), with each observed rank and z, the moments and a tail cutoff.

    The tail extends to the observed rank, clipped to `min_rank` and `max_rank`.
    """
    resample_count = rows.shape[1]
    for hypothesis in range(len(plus)):
        minuend = rows[plus[hypothesis]]
        subtrahend = rows[minus[hypothesis]]
        observed = minuend[0] - subtrahend[0]
        centre = minuend[resample_count - 1] - subtrahend[resample_count - 1]
        first = second = np.float32(0)
        for i in range(resample_count):
            first += minuend[i] - subtrahend[i] - centre
            second += (minuend[i] - subtrahend[i] - centre) * (minuend[i] - subtrahend[i] - centre)
        mean = centre + first / resample_count
        sd = math.sqrt(abs(second / resample_count - (first / resample_count) ** 2)) + 1e-6
        cutoff = np.float64(observed - np.float32(TIE_TOLERANCE * sd))
        rank = _count_exceedances(minuend, subtrahend, cutoff)
        if not min_rank <= rank <= max_rank:
            cutoff = mean + 1.5 * sd
            while cutoff > mean - resample_count * sd and _count_exceedances(
                minuend, subtrahend, cutoff
            ) < min(max(rank, min_rank), max_rank):
                cutoff -= sd / 4
        cutoff -= 2 * TIE_TOLERANCE * sd  # margin for ties
        summary[hypothesis, _RANK] = rank
        summary[hypothesis, _Z] = (observed - mean) / sd
        summary[hypothesis, _MEAN] = mean
        summary[hypothesis, _SD] = sd
        summary[hypothesis, _CUTOFF] = cutoff
        summary[hypothesis, _TAIL_SIZE] = _count_exceedances(minuend, subtrahend, cutoff)


@compile_kernel
def _count_exceedances(minuend: np.ndarray, subtrahend: np.ndarray, lower_bound: float) -> int:
    count = np.int32(0)
    for i in range(len(minuend)):
        count = np.int32(count + (minuend[i] - subtrahend[i] >= np.float32(lower_bound)))
    return int(count)


@compile_kernel
def _extract_tails(
    rows: np.ndarray, plus: Ints, minus: Ints, summary: Floats, tails: np.ndarray, resamples: Ints
) -> None:
    """Copy the statistics above each cutoff to `tails`, padded with -inf; their indices to `resamples`."""
    for hypothesis in range(len(plus)):
        minuend = rows[plus[hypothesis]]
        subtrahend = rows[minus[hypothesis]]
        values = tails[hypothesis]
        resample_indices = resamples[hypothesis]
        cutoff = np.float32(summary[hypothesis, _CUTOFF])
        count = np.uint64(0)
        for i in range(len(minuend)):
            value = minuend[i] - subtrahend[i]
            values[count] = value
            resample_indices[count] = i
            count += np.uint64(value >= cutoff)
        for i in range(count, len(values)):
            values[i] = -np.inf


@compile_kernel
def _accumulate_min_ranks(
    tails: np.ndarray,
    resamples: Ints,
    ascending: np.ndarray,
    summary: Floats,
    best_rank: Ints,
    best_z: np.ndarray,
    histogram: Ints,
    quantile_rank: int,
    steps: Floats,
) -> None:
    """Update each resample's `best_rank` and `best_z`, and the `histogram` of those ranks.

    `steps` receives, for each hypothesis, the exceedance count and the rank quantile. A rank is searched
    for only if the statistic can improve on its resample's minimum.
    """
    width = tails.shape[1]
    for hypothesis in range(len(tails)):
        values = tails[hypothesis]
        resample_indices = resamples[hypothesis]
        ordered = ascending[hypothesis]
        mean = summary[hypothesis, _MEAN]
        sd = summary[hypothesis, _SD]
        tolerance = np.float32(TIE_TOLERANCE * sd)
        for position in range(int(summary[hypothesis, _TAIL_SIZE])):
            i = resample_indices[position]
            lower_bound = values[position] - tolerance
            low = max(width - np.int64(best_rank[i]), 1)
            if ordered[np.uint64(low - 1)] >= lower_bound:
                continue
            length = width - low
            while length > 1:
                half = length >> 1
                low += half * (ordered[np.uint64(low + half - 1)] < lower_bound)
                length -= half
            z = (values[position] - mean) / sd
            if width - low < best_rank[i] or z > best_z[i]:
                histogram[best_rank[i]] -= 1
                histogram[width - low] += 1
                best_rank[i] = width - low
                best_z[i] = z
        rank = np.uint32(summary[hypothesis, _RANK])
        lower_bound = np.float32(summary[hypothesis, _Z] - TIE_TOLERANCE)
        exceedances = np.int32(0)
        for i in range(len(best_rank)):
            exceedances = np.int32(
                exceedances + (best_rank[i] < np.uint32(rank + (best_z[i] >= lower_bound)))
            )
        quantile = cumulative_count = 0
        while cumulative_count < quantile_rank:
            quantile += 1
            cumulative_count += histogram[quantile]
        steps[hypothesis, 0] = exceedances
        steps[hypothesis, 1] = quantile
