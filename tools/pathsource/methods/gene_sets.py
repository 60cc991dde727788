"""Pathways as sparse matrices over genes, and operations on all rows of such a matrix at once."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats, Ints
from pathsource.core.pathway import Pathway
from pathsource.stats.competitive import EPSILON

OUTPUT_WEIGHT = 3  # transcripts show a pathway's activity at the targets of its transcription factors
MIN_TARGET_COUNT = 5  # a factor with fewer measured targets is no regulator
LEADING_FRACTION = 0.75
MAX_LEADING = 25


class PathwayIndex(NamedTuple):
    """P pathways over the union of their U genes. Arcs have no loops, and repeat once for each pathway."""

    rows: Mapping[Pathway, int]
    genes: list[str]  # (U,) sorted
    weights: csr_array  # (P, U) OUTPUT_WEIGHT for a target of its transcriptional arcs, 1 for other members
    factors: csr_array  # (P, U) positive for a source of its transcriptional arcs
    transcription: Ints  # (e, 3) source, target and sign of the transcriptional arcs
    signalling: Ints  # (e, 3) the same for the other relations

    def map_genes(self, columns: Mapping[str, int]) -> Ints:
        """Return the (U,) column of each gene; -1 for those that `columns` lacks."""
        return np.array([columns.get(gene, -1) for gene in self.genes], dtype=np.int64)

    def select_rows(self, matrix: csr_array, pathways: Iterable[Pathway]) -> csr_array:
        return matrix[np.array([self.rows[pathway] for pathway in pathways], dtype=np.int64)]


class Network(NamedTuple):
    """Two matrices of the same arcs, source by target."""

    adjacency: csr_array  # 1 for each arc
    signs: csr_array  # the mean sign of its records, in [-1, 1]


class WeightedSets(NamedTuple):
    """Named sets of genes."""

    ids: list[str]
    names: list[str]  # titles or symbols
    weights: csr_array  # (n_sets, n_genes)


def index_pathways(pathways: Sequence[Pathway]) -> PathwayIndex:
    """Return the index of `pathways`. The last one is cached, for all methods and contrasts of a run."""
    return _build_index(tuple(pathways))


def build_pathway_weights(
    index: PathwayIndex, pathways: Sequence[Pathway], rows: Mapping[str, int]
) -> csr_array:
    """Return the weights that the genes in `rows` have in the rank of each of `pathways`."""
    members = index.select_rows(index.weights, pathways)
    membership = move_columns(members, index.map_genes(rows), len(rows)).sign()
    return csr_array(membership * _compute_gene_weights(membership))


def move_columns(matrix: csr_array, columns: Ints, column_count: int) -> csr_array:
    """Move column j of `matrix` to `columns[j]`, or drop it if that is -1."""
    indices = columns[matrix.indices]
    is_kept = indices >= 0
    offsets = np.concatenate([[0], np.cumsum(is_kept)])[matrix.indptr]
    return csr_array((matrix.data[is_kept], indices[is_kept], offsets), shape=(matrix.shape[0], column_count))


def renumber_arcs(arcs: Ints, nodes: Ints) -> Ints:
    """Replace the endpoints of the (e, 3) `arcs` by their `nodes`, and drop arcs with a node of -1."""
    endpoints = nodes[arcs[:, :2]]
    return np.column_stack([endpoints, arcs[:, 2]])[(endpoints >= 0).all(axis=1)]


def build_network(arcs: Ints, node_count: int) -> Network:
    """Merge the repeated rows of the (e, 3) `arcs`, and drop loops."""
    sources, targets, signs = arcs[arcs[:, 0] != arcs[:, 1]].T
    keys, inverse, counts = np.unique(sources * node_count + targets, return_inverse=True, return_counts=True)
    coordinates = np.divmod(keys, node_count)
    shape = (node_count, node_count)
    return Network(
        csr_array((np.ones(len(keys)), coordinates), shape=shape),
        csr_array((np.bincount(inverse, signs, len(keys)) / counts, coordinates), shape=shape),
    )


def get_entry_rows(matrix: csr_array) -> Ints:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def compute_row_maxima(matrix: csr_array, values: Floats) -> Floats:
    """Return the largest of `values`, by column, among each row's entries; -inf for an empty row."""
    maxima = np.full(matrix.shape[0], -np.inf)
    np.maximum.at(maxima, get_entry_rows(matrix), values[matrix.indices])
    return maxima


def score_members(membership: csr_array, values: Floats) -> Floats:
    """Return each row's standardised sum of the finite `values`, its largest term winsorised to the second.

    `membership` holds ones. A gene has the weight 1 / sqrt(its number of rows), as in PADOG (Tarca 2012).
    """
    is_finite = np.isfinite(values)
    membership = membership[:, is_finite]
    if not membership.nnz:
        return np.zeros(membership.shape[0])
    values = values[is_finite]
    weights = _compute_gene_weights(membership)
    terms = weights * (values - np.average(values, weights=weights * membership.sum(axis=0)))
    is_scored = np.diff(membership.indptr) > 1
    ordered = sort_row_entries(membership, terms)
    starts = ordered.indptr[:-1][is_scored]
    sums = np.where(is_scored, membership @ terms, 0)
    sums[is_scored] += terms[ordered.indices[starts + 1]] - terms[ordered.indices[starts]]
    scores: Floats = sums / np.sqrt(np.maximum(membership @ weights**2, EPSILON))
    return scores


def sort_row_entries(matrix: csr_array, values: Floats) -> csr_array:
    """Return `matrix` with each row's entries stored by descending `values`, which are by column."""
    order = np.argsort(-values, kind="stable")
    permuted = matrix.tocsc()[:, order].tocsr()
    return csr_array((permuted.data, order[permuted.indices], permuted.indptr), shape=matrix.shape)


def truncate_rows(matrix: csr_array, counts: Ints | int) -> csr_array:
    """Keep at most the first `counts` stored entries of each row."""
    counts = np.minimum(np.diff(matrix.indptr), counts)
    rows = get_entry_rows(matrix)
    is_kept = np.arange(len(rows)) - matrix.indptr[rows] < counts[rows]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return csr_array((matrix.data[is_kept], matrix.indices[is_kept], offsets), shape=matrix.shape)


def select_leading_genes(weights: csr_array, scores: Floats) -> csr_array:
    """Keep each row's fewest genes, strongest first, with most of its weighted squared positive scores."""
    ordered = sort_row_entries(weights, scores)
    terms = ordered.data * np.maximum(scores[ordered.indices], 0) ** 2
    cumulative = np.concatenate([[0], np.cumsum(terms)])
    starts, ends = cumulative[ordered.indptr[:-1]], cumulative[ordered.indptr[1:]]
    counts = np.searchsorted(cumulative, starts + LEADING_FRACTION * (ends - starts)) - ordered.indptr[:-1]
    return truncate_rows(ordered, np.clip(counts, 1, MAX_LEADING))


def list_row_values(matrix: csr_array, values: Any) -> pa.ListArray:
    """Return, for each row, the list of `values`, which are by column, of its entries in stored order."""
    return pa.ListArray.from_arrays(matrix.indptr, pa.array(values, from_pandas=True).take(matrix.indices))


def find_similar_sets(ids: Sequence[str], leading: Iterable[Sequence[str]]) -> list[str | None]:
    """Return, for sets in rank order, the first unfolded set with mostly the same `leading` genes.

    That is a Jaccard index of at least 0.5, which is symmetric: a long list does not absorb short ones.
    """
    representatives: dict[str, list[int]] = {}  # by gene, the unfolded sets that it leads
    sizes = np.zeros(len(ids), dtype=int)
    similar: list[str | None] = []
    for index, genes in enumerate(leading):
        candidates = np.fromiter(chain.from_iterable(representatives.get(gene, ()) for gene in genes), int)
        shared = np.bincount(candidates)[candidates]
        close = candidates[3 * shared >= len(genes) + sizes[candidates]]
        similar.append(ids[close.min()] if len(close) else None)
        if not len(close):
            sizes[index] = len(genes)
            for gene in genes:
                representatives.setdefault(gene, []).append(index)
    return similar


def _compute_gene_weights(membership: csr_array) -> Floats:
    return 1 / np.sqrt(np.maximum(membership.sum(axis=0), 1))


@lru_cache(maxsize=1)
def _build_index(pathways: tuple[Pathway, ...]) -> PathwayIndex:
    members = list(chain.from_iterable(pathway.genes for pathway in pathways))
    genes = sorted(set(members))
    columns = dict(zip(genes, range(len(genes)), strict=True))
    indices = np.fromiter(map(columns.__getitem__, members), np.int64, len(members))
    offsets = np.cumsum([0, *(len(pathway.genes) for pathway in pathways)])
    # Until they are renumbered, the arcs' endpoints are offsets in `members`.
    transcription: list[Ints] = [np.empty((0, 3), np.int64)]
    signalling = transcription.copy()
    for pathway, offset in zip(pathways, offsets[:-1], strict=True):
        if len(pathway.arcs):
            arcs = np.column_stack([pathway.arcs + offset, pathway.weights])
            is_arc = arcs[:, 0] != arcs[:, 1]
            is_transcriptional = pathway.is_transcriptional
            transcription.append(arcs[is_arc & is_transcriptional])
            signalling.append(arcs[is_arc & ~is_transcriptional & pathway.select_arcs("direct")])
    regulatory = np.concatenate(transcription)
    weights = np.ones(len(members))
    weights[regulatory[:, 1]] = OUTPUT_WEIGHT
    shape = (len(pathways), len(genes))
    factor_rows = np.searchsorted(offsets, regulatory[:, 0], side="right") - 1
    return PathwayIndex(
        rows={pathway: row for row, pathway in enumerate(pathways)},
        genes=genes,
        weights=csr_array((weights, indices, offsets), shape=shape),
        factors=csr_array((np.ones(len(regulatory)), (factor_rows, indices[regulatory[:, 0]])), shape=shape),
        transcription=renumber_arcs(regulatory, indices),
        signalling=renumber_arcs(np.concatenate(signalling), indices),
    )
