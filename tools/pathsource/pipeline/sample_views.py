"""Bounded-size views of a matrix, from which the report draws the samples."""

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design
from pathsource.core.study import Study
from pathsource.stats.least_squares import WeightedModel

PCA_GENES = 500
MAX_SHOWN = 60  # samples in a heatmap
MAX_LEVELS = 24  # that each get a mean
_BLOCK_CELLS = 1 << 20  # of a block of genes


def compute_principal_components(values: Floats) -> tuple[Floats, list[float]]:
    """Return (2, n_samples) scores on the most variable genes, and the fraction of variance of each."""
    blocks = np.array_split(values, values.size // _BLOCK_CELLS + 1)
    variances = np.concatenate([block.var(axis=1) for block in blocks])
    values = values[np.argsort(-variances, kind="stable")[:PCA_GENES]]
    _, singular_values, axes = np.linalg.svd(values - values.mean(axis=1, keepdims=True), full_matrices=False)
    singular_values = np.append(singular_values, 0)
    axes = np.vstack([axes[:2], np.zeros(axes.shape[1])])[:2]
    signs = np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])
    return axes * (signs * singular_values[:2])[:, None], (
        singular_values[:2] ** 2 / np.sum(singular_values**2)
    ).tolist()


def get_level_indices(design: Design) -> Ints:
    """Return the index of each sample's group in `design.levels`, shape (n_samples,)."""
    indices = {level: index for index, level in enumerate(design.levels)}
    return np.array([indices[group] for group in design.groups])


def select_shown_samples(design: Design) -> Bools:
    """Return a mask of at most MAX_SHOWN samples: equally many of each level, or evenly spaced."""
    levels = get_level_indices(design)
    parts = [np.argsort(levels, kind="stable")]
    if len(design.levels) <= MAX_LEVELS and len(levels) > MAX_SHOWN:
        parts = np.split(parts[0], np.cumsum(design.sizes)[:-1])
    is_shown = np.zeros(len(levels), dtype=bool)
    for part in parts:
        is_shown[part[np.linspace(0, len(part) - 1, MAX_SHOWN // len(parts)).round().astype(int)]] = True
    return is_shown


def compute_adjusted_values(study: Study, rows: Ints | slice) -> Floats:
    """Return centred values of `rows`, less the within-group effects of covariates; NaN if imputed."""
    design = study.design
    values = study.values[rows]
    levels = get_level_indices(design)
    sums = np.zeros((len(design.levels), design.nuisance.shape[1]))
    np.add.at(sums, levels, design.nuisance)
    left, singular_values, right = np.linalg.svd(
        design.nuisance - (sums / np.array(design.sizes)[:, None])[levels], full_matrices=False
    )
    is_nonzero = singular_values > 1e-6
    values = values - (values @ left[:, is_nonzero] / singular_values[is_nonzero]) @ (
        right[is_nonzero] @ design.nuisance.T
    )
    values -= values.mean(axis=1, keepdims=True)
    return values if study.observed is None else np.where(study.observed[rows], values, np.nan)


def compute_level_means(study: Study) -> Floats | None:
    """Return (n_genes, n_levels) means of the adjusted values; None for two groups or many levels."""
    design = study.design
    if design.is_target is not None or len(design.levels) > MAX_LEVELS:
        return None
    values = compute_adjusted_values(study, slice(None))
    members = np.eye(len(design.levels))[get_level_indices(design)]
    counts = ~np.isnan(values) @ members
    return np.nan_to_num(values) @ members / np.where(counts, counts, np.nan)


def compute_influence(study: Study) -> Floats:
    """Return the unit vector, shape (n_samples,), of each sample's weight in the estimate of the effect.

    Its inner product between two contrasts, over their common samples, is the correlation of their estimates.
    It is NaN for a term of several degrees of freedom.
    """
    if study.design.term_df > 1:
        return np.full(len(study.design.samples), np.nan)
    return WeightedModel(study.design, study.fit.weights).tested[:, 0]
