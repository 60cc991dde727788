"""The gene test: a moderated test of the term in the regression of a gene on term, covariates and parents.

Moderation adds the prior's d0 s0² to a gene's residual sum of squares, and d0 to its degrees of freedom. It
therefore only shrinks the partial correlation r of gene and term, and t = r sqrt(df / (1 - r²)) still holds.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from pathsource.core.arrays import Bools, Floats, Ints, find_unique_rows, group_by_row_sum
from pathsource.stats.least_squares import WeightedModel, compute_observed_bases, normalise_rows
from pathsource.stats.moderation import VariancePrior

# The prior describes marginal variances, so a gene with parents has prior df <= this / its residual df.
PRIOR_DF_CAP = 40
_RESIDUAL_TOLERANCE = 1e-12  # relative sum of squares below which a residual is rounding error


@dataclass(frozen=True, eq=False)
class GeneModels:
    """The parts of k gene regressions that do not depend on the term, so a refit is a few matrix products.

    Genes with the same parents and the same missing values share one of s regressor sets.
    """

    residuals: Floats  # (k, n) residuals on the gene's regressor set, divided by `norms`
    norms: Floats  # (k,) square root of the residual plus prior sum of squares
    df: Floats  # (k,) residual plus prior degrees of freedom
    bases: Floats  # (b, n) an orthonormal basis of each set
    basis_membership: csr_array | None  # (s, b) 1 where a basis vector belongs to the set; None if b is 0
    observed_masks: Floats | None  # (s, n) 1 where a set's genes are observed; None if all are
    set_indices: Ints  # (k,) each gene's regressor set

    def compute_partial_correlations(self, terms: Floats) -> Floats:
        """Return moderated partial correlations, shape (k, B), with orthonormal `terms`, shape (q, n, B).

        For q > 1 they are multiple correlations: Gram-Schmidt orthonormalises the columns given each
        regressor set.
        """
        if self.basis_membership is None:
            return _combine_correlations(self.residuals @ terms)
        projections = self.bases @ terms
        factor: dict[tuple[int, int], Floats] = {}  # Cholesky entries, (s, B) each; diagonal inverted
        effects: list[Floats] = []
        for i, column in enumerate(terms):
            effect = self.residuals @ column
            for j in range(i + 1):
                inner_product = (
                    float(i == j)
                    if self.observed_masks is None
                    else self.observed_masks @ (column * terms[j])
                )
                remainder = inner_product - self.basis_membership @ (projections[i] * projections[j])
                for previous in range(j):
                    remainder -= factor[i, previous] * factor[j, previous]
                if j < i:
                    factor[i, j] = remainder * factor[j, j]
                    effect -= factor[i, j][self.set_indices] * effects[j]
            factor[i, i] = 1 / np.sqrt(np.maximum(remainder, 100 * np.finfo(remainder.dtype).eps))
            effect *= factor[i, i][self.set_indices]
            effects.append(effect)
        return _combine_correlations(effects)

    def compute_coefficients(self, column: Floats) -> Floats:
        """Return the (k,) coefficients of the term's `column`, shape (n,), weighted and residualised."""
        if self.basis_membership is None:
            return self.residuals @ column * self.norms / (column @ column)
        total_ss = column @ column if self.observed_masks is None else self.observed_masks @ column**2
        residual_ss = total_ss - self.basis_membership @ (self.bases @ column) ** 2
        residual_ss = np.where(residual_ss > 1e-9 * (column @ column), residual_ss, np.inf)
        return self.residuals @ column * self.norms / residual_ss[self.set_indices]

    def to_single_precision(self) -> GeneModels:
        matrices = {name: getattr(self, name) for name in ("residuals", "bases", "observed_masks")}
        return replace(
            self,
            **{name: matrix.astype(np.float32) for name, matrix in matrices.items() if matrix is not None},
        )


def fit_gene_models(
    values: Floats, is_observed: Bools | None, parents: Bools, model: WeightedModel, prior: VariancePrior
) -> GeneModels:
    """Regress each gene on its parents and the nuisance columns of `model`.

    `values` and `is_observed` have shape (k, n); `parents` is (k, k), child by parent. If a gene has more
    parents than a third of the residual degrees of freedom, that many principal components replace them.
    Imputed values are used for parents, but never for the response.
    """
    residuals = model.residualise(values)
    total_ss = np.vecdot(residuals, residuals)
    gene_count = len(values)
    df = np.full(len(values), model.residual_df)
    if is_observed is None and not parents.any():  # a gene set: every model is the marginal one
        norms = _compute_norms(total_ss, prior.df * prior.variance, total_ss)
        return GeneModels(
            residuals / norms[:, None], norms, df + prior.df, residuals[:0], None, None, np.zeros_like(df)
        )
    unit_rows = normalise_rows(residuals)
    distinct_sets, set_indices = find_unique_rows(
        parents if is_observed is None else np.hstack([parents, is_observed])
    )
    observed_masks = distinct_sets[:, gene_count:]
    n_parents = parents.sum(axis=1)
    if is_observed is not None:
        residuals *= is_observed
        df = is_observed.sum(axis=1) - model.tested.shape[1]
    bases = []
    basis_set_parts = []
    for set_group, members in group_by_row_sum(distinct_sets[:, :gene_count]):
        genes = np.flatnonzero(n_parents == members.shape[1])
        vectors = _compute_principal_components(unit_rows[members], model.residual_df // 3)
        if is_observed is not None:
            vectors = _build_observed_bases(observed_masks[set_group], vectors, model)
        is_nonzero = vectors.any(axis=2)
        bases.append(vectors[is_nonzero])
        basis_set_parts.append(set_group[is_nonzero.nonzero()[0]])
        if is_nonzero.size:
            vectors = vectors[np.searchsorted(set_group, set_indices[genes])]
            residuals[genes] -= ((residuals[genes, None] @ vectors.mT) @ vectors)[:, 0]
    basis_sets = np.concatenate(basis_set_parts)
    ranks = np.bincount(basis_sets, minlength=len(distinct_sets))
    residual_ss = np.vecdot(residuals, residuals)
    residuals[residual_ss < _RESIDUAL_TOLERANCE * total_ss] = 0  # collinear with its parents
    df = np.maximum(df - ranks[set_indices], 0)
    has_parents = ranks[set_indices] > (0 if is_observed is None else model.nuisance.shape[1])
    prior_df = np.where(has_parents, np.minimum(prior.df, PRIOR_DF_CAP / np.maximum(df, 1)), prior.df)
    norms = _compute_norms(residual_ss, prior_df * prior.variance, total_ss)
    ones = np.ones(len(basis_sets), dtype=np.float32)
    return GeneModels(
        residuals=residuals / norms[:, None],
        norms=norms,
        df=df + prior_df,
        bases=np.concatenate(bases),
        basis_membership=csr_array(
            (ones, np.argsort(basis_sets, kind="stable"), np.append(0, ranks.cumsum())),
            (len(ranks), len(ones)),
        ),
        observed_masks=None if is_observed is None else observed_masks.astype(float),
        set_indices=set_indices,
    )


def compute_t_statistic(correlation: Floats, df: Floats | int) -> Floats:
    """Convert a partial `correlation` to a t statistic with `df` degrees of freedom."""
    return correlation * np.sqrt(df / np.maximum(1 - correlation**2, np.finfo(float).eps))


def _compute_norms(residual_ss: Floats, prior_ss: Floats, total_ss: Floats) -> Floats:
    """Return the square roots of the moderated sums of squares, which are positive even for an exact fit."""
    return np.sqrt(residual_ss + prior_ss + _RESIDUAL_TOLERANCE * total_ss + 1e-300)


def _combine_correlations(correlations: Floats | list[Floats]) -> Floats:
    """Return the multiple correlations from those with q orthonormal columns, keeping the sign if q is 1."""
    return correlations[0] if len(correlations) == 1 else np.linalg.norm(correlations, axis=0)


def _build_observed_bases(observed_masks: Bools, components: Floats, model: WeightedModel) -> Floats:
    """Return bases, shape (s, c + p, n), of the nuisance and (s, p, n) `components` on observed samples.

    Each set keeps at most a third of its residual degrees of freedom as components.
    """
    max_components = (observed_masks.sum(axis=1, keepdims=True) - model.basis.shape[1]) // 3
    components = components * (np.arange(components.shape[1]) < max_components)[:, :, None]
    nuisance = np.broadcast_to(model.nuisance.T, (len(observed_masks), *model.nuisance.T.shape))
    return compute_observed_bases(np.concatenate([nuisance, components], axis=1), observed_masks)


def _compute_principal_components(rows: Floats, max_components: int) -> Floats:
    """Return orthonormal components, shape (s, <= max_components, n), of unit `rows`, shape (s, c, n).

    Components beyond the rank of a set are 0.
    """
    if min(rows.shape[1], max_components + 1) <= 1:
        return rows[:, :max_components]
    if rows.shape[1] > rows.shape[2]:
        rows = np.asarray(np.linalg.qr(rows, mode="r"))  # n rows with the same scatter matrix
    variances, loadings = np.linalg.eigh(rows @ rows.mT)
    variances = variances[:, ::-1][:, :max_components]
    loadings = loadings[:, :, ::-1][:, :, :max_components]
    scale = np.sqrt(np.where(variances > 1e-9, variances, np.inf))
    return (loadings / scale[:, None, :]).mT @ rows
