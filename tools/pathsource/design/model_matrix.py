"""Model matrices with R's treatment coding and coefficient names, and their partition by a contrast."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.design import Indicators, encode_term
from pathsource.core.errors import InputError
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import Formula, Term, format_term

MAX_COLUMNS = 5000  # per term


class Component(NamedTuple):
    """One variable of a model column: a numeric variable, or the indicator of a factor level."""

    name: str
    level: str | None = None
    baseline: str | None = None  # None if every level of the factor has a column


Column = tuple[Component, ...]
Model = Mapping[Term, list[Column]]


@dataclass(frozen=True, eq=False)
class Variables:
    """The sample sheet columns that a model uses, each of shape (n,)."""

    factors: Mapping[str, Sequence[str]]
    quantities: Mapping[str, Floats]
    levels: Mapping[str, Sequence[str]]  # per factor, baseline first


class Partition(NamedTuple):
    """A model matrix reparameterised so that the contrasts are the coefficients of `tested`."""

    tested: Floats  # (n, q)
    nuisance: Floats  # (n, p - q)
    nuisance_indices: list[int]  # (p - q,) the model column from which each nuisance column derives


def define_model(formula: Formula, variables: Variables) -> Model:
    """Return the column definitions of each term of `formula`, without an intercept column.

    A factor omits its baseline column if the remainder of its term is already in the model (Chambers and
    Hastie 1992). Without an intercept, the first factor retains it. This is R's rule, on which the
    coefficient names in contrast files depend; formulaic's own rank reduction selects other columns.
    """
    model: dict[Term, list[Column]] = {}
    has_constant = formula.has_intercept
    for term in formula.terms:
        components = []
        for name in term:
            remainder = set(term) - {name}
            is_marginal = any(remainder <= set(earlier) for earlier in model) if remainder else has_constant
            components.append(_list_components(name, variables, omit_baseline=is_marginal))
        has_constant |= len(term) == 1 and term[0] in variables.factors
        if math.prod(map(len, components)) > MAX_COLUMNS:
            raise InputError(
                f"the term {format_term(term)!r} has over {MAX_COLUMNS:,} columns, the limit.",
                DesignCause.TOO_MANY_COLUMNS,
                term=term,
            )
        model[term] = list(product(*components))
    return model


def list_columns(model: Model) -> list[Column]:
    """Return the p column definitions of `model` in the order of its matrix."""
    return [column for columns in model.values() for column in columns]


def build_model_matrix(model: Model, variables: Variables) -> Floats:
    """Return the matrix of `model`, shape (n, p), in the order of `list_columns`."""
    blocks = []
    for term, columns in model.items():
        if not columns:  # a factor with a single level
            continue
        operands: list[Floats | Indicators] = []
        for name, components in zip(term, zip(*columns, strict=True), strict=True):
            if name in variables.quantities:
                operands.append(variables.quantities[name])
            else:
                levels = dict.fromkeys(component.level for component in components)
                operands.append(Indicators(variables.factors[name], list(levels)))
        blocks.append(encode_term(operands))
    return np.hstack(blocks)


def partition_model_matrix(matrix: Floats, contrasts: Floats) -> Partition:
    """Split `matrix` X, shape (n, p), by `contrasts` C, shape (q, p), of full row rank.

    With q pivot columns P and the remaining columns R, X b = T (C b) + (X_R - T C_R) b_R, where
    T = X_P inv(C_P). Among equal weights the pivot is a positive one, so T for a - b is the column of a.
    """
    from scipy import linalg

    candidates = np.argsort(-contrasts.max(axis=0), kind="stable")
    pivots = candidates[linalg.qr(contrasts[:, candidates], mode="r", pivoting=True)[1][: len(contrasts)]]
    remaining = np.setdiff1d(np.arange(matrix.shape[1]), pivots)
    tested = matrix[:, pivots] @ np.linalg.inv(contrasts[:, pivots])
    return Partition(tested, matrix[:, remaining] - tested @ contrasts[:, remaining], remaining.tolist())


def has_factor(formula: Formula, variables: Variables) -> bool:
    """Return whether `formula` has a factor as a main effect, whose indicators span the intercept."""
    return any(len(term) == 1 and term[0] in variables.factors for term in formula.terms)


def format_coefficient(column: Column) -> str:
    """Return R's syntactic name for the coefficient of `column`, as nf-core's contrasts use it."""
    return to_syntactic_name(":".join(name + (level or "") for name, level, _ in column))


def to_syntactic_name(name: str) -> str:
    """Return `name` with a dot for each character that R's `make.names` replaces."""
    return re.sub(r"[^\w.]", ".", name)


def _list_components(name: str, variables: Variables, *, omit_baseline: bool) -> list[Component]:
    if name in variables.quantities:
        return [Component(name)]
    if omit_baseline:
        baseline, *other_levels = variables.levels[name]
        return [Component(name, level, baseline) for level in other_levels]
    return [Component(name, level) for level in variables.levels[name]]
