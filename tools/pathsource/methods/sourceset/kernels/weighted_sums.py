"""The kernels' first stage: weighted sums of features for a block of 32 resamples."""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.methods.sourceset.kernels.simd import (
    LANES,
    allocate_aligned,
    broadcast_constant,
    broadcast_element,
    load_lanes,
    store_lanes,
    transpose_block,
)
from pathsource.stats.compiled import compile_kernel

_SAMPLES_PER_TABLE = 3  # a lookup table holds the sums of all their subsets
_TABLES_PER_PASS = 14  # sized for the L1 cache
_MAX_BATCH_BLOCKS = 8  # their totals also fit the L1 cache
SCRATCH_ROWS = (_TABLES_PER_PASS << _SAMPLES_PER_TABLE) + _MAX_BATCH_BLOCKS * LANES


class Weights(NamedTuple):
    """Blocks of resamples, as dense weights or as sample subsets. The unused field is empty."""

    dense: np.ndarray  # (blocks, v, f, LANES)
    subsets: Ints  # (blocks, LANES, tables) offset of each resample's partial sum in each table

    @property
    def blocks_per_batch(self) -> int:
        """Return the batch size, which grows with the sample count to amortise reading the features."""
        return min(1 + self.subsets.shape[2] // 32, _MAX_BATCH_BLOCKS)


def to_dense_weights(weights: Floats, precision: type) -> Weights:
    """Convert (B, v, f) `weights`, so that `sums[i * v + j]` is feature row i times weight row j."""
    blocks = np.moveaxis(_split_into_blocks(weights), 1, -1)
    dense = allocate_aligned(blocks.shape, precision)
    dense[...] = blocks
    return Weights(dense, np.zeros((0, LANES, 0), np.uint16))


def to_subset_weights(labels: Bools, precision: type) -> Weights:
    """Convert binary (B, f) `labels` to subset weights, which are summed faster than dense ones."""
    bits = np.pad(labels, ((0, 0), (0, -labels.shape[1] % _SAMPLES_PER_TABLE))).reshape(
        len(labels), -1, _SAMPLES_PER_TABLE
    )
    subsets = bits @ (1 << np.arange(_SAMPLES_PER_TABLE, dtype=np.uint16))
    subsets += (np.arange(subsets.shape[1], dtype=np.uint16) % _TABLES_PER_PASS) << _SAMPLES_PER_TABLE
    return Weights(np.zeros((0, 1, 0, LANES), precision), _split_into_blocks(subsets * LANES))


def to_tiles(features: Floats, precision: type) -> np.ndarray:
    """Convert (r, f) `features` to tiles of LANES rows, the layout of `multiply_tiles`."""
    tiles: np.ndarray = np.zeros((len(features) + -len(features) % LANES, features.shape[1]), precision)
    tiles[: len(features)] = features
    return tiles.reshape(-1, LANES, features.shape[1])


def build_product_tiles(variables: Floats, first: Ints, second: Ints, precision: type) -> np.ndarray:
    """Return the products `variables[first] * variables[second]` as transposed tiles for `sum_subsets`."""
    width = variables.shape[1]
    tiles = allocate_aligned((-(-len(first) // LANES), width + -width % _SAMPLES_PER_TABLE, LANES), precision)
    _multiply_pairs(variables, first, second, tiles)
    return tiles


def _split_into_blocks(rows: np.ndarray) -> np.ndarray:
    """Split `rows` into blocks of LANES, padding the last block with the last row."""
    indices = np.minimum(np.arange(len(rows) + -len(rows) % LANES), len(rows) - 1)
    return rows[indices].reshape(-1, LANES, *rows.shape[1:])


@compile_kernel
def _multiply_pairs(variables: Floats, first: Ints, second: Ints, tiles: np.ndarray) -> None:
    for pair in range(len(first)):
        a = first[pair]
        b = second[pair]
        tile = pair // LANES
        lane = pair % LANES
        for sample in range(variables.shape[1]):
            tiles[tile, sample, lane] = variables[a, sample] * variables[b, sample]


@compile_kernel
def multiply_tiles(features: np.ndarray, dense: np.ndarray, block: int, sums: np.ndarray) -> None:
    """Write the matrix product of `features` and `dense[block]` to `sums`, two rows per pass."""
    _, variants, width, _ = dense.shape
    for variant in range(variants):
        start = (block * variants + variant) * width * LANES
        for i in range(0, len(features) * LANES, 2):
            a = b = broadcast_constant(sums, 0)
            for j in range(width):
                weight = load_lanes(dense, start + j * LANES)
                a += weight * broadcast_element(features, i * width + j)
                b += weight * broadcast_element(features, (i + 1) * width + j)
            store_lanes(sums, (i * variants + variant) * LANES, a)
            store_lanes(sums, ((i + 1) * variants + variant) * LANES, b)


@compile_kernel
def sum_subsets(
    features: np.ndarray, subsets: Ints, block: int, batch_size: int, scratch: np.ndarray, sums: np.ndarray
) -> None:
    """Sum `features` over `subsets` by the Four Russians method, with tables of partial sums.

    The sums of the `batch_size` blocks are stored consecutively. The lanes hold 32 features here, so each
    tile of sums is transposed at the end.
    """
    table_count = subsets.shape[2]
    totals_start = (_TABLES_PER_PASS << _SAMPLES_PER_TABLE) * LANES
    for tile in range(len(features)):
        for first in range(0, table_count, _TABLES_PER_PASS):
            last = min(first + _TABLES_PER_PASS, table_count)
            for table in range(first, last):
                start = ((table - first) << _SAMPLES_PER_TABLE) * LANES
                sample = (tile * table_count + table) * _SAMPLES_PER_TABLE * LANES
                x = load_lanes(features, sample)
                y = load_lanes(features, sample + LANES)
                z = load_lanes(features, sample + 2 * LANES)
                for subset, value in enumerate((x, y, x + y, z, x + z, y + z, x + y + z), 1):
                    store_lanes(scratch, start + subset * LANES, value)
            for batch_index in range(batch_size):
                for lane in range(0, LANES, 2):
                    total_index = totals_start + (batch_index * LANES + lane) * LANES
                    a = b = broadcast_constant(sums, 0)
                    if first:
                        a = load_lanes(scratch, total_index)
                        b = load_lanes(scratch, total_index + LANES)
                    for table in range(np.uint64(first), np.uint64(last)):
                        a += load_lanes(scratch, subsets[block + batch_index, lane, table])
                        b += load_lanes(scratch, subsets[block + batch_index, lane + 1, table])
                    store_lanes(scratch, total_index, a)
                    store_lanes(scratch, total_index + LANES, b)
        for batch_index in range(batch_size):
            source = totals_start + batch_index * LANES * LANES
            target = (batch_index * len(features) + tile) * LANES * LANES
            for i in range(0, LANES, 8):
                for j in range(0, LANES, 8):
                    transpose_block(scratch, source + i * LANES + j, sums, target + j * LANES + i)
