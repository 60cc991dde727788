"""Subjects: a blocking factor for a term that varies within them, and otherwise the units of the test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import RANK_TOLERANCE, Design, compute_residuals
from pathsource.stats.variance_components import (
    build_indicators,
    compute_model_basis,
    compute_within_squares,
)


@dataclass(frozen=True, eq=False)
class Units:
    """The units of a design, each represented by the mean of its samples.

    They are the subjects or, for a term that varies within subjects, their combinations with the groups.
    """

    design: Design  # its `samples` are the units
    subject_indices: Ints  # (n,) each sample's index in `design.samples`
    is_averaged: Bools  # (n,) False for a sample that is not part of its subject's mean

    @property
    def sample_counts(self) -> Ints:
        return np.bincount(self.subject_indices[self.is_averaged])

    @property
    def members(self) -> list[list[int]]:
        """Return the indices of each subject's averaged samples."""
        return _list_members(self.subject_indices, self.is_averaged)

    def is_observed(self, observed: Bools) -> Bools:
        """Return whether each unit has a cell of `observed`, shape (genes, n), as shape (genes, units)."""
        return np.asarray(observed @ _build_averaging_matrix(self.subject_indices, self.is_averaged) > 0)

    def average(self, values: Floats, observed: Bools | None) -> tuple[Floats, Bools | None]:
        """Return the subject means of `values`, shape (genes, n), and whether each is observed.

        Imputed cells count only where the subject has no observed one.
        """
        averaging = _build_averaging_matrix(self.subject_indices, self.is_averaged)
        means = np.ascontiguousarray(values @ averaging)
        if observed is None:
            return means, None
        fractions = observed @ averaging
        np.divide((values * observed) @ averaging, fractions, out=means, where=fractions > 0)
        return means, None if fractions.all() else np.ascontiguousarray(fractions > 0)


def index_levels(labels: Sequence[str]) -> Ints:
    """Return the index of each of `labels` among the sorted distinct ones."""
    indices = {label: index for index, label in enumerate(sorted(set(labels)))}
    return np.array([indices[label] for label in labels])


def is_nested(inner: Sequence[object], outer: Sequence[object]) -> bool:
    """Return whether each value of `inner` occurs with a single value of `outer`."""
    return len(set(zip(inner, outer, strict=True))) == len(set(inner))


def is_estimable_within(design: Design, labels: Sequence[str]) -> bool:
    """Return whether the tested term stays estimable with `labels`, shape (n,), as a further factor."""
    indicators = build_indicators(index_levels(labels))
    no_values = np.empty((0, len(labels)))
    nuisance_df, full_df = (
        compute_within_squares(no_values, basis, indicators).df
        for basis in (design.nuisance, compute_model_basis(design))
    )
    return nuisance_df - full_df == design.term_df


def varies_within(design: Design, subjects: Sequence[str]) -> bool:
    """Return whether the term is tested within `subjects`, shape (n,), rather than between them.

    Two partly paired groups are compared within subjects if that retains half of the term's sum of squares.
    """
    if design.is_target is None:
        return is_estimable_within(design, subjects)
    tested = design.residualise(design.tested.T)
    within = compute_within_squares(tested, design.nuisance, build_indicators(index_levels(subjects)))
    return bool(2 * within.squares[0] + RANK_TOLERANCE >= np.square(tested).sum())


def add_factor(design: Design, name: str, labels: Sequence[str]) -> Design:
    """Return `design` with the categorical covariate `name`."""
    return replace(design, factors=dict(sorted({**design.factors, name: list(labels)}.items())))


def build_units(design: Design, subjects: Sequence[str]) -> Units:
    """Return the design of the means of `subjects`, shape (n,). Each model column is averaged likewise."""
    subject_indices = index_levels(subjects)
    is_averaged = _select_averaged_samples(design, subject_indices)
    averaging = _build_averaging_matrix(subject_indices, is_averaged)
    samples_by_subject = _list_members(subject_indices, is_averaged)

    def average(columns: Floats) -> Floats:
        """Round the means, so that equal values stay equal whatever the sample counts."""
        scale = np.abs(columns).max() or 1
        means: Floats = (averaging.T @ (columns / scale)).round(12) * scale
        return means

    factors = {}
    numeric = {name: average(column) for name, column in design.numeric.items()}
    for name, labels in design.factors.items():
        if all(len({labels[index] for index in indices}) == 1 for indices in samples_by_subject):
            factors[name] = [labels[indices[0]] for indices in samples_by_subject]
        else:
            for level in sorted(set(labels))[1:]:
                numeric[f"{name} {level}"] = average((np.array(labels) == level).astype(float))
    products = {name: average(columns) for name, columns in design.products.items()}
    ranks = {level: rank for rank, level in enumerate(design.levels)}
    group_ranks = [
        sorted({ranks[design.groups[index]] for index in indices}) for indices in samples_by_subject
    ]
    groups = [" + ".join(design.levels[rank] for rank in subject_ranks) for subject_ranks in group_ranks]
    unit_design = Design(
        samples=tuple(sorted(set(subjects))),
        tested=average(design.tested),
        groups=tuple(groups),
        levels=tuple(dict.fromkeys(group for _, group in sorted(zip(group_ranks, groups, strict=True)))),
        term=design.term,
        factors={name: labels for name, labels in factors.items() if len(set(labels)) > 1},
        numeric={name: column for name, column in numeric.items() if np.ptp(column)},
        products={name: columns for name, columns in products.items() if np.ptp(columns, axis=0).any()},
    )
    return Units(unit_design, subject_indices, is_averaged)


def build_within_units(design: Design, column: str) -> Units | None:
    """Return each subject's groups as units, or None unless there are replicates and several subjects.

    `column` names the subjects among `design.factors`. Replicates share their subject's response to the term.
    """
    subjects = design.factors[column]
    labels = [f"{subject}, {group}" for subject, group in zip(subjects, design.groups, strict=True)]
    return build_units(design, labels) if len(set(subjects)) > 1 and len(set(labels)) < len(labels) else None


def _select_averaged_samples(design: Design, subject_indices: Ints) -> Bools:
    """Return the samples of the groups that the term compares, and all those of a subject without any.

    An effect at one level of another factor compares only that level's samples. A subject in both of two
    groups counts for the one that has most of its samples, or else for the smaller.
    """
    if design.is_target is not None:
        margins = np.bincount(subject_indices, np.where(design.is_target, 1, -1))[subject_indices]
        is_selected = design.is_target == np.where(margins, margins > 0, design.sizes[1] <= design.sizes[0])
    else:
        columns = [np.ones(len(design.samples))]
        for labels in design.factors.values():
            if is_nested(design.groups, labels):
                columns += list(build_indicators(index_levels(labels)).toarray().T)
        for block in (*design.numeric.values(), *design.products.values()):
            columns += [column for column in np.atleast_2d(block.T) if is_nested(design.groups, list(column))]
        vectors, singular_values, _ = np.linalg.svd(np.column_stack(columns), full_matrices=False)
        basis = vectors[:, singular_values > RANK_TOLERANCE * singular_values[0]]
        weights = np.abs(compute_residuals(design.tested.T, basis)).max(axis=0)
        is_selected = weights > RANK_TOLERANCE * weights.max()
    is_averaged: Bools = is_selected | (np.bincount(subject_indices, is_selected) == 0)[subject_indices]
    return is_averaged


def _list_members(subject_indices: Ints, is_averaged: Bools) -> list[list[int]]:
    members: list[list[int]] = [[] for _ in range(subject_indices.max() + 1)]
    for index in np.flatnonzero(is_averaged).tolist():
        members[subject_indices[index]].append(index)
    return members


def _build_averaging_matrix(subject_indices: Ints, is_averaged: Bools) -> sparse.csr_array:
    """Return the weight of each sample in its subject's mean, shape (n, subjects)."""
    weights = is_averaged / np.bincount(subject_indices, is_averaged)[subject_indices]
    return sparse.csr_array((weights, (np.arange(len(weights)), subject_indices)))
