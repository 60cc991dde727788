"""Classification of a formula's columns as factors or numeric variables, and their baseline levels."""

import shlex
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_name_list
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.model_matrix import Variables, to_syntactic_name
from pathsource.design.sheet import SampleSheet
from pathsource.design.sheet_columns import (
    build_missing_column_error,
    filter_numeric_levels,
    find_column,
    read_factor,
    read_quantity,
    sort_levels,
)
from pathsource.io.tables.cells import format_cell


def resolve_header(sheet: SampleSheet, name: str) -> str:
    """Return the header in `sheet` that equals `name`, or else matches it up to case and R's renaming."""
    matches = [header for header in sheet.header if header == name]
    matches = matches or [header for header in sheet.header if name.casefold() in _list_spellings(header)]
    if not matches:
        raise build_missing_column_error(
            sheet, name, "--formula holds only column names; one with spaces goes in backticks."
        )
    return sheet.header[find_column(sheet, matches[0])]


def parse_baselines(sheet: SampleSheet, levels: Iterable[str]) -> dict[str, str]:
    """Return the baseline level of each column, from the `COLUMN=LEVEL` pairs in `levels`."""
    baselines: dict[str, str] = {}
    for name, separator, level in (pair.partition("=") for pair in levels):
        if not (separator and name and level):
            raise UsageError(
                f"--levels takes pairs such as genotype=WT, not {name + separator + level!r}.",
                DesignCause.LEVELS_SYNTAX,
                value=name + separator + level,
            )
        header = sheet.header[find_column(sheet, name, "Correct its name in --levels.")]
        if baselines.setdefault(header, format_cell(level)) != format_cell(level):
            raise UsageError(
                f"--levels gives {header!r} more than one baseline. Keep one.",
                DesignCause.CONFLICTING_BASELINES,
                column=header,
            )
    return baselines


def read_variables(
    sheet: SampleSheet, samples: Sequence[str], names: Iterable[str], contrast: Contrast
) -> Variables:
    """Read the columns `names` for `samples`. Numbers are numeric unless in `contrast.covariates`."""
    numeric = resolve_headers(sheet, contrast.numeric_covariates)
    categorical = resolve_headers(sheet, contrast.covariates)
    baselines = parse_baselines(sheet, contrast.levels)
    factors = {}
    quantities = {}
    levels = {}
    for name in names:
        index = find_column(sheet, name)
        baseline = baselines.get(name)
        cells = read_factor(sheet, index, samples, [baseline] if baseline else ())
        distinct = sort_levels(cells)
        if name in numeric:
            numbers = distinct
        else:
            numbers = [] if name in categorical else filter_numeric_levels(distinct)
        if len(numbers) == len(distinct):
            quantities[name] = read_quantity(sheet, index, samples)
        elif 2 * len(numbers) > len(distinct):
            raise InputError(
                f"{sheet.label}: {name!r} has {format_name_list(sorted(set(distinct) - set(numbers)))} "
                "among numbers. "
                f"Correct that or, if they are categories, add `--covariates {shlex.quote(name)}`.",
                DesignCause.MIXED_COLUMN,
                column=name,
                values=sorted(set(distinct) - set(numbers)),
            )
        elif baseline not in (None, *distinct):
            level_list = format_name_list(distinct, 20)
            raise InputError(
                f"{sheet.label}: {name!r} has no level {baseline!r}. Give --levels one of {level_list}.",
                DesignCause.UNKNOWN_LEVEL,
                level=baseline,
                levels=distinct,
            )
        else:
            factors[name] = cells
            levels[name] = sorted(distinct, key=lambda level: level != baseline)
        if baseline and name in quantities:
            raise UsageError(
                f"{name!r} holds numbers, and a quantity has no baseline. Take it out of --levels or, "
                f"to make its values categories, add `--covariates {shlex.quote(name)}`.",
                DesignCause.NUMERIC_BASELINE,
                column=name,
            )
    return Variables(factors, quantities, levels)


def reject_numbered_subjects(
    sheet: SampleSheet, variables: Variables, tested: Collection[str], contrast: Contrast
) -> None:
    """Reject undeclared covariates of repeated integers: subject IDs read as numbers lose pairing."""
    declared_numeric = {*tested, *resolve_headers(sheet, contrast.numeric_covariates)}
    for name, values in variables.quantities.items():
        if (
            name not in declared_numeric
            and (values == np.rint(values)).all()
            and len(set(values)) < len(values)
        ):
            raise InputError(
                f"{name!r} holds repeated whole numbers. Add `--covariates {shlex.quote(name)}` if they "
                f"label subjects or batches, or `--numeric-covariates {shlex.quote(name)}` for a quantity.",
                DesignCause.AMBIGUOUS_INTEGERS,
                column=name,
            )


def resolve_headers(sheet: SampleSheet, names: Iterable[str]) -> list[str]:
    return [sheet.header[find_column(sheet, name)] for name in names]


def _list_spellings(header: str) -> set[str]:
    return {header.casefold(), to_syntactic_name(header).casefold()}
