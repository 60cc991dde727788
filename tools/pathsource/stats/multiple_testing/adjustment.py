"""Adjustment of a family of p-values, as R's `p.adjust` defines it."""

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.options import Adjustment


def adjust_p_values(p: Floats, method: Adjustment) -> Floats:
    """Return the adjusted `p`, shape (m,). NaN marks an untested hypothesis and is excluded from m."""
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    ranked = p[order]
    test_count = len(order)
    rank = np.arange(1, test_count + 1)
    if method == "bonferroni":
        ranked = ranked * test_count
    elif method == "holm":
        ranked = np.maximum.accumulate(ranked * (test_count + 1 - rank))
    elif method != "none":
        factor = test_count + 1 - rank if method == "hochberg" else test_count / rank
        if method == "by":
            factor = factor * np.sum(1 / rank)
        ranked = np.minimum.accumulate((ranked * factor)[::-1])[::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(ranked, 1)
    return adjusted
