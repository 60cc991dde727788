"""Selection of contrasts from the options."""

from collections.abc import Sequence
from dataclasses import replace

from pathsource.core.declaration import format_flag
from pathsource.core.errors import UsageError
from pathsource.core.messages import format_name_list
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.contrast_files import read_contrasts
from pathsource.design.formulas import parse_formula
from pathsource.design.options import ContrastOptions
from pathsource.design.sheet import SampleSheet
from pathsource.design.sheet_columns import find_column, read_factor, sort_levels


def select_contrasts(options: ContrastOptions) -> list[Contrast]:
    """Return the contrasts that `options` specify. Covariates and baselines apply to all of them."""
    if options.contrasts is not None:
        _reject_conflicts("contrasts", ("reference", "target", "variable", "formula", "term"), options)
        contrasts = read_contrasts(options.contrasts)
        if not (rows := [row for row in contrasts if options.contrast_id in (None, row.id)]):
            ids = format_name_list((str(row.id) for row in contrasts), 20)
            raise UsageError(
                f"--contrasts has no contrast {options.contrast_id!r}, only {ids}.",
                DesignCause.UNKNOWN_CONTRAST,
                id=options.contrast_id,
            )
    elif options.formula is not None:
        _reject_conflicts("formula", ("reference", "target", "variable"), options)
        parse_formula(options.formula)  # report syntax errors before the matrix is read
        rows = [Contrast(formula=options.formula, term=options.term, id=options.contrast_id)]
    elif options.term is not None or options.levels:
        raise UsageError(
            "--term and --levels describe a model. Give it with --formula.", DesignCause.FORMULA_REQUIRED
        )
    elif options.reference is None and options.variable is None:
        raise UsageError(
            "name the baseline group with --reference, or give --formula or --contrasts.",
            DesignCause.REFERENCE_REQUIRED,
        )
    else:
        variable = options.variable or Contrast.variable
        name = options.contrast_id
        rows = [Contrast(reference=options.reference, target=options.target, variable=variable, id=name)]
    return [_apply_shared_options(row, options) for row in rows]


def expand_contrasts(contrasts: Sequence[Contrast], sheet: SampleSheet, column: str) -> list[Contrast]:
    """Return each of `contrasts` for each value of `column`. `build_design` appends the value to the ID."""
    index = find_column(sheet, column, "Correct its name in --split-by.")
    subsets = sort_levels(read_factor(sheet, index, sorted(sheet.rows)))
    return [
        replace(contrast, subset_column=sheet.header[index], subset=subset)
        for contrast in contrasts
        for subset in subsets
    ]


def _reject_conflicts(option: str, conflicting: Sequence[str], options: ContrastOptions) -> None:
    for name in conflicting:
        if getattr(options, name) is not None:
            raise UsageError(
                f"{format_flag(option)} replaces {format_flag(name)}. Give only one.",
                DesignCause.CONFLICTING_OPTIONS,
                options=(option, name),
            )


def _apply_shared_options(row: Contrast, options: ContrastOptions) -> Contrast:
    numeric = dict.fromkeys([*row.numeric_covariates, *options.numeric_covariates])
    factors = dict.fromkeys(name for name in (*row.covariates, *options.covariates) if name not in numeric)
    levels = (*row.levels, *options.levels) if row.formula else ()
    return replace(
        row,
        covariates=tuple(factors),
        numeric_covariates=tuple(numeric),
        levels=levels,
        subject=options.subject,
        ignore_columns=options.ignore_columns,
    )
