"""Reader of edge tables (one row per edge) from databases, graphite, Cytoscape, igraph and spreadsheets."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import product

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import MAX_MEASURED
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.formats.attributed_graph import Network
from pathsource.graphs.formats.edge_columns import Columns, detect_database, extract_edge_columns
from pathsource.graphs.formats.signs import ARROW, EDGE_ATTRIBUTE_NAMES, infer_type_sign, is_symmetric
from pathsource.io.tables.cells import is_missing, is_unnamed, normalise_header
from pathsource.io.tables.reader import Table

_COMPOUND_ID_TYPES = ("chebi", "keggcomp", "keggglycan", "keggdrug", "hmdb", "pubchem", "cas")
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "1", "1.0", "directed"), True)
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "0", "0.0", "undirected"), False)

Complexes = Mapping[str, frozenset[str]]  # the symbols of the subunits, by name
Genes = tuple[str, ...]  # at one endpoint of an edge: none, one, or the members of a complex


def parse_edge_table(table: Table, notes: NoteCollector, complexes: Complexes | None = None) -> list[Network]:
    """Parse `table` into one graph per pathway. A row with a single endpoint adds an isolated gene.

    An OmniPath complex is expanded to its members, unless they are all subunits of one of `complexes`.
    """
    columns = extract_edge_columns(table, notes)
    for endpoint in ("source", "target"):
        if columns[endpoint] and all(map(is_unnamed, columns[endpoint])):
            raise InputError(
                f"{table.label}: no edge has a {endpoint}. Fill that column, or give gene sets as GMT.",
                GraphCause.EMPTY_ENDPOINT_COLUMN,
                column=endpoint,
            )
    symbols = _collect_symbols(columns)
    sources, targets = (
        _parse_endpoint_genes(columns, endpoint, symbols, complexes or {}, table.label, notes)
        for endpoint in ("source", "target")
    )
    data, undirected = _parse_edge_data(columns, table.label)
    database = detect_database(table)
    networks = []
    for pathway_id, rows in _group_rows_by_pathway(columns, table.label, notes).items():
        edges = [(row, *pair) for row in rows for pair in product(sources[row], targets[row])]
        genes = {gene for row in rows for gene in (*sources[row], *targets[row])}
        title = columns["title"][rows[0]] if "title" in columns else None
        networks.append(
            Network(
                attributes={"pathway_id": pathway_id, "title": title},
                nodes={gene: {"symbol": symbols[gene]} if gene in symbols else {} for gene in sorted(genes)},
                sources=[edge[1] for edge in edges],
                targets=[edge[2] for edge in edges],
                edge_data={name: [cells[edge[0]] for edge in edges] for name, cells in data.items()},
                undirected=[undirected[edge[0]] for edge in edges],
                citations=(database,) if database else (),
            )
        )
    return networks


def _group_rows_by_pathway(columns: Columns, label: str, notes: NoteCollector) -> dict[str | None, list[int]]:
    """Return the row indices by pathway ID, or under None if the table has no pathway column.

    Pathway Commons' per-edge pathway lists are used only if the graph has over `MAX_MEASURED` nodes.
    """
    groups: defaultdict[str | None, list[int]] = defaultdict(list)
    if "pathways" in columns and len({*columns["source"], *columns["target"]}) > MAX_MEASURED:
        for row, cell in enumerate(columns["pathways"]):
            notes.count_event("edges that belong to no pathway were left out", label, not cell)
            for name in filter(None, map(str.strip, cell.split(";"))):
                groups[name].append(row)
        return groups
    for row, pathway_id in enumerate(columns.get("pathway") or [None] * len(columns["source"])):
        if pathway_id == "":
            endpoints = format_name_list([columns["source"][row], columns["target"][row]])
            raise InputError(
                f"{label}: the row of {endpoints} names no pathway. Name one on every row.",
                GraphCause.MISSING_PATHWAY_ID,
                row_index=row,
            )
        groups[pathway_id].append(row)
    return groups


def _collect_symbols(columns: Columns) -> dict[str, str]:
    pairs = {
        pair
        for endpoint in ("source", "target")
        for pair in zip(columns[endpoint], columns.get(f"{endpoint}_symbol", ()), strict=False)
    }
    return {gene: symbol for gene, symbol in sorted(pairs) if not is_unnamed(symbol)}


def _parse_endpoint_genes(
    columns: Columns,
    endpoint: str,
    symbols: dict[str, str],
    complexes: Complexes,
    label: str,
    notes: NoteCollector,
) -> list[Genes]:
    """Return the genes at `endpoint` ("source" or "target") of each row.

    OmniPath sorts a complex's accessions and symbols independently, so they are paired through `symbols`.
    """
    by_symbol = {symbol: gene for gene, symbol in symbols.items()}

    @cache
    def parse_cell(cell: str, id_type: str) -> Genes:
        if normalise_header(id_type) in _COMPOUND_ID_TYPES or cell.upper().startswith("CHEBI:"):
            notes.count_warning(f"{label}: edges of compounds were left out", f"{id_type}:{cell}".lstrip(":"))
            return ()
        if not cell.startswith("COMPLEX:"):
            return () if is_unnamed(cell) else (cell,)
        if cell in symbols:
            members = symbols[cell].split("_")
            names = [name for name in complexes if complexes[name].issuperset(map(str.upper, members))]
            return tuple(names or (by_symbol.get(symbol, symbol) for symbol in members))
        return tuple(cell.removeprefix("COMPLEX:").split("_"))

    id_types = columns.get(f"{endpoint}_id_type") or [""] * len(columns[endpoint])
    return list(map(parse_cell, columns[endpoint], id_types, strict=True))


def _parse_edge_data(columns: Columns, label: str) -> tuple[Columns, list[bool]]:
    """Return the edge attribute columns for `parse_edge_attributes`, and whether each row is undirected."""
    blank = [""] * len(columns["source"])
    data = {name: columns[name] for name in EDGE_ATTRIBUTE_NAMES if name in columns}
    directions = columns.get("direction", blank)
    types = columns.get("type", blank)

    @cache
    def is_true(cell: str, role: str) -> bool:
        if not (cell.lower() in _BOOLEANS or is_missing(cell)):
            remedy = "Write 1 or 0."
            if role == "direction":
                remedy = "Write directed or undirected, or name the column `sign` if it holds signs."
            raise InputError(
                f"{label}: an edge has the {role} {cell!r}. {remedy}",
                GraphCause.INVALID_BOOLEAN,
                role=role,
                value=cell,
            )
        return _BOOLEANS.get(cell.lower(), False)

    @cache
    def derive_sign(
        stimulation: str, inhibition: str, consensus_stimulation: str, consensus_inhibition: str
    ) -> str:
        """Derive the sign from OmniPath's flags, using the consensus flags if both are set."""
        if is_true(stimulation, "stimulation") and is_true(inhibition, "inhibition"):
            stimulation, inhibition = consensus_stimulation, consensus_inhibition
        return str(is_true(stimulation, "stimulation") - is_true(inhibition, "inhibition"))

    @cache
    def is_undirected(direction: str, *type_names: str) -> bool:
        if is_missing(direction):
            return is_symmetric(next(filter(None, type_names), "")) and not any(
                map(infer_type_sign, type_names)
            )
        return not is_true(direction, "direction")

    if columns.keys() & {"stimulation", "inhibition"} and "sign" not in data:
        flags = ("stimulation", "inhibition", "consensus_stimulation", "consensus_inhibition")
        data["sign"] = list(map(derive_sign, *(columns.get(role, blank) for role in flags), strict=True))
    arrows = set(filter(ARROW.fullmatch, set(directions)))
    if arrows - {"-"} or (arrows and set(directions) == arrows):
        data["arrow"] = [cell if cell in arrows else "" for cell in directions]
        directions = ["directed" if cell in arrows else cell for cell in directions]
        data["type"] = [cell.replace(";", ",") for cell in types]
    if "resources" in columns:
        data["type"] = [
            f"{type_name},transcriptional" if re.search("CollecTRI|DoRothEA", cell) else type_name
            for type_name, cell in zip(types, columns["resources"], strict=True)
        ]
    type_names = (columns.get(role, blank) for role in ("interaction", "effect", "type"))
    return data, list(map(is_undirected, directions, *type_names, strict=True))
