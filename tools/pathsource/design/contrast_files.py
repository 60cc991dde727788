"""The contrasts of nf-core/differentialabundance, as a table or as YAML."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import parse_formula
from pathsource.design.model_matrix import to_syntactic_name
from pathsource.design.sheet import find_duplicates
from pathsource.io.tables.cells import format_cell, is_missing, normalise_header
from pathsource.io.tables.reader import Source, Table, parse_table, read_table_source

_COMPARISON_KEYS = ("variable", "reference", "target")
_LIST_KEYS = ("blocking", "numericcovariates", "levels", "excludesamplesvalues")
_KEYS = ("id", *_COMPARISON_KEYS, *_LIST_KEYS, "formula", "term", "makecontrastsstr", "excludesamplescol")
_MISNAMED_KEY = re.compile("blocks?|blocking.+|covariates?|batch|exclude.*|design|model")
_FORMAT_HELP = "Give a table with the columns id, variable, reference, target and, if needed, blocking."


def read_contrasts(source: Source) -> list[Contrast]:
    """Read the contrasts in `source`, a file or DataFrame. `;` separates the names in a cell."""
    table = read_table_source(source, "the contrasts table", _parse_file)
    keys = [normalise_header(name) for name in table.header]
    if missing := [
        key for key in ("id", *(() if "formula" in keys else _COMPARISON_KEYS)) if key not in keys
    ]:
        raise InputError(
            f"{table.label} has no column {format_name_list(missing)}. {_FORMAT_HELP} "
            f"Its columns are {format_name_list(table.header, 10)}.",
            DesignCause.MISSING_COLUMN,
            column=missing[0],
            header=table.header,
        )
    if duplicates := find_duplicates(key for key in keys if key in _KEYS):
        raise InputError(
            f"{table.label} has more than one column {format_name_list(duplicates)}. Keep one.",
            DesignCause.DUPLICATE_COLUMN,
            column=duplicates[0],
        )
    for name, key in zip(table.header, keys, strict=True):
        if key not in _KEYS and _MISNAMED_KEY.fullmatch(key):
            raise InputError(
                f"{table.label} has a column {name!r}, which would be ignored. Name it blocking, formula, "
                "exclude_samples_col or exclude_samples_values.",
                DesignCause.UNKNOWN_KEY,
                key=name,
            )
    rows = [dict.fromkeys(_KEYS, "") | dict(zip(keys, row, strict=True)) for row in table.get_rows()]
    if not rows:
        raise InputError(
            f"{table.label} lists no contrast. Put a row for each below the header.", DesignCause.NO_CONTRASTS
        )
    if duplicates := find_duplicates(row["id"] for row in rows if row["id"]):
        raise InputError(
            f"{table.label} has the id {format_name_list(duplicates)} more than once. Give each row its own.",
            DesignCause.DUPLICATE_CONTRAST,
            ids=duplicates,
        )
    try:
        return map_contrasts(
            _parse_contrast,
            ((row["id"] or ",".join(map(row.__getitem__, _COMPARISON_KEYS)), row) for row in rows),
        )
    except InputError as error:
        raise InputError(f"{table.label}: {error}", error.cause, **error.details) from error


def map_contrasts[Item, Result](
    build: Callable[[Item], Result], named_items: Iterable[tuple[str | None, Item]]
) -> list[Result]:
    """Apply `build` to each of the (ID, item) pairs in `named_items`.

    Failures are combined into one error, whose `details["errors"]` maps each ID to its error.
    """
    results = []
    ids_by_message = dict[str, list[str]]()
    errors = {}
    for name, item in named_items:
        try:
            results.append(build(item))
        except InputError as error:
            if name is None:
                raise
            ids_by_message.setdefault(str(error), []).append(name)
            errors[name] = error
    if ids_by_message:
        raise InputError(
            " Also, ".join(
                f"contrast {format_name_list(ids, 20)}: {message}" for message, ids in ids_by_message.items()
            ),
            DesignCause.INVALID_CONTRASTS,
            errors=errors,
        )
    return results


def _parse_contrast(cells: Mapping[str, str]) -> Contrast:
    specified = {key: cells[key] for key in _KEYS if not is_missing(cells[key])}
    names = {
        key: tuple(filter(None, map(str.strip, specified.get(key, "").split(";")))) for key in _LIST_KEYS
    }
    if ("excludesamplescol" in specified) != ("excludesamplesvalues" in specified):
        raise InputError(
            "it excludes samples by only one of exclude_samples_col and _values. Give both.",
            DesignCause.INCOMPLETE_EXCLUSION,
        )
    contrast = Contrast(
        id=cells["id"],
        covariates=names["blocking"],
        numeric_covariates=names["numericcovariates"],
        exclude_column=specified.get("excludesamplescol"),
        exclude_values=names["excludesamplesvalues"],
    )
    tests = [key for key in ("term", "makecontrastsstr") if key in specified]
    if empty_keys := [key for key in ("id", *(() if tests else _COMPARISON_KEYS)) if not cells[key]]:
        other = ", nor a make_contrasts_str or term" if "formula" in specified else ""
        raise InputError(
            f"it has no {' or '.join(empty_keys)}{other}. Fill it in.",
            DesignCause.INCOMPLETE_CONTRAST,
            keys=empty_keys,
        )
    variable, reference, target = (cells[key] for key in _COMPARISON_KEYS)
    if not tests and reference == target:
        raise InputError(
            "it compares a level with itself. Name two different levels.",
            DesignCause.IDENTICAL_LEVELS,
            level=reference,
        )
    if "formula" not in specified and not tests:
        return replace(contrast, variable=variable, reference=reference, target=target)
    if "formula" not in specified or len(tests) > 1:
        raise InputError(
            "it needs a formula, and either make_contrasts_str or term.", DesignCause.FORMULA_REQUIRED
        )
    formula = parse_formula(specified["formula"], "the formula")
    contrast = replace(contrast, formula=specified["formula"], levels=names["levels"])
    if tests:
        return replace(contrast, term=specified.get("term"), coefficient=specified.get("makecontrastsstr"))
    compared = (target,) if formula.has_intercept else (target, reference)
    return replace(
        contrast,
        coefficient=" - ".join(to_syntactic_name(variable + level) for level in compared),
        covariates=(*contrast.covariates, variable),
        levels=(*contrast.levels, f"{variable}={reference}"),
    )


def _parse_file(data: bytes, label: str) -> Table:
    if not re.search(rb"""^[\s{]*["']?contrasts["']?[ \t]*:""", data, re.MULTILINE):
        return parse_table(data, label)
    import yaml

    try:
        document = yaml.load(data, yaml.BaseLoader)  # only text, lists and dicts: `no` stays a level
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"{label} is not valid YAML: {' '.join(str(error).split())}.", DesignCause.YAML_SYNTAX
        ) from error
    entries = document.get("contrasts") if isinstance(document, dict) else None
    if not (entries and isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise InputError(
            f"{label} lists no contrast. Under 'contrasts:', begin each with '- id:'.",
            DesignCause.NO_CONTRASTS,
        )
    named_items = (
        (_parse_scalar(entry.get("id", "")) or f"number {index}", entry)
        for index, entry in enumerate(entries, 1)
    )
    try:
        rows = map_contrasts(_flatten_entry, named_items)
    except InputError as error:
        raise InputError(f"{label}: {error}", error.cause, **error.details) from error
    return Table(label, list(_KEYS), [pa.array([row.get(key, "") for row in rows]) for key in _KEYS])


def _flatten_entry(entry: Mapping[str, Any]) -> dict[str, str]:
    """Convert a YAML `entry` to a row of the contrasts table."""
    cells: dict[str, str] = {}
    for name, value in entry.items():
        key = {"blockingfactors": "blocking"}.get(normalise_header(name), normalise_header(name))
        if key == "comparison":
            if not (isinstance(value, list) and len(value) == len(_COMPARISON_KEYS)):
                raise InputError(
                    "its comparison must be a list of three: variable, reference and target.",
                    DesignCause.INVALID_COMPARISON,
                )
            cells |= zip(_COMPARISON_KEYS, map(_parse_scalar, value), strict=True)
        elif key in _KEYS:
            cells[key] = (
                ";".join(map(_parse_scalar, value))
                if key in _LIST_KEYS and isinstance(value, list)
                else _parse_scalar(value)
            )
        else:
            raise InputError(
                f"its key {name!r} is not covered. Remove it, or correct its name.",
                DesignCause.UNKNOWN_KEY,
                key=name,
            )
    return cells


def _parse_scalar(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(
            "a list or mapping stands where text belongs. Put the text in quotes.",
            DesignCause.NON_SCALAR_VALUE,
        )
    return format_cell(value)
