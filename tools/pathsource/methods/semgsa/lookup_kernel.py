"""The kernel that turns resampled partial correlations into pathway statistics."""

import numpy as np

from pathsource.core.arrays import Ints
from pathsource.stats.compiled import compile_kernel


@compile_kernel
def fill_statistics(
    correlations: np.ndarray, tables: np.ndarray, table_indices: Ints, cap: float, statistics: np.ndarray
) -> None:
    """Fill `statistics`, shape (sides + 1, B), with Brown's sum per side and then the maximum -log p.

    `correlations` has shape (k, B). Gene g reads -log p from `tables[table_indices[g]]`, shape
    (bins, sides), whose bins divide [-1, 1] evenly. `cap` bounds one gene's -log p in the sums.
    """
    _, bin_count, side_count = tables.shape
    resolution = np.float32(bin_count // 2)
    last_bin = np.float32(bin_count - 1)
    last_side = np.uint32(side_count - 1)  # equal to the first side for an unsigned term
    for resample in range(correlations.shape[1]):
        first_sum = last_sum = maximum = np.float32(0)
        for gene in range(len(correlations)):
            position = correlations[gene, resample] * resolution + resolution
            # The comparisons are ordered so that even NaN gives an index within the table.
            position = position if position > 0 else np.float32(0)
            bin_index = np.uint32(position if position < last_bin else last_bin)
            table_index = np.uint32(table_indices[gene])
            first = tables[table_index, bin_index, 0]
            last = tables[table_index, bin_index, last_side]
            first_sum += min(first, np.float32(cap))
            last_sum += min(last, np.float32(cap))
            maximum = max(maximum, max(first, last))
        statistics[0, resample] = 2 * first_sum
        statistics[last_side, resample] = 2 * last_sum
        statistics[side_count, resample] = maximum
