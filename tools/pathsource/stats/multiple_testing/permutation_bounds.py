"""Lower bounds on rotation p-values, from the few permutations of a small design.

Rotations assume independent, identically distributed samples. Real samples differ in variance and
relatedness, which a multi-gene statistic confounds with a group difference. The other splits measure that
effect. Split 0 is the observed one.
"""

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats, Ints
from pathsource.stats.compiled import compile_kernel
from pathsource.stats.multiple_testing.fitted_stepdown import compute_moments
from pathsource.stats.tails import TIE_TOLERANCE, count_exceedances

_MIN_FIT_SPLITS = 9  # other splits, as 3 v 3 has
_MAX_COLUMNS = 1000  # of the rotations, from which the moments are estimated


def compute_sum_bound(splits: Floats) -> float:
    """Return the permutation p-value of `splits`, shape (s,), or a t test on logs if split 0 is largest."""
    if exceedances := count_exceedances(splits):
        return (1 + exceedances) / len(splits)
    count = len(splits) - 1
    if count < _MIN_FIT_SPLITS or splits.min() <= 0:
        return 0
    observed, *others = np.log(splits)
    standard_error = (np.std(others, ddof=1) + 1e-12) * np.sqrt(1 + 1 / count)
    return float(special.stdtr(count - 1, (np.mean(others) - observed) / standard_error))


def compute_adjusted_bounds(splits: np.ndarray, rotations: np.ndarray, plus: Ints, minus: Ints) -> Floats:
    """Return max-T p-values, shape (m,), of `splits` (r, s), standardised by `rotations` (r, 1 + B).

    The other arguments are those of `stepdown.adjust_min_p`. A hypothesis without exceedances gets 0.
    """
    means, sd = np.empty((2, len(plus)))
    _summarise_rotations(rotations, plus, minus, means, sd)
    z = (splits[plus] - splits[minus] - means[:, None]) / sd[:, None]
    exceedances = np.sum(z[:, 1:].max(axis=0) >= z[:, :1] - TIE_TOLERANCE, axis=1)
    return np.where(exceedances > 0, (1 + exceedances) / z.shape[1], 0)


@compile_kernel
def _summarise_rotations(rows: np.ndarray, plus: Ints, minus: Ints, means: Floats, sd: Floats) -> None:
    for hypothesis in range(len(plus)):
        minuend = rows[plus[hypothesis]][1:_MAX_COLUMNS]
        subtrahend = rows[minus[hypothesis]][1:_MAX_COLUMNS]
        centre = np.float64(minuend[0] - subtrahend[0])
        means[hypothesis], sd[hypothesis], _ = compute_moments(minuend, subtrahend, centre, 1e12)
