"""Canonicalisation of a matrix's row IDs, exclusion of non-gene rows, and extraction of aliases."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import zip_longest

import numpy as np

from pathsource.core.arrays import group_rows, keep_consistent_names
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.preprocessing.aggregation import select_rows
from pathsource.expression.readers.matrix import Matrix
from pathsource.identifiers.gene_ids import ENSEMBL_GENE, canonicalise_id, is_date, is_reformatted
from pathsource.io.tables.cells import is_unnamed

SUMMARY_ROW = re.compile(
    r"__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?:?|sum)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)  # of HTSeq, STAR and spreadsheets
# Its groups are the transcript, the gene and the symbol.
GENCODE_HEADER = re.compile(r"(ENS\w*T\d[^|]*)\|([^|]+)\|(?:[^|]*\|){3}([^|]+)\|.*")

_DECOY = re.compile("(REV|CON)__.*")  # of MaxQuant
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MONTHS_IN_SYMBOLS = (2, 3, 4, 9, 10, 11, 12)
_SEPARATOR = r"[-_:~,/ ]+"
_ENSEMBL = rf"((?:{ENSEMBL_GENE})(?:\.\d+)?)"
_COMPOSITE_ID = re.compile(rf"(\S+) \((\S+)\)|{_ENSEMBL}{_SEPARATOR}(\S+)|(\S+?){_SEPARATOR}{_ENSEMBL}")
_NOT_A_SYMBOL = re.compile(rf"{ENSEMBL_GENE}|\d+|(?:MSTRG|STRG|XLOC)[._]\d+")
_DATE_REASON = "a date, which a spreadsheet probably made of a symbol such as SEPT2"
_NUMBER_REASON = "a number, which a spreadsheet probably made of an ID such as SEPT2 or 2310009E13"


def resolve_gene_ids(matrix: Matrix, notes: NoteCollector) -> Matrix:
    """Return the gene rows under canonical IDs, with symbols and aliases. Overwrite `matrix.values`."""
    ids = [canonicalise_id(gene) for gene in matrix.genes]
    blank_rows = [
        row for row, gene in enumerate(ids) if not gene and np.isfinite(matrix.values[:, row]).any()
    ]
    notes.exclude("gene", (f"row {row + 1}" for row in blank_rows), "no ID", logging.WARNING)
    corrupted = _find_corrupted_names(ids)
    unusable = {""}
    if 2 * len(corrupted[_NUMBER_REASON]) > len(ids):
        raise InputError(
            f"{matrix.label} has IDs that a spreadsheet probably reformatted as numbers. Save it again with "
            f"its IDs as text. They are {format_name_list(sorted(corrupted[_NUMBER_REASON]), 3)}.",
            ExpressionCause.REFORMATTED_IDS,
            ids=sorted(corrupted[_NUMBER_REASON]),
        )
    for reason, names, level in (
        ("a summary, not a gene", set(filter(SUMMARY_ROW.fullmatch, ids)), logging.INFO),
        ("a comment, or a spreadsheet's error", {gene for gene in ids if gene[:1] == "#"}, logging.WARNING),
        ("a decoy or a contaminant", set(filter(_DECOY.match, ids)), logging.INFO),
        *((reason, names, logging.WARNING) for reason, names in corrupted.items()),
    ):
        notes.exclude("gene", names, reason, level)
        unusable |= names
    rows = [row for row, gene in enumerate(ids) if gene not in unusable]
    if not rows:
        raise InputError(
            f"{matrix.label} has no gene with a usable ID. Put the IDs in the first column, as text.",
            ExpressionCause.NO_GENE_IDS,
        )
    symbols, aliases = _collect_symbols_and_aliases(matrix, ids, notes)
    return replace(
        matrix,
        genes=[ids[row] for row in rows],
        values=matrix.values if len(rows) == len(ids) else select_rows(matrix.values, rows),
        effective_lengths=None if matrix.effective_lengths is None else matrix.effective_lengths[:, rows],
        symbols=symbols,
        aliases=aliases,
    )


def _find_corrupted_names(names: Sequence[str]) -> dict[str, set[str]]:
    """Return the `names` that a spreadsheet converted to dates or numbers, keyed by the exclusion reason."""
    candidates = [name for name in names if name[:1].isdecimal() or "-" in name]
    numbers = set(filter(is_reformatted, candidates))
    integers = list(filter(str.isdecimal, candidates))
    serial_dates = list(filter(_is_serial_date, integers)) if 2 * len(integers) <= len(names) else []
    if 10 * (len(integers) - len(serial_dates)) < len(names):  # else they are among NCBI Gene IDs
        numbers.update(serial_dates)
    return {_DATE_REASON: set(filter(is_date, candidates)), _NUMBER_REASON: numbers}


def _is_serial_date(number: str) -> bool:
    """Return whether `number` is the spreadsheet serial date, since 2001, of a symbol such as SEPT2."""
    if len(number) != 5 or not 36_892 <= int(number) < 55_000:
        return False
    day = _SPREADSHEET_EPOCH + timedelta(int(number))
    return day.month in _MONTHS_IN_SYMBOLS and day.day <= 15


def _collect_symbols_and_aliases(
    matrix: Matrix, ids: list[str], notes: NoteCollector
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return each gene's symbol and aliases, from the annotation columns and the parts of composite IDs."""
    cells = matrix.symbol_cells
    for reason, names in _find_corrupted_names(cells).items():
        if names:
            notes.add(
                f"Not used as symbols (each is {reason}): {format_name_list(sorted(names), 10)}.",
                logging.WARNING,
            )
            cells = ["" if cell in names else cell for cell in cells]
    parts = list(_iter_id_parts(ids))
    symbols = {gene: part for gene, part in parts if not _NOT_A_SYMBOL.fullmatch(part)} | _map_genes_to_names(
        ids, cells
    )
    annotation_pairs = [
        pair for column in matrix.id_cells for pair in _map_genes_to_names(ids, column).items()
    ]
    pairs = [
        (gene, name) for gene, name in (*annotation_pairs, *parts) if name not in (gene, symbols.get(gene))
    ]
    return symbols, group_rows(dict.fromkeys(pairs))


def _map_genes_to_names(ids: list[str], cells: list[str]) -> dict[str, str]:
    names = (cell.replace("; ", ";") for cell in cells)
    return keep_consistent_names(
        (gene, canonicalise_id(name))
        for gene, name in zip(ids, names, strict=False)
        if not (is_unnamed(name) or " " in name)
    )


def _iter_id_parts(ids: list[str]) -> Iterator[tuple[str, str]]:
    """Yield (ID, part) pairs, skipping nearly constant fields, such as `sp|` or `|protein_coding`."""
    parts_by_id = {gene: parts for gene in ids if not gene.isalnum() and (parts := _split_composite_id(gene))}
    for column in zip_longest(*parts_by_id.values(), fillvalue=""):
        if 10 * (len(set(column)) - 1) >= len(parts_by_id) - 1:
            pairs = zip(parts_by_id, map(canonicalise_id, column), strict=True)
            yield from ((gene, part) for gene, part in pairs if not is_unnamed(part))


def _split_composite_id(gene: str) -> Sequence[str]:
    if match := GENCODE_HEADER.fullmatch(gene) or ("|" not in gene and _COMPOSITE_ID.fullmatch(gene)):
        return [part for part in match.groups() if part]
    parts = gene.split("|")
    if len(parts) > 2:  # a number among many parts is a length or a position
        return ["" if part.isdecimal() else part for part in parts]
    return parts if len(parts) == 2 else ()
