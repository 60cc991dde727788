"""Columns of the sample sheet as the variables of a design."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.design.causes import DesignCause
from pathsource.design.sheet import SampleSheet, group_by_casefold
from pathsource.io.tables.cells import MAX_MAGNITUDE, is_missing
from pathsource.io.tables.numbers import is_numeric, read_numbers


def find_column(
    sheet: SampleSheet, name: str, remedy: str = "Correct its name in --covariates or --numeric-covariates."
) -> int:
    if (index := sheet.get_column(name)) is None:
        raise build_missing_column_error(sheet, name, remedy)
    return index


def build_missing_column_error(sheet: SampleSheet, name: str, remedy: str) -> InputError:
    header_list = format_name_list(filter(None, sheet.header), 50)
    return InputError(
        f"{sheet.label} has no column {name!r}. {remedy} Its columns are {header_list}.",
        DesignCause.MISSING_COLUMN,
        column=name,
        header=sheet.header,
    )


def is_constant(sheet: SampleSheet, index: int, samples: Sequence[str]) -> bool:
    """Return whether column `index` has a single value in `samples`."""
    return len({sheet.rows[sample][index] for sample in samples}) == 1


def read_cells(
    sheet: SampleSheet, index: int, samples: Sequence[str], levels: Sequence[str] = ()
) -> list[str]:
    """Return column `index` for `samples`, and reject missing values. `-` and `levels` are not missing."""
    if ambiguous_samples := [sample for sample in samples if (sample, index) in sheet.conflicts]:
        raise InputError(
            f"{sheet.label} lists {format_name_list(ambiguous_samples)} more than once, with different "
            f"values of {sheet.header[index]!r}. Make those rows agree, or keep one row for each sample.",
            DesignCause.DUPLICATE_SAMPLE,
            samples=ambiguous_samples,
        )
    cells = [sheet.rows[sample][index] for sample in samples]
    incomplete_samples = [
        sample
        for sample, cell in zip(samples, cells, strict=True)
        if not cell or (is_missing(cell) and cell != "-" and cell not in levels)
    ]
    if incomplete_samples:
        raise InputError(
            f"{sheet.label} has no {sheet.header[index]!r} for "
            f"{format_count(len(incomplete_samples), 'sample')}: "
            f"{format_name_list(incomplete_samples, 20)}. Fill it in, or remove those rows.",
            DesignCause.MISSING_VALUES,
            column=sheet.header[index],
            samples=incomplete_samples,
        )
    return cells


def read_factor(
    sheet: SampleSheet, index: int, samples: Sequence[str], levels: Sequence[str] = ()
) -> list[str]:
    cells = read_cells(sheet, index, samples, levels)
    if case_variants := max(group_by_casefold(cells).values(), key=len)[1:]:
        raise InputError(
            f"{sheet.label}: "
            f"{sheet.header[index]!r} has the level {case_variants[0]!r} in more than one case. "
            "Spell it one way, or give distinct levels distinct names.",
            DesignCause.CASE_VARIANTS,
            level=case_variants[0],
        )
    return cells


def read_quantity(sheet: SampleSheet, index: int, samples: Sequence[str]) -> Floats:
    def describe_cell(_: int, row: int) -> str:
        return f"{sheet.label}: the numeric covariate {sheet.header[index]!r} of sample {samples[row]!r}"

    values = read_numbers([pa.array(read_cells(sheet, index, samples))], describe_cell, sheet.delimiter)[0]
    if invalid_rows := np.flatnonzero(~(np.abs(values) < MAX_MAGNITUDE)).tolist():
        row = invalid_rows[0]
        raise InputError(
            f"{describe_cell(0, row)} is not a finite number. Correct it, or remove that row.",
            DesignCause.NON_FINITE_VALUE,
            sample=samples[row],
        )
    return values


def filter_numeric_levels(levels: Iterable[str]) -> list[str]:
    """Return the elements of `levels` that parse as numbers."""
    return [level for level in levels if is_numeric(pa.array([level]))]


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Return the distinct `levels` in natural sort order: `day2` before `day10`."""

    def build_sort_key(level: str) -> tuple[list[str | float], str]:
        comparison = re.split(r"([0-9]+(?:[.,][0-9]+)?)", level.casefold())
        return [
            float(part.replace(",", ".")) if index % 2 else part for index, part in enumerate(comparison)
        ], level

    return sorted(set(levels), key=build_sort_key)
