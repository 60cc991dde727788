"""Conditional tests of Gaussian genes from log determinants. Arrays have shape (m,), for m hypotheses.

A hypothesis concerns `joint_size - conditioning_size` genes, conditional on `conditioning_size` others.
Its p-value is 1 if the degrees of freedom are insufficient.
"""

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats, Ints


def compute_wilks_p_value(
    log_lambda: Floats, conditioning_size: Ints, joint_size: Ints, df: float, term_df: int
) -> Floats:
    """Return the p-value of Wilks' `log_lambda` by Rao's (1951) F.

    It is exact for up to two genes or `term_df` up to 2.
    """
    gene_count = joint_size - conditioning_size
    q = term_df
    root = np.sqrt(np.maximum((gene_count * q) ** 2 - 4, 1) / np.maximum(gene_count**2 + q**2 - 5, 1))
    root = np.where(np.minimum(gene_count, q) == 1, 1, root)
    denominator = (df - conditioning_size - (gene_count - q + 1) / 2) * root - gene_count * q / 2 + 1
    p_value = special.betainc(denominator / 2, gene_count * q / 2, np.exp(np.minimum(log_lambda, 0) / root))
    return np.where(joint_size <= df, p_value, 1)


def compute_box_p_value(
    log_determinants: Floats, conditioning_size: Ints, joint_size: Ints, df: Floats
) -> Floats:
    """Test equal slopes and residual covariances by Box's (1949) M, with a moment-matched gamma null.

    `log_determinants`, shape (3, m), are those of the conditional scatter matrices, pooled and in each
    group. `df`, shape (3,), holds their degrees of freedom.
    """
    max_size = int(min(df.min(), joint_size.max()))
    weights = df * [1, -1, -1]
    halves = (df[:, None] - np.arange(max_size)) / 2
    constant = weights @ np.log(df)
    moment_increments = (
        weights @ special.digamma(halves) - constant,
        -(weights * df) @ special.zeta(2, halves),
    )
    cumulative_moments = np.hstack([np.zeros((2, 1)), np.cumsum(moment_increments, axis=1)])
    is_testable = joint_size <= max_size
    p_value = np.ones(len(joint_size))
    mean, variance = (
        cumulative_moments[:, joint_size[is_testable]] - cumulative_moments[:, conditioning_size[is_testable]]
    )
    statistic = (weights @ log_determinants - (joint_size - conditioning_size) * constant)[is_testable]
    p_value[is_testable] = special.gammaincc(mean**2 / variance, np.maximum(statistic, 0) * mean / variance)
    return p_value
