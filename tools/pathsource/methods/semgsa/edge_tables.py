"""SEMgsa's edge tables: the path model's parameters, and each edge's correlation within groups."""

from functools import lru_cache

import numpy as np

from pathsource.core.arrays import Bools, Floats, find_true_cells, find_undirected_pairs
from pathsource.core.design import Design
from pathsource.methods.contract import Columns, PathwayData
from pathsource.methods.semgsa.ricf import Correlations, PathModel, fit_paths
from pathsource.stats.least_squares import normalise_rows

_KINDS = np.array(["group", "path", "covariance", "variance"], dtype=object)


def fit_path_model(
    design: Design, values: Floats, parents: Bools, spouses: Bools, always_ricf: bool
) -> PathModel:
    """Fit the path model of `values`, shape (k, n), with the term's q columns as parents of every gene.

    The term's columns are the first q variables. Their signs are normalised for the fit, so the estimates do
    not depend on the reference level. `always_ricf` rules out the two-stage estimates of `fit_paths`.
    """
    term_df = design.term_df
    columns, signs = _normalise_term_signs(design)
    all_parents, all_spouses = np.zeros((2, len(values) + term_df, len(values) + term_df), dtype=bool)
    all_parents[term_df:, :term_df] = True
    all_parents[term_df:, term_df:] = parents
    all_spouses[term_df:, term_df:] = spouses
    variables = design.residualise(np.concatenate([columns, values]))
    sample_df = None if always_ricf else design.residual_df + term_df
    model = fit_paths(Correlations(variables), all_parents, all_spouses, sample_df)
    model.paths[:, :term_df] *= signs
    return model


def build_parameter_columns(model: PathModel, genes: np.ndarray, parents: Bools, spouses: Bools) -> Columns:
    """Return the `edges` columns: term effects, path coefficients, error covariances and variances."""
    term_df = len(model.paths) - len(genes)
    gene_indices = np.arange(term_df, len(model.paths))
    term_index = np.arange(term_df).repeat(len(gene_indices))
    target_index = np.concatenate([gene_indices] * term_df)
    child, parent = find_true_cells(parents) + term_df
    first, second = find_undirected_pairs(spouses) + term_df
    columns = ["group"] if term_df == 1 else [f"group_{index + 1}" for index in range(term_df)]
    names = np.concatenate([np.array(columns, dtype=object), genes])
    estimates = [
        model.paths[target_index, term_index],
        model.paths[child, parent],
        model.errors[first, second],
        model.errors[gene_indices, gene_indices],
    ]
    targets = np.concatenate([target_index, child, second, gene_indices])
    return {
        "source": names[np.concatenate([term_index, parent, first, gene_indices])],
        "target": names[targets],
        "kind": _KINDS.repeat([len(part) for part in estimates]),
        "estimate": np.concatenate(estimates),
        "is_two_stage": model.is_two_stage[targets],
    }


def compute_group_correlations(design: Design, data: PathwayData, arcs: Bools) -> Columns:
    """Return each edge's correlation within the two groups, or NaN if the term is not two groups."""
    source, target = find_undirected_pairs(arcs | arcs.T)
    columns = {"source": data.genes[source], "target": data.genes[target]}
    for level, name in enumerate(["r_reference", "r_target"]):
        columns[name] = np.full(len(source), np.nan)
        if design.is_target is not None and len(source):
            values = data.values[:, design.is_target == level]
            unit = normalise_rows(values - values.sum(axis=1, keepdims=True) / values.shape[1])
            columns[name] = np.maximum(np.minimum((unit @ unit.T)[source, target], 1), -1)
    return columns


@lru_cache(maxsize=1)
def _normalise_term_signs(design: Design) -> tuple[Floats, Floats]:
    """Return the term's (q, n) columns, starting at 0 and first rising, and the (q,) signs applied."""
    columns = (design.tested - design.tested[0]).T
    signs = np.sign(columns[range(design.term_df), (columns != 0).argmax(axis=1)])
    return columns * signs[:, None], signs
