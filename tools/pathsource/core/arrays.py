"""Array type aliases, and grouping of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def pack_rows(members: Bools) -> np.ndarray:
    """Return (r,) keys that compare and sort as the rows of the (r, k) matrix `members` do, but faster."""
    packed = np.ascontiguousarray(np.packbits(members, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel()


def find_unique_rows(members: Bools) -> tuple[Bools, Ints]:
    """Return the sorted unique rows of `members`, and the index of each input row among them."""
    _, first_indices, inverse = np.unique(pack_rows(members), return_index=True, return_inverse=True)
    return members[first_indices], inverse


def find_true_cells(matrix: Bools) -> Ints:
    """Return `matrix.nonzero()` as shape (2, e). It is several times faster on the flattened matrix."""
    return np.array(np.divmod(matrix.ravel().nonzero()[0], matrix.shape[1]))


def find_undirected_pairs(adjacency: Bools) -> Ints:
    """Return the edges of a symmetric (k, k) `adjacency`, shape (2, e), with the lower index first."""
    pairs = find_true_cells(adjacency)
    return pairs[:, pairs[0] < pairs[1]] if pairs.size else pairs


def group_by_row_sum(members: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Yield, for each row sum c, the indices of the r rows that have it and their (r, c) true columns."""
    counts = members.sum(axis=1)
    order = np.argsort(counts, kind="stable")
    columns = find_true_cells(members[order])[1]
    for count, row_count in sorted(Counter(counts.tolist()).items()):
        yield order[:row_count], columns[: row_count * count].reshape(row_count, count)
        order = order[row_count:]
        columns = columns[row_count * count :]


def group_rows[Row: (int, str)](pairs: Iterable[tuple[str, Row]]) -> dict[str, list[Row]]:
    """Group the rows of `pairs` by gene. Genes are sorted as text, and rows keep their order."""
    groups: dict[str, list[Row]] = {}
    for gene, row in pairs:
        groups.setdefault(gene, []).append(row)
    return {gene: groups[gene] for gene in sorted(groups)}


def keep_consistent_names(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the name of each gene whose non-empty names in `pairs` are all equal."""
    names: dict[str, str] = {}
    for gene, name in pairs:
        if name and names.setdefault(gene, name) != name:
            names[gene] = ""
    return {gene: names[gene] for gene in sorted(names) if names[gene]}
