"""The prepared matrix: loading from raw input or from a prepared Parquet file, and serialisation."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pathsource.core.arrays import Floats, group_rows
from pathsource.core.errors import InputError
from pathsource.core.messages import log
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Values
from pathsource.core.signals import allow_immediate_termination
from pathsource.core.study import Exclusion
from pathsource.design.sheet import SampleSheet, build_embedded_sheet
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.preprocessing.count_scale import CountScale, estimate_scale_from_logs
from pathsource.expression.preprocessing.methylation import has_site_ids, load_site_map
from pathsource.expression.preprocessing.preparation import (
    GeneMatrix,
    aggregate_sites,
    apply_id_map,
    compute_log_values,
    drop_constant_genes,
    has_counts,
    preprocess_matrix,
)
from pathsource.expression.preprocessing.scale_detection import ValueType
from pathsource.expression.preprocessing.subsets import FAILED_CHECK, drop_sheet_rows, group_samples
from pathsource.expression.readers.dispatch import read_expression
from pathsource.expression.readers.matrix import Matrix, read_prepared_matrix
from pathsource.identifiers.id_map import IdMap, load_id_map
from pathsource.io.migrations import migrate_expression_record
from pathsource.io.parquet import read_parquet, serialise_parquet
from pathsource.io.tables.gsea_geo import parse_sheet
from pathsource.io.tables.reader import Source, Table, read_table_source

_ATTRIBUTE = "pathsource"
_FORMAT_VERSION = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Expression:
    """The measurements of every usable gene in every sample of the sheet, shared by all contrasts."""

    label: str  # the input's name in messages
    genes: tuple[str, ...]  # sorted as text
    samples: tuple[str, ...]  # sorted as text
    # (samples, genes): counts if `has_counts(kind, scale)`, else log values. NaN if missing.
    measurements: Floats
    kind: ValueType  # of the input
    is_log2: bool  # False if the input is logs whose base is not verified
    symbols: Mapping[str, str]  # by gene, from the matrix or the ID map
    aliases: Mapping[str, list[str]]  # by gene: its other IDs, from the matrix or the ID map
    input_ids: Mapping[str, list[str]]  # by gene: its IDs in the raw table, if they are not its own ID alone
    scale: CountScale | None  # if the values derive from read counts
    sheet: SampleSheet | None
    file_order: tuple[str, ...]  # of the samples in the raw table, which a CLS file follows
    left_out: tuple[Exclusion, ...]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]  # sentences on what the user should check
    processing: Mapping[str, Any]  # the steps taken, for the methods paragraph
    split_by: str | None  # the sheet's column within whose values each contrast runs
    keep_samples: tuple[str, ...]  # exempt from the sample checks
    checksums: Mapping[str, str]  # of the raw inputs, and of the kind and samples as `preparation`

    @property
    def values(self) -> Floats:
        """The log values, shape (genes, samples). For counts, each access computes them."""
        return compute_log_values(self.measurements, self.kind, self.scale, self.samples).T

    def to_frame(self) -> pd.DataFrame:
        """Return the log values with genes as the index. `attrs` holds the record of a prepared file."""
        frame = pd.DataFrame(self.values, pd.Index(self.genes, name="gene_id"), list(self.samples), copy=True)
        record = {**_build_record(self), "format_version": _FORMAT_VERSION, "hashes": _hash_columns(frame)}
        frame.attrs[_ATTRIBUTE] = json.dumps(record)  # as text, because pandas deep-copies `attrs` often
        return frame


def load_expression(
    expression: Any,
    samples: Source | None = None,
    id_map: Source | None = None,
    values: Values = "auto",
    **other_options: Any,
) -> Expression:
    """Read and preprocess a matrix, or load a prepared file. The arguments are fields of MatrixOptions."""
    options = MatrixOptions(
        expression=expression, samples=samples, id_map=id_map, values=values, **other_options
    )
    sheet = None if samples is None else read_table_source(samples, "the sample sheet", parse_sheet)
    notes = NoteCollector()
    matrix = _read_prepared_frame(options) or read_expression(options, sheet, notes)
    label = matrix.label
    if isinstance(matrix, Matrix):
        if options.values == "auto" and has_site_ids(matrix.genes):
            options = replace(options, values="methylation")
        input_ids = {gene: [gene] for gene in matrix.genes}
        matrix, genes, gene_map = _prepare_raw_matrix(matrix, options, notes)
        preparation = hashlib.sha256(repr((genes.kind, matrix.samples)).encode()).hexdigest()
        checksums = {"expression": matrix.checksum, "preparation": preparation}
    else:
        record = matrix.record or {}
        matrix, genes, checksums = _load_prepared_table(matrix, sheet, notes)
        input_ids = {gene: [gene] for gene in genes.ids} | record.get("input_ids", {})
        options = replace(
            options,
            split_by=options.split_by or record.get("split_by"),
            keep_samples=options.keep_samples or record.get("keep_samples", ()),
        )
        log.info("%s is prepared already (--values %s), and is not transformed again.", label, genes.kind)
        gene_map = None
        if genes.kind != "methylation":
            gene_map = load_id_map(options, genes.ids, genes.symbols, genes.aliases, checksums.get("id_map"))
    if genes.kind == "methylation":
        site_map = load_site_map(options.id_map, genes.ids, genes.symbols, checksums.get("site_map"))
        if site_map:
            options = replace(options, id_map=None)
            checksums["site_map"] = site_map.checksum
        if site_map and site_map.genes:
            genes = aggregate_sites(genes, site_map.genes, notes)
            input_ids = _map_input_ids(input_ids, site_map.genes)
        gene_map = load_id_map(options, genes.ids, genes.symbols, genes.aliases, checksums.get("id_map"))
    if gene_map:
        genes = apply_id_map(genes, gene_map, notes)
        input_ids = _map_input_ids(input_ids, {gene: [target] for gene, target in gene_map.targets.items()})
        checksums["id_map"] = gene_map.checksum
    genes = drop_constant_genes(genes, notes)
    if not genes.ids:
        raise InputError(
            f"{label} has no gene left that varies between samples. Check the values and any ID map.",
            ExpressionCause.NO_VARIABLE_GENES,
        )
    if sheet:
        checksums["samples"] = sheet.checksum
    return Expression(
        label=label,
        genes=tuple(genes.ids),
        samples=tuple(matrix.samples),
        measurements=genes.values,
        kind=genes.kind,
        is_log2=genes.is_log2,
        symbols=genes.symbols,
        aliases=genes.aliases,
        input_ids={gene: sorted(input_ids[gene]) for gene in genes.ids if input_ids[gene] != [gene]},
        scale=genes.scale,
        sheet=matrix.sheet,
        file_order=tuple(matrix.file_order),
        left_out=tuple(notes.left_out),
        notes=tuple(notes.sentences),
        cautions=tuple(notes.cautions),
        processing=notes.processing,
        split_by=options.split_by,
        keep_samples=options.keep_samples,
        checksums=checksums,
    )


def serialise_expression(expression: Expression) -> bytes:
    """Return Parquet bytes with `gene_id` and a column of log values per sample. The rest is metadata."""
    columns = [pa.array(expression.genes), *map(pa.array, expression.values.T)]
    table = pa.Table.from_arrays(columns, ["gene_id", *expression.samples])
    return serialise_parquet(
        table,
        _build_record(expression),
        _FORMAT_VERSION,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
    )


def _build_record(expression: Expression) -> dict[str, Any]:
    by_reason = groupby(
        expression.left_out, lambda exclusion: (exclusion.kind, exclusion.reason, exclusion.code)
    )
    return {
        "table": "expression",
        "options": {"values": expression.kind},
        "is_log2": expression.is_log2,
        "checksums": dict(expression.checksums),
        "notes": expression.notes,
        "cautions": expression.cautions,
        "processing": dict(expression.processing),
        "split_by": expression.split_by,
        "keep_samples": expression.keep_samples,
        "left_out": [[*key, [exclusion.name for exclusion in entries]] for key, entries in by_reason],
        "file_order": expression.file_order,
        "sheet": expression.sheet and expression.sheet.embedded_rows,
        "symbols": dict(expression.symbols),
        "aliases": dict(expression.aliases),
        "input_ids": dict(expression.input_ids),
        "scale": expression.scale and expression.scale.to_record(),
    }


@allow_immediate_termination()
def is_prepared(path: Path) -> bool:
    """Return whether `serialise_expression` wrote `path`. An edit may keep the record, but not the layout."""
    try:
        record = read_parquet(path.read_bytes(), str(path))[1] or {}
    except InputError:
        return False
    if record.get("table") != "expression":
        return False
    column = pq.read_metadata(path).row_group(0).column(0)
    return column.compression == "UNCOMPRESSED" and not column.is_stats_set


def _prepare_raw_matrix(
    matrix: Matrix, options: MatrixOptions, notes: NoteCollector
) -> tuple[Matrix, GeneMatrix, IdMap | None]:
    """Return the retained samples of `matrix`, its genes, and the ID map that remains to be applied."""
    if options.split_by is not None:
        subsets = group_samples(matrix.samples, matrix.sheet, options.split_by)
        notes.processing.setdefault("split_values", list(filter(None, subsets)))
    gene_map = None
    if options.values != "methylation":
        gene_map = load_id_map(options, matrix.genes, matrix.symbols, matrix.aliases)
    matrix, genes = preprocess_matrix(matrix, options, gene_map, notes)
    return matrix, genes, gene_map


def _map_input_ids(
    input_ids: Mapping[str, list[str]], targets: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Return the input IDs of each gene that `targets` lists for a key of `input_ids`."""
    return group_rows(
        (target, name)
        for gene, names in input_ids.items()
        for target in targets.get(gene, ())
        for name in names
    )


def _hash_columns(frame: pd.DataFrame) -> dict[str, int]:
    """Return a hash of each column's pairs of gene and value, independent of the row order."""
    gene_hashes = pd.util.hash_pandas_object(frame.index).to_numpy()
    return {
        str(name): int(pd.util.hash_array(pd.util.hash_array(column.to_numpy()) ^ gene_hashes).sum())
        for name, column in frame.items()
    }


def _read_prepared_frame(options: MatrixOptions) -> Table | None:
    """Return the table of a DataFrame from `to_frame`, or None if a name or a value in it has changed."""
    if options.values not in ("auto", "log") or len(options.expression or ()) != 1:
        return None
    frame = options.expression[0]
    if not (isinstance(frame, pd.DataFrame) and isinstance(text := frame.attrs.get(_ATTRIBUTE), str)):
        return None
    record = json.loads(text)
    if frame.empty or not _hash_columns(frame).items() <= record["hashes"].items():
        return None
    return replace(read_table_source(frame.sort_index(), "the expression matrix"), record=record)


def _load_prepared_table(
    table: Table, sheet: Table | None, notes: NoteCollector
) -> tuple[Matrix, GeneMatrix, dict[str, str]]:
    """Return the contents of a prepared file, and the checksums of its raw inputs."""
    try:
        record = migrate_expression_record(table.record or {})
        notes.sentences += record["notes"]
        notes.cautions += record.get("cautions", [])
        notes.left_out += [
            Exclusion(kind, name, reason, code)
            for kind, reason, code, names in record["left_out"]
            for name in names
        ]
        column_indices = {name: index for index, name in enumerate(table.header) if index}
        table = table.select_columns(
            [0, *(column_indices[name] for name in record["file_order"] if name in column_indices)]
        )
        sheet = sheet or build_embedded_sheet(record.get("sheet"), table.label)
        kind = record["options"]["values"]
        is_log2 = record.get("is_log2", kind != "log")
        notes.processing |= record.get("processing", {"values": kind, "is_log2": is_log2})
        checksums = dict(record["checksums"])
        mappings = {key: dict(record[key]) for key in ("symbols", "aliases")}
        must_estimate = record["scale"] == "estimate"
        scale = None if must_estimate or not record["scale"] else CountScale.from_record(record["scale"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{table.label} is a result of pathsource, or is damaged. "
            "Give a matrix, raw or from prepare-expression.",
            ExpressionCause.INVALID_PREPARED_FILE,
        ) from error
    if sheet and (excluded := {entry.name for entry in notes.left_out if entry.code == FAILED_CHECK}):
        sheet = drop_sheet_rows(sheet, excluded, table.header)
    matrix = read_prepared_matrix(table, sheet, notes)
    if (
        len(column_indices) != len(table.header) - 1
        or matrix.genes != sorted(set(matrix.genes))
        or np.isinf(matrix.values).any()
        or (scale and not scale.count_scales.keys() >= set(matrix.samples))
    ):
        raise _build_modified_error(table.label)
    if must_estimate:
        scale = estimate_scale_from_logs(matrix.values, matrix.samples)
    genes = GeneMatrix(
        ids=matrix.genes,
        samples=matrix.samples,
        values=matrix.values,
        kind=kind,
        is_log2=is_log2,
        scale=scale,
        **mappings,
    )
    _restore_counts(genes, table.label, is_exact=not must_estimate)
    return matrix, genes, checksums


def _restore_counts(genes: GeneMatrix, label: str, is_exact: bool) -> None:
    """Convert the stored log values in `genes.values` to counts in place, if they derive from counts."""
    if not (genes.scale and has_counts(genes.kind, genes.scale)):
        return
    try:
        with np.errstate(over="raise", divide="raise"):
            genes.scale.restore_counts(genes.values, genes.samples, is_exact)
    except FloatingPointError as error:
        raise _build_modified_error(label) from error
    if (genes.values < 0).any():
        raise _build_modified_error(label)


def _build_modified_error(label: str) -> InputError:
    return InputError(
        f"{label} was changed after it was prepared. Run prepare-expression again.",
        ExpressionCause.MODIFIED_PREPARED_FILE,
    )
