"""Gene catalogues: NCBI's gene_info and HGNC's complete set. Only this module knows their columns."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pathsource.core.arrays import Bools, Ints, group_rows
from pathsource.core.errors import InputError
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.identifiers.species import Species
from pathsource.io.derived_cache import load_or_compute
from pathsource.io.tables.delimited import split_ragged_lines
from pathsource.io.tables.reader import Table, decode_text, parse_table, unpack_bytes

if TYPE_CHECKING:
    from pathsource.io.open_data import Download

HGNC_URL = "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"

# Name types in order of precedence: a name that several genes share resolves to the lowest type.
_ID, _APPROVED_SYMBOL, _SYMBOL, _LOCUS_TAG, _CROSS_REFERENCE, _SYNONYM = range(6)
_NAME_TYPE_BY_COLUMN = {
    "symbolfromnomenclatureauthority": _APPROVED_SYMBOL,
    "symbol": _SYMBOL,
    "locustag": _LOCUS_TAG,
    **dict.fromkeys(("dbxrefs", "hgncid", "ensemblgeneid", "uniprotids"), _CROSS_REFERENCE),
    **dict.fromkeys(("synonyms", "prevsymbol", "aliassymbol"), _SYNONYM),
}
_REQUIRED_COLUMNS = (  # of gene_info and of HGNC's set; the NCBI Gene ID comes first
    ("geneid", "symbol", "locustag", "dbxrefs"),
    ("entrezid", "symbol", "hgncid", "prevsymbol"),
)
_NCBI_HEADER = ("#tax_id", "GeneID", "Symbol", "LocusTag", "Synonyms", "dbXrefs")  # the leading columns
_NCBI_NAME_COLUMNS = [*_NCBI_HEADER, "Symbol_from_nomenclature_authority"]
_RECORD_COLUMNS = _NCBI_HEADER[1:4]


class GeneRecord(NamedTuple):
    """The primary names in one row of gene_info."""

    ncbi_id: str
    symbol: str
    locus_tag: str  # empty if the gene has none


@dataclass(frozen=True, eq=False)
class GeneInfo:
    """A catalogue of gene names, keyed by NCBI Gene ID.

    Cross-references lack the database prefix: `ENSG00000141510`, `HGNC:11998`.
    """

    ids: pa.Array
    symbols: pa.Array
    is_secondary_taxon: Bools  # differs from the first gene's, as Neanderthal genes in the human file do
    names: pa.Table  # columns: name, type, row (index into `ids`)

    @property
    def examples(self) -> list[str]:
        """The names of the first gene."""
        ids = self.ids[:1].to_pylist()
        return [*ids, *self.get_symbols(ids).values(), *chain(*self.get_aliases(ids).values())]

    def find_genes(self, names: Iterable[str], use_synonyms: bool = True) -> dict[str, list[str]]:
        """Return the genes of each known name, using only its name type of highest precedence."""
        hits = self.names.filter(_mask_members(self.names["name"], names))
        if not use_synonyms:
            hits = hits.filter(pc.less(hits["type"], _SYNONYM))
        ranks = 2 * hits["type"].to_numpy() + self.is_secondary_taxon[hits["row"].to_numpy()]
        name_codes = pc.index_in(hits["name"], hits["name"]).to_numpy()
        min_ranks = np.full(len(ranks), 2 * _SYNONYM + 1)
        np.minimum.at(min_ranks, name_codes, ranks)
        hits = hits.filter(ranks == min_ranks[name_codes])
        return _group_unique_values(hits["name"], self.ids.take(hits["row"]))

    def get_symbols(self, genes: Iterable[str]) -> dict[str, str]:
        """Return the symbol of each of `genes` that is in the catalogue."""
        is_selected = _mask_members(self.ids, genes)
        ids = self.ids.filter(is_selected).to_pylist()
        return dict(zip(ids, self.symbols.filter(is_selected).to_pylist(), strict=True))

    def get_aliases(self, genes: Iterable[str]) -> dict[str, list[str]]:
        """Return the locus tag, unprefixed cross-references and unique synonyms of each of `genes`."""
        names = self.names["name"]
        name_types = self.names["type"].to_numpy()
        is_selected = _mask_members(self.ids, genes)[self.names["row"].to_numpy()]
        is_synonym = is_selected & (name_types == _SYNONYM)
        synonym_codes = pc.index_in(names, names.filter(is_synonym)).fill_null(-1).to_numpy() + 1
        is_unique = np.bincount(synonym_codes)[synonym_codes] == 1
        is_identifier = is_selected & np.isin(name_types, (_LOCUS_TAG, _CROSS_REFERENCE))
        aliases = self.names.filter(is_identifier | (is_synonym & is_unique))
        aliases = aliases.filter(pc.invert(pc.match_substring(aliases["name"], ":")))
        return _group_unique_values(self.ids.take(aliases["row"]), aliases["name"])


def is_gene_info(data: bytes, column_count: int = 1) -> bool:
    """Return whether `data` starts with the first `column_count` names of gene_info's header."""
    return data.startswith("".join(f"{name}\t" for name in _NCBI_HEADER[:column_count]).encode())


def is_hgnc_set(data: bytes) -> bool:
    """Return whether `data` starts with the header of HGNC's complete set."""
    return data.startswith(b"hgnc_id\t")


def fetch_gene_info(species: Species, option: str = "--id-map", refresh: bool = False) -> Download[GeneInfo]:
    """Download the gene_info of `species`. `option` accepts a local copy instead."""
    from pathsource.io.open_data import fetch_file  # slow to import

    return fetch_file(species.gene_info_url, _parse_gene_info_reply, f"give it to {option}", refresh)


def fetch_hgnc_set(refresh: bool) -> Download[GeneInfo] | None:
    """Download HGNC's complete set, or warn and return None if the download fails."""
    from pathsource.io.open_data import fetch_best_effort  # slow to import

    consequence = (
        "Without HGNC's set, proteins are matched by their labels. Try later, or give it and NCBI's "
        "gene_info to --gene-names."
    )
    return fetch_best_effort(HGNC_URL, _parse_hgnc_reply, consequence, refresh)


def read_gene_info(data: bytes, label: str) -> GeneInfo:
    """Parse the catalogue in `data`, which may be gzipped, or load it from the cache."""
    gene_info = load_or_compute(
        ("gene info", hashlib.sha256(data).hexdigest()),
        lambda _: build_gene_info(parse_name_table(unpack_bytes(data, label), label)),
    )
    if gene_info is None:
        raise InputError(
            f"{label} is not NCBI's gene_info. Give that file, as downloaded.",
            IdentifierCause.NOT_GENE_INFO,
            label=label,
        )
    return gene_info


def parse_name_table(data: bytes, label: str) -> Table:
    """Parse any table. Read only the name columns of NCBI's gene_info, whose quotation marks are literal."""
    if is_gene_info(data, len(_NCBI_HEADER)):
        with suppress(pa.ArrowInvalid):  # `parse_table` reports the cause
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(use_threads=False),
                pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(_NCBI_NAME_COLUMNS, pa.string()),
                    include_columns=_NCBI_NAME_COLUMNS,
                    include_missing_columns=True,
                ),
            )
            return Table(label, table.column_names, table.columns)
    return parse_table(data, label)


def parse_gene_records(data: bytes, label: str) -> tuple[list[GeneRecord], list[list[str]]]:
    """Return the gene_info records in `data`, and the rows of any other format that precede a header.

    `data` may be an extract of gene_info that lacks the header or some columns.
    """
    rows: list[Iterable[str]] = []  # cells of _RECORD_COLUMNS
    other_rows = []
    if is_gene_info(data, 1 + len(_RECORD_COLUMNS)):
        columns = parse_name_table(data, label).columns[1:4]
        rows += zip(*(column.to_pylist() for column in columns), strict=True)
    else:
        text = decode_text(data).replace("#tax_id", "tax_id", 1)  # the header is not a comment
        header = None
        for _, cells in split_ragged_lines(text, label):
            if "GeneID" in cells:
                header = cells
            elif header or cells[0].isdecimal():
                cell_by_column = dict(zip(header or _NCBI_HEADER, cells, strict=False))
                ncbi_id, *names = (cell_by_column.get(column, "") for column in _RECORD_COLUMNS)
                rows.append((canonicalise_id(ncbi_id), *names))
            else:
                other_rows.append(cells)
    records = [
        GeneRecord(ncbi_id, symbol, "" if locus_tag == "-" else locus_tag)
        for ncbi_id, symbol, locus_tag in rows
        if ncbi_id.isdecimal() and symbol
    ]
    return records, other_rows


def build_gene_info(table: Table) -> GeneInfo | None:
    """Build the catalogue in `table`, or return None if it lacks the required columns."""
    for required_columns in _REQUIRED_COLUMNS:
        if all(table.find_column(key) is not None for key in required_columns):
            return _index_names(table, id_column=required_columns[0])
    return None


def build_gene_info_from_pairs(table: Table) -> GeneInfo:
    """Build a catalogue from a two-column `table`, whose more numeric column holds NCBI Gene IDs.

    The header is treated as a row, because the file may have none.
    """
    columns = [[name, *table.get_text(index)] for index, name in enumerate(table.header)]
    names, ncbi_ids = sorted(columns, key=lambda cells: sum(map(str.isdecimal, cells)))
    pairs = Table(table.label, ["geneid", "locustag"], [pa.array(ncbi_ids), pa.array(names)])
    return _index_names(pairs, id_column="geneid")


def _index_names(table: Table, id_column: str) -> GeneInfo:
    """Build the catalogue of all names in `table`, whose NCBI Gene IDs are in `id_column`."""
    ids = _get_text_column(table, id_column)
    if not pc.all(pc.utf8_is_decimal(ids)).as_py():
        ids = pa.array(map(canonicalise_id, ids.to_pylist()), pa.string())
    has_id = np.asarray(pc.utf8_is_decimal(ids))
    name_tables = [_make_name_table(ids, _ID, np.arange(len(ids))).filter(has_id)]
    for key, name_type in _NAME_TYPE_BY_COLUMN.items():
        if table.find_column(key) is None:
            continue
        name_lists = pc.split_pattern(_get_text_column(table, key), "|")
        rows = np.asarray(pc.list_parent_indices(name_lists))
        if key == "dbxrefs":  # remove the database prefix
            name_lists = pc.list_slice(pc.split_pattern(name_lists.flatten(), ":", max_splits=1), 1)
            rows = rows[np.asarray(pc.list_parent_indices(name_lists))]
        names = name_lists.flatten()
        # Numeric IDs of other databases would be mistaken for NCBI Gene IDs.
        is_name = has_id[rows] & ~np.asarray(pc.utf8_is_decimal(names)) & ~_mask_members(names, ("", "-"))
        name_tables.append(_make_name_table(names, name_type, rows).filter(is_name))
    taxa = _get_text_column(table, "taxid")
    is_secondary_taxon = ~_mask_members(taxa, taxa[:1].to_pylist())
    return GeneInfo(ids, _get_text_column(table, "symbol"), is_secondary_taxon, pa.concat_tables(name_tables))


def _make_name_table(names: pa.Array, name_type: int, rows: Ints) -> pa.Table:
    return pa.table({"name": names, "type": np.full(len(rows), name_type), "row": rows})


def _parse_gene_info_reply(data: bytes, label: str) -> GeneInfo:
    if not data.startswith(b"\x1f\x8b"):  # only gzip reveals truncation
        raise InputError(f"{label} is not gzipped gene_info", IdentifierCause.NOT_GENE_INFO, label=label)
    return read_gene_info(data, label)


def _parse_hgnc_reply(data: bytes, label: str) -> GeneInfo:
    if not (is_hgnc_set(data) and data.endswith(b"\n")):
        raise InputError(
            f"{label} is cut off, or is not HGNC's set", IdentifierCause.NOT_HGNC_SET, label=label
        )
    return read_gene_info(data, label)


def _get_text_column(table: Table, key: str) -> pa.Array:
    """Return the column `key` as trimmed text, or empty strings if `table` lacks it."""
    index = table.find_column(key)
    if index is None:
        return pa.repeat("", len(table.columns[0]))
    cells = pc.utf8_trim_whitespace(table.columns[index].cast(pa.string()).fill_null(""))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _mask_members(column: pa.Array, values: Iterable[str]) -> Bools:
    """Return a mask, shape (len(column),), of the cells that are in `values`."""
    return np.asarray(pc.is_in(column, pa.array(list(values), pa.string())))


def _group_unique_values(keys: pa.Array, values: pa.Array) -> dict[str, list[str]]:
    return group_rows(dict.fromkeys(zip(keys.to_pylist(), values.to_pylist(), strict=True)))
