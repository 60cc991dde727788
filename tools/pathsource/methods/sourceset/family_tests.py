"""Tests of a family of hypotheses: the choice of resampling scheme, resample count and adjustment."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats, Ints
from pathsource.core.design import Design
from pathsource.core.options import MAX_PERMUTATIONS
from pathsource.methods.sourceset import SourceSetOptions
from pathsource.methods.sourceset.hypotheses import Hypotheses
from pathsource.methods.sourceset.likelihood import GroupRatios, LikelihoodRatios, MeanRatios
from pathsource.methods.sourceset.set_matrices import GeneSets
from pathsource.stats.multiple_testing.fitted_stepdown import adjust_fitted_min_p
from pathsource.stats.multiple_testing.permutation_bounds import compute_adjusted_bounds, compute_sum_bound
from pathsource.stats.multiple_testing.stepdown import StepDown, adjust_max_t, adjust_min_p
from pathsource.stats.resampling import Permutations, Rotations, create_resampler
from pathsource.stats.tails import MIN_P_VALUE, compute_sum_p_value

MIN_GROUP_SIZE = 3  # samples needed to estimate a group's covariance
MIN_SPLITS = 35
MAX_ROTATION_DIMENSION = 6  # above this, rotations are anticonservative on non-Gaussian data
MIN_RESAMPLES = 1000
INTERIM_RESAMPLES = 511  # `auto` stops here for futility
BASE_HYPOTHESIS_COUNT = 25  # the family size that needs MIN_RESAMPLES at alpha = 0.05
_MAX_RANKED_HYPOTHESES = 50  # for larger families, `auto` fits tails instead of adding resamples
FUTILITY_P_VALUE = 0.1  # lower bound of the futility threshold, whatever alpha is


class FamilyResult(NamedTuple):
    llr: np.ndarray  # (s, 1 + B)
    tests: StepDown
    p_value: float  # of the global test of the pathway


class FamilyTests:
    """The resampling tests of one design, shared by all pathways."""

    def __init__(self, design: Design, options: SourceSetOptions) -> None:
        self._options = options
        self._is_auto = options.covariance == "auto"
        resampler = create_resampler(
            design, options.seed, min_splits=MIN_SPLITS, max_rotated=MAX_ROTATION_DIMENSION, mirrors=False
        )
        self._max_resamples = resampler.total - 1 if isinstance(resampler, Permutations) else MAX_PERMUTATIONS
        ratios_class = GroupRatios if _has_group_covariances(design) else MeanRatios
        self.ratios: LikelihoodRatios = ratios_class(design, resampler)
        self._enumeration = None
        if isinstance(resampler, Rotations):
            splits = Permutations(design, list(design.factors), 0, mirrors=False)
            self._enumeration = (ratios_class(design, splits), splits.total - 1) if splits.total > 1 else None
        self.scheme = resampler.get_scheme(options.permutations or MIN_RESAMPLES)
        self.has_low_power = self.scheme == "rotation" or self._max_resamples < MIN_SPLITS - 1

    def get_resample_count(self, hypothesis_count: int) -> int:
        """Return the number of resamples to draw for a family of `hypothesis_count` hypotheses."""
        if self._options.asymptotic:
            hypothesis_count = min(hypothesis_count, BASE_HYPOTHESIS_COUNT)
        elif self._is_auto:
            hypothesis_count = min(hypothesis_count, _MAX_RANKED_HYPOTHESES)
        return min(
            self._options.permutations or self.get_required_resamples(hypothesis_count), self._max_resamples
        )

    def get_required_resamples(self, hypothesis_count: int) -> int:
        """Return the resample count that resolves p-values of alpha / (2 * `hypothesis_count`)."""
        count = math.ceil(2 * hypothesis_count / self._options.alpha - 1e-9)
        return min(max(count, MIN_RESAMPLES), MAX_PERMUTATIONS)

    def compute_df(self, family: Hypotheses) -> Ints:
        return family.subtract_separators(self.ratios.count_parameters(family.layout.sizes))

    def test_family(
        self, family: Hypotheses, sets: GeneSets, observed_llr: Floats, resample_count: int
    ) -> FamilyResult:
        """Test `family` on `resample_count` resamples, with a futility stop (Besag and Clifford 1991)."""
        series = self.ratios.resample_llr(sets, resample_count)
        futility_threshold = max(2 * self._options.alpha, FUTILITY_P_VALUE)
        split_llr = None
        if self._enumeration:
            ratios, split_count = self._enumeration
            split_llr = ratios.resample_llr(sets, split_count).compute_llr(split_count, observed_llr)
        if self._is_auto and not self._options.permutations and resample_count > INTERIM_RESAMPLES:
            llr = series.compute_llr(INTERIM_RESAMPLES, observed_llr)
            if (p_value := _compute_pathway_p_value(family, llr, split_llr)) > futility_threshold:
                tests = self._test_hypotheses(family, llr, split_llr)
                if tests.p_adjusted.min() > futility_threshold:
                    return FamilyResult(llr, tests, p_value)
        llr = series.compute_llr(resample_count, observed_llr)
        return FamilyResult(
            llr,
            self._test_hypotheses(family, llr, split_llr),
            _compute_pathway_p_value(family, llr, split_llr),
        )

    def adjust_step_down(self, llr: np.ndarray, full_rows: Ints, reduced_rows: Ints) -> StepDown:
        """Return the step-down min-p tests of the statistics `llr[full_rows] - llr[reduced_rows]`."""
        alpha = self._options.alpha
        required_count = self.get_required_resamples(len(full_rows))
        if self._is_auto and INTERIM_RESAMPLES <= llr.shape[1] - 1 < required_count:
            return adjust_fitted_min_p(llr, full_rows, reduced_rows, alpha, 1 / (1 + required_count))
        return adjust_min_p(llr, full_rows, reduced_rows, alpha)

    def _test_hypotheses(self, family: Hypotheses, llr: np.ndarray, split_llr: np.ndarray | None) -> StepDown:
        if self._options.asymptotic:
            p_values = special.chdtrc(
                self.compute_df(family)[:, None], np.maximum(family.subtract_separators(llr), 0)
            )
            tests = adjust_max_t(np.maximum(p_values, MIN_P_VALUE), self._options.alpha)
        else:
            tests = self.adjust_step_down(llr, family.clique, family.separator)
        if split_llr is None:
            return tests
        bounds = compute_adjusted_bounds(split_llr, llr, family.clique, family.separator)
        return tests._replace(p_adjusted=np.maximum(tests.p_adjusted, bounds))


def _compute_pathway_p_value(family: Hypotheses, llr: np.ndarray, split_llr: np.ndarray | None) -> float:
    p_value = compute_sum_p_value((family.global_weights.astype(np.float32) @ llr).astype(float))
    return (
        p_value if split_llr is None else max(p_value, compute_sum_bound(family.global_weights @ split_llr))
    )


def _has_group_covariances(design: Design) -> bool:
    """Return whether `design` has two unpaired groups, each large enough for a covariance estimate.

    Within pairs, the residuals of one group are the negatives of the other's.
    """
    is_paired = any(np.bincount(design.compute_strata([name])).max() == 2 for name in design.factors)
    return design.is_target is not None and min(design.sizes) >= MIN_GROUP_SIZE and not is_paired
