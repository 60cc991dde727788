"""Orthologs of human genes, from HCOP's table or from two columns."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from pathsource.core.errors import InputError
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.identifiers.species import Species
from pathsource.io.derived_cache import load_or_compute
from pathsource.io.tables.cells import is_unnamed, normalise_header
from pathsource.io.tables.reader import Table, read_table_bytes

if TYPE_CHECKING:
    from pathsource.io.open_data import Download

MIN_SUPPORT = 3  # databases that must list a pair, as in decoupler
MAX_ORTHOLOGS = 5  # of one gene; more is an expanded family, none of whose members stands for the gene
_HCOP_URL = "https://storage.googleapis.com/public-download-files/hcop/human_{}_hcop_fifteen_column.txt.gz"
_NAME_SUFFIXES = ("entrezgene", "ensemblgene", "symbol")  # of HCOP's columns, in order of precedence

type Names = tuple[str, ...]  # of one gene, in order of precedence; the last is its symbol, if it has one


class Orthologs(NamedTuple):
    """Pairs of a human gene and a gene of another species."""

    pairs: list[tuple[Names, Names]]
    is_hcop: bool  # otherwise, either column may be the human one

    def orient(self, human_names: Collection[str]) -> Orthologs:
        """Return the pairs with the column that has more of `human_names` first."""
        if self.is_hcop:
            return self
        counts = [sum(pair[column][0] in human_names for pair in self.pairs) for column in (0, 1)]
        return self if counts[0] >= counts[1] else Orthologs([pair[::-1] for pair in self.pairs], False)


def fetch_orthologs(species: Species, refresh: bool, fail_fast: bool = False) -> Download[Orthologs]:
    """Download HCOP's table of the vertebrate `species`."""
    from pathsource.io.open_data import fetch_file  # slow to import

    def parse_reply(data: bytes, label: str) -> Orthologs:
        if not data.startswith(b"\x1f\x8b"):  # only gzip reveals truncation
            raise InputError(f"{label} is not HCOP's table", IdentifierCause.NOT_ORTHOLOGS, label=label)
        return read_orthologs(data, label)

    url = _HCOP_URL.format(species.hcop_name)
    return fetch_file(
        url, parse_reply, "give it to --orthologs (`none` uses no human graph)", refresh, fail_fast=fail_fast
    )


def read_orthologs(data: bytes, label: str) -> Orthologs:
    """Parse the table in `data`, which may be gzipped, or load it from the cache."""
    key = ("orthologs", hashlib.sha256(data).hexdigest())
    return load_or_compute(key, lambda _: parse_orthologs(read_table_bytes(data, label)))


def parse_orthologs(table: Table) -> Orthologs:
    """Parse HCOP's table, or two columns, whose header counts as a pair because the file may have none."""
    keys = list(map(normalise_header, table.header))
    name_columns = [
        index for suffix in _NAME_SUFFIXES for index, key in enumerate(keys) if key.endswith(suffix)
    ]
    human_columns = [index for index in name_columns if keys[index].startswith("human")]
    other_columns = [index for index in name_columns if index not in human_columns]
    is_hcop = bool("support" in keys and human_columns and other_columns)
    pairs: list[tuple[Names, Names]] = []
    if is_hcop:
        support = [len(set(cell.split(","))) for cell in table.get_text(keys.index("support"))]
        threshold = min(MIN_SUPPORT, max(support, default=0))
        rows = [row for row, count in enumerate(support) if count >= threshold]
        human_genes, other_genes = (
            _list_names(table, columns, rows) for columns in (human_columns, other_columns)
        )
        pairs = _select_supported_pairs(
            zip(human_genes, other_genes, map(support.__getitem__, rows), strict=True)
        )
    else:
        if table.is_frame and len(keys) == 3 and not keys[0]:  # the default index
            table = table.select_columns([1, 2])
        if len(table.header) == 2:
            first, second = ([name, *table.get_text(index)] for index, name in enumerate(table.header))
            pairs = [
                ((canonicalise_id(human),), (canonicalise_id(other),))
                for human, other in zip(first, second, strict=True)
                if not (is_unnamed(human) or is_unnamed(other))
            ]
    if not pairs:
        raise InputError(
            f"{table.label} has no pair of orthologs. Give --orthologs HCOP's table, or two columns: human "
            "genes and the study's genes.",
            IdentifierCause.NOT_ORTHOLOGS,
            label=table.label,
        )
    return Orthologs(pairs, is_hcop)


def _list_names(table: Table, columns: list[int], rows: list[int]) -> list[Names]:
    cells = [map(table.get_text(column).__getitem__, rows) for column in columns]
    return [tuple(name for name in names if not is_unnamed(name)) for names in zip(*cells, strict=True)]


def _select_supported_pairs(records: Iterable[tuple[Names, Names, int]]) -> list[tuple[Names, Names]]:
    """Keep the pairs with over half the best support of each of their genes; the others are paralogs."""
    records = [record for record in records if record[0] and record[1]]
    best_support: dict[tuple[int, str], int] = {}
    for *genes, support in sorted(records, key=lambda record: record[2]):
        best_support[0, genes[0][0]] = best_support[1, genes[1][0]] = support
    pairs = sorted(
        {
            (human, other)
            for human, other, support in records
            if 2 * support > max(best_support[0, human[0]], best_support[1, other[0]])
        }
    )
    ortholog_counts = Counter(human for human, _ in {(human[0], other[0]) for human, other in pairs})
    return [pair for pair in pairs if ortholog_counts[pair[0][0]] <= MAX_ORTHOLOGS]
