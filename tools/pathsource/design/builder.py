"""Construction of a design from a contrast and a sample sheet."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from pathsource.core.design import Design
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_count, format_name_list, log
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.assembly import assemble_design
from pathsource.design.causes import DesignCause
from pathsource.design.formula_design import build_formula_design
from pathsource.design.formulas import Formula, format_term, parse_formula
from pathsource.design.model_matrix import Variables
from pathsource.design.model_variables import resolve_header
from pathsource.design.sheet import SampleSheet
from pathsource.design.sheet_columns import (
    filter_numeric_levels,
    find_column,
    is_constant,
    read_cells,
    read_factor,
    read_quantity,
    sort_levels,
)
from pathsource.design.subjects import Units, add_factor, build_units, build_within_units, varies_within
from pathsource.design.tested_effect import select_term_effect
from pathsource.io.tables.cells import format_cell


def build_design(sheet: SampleSheet, contrast: Contrast, notes: NoteCollector) -> tuple[Contrast, Design]:
    """Return `contrast` with its ID and description completed, and the design of its samples.

    `contrast.subject` is a covariate if the term varies within subjects. Otherwise see `find_units`.
    """
    build = _build_two_group_design if contrast.formula is None else build_formula_design
    contrast = _resolve_subject(sheet, contrast)
    contrast, design = build(sheet, _select_samples(sheet, contrast, notes), contrast, notes)
    if contrast.subject is not None:
        design = _block_by_subject(sheet, contrast.subject, design, notes)
    contrast = contrast.with_subset_name()
    direction = f"Up means {contrast.meaning}" if contrast.meaning else "This test has no direction"
    if design.is_target is None:
        log.info("%s, in %s. %s.", contrast.heading, format_count(len(design.samples), "sample"), direction)
    else:
        (reference_count, target_count) = design.sizes
        (reference, target) = design.levels
        log.info(
            "Comparing %s of %r with %s of %r. %s.",
            format_count(target_count, "sample"),
            target,
            reference_count,
            reference,
            direction,
        )
    return contrast, design


def find_units(sheet: SampleSheet, contrast: Contrast, design: Design) -> Units | None:
    """Return the units that the subjects of `contrast` define, or None if the samples are the units."""
    if contrast.subject is None:
        return None
    subjects = read_factor(sheet, find_column(sheet, contrast.subject), design.samples)
    try:
        if contrast.subject in design.factors:
            return build_within_units(design, contrast.subject)
        return build_units(design, subjects) if len(set(subjects)) < len(subjects) else None
    except InputError as error:
        raise InputError(
            f"with the replicates of each {contrast.subject!r} averaged, {error}",
            error.cause,
            **error.details,
        ) from error


def _resolve_subject(sheet: SampleSheet, contrast: Contrast) -> Contrast:
    """Return `contrast` with the header of its subject column, from the option or the formula."""
    headers = set()
    if contrast.subject is not None:
        headers.add(sheet.header[find_column(sheet, contrast.subject, "Correct its name in --subject.")])
    if contrast.formula is not None and (name := parse_formula(contrast.formula).subject):
        headers.add(resolve_header(sheet, name))
    if len(headers) > 1:
        raise UsageError(
            f"--subject and the formula disagree: {format_name_list(sorted(headers))}. Keep one.",
            DesignCause.CONFLICTING_SUBJECTS,
            columns=sorted(headers),
        )
    return replace(contrast, subject=next(iter(headers), None))


def _block_by_subject(sheet: SampleSheet, column: str, design: Design, notes: NoteCollector) -> Design:
    """Return `design` with the subjects in `column` as a factor, if its term varies within them."""
    subjects = read_factor(sheet, find_column(sheet, column), design.samples)
    if not varies_within(design, subjects):
        return design
    subject_count = len(set(subjects))
    notes.add(
        f"The test was within the {format_count(subject_count, 'subject')} in {column!r}, a blocking factor."
    )
    notes.processing.update(subject=column, subject_count=subject_count, subject_model="fixed")
    return add_factor(design, column, subjects)


def _select_samples(sheet: SampleSheet, contrast: Contrast, notes: NoteCollector) -> list[str]:
    samples = sorted(sheet.rows)
    if contrast.subset_column is not None:
        index = find_column(sheet, contrast.subset_column, "Correct its name in --split-by.")
        samples = [sample for sample in samples if sheet.rows[sample][index] == contrast.subset]
    if contrast.exclude_column is None:
        return samples
    index = find_column(sheet, contrast.exclude_column, "Correct exclude_samples_col.")
    cells = {sample: sheet.rows[sample][index] for sample in sorted(sheet.rows)}
    if missing := [value for value in contrast.exclude_values if value not in cells.values()]:
        raise InputError(
            f"{sheet.label}: no sample has the {sheet.header[index]!r} {format_name_list(missing)}, which "
            "is to be excluded. "
            f"That column has {format_name_list(sort_levels(cells.values()), 20)}.",
            DesignCause.UNKNOWN_EXCLUSION_VALUE,
            values=missing,
        )
    excluded = {sample for sample in samples if cells[sample] in contrast.exclude_values}
    if len(excluded) == len(samples):
        raise InputError(
            f"{sheet.label}: exclude_samples_values leaves no sample. Exclude fewer.",
            DesignCause.ALL_SAMPLES_EXCLUDED,
        )
    notes.exclude("sample", excluded, f"the contrast excludes its {sheet.header[index]}")
    return [sample for sample in samples if sample not in excluded]


def _build_two_group_design(
    sheet: SampleSheet, included_samples: Sequence[str], contrast: Contrast, notes: NoteCollector
) -> tuple[Contrast, Design]:
    """Select the samples of two levels, and test `variable` in `~ variable + covariates`."""
    reference = format_cell(contrast.reference)
    target = format_cell(contrast.target)
    if reference and reference == target:
        raise UsageError(
            f"the reference and the target are both {reference!r}. Name two different levels.",
            DesignCause.IDENTICAL_LEVELS,
            level=reference,
        )
    variable = _find_group_column(sheet, contrast.variable, reference)
    groups = dict(
        zip(included_samples, read_cells(sheet, variable, included_samples, (reference, target)), strict=True)
    )
    levels = sort_levels(groups.values())
    suggestion = _suggest_formula(sheet.header[variable], levels)
    target = _resolve_target(f"{sheet.label}: {contrast.variable!r}", levels, reference, target, suggestion)
    samples = [sample for sample in included_samples if groups[sample] in (reference, target)]
    for level in sorted(set(levels) - {reference, target}):
        others = (sample for sample in included_samples if groups[sample] == level)
        notes.exclude("sample", others, f"its {contrast.variable} is {level!r}, which is not compared")
    columns = {
        name: find_column(sheet, name) for name in (*contrast.covariates, *contrast.numeric_covariates)
    }
    if variable in columns.values():
        raise UsageError(
            f"{contrast.variable!r} is what is compared, so it cannot be a covariate too.",
            DesignCause.TESTED_COVARIATE,
            column=contrast.variable,
        )
    covariates = {index for index in columns.values() if sheet.header[index] != contrast.subject}
    if contrast.subset_column is not None:
        covariates = {index for index in covariates if not is_constant(sheet, index, samples)}
    quantities = covariates & {columns[name] for name in contrast.numeric_covariates}
    factors = {
        sheet.header[index]: read_factor(sheet, index, samples) for index in sorted(covariates - quantities)
    }
    numeric = {sheet.header[index]: read_quantity(sheet, index, samples) for index in sorted(quantities)}
    trend = suggestion if filter_numeric_levels(levels) == levels else ""
    name = sheet.header[variable]
    variables = Variables(
        factors | {name: [groups[sample] for sample in samples]},
        numeric,
        {covariate: sort_levels(cells) for covariate, cells in factors.items()} | {name: [reference, target]},
    )
    formula = Formula([(term,) for term in (name, *factors, *numeric)], has_intercept=True)
    effect = select_term_effect(formula, (name,), variables, baselines=[name])
    try:
        design = assemble_design(samples, effect, Design.term)
    except InputError as error:
        raise InputError(f"{sheet.label}: {error}{trend}", error.cause, **error.details) from error
    if trend:
        log.info(
            "Two of %s of %r are compared.%s", format_count(len(levels), "value"), contrast.variable, trend
        )
    return contrast.with_groups(reference, target), design


def _find_group_column(sheet: SampleSheet, name: str, reference: str) -> int:
    matching_headers = [
        header
        for index, header in enumerate(sheet.header)
        if reference and any(row[index] == reference for row in sheet.rows.values())
    ]
    hint = f": {reference!r} is in {format_name_list(matching_headers)}" if matching_headers else ""
    return find_column(sheet, name, f"Name the column of the groups with --variable{hint}.")


def _suggest_formula(variable: str, levels: list[str]) -> str:
    """Return a sentence that suggests a formula for `variable`; empty for fewer than 3 `levels`."""
    if len(levels) < 3:
        return ""
    term = format_term((variable,))
    hypothesis = (
        "a trend across all of them"
        if filter_numeric_levels(levels) == levels
        else "any difference among them"
    )
    arguments = f"--formula {shlex.quote(f'~ {term}')} --term {shlex.quote(variable)}"
    return f" To test {hypothesis}, use {arguments if '`' in arguments else f'`{arguments}`'}."


def _resolve_target(column: str, levels: list[str], reference: str, target: str, suggestion: str) -> str:
    level_list = format_name_list(levels, 20)
    if not reference:
        raise UsageError(
            f"{column} needs a baseline. Give --reference one of {level_list}.{suggestion}",
            DesignCause.REFERENCE_REQUIRED,
            levels=levels,
        )
    for flag, level in (("--reference", reference), ("--target", target)):
        if level and level not in levels:
            raise InputError(
                f"{column} has no level {level!r}. Give {flag} one of {level_list}.",
                DesignCause.UNKNOWN_LEVEL,
                level=level,
                levels=levels,
            )
    other_levels = [level for level in levels if level != reference]
    for level in (reference, target):
        case_variants = [
            other for other in other_levels if other != target and other.casefold() == level.casefold()
        ]
        if case_variants and len(other_levels) > 1 and reference.casefold() != target.casefold():
            raise InputError(
                f"{column} has the levels {level!r} and {case_variants[0]!r}, which differ only in case. "
                "Spell them alike.",
                DesignCause.CASE_VARIANTS,
                level=case_variants[0],
            )
    if not target and len(other_levels) != 1:
        remedy = "Choose with --target among" if other_levels else "A comparison needs two, not only"
        raise InputError(
            f"{column} has {format_count(len(levels), 'level')}. {remedy} {level_list}.{suggestion}",
            DesignCause.TARGET_REQUIRED if other_levels else DesignCause.SINGLE_LEVEL,
            levels=levels,
        )
    return target or other_levels[0]
