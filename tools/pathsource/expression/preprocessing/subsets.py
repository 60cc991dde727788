"""The subsets of --split-by, within which samples are comparable, and the sample checks within each."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pathsource.core.arrays import Floats, Ints, group_rows
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.sheet import SampleSheet
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.readers.matrix import Matrix
from pathsource.io.tables.reader import Table

FAILED_CHECK = "failed_check"  # the `code` of a sample that failed a check within its subset

type Subset = Ints | slice  # indices of samples; a slice selects all without a copy
type SampleCheck = Callable[[Floats, Sequence[str]], object]  # takes values and samples; raises InputError


def split_samples(samples: Sequence[str], sheet: SampleSheet | None, split_by: str | None) -> list[Subset]:
    """Return the indices of the `samples` with each value of column `split_by`, or all as one subset."""
    if split_by is None:
        return [slice(None)]
    return [np.array(indices) for indices in group_samples(samples, sheet, split_by).values()]


def group_samples(samples: Sequence[str], sheet: SampleSheet | None, split_by: str) -> dict[str, list[int]]:
    """Return the indices of `samples` by their value in column `split_by` of `sheet`."""
    if sheet is None:
        raise UsageError(
            "--split-by names a column of the sample sheet. Give --samples.",
            ExpressionCause.SAMPLE_SHEET_REQUIRED,
        )
    if (column := sheet.get_column(split_by)) is None:
        raise InputError(
            f"{sheet.label} has no column {split_by!r}. Give --split-by one of its columns: "
            f"{format_name_list(sheet.header)}.",
            ExpressionCause.UNKNOWN_SPLIT_COLUMN,
            column=split_by,
        )
    return group_rows((sheet.rows[sample][column], index) for index, sample in enumerate(samples))


def apply_sample_check(
    matrix: Matrix, check: SampleCheck, split_by: str | None, notes: NoteCollector
) -> Matrix:
    """Run `check` on all samples or, with `split_by`, on each subset, and exclude the samples that fail.

    With `split_by`, the error of `check` is raised only if no sample remains.
    """
    if split_by is None:
        check(matrix.values, matrix.samples)
        return matrix
    samples = np.array(matrix.samples, dtype=object)
    is_retained = np.ones(len(samples), dtype=bool)
    for subset in split_samples(matrix.samples, matrix.sheet, split_by):
        indices = np.arange(len(samples))[subset]
        while len(indices := indices[is_retained[indices]]):
            try:
                check(matrix.values[indices], list(samples[indices]))
                break
            except InputError as error:
                failed = _get_failed_samples(error) or list(samples[indices])
                is_retained &= ~np.isin(samples, failed)
                if not is_retained.any():
                    raise
                reason = f"failed a sample check: {str(error.cause).replace('_', ' ')}"
                notes.exclude("sample", failed, reason, logging.DEBUG, code=FAILED_CHECK)
                notes.processing["failed_samples"] = [*notes.processing.get("failed_samples", ()), *failed]
                notes.add_caution(
                    f"Left out within {split_by!r} ({reason}): {format_name_list(failed)}. "
                    "--keep-samples overrules a check."
                )
    return matrix if is_retained.all() else _select_samples(matrix, is_retained)


def drop_sheet_rows(sheet: Table, excluded: Collection[str], samples: Collection[str]) -> Table:
    """Return `sheet` without the rows of `excluded`, in the column that best matches them and `samples`."""
    names = {*excluded, *samples}
    cells = max(map(sheet.get_text, range(len(sheet.header))), key=lambda cells: len(names & set(cells)))
    is_retained = [cell not in excluded for cell in cells]
    return replace(sheet, columns=[column.filter(is_retained) for column in sheet.columns])


def _get_failed_samples(error: InputError) -> list[str]:
    details = error.details
    if "pairs" in details:
        return sorted({sample for pair in details["pairs"] for sample in pair})
    return [details["sample"]] if "sample" in details else list(details.get("samples", ()))


def _select_samples(matrix: Matrix, is_retained: np.ndarray) -> Matrix:
    samples = list(compress(matrix.samples, is_retained))
    sheet = matrix.sheet and replace(matrix.sheet, rows={name: matrix.sheet.rows[name] for name in samples})
    return replace(
        matrix,
        samples=samples,
        values=matrix.values[is_retained],
        sheet=sheet,
        file_order=list(filter(set(samples).__contains__, matrix.file_order)),
    )
