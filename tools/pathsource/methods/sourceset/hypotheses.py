"""The hypotheses of a junction forest, and the source sets that their rejections imply."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints, find_true_cells, find_unique_rows
from pathsource.methods.sourceset.set_matrices import SetLayout
from pathsource.stats.chordal.junction import JunctionForest, build_junction_forest


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """One hypothesis per clique marginally, and one conditional on each distinct separator within it."""

    forest: JunctionForest
    sets: Bools  # (s, k) the distinct separators, the empty one first, and then the cliques
    clique: Ints  # (m,) rows of `sets`
    separator: Ints  # (m,) rows of `sets`
    index: Ints  # (cliques, separators) hypothesis index; valid where the clique contains the separator
    parent_separator: Ints  # (cliques,) row of `sets` for the separator between a clique and its parent

    @cached_property
    def global_weights(self) -> Floats:
        """Return the (s,) weights of the sets in the graph's llr: Σ cliques - Σ separators."""
        return np.concatenate([-np.bincount(self.parent_separator), np.ones(len(self.index))])

    @cached_property
    def layout(self) -> SetLayout:
        return SetLayout(self.sets)

    @cached_property
    def _introduced_genes(self) -> tuple[Ints, Ints]:
        """Return the pairs of a hypothesis that some root uses, and a gene outside its separator."""
        child = np.flatnonzero(self.forest.parent >= 0)
        separator = self.parent_separator[child]
        indices = np.concatenate(
            [self.index[:, 0], self.index[child, separator], self.index[self.forest.parent[child], separator]]
        )
        is_introduced = self.sets[self.clique[indices]] & ~self.sets[self.separator[indices]]
        rows, genes = find_true_cells(is_introduced)
        return indices[rows], genes

    def subtract_separators(self, set_values: np.ndarray) -> np.ndarray:
        """Return clique minus separator values, shape (m, ...), from `set_values`, shape (s, ...)."""
        return set_values[self.clique] - set_values[self.separator]

    def find_source_sets(self, rejected: Bools) -> tuple[Bools, Bools]:
        """Return the primary and secondary masks, shape (k,), for the (m,) mask `rejected`.

        Each root defines the union of the cliques that are rejected given their separator toward it. Primary
        genes are in that union for every root of their tree, and secondary genes for at least one but not
        all.
        """
        forest = self.forest
        if len(rejected) == len(forest.parent) or not rejected.any():  # no separator has an effect
            primary = self.sets[self.clique[rejected]].any(axis=0)
            return primary, np.zeros_like(primary)
        clique_count = len(forest.parent)
        tree = np.arange(clique_count)
        downward = rejected[self.index[tree, self.parent_separator]]
        upward = rejected[self.index[forest.parent, self.parent_separator]]
        marginal = rejected[self.index[:, 0]]
        marked = np.tile(downward, (clique_count, 1))  # root by clique; final for the forest's own roots
        children = forest.order[forest.parent[forest.order] >= 0]
        for root, parent in zip(children.tolist(), forest.parent[children].tolist(), strict=True):
            tree[root] = tree[parent]
            marked[root] = marked[parent]
            marked[root, parent] = upward[root]
            marked[root, root] = marginal[root]
        marked &= tree[:, None] == tree
        root_counts = np.count_nonzero(marked.astype(np.float32) @ forest.cliques.astype(np.float32), axis=0)
        primary = root_counts == np.bincount(tree)[tree[forest.cliques.argmax(axis=0)]]
        return primary, (root_counts > 0) & ~primary

    def compute_gene_p_values(self, p_values: Floats) -> Floats:
        """Return each gene's maximum, over roots, of the p-value of the hypothesis that introduces it."""
        indices, genes = self._introduced_genes
        maxima = np.zeros(self.sets.shape[1])
        np.maximum.at(maxima, genes, p_values[indices])
        return maxima


def build_hypotheses(forest: JunctionForest) -> Hypotheses:
    """Enumerate the hypotheses of `forest`."""
    separators, parent_separator = find_unique_rows(forest.separators)
    is_subset = (~forest.cliques).astype(np.float32) @ separators.T.astype(np.float32) == 0
    clique, separator = is_subset.nonzero()
    index = np.cumsum(is_subset).reshape(is_subset.shape) - 1
    sets = np.concatenate([separators, forest.cliques])
    return Hypotheses(
        forest, sets, clique + len(separators), np.ascontiguousarray(separator), index, parent_separator
    )


@lru_cache(maxsize=1)  # pathways are analysed in order of size
def build_gene_set_hypotheses(gene_count: int) -> Hypotheses:
    """Return the hypotheses of `gene_count` genes without edges."""
    return build_hypotheses(build_junction_forest(np.eye(gene_count, dtype=bool)))


class CoreHypotheses(NamedTuple):
    """One hypothesis for each of p primary genes, conditional on a subset of its neighbours."""

    genes: Bools  # (k,) mask of the g genes that occur in `sets`
    sets: Bools  # (s, g) distinct, the empty one first
    with_gene: Ints  # (p,) rows of `sets`
    without_gene: Ints  # (p,) rows of `sets`
    sort_keys: Ints  # (s, g) elimination order that maximises common prefixes


def build_core_hypotheses(cliques: Bools, primary: Bools, allowed: Bools) -> CoreHypotheses:
    """Condition each primary gene on its neighbours within `allowed`, shape (p, k) or (k,).

    Genes of a family often share one closed neighbourhood, so their sets differ in one omitted gene. To
    maximise common prefixes, each set orders that family last: the half without its gene, then the quarter,
    and so on.
    """
    members = cliques.astype(np.float32)
    neighbourhoods = (members[:, primary].T @ members > 0) & allowed
    genes = neighbourhoods.sum(axis=0) > 0
    neighbourhoods = neighbourhoods[:, genes]
    is_self = np.flatnonzero(primary)[:, None] == np.flatnonzero(genes)
    sets, rows = find_unique_rows(
        np.vstack([neighbourhoods, neighbourhoods & ~is_self, np.zeros_like(is_self[0])])
    )
    with_gene, without_gene = np.split(rows[:-1], 2)
    is_same_family = with_gene[:, None] == with_gene
    position = np.tril(is_same_family, -1).sum(axis=1)
    distance = np.frexp(position[:, None] ^ position)[1]  # highest differing bit
    sort_keys = np.zeros(sets.shape, dtype=int)
    sort_keys[without_gene] = sort_keys[with_gene] = (
        is_same_family * (distance.max() + 1 - distance)
    ) @ is_self
    return CoreHypotheses(genes, sets, with_gene, without_gene, sort_keys)
