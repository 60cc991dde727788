"""Reading of --statistics: the results of a differential expression test, or a ranked list of genes."""

import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathsource.core.arrays import Floats, group_rows, keep_consistent_names
from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.signals import allow_immediate_termination
from pathsource.core.study import Exclusion
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.readers.causes import ReaderCause
from pathsource.expression.readers.id_columns import find_id_column, is_annotation_header, is_category
from pathsource.expression.readers.matrix import Matrix, attach_annotations
from pathsource.expression.readers.row_identifiers import resolve_gene_ids
from pathsource.expression.readers.statistic_columns import (
    Role,
    find_statistic_columns,
    identify_program,
    name_headerless_columns,
    realign_short_header,
)
from pathsource.expression.readers.statistic_scale import (
    MIN_GENE_COUNT,
    Column,
    Scores,
    compute_scores,
    convert_fold_changes,
    is_ratio,
    reject_filtered_table,
)
from pathsource.identifiers.id_map import load_id_map, record_mapping
from pathsource.io.tables.numbers import is_numeric
from pathsource.io.tables.reader import Source, Table, read_table_source

MIN_MEAN_COUNT = 5  # as 10 reads in one of two groups. DESeq2 reports weaker genes too, with |z| near 0.

_TEST_ROLES = (Role.Z, Role.T, Role.P_VALUE, Role.LOG_FC, Role.FOLD_CHANGE)


@dataclass(frozen=True, eq=False, kw_only=True)
class StatisticsTable:
    """The gene tests of one contrast. Arrays have shape (n_genes,)."""

    label: str  # the input's name in messages
    contrast_id: str  # the default, from the file name
    genes: tuple[str, ...]  # sorted as text, distinct
    input_ids: tuple[str, ...]  # the ID of each gene's row in the input
    t: Floats  # finite, on the scale of t or z; not negative unless `is_signed`
    is_signed: bool
    is_rank_based: bool  # whether `t` holds normal scores of ranks, which imply no significance
    log_fc: Floats  # NaN where unknown, as are the next two
    p_value: Floats
    mean: Floats  # on a log2 scale
    symbols: Mapping[str, str]  # by gene
    aliases: Mapping[str, list[str]]  # by gene: its other IDs
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    processing: Mapping[str, Any]  # `statistics_column` and, if the headers tell, `statistics_program`
    checksums: Mapping[str, str]  # `statistics` and, if used, `id_map`


@allow_immediate_termination()
def load_statistics(source: Source | pd.Series, options: MatrixOptions) -> StatisticsTable:
    """Read one contrast's gene tests from `source`, and apply the ID maps that `options` select."""
    notes = NoteCollector()
    if isinstance(source, pd.Series):
        source = source.to_frame(source.name if isinstance(source.name, str) else "metric")
    table = realign_short_header(read_table_source(source, "the table of statistics"))
    if named_table := name_headerless_columns(table):
        table = named_table
        notes.add(f"The table has no header. Its columns were taken as {format_name_list(table.header, 7)}.")
    indices, annotation_indices = _select_columns(table)
    id_column = find_id_column(table, annotation_indices, options.id_map is not None)
    matrix, columns = _read_tested_rows(table, indices, id_column, annotation_indices, notes)
    scores = _score_rows(columns, table.label, notes)
    notes.processing["statistics_column"] = scores.column
    if program := identify_program(table):
        notes.processing["statistics_program"] = program

    checksums = {"statistics": table.checksum}
    symbols, aliases = matrix.symbols, matrix.aliases
    targets = {gene: gene for gene in matrix.genes}
    if id_map := load_id_map(options, matrix.genes, symbols, aliases):
        record_mapping(id_map, matrix.genes, notes)
        checksums["id_map"] = id_map.checksum
        targets, aliases = id_map.targets, id_map.aliases
        symbols = keep_consistent_names((targets[gene], symbols[gene]) for gene in symbols if gene in targets)
        symbols |= id_map.symbols
    unknown = np.full(len(matrix.genes), np.nan)
    log_fc, p_value, mean = (
        columns[role].values if role in columns else unknown
        for role in (Role.LOG_FC, Role.P_VALUE, Role.MEAN)
    )
    row_by_gene = _select_representative_rows(matrix.genes, targets, scores.t, mean, notes)
    rows = list(row_by_gene.values())
    return StatisticsTable(
        label=table.label,
        contrast_id=_derive_contrast_id(source),
        genes=tuple(row_by_gene),
        input_ids=tuple(matrix.genes[row] for row in rows),
        t=scores.t[rows],
        is_signed=scores.is_signed,
        is_rank_based=scores.is_rank_based,
        log_fc=np.where(np.isfinite(log_fc) & scores.is_signed, log_fc, np.nan)[rows],
        p_value=p_value[rows],
        mean=np.where(np.isfinite(mean), mean, np.nan)[rows],
        symbols={gene: symbols[gene] for gene in row_by_gene if gene in symbols},
        aliases={gene: aliases[gene] for gene in row_by_gene if gene in aliases},
        left_out=tuple(notes.left_out),
        notes=tuple(notes.sentences),
        cautions=tuple(notes.cautions),
        processing=notes.processing,
        checksums=checksums,
    )


def _select_columns(table: Table) -> tuple[dict[Role, int], list[int]]:
    """Return the column of each role that is read, and the columns that may hold gene names."""
    indices_by_role = find_statistic_columns(table)
    annotation_indices = sorted(set(range(len(table.header))).difference(*indices_by_role.values()))
    indices_by_role.pop(Role.OTHER, None)
    if Role.F in indices_by_role and len(indices_by_role.get(Role.LOG_FC, ())) > 1:
        del indices_by_role[Role.LOG_FC]  # edgeR's test of several coefficients
    for role in _TEST_ROLES:
        if len(indices_by_role.get(role, ())) > 1:
            names = [table.header[index] for index in indices_by_role[role]]
            raise InputError(
                f"{table.label} has more than one {role}. Keep the columns of one contrast, and give each "
                f"contrast its own run. They are {format_name_list(names)}.",
                ReaderCause.AMBIGUOUS_STATISTIC_COLUMNS,
                columns=names,
            )
    indices = {role: role_indices[0] for role, role_indices in indices_by_role.items()}
    if Role.P_VALUE in indices:
        indices.pop(Role.ADJUSTED_P, None)
    if Role.LOG_FC in indices:
        indices.pop(Role.FOLD_CHANGE, None)
    unnamed = [
        index
        for index in annotation_indices[1:]
        if (len(table.header) == 2 or is_numeric(table.columns[index]))
        and not is_annotation_header(table.header[index])
    ]
    if not indices_by_role and len(unnamed) == 1:
        indices[Role.OTHER] = unnamed[0]
        annotation_indices.remove(unnamed[0])
    has_signs = not indices.keys().isdisjoint({*_TEST_ROLES, Role.OTHER} - {Role.P_VALUE})
    if not annotation_indices:
        raise InputError(
            f"{table.label} has no gene IDs. Put them in the first column: in R, write the row names too.",
            ExpressionCause.NO_GENE_IDS,
        )
    if not (has_signs or {Role.F, Role.P_VALUE} <= indices.keys()):
        raise InputError(
            f"{table.label} has no recognised test statistic. It needs a column 't' or 'stat', or 'logFC' "
            "and 'pvalue'. A matrix of samples goes to --expression. "
            f"Its columns are {format_name_list(table.header, 8)}.",
            ReaderCause.NO_STATISTIC_COLUMN,
            columns=table.header,
        )
    return indices, annotation_indices


def _read_tested_rows(
    table: Table,
    indices: Mapping[Role, int],
    id_column: int,
    annotation_indices: Sequence[int],
    notes: NoteCollector,
) -> tuple[Matrix, dict[Role, Column]]:
    """Return the gene names and the columns of the rows that have a test result and enough reads."""
    ids = table.get_text(id_column)
    _check_gene_count(len(ids), table.label)
    names = [table.header[index] for index in indices.values()]
    values = table.read_numbers(
        list(indices.values()), lambda index, row: f"{names[index]!r} of {ids[row]!r}"
    )
    annotations = table.select_columns([index for index in annotation_indices if index != id_column])
    _reject_stacked_contrasts(ids, annotations)
    matrix = Matrix(label=table.label, genes=ids, samples=names, values=values, sheet=None, file_order=names)
    matrix = resolve_gene_ids(attach_annotations(matrix, annotations), notes)
    columns = dict(zip(indices, map(Column, names, matrix.values, strict=True), strict=True))
    genes = np.array(matrix.genes, dtype=object)

    is_weak = np.zeros(len(genes), dtype=bool)
    if mean_count := columns.pop(Role.MEAN_COUNT, None):
        is_weak = mean_count.values < MIN_MEAN_COUNT
        columns[Role.MEAN] = Column(mean_count.name, np.log2(np.maximum(mean_count.values, MIN_MEAN_COUNT)))
    is_missing = np.isnan([column.values for role, column in columns.items() if role != Role.MEAN]).any(
        axis=0
    )
    is_kept = ~(is_weak | is_missing)
    kept_genes = set(genes[is_kept])
    notes.exclude("gene", set(genes[is_weak]) - kept_genes, f"a mean count below {MIN_MEAN_COUNT}")
    notes.exclude("gene", set(genes[~is_weak]) - kept_genes, "no test result")
    _check_gene_count(len(kept_genes), table.label)
    columns = {role: Column(name, cells[is_kept]) for role, (name, cells) in columns.items()}
    return replace(matrix, genes=genes[is_kept].tolist()), columns


def _check_gene_count(gene_count: int, label: str) -> None:
    if gene_count < MIN_GENE_COUNT:
        raise InputError(
            f"{label} has usable results for only {format_count(gene_count, 'gene')}. Export all tested "
            "genes, unfiltered. In limma and edgeR, set n = Inf.",
            ReaderCause.TOO_FEW_STATISTICS,
            gene_count=gene_count,
        )


def _reject_stacked_contrasts(ids: Sequence[str], annotations: Table) -> None:
    """Raise InputError if genes recur under the levels of a column, such as contrasts or cell types."""
    gene_count = len(set(ids))
    if 4 * gene_count > 3 * len(ids):
        return
    for index, name in enumerate(annotations.header):
        levels = annotations.get_text(index)
        pair_count = len(set(zip(ids, levels, strict=True)))
        if is_category(levels) and pair_count - gene_count > 0.9 * (len(ids) - gene_count):
            raise InputError(
                f"{annotations.label} has a test of each gene for each value of {name!r}. Keep the rows of "
                f"one value, and give each its own run. They are {format_name_list(sorted({*levels}))}.",
                ReaderCause.MULTIPLE_CONTRASTS,
                column=name,
            )


def _score_rows(columns: dict[Role, Column], label: str, notes: NoteCollector) -> Scores:
    """Check `columns` and return their scores. Unlogged fold changes are replaced in `columns`."""
    for role in (Role.P_VALUE, Role.ADJUSTED_P):
        if (column := columns.get(role)) and (is_invalid := (column.values < 0) | (column.values > 1)).any():
            raise InputError(
                f"{label}: {column.name!r} holds {column.values[is_invalid][0]:g}, which is not a p-value. "
                "Give unlogged p-values, and check that each header is above its column.",
                ReaderCause.INVALID_P_VALUE,
                column=column.name,
            )
    if (metric := columns.get(Role.OTHER)) and is_ratio(metric.values):
        notes.add_caution(f"{metric.name!r} is positive and centred on 1, and was taken as a fold change.")
        columns[Role.FOLD_CHANGE] = columns.pop(Role.OTHER)
    if fold_change := columns.pop(Role.FOLD_CHANGE, None):
        columns[Role.LOG_FC] = Column(f"log2 {fold_change.name}", convert_fold_changes(fold_change.values))
    reject_filtered_table(columns, label)
    scores = compute_scores(columns, label)
    if np.ptp(scores.t) == 0:
        raise InputError(
            f"{label} gives every gene the same statistic. Check the step that made the table.",
            ReaderCause.NO_STATISTIC_COLUMN,
        )
    notes.add(f"Genes were scored by {scores.transformation}{scores.column!r}.")
    if scores.is_signed:
        notes.add(f'"Up" means a positive {scores.direction!r}. The table does not name the reference group.')
    else:
        notes.add("The test has several degrees of freedom, so genes are neither up nor down.")
    if scores.is_rank_based:
        notes.add_caution(
            "The table has neither test statistics nor raw p-values, so only the order and the signs of its "
            "genes were used."
        )
    return scores


def _select_representative_rows(
    ids: Sequence[str], targets: Mapping[str, str], t: Floats, mean: Floats, notes: NoteCollector
) -> dict[str, int]:
    """Return one row for each gene, sorted by gene: that of the highest `mean`, with ties broken by a hash.

    The largest |t| would favour genes with many rows, and the mean of t would penalise them.
    """
    groups = group_rows((targets[name], row) for row, name in enumerate(ids) if name in targets)
    mean = np.nan_to_num(mean, nan=-np.inf)

    def compute_priority(row: int) -> tuple[float, int, float]:
        return mean[row], zlib.crc32(f"{ids[row]} {abs(t[row]):.6g}".encode()), t[row]

    if repeated_count := sum(len(rows) > 1 for rows in groups.values()):
        rule = "the most expressed" if np.ptp(mean.clip(-1e30, 1e30)) else "an arbitrary one"
        notes.add(
            f"{format_count(repeated_count, 'gene')} had several rows. Of each gene's rows, {rule} was "
            "kept, regardless of significance.",
        )
    return {
        gene: max(rows, key=compute_priority) if len(rows) > 1 else rows[0]
        for gene, rows in sorted(groups.items())
    }


def _derive_contrast_id(source: object) -> str:
    name = Path(source).name.removesuffix(".gz") if isinstance(source, str | os.PathLike) else ""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", Path(name).stem).strip("_-")[:60] or "statistics"
