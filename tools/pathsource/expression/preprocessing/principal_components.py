"""Principal axes of a matrix, and the first component of a gene's CpG sites."""

import numpy as np

from pathsource.core.arrays import Floats


def compute_principal_axes(matrix: Floats, max_count: int) -> Floats:
    """Return the leading left singular vectors of `matrix` as columns, from the smaller Gram matrix."""
    is_wide = matrix.shape[0] <= matrix.shape[1]
    vectors = np.linalg.eigh(matrix @ matrix.T if is_wide else matrix.T @ matrix)[1][:, ::-1][:, :max_count]
    return vectors if is_wide else np.linalg.qr(matrix @ vectors)[0]


def compute_first_component(m_values: Floats) -> Floats:
    """Return the first principal component of one gene's sites, shape (samples,), signed as their mean.

    The absolute loadings of a sample's observed sites sum to 1, so that a change of all sites by one M-value
    unit changes the result by one unit. Its mean is that of the sites.
    """
    is_observed = ~np.isnan(m_values)
    site_means = np.nanmean(m_values, axis=0)
    centred = np.where(is_observed, m_values - site_means, 0)
    loadings = compute_principal_axes(centred.T, 1)[:, 0]
    loadings = loadings * np.copysign(1, loadings.sum())
    totals = is_observed @ np.abs(loadings)
    return site_means.mean() + centred @ loadings / np.where(totals > 0, totals, np.nan)
