"""Assembly of a `Design` from a tested effect, for two-group comparisons and formulas alike."""

from collections.abc import Sequence

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.design import Design
from pathsource.core.errors import InputError
from pathsource.design.causes import DesignCause
from pathsource.design.model_matrix import build_model_matrix, partition_model_matrix
from pathsource.design.tested_effect import Effect


def assemble_design(
    samples: Sequence[str], effect: Effect, term_name: str, *, has_intercept: bool = True
) -> Design:
    """Return the design that tests `effect` in `samples`.

    Untested main effects become named covariates, so that resampling can stratify by them. If
    `has_intercept` is false, the nuisance columns must span the constant vector.
    """
    variables = effect.variables
    contrasts = effect.contrast_matrix
    partition = partition_model_matrix(build_model_matrix(effect.model, variables), contrasts)
    if not has_intercept:
        _require_constant(partition.nuisance)
    column_terms = [term for term, columns in effect.model.items() for _ in columns]
    tested_terms = {column_terms[index] for index in np.flatnonzero(contrasts.any(axis=0))}
    nuisance_terms = [column_terms[index] for index in partition.nuisance_indices]
    factors = {}
    numeric = {}
    products = {}
    for term in effect.model:
        if len(term) > 1 or term in tested_terms:
            columns = partition.nuisance.compress([other == term for other in nuisance_terms], axis=1)
            if np.ptp(columns, axis=0).any():
                products[":".join(term)] = columns
        elif term[0] in variables.factors:
            factors[term[0]] = variables.factors[term[0]]
        else:
            numeric[term[0]] = variables.quantities[term[0]]
    groups, levels = _label_groups(effect)
    return Design(
        samples=tuple(samples),
        tested=partition.tested,
        groups=groups,
        levels=levels,
        term=term_name,
        factors=dict(sorted(factors.items())),
        numeric=dict(sorted(numeric.items())),
        products=products,
    )


def _require_constant(nuisance: Floats) -> None:
    """Raise unless `nuisance`, shape (n, c), spans the constant vector, which fits each gene's mean."""
    coefficients = np.linalg.lstsq(nuisance, np.ones(len(nuisance)))[0]
    if not np.allclose(nuisance @ coefficients, 1):
        raise InputError(
            "without an intercept, the contrast compares nothing: it tests whether expression is zero. "
            "Subtract a second coefficient, or remove '0 +' from the formula.",
            DesignCause.NO_INTERCEPT,
        )


def _label_groups(effect: Effect) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return each sample's combination of the variables of `effect`, and the sorted distinct combinations."""
    variables = effect.variables
    sort_keys = []
    labels = []
    names = [*effect.interacting_names, *effect.names]
    for name in sorted(names, key=lambda name: name in variables.quantities):
        if name in variables.quantities:
            sort_keys.append(variables.quantities[name].tolist())
            labels.append([f"{value:.10g}" for value in sort_keys[-1]])
        else:
            baselines = [
                component.baseline
                for component in effect.comparison or ()
                if component.name == name and component.baseline
            ]
            levels = dict.fromkeys([*baselines, *variables.levels[name]])
            ranks = {level: rank for rank, level in enumerate(levels)}
            sort_keys.append([ranks[level] for level in variables.factors[name]])
            labels.append(list(variables.factors[name]))
    groups = tuple(map(", ".join, zip(*labels, strict=True)))
    ordered = sorted(zip(zip(*sort_keys, strict=True), groups, strict=True))
    return groups, tuple(dict.fromkeys(group for _, group in ordered))
