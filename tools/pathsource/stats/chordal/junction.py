"""The junction forest of a chordal graph."""

from dataclasses import dataclass

import numpy as np

from pathsource.core.arrays import Bools, Ints, pack_rows
from pathsource.stats.compiled import compile_kernel


@dataclass(frozen=True, eq=False)
class JunctionForest:
    """One junction tree for each connected component."""

    cliques: Bools  # (c, k) membership, sorted by their sorted genes
    parent: Ints  # (c,) parent index; -1 for a root
    order: Ints  # (c,) tree by tree, each clique after its parent

    @property
    def separators(self) -> Bools:
        """Return each clique's intersection with its parent, shape (c, k); empty for a root."""
        return self.cliques & self.cliques[self.parent] & (self.parent >= 0)[:, None]


def build_junction_forest(cliques: Bools) -> JunctionForest:
    """Return the maximum spanning forest of `cliques`, shape (c, k), by separator size.

    The forest is not unique and can change a primary set, so clique indices break ties. The weights are
    then distinct, and Prim's algorithm finds the same forest as Kruskal's.
    """
    cliques = cliques[np.argsort(pack_rows(~cliques))]  # no clique is a prefix of another
    clique_count = len(cliques)
    forest = JunctionForest(cliques, np.full(clique_count, -1), np.arange(clique_count))
    if np.count_nonzero(cliques) > cliques.shape[1]:  # else they are disjoint
        members = cliques.astype(np.float32)
        _run_prim(members @ members.T, np.zeros(clique_count, np.int64), forest.parent, forest.order)
    return forest


@compile_kernel
def _run_prim(overlaps: np.ndarray, best_weights: Ints, parent: Ints, order: Ints) -> None:
    """Fill `parent` and `order` from the (c, c) `overlaps`. A visited clique gets a `best_weights` of -1."""
    count = len(overlaps)
    for step in range(count):
        clique = 0
        for other in range(count):
            if best_weights[other] > best_weights[clique]:
                clique = other
        order[step] = clique
        best_weights[clique] = -1
        for other in range(count):
            tie_breaker = min(clique, other) * count + max(clique, other)
            weight = np.int64(overlaps[clique, other]) * count * count - tie_breaker
            if 0 <= best_weights[other] < weight:
                best_weights[other] = weight
                parent[other] = clique
