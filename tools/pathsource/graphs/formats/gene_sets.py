"""Readers of gene sets: GMT, and decoupler's long table. Each set is a pathway without arcs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import group_rows
from pathsource.core.assembly import check_gene_ids, check_pathway_size
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.identifiers.gene_ids import canonicalise_id, is_date
from pathsource.io.tables.cells import is_missing, is_unnamed, normalise_header
from pathsource.io.tables.delimited import Line
from pathsource.io.tables.reader import Table

_P_VALUE_COLUMNS = {"pvalue", "padj"}
_LONG_TABLE_COLUMNS = {"", "source", "target", "weight", "collection", *_P_VALUE_COLUMNS}
_MIN_LONG_TABLE_SET_SIZE = 5  # mean; sparser tables are graphs
_ENRICHR_WEIGHT = ",1.0"


class _GeneSet(NamedTuple):
    name: str
    title: str
    genes: Sequence[str]


def is_missing_or_url(description: str) -> bool:
    return is_missing(description) or description.startswith(("http://", "https://"))


def warn_of_dates(genes: Iterable[str], label: str, notes: NoteCollector) -> None:
    for gene in filter(is_date, genes):
        notes.count_warning(
            f"{label}: genes look like dates, which a spreadsheet makes of some symbols", gene
        )


def parse_gmt(lines: list[Line], label: str, notes: NoteCollector) -> list[Pathway]:
    """Parse GMT `lines`: a name, a description and genes."""
    members = set(chain.from_iterable(line.cells[2:] for line in lines))
    gene_description_count = sum(
        len(cells) > 1 and cells[1] != cells[0] and cells[1] in members and not is_missing_or_url(cells[1])
        for _, cells in lines
    )
    if 2 * gene_description_count > len(lines):
        raise InputError(
            f"{label}: the second column holds genes, where a GMT file has descriptions. Put a column of "
            "descriptions, or of NA, after the sets' names.",
            GraphCause.MISSING_GMT_DESCRIPTIONS,
            label=label,
        )
    gene_sets = []
    for line_number, (name, *cells) in lines:
        if not name:
            raise InputError(
                f"{label}, line {line_number}: the gene set has no name. Put one in the first column.",
                GraphCause.UNNAMED_GENE_SET,
                line_number=line_number,
            )
        if genes := list(filter(None, cells[1:])):
            gene_sets.append(_GeneSet(name, name if is_missing_or_url(cells[0]) else cells[0], genes))
        else:
            notes.count_warning(f"{label}: lines with no genes were left out", name)
    return _build_pathways(gene_sets, label, notes)


def parse_long_gene_sets(table: Table, notes: NoteCollector) -> list[Pathway] | None:
    """Parse `table` if its `source` column names sets and not genes; otherwise return None.

    Such sources are rarely targets, and either are spelled unlike them or come with PROGENy's p-values.
    """
    keys = list(map(normalise_header, table.header))
    if not {"source", "target"} <= set(keys) <= _LONG_TABLE_COLUMNS:
        return None
    pairs = zip(table.get_text(keys.index("source")), table.get_text(keys.index("target")), strict=True)
    genes_by_name = group_rows(pair for pair in pairs if not any(map(is_unnamed, pair)))
    targets = Counter(chain.from_iterable(genes_by_name.values()))
    name_count = len(genes_by_name)
    if (
        targets.total() < _MIN_LONG_TABLE_SET_SIZE * name_count
        or 4 * len(targets.keys() & genes_by_name) >= name_count
    ):
        return None
    spellings = Counter(map(_classify_spelling, targets))
    unlike_count = sum(10 * spellings[_classify_spelling(name)] < len(targets) for name in genes_by_name)
    if 2 * unlike_count <= name_count and not ("weight" in keys and _P_VALUE_COLUMNS.intersection(keys)):
        return None
    notes.count_warning(
        f"{table.label}: the sources were read as gene sets, without weights; if they are genes, add a "
        "column `direction`",
        min(genes_by_name),
        name_count,
    )
    return _build_pathways(
        [_GeneSet(name, name, genes) for name, genes in genes_by_name.items()], table.label, notes
    )


def _classify_spelling(name: str) -> tuple[bool, bool]:
    """Return whether `name` has a word separator, and whether it has a lowercase letter."""
    return re.search("[ _]", name) is not None, name != name.upper()


def _build_pathways(gene_sets: list[_GeneSet], label: str, notes: NoteCollector) -> list[Pathway]:
    """Build one pathway for each distinct set. Different sets of one name are numbered."""
    if not gene_sets:
        raise InputError(f"{label} holds no graph. Export it again.", GraphCause.NO_GRAPH, label=label)
    cells = set(chain.from_iterable(gene_set.genes for gene_set in gene_sets))
    gene_ids = {cell: canonicalise_id(cell.removesuffix(_ENRICHR_WEIGHT)) for cell in cells}
    check_gene_ids(label, sorted(gene_ids.values()))
    warn_of_dates(gene_ids.values(), label, notes)
    no_arcs = np.empty((0, 2), dtype=np.int64)
    no_values = np.empty(0, dtype=np.int64)
    variants: dict[str, list[tuple[str, ...]]] = {}
    pathways = []
    for name, title, members in gene_sets:
        genes = tuple(sorted(set(map(gene_ids.__getitem__, members))))
        check_pathway_size(label, len(genes))
        if genes in variants.setdefault(name, []):
            notes.count_warning(f"{label}: repeated gene sets were read once", name)
            continue
        variants[name].append(genes)
        suffix = f" ({len(variants[name])})" if len(variants[name]) > 1 else ""
        notes.count_warning(f"{label}: different gene sets of one name were numbered", name, bool(suffix))
        pathways.append(
            Pathway(
                pathway_id=name + suffix,
                title=title + suffix,
                genes=genes,
                arcs=no_arcs,
                weights=no_values,
                origins=no_values,
                subtypes=(),
            )
        )
    return pathways
