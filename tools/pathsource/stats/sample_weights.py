"""Sample precision weights, estimated from all genes: a cell's variance is its gene's over the weight."""

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design
from pathsource.stats.least_squares import WeightedModel, compute_observed_bases

_MAX_WEIGHTED_SAMPLES = 200  # above this count, a single noisy sample has negligible influence
MAX_GENES = 2000
_MAX_CELLS = 1 << 21  # subsampling limits
_PRIOR_GENE_COUNT = 10  # shrinkage toward equal variances, in pseudo-genes
_MAX_ITERATIONS = 30
_TOLERANCE = 0.003


def estimate_sample_weights(
    values: Floats, design: Design, observed: Bools | None, known_weights: Floats | None = None
) -> Floats:
    """Return weights, shape (n,), with geometric mean 1, from `values`, shape (genes, n).

    `known_weights`, shape (n,), are the precisions that the design implies. The estimates multiply them.
    """
    known_variances = np.ones(len(design.samples)) if known_weights is None else 1 / known_weights
    sample_variances = known_variances * _estimate_sample_variances(
        subsample_rows(values, MAX_GENES), design, known_variances
    )
    gene_count = min(
        MAX_GENES,
        max(_MAX_CELLS // (len(sample_variances) * (design.nuisance.shape[1] + design.term_df)), 200),
    )
    group_variances = _estimate_group_variances(
        subsample_rows(values, gene_count),
        design,
        None if observed is None else subsample_rows(observed, gene_count),
        sample_variances,
    )
    return _normalise_geometric_mean(1 / (sample_variances * group_variances))


def _estimate_sample_variances(values: Floats, design: Design, known_variances: Floats) -> Floats:
    """Return each sample's unique variance over `known_variances`, relative to the median and at least 1.

    The estimate uses the diagonal of the samples' precision matrix and ignores the labels. Residual-based
    weights would penalise a sample for differing from its group, and so create false differences.
    """
    variances = np.ones(len(design.samples))
    if len(variances) > min(_MAX_WEIGHTED_SAMPLES, len(values) / 5):
        return variances
    nuisance = design.nuisance
    target_precisions = _estimate_sample_precisions(design.residualise(values), nuisance)
    for _ in range(_MAX_ITERATIONS):
        leverage = np.square(np.linalg.qr(nuisance / np.sqrt(variances)[:, None])[0]).sum(axis=1)
        variances *= ((1 - leverage) / variances + 1e-9) / (target_precisions + 1e-9)
    variances /= known_variances
    sampling_variance = 2 / (len(values) - len(variances))
    return np.maximum(variances / np.median(variances), 1) ** (
        1 / (1 + _PRIOR_GENE_COUNT * sampling_variance)
    )


def _estimate_group_variances(
    values: Floats, design: Design, observed: Bools | None, sample_variances: Floats
) -> Floats:
    """Return each sample's group variance beyond `sample_variances`, shape (n,), by REML.

    Each group's fraction of a gene's residual sum of squares is matched to its fraction of the degrees of
    freedom (Ritchie et al. 2006).
    """
    groups = _index_replicated_groups(design)
    mask = np.ones((1, len(groups)), dtype=bool) if observed is None else observed
    centred = values - values.mean(axis=1, keepdims=True)
    variances = np.ones(groups.max() + 1)
    for _ in range(_MAX_ITERATIONS):
        model = WeightedModel(design, 1 / (sample_variances * variances[groups]))
        bases = compute_observed_bases(model.basis.T, mask)
        weighted = centred * model.sqrt_weights * mask
        squares = np.square(weighted - ((weighted[:, None] @ bases.mT) @ bases)[:, 0])
        df = np.broadcast_to(mask - np.square(bases).sum(axis=1), values.shape)
        total = squares.sum(axis=1)
        total_df = df.sum(axis=1)
        is_usable = (total > 1e-12 * np.square(weighted).sum(axis=1)) & (total_df > 0.5)
        observed_df = np.bincount(groups, is_usable * total_df / np.where(is_usable, total, 1) @ squares)
        expected_df = np.bincount(groups, is_usable @ df) + 1e-6
        prior_weight = _PRIOR_GENE_COUNT / max(is_usable.sum(), 1)
        step = ((observed_df + 1e-6) / expected_df + prior_weight / variances) / (1 + prior_weight)
        previous = variances
        variances = _normalise_geometric_mean(variances * step)
        if np.abs(variances / previous - 1).max() < _TOLERANCE:
            break
    return variances[groups]


def estimate_residual_heterogeneity(values: Floats, model: WeightedModel) -> float:
    """Return how much the high-leverage samples of the term differ in noise structure; 1 if they do not.

    Weights equalise the samples' variances, but not the fraction that genes share. The result is the
    leverage-weighted mean of the unshared fraction over its plain mean, or the reciprocal if larger.
    """
    values = subsample_rows(values, MAX_GENES)
    if len(model.sqrt_weights) > min(_MAX_WEIGHTED_SAMPLES, len(values) / 5):
        return 1
    residuals = model.residualise(values)
    precisions = _estimate_sample_precisions(
        residuals - residuals @ model.tested @ model.tested.T, model.basis
    )
    residual_fractions = 1 - np.square(model.basis).sum(axis=1)
    is_usable = precisions > 1e-6
    variance_ratios = residual_fractions[is_usable] / precisions[is_usable]
    term_leverages = np.square(model.tested[is_usable]).sum(axis=1) + 1e-12
    ratio = (
        np.average(variance_ratios, weights=term_leverages) / variance_ratios.mean() if is_usable.any() else 1
    )
    return float(max(ratio, 1 / ratio))


def _estimate_sample_precisions(residuals: Floats, nuisance: Floats) -> Floats:
    """Return the diagonal, shape (n,), of the inverse sample scatter of `residuals`, shape (genes, n).

    The scatter is Tyler's (1987) M-estimator, which is invariant to each gene's scale.
    """
    nuisance_projector = nuisance @ nuisance.T
    dimensions = len(nuisance) - nuisance.shape[1]
    precision = residual_projector = np.eye(len(nuisance)) - nuisance_projector
    for _ in range(6):
        squared_distances = np.einsum("ij,ij->i", residuals @ precision, residuals)
        scatter = (residuals.T / np.maximum(squared_distances, 1e-20)) @ residuals
        scatter *= dimensions / max(np.trace(scatter), 1e-20)
        precision = (
            np.linalg.inv(scatter + 1e-4 * residual_projector + nuisance_projector) - nuisance_projector
        )
    return np.maximum(precision.diagonal(), 0)


def _index_replicated_groups(design: Design) -> Ints:
    """Return group indices, shape (n,). All singleton groups, as with ages, are pooled into one."""
    _, groups, sizes = np.unique(design.groups, return_inverse=True, return_counts=True)
    return np.unique(np.where(sizes[groups] > 1, groups, -1), return_inverse=True)[1]


def subsample_rows(rows: np.ndarray, count: int) -> np.ndarray:
    """Return at least `count` evenly spaced `rows`, or all of them."""
    return rows[:: max(len(rows) // count, 1)]


def _normalise_geometric_mean(scales: Floats) -> Floats:
    return scales / np.exp(np.log(scales).mean())
