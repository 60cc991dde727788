"""Log determinants of many overlapping matrices, vectorised over 32 resamples."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathsource.core.arrays import Floats, Ints
from pathsource.methods.sourceset.kernels.simd import (
    LANES,
    allocate_workspace,
    broadcast_constant,
    broadcast_element,
    clamp_positive,
    compute_log,
    load_lanes,
    store_lanes,
)
from pathsource.methods.sourceset.kernels.weighted_sums import (
    SCRATCH_ROWS,
    Weights,
    multiply_tiles,
    sum_subsets,
)
from pathsource.methods.sourceset.series import ResampleSeries
from pathsource.stats.compiled import compile_kernel


class Plan(NamedTuple):
    """A depth-first traversal of a prefix tree whose paths are the matrices.

    A step at depth d keeps the first d rows of the factor and appends one, so matrices share common rows.
    """

    depths: Ints  # (steps,)
    entries: Ints  # per step, the d + 1 indices into the sums that form its row
    outputs: Ints  # (steps,) the matrix that a step completes, or -1


class Term(NamedTuple):
    """`multiplier` times the log determinant of the entries `base[e] + slope * sums[offset + e]`."""

    base: Floats
    slope: float
    multiplier: float
    offset: int = 0


def compute_log_determinants(
    plan: Plan, terms: list[Term], tiles: np.ndarray, weights: Weights, resample_count: int
) -> ResampleSeries:
    """Return the sum of `terms` for each matrix of `plan`, in 1 + `resample_count` lazy columns."""
    precision = tiles.dtype.type
    max_size = int(plan.depths.max()) + 1
    matrix_count = int(plan.outputs.max()) + 1
    bases, slopes, multipliers, offsets = zip(*terms, strict=True)
    entries = np.append(plan.entries, 0)  # padding: the last step reads one entry ahead
    sum_count = len(tiles) * LANES * weights.dense.shape[1] * weights.blocks_per_batch
    lengths = (
        sum_count,
        SCRATCH_ROWS,
        (max_size + 1) * (max_size + 2) // 2,
        2 * max_size,
        max_size + 1,
        matrix_count,
    )
    kernel = partial(
        _run_kernel,
        tiles,
        *weights,
        weights.blocks_per_batch,
        *(np.array(values, precision) for values in (bases, slopes, multipliers)),
        *(np.asarray(values, np.int32) for values in (offsets, plan.depths, entries, plan.outputs)),
        *allocate_workspace(lengths, precision),
    )
    return ResampleSeries(
        kernel,
        (matrix_count, 1 + resample_count),
        precision,
        len(entries) * max_size + tiles.size * weights.dense.shape[1] // 3,
    )


@compile_kernel
def _run_kernel(
    features: np.ndarray,
    dense_weights: np.ndarray,
    subsets: Ints,
    batch_size: int,
    bases: np.ndarray,
    slopes: np.ndarray,
    multipliers: np.ndarray,
    offsets: Ints,
    depths: Ints,
    entries: Ints,
    outputs: Ints,
    sums: np.ndarray,
    scratch: np.ndarray,
    factor: np.ndarray,
    row: np.ndarray,
    log_sums: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `out[:, start:stop]`: per block, compute the sums and factorise L D L', two rows per pass.

    `factor` holds L with 1 / D on its diagonal, `row` the current rows of L D, and `log_sums` the cumulative
    log determinant at each depth.
    """
    zero = broadcast_constant(sums, 0)
    term = base = offset = 0

    def load_entry(index: int) -> Any:
        entry_index = entries[np.uint64(index)]
        return broadcast_element(bases, base + entry_index) + broadcast_element(slopes, term) * load_lanes(
            sums, (offset + entry_index) * LANES
        )

    for block_start in range(start, stop, LANES):
        batch_index = (block_start - start) // LANES % batch_size
        if not len(subsets):
            multiply_tiles(features, dense_weights, block_start // LANES, sums)
        elif not batch_index:
            sum_subsets(
                features,
                subsets,
                block_start // LANES,
                min(batch_size, (stop - block_start) // LANES),
                scratch,
                sums,
            )

        for term in range(len(slopes)):
            base = term * bases.shape[1]
            offset = offsets[term] + batch_index * len(features) * LANES
            step = cursor = 0
            while step < len(depths):
                depth = depths[step]
                rows = 2 if step + 1 < len(depths) and depths[step + 1] > depth else 1
                row_start = depth * (depth + 1) // 2 * LANES
                next_cursor = cursor + (rows - 1) * (depth + 1)
                next_row_start = row_start + (depth + 1) * LANES
                column = 0
                next_pivot = load_entry(next_cursor + depth + 1)
                a = zero
                for j in range(depth + 1):
                    a = load_entry(cursor + j)
                    b = load_entry(next_cursor + j)
                    for i in range(0, j * LANES, LANES):
                        factor_entry = load_lanes(factor, column + i)
                        a -= factor_entry * load_lanes(row, 2 * i)
                        b -= factor_entry * load_lanes(row, 2 * i + LANES)
                    column += (j + 1) * LANES
                    if j < depth:
                        inverse = load_lanes(factor, column - LANES)
                        store_lanes(factor, row_start + j * LANES, a * inverse)
                    else:
                        inverse = broadcast_constant(sums, 1) / clamp_positive(a)
                        store_lanes(factor, row_start + j * LANES, inverse)
                    store_lanes(row, 2 * j * LANES, a)
                    store_lanes(row, (2 * j + 1) * LANES, b)
                    store_lanes(factor, next_row_start + j * LANES, b * inverse)
                    next_pivot -= b * (b * inverse)
                if rows == 2:
                    store_lanes(
                        factor,
                        next_row_start + (depth + 1) * LANES,
                        broadcast_constant(sums, 1) / clamp_positive(next_pivot),
                    )
                for _ in range(rows):
                    total = load_lanes(log_sums, depth * LANES) + compute_log(
                        clamp_positive(a)
                    ) * broadcast_element(multipliers, term)
                    store_lanes(log_sums, (depth + 1) * LANES, total)
                    if outputs[step] >= 0:
                        index = outputs[step] * LANES
                        store_lanes(totals, index, total + load_lanes(totals, index))
                    step = step + 1
                    cursor = cursor + depth + 1
                    depth = depth + 1
                    a = next_pivot

        for matrix in range(len(out)):
            store_lanes(out, matrix * out.shape[1] + block_start, load_lanes(totals, matrix * LANES))
            store_lanes(totals, matrix * LANES, zero)
