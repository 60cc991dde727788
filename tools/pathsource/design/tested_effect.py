"""Selection and description of the tested effect: a term, or a linear contrast of coefficients."""

import math
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_name_list
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import Formula, Term, format_term
from pathsource.design.linear_contrasts import parse_linear_contrast
from pathsource.design.model_matrix import (
    Column,
    Component,
    Model,
    Variables,
    define_model,
    format_coefficient,
    list_columns,
    to_syntactic_name,
)


class Combination(NamedTuple):
    """A linear contrast other than one coefficient or the difference of two."""

    text: str
    weights: Mapping[Column, float]


class Effect(NamedTuple):
    """A model and the columns whose coefficients are tested."""

    variables: Variables
    model: Model
    tested: list[Column]
    subtracted: Column | None = None  # the other coefficient of a difference
    combination: Combination | None = None  # `tested` is then its first column

    @property
    def columns(self) -> list[Column]:
        """Return the columns with a non-zero weight."""
        if self.combination:
            return list(self.combination.weights)
        return [*self.tested, *filter(None, [self.subtracted])]

    @property
    def contrast_matrix(self) -> Floats:
        """Return the weights of the model's p coefficients in the q tested contrasts, shape (q, p)."""
        indices = {column: index for index, column in enumerate(list_columns(self.model))}
        weights = np.zeros((len(self.tested), len(indices)))
        for row, column in enumerate(self.tested):
            weights[row, indices[column]] = 1
        if self.subtracted:
            weights[0, indices[self.subtracted]] = -1
        for column, weight in self.combination.weights.items() if self.combination else ():
            weights[0, indices[column]] = weight
        return weights

    @property
    def names(self) -> list[str]:
        """Return the variable names of the tested columns."""
        return list(dict.fromkeys(component.name for column in self.columns for component in column))

    @property
    def interacting_names(self) -> list[str]:
        """Return the variables that interact with `names`. The effect holds at their baseline, or at 0."""
        tested_names = set(self.names)
        return list(
            dict.fromkeys(
                name
                for term in self.model
                if tested_names < set(term)
                for name in term
                if name not in tested_names
            )
        )

    @property
    def comparison(self) -> Column | None:
        """Return the effect as a single comparison against baselines, or None if it is not one."""
        if self.subtracted is None:
            return self.tested[0] if len(self.tested) == 1 and not self.combination else None
        if [component.name for component in self.tested[0]] != [
            component.name for component in self.subtracted
        ]:
            return None
        pairs = list(zip(self.tested[0], self.subtracted, strict=True))
        if sum(tested != subtracted for tested, subtracted in pairs) != 1:
            return None
        return tuple(
            tested if tested == subtracted else tested._replace(baseline=subtracted.level)
            for tested, subtracted in pairs
        )


def select_term_effect(
    formula: Formula, term: Term, variables: Variables, baselines: Iterable[str]
) -> Effect:
    """Select all columns of `term`. `baselines` lists the factors with a user-specified baseline."""
    model = define_model(formula._replace(has_intercept=True), variables)
    if not model[term]:
        raise InputError(
            f"the term {format_term(term)!r} has a column with a single level. Test another.",
            DesignCause.SINGLE_LEVEL,
            term=term,
        )
    effect = Effect(variables, model, model[term])
    required = [*(term if len(effect.tested) == 1 else ()), *effect.interacting_names]
    _require_baselines(f"the term {format_term(term)!r}", required, variables, baselines)
    return effect


def _require_baselines(
    label: str, required: list[str], variables: Variables, baselines: Iterable[str]
) -> None:
    """Raise unless `baselines` lists every factor in `required`."""
    if missing_baselines := [name for name in required if name in variables.factors.keys() - set(baselines)]:
        level_list = "; ".join(
            f"{name!r} has {format_name_list(variables.levels[name])}" for name in missing_baselines
        )
        example = shlex.quote(",".join(f"{name}=LEVEL" for name in required if name in variables.factors))
        raise UsageError(
            f"{label} is measured against a baseline. Name it with `--levels {example}`: {level_list}.",
            DesignCause.BASELINE_REQUIRED,
            columns=missing_baselines,
        )


def select_coefficient_effect(
    formula: Formula, text: str, variables: Variables, baselines: Collection[str]
) -> Effect:
    """Select the linear contrast `text` of coefficients, or of the levels of one factor.

    As in R, a factor not in `baselines` has the first sorted level as its baseline. R's collation depends
    on the locale, so the case-sensitive and case-insensitive orders must give the same comparison.
    """
    weights = parse_linear_contrast(text)
    if effect := _select_level_contrast(formula, text, weights, variables, baselines):
        return effect
    effects = []
    available = list[str]()
    for order in (str.casefold, str):
        levels = {name: sorted(values, key=order) for name, values in variables.levels.items()}
        reordered = replace(
            variables, levels=levels | {name: variables.levels[name] for name in baselines if name in levels}
        )
        model = define_model(formula, reordered)
        columns = list_columns(model)
        available += map(format_coefficient, columns)
        matches = [
            [column for column in columns if _is_named(column, to_syntactic_name(name))] for name in weights
        ]
        by_column = {
            candidates[0]: weight
            for candidates, weight in zip(matches, weights.values(), strict=True)
            if len(candidates) == 1
        }
        if len(by_column) == len(weights):
            effects.append(_build_effect(reordered, model, text, by_column))
    if not effects:
        raise InputError(
            f"the contrast {format_name_list([text])} must name the formula's coefficients, which "
            f"are {format_name_list(dict.fromkeys(available), 20)}.",
            DesignCause.UNKNOWN_COEFFICIENT,
            available=list(dict.fromkeys(available)),
        )
    if len(meanings := {_describe_meaning(effect) for effect in effects}) > 1:
        raise InputError(
            f"the contrast {format_name_list([text])} means "
            f"{' or '.join(map(repr, sorted(map(str, meanings))))}, as R's "
            "order of capitals depends on its locale. Name the baseline with --levels.",
            DesignCause.AMBIGUOUS_BASELINE,
            contrast=text,
        )
    return effects[0]


def _select_level_contrast(
    formula: Formula,
    text: str,
    weights: Mapping[str, float],
    variables: Variables,
    baselines: Collection[str],
) -> Effect | None:
    """Return the effect of `weights` if they sum to 0 and their names are levels of one main effect."""
    names = [
        name
        for name, levels in variables.levels.items()
        if (name,) in formula.terms and weights.keys() <= set(levels)
    ]
    if len(names) != 1 or not math.isclose(sum(weights.values()), 0, abs_tol=1e-9):
        return None
    (name,) = names
    baseline = min(weights, key=weights.__getitem__)  # its coefficient is 0, so its weight has no effect
    levels = sorted(variables.levels[name], key=lambda level: level != baseline)
    reordered = replace(variables, levels={**variables.levels, name: levels})
    by_column: dict[Column, float] = {
        (Component(name, level, baseline),): weight for level, weight in weights.items() if level != baseline
    }
    effect = _build_effect(
        reordered, define_model(formula._replace(has_intercept=True), reordered), text, by_column
    )
    _require_baselines(f"the contrast {text!r}", effect.interacting_names, variables, baselines)
    return effect


def _build_effect(variables: Variables, model: Model, text: str, weights: Mapping[Column, float]) -> Effect:
    columns = sorted(weights, key=lambda column: -weights[column])
    if [weights[column] for column in columns] in ([1], [1, -1]):
        return Effect(variables, model, columns[:1], columns[1] if len(columns) > 1 else None)
    return Effect(variables, model, columns[:1], combination=Combination(" ".join(text.split()), weights))


def _describe_meaning(effect: Effect) -> str | None:
    """Return the direction of `effect`, and for a combination the baselines on which it depends."""
    if not effect.combination:
        return describe_direction(effect)
    baselines = {
        component.baseline for column in effect.columns for component in column if component.baseline
    }
    return f"{describe_direction(effect)}, against {' and '.join(sorted(baselines))}"


def describe_direction(effect: Effect) -> str | None:
    """Return the phrase that follows "Up means", or None if `effect` is unsigned."""
    if len(effect.tested) > 1:
        return None
    if effect.combination:
        return f"that {effect.combination.text} is positive{describe_conditions(effect)}"
    if (comparison := effect.comparison) is None:
        minuend, subtrahend = map(format_coefficient, (effect.tested[0], effect.subtracted or ()))
        return f"that {minuend} exceeds {subtrahend}"
    quantities = [f"as {component.name} rises" for component in comparison if component.level is None]
    differences = [
        f"in {component.level} than in {component.baseline}"
        for component in reversed(comparison)
        if component.baseline
    ]
    if len(quantities + differences) <= 1:
        text = " ".join(["higher", *quantities, *differences])
    elif quantities:
        text = " ".join([f"a more positive change {quantities[0]},", *quantities[1:], *differences])
    else:
        difference = _describe_last_difference(comparison)
        text = f"a more positive effect of {difference} {', and '.join(differences[1:])}"
    return text + describe_conditions(effect)


def describe_conditions(effect: Effect) -> str:
    """Return a clause with the levels on which `effect` is conditional; empty if there are none."""
    fixed_levels = [
        (component.name, component.level)
        for component in effect.comparison or ()
        if component.level and not component.baseline
    ]
    fixed_levels += [(name, effect.variables.levels.get(name, ["0"])[0]) for name in effect.interacting_names]
    return (
        ", where " + " and ".join(f"{name} is {level}" for name, level in fixed_levels)
        if fixed_levels
        else ""
    )


def _describe_last_difference(comparison: Iterable[Component]) -> str:
    component = [component for component in comparison if component.baseline][-1]
    return f"{component.level} (against {component.baseline})"


def _is_named(column: Column, name: str) -> bool:
    """Return whether `name` is the coefficient name of `column`, for any order of its variables."""
    orders = permutations(column) if len(column) <= 4 else [column]
    return any(format_coefficient(order) == name for order in orders)
