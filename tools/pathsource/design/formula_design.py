"""Construction of the design that tests one effect of a formula."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from pathsource.core.design import Design
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.assembly import assemble_design
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import Formula, Term, format_term, parse_formula
from pathsource.design.linear_contrasts import parse_linear_contrast
from pathsource.design.model_matrix import Variables, format_coefficient, has_factor
from pathsource.design.model_variables import (
    parse_baselines,
    read_variables,
    reject_numbered_subjects,
    resolve_header,
    resolve_headers,
)
from pathsource.design.sheet import SampleSheet
from pathsource.design.sheet_columns import find_column, is_constant
from pathsource.design.subjects import is_nested
from pathsource.design.tested_effect import (
    Effect,
    describe_conditions,
    describe_direction,
    select_coefficient_effect,
    select_term_effect,
)


def build_formula_design(
    sheet: SampleSheet, samples: Sequence[str], contrast: Contrast, notes: NoteCollector
) -> tuple[Contrast, Design]:
    """Return `contrast` with its ID and description completed, and the design of `samples`."""
    formula = _resolve_formula(sheet, contrast)
    if contrast.term is not None and _is_linear_contrast(sheet, contrast.term):
        contrast = replace(contrast, term=None, coefficient=contrast.term)
    term = () if contrast.coefficient else _find_tested_term(sheet, formula, contrast.term)
    if term != (contrast.subject,):  # `build_design` adds the subject where it is estimable
        formula = formula._replace(terms=[other for other in formula.terms if other != (contrast.subject,)])
    if contrast.subset_column is not None:
        formula = _drop_constant_columns(sheet, samples, formula, term)
    names = dict.fromkeys(name for term in formula.terms for name in term)
    variables = read_variables(sheet, samples, names, contrast)
    baselines = parse_baselines(sheet, contrast.levels)
    if contrast.coefficient:
        effect = select_coefficient_effect(formula, contrast.coefficient, variables, baselines)
        if contrast.subset_column is not None:
            _check_subset_baselines(sheet, effect, contrast.coefficient, baselines)
    else:
        effect = select_term_effect(_add_nested_main_effects(formula, variables), term, variables, baselines)
    reject_numbered_subjects(sheet, variables, effect.names, contrast)
    has_intercept = formula.has_intercept or (
        has_factor(formula, variables) and (not contrast.coefficient or _has_baselines(effect))
    )
    design = assemble_design(samples, effect, ":".join(effect.names), has_intercept=has_intercept)
    notes.add(f"In the model, {'; '.join(_describe_variable(name, effect) for name in names)}.")
    return _describe_contrast(contrast, effect, design), design


def _resolve_formula(sheet: SampleSheet, contrast: Contrast) -> Formula:
    """Parse `contrast.formula`, resolve its names in `sheet` and append the covariates that it omits."""
    parsed = parse_formula(str(contrast.formula))
    terms = [tuple(dict.fromkeys(resolve_header(sheet, name) for name in term)) for term in parsed.terms]
    used = {name for term in terms for name in term}
    covariates = resolve_headers(sheet, (*contrast.covariates, *contrast.numeric_covariates))
    terms += [(name,) for name in covariates if name not in used]
    return parsed._replace(terms=sorted({frozenset(term): term for term in terms}.values(), key=len))


def _drop_constant_columns(
    sheet: SampleSheet, samples: Sequence[str], formula: Formula, tested: Term
) -> Formula:
    """Remove from each term of `formula` the columns that are constant in `samples` and not in `tested`."""
    terms = [
        tuple(
            name
            for name in term
            if name in tested or not is_constant(sheet, find_column(sheet, name), samples)
        )
        for term in formula.terms
    ]
    distinct = {frozenset(term): term for term in (*terms, tested) if term}
    return formula._replace(terms=sorted(distinct.values(), key=len))


def _has_baselines(effect: Effect) -> bool:
    """Return whether every factor that is a main effect omits its baseline, as with an intercept."""
    return all(
        column[0].baseline or column[0].level is None
        for term, columns in effect.model.items()
        if len(term) == 1
        for column in columns
    )


def _check_subset_baselines(
    sheet: SampleSheet, effect: Effect, text: str, baselines: Collection[str]
) -> None:
    """Raise if a subset lacks the implicit baseline of a coefficient, which would change its meaning."""
    named = {*baselines, *parse_linear_contrast(text)}
    for name, _, baseline in (component for column in effect.columns for component in column):
        if baseline and named.isdisjoint((name, baseline)):
            index = find_column(sheet, name)
            expected = min(filter(None, (row[index] for row in sheet.rows.values())), key=str.casefold)
            if expected not in effect.variables.levels[name]:
                raise InputError(
                    f"no sample has the {name!r} {expected!r}, the baseline of the contrast {text!r}.",
                    DesignCause.UNKNOWN_LEVEL,
                    level=expected,
                    levels=list(effect.variables.levels[name]),
                )


def _add_nested_main_effects(formula: Formula, variables: Variables) -> Formula:
    """Add the main effects that a factor of `formula` absorbs, as `patient` does that of `arm`.

    The model's span is the same, but `arm:time` then has only its estimable columns.
    """
    factors = [
        variables.factors[term[0]]
        for term in formula.terms
        if len(term) == 1 and term[0] in variables.factors
    ]
    absorbed = [
        (name,)
        for name, labels in variables.factors.items()
        if (name,) not in formula.terms and any(is_nested(factor, labels) for factor in factors)
    ]
    return formula._replace(terms=sorted([*formula.terms, *absorbed], key=len))


def _is_linear_contrast(sheet: SampleSheet, text: str) -> bool:
    """Return whether the `--term` `text` is arithmetic on names that are not columns of `sheet`."""
    if text in sheet.header or not re.search(r"[-+*/]", re.sub(r"`[^`]*`", "", text)):
        return False
    return all(
        sheet.get_column(name) is None for name in re.findall(r"[^-+*/()`\s]+", text) if not name.isdecimal()
    )


def _find_tested_term(sheet: SampleSheet, formula: Formula, text: str | None) -> Term:
    term_list = format_name_list(map(format_term, formula.terms), 20)
    if text is None:
        if len(formula.terms) > 1:
            raise UsageError(
                f"name the term to test with --term: the formula has {term_list}.",
                DesignCause.TERM_REQUIRED,
                terms=formula.terms,
            )
        return formula.terms[0]
    parsed = [(text,)] if text in sheet.header else parse_formula(text, "--term").terms
    requested = [{resolve_header(sheet, name) for name in term} for term in parsed]
    for term in formula.terms:
        if requested == [set(term)]:
            return term
    raise UsageError(
        f"--term {text!r} is not one of the formula's terms, which are {term_list}.",
        DesignCause.UNKNOWN_TERM,
        term=text,
    )


def _describe_variable(name: str, effect: Effect) -> str:
    if name in effect.variables.quantities:
        return f"{name!r} was taken as a quantity"
    return f"{name!r} was taken as a factor of {format_count(len(effect.variables.levels[name]), 'level')}"


def _describe_contrast(contrast: Contrast, effect: Effect, design: Design) -> Contrast:
    name = " and ".join(effect.names)
    comparison = effect.comparison
    quantities = [variable for variable in effect.names if variable in effect.variables.quantities]
    varied = [
        component
        for component in comparison or effect.tested[0]
        if component.baseline or component.level is None
    ]
    contrast = replace(contrast, variable=design.term, meaning=describe_direction(effect))
    if design.is_target is not None and not quantities:
        return contrast.with_groups(*design.levels)
    if effect.combination:
        kind = "factor" if len(effect.names) == 1 and not quantities else "interaction"
        heading = f"Contrast {effect.combination.text}"
    elif effect.subtracted and not comparison:
        kind = "interaction"
        heading = " less ".join(map(format_coefficient, (effect.tested[0], effect.subtracted)))
    elif len(varied) > 1 or (len(effect.names) > 1 and not comparison):
        kind = "interaction"
        heading = f"Interaction of {name}"
    elif quantities:
        kind = "quantity"
        heading = f"Trend with {quantities[0]}"
    elif varied and comparison:
        kind = "factor"
        heading = f"{varied[0].level} compared with {varied[0].baseline}"
    else:
        kind = "factor"
        heading = f"Differences among the levels of {name}"
    return replace(
        contrast,
        id=contrast.id or "_by_".join(effect.names),
        kind=kind,
        heading=heading + describe_conditions(effect),
        unit=f"per unit of {' and '.join(quantities)}"
        if quantities and contrast.meaning and not effect.combination
        else "",
    )
