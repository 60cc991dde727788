import numpy as np
import pytest
from scipy import stats

from pathsource.stats.multiple_testing.permutation_bounds import compute_adjusted_bounds, compute_sum_bound


def test_sum_bound_is_permutation_p_value_or_t_test():
    others = np.arange(11.0, 20)
    assert compute_sum_bound(np.append(17, others)) == 4 / 10
    expected = stats.ttest_ind(np.log([40]), np.log(others), alternative="greater").pvalue
    assert compute_sum_bound(np.append(40, others)) == pytest.approx(expected)
    assert compute_sum_bound(np.append(40, others[:3])) == 0


def test_adjusted_bound_uses_maximum_over_hypotheses():
    rotations = np.array([[7, -1, 1], [7, 90, 110], [0, 0, 0]], np.float32)  # column 0 is the observed one
    splits = np.array([[9.0, 1, 3, 0], [125, 140, 100, 100], [0] * 4])  # as z: 9, 1, 3, 0 and 2.5, 4, 0, 0
    assert compute_adjusted_bounds(splits, rotations, np.array([0, 1]), np.array([2, 2])).tolist() == [
        0,
        3 / 4,
    ]
