"""Resampling of a design: permutations of the tested term if there are enough splits, else rotations.

Resamples depend only on the seed and the design, and a shorter series is a prefix of a longer one, so all
pathways, shards and threads use the same ones. Resample 0 is the observed data. The nuisance terms are
projected out of both the genes and the resamples.
"""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from pathsource.core.arrays import Floats, Ints
from pathsource.core.design import Design
from pathsource.stats.least_squares import WeightedModel, orthonormalise_columns, orthonormalise_rows

Scheme = Literal["permutation", "enumeration", "rotation"]

_DRAW_BLOCK_SIZE = 2048  # resamples drawn at a time


class Permutations:
    """Distinct relabellings within the strata of `factors`, sampled without replacement.

    A sample's label is its group or, for other terms, its row of the residualised tested columns. With
    `mirrors=False`, for statistics invariant to level names, splits that differ only in those names count
    once.
    """

    def __init__(self, design: Design, factors: Sequence[str], seed: int, mirrors: bool) -> None:
        self._observed, self._rows = _encode_labels(design)
        self._strata = design.compute_strata(factors)
        self._merge_levels = len(self._rows) == design.term_df + 1 and not (mirrors and design.term_df == 1)
        self.total = _count_splits(self._observed, self._strata, self._merge_levels)
        self._rng = np.random.default_rng(seed)
        self._seen: set[bytes] = set()
        self._labels = self._filter_duplicates(self._observed[None])
        self._lock = threading.Lock()

    def get_scheme(self, count: int) -> Scheme:
        return "enumeration" if count + 1 >= self.total else "permutation"

    def draw_labels(self, count: int) -> np.ndarray:
        """Return labels, shape (min(1 + count, total), n). For two groups, True marks a target sample."""
        row_count = min(1 + count, self.total)
        with self._lock:
            blocks = [self._labels]
            while len(self._seen) < row_count:
                blocks.append(self._filter_duplicates(self._draw_block()))
            if len(blocks) > 1:
                self._labels = np.concatenate(blocks)
            return self._labels[:row_count]

    def build_terms(self, count: int, model: WeightedModel) -> Floats:
        """Return orthonormal permuted terms, shape (1 + count, q, n), residualised by `model`."""
        labels = self.draw_labels(count)
        terms = np.empty((len(labels), self._rows.shape[1], labels.shape[1]))
        for start in range(0, len(labels), 256):
            terms[start : start + 256] = orthonormalise_rows(
                model.residualise(self._rows[labels[start : start + 256].astype(int)].mT)
            )
        return terms

    def _draw_block(self) -> np.ndarray:
        labels = np.tile(self._observed, (_DRAW_BLOCK_SIZE, 1))
        for stratum in range(self._strata.max() + 1):
            in_stratum = self._strata == stratum
            labels[:, in_stratum] = self._rng.permuted(labels[:, in_stratum], axis=1)
        return labels

    def _filter_duplicates(self, labels: np.ndarray) -> np.ndarray:
        keys = labels
        if self._merge_levels:  # renumber the levels in order of first occurrence
            first_indices = np.column_stack(
                [(labels == label).argmax(axis=1) for label in range(len(self._rows))]
            )
            canonical_labels = first_indices.argsort(axis=1).argsort(axis=1).astype(labels.dtype)
            keys = np.take_along_axis(canonical_labels, labels.astype(int), axis=1)
        new_rows = []
        for row, key in enumerate(map(np.ndarray.tobytes, keys)):
            if key not in self._seen:
                self._seen.add(key)
                new_rows.append(row)
        return labels[new_rows]


class Rotations:
    """Uniformly random rotations of the orthogonal complement of the nuisance terms (Langsrud 2005)."""

    def __init__(self, design: Design, seed: int) -> None:
        self._design = design
        self._seed = seed

    @cached_property
    def basis(self) -> Floats:
        """Return an orthonormal basis of the orthogonal complement, shape (n, d)."""
        size, nuisance_count = self._design.nuisance.shape
        vectors = np.random.default_rng(0).standard_normal((size - nuisance_count, size))
        return orthonormalise_columns(self._design.residualise(vectors).T)

    def get_scheme(self, count: int) -> Scheme:
        return "rotation"

    def draw_matrices(self, count: int) -> Floats:
        """Draw orthogonal matrices, shape (1 + count, d, d), of which the first is the identity."""
        size = self.basis.shape[1]
        drawn = orthonormalise_columns(np.random.default_rng(self._seed).standard_normal((count, size, size)))
        return np.concatenate([np.eye(size)[None], drawn])

    def build_terms(self, count: int, model: WeightedModel) -> Floats:
        """Return orthonormal rotated terms, shape (1 + count, q, n), whose sign follows the tested term's."""
        observed = model.tested.T
        drawn = np.random.default_rng(self._seed).standard_normal((count, *observed.shape))
        drawn *= np.sign(observed[0, np.argmax(np.abs(observed[0]) > 1e-9)])
        return np.concatenate(
            [observed[None], orthonormalise_rows(model.residualise(drawn / model.sqrt_weights))]
        )


def create_resampler(
    design: Design, seed: int, *, min_splits: int, max_rotated: float = math.inf, mirrors: bool = True
) -> Permutations | Rotations:
    """Return permutations if `design` has `min_splits`, else rotations of up to `max_rotated` dimensions.

    A larger design is permuted regardless. If crossed factors restrict the splits, the coarsest are
    dropped from the strata and only projected out, like numeric covariates. The same holds for factors
    within whose strata the term is constant, such as the main effects of an interaction.
    """
    factors = sorted(sorted(design.factors), key=lambda name: -len(set(design.factors[name])))

    def count_splits() -> int:
        return Permutations(design, factors, seed, mirrors=False).total

    while len(factors) > 1 and count_splits() == 1:
        factors.pop()
    if count_splits() < min_splits and design.residual_df + design.term_df <= max_rotated:
        return Rotations(design, seed)
    while len(factors) > 1 and count_splits() < min_splits:
        factors.pop()
    return Permutations(design, factors, seed, mirrors)


def _encode_labels(design: Design) -> tuple[np.ndarray, Floats]:
    """Return sample labels, shape (n,), and the tested row of each label, shape (labels, q)."""
    if design.is_target is not None:
        return design.is_target, np.array([[0.0], [1.0]])
    rows = design.residualise(design.tested.T).T
    rounded = (rows / np.abs(rows).max(axis=0)).astype(np.float32).round(5)
    _, first, labels = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    return labels.ravel().astype(np.min_scalar_type(len(first))), rows[first]


def _count_splits(labels: np.ndarray, strata: Ints, merge_levels: bool) -> int:
    """Count the permutations of `labels` within `strata`; with `merge_levels`, up to level renaming."""
    cells = Counter(zip(labels.tolist(), strata.tolist(), strict=True))
    split_count = _multiply_factorials(np.bincount(strata).tolist()) // _multiply_factorials(
        list(cells.values())
    )
    if merge_levels:
        stratum_profiles = Counter(tuple(np.sort(strata[labels == label])) for label in np.unique(labels))
        split_count //= _multiply_factorials(list(stratum_profiles.values()))
    return split_count


def _multiply_factorials(sizes: Sequence[int]) -> int:
    return math.prod(map(math.factorial, sizes))
