"""User-supplied ID maps: two columns, or a wider table in which one column matches the matrix."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pathsource.core.arrays import group_rows, keep_consistent_names
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list, log
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_ids import (
    ENSEMBL_GENE,
    ID_HEADERS,
    NCBI_HEADERS,
    SYMBOL_HEADERS,
    UNAMBIGUOUS_SYMBOL_HEADERS,
    canonicalise_id,
    is_date,
    is_reformatted,
)
from pathsource.identifiers.id_diagnosis import TRANSCRIPT, matches_majority
from pathsource.io.tables.cells import is_unnamed, normalise_header
from pathsource.io.tables.reader import Table

_ID_SEPARATOR = re.compile(r"\s*///\s*|(?<=[0-9])\s*[;,|]\s*(?=[0-9]+\b|[A-Z][0-9]|$)")
_UNIPROT = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})\b")
_NUMERIC_ID = re.compile(r"\d+$")


@dataclass(frozen=True, eq=False)
class ColumnMap:
    """An ID map read from table columns, with the lookup interface of `GeneInfo`."""

    targets: dict[str, list[str]] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)  # by target
    aliases: dict[str, list[str]] = field(default_factory=dict)  # by target
    examples: list[str] = field(default_factory=list)  # IDs in the map, if none is in the matrix

    def find_genes(self, names: Iterable[str], use_synonyms: bool = True) -> dict[str, list[str]]:
        """Return the targets of each of `names` in the map, which has no synonyms."""
        return {name: self.targets[name] for name in names if name in self.targets}

    def get_symbols(self, genes: Iterable[str]) -> dict[str, str]:
        """Return the symbol of each of `genes` that has one."""
        return {gene: self.symbols[gene] for gene in sorted(genes) if gene in self.symbols}

    def get_aliases(self, genes: Iterable[str]) -> dict[str, list[str]]:
        """Return the aliases of each of `genes` that has any."""
        return {gene: self.aliases[gene] for gene in genes if gene in self.aliases}


def read_column_map(table: Table, names: Mapping[str, Sequence[str]]) -> ColumnMap:
    """Build the map in `table`, from the column that matches most genes, or else most other `names`."""
    if len(table.header) < 2:
        raise InputError(
            f"{table.label} has one column. An ID map needs two (from, to), or NCBI's gene_info.",
            IdentifierCause.MAP_SINGLE_COLUMN,
            label=table.label,
        )
    # The header is treated as a row, because the file may have none.
    columns = [
        [*map(canonicalise_id, (name, *table.get_text(index)))] for index, name in enumerate(table.header)
    ]
    other_names = set().union(*names.values())
    hit_counts = [(len(names.keys() & column), len(other_names.intersection(column))) for column in columns]
    source = table.find_column("from")
    if source is None or not any(hit_counts[source]):
        source = hit_counts.index(max(hit_counts))
    if not any(hit_counts[source]):
        return ColumnMap(examples=columns[source][1:4])
    other_columns = [
        index
        for index in range(len(columns))
        if index != source and (table.header[index] or len(columns) == 2)
    ]
    protein_columns = [index for index in other_columns if matches_majority(columns[index], _UNIPROT)]
    if _is_annotation_only(table, columns, source, other_columns, protein_columns):
        target = source
        targets = {gene: [gene] for gene in names}
    else:
        target = _find_target_column(table, columns, source, other_columns)
        target_cells = _clear_reformatted_ids(columns[target], table.label)
        targets = group_rows(sorted(set(_iter_pairs(columns[source], target_cells))))
    symbol_column = table.find_column(*UNAMBIGUOUS_SYMBOL_HEADERS)
    if (
        symbol_column is None
        and len(columns) == 3
        and (source, target) == (0, 1)
        and columns[0][0] in other_names
    ):
        symbol_column = 2  # transcript, gene and symbol, without a header
    symbols = () if symbol_column is None else _iter_pairs(columns[target], columns[symbol_column])
    aliases = {
        pair
        for index in protein_columns
        if index != target
        for pair in _iter_pairs(columns[target], columns[index])
    }
    return ColumnMap(
        targets,
        keep_consistent_names((gene, symbol) for gene, symbol in symbols if not is_date(symbol)),
        group_rows(sorted(aliases)),
    )


def _is_annotation_only(
    table: Table, columns: list[list[str]], source: int, other_columns: list[int], protein_columns: list[int]
) -> bool:
    """Return whether column `source` has gene IDs and the others list their proteins or transcripts."""
    if table.find_column("to") in other_columns:
        return False
    if normalise_header(table.header[source]) in NCBI_HEADERS:
        return bool(protein_columns)
    is_by_transcript = (
        matches_majority(columns[source - 1], TRANSCRIPT) and table.find_column(*NCBI_HEADERS) is None
    )
    return source > 0 and (other_columns == protein_columns or is_by_transcript)


def _clear_reformatted_ids(cells: list[str], label: str) -> list[str]:
    """Return `cells` with those emptied that a spreadsheet rounded or gave thousands separators."""
    reformatted_ids = {cell for cell in cells if not cell.isalnum() and is_reformatted(cell)}
    message = f"{label} has IDs that a spreadsheet probably reformatted as numbers"
    examples = format_name_list(sorted(reformatted_ids))
    if 10 * len(reformatted_ids) > len(set(cells)):
        raise InputError(
            f"{message}. Save the map again with its IDs as text. They are {examples}.",
            IdentifierCause.MAP_REFORMATTED_IDS,
            label=label,
            ids=sorted(reformatted_ids),
        )
    if reformatted_ids:
        log.warning("%s: %s. They were not used.", message, examples)
    return ["" if cell in reformatted_ids else cell for cell in cells]


def _find_target_column(table: Table, columns: list[list[str]], source: int, other_columns: list[int]) -> int:
    """Return the index of the column, among `other_columns`, that holds the graphs' IDs."""
    target_headers = ("to", *NCBI_HEADERS, *ID_HEADERS, *SYMBOL_HEADERS, "ucscrefgenename")
    named_index = (
        0 if len(other_columns) == 1 else table.select_columns(other_columns).find_column(*target_headers)
    )
    ensembl_columns = [
        index for index in other_columns if matches_majority(columns[index], re.compile(ENSEMBL_GENE))
    ]
    if named_index is None and len(ensembl_columns) != 1:
        raise InputError(
            f"{table.label} has no recognised target column. Name the one with the graphs' IDs 'to'. "
            f"Its columns are {format_name_list(table.header)}.",
            IdentifierCause.MAP_AMBIGUOUS_TARGET,
            label=table.label,
            columns=table.header,
        )
    target = ensembl_columns[0] if named_index is None else other_columns[named_index]
    is_reversed = target < source and not (
        normalise_header(table.header[target]) == "to"
        or matches_majority(columns[target], _NUMERIC_ID)
        or matches_majority(columns[source], TRANSCRIPT)
    )
    if is_reversed or normalise_header(table.header[source]) == "to":
        raise InputError(
            f"{table.label} maps to the IDs that the data already have. Omit --id-map, or swap the map's "
            f"columns: from, then to. The IDs are {format_name_list(columns[source][1:4])}.",
            IdentifierCause.MAP_REVERSED,
            label=table.label,
        )
    return target


def _iter_pairs(names: list[str], cells: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each of `names` with each ID in the corresponding element of `cells`."""
    for name, cell in zip(names, cells, strict=True):
        gene_ids = (cell,) if cell.isalnum() else map(canonicalise_id, _ID_SEPARATOR.split(cell))
        for gene_id in gene_ids:
            if name not in ("", "-", "NA") and not is_unnamed(gene_id):
                yield name, gene_id
