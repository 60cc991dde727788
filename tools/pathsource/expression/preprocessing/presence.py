"""The test of differential detection, for genes that are missing from a group. Arrays are (genes, samples).

The number of a group's samples that detect a gene is beta-binomial. Its log odds are linear in the gene's
mean value and detection rate in the other samples, so sparse, weak genes are expected to be missing.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import MIN_GROUP_SIZE, Design
from pathsource.design.subjects import Units
from pathsource.stats.multiple_testing.adjustment import adjust_p_values

MAX_Q_VALUE = 0.05
_DETECTION_LIMIT_QUANTILE = 0.01  # of all observed values
# Normal priors of the intercept, the two slopes and the log concentration. They matter only if few
# values are missing.
_PRIOR_MEANS = np.array([0, 0, 0, 4])
_PRIOR_STANDARD_DEVIATIONS = np.array([10, 2, 2, 1])


class PresenceTests(NamedTuple):
    """Each gene's test in the group with the strongest deficit of detections. All are (genes,)."""

    level: Ints  # the index of that group in `design.levels`
    p_value: Floats  # Bonferroni-adjusted for the groups
    q_value: Floats  # Benjamini-Hochberg, over all genes


def compute_presence_tests(values: Floats, design: Design) -> PresenceTests:
    """Test whether each gene of the log `values`, NaN if missing, is detected too rarely in one group."""
    groups = np.array(design.groups)
    p_values = np.ones((len(design.levels), len(values)))
    is_replicated = np.array(design.sizes) >= MIN_GROUP_SIZE
    for index in np.flatnonzero(is_replicated).tolist():
        p_values[index] = _test_group(values, groups == design.levels[index])
    p_value = np.minimum(p_values.min(axis=0) * max(int(is_replicated.sum()), 1), 1)
    return PresenceTests(p_values.argmin(axis=0), p_value, adjust_p_values(p_value, "bh"))


def censor_absent_genes(
    values: Floats, design: Design, units: Units | None, is_candidate: Bools
) -> dict[int, str]:
    """Set the missing `values` of significantly absent candidates to the detection limit, in place.

    Return the group that lacks each such gene, by row. Missing values in other groups are not changed.
    One of `units` detects a gene if any of its samples does.
    """
    groups = np.array(design.groups)
    unit_values = values
    if units:
        is_observed = np.isfinite(values)
        means = units.average(np.where(is_observed, values, 0), is_observed)[0]
        unit_values = np.where(units.is_observed(is_observed), means, np.nan)
        design = units.design
        groups = np.array(design.groups)[units.subject_indices]
    tests = compute_presence_tests(unit_values, design)
    rows = np.flatnonzero(is_candidate & (tests.q_value <= MAX_Q_VALUE)).tolist()
    absent_from = {row: design.levels[tests.level[row]] for row in rows}
    limit = np.nanquantile(values, _DETECTION_LIMIT_QUANTILE) if rows else np.nan
    for row, level in absent_from.items():
        # The limit is at most half of the gene's mean in the other groups, so that the change is a decrease.
        row_limit = min(limit, np.nanmean(values[row, groups != level]) - 1)
        values[row, np.isnan(values[row]) & (groups == level)] = row_limit
    return absent_from


def _test_group(values: Floats, is_member: Bools) -> Floats:
    """Return the lower tail probability, shape (genes,), of each gene's detections in `is_member`."""
    size = int(is_member.sum())
    detections = np.isfinite(values[:, is_member]).sum(axis=1)
    other_detections = np.isfinite(values[:, ~is_member]).sum(axis=1)
    is_tested = other_detections >= MIN_GROUP_SIZE
    p_values = np.ones(len(values))
    if not detections[is_tested].any() or detections[is_tested].min() == size:
        return p_values
    means = np.nanmean(values[np.ix_(is_tested, ~is_member)], axis=1)
    other_rates = (other_detections[is_tested] + 0.5) / (np.sum(~is_member) + 1)
    # Means are capped at their upper decile, so that no extrapolation claims certain detection.
    means = np.minimum(means, np.quantile(means, 0.9))
    predictors = np.column_stack([(means - means.mean()) / (means.std() or 1), special.logit(other_rates)])
    predictors = np.column_stack([np.ones(len(means)), predictors - predictors.mean(axis=0)])
    detections = detections[is_tested]
    parameters = _fit_detection_model(predictors[detections > 0], detections[detections > 0], size)
    alpha, beta = _compute_shapes(parameters, predictors)
    outcomes = np.arange(size + 1)[:, None]
    probabilities = np.exp(_compute_log_probabilities(alpha, beta, outcomes, size))
    p_values[is_tested] = np.sum(probabilities, axis=0, where=outcomes <= detections)
    return p_values


def _fit_detection_model(predictors: Floats, detections: Ints, size: int) -> Floats:
    """Return the posterior mode of the zero-truncated model, which absent genes therefore cannot bias."""
    from scipy import optimize

    rows, counts = np.unique(np.column_stack([predictors.round(1), detections]), axis=0, return_counts=True)

    def compute_loss(parameters: Floats) -> float:
        alpha, beta = _compute_shapes(parameters, rows[:, :-1])
        log_absence = _compute_log_probabilities(alpha, beta, np.zeros(1), size)
        log_likelihoods = _compute_log_probabilities(alpha, beta, rows[:, -1], size)
        log_likelihoods -= np.log(-np.expm1(log_absence))
        penalty = np.sum(((parameters - _PRIOR_MEANS) / _PRIOR_STANDARD_DEVIATIONS) ** 2) / 2
        return float((penalty - counts @ log_likelihoods) / np.sqrt(counts.sum()))

    bounds = [(-15, 15)] * 3 + [(-5, 10)]
    return optimize.minimize(compute_loss, _PRIOR_MEANS.astype(float), method="L-BFGS-B", bounds=bounds).x


def _compute_shapes(parameters: Floats, predictors: Floats) -> Floats:
    """Return the two shape parameters of each gene's beta distribution, shape (2, genes)."""
    log_odds = np.clip(predictors @ parameters[:-1], -8, 20)  # the truncation term underflows below -8
    return np.exp(parameters[-1]) * special.expit([log_odds, -log_odds])


def _compute_log_probabilities(alpha: Floats, beta: Floats, detections: Floats | Ints, size: int) -> Floats:
    """Return the beta-binomial log probabilities of `detections` among `size` samples."""
    log_choices = -np.log(size + 1) - special.betaln(detections + 1, size - detections + 1)
    log_probabilities: Floats = special.betaln(detections + alpha, size - detections + beta)
    return log_choices + log_probabilities - special.betaln(alpha, beta)
