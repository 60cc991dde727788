"""Quality control of samples and values. Arrays are (samples, genes), with NaN for missing values."""

from collections.abc import Collection, Sequence

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design, compute_residuals
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.design.subjects import is_nested
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.preprocessing.normalisation import subsample_evenly, subsample_samples
from pathsource.expression.preprocessing.scale_detection import MAX_LOG_VALUE

MIN_GENES = 20  # with fewer, a sample's values may all have changed
MAX_SIZE_RATIO = 50  # between a sample and the median sample
MIN_OBSERVED_FRACTION = 0.2  # of the median sample's number of values

_PROFILE_GENES = 2000
_DISTANCE_GENES = 500
_NEIGHBOURS = 40
_MAX_GROUPS = 12
_MAX_SCALE_RATIO = 1.3
_EXTREME_SCALE_RATIO = 5
_MAX_DEVIATIONS = 6
_DUPLICATE_DISTANCE = 0.02  # relative to the median distance; reduced if replicates are very similar
# Outlier margins, in log2 units or in median residual standard deviations, whichever is larger.
_UPPER_MARGIN = 6
_UPPER_MARGIN_LOG_INPUT = 11
_LOWER_MARGIN = 20
_WITHIN_GENE_MARGIN = 8


def check_not_empty(values: Floats, samples: Sequence[str], label: str, keep: Collection[str] = ()) -> None:
    """Reject samples without usable values. Those in `keep` need only one value that is not 0."""
    observed_counts = np.array([np.count_nonzero(np.isfinite(sample)) for sample in values])
    if not observed_counts.any():
        raise InputError(
            f"{label} has no values. It needs a number for each gene in each sample.",
            ExpressionCause.NO_VALUES,
        )
    _reject_samples(observed_counts == 0, samples, f"{label} has no values for", ExpressionCause.EMPTY_SAMPLE)
    if values.shape[1] >= MIN_GENES:
        _reject_samples(
            observed_counts < MIN_OBSERVED_FRACTION * np.median(observed_counts),
            samples,
            f"{label} has hardly any values for",
            ExpressionCause.SPARSE_SAMPLE,
            keep,
        )
    if values.shape[1] >= MIN_GENES / 4:
        high, low = np.nanmax(values, axis=1), np.nanmin(values, axis=1)
        _reject_samples(
            (high == 0) & (low == 0), samples, f"{label} has only zeros for", ExpressionCause.ALL_ZERO_SAMPLE
        )
        _reject_samples(
            (high == low) & (high > low).any(),
            samples,
            f"{label} has one value for every gene in",
            ExpressionCause.CONSTANT_SAMPLE,
            keep,
        )


def check_samples(
    values: Floats,
    samples: Sequence[str],
    genes: Sequence[str],
    is_log: bool,
    label: str,
    keep: Collection[str] = (),
    is_methylation: bool = False,
) -> None:
    """Reject failed libraries, inconsistent scales, outlier values and duplicates, except those in `keep`.

    If `is_methylation`, a sample's range may differ moderately, as global demethylation compresses M-values.
    """
    rows, profile = _compute_median_profile(values, is_log)
    if len(rows) < MIN_GENES / 2:
        return
    log_values = _to_log_scale(values[:, rows], is_log)
    offsets = np.array([_compute_median_offset(sample - profile) for sample in log_values])
    relative_offsets = offsets - np.quantile(offsets, 0.5, method="higher")
    limit = np.log2(MAX_SIZE_RATIO)
    if not is_log:
        problem = (
            f"a failed library, or one on another scale, with under 1/{MAX_SIZE_RATIO} of the usual values"
        )
        _reject_samples(
            relative_offsets < -limit,
            samples,
            f"{label} has {problem}:",
            ExpressionCause.FAILED_LIBRARY,
            keep,
        )
    log_values = np.where(np.isfinite(log_values), log_values - offsets[:, None], profile)
    if np.median(profile) < MAX_LOG_VALUE:  # else --values log was given to skip all transformation
        integer_fractions = np.mean(values[:, rows] == np.rint(values[:, rows]), axis=1)
        has_other_type = (np.abs(integer_fractions - np.median(integer_fractions)) > 0.8) & (
            np.abs(relative_offsets) > 2
        )  # TPM in counts
        unit = max(float(np.median((log_values - profile).std(axis=1))), 1)
        _reject_samples(
            (np.abs(relative_offsets) > limit * unit)
            | _is_rescaled(log_values, profile, must_be_extreme=is_methylation)
            | has_other_type,
            samples,
            f"{label} has values on another scale than the rest, such as logged among unlogged, in",
            ExpressionCause.INCONSISTENT_SAMPLE_SCALE,
            keep,
            "Put all samples on one scale, or remove those named from the sample sheet",
        )
        _check_outlier_values(values, offsets, unit, samples, genes, is_log, label, keep)
    _check_duplicate_samples(log_values, samples, label, keep)


def find_mislabelled_samples(values: Floats, design: Design, keep: Collection[str] = ()) -> dict[str, str]:
    """Map each sample to another group, if its distance to that is under half the distance to its own.

    The distance to a group is the median squared Euclidean distance to its members, over the most variable
    genes. Only the covariates that vary within groups are projected out: the others would merge groups.
    """
    if len(design.levels) > _MAX_GROUPS or values.shape[1] < MIN_GENES:
        return {}
    points = _select_most_variable(values.T, _PROFILE_GENES)
    points = compute_residuals(points, design.build_basis(_list_within_group_covariates(design)))
    points = _select_most_variable(points, _DISTANCE_GENES).T
    squared_norms = np.sum(points**2, axis=1)
    groups = np.array(design.groups)
    distances = np.empty((len(design.levels), len(points)))
    for index, level in enumerate(design.levels):
        members = subsample_evenly(np.flatnonzero(groups == level), _NEIGHBOURS)
        squared_distances = squared_norms[:, None] + squared_norms[members] - 2 * points @ points[members].T
        squared_distances[members, np.arange(len(members))] = np.inf
        neighbour_counts = np.isfinite(squared_distances).sum(axis=1)
        distances[index] = np.sort(squared_distances, axis=1)[
            np.arange(len(points)), (neighbour_counts - 1) // 2
        ]
    within_group = distances[[design.levels.index(group) for group in design.groups], np.arange(len(points))]
    mislabelled = np.flatnonzero(np.isfinite(within_group) & (2 * distances.min(axis=0) < within_group))
    return {
        design.samples[index]: design.levels[distances[:, index].argmin()]
        for index in mislabelled
        if design.samples[index] not in keep
    }


def _list_within_group_covariates(design: Design) -> list[str]:
    covariates = {
        **design.factors,
        **{name: column.tolist() for name, column in design.numeric.items()},
        **{name: [row.tobytes() for row in columns + 0.0] for name, columns in design.products.items()},
    }
    return [name for name in design.covariates if not is_nested(design.groups, covariates[name])]


def _select_most_variable(rows: Floats, count: int) -> Floats:
    return rows[np.argsort(-subsample_evenly(rows.T, 10 * _NEIGHBOURS).var(axis=0), kind="stable")[:count]]


def _reject_samples(
    is_invalid: Bools,
    samples: Sequence[str],
    message: str,
    cause: ExpressionCause,
    keep: Collection[str] | None = None,
    remedy: str = "Remove those named from the sample sheet",
) -> None:
    """Raise for the invalid `samples` that are not in `keep`, which is None if the check has no exemption."""
    if names := [
        samples[index] for index in np.flatnonzero(is_invalid).tolist() if samples[index] not in (keep or ())
    ]:
        remedy += "" if keep is None else ", or overrule this with --keep-samples"
        raise InputError(f"{message} {format_name_list(names, 20)}. {remedy}.", cause, samples=names)


def _compute_median_offset(differences: Floats) -> float:
    """Return the median of the non-missing `differences`, clipped to be finite for a sample of zeros."""
    observed = differences[~np.isnan(differences)]
    return float(np.median(np.maximum(observed, -MAX_LOG_VALUE))) if len(observed) else 0


def _to_log_scale(values: Floats, is_log: bool) -> Floats:
    with np.errstate(divide="ignore"):
        return values if is_log else np.log2(np.maximum(values, 0))


def _compute_median_profile(values: Floats, is_log: bool) -> tuple[Ints, Floats]:
    """Return the indices and median log values of a gene subset (the upper half, if censored)."""
    subsample = _to_log_scale(subsample_samples(values), is_log)
    is_minimum = subsample == np.nanmin(subsample)
    subsample = np.where(np.isnan(subsample) | is_minimum, -np.inf, subsample)
    shifts = np.array(
        [np.quantile(sample[sample > -np.inf], 0.9) if sample.max() > -np.inf else 0 for sample in subsample]
    )
    medians = np.quantile(subsample - shifts[:, None], 0.5, axis=0, method="higher")
    rows = np.flatnonzero(np.isfinite(medians))
    if len(rows) and np.count_nonzero(is_minimum) > len(subsample):
        rows = rows[medians[rows] >= np.median(medians[rows])]
    rows = subsample_evenly(rows, _PROFILE_GENES)
    return rows, medians[rows] + np.median(shifts)


def _is_rescaled(log_values: Floats, profile: Floats, must_be_extreme: bool) -> Bools:
    """Return whether each sample's log values are a multiple of those of `profile`, shape (samples,)."""
    centred = profile - profile.mean()
    low, high = np.quantile(log_values, [0.1, 0.9], axis=1)
    log_ranges = np.log(np.maximum(high - low, 1e-9))
    log_ranges -= np.quantile(log_ranges, 0.5, method="lower")
    is_outlier = np.abs(log_ranges) > _MAX_DEVIATIONS * 1.5 * np.quantile(
        np.abs(log_ranges), 0.5, method="lower"
    )
    is_extreme = np.abs(log_ranges) > np.log(_EXTREME_SCALE_RATIO)
    if must_be_extreme or centred.var() <= 2 * np.median((log_values - profile).var(axis=1)):
        return is_outlier & is_extreme
    slopes = np.maximum(log_values @ centred / (centred @ centred), 1e-9)
    limit = (
        np.log(_MAX_SCALE_RATIO)
        + _MAX_DEVIATIONS
        / 2
        / log_values.shape[1] ** 0.5
        * (log_values - profile).std(axis=1)
        / centred.std()
    )
    return is_outlier & (is_extreme | (np.abs(log_ranges) > limit) & (np.abs(np.log(slopes)) > limit))


def _check_outlier_values(
    values: Floats,
    offsets: Floats,
    unit: float,
    samples: Sequence[str],
    genes: Sequence[str],
    is_log: bool,
    label: str,
    keep: Collection[str],
) -> None:
    """Reject a value that is far outside both the other samples' range and its gene's other values."""
    for sign in (1, -1) if is_log else (1,):
        gene_indices = np.nanargmax(values, axis=1) if sign > 0 else np.nanargmin(values, axis=1)
        extremes = sign * (_to_log_scale(values[np.arange(len(values)), gene_indices], is_log) - offsets)
        margin = unit * (_LOWER_MARGIN if sign < 0 else _UPPER_MARGIN_LOG_INPUT if is_log else _UPPER_MARGIN)
        for index in np.flatnonzero(extremes > np.quantile(extremes, 0.5, method="lower") + margin).tolist():
            other_values = np.delete(
                sign * (_to_log_scale(values[:, gene_indices[index]], is_log) - offsets), index
            )
            if samples[index] not in keep and (
                extremes[index] - np.nanmax(other_values, initial=-np.inf) > unit * _WITHIN_GENE_MARGIN
                or extremes[index] > MAX_LOG_VALUE
            ):
                raise InputError(
                    f"{label}: gene {genes[gene_indices[index]]!r} has the value "
                    f"{values[index, gene_indices[index]]:g} in "
                    f"{samples[index]!r}, far outside all the others. "
                    "Correct it, write NA if it is missing, or overrule this with --keep-samples.",
                    ExpressionCause.OUTLIER_VALUE,
                    gene=genes[gene_indices[index]],
                    sample=samples[index],
                    value=float(values[index, gene_indices[index]]),
                )


def _check_duplicate_samples(
    log_values: Floats, samples: Sequence[str], label: str, keep: Collection[str]
) -> None:
    """Reject duplicated samples, even if rescaled or rounded.

    Only neighbours in a sorted random projection are compared, which avoids quadratic time.
    """
    deviations = log_values - log_values.mean(axis=0)
    sketch = deviations @ np.random.default_rng(0).standard_normal((log_values.shape[1], 16))
    order = np.argsort(sketch[:, 0], kind="stable")
    sketch = sketch[order]
    lags = range(1, min(len(log_values), _NEIGHBOURS))
    distances = [np.linalg.norm(sketch[lag:] - sketch[:-lag], axis=1) for lag in lags]
    median_norm = np.median(np.linalg.norm(sketch, axis=1))
    threshold = (
        np.clip(
            np.median(distances[0]) / 5,
            _DUPLICATE_DISTANCE * median_norm / 20,
            _DUPLICATE_DISTANCE * median_norm,
        )
        if distances
        else 0
    )
    pairs = sorted(
        sorted([samples[order[index]], samples[order[index + lag]]])
        for lag, lag_distances in zip(lags, distances, strict=True)
        for index in np.flatnonzero(lag_distances < threshold)
    )
    if pairs := [pair for pair in pairs if set(pair).isdisjoint(keep)]:
        pair_list = "; ".join(f"{first!r} and {second!r}" for first, second in pairs[:10])
        raise InputError(
            f"{label} has the same values twice, and a duplicate is not a replicate: {pair_list}. "
            "Correct the matrix, remove one of each pair from the sheet, or name it in --keep-samples.",
            ExpressionCause.DUPLICATE_SAMPLE_VALUES,
            pairs=pairs,
        )
