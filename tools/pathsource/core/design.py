"""The design of a comparison: one tested term of a linear model, and the nuisance terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.errors import Cause, InputError
from pathsource.core.messages import format_count

MIN_GROUP_SIZE = 2
RANK_TOLERANCE = 1e-9


class ModelCause(Cause):
    """The reasons why a design cannot be tested."""

    GROUP_TOO_SMALL = auto()
    TERM_NOT_ESTIMABLE = auto()
    CONFOUNDED = auto()
    NO_RESIDUAL_DF = auto()


class Indicators(NamedTuple):
    """A factor to encode with one indicator column for each of `levels`."""

    labels: Sequence[str]  # (n,)
    levels: Sequence[str | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """A validated, testable design. The nuisance terms always include the intercept."""

    samples: tuple[str, ...]  # sorted as text
    tested: Floats  # (n, q) the term's columns
    groups: tuple[str, ...]  # (n,) for display: each sample's level, cell of an interaction, or dose
    levels: tuple[str, ...]  # the distinct groups in order, the reference first
    term: str = "group"
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # categorical covariates, (n,) each
    numeric: Mapping[str, Floats] = field(default_factory=dict)  # numeric covariates, (n,) each
    products: Mapping[str, Floats] = field(default_factory=dict)  # untested interactions, (n, columns) each

    @classmethod
    def from_two_groups(
        cls,
        *,
        samples: tuple[str, ...],
        is_target: Bools,
        levels: tuple[str, str] = ("reference", "target"),
        factors: Mapping[str, Sequence[str]] | None = None,
        numeric: Mapping[str, Floats] | None = None,
    ) -> Design:
        """Return the design that compares the samples in `is_target`, shape (n,), with the others."""
        return cls(
            samples=samples,
            tested=is_target[:, None].astype(float),
            groups=tuple(levels[is_member] for is_member in is_target.tolist()),
            levels=levels,
            factors=factors or {},
            numeric=numeric or {},
        )

    def __post_init__(self) -> None:
        if self.is_target is not None and (size := min(self.sizes)) < MIN_GROUP_SIZE:
            raise InputError(
                f"group {self.levels[self.sizes.index(size)]!r} has {format_count(size, 'sample')}, and each "
                f"group needs at least {MIN_GROUP_SIZE}. Add samples, or compare other groups.",
                ModelCause.GROUP_TOO_SMALL,
                level=self.levels[self.sizes.index(size)],
                size=size,
            )
        if self._is_confounded(self.nuisance):
            raise self._build_confounding_error()
        if self.residual_df < 1:
            terms = [self.term, *self.covariates]
            raise InputError(
                f"the model has {max(self.residual_df, 0)} residual degrees of freedom "
                f"({len(self.samples)} samples). Add replicates, remove a covariate or, if it is a quantity, "
                f"name it in --numeric-covariates. Its terms are {', '.join(map(repr, terms))}.",
                ModelCause.NO_RESIDUAL_DF,
                terms=terms,
            )

    @cached_property
    def is_target(self) -> Bools | None:
        """Return the target group's mask, shape (n,), or None unless the term is a two-group difference."""
        if len(self.levels) != 2 or self.products:
            return None
        is_second: Bools = np.array(self.groups) == self.levels[1]
        return is_second if np.array_equal(self.tested, is_second[:, None]) else None

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Return the sample count of each level."""
        return tuple(map(Counter(self.groups).__getitem__, self.levels))

    @property
    def covariates(self) -> list[str]:
        return sorted([*self.factors, *self.numeric, *self.products])

    @cached_property
    def nuisance(self) -> Floats:
        """Return an orthonormal basis of the nuisance terms, shape (n, c)."""
        return self.build_basis(self.covariates)

    @cached_property
    def term_df(self) -> int:
        """Return q, the degrees of freedom of the tested term. The effect is signed if q is 1."""
        return int(self.tested.shape[1])

    @cached_property
    def residual_df(self) -> int:
        """Return the residual degrees of freedom of the full model."""
        return len(self.samples) - self.nuisance.shape[1] - self.term_df

    def compute_strata(self, factors: Sequence[str]) -> Ints:
        """Return stratum indices, shape (n,): combinations of `factors`, in order of first occurrence."""
        stratum_ids: dict[tuple[str, ...], int] = {}
        keys = (tuple(self.factors[name][index] for name in factors) for index in range(len(self.samples)))
        return np.array([stratum_ids.setdefault(key, len(stratum_ids)) for key in keys])

    def residualise(self, values: Floats) -> Floats:
        """Return the residuals of `values`, shape (..., n), on the nuisance terms only."""
        return compute_residuals(values, self.nuisance)

    def build_basis(self, names: Sequence[str]) -> Floats:
        """Return an orthonormal basis of the intercept and the covariates `names`, shape (n, c)."""
        columns = [np.ones(len(self.samples))]
        for name in names:
            if name in self.factors:
                labels = self.factors[name]
                columns.append(encode_term([Indicators(labels, list(dict.fromkeys(labels)))]))
            else:
                columns.append(_standardise_columns({**self.numeric, **self.products}[name]))
        vectors, singular_values, _ = np.linalg.svd(np.column_stack(columns), full_matrices=False)
        return vectors[:, singular_values > RANK_TOLERANCE * singular_values[0]]

    def _is_confounded(self, basis: Floats) -> bool:
        """Return whether a linear combination of the tested columns is in the span of `basis`, shape (n,
        c).
        """
        residuals = compute_residuals(_standardise_columns(self.tested).T, basis)
        return bool(np.linalg.eigvalsh(residuals @ residuals.T)[0] < RANK_TOLERANCE * len(self.samples))

    def _build_confounding_error(self) -> InputError:
        if self._is_confounded(self.build_basis([])):
            return InputError(
                f"the samples cannot show every effect of {self.term!r}: it does not vary, or a combination "
                "of its levels has no sample. Add samples, or test a simpler term.",
                ModelCause.TERM_NOT_ESTIMABLE,
                term=self.term,
            )
        confounders = [name for name in self.covariates if self._is_confounded(self.build_basis([name]))]
        subject = f"the term {self.term!r} is"
        if self.is_target is not None:
            subject = f"the groups {self.levels[1]!r} and {self.levels[0]!r} are"
        reason = "their effects cannot be told apart"
        if confounding_factors := [name for name in confounders if name in self.factors]:
            reason += (
                f", as the difference lies only between the levels of {confounding_factors[0]!r}, "
                "not within them"
            )
        return InputError(
            f"{subject} confounded with {' and '.join(map(repr, confounders or self.covariates))}: {reason}. "
            "Name that column in --subject if it labels subjects, or in --numeric-covariates if it is a "
            "quantity; else leave it out.",
            ModelCause.CONFOUNDED,
            covariates=confounders or self.covariates,
        )


def encode_term(operands: Sequence[Floats | Indicators]) -> Floats:
    """Return the interaction columns of `operands`, shape (n, columns); the last operand varies fastest.

    formulaic receives only generated names and integer codes, so it cannot evaluate a user's text.
    """
    import pandas as pd
    from formulaic import model_matrix

    data: dict[str, Floats | pd.Categorical[int]] = {}
    for index, operand in enumerate(reversed(operands)):  # formulaic varies the first operand fastest
        if isinstance(operand, Indicators):
            level_codes = {level: code for code, level in enumerate(operand.levels)}
            codes = [level_codes.get(label, -1) for label in operand.labels]  # -1 gives a row of zeros
            data[f"x{index}"] = pd.Categorical.from_codes(codes, pd.RangeIndex(len(level_codes)))
        else:
            data[f"x{index}"] = operand
    matrix = model_matrix(
        f"0 + {':'.join(data)}",
        pd.DataFrame(data),
        context={},
        ensure_full_rank=False,
        na_action="ignore",
        output="numpy",
    )
    return np.ascontiguousarray(matrix, dtype=float)


def compute_residuals(values: Floats, basis: Floats, scales: Floats | None = None) -> Floats:
    """Centre `values`, shape (..., n), multiply them by `scales`, shape (n,), and project out `basis`.

    `basis`, shape (n, c), has orthonormal columns that span the scaled intercept.
    """
    centred = values - values.sum(axis=-1, keepdims=True) / len(basis)
    rows = (centred if scales is None else centred * scales).reshape(-1, len(basis))
    return (rows - (rows @ basis) @ basis.T).reshape(values.shape)


def _standardise_columns(columns: Floats) -> Floats:
    """Scale `columns`, shape (n, ...), to mean 0 and variance 1. A constant column becomes 0."""
    return (columns - columns.mean(axis=0)) / np.where(np.ptp(columns, axis=0), columns.std(axis=0), np.inf)
