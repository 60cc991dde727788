"""Readers of SIF and TRRUST, and format detection for all tabular graph files."""

import re
from itertools import takewhile
from pathlib import PurePosixPath
from typing import cast

from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import TRRUST
from pathsource.graphs.formats.attributed_graph import Network, from_networks
from pathsource.graphs.formats.edge_columns import extract_first_table, has_edge_header
from pathsource.graphs.formats.edge_table import parse_edge_table
from pathsource.graphs.formats.gene_sets import (
    is_missing_or_url,
    parse_gmt,
    parse_long_gene_sets,
    warn_of_dates,
)
from pathsource.graphs.formats.signor import SignorTable, from_signor_rows, is_signor_header
from pathsource.graphs.formats.signs import NUMBER, is_relation, is_symmetric
from pathsource.io.archives import Member
from pathsource.io.tables.delimited import Line, split_ragged_lines
from pathsource.io.tables.reader import TYPED_TABLES, Table, parse_table, unpack_bytes

_JSON = re.compile(r'\s*(\[\s*)*\{\s*"')
_TRRUST_SIGNS = {"Activation": 1, "Repression": -1, "Unknown": 0}


def parse_graph_table(member: Member, notes: NoteCollector) -> SignorTable | Table | list[Pathway]:
    """Parse `member` as SIGNOR's table, an edge table, or the graphs of a format without a header.

    The format is detected from the header, the extension or the line structure.
    """
    label = member.label
    suffix = PurePosixPath(member.name).suffix.lower()
    data = unpack_bytes(member.data, label)
    is_text = not data.startswith(TYPED_TABLES)
    text = data.decode() if is_text else ""
    if _JSON.match(text):
        raise InputError(
            f"{label} is JSON, such as CX or Cytoscape.js, which is not read. Export the network as GraphML "
            "or SIF, or gene sets as GMT.",
            GraphCause.JSON_GRAPH,
            label=label,
        )
    if is_signor_header(text[: text.find("\n")].split("\t")):  # SIGNOR's quotation marks are literal
        return SignorTable([line.split("\t") for line in text.split("\n")])
    if not is_text or (suffix != ".gmt" and has_edge_header(text)):
        table = parse_table(extract_first_table(text, label, notes).encode() or data, label)
        if table.record is not None:
            raise InputError(
                f"{label} holds results or a matrix, not graphs. Give --graphs pathways, such as the output "
                "of get-pathways.",
                GraphCause.RESULTS_AS_GRAPH,
                label=label,
            )
        return table
    lines = _skip_titles(split_ragged_lines(text, label), label, notes)
    if suffix not in (".gmt", ".sif") and _is_trrust(lines):
        return _convert_networks([_parse_trrust(lines)], member, notes)
    if suffix == ".gmt" or (suffix != ".sif" and _is_gmt(lines, label)):
        return parse_gmt(lines, label, notes)
    return _convert_networks([_parse_sif(lines, label)], member, notes)


def read_table_pathways(member: Member, notes: NoteCollector) -> list[Pathway]:
    """Read the pathways of the tabular file `member`."""
    content = parse_graph_table(member, notes)
    if signor_table := SignorTable.detect(content):
        return from_signor_rows(signor_table.rows, {}, PurePosixPath(member.name).stem, member.label, notes)
    if not isinstance(content, Table):
        return cast(list[Pathway], content)
    return parse_long_gene_sets(content, notes) or _convert_networks(
        parse_edge_table(content, notes), member, notes
    )


def _convert_networks(networks: list[Network], member: Member, notes: NoteCollector) -> list[Pathway]:
    nodes = {node for network in networks for node in (*network.nodes, *network.sources, *network.targets)}
    warn_of_dates(map(str, nodes), member.label, notes)
    return from_networks(networks, PurePosixPath(member.name).stem, member.label, notes)


def _skip_titles(lines: list[Line], label: str, notes: NoteCollector) -> list[Line]:
    """Drop the leading lines that are one cell of several words."""
    titles = list(takewhile(lambda line: len(line.cells) == 1 and " " in line.cells[0], lines[:-1]))
    for title in titles:
        notes.count_warning(f"{label}: lines with no genes were left out", title.cells[0])
    return lines[len(titles) :]


def _is_trrust(lines: list[Line]) -> bool:
    """Return whether each line has a factor, a target, a mode of regulation and PubMed IDs."""
    return bool(lines) and all(
        len(cells) == 4 and cells[2] in _TRRUST_SIGNS and re.fullmatch(r"[\d;, ]+", cells[3])
        for _, cells in lines
    )


def _parse_trrust(lines: list[Line]) -> Network:
    factors, targets, modes, _ = zip(*(line.cells for line in lines), strict=True)
    return Network(
        sources=factors,
        targets=targets,
        edge_data={"sign": [_TRRUST_SIGNS[mode] for mode in modes], "type": ["transcriptional"] * len(modes)},
        citations=(TRRUST,),
    )


def _is_gmt(lines: list[Line], label: str) -> bool:
    """Return True if `lines` are GMT and False if they are SIF. Reject ambiguous input."""
    rows = list(dict.fromkeys(tuple(line.cells) for line in lines if len(line.cells) > 2))
    first_column = {row[0] for row in rows}
    second_column = {row[1] for row in rows}
    other_columns = {cell for row in rows for cell in row[2:]}
    is_numeric = 2 * sum(bool(NUMBER.fullmatch(row[1])) for row in rows) >= len(rows)
    is_table = len(rows) > 2 and (len(set(map(len, rows))) == 1 or "sample" in rows[0][0].lower())
    if rows and second_column.isdisjoint(first_column) and not other_columns <= {"1", "-1", "0", "+", "-"}:
        if all(len(name.split()) <= 2 and is_relation(name) for name in second_column):
            return False
        if all(name.startswith(("http://", "https://")) for name in second_column):
            return True
        if not is_numeric and len(first_column) == len(rows) and first_column.isdisjoint(other_columns):
            if all(map(is_missing_or_url, second_column)) or (max(map(len, rows)) > 3 and not is_table):
                return True
        elif (
            not is_numeric
            and second_column.isdisjoint(other_columns)
            and not first_column.isdisjoint(other_columns)
        ):
            return False
    raise InputError(
        f"{label} is not clearly GraphML, GPML, SIF, GMT or an edge table. Give an edge table a header with "
        "the columns source and target; end the name of a SIF file in .sif, and of a GMT file in .gmt.",
        GraphCause.AMBIGUOUS_FORMAT,
        label=label,
    )


def _parse_sif(lines: list[Line], label: str) -> Network:
    """Parse SIF `lines`: a source, an interaction type and one or more targets, or a single node."""
    for line_number, cells in lines:
        if len(cells) == 2 or not cells[0]:
            raise InputError(
                f"{label}, line {line_number}: a SIF line has a source, a type and targets, or one gene. "
                "Complete the line, or start it with # if it is a comment.",
                GraphCause.INVALID_SIF_LINE,
                line_number=line_number,
            )
    edges = [(cells[0], cells[1], target) for _, cells in lines for target in cells[2:] if target]
    symmetric = {name: is_symmetric(name) for name in {edge[1] for edge in edges}}
    return Network(
        nodes={cells[0]: {} for _, cells in lines},
        sources=[edge[0] for edge in edges],
        targets=[edge[2] for edge in edges],
        edge_data={"type": [edge[1] for edge in edges]},
        undirected=[symmetric[edge[1]] for edge in edges],
    )
