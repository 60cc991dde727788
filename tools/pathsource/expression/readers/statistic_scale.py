"""Conversion of test results and ranking metrics to one scale, and detection of filtered tables."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.statistic_columns import Role

MIN_GENE_COUNT = 20


class Column(NamedTuple):
    name: str
    values: Floats  # (n_rows,)


class Scores(NamedTuple):
    t: Floats  # (n_rows,), on the scale of t or z
    is_signed: bool
    transformation: str  # such as "the normal quantile of "
    column: str  # the name of the transformed column
    direction: str  # the name of the column that gives the sign, if any
    is_rank_based: bool = False


def compute_scores(columns: Mapping[Role, Column], label: str) -> Scores:
    """Return the scores that the most informative of `columns` give. Role.OTHER is a ranking metric."""
    log_fc = columns.get(Role.LOG_FC)
    p_value = columns.get(Role.P_VALUE)
    statistic = columns.get(Role.Z) or columns.get(Role.T)
    squared = columns.get(Role.F)
    if statistic and (statistic.values < 0).any():
        if log_fc:
            _check_signs(statistic, log_fc, label)
        return Scores(_clip_infinite(statistic.values), True, "", statistic.name, statistic.name)
    if statistic and p_value and not squared and _is_multi_df_chi_squared(statistic.values, p_value.values):
        log_fc = None  # DESeq2's likelihood-ratio test prints one coefficient of several
    if p_value:
        tie_breaker = squared or statistic or log_fc or p_value
        magnitude = _convert_p_values(p_value.values, np.abs(tie_breaker.values))
        if not log_fc:
            return Scores(magnitude, False, "the normal quantile of ", p_value.name, "")
        if squared and not (squared.values < 0).any():
            t = np.sign(log_fc.values) * _clip_infinite(np.sqrt(squared.values))
            return Scores(t, True, "the signed square root of ", squared.name, log_fc.name)
        t = np.sign(log_fc.values) * magnitude
        return Scores(t, True, "the signed normal quantile of ", p_value.name, log_fc.name)
    if log_fc and (adjusted_p := columns.get(Role.ADJUSTED_P)):
        ranks = _rank_rows(-adjusted_p.values, np.abs(log_fc.values))
        t = np.sign(log_fc.values) * _compute_normal_scores(ranks)
        return Scores(t, True, "the signed normal scores of ", adjusted_p.name, log_fc.name, True)
    metric = log_fc or statistic or columns.get(Role.OTHER)
    if metric is None or not (metric.values < 0).any():
        raise InputError(
            f"{label} has no negative value, so it gives no direction of change. Give the full results of "
            "the test, or a signed metric for all genes, such as t or the log2 fold change.",
            ReaderCause.UNSIGNED_METRIC,
        )
    t = np.sign(metric.values) * _compute_normal_scores(_rank_rows(np.abs(metric.values)))
    return Scores(t, True, "the signed normal scores of ", metric.name, metric.name, True)


def convert_fold_changes(values: Floats) -> Floats:
    """Return log2 of ratios, or of signed fold changes (-2 for a half). Log values are returned unchanged."""
    with np.errstate(divide="ignore"):
        if not (values < 0).any():
            return np.log2(values)
        return values if (np.abs(values) < 1).any() else np.sign(values) * np.log2(np.abs(values))


def is_ratio(values: Floats) -> bool:
    """Return whether `values` are unlogged ratios: around 1 and, unlike |t| or -log10 p, rarely near 0."""
    lower_decile, median = np.quantile(np.minimum(values, 1e30), [0.1, 0.5]) if values.min() >= 0 else (0, 0)
    return bool(lower_decile > 1 / 3 and 0.8 < median < 1.25)


def reject_filtered_table(columns: Mapping[Role, Column], label: str) -> None:
    """Raise InputError if the genes were selected by p-value, effect size or direction."""
    p_value = columns.get(Role.P_VALUE) or columns.get(Role.ADJUSTED_P)
    if p_value and (maximum := p_value.values.max()) < 0.5:
        raise _build_filtered_error(label, p_value, f"No {p_value.name!r} exceeds {maximum:.2g}")
    for role in (Role.LOG_FC, Role.Z, Role.T, Role.OTHER):
        if not (column := columns.get(role)):
            continue
        magnitudes = np.sort(np.abs(column.values))
        # Unfiltered values are dense around 0: the smallest is far below the 5% quantile.
        quantile = magnitudes[max(len(magnitudes) // 20, MIN_GENE_COUNT - 1)]
        has_both_signs = (column.values < 0).any() and (column.values > 0).any()
        if has_both_signs and magnitudes[0] > quantile / 2:
            evidence = f"No {column.name!r} is within {magnitudes[0]:.2g} of 0 (on a log scale, most are)"
            raise _build_filtered_error(label, column, evidence)
        if not has_both_signs and magnitudes[-1] and (role == Role.LOG_FC or (column.values < 0).any()):
            raise _build_filtered_error(label, column, f"Every {column.name!r} has the same sign")


def _build_filtered_error(label: str, column: Column, evidence: str) -> InputError:
    return InputError(
        f"{label} holds only selected genes. Export all tested genes, unfiltered: pathways are compared with "
        f"the genes that did not change. {evidence}. In limma and edgeR, set n = Inf.",
        ReaderCause.TRUNCATED_STATISTICS,
        column=column.name,
        gene_count=len(column.values),
    )


def _check_signs(statistic: Column, log_fc: Column, label: str) -> None:
    products = np.sign(statistic.values) * np.sign(log_fc.values)
    if 3 * (products < 0).sum() > (products != 0).sum():  # shrinkage reverses a few
        raise InputError(
            f"{label}: {statistic.name!r} and {log_fc.name!r} disagree in sign, so the direction of change "
            "is unclear. Remove or correct one of these columns.",
            ReaderCause.SIGN_CONFLICT,
            columns=[statistic.name, log_fc.name],
        )


def _is_multi_df_chi_squared(statistic: Floats, p_value: Floats) -> bool:
    """Return whether `p_value` is the tail probability of `statistic` on 2 or more degrees of freedom."""
    is_informative = (p_value > 1e-10) & (p_value < 0.9) & (statistic > 0)
    if not is_informative.any():
        return False
    df = special.chdtriv(1 - p_value[is_informative], statistic[is_informative])
    lower, upper = np.quantile(df, [0.25, 0.75])
    return bool(lower > 1.5 and upper - lower < 0.5)


def _convert_p_values(p_value: Floats, tie_breaker: Floats) -> Floats:
    """Return |z| of two-sided `p_value`. Zeros, by underflow or rounding, lead in `tie_breaker`'s order."""
    is_zero = p_value == 0
    log_p = np.log(np.where(is_zero, p_value[~is_zero].min(initial=1), p_value))
    log_p[is_zero] += np.log1p(-_rank_rows(tie_breaker[is_zero]) / (is_zero.sum() + 1))
    return np.abs(special.ndtri_exp(log_p - np.log(2)))


def _rank_rows(*keys: Floats) -> Floats:
    """Return ranks from 1 by the first of `keys`, then by the next. Ties get their mean rank."""
    _, inverse, counts = np.unique(np.column_stack(keys), axis=0, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[inverse]


def _compute_normal_scores(ranks: Floats) -> Floats:
    """Return the quantiles of the half-normal distribution at `ranks`."""
    return special.ndtri(0.5 + (ranks - 0.5) / (2 * len(ranks)))


def _clip_infinite(values: Floats) -> Floats:
    limit = np.abs(values[np.abs(values) < 1e30]).max(initial=1)
    return np.clip(values, -limit, limit)
