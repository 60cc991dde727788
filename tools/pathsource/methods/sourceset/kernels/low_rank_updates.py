"""Log determinants of low-rank downdates of a fixed matrix, vectorised over 32 resamples.

A resampled term subtracts U U' from the sums of squares T = L L', where U has one column per degree of
freedom. With Z = L⁻¹ U, det(T - U U') = det(T) det(I - Z'Z), so T is factorised only once.
"""

from functools import partial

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
from pathsource.methods.sourceset.kernels.weighted_sums import Weights, multiply_tiles, to_tiles
from pathsource.methods.sourceset.series import ResampleSeries
from pathsource.methods.sourceset.set_matrices import GeneSets
from pathsource.stats.compiled import compile_kernel


def compute_log_wilks_lambda(
    gene_sets: GeneSets, matrix: Floats, multiplier: float, terms: Weights, resample_count: int
) -> ResampleSeries:
    """Return `multiplier` times log det(I - Z'Z) for each set, where `matrix` holds the entries of T."""
    plan = gene_sets.layout.plan
    precision = gene_sets.precision
    term_df = terms.dense.shape[1]
    max_size = int(plan.depths.max()) + 1
    factor = matrix[plan.entries]
    _factorise_rows(plan.depths, np.empty(max_size, int), factor)
    variables = gene_sets.layout.entry_rows[plan.entries[np.cumsum(plan.depths + 1) - 1]]
    tiles = to_tiles(gene_sets.variables, precision)
    sums, scores, downdated, block = allocate_workspace(
        (
            len(tiles) * LANES * term_df,
            max_size * term_df,
            (max_size + 1) * term_df * term_df,
            term_df * term_df,
        ),
        precision,
    )
    downdated[: term_df * term_df * LANES] = np.eye(term_df).repeat(LANES)
    constants = factor.astype(precision), np.array([multiplier], precision)
    kernel = partial(
        _run_kernel,
        tiles,
        terms.dense,
        *constants,
        plan.depths,
        variables,
        plan.outputs,
        sums,
        scores,
        downdated,
        block,
    )
    return ResampleSeries(
        kernel,
        (len(gene_sets.layout.sets), 1 + resample_count),
        precision,
        term_df * (len(factor) + tiles.size + term_df * len(variables)),
    )


@compile_kernel
def _factorise_rows(depths: Ints, starts: Ints, rows: Floats) -> None:
    """Overwrite each step's row of T in `rows` with its row of L, with the diagonal inverted."""
    start = 0
    for depth in depths:
        starts[depth] = start
        for j in range(depth + 1):
            entry = rows[start + j]
            for i in range(j):
                entry -= rows[start + i] * rows[starts[j] + i]
            rows[start + j] = entry * rows[starts[j] + j] if j < depth else max(entry, 1e-30) ** -0.5
        start += depth + 1


@compile_kernel
def _run_kernel(
    tiles: np.ndarray,
    terms: np.ndarray,
    factor: np.ndarray,
    multiplier: np.ndarray,
    depths: Ints,
    variables: Ints,
    outputs: Ints,
    sums: np.ndarray,
    scores: np.ndarray,
    downdated: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `out[:, start:stop]`. `sums` holds U, `scores` Z, and `downdated` I - Z'Z at each depth."""
    term_df = terms.shape[1]
    for block_start in range(start, stop, LANES):
        multiply_tiles(tiles, terms, block_start // LANES, sums)
        cursor = 0
        for step in range(len(depths)):
            depth = depths[step]
            for a in range(term_df):
                z = load_lanes(sums, (variables[step] * term_df + a) * LANES)
                for j in range(depth):
                    z -= broadcast_element(factor, cursor + j) * load_lanes(scores, (j * term_df + a) * LANES)
                z *= broadcast_element(factor, cursor + depth)
                store_lanes(scores, (depth * term_df + a) * LANES, z)
                for b in range(a + 1):
                    index = ((depth * term_df + a) * term_df + b) * LANES
                    entry = load_lanes(downdated, index) - z * load_lanes(
                        scores, (depth * term_df + b) * LANES
                    )
                    store_lanes(downdated, index + term_df * term_df * LANES, entry)
                    store_lanes(block, (a * term_df + b) * LANES, entry)
            cursor += depth + 1
            if outputs[step] >= 0:
                total = broadcast_constant(sums, 0)
                for a in range(term_df - 1, -1, -1):  # Gaussian elimination, last row first
                    pivot = clamp_positive(load_lanes(block, (a * term_df + a) * LANES))
                    total += compute_log(pivot)
                    for b in range(a):
                        ratio = load_lanes(block, (a * term_df + b) * LANES) / pivot
                        for c in range(b + 1):
                            index = (b * term_df + c) * LANES
                            store_lanes(
                                block,
                                index,
                                load_lanes(block, index)
                                - ratio * load_lanes(block, (a * term_df + c) * LANES),
                            )
                store_lanes(
                    out, outputs[step] * out.shape[1] + block_start, total * broadcast_element(multiplier, 0)
                )
