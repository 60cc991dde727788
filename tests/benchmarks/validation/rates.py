"""Rates and their standard errors, clustered by shuffle because its pathways are correlated."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Rate(NamedTuple):
    value: float
    error: float

    def format_percent(self, digits=1):
        return f"{100 * self.value:.{digits}f} ± {100 * self.error:.{digits}f}"


def estimate_rate(hits, units=None):
    """Return the mean of `hits` and its standard error clustered by `units` (default: no clustering)."""
    hits = np.asarray(hits, dtype=float)
    unit = np.arange(len(hits)) if units is None else np.unique(units, return_inverse=True)[1]
    residual_sums = np.bincount(unit, hits - hits.mean())
    variance = np.sum(residual_sums**2) * len(residual_sums) / max(len(residual_sums) - 1, 1)
    return Rate(hits.mean(), np.sqrt(variance) / len(hits))


def pool_runs(runs):
    """Concatenate the rows of `runs`, renumbering the shuffles so that they are unique."""
    numbered = [rows.assign(shuffle=rows["shuffle"] * len(runs) + index) for index, rows in enumerate(runs)]
    return pd.concat(numbered, ignore_index=True)


def compute_matched_power(changed, unchanged, level):
    """Return the fraction of `changed` p-values below the `level` quantile of `unchanged`."""
    return np.mean(np.asarray(changed) < np.sort(unchanged)[int(level * len(unchanged))])


def bootstrap_statistic(statistic, rows, draws=200):
    """Return `statistic(rows)` and its standard error from `draws` bootstrap resamples of the shuffles."""
    rng = np.random.default_rng(0)
    shuffles = list(rows.groupby("shuffle").indices.values())
    resamples = rng.integers(len(shuffles), size=(draws, len(shuffles)))
    replicates = [
        statistic(rows.iloc[np.concatenate([shuffles[index] for index in resample])])
        for resample in resamples
    ]
    return Rate(statistic(rows), np.std(replicates, ddof=1))
