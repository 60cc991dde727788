"""Traversal plans for the kernels: for sets with common prefixes, and for separate small matrices."""

import numpy as np

from pathsource.core.arrays import Bools, Ints, find_true_cells
from pathsource.methods.sourceset.kernels.log_determinants import Plan
from pathsource.stats.compiled import compile_kernel


def build_shared_plan(sets: Bools, sort_keys: Ints | None = None) -> tuple[Plan, Ints, Ints]:
    """Return the plan for distinct non-empty (s, p) `sets`, and each entry's row and column variable.

    Within a set, variables are ordered by ascending `sort_keys`, shape (s, p), and then by descending
    frequency, which lengthens the common prefixes.
    """
    set_count, variable_count = sets.shape
    row, member = find_true_cells(sets)
    sizes = np.bincount(row)
    keys = (-np.bincount(member)[member], *([] if sort_keys is None else [sort_keys[row, member]]), row)
    max_size = sizes.max()
    paths = np.zeros((set_count, max_size), ">u4")  # big-endian, to sort as bytes; zero-padded
    paths[np.arange(max_size) < sizes[:, None]] = member[np.lexsort(keys)] + 1
    order = np.argsort(paths.view(f"V{4 * max_size}").ravel())  # a prefix sorts before its extensions

    max_entries = int(sizes @ (sizes + 1)) // 2
    depths, outputs = np.empty((2, len(member)), np.int32)
    entries = np.empty(max_entries, np.int32)
    pairs = np.empty((2, min(max_entries, variable_count**2)), np.int64)
    step_count, entry_count, pair_count = _traverse_paths(
        paths.astype(np.int32),
        order,
        np.zeros((variable_count,) * 2, np.int32),
        depths,
        outputs,
        entries,
        pairs,
    )
    plan = Plan(depths[:step_count], entries[:entry_count], outputs[:step_count])
    return plan, pairs[0, :pair_count], pairs[1, :pair_count]


def build_separate_plan(matrix_count: int, size: int, stride: int) -> Plan:
    """Return the plan for `matrix_count` matrices of order `size`, stored `stride` entries apart."""
    matrices, depths = np.divmod(np.arange(matrix_count * size), size)
    entries = np.add.outer(np.arange(matrix_count) * stride, np.arange(size * (size + 1) // 2)).ravel()
    return Plan(depths, entries, np.where(depths == size - 1, matrices, -1))


@compile_kernel
def _traverse_paths(
    paths: Ints, order: Ints, pair_numbers: Ints, depths: Ints, outputs: Ints, entries: Ints, pairs: Ints
) -> tuple[int, int, int]:
    """Fill a plan for `paths` of 1-based variables in `order`. Return the counts of steps, entries and pairs.

    `pairs` receives each distinct pair of variables, and the zeroed `pair_numbers` its 1-based position.
    """
    step_count = entry_count = pair_count = 0
    for position in range(len(order)):
        path = paths[order[position]]
        depth = 0
        while position and path[depth] == paths[order[position - 1], depth]:
            depth += 1
        while depth < len(path) and path[depth]:
            for column in range(depth + 1):
                first = max(path[depth], path[column]) - 1
                second = min(path[depth], path[column]) - 1
                if not pair_numbers[first, second]:
                    pairs[0, pair_count] = first
                    pairs[1, pair_count] = second
                    pair_count += 1
                    pair_numbers[first, second] = pair_count
                entries[entry_count] = pair_numbers[first, second] - 1
                entry_count += 1
            depths[step_count] = depth
            outputs[step_count] = -1
            step_count += 1
            depth += 1
        outputs[step_count - 1] = order[position]
    return step_count, entry_count, pair_count
