import numpy as np
import pytest
from scipy import stats

from pathsource.stats.multivariate import compute_box_p_value, compute_wilks_p_value

SIMULATION_COUNT = 4000


def compute_conditional_log_determinant(rows, conditioning_size):
    """Return each scatter matrix's log determinant, conditional on the first `conditioning_size` genes."""
    squares = rows @ rows.mT
    return (
        np.linalg.slogdet(squares)[1]
        - np.linalg.slogdet(squares[:, :conditioning_size, :conditioning_size])[1]
    )


def test_wilks_for_one_gene_is_the_f_test():
    rng = np.random.default_rng(0)
    groups = rng.normal([[0], [1], [3]], size=(3, 5))
    log_lambda = np.log(groups.var(axis=1).mean() / groups.var())
    p_values = compute_wilks_p_value(np.array([log_lambda]), np.array([0]), np.array([1]), 12, 2)
    assert p_values == pytest.approx(stats.f_oneway(*groups).pvalue)


@pytest.mark.parametrize(
    ("conditioning_size", "joint_size", "term_df"), [(3, 4, 1), (1, 6, 1), (2, 4, 2), (2, 6, 3)]
)
def test_wilks_p_value_is_uniform_despite_effects_on_conditioning_genes(
    conditioning_size, joint_size, term_df
):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(SIMULATION_COUNT, joint_size, 10 + term_df))
    rows[:, :conditioning_size, 10:] += 20
    rows = np.tril(rng.normal(size=(joint_size, joint_size))) @ rows
    log_lambda = compute_conditional_log_determinant(
        rows[..., :10], conditioning_size
    ) - compute_conditional_log_determinant(rows, conditioning_size)
    p_values = compute_wilks_p_value(
        log_lambda,
        np.full(SIMULATION_COUNT, conditioning_size),
        np.full(SIMULATION_COUNT, joint_size),
        10,
        term_df,
    )
    assert stats.kstest(p_values, "uniform").pvalue > 0.001


@pytest.mark.parametrize(("conditioning_size", "joint_size"), [(0, 1), (3, 4), (1, 5)])
def test_box_p_value_is_uniform_despite_variances_of_conditioning_genes(conditioning_size, joint_size):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(SIMULATION_COUNT, joint_size, 20))
    rows[:, :conditioning_size, :8] *= 5
    rows = np.tril(rng.normal(size=(joint_size, joint_size))) @ rows
    logs = np.array(
        [
            compute_conditional_log_determinant(subset, conditioning_size)
            for subset in (rows, rows[..., :8], rows[..., 8:])
        ]
    )
    p_values = compute_box_p_value(
        logs,
        np.full(SIMULATION_COUNT, conditioning_size),
        np.full(SIMULATION_COUNT, joint_size),
        np.array([20, 8, 12]),
    )
    assert stats.kstest(p_values, "uniform").pvalue > 0.001


def test_insufficient_df_gives_p_value_1():
    conditioning_size = np.array([2])
    joint_size = np.array([7])
    assert compute_wilks_p_value(np.array([-50.0]), conditioning_size, joint_size, 6, 1) == 1
    assert (
        compute_box_p_value(np.array([[50.0], [0], [0]]), conditioning_size, joint_size, np.array([12, 6, 6]))
        == 1
    )
