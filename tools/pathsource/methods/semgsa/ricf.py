"""Residual iterative conditional fitting (Drton, Eichler and Richardson 2009) of a path diagram."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpocon, dpotrf
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.methods.semgsa.regression_kernels import fit_regressions, refit_gene
from pathsource.stats.least_squares import normalise_rows

TOLERANCE = 1e-7  # convergence threshold on the largest parameter change in a sweep
MAX_DISTRICT_SIZE = 400  # genes; the time of a sweep is cubic in the district size
DISTRICT_LIMIT_MESSAGE = f"bidirected edges join over {MAX_DISTRICT_SIZE} genes, or one with so many parents"
MAX_SWEEPS = 300
_ANDERSON_DEPTH = 8


@dataclass(frozen=True, eq=False)
class PathModel:
    """The linear model y = paths y + e, where e has covariance `errors`."""

    paths: Floats  # (p, p) child by parent
    errors: Floats  # (p, p)
    is_two_stage: Bools  # (p,) the variables whose district has two-stage estimates in place of RICF's
    converged: bool

    @property
    def is_complete(self) -> bool:
        """Return whether every district was fitted. One above MAX_DISTRICT_SIZE has NaN estimates."""
        return not np.isnan(self.errors.diagonal()).any()


class Correlations:
    """The correlation matrix of centred (p, n) values, shrunk toward the identity if it is singular.

    Only the blocks that a fit needs are computed.
    """

    def __init__(self, values: Floats) -> None:
        self.unit_rows = np.ascontiguousarray(normalise_rows(values))
        self.shrinkage = 0.0
        if len(values) < values.shape[1]:
            matrix = self.compute_block(np.arange(len(values)))
            factor, is_indefinite = dpotrf(matrix)
            if not is_indefinite and dpocon(factor, np.abs(matrix).sum(axis=0).max())[0] > 1e-12:
                return
        self.shrinkage = estimate_shrinkage_intensity(self.unit_rows)

    def compute_block(self, members: Ints) -> Floats:
        """Return the (c, c) correlations of the c variables `members`."""
        rows = self.unit_rows[members]
        block = (1 - self.shrinkage) * (rows @ rows.T)
        block.flat[:: len(members) + 1] = 1
        return block

    def regress_children(self, parents: Bools) -> tuple[Floats, Floats]:
        """Return the (p, p) slopes and the (p,) residual variances of each variable on its `parents`."""
        variable_count, sample_count = self.unit_rows.shape
        slopes = np.zeros(parents.shape)
        variances = np.ones(variable_count)
        max_parents = int(parents.sum(axis=1).max())
        size = min(max_parents, sample_count)
        workspace = np.empty(max_parents + 1, np.int64), np.empty((size + 1, size))
        fit_regressions(
            self.unit_rows, self.shrinkage, np.ascontiguousarray(parents), *workspace, slopes, variances
        )
        return slopes, variances


def estimate_shrinkage_intensity(unit_rows: Floats) -> float:
    """Return Schäfer and Strimmer's (2005) Σ var(r) / Σ r² for centred `unit_rows`, shape (p, n)."""
    sample_count = unit_rows.shape[1]
    squares = unit_rows**2
    gram = unit_rows.T @ unit_rows
    row_ss = squares.sum(axis=1)
    column_ss = gram.diagonal()
    r_squared = np.vdot(gram, gram) - row_ss @ row_ss
    fourth_moments = column_ss @ column_ss - np.vdot(squares, squares)
    return float(min(max((sample_count * fourth_moments / r_squared - 1) / (sample_count - 1), 1e-6), 1))


def fit_paths(correlations: Correlations, parents: Bools, spouses: Bools, sample_df: int | None) -> PathModel:
    """Fit by maximum likelihood. `parents` (child by parent) and `spouses` (bidirected) are (p, p).

    If a gene has `sample_df` or more parents and spouses, its regression fits the samples exactly and their
    likelihood is unbounded. That of the shrunk correlations is bounded, but may have many local maxima. Such
    a district, like one that does not converge, gets two-stage estimates: each gene's regression on its
    parents, then the covariances of the residuals. If `sample_df` is None, every district keeps its last
    RICF iterate, as in SEMgraph.
    """
    paths, variances = correlations.regress_children(parents)
    errors = np.diag(variances)
    converged = True
    is_two_stage = np.zeros(len(parents), dtype=bool)
    for district in _find_districts(spouses):
        is_external_parent = parents[district].any(axis=0)
        is_external_parent[district] = False
        variables = np.concatenate([district, np.flatnonzero(is_external_parent)])
        path_block = district[:, None], variables
        district_block = district[:, None], district
        district_parents = parents[path_block]
        district_spouses = spouses[district_block]
        parent_counts = district_parents.sum(axis=1)
        spouse_counts = district_spouses.sum(axis=1)
        if max(len(district), parent_counts.max()) > MAX_DISTRICT_SIZE:
            paths[path_block] = errors[district_block] = np.nan
            continue
        block = correlations.compute_block(variables)
        # Saturated errors and common parents make a multivariate regression, whose maximum is two-stage.
        has_closed_form = (
            spouse_counts.min() == len(district) - 1 and (district_parents == district_parents[0]).all()
        )
        if not has_closed_form and (sample_df is None or (parent_counts + spouse_counts).max() < sample_df):
            *estimates, district_converged = _fit_district(
                block, district_parents, district_spouses, paths[path_block], errors[district_block]
            )
            if district_converged or sample_df is None:
                paths[path_block], errors[district_block] = estimates
                converged &= district_converged
                continue
        residual_map = np.eye(len(district), len(variables)) - paths[path_block]
        errors[district_block] += district_spouses * (residual_map @ block @ residual_map.T)
        is_two_stage[district] = not has_closed_form
    return PathModel(paths, errors, is_two_stage, converged)


def _find_districts(spouses: Bools) -> list[Ints]:
    """Return the connected components of the bidirected edges. The likelihood factorises over them."""
    if not spouses.any():
        return []
    # Built from its index arrays, as scipy's conversion of a dense matrix takes longer than the search.
    columns = spouses.nonzero()[1].astype(np.int32)
    row_starts = np.append(0, spouses.sum(axis=1).cumsum()).astype(np.int32)
    graph = csr_array((np.ones(len(columns)), columns, row_starts), spouses.shape)
    labels = connected_components(graph, connection="strong")[1]
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def _fit_district(
    correlations: Floats, parents: Bools, spouses: Bools, paths: Floats, errors: Floats
) -> tuple[Floats, Floats, bool]:
    """Sweep until convergence, accepting each Anderson extrapolation that lowers the deviance.

    `correlations` is (u, u), with the district's d genes first; `parents` and `paths` are (d, u); `spouses`
    and `errors` are (d, d). The estimates are packed as one (d, u + d) matrix: I - paths, then the error
    covariance.
    """
    identity = np.eye(len(correlations))
    genes = [(np.flatnonzero(parents[gene]), np.flatnonzero(spouses[gene])) for gene in range(len(parents))]
    estimates = np.hstack([identity[: len(errors)] - paths, errors])
    is_free = np.hstack([parents, spouses | np.eye(len(errors), dtype=bool)])
    iterates: deque[Floats] = deque(maxlen=_ANDERSON_DEPTH)
    updates: deque[Floats] = deque(maxlen=_ANDERSON_DEPTH)
    for _ in range(MAX_SWEEPS):
        swept = _run_sweep(correlations, genes, estimates)
        update = swept - estimates
        estimates = swept
        if converged := bool(np.abs(update).max() < TOLERANCE):
            break
        iterates.append(swept[is_free])
        updates.append(update[is_free])
        if len(updates) > 2:
            weights = np.linalg.lstsq(np.diff(updates, axis=0).T, updates[-1])[0]
            extrapolated = swept.copy()
            extrapolated[is_free] -= weights @ np.diff(iterates, axis=0)
            if _compute_deviance(correlations, extrapolated) < _compute_deviance(correlations, swept):
                estimates = extrapolated
    residual_map, errors = np.hsplit(estimates, [len(correlations)])
    return identity[: len(errors)] - residual_map, errors, converged


def _run_sweep(correlations: Floats, genes: Sequence[tuple[Ints, Ints]], estimates: Floats) -> Floats:
    """Refit each gene in turn. `genes` holds the indices of its parents and of its spouses."""
    residual_map = estimates[:, : len(correlations)].copy()
    errors = estimates[:, len(correlations) :].copy()
    cross = residual_map @ correlations
    state = residual_map, errors, np.linalg.inv(errors), cross, cross @ residual_map.T
    size = max(len(parents) + len(spouses) for parents, spouses in genes)
    workspace = np.empty((size + 2, size)), np.empty(len(errors))
    for gene, (parents, spouses) in enumerate(genes):
        refit_gene(gene, parents, spouses, correlations, *state, *workspace)
    swept = np.hstack([residual_map, errors])
    if not np.isfinite(swept).all():
        raise np.linalg.LinAlgError("a regression of RICF is singular")
    return swept


def _compute_deviance(correlations: Floats, estimates: Floats) -> float:
    """Return -2 log likelihood per sample up to a constant, or inf if `errors` is not positive definite."""
    residual_map = estimates[:, : len(correlations)]
    errors = estimates[:, len(correlations) :]
    try:
        factor = np.linalg.cholesky(errors)
    except np.linalg.LinAlgError:
        return np.inf
    whitened = np.linalg.solve(factor, residual_map)
    return 2 * np.log(factor.diagonal()).sum() + np.vdot(whitened @ correlations, whitened)
