"""Conversion of AnnData to a matrix and a sample sheet, with optional pseudobulk aggregation."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.sheet import (
    build_embedded_sheet,
    list_candidate_names,
    match_sheet,
    respell_sample_names,
)
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.h5ad import AnnDataParts, Layer, open_anndata
from pathsource.expression.readers.id_columns import find_id_column
from pathsource.expression.readers.matrix import Matrix, attach_annotations, build_matrix
from pathsource.expression.readers.single_cells import MIN_CELL_COUNT, reject_single_cells
from pathsource.io.tables.cells import check_table_size, format_cell, normalise_header
from pathsource.io.tables.reader import Table, read_table_source

_SOURCE_COLUMN = "source_sample"  # in the sheet, the sample that several sums come from


class _NotCountsError(Exception):
    pass


def read_anndata(source: Any, options: MatrixOptions, sheet: Table | None, notes: NoteCollector) -> Matrix:
    """Read the layer that `options` selects. If `sheet` is None, obs is the sample sheet."""
    label = str(source) if isinstance(source, Path) else "the AnnData object"
    with open_anndata(source) as data:
        name = options.layer or "X"
        if name not in data.layers:
            raise InputError(
                f"{label} has no layer {name!r}. {_describe_layers(data)}",
                ExpressionCause.UNKNOWN_LAYER,
                layer=name,
                available=list(data.layers),
            )
        layer = data.layers[name]
        is_selected = _select_observations(data.obs, options.subset, label, notes)
        if options.pseudobulk:
            columns = list(options.pseudobulk)
            # Any other column is left to the sheet.
            is_split = options.split_by not in (None, *columns) and (
                not sheet or options.split_by in data.obs
            )
            if options.split_by and is_split:
                columns.append(options.split_by)
            codes, obs, keys = _group_cells_by_sample(data.obs, is_selected, columns, label, notes)
            codes, is_kept = _drop_small_sums(codes, keys, options, label, notes)
            sheet = sheet and _expand_sheet(sheet, keys, is_kept, is_split, label, notes)
            obs = obs[is_kept]
        else:
            obs = data.obs[is_selected]
            codes = np.where(is_selected, is_selected.cumsum() - 1, -1)
            for other_layer in data.layers.values():
                reject_single_cells(
                    label,
                    _get_observation_names(obs),
                    _to_dense(other_layer.values[: 2 * MIN_CELL_COUNT, :5000]),
                    obs,
                )
        check_table_size(len(layer.var), len(obs), label)
        try:
            values = _sum_by_sample(layer, codes, len(obs), require_counts=bool(options.pseudobulk))
        except _NotCountsError:
            raise InputError(
                f"{label}: only raw counts can be summed, and {name} holds none. {_describe_layers(data)}",
                ExpressionCause.LAYER_NOT_COUNTS,
                layer=name,
                count_layers=_list_count_layers(data),
            ) from None
    names = _get_observation_names(obs)
    var = read_table_source(layer.var, label)
    obs_table = read_table_source(_rename_sample_column(obs).set_axis(names), label)
    obs_sheet = build_embedded_sheet([["sample", *obs_table.header[1:]], *obs_table.get_rows()], label)
    id_column = find_id_column(var, range(len(var.header)), options.id_map is not None)
    matrix = build_matrix(label, var.get_text(id_column), names, values, sheet or obs_sheet, notes)
    return replace(
        attach_annotations(
            matrix, var.select_columns([index for index in range(1, len(var.header)) if index != id_column])
        ),
        checksum=hashlib.sha256(
            repr((var.checksum, names)).encode() + hashlib.sha256(values.data).digest()
        ).hexdigest(),
        is_counts=bool(options.pseudobulk),
    )


def _get_observation_names(obs: pd.DataFrame) -> list[str]:
    """Return the index of `obs` or, if that is numeric, a column `sample` of distinct names."""
    names = [*map(format_cell, obs.index)]
    if "sample" in obs and obs["sample"].is_unique and all(map(str.isdecimal, names)):
        return [*map(format_cell, obs["sample"])]
    return names


def _rename_sample_column(obs: pd.DataFrame) -> pd.DataFrame:
    """Return `obs` without the header `sample`, which the sheet reserves for its IDs."""
    is_shared = "sample" in obs and not obs["sample"].is_unique and _SOURCE_COLUMN not in obs
    if is_shared:
        return obs.rename(columns={"sample": _SOURCE_COLUMN})
    return obs.drop(columns="sample", errors="ignore")


def _get_text_column(obs: pd.DataFrame, name: str, label: str) -> pd.Series:
    if name not in obs:
        raise InputError(
            f"{label} has no column {name!r} in obs. "
            f"Name one of {format_name_list(map(str, obs.columns), 20)}.",
            ExpressionCause.UNKNOWN_OBS_COLUMN,
            column=name,
            available=list(obs.columns),
        )
    codes, levels = pd.factorize(obs[name])
    return pd.Series(np.array([*map(format_cell, levels), ""], dtype=object)[codes], dtype=object)


def _select_observations(
    obs: pd.DataFrame, conditions: Sequence[str], label: str, notes: NoteCollector
) -> Bools:
    """Return the mask of rows that meet `conditions`. Use OR within a column and AND between columns."""
    values_by_condition: dict[tuple[str, bool], list[str]] = {}
    for condition in conditions:
        name, separator, value = condition.partition("=")
        if not separator:
            raise UsageError(
                f"--subset takes COLUMN=VALUE or COLUMN!=VALUE, not {condition!r}.",
                ExpressionCause.INVALID_SUBSET,
                condition=condition,
            )
        values_by_condition.setdefault((name.removesuffix("!").strip(), name.endswith("!")), []).append(
            value.strip()
        )
    is_selected = np.ones(len(obs), dtype=bool)
    for (name, is_negated), values in values_by_condition.items():
        cells = _get_text_column(obs, name, label)
        if absent := sorted(set(values) - set(cells)):
            raise InputError(
                f"{label}: {name!r} has no value {format_name_list(absent)}. "
                f"Give --subset one of {format_name_list(sorted(set(cells)), 20)}.",
                ExpressionCause.UNKNOWN_OBS_VALUE,
                values=absent,
                available=sorted(set(cells)),
            )
        is_selected &= cells.isin(values).to_numpy() != is_negated
    if not is_selected.any():
        raise InputError(
            f"{label} has no observation{' that meets all of --subset' if conditions else ''}.",
            ExpressionCause.NO_OBSERVATIONS,
        )
    if conditions:
        notes.add(
            f"Kept {is_selected.sum():,} of {len(obs):,} observations: {', '.join(sorted(conditions))}."
        )
    return is_selected


def _group_cells_by_sample(
    obs: pd.DataFrame, is_selected: Bools, columns: Sequence[str], label: str, notes: NoteCollector
) -> tuple[Ints, pd.DataFrame, pd.DataFrame]:
    """Return each cell's sample index (-1 if excluded), and two tables with a row for each sample.

    They are the columns of `obs` that are constant within samples, and `columns` as text.
    """
    keys = pd.DataFrame({name: _get_text_column(obs, name, label) for name in columns})
    is_included = is_selected & (keys != "").all(axis=1).to_numpy()
    if unlabelled_count := int((is_selected & ~is_included).sum()):
        notes.add(
            f"Left out {format_count(unlabelled_count, 'cell')} "
            f"without a value of {format_name_list(columns)}."
        )
    if not is_included.any():
        raise InputError(
            f"{label} has no cell with a value of {format_name_list(columns)}. Change --pseudobulk.",
            ExpressionCause.NO_OBSERVATIONS,
        )
    included_codes, samples = pd.MultiIndex.from_frame(keys[is_included]).factorize(sort=True)
    codes = np.full(len(obs), -1)
    codes[is_included] = included_codes
    cells = obs[is_included]
    is_constant = (cells.groupby(included_codes).nunique(dropna=False) == 1).all()
    if varying := list(map(str, cells.loc[:, ~is_constant].select_dtypes(exclude="number"))):
        notes.add(
            f"Not in the sheet, as they differ among a sample's cells: {format_name_list(varying, 10)}. "
            "To keep one, name it in --pseudobulk, --split-by or --subset."
        )
    first_cells = cells.iloc[np.unique(included_codes, return_index=True)[1]]
    names = ["_".join(key) for key in samples]
    sample_keys = pd.DataFrame(list(samples), names, list(keys.columns))
    return codes, first_cells.loc[:, is_constant].set_axis(names), sample_keys


def _drop_small_sums(
    codes: Ints, keys: pd.DataFrame, options: MatrixOptions, label: str, notes: NoteCollector
) -> tuple[Ints, Bools]:
    """Return `codes` renumbered without the samples below `options.min_cells`, and the mask of the rest."""
    cell_counts = np.bincount(codes[codes >= 0])
    is_kept = cell_counts >= options.min_cells
    if not is_kept.any():
        raise InputError(
            f"{label}: every sum has fewer than {options.min_cells:,} cells. Name the column of samples in "
            f"--pseudobulk, or lower --min-cells. The largest sum has {cell_counts.max():,}.",
            ReaderCause.TOO_FEW_CELLS,
            max_cell_count=int(cell_counts.max()),
        )
    kept_counts = cell_counts[is_kept]
    notes.processing["cell_count"] = int(kept_counts.sum())
    notes.add(
        f"Summed the counts of {format_count(int(kept_counts.sum()), 'cell')} "
        f"into {format_count(len(kept_counts), 'sample')} by {format_name_list(keys.columns)}, "
        f"with {kept_counts.min():,} to {kept_counts.max():,} cells each."
    )
    reason = f"fewer than {options.min_cells:,} cells"
    notes.exclude("sample", keys.index[~is_kept], reason, logging.WARNING)
    if options.split_by in keys:
        subsets = keys[options.split_by]
        notes.processing["split_values"] = sorted(set(subsets))
        notes.processing["empty_subsets"] = dict.fromkeys(
            sorted(set(subsets) - set(subsets[is_kept])), f"every sample has {reason}"
        )
    new_codes = np.where(is_kept, is_kept.cumsum() - 1, -1)
    return np.where(codes >= 0, new_codes[codes], -1), is_kept


def _expand_sheet(
    sheet: Table, keys: pd.DataFrame, is_kept: Bools, is_split: bool, label: str, notes: NoteCollector
) -> Table | None:
    """Return the user's `sheet` with a row for each kept sum.

    If `is_split`, the last of `keys` is the subset, and `sheet` may name the samples without it.
    """
    if is_kept.all() and not is_split:
        return sheet
    names = list(keys.index)
    sheet_names = list_candidate_names(sheet)
    sources = names
    if is_split and sheet_names.isdisjoint(names):
        sources = ["_".join(key[:-1]) for key in keys.itertuples(index=False)]
    sources = respell_sample_names(sources, sheet_names, notes)
    matched = match_sheet(sheet, list(dict.fromkeys(sources)), label)
    header = [_SOURCE_COLUMN if normalise_header(name) == "sample" else name for name in matched.header]
    subset_columns = [name for name in keys.columns[-1:] if is_split and matched.get_column(name) is None]
    rows = [
        [name, *matched.rows[source], *subsets]
        for name, source, subsets, is_listed in zip(
            names, sources, keys[subset_columns].to_numpy(), is_kept, strict=True
        )
        if is_listed and source in matched.rows
    ]
    expanded = build_embedded_sheet([["sample", *header, *subset_columns], *rows], label)
    return expanded and replace(expanded, label=sheet.label, delimiter=sheet.delimiter)


def _sum_by_sample(layer: Layer, codes: Ints, sample_count: int, require_counts: bool) -> Floats:
    """Return the sums of the rows of `layer` by `codes`, shape (sample_count, genes)."""
    sums = np.zeros((sample_count, len(layer.var)))
    rows = np.flatnonzero(codes >= 0)
    membership = sparse.csc_array((np.ones(len(rows)), (codes[rows], rows)), shape=(sample_count, len(codes)))
    for row_slice, columns in layer.iter_blocks():
        if (codes[row_slice] >= 0).any():
            block = layer.values[row_slice, columns]
            present = np.unique(codes[row_slice][codes[row_slice] >= 0])
            if require_counts and not _is_counts(block):
                raise _NotCountsError
            block_sums = membership[:, row_slice].tocsr()[present] @ block
            if sparse.issparse(block_sums):  # dense sums would cost time for each sample in each block
                entries = block_sums.tocoo()
                sums[:, columns][present[entries.row], entries.col] += entries.data
            else:
                sums[present, columns] += block_sums
    return sums


def _to_dense(block: Any) -> Floats:
    return np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=float)


def _is_counts(block: Any) -> bool:
    values = block.data if sparse.issparse(block) else np.asarray(block)
    return bool((values >= 0).all() and (values.dtype.kind in "iu" or (values == np.rint(values)).all()))


def _list_count_layers(data: AnnDataParts) -> list[str]:
    return [
        name for name, layer in data.layers.items() if _is_counts(layer.values[next(layer.iter_blocks())])
    ]


def _describe_layers(data: AnnDataParts) -> str:
    count_layers = _list_count_layers(data)
    layer_list = ", ".join(
        f"{name!r} ({'counts' if name in count_layers else 'not counts'})" for name in data.layers
    )
    remedy = (
        f"Add `--layer {count_layers[0]}`."
        if count_layers
        else "Save it again with the raw counts in a layer."
    )
    return f"{remedy} Its layers: {layer_list or 'none'}."
