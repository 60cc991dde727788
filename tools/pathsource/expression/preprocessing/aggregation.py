"""Aggregation of several rows of one gene. Arrays are (samples, rows)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pathsource.core.arrays import Floats, Ints, group_rows
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.expression.preprocessing.principal_components import compute_first_component

RowGroups = Mapping[str, Sequence[int]]  # the rows of each gene
Aggregator = Callable[[Floats], Floats]  # one gene's (samples, rows) to (samples,)


def select_rows(values: Floats, rows: Sequence[int] | Ints) -> Floats:
    """Return the selected `rows`, shape (samples, len(rows)). Overwrite `values` to avoid an allocation."""
    indices = np.asarray(rows, dtype=np.intp)
    selected = values.reshape(-1)[: len(values) * len(rows)].reshape(len(values), len(rows))
    for index, sample in enumerate(values):
        selected[index] = sample[indices]
    return selected


def aggregate_duplicates(
    names: list[str], values: Floats, aggregator: Aggregator, notes: NoteCollector
) -> tuple[list[str], Floats]:
    """Aggregate rows with equal `names` at the index of the first, overwriting `values`."""
    row_counts = Counter(names)
    if len(row_counts) == len(names):
        return names, values
    groups = group_rows((name, row) for row, name in enumerate(names) if row_counts[name] > 1)
    values[:, [rows[0] for rows in groups.values()]] = aggregate_rows(values, groups, aggregator, notes)
    duplicate_rows = [row for rows in groups.values() for row in rows[1:]]
    return list(row_counts), select_rows(values, np.delete(np.arange(len(names)), duplicate_rows))


def aggregate_rows(values: Floats, groups: RowGroups, aggregator: Aggregator, notes: NoteCollector) -> Floats:
    """Return one column for each of `groups`, shape (samples, genes)."""
    merged = values.take([rows[0] for rows in groups.values()], axis=1)
    row_counts = {}
    for index, (gene, rows) in enumerate(groups.items()):
        if len(rows) > 1:
            row_counts[gene] = len(rows)
            merged[:, index] = aggregator(values.take(rows, axis=1))
    if row_counts:
        action = _ACTIONS.get(aggregator, "summed")
        notes.add(
            f"{format_count(len(row_counts), 'gene')} had several rows "
            f"({sum(row_counts.values()):,} in all), "
            f"which were {action}: "
            f"{format_name_list(row_counts)}."
        )
    return merged


def sum_rows(rows: Floats) -> Floats:
    """Return the sum of `rows`, shape (samples,), scaled up for the mean fraction of any missing rows.

    The sum is NaN where the missing rows account for more than half of the gene.
    """
    if not (is_missing := np.isnan(rows)).any():
        return rows.sum(axis=1)
    row_means = _compute_row_means(rows) + np.finfo(float).tiny
    observed_fractions = ~is_missing @ row_means / row_means.sum()
    return np.nansum(rows, axis=1) / np.where(observed_fractions >= 0.5, observed_fractions, np.nan)


def average_rows(log_values: Floats) -> Floats:
    """Return the mean of `log_values`, shape (samples,), adjusted for the row means of any missing rows."""
    if not (is_missing := np.isnan(log_values)).any():
        return log_values.mean(axis=1)
    row_means = _compute_row_means(log_values)
    observed_counts = np.where(is_missing.all(axis=1), np.nan, np.sum(~is_missing, axis=1))
    return (
        row_means[~is_missing.all(axis=0)].mean()
        + np.nansum(log_values - row_means, axis=1) / observed_counts
    )


def _compute_row_means(rows: Floats) -> Floats:
    return np.nansum(rows, axis=0) / np.maximum(np.isfinite(rows).sum(axis=0), 1)


_ACTIONS: dict[Aggregator, str] = {
    average_rows: "averaged on the log scale",
    compute_first_component: "replaced by their first principal component",
}
