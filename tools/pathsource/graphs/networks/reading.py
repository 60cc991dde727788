"""Conversion of edge tables and SIGNOR's release to one regulatory or signalling network.

Until `align_networks`, the ID of a complex, family or small molecule is NON_GENE_PREFIX and its name, so
that it matches no gene. An arc of origin `complex` leads from a member to its complex.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple, cast

import numpy as np

from pathsource.core.assembly import ArcAttributes, assemble_pathway, factorize, take_values
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import NON_GENE_PREFIX, ORIGINS, TRANSCRIPTIONAL, Citation, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import SIGNOR
from pathsource.graphs.file_sources import read_member
from pathsource.graphs.formats.attributed_graph import from_networks
from pathsource.graphs.formats.edge_table import parse_edge_table
from pathsource.graphs.formats.graph_tables import parse_graph_table
from pathsource.graphs.formats.signor import SignorTable, strip_isoform_suffix
from pathsource.graphs.formats.signs import add_transcription_subtypes, infer_type_sign
from pathsource.io.archives import Member
from pathsource.io.causes import IoCause
from pathsource.io.tables.reader import Table
from pathsource.io.xml import is_xml

type NetworkKind = Literal["regulons", "signalling"]

# CollecTRI's two complexes, which OmniPath lists as all their dimers.
FACTOR_SUBUNITS = {
    "AP1": frozenset(["FOS", "FOSB", "FOSL1", "FOSL2", "JUN", "JUNB", "JUND"]),
    "NFKB": frozenset(["NFKB1", "NFKB2", "REL", "RELA", "RELB"]),
}
_MEMBERSHIP = ArcAttributes.from_sign(1, ["form complex"], ORIGINS.index("complex"))
_SIGNOR_NON_GENE_TYPES = ("complex", "proteinfamily", "smallmolecule")


class _Records(NamedTuple):
    """Arcs that may repeat, with the symbols of their nodes."""

    arcs: list[tuple[str, str, ArcAttributes]]
    symbols: Mapping[str, str]
    citations: Sequence[Citation]


def read_network(kind: NetworkKind, sources: Iterable[Member | Table], notes: NoteCollector) -> Pathway:
    """Read all graphs in `sources` as one network. Only recognised databases are cited."""
    arcs = []
    symbols: dict[str, str] = {}
    citations: list[Citation] = []
    label = f"--{kind}"
    for source in sources:
        label = source.label
        for records in _parse_source(kind, source, notes):
            arcs += records.arcs
            symbols |= records.symbols
            citations += records.citations
    if not arcs:
        raise InputError(
            f"{label} has no arc for --{kind}. Give a table with the columns source, target and weight.",
            GraphCause.NO_ARCS,
            label=label,
        )
    if kind == "regulons":
        arcs = _join_factor_subunits(arcs, symbols)
    pooled = _pool_records(arcs)
    genes = sorted({node for pair in pooled for node in pair})
    index = {gene: position for position, gene in enumerate(genes)}
    return assemble_pathway(
        label,
        genes,
        np.array([index[node] for pair in pooled for node in pair], dtype=np.int64).reshape(-1, 2),
        *factorize(pooled.values()),
        pathway_id=kind,
        title=kind,
        sources=tuple(citations[:1]),
        symbols={gene: symbols[gene] for gene in genes if gene in symbols},
    )


def _parse_source(kind: NetworkKind, source: Member | Table, notes: NoteCollector) -> Iterator[_Records]:
    complexes = FACTOR_SUBUNITS if kind == "regulons" else {}
    if isinstance(source, Member) and is_xml(source.data):
        graphs = read_member(source, notes)
    else:
        content = parse_graph_table(source, notes) if isinstance(source, Member) else source
        if signor_table := SignorTable.detect(content):
            _check_last_row(signor_table, source.label)
            yield _parse_signor(kind, signor_table)
            return
        if isinstance(content, Table):
            graphs = from_networks(parse_edge_table(content, notes, complexes), kind, source.label, notes)
        else:
            graphs = cast(list[Pathway], content)
    for graph in graphs:
        yield _list_records(kind, graph)


def _list_records(kind: NetworkKind, graph: Pathway) -> _Records:
    @cache
    def build_attributes(weight: int, origin: int, subtypes: str) -> ArcAttributes:
        if kind == "signalling":
            return ArcAttributes.from_sign(weight, subtypes.split(","), origin)
        return ArcAttributes.from_sign(weight, ["repression" if weight < 0 else "expression"])

    attributes = map(
        build_attributes, graph.weights.tolist(), graph.origins.tolist(), graph.subtypes, strict=True
    )
    sources, targets = (take_values(graph.genes, column) for column in graph.arcs.T)
    return _Records(list(zip(sources, targets, attributes, strict=True)), graph.symbols, graph.sources)


def _check_last_row(table: SignorTable, label: str) -> None:
    """Reject a table that ends within a row. SIGNOR's release has no final newline to check instead."""
    if any(table.rows[-1]) and len(table.rows[-1]) < min(map(len, table.rows[:-1]), default=0):
        raise InputError(
            f"{label} ends in the middle of a row, so it is cut off. Download it again.",
            IoCause.TRUNCATED_FILE,
            label=label,
        )


def _parse_signor(kind: NetworkKind, table: SignorTable) -> _Records:
    """Keep proteins, complexes, families and metabolites; as regulons, only the transcriptional arcs."""
    symbols: dict[str, str] = {}

    @cache
    def parse_node(name: str, entity_type: str, entity_id: str) -> str | None:
        if entity_type in _SIGNOR_NON_GENE_TYPES and name:
            return NON_GENE_PREFIX + name
        if entity_type != "protein" or not entity_id:
            return None
        accession = strip_isoform_suffix(entity_id)
        if name and (accession == entity_id or accession not in symbols):
            symbols[accession] = name
        return accession

    @cache
    def parse_attributes(effect: str, mechanism: str) -> ArcAttributes | None:
        if effect == "form complex":
            return _MEMBERSHIP
        attributes = ArcAttributes.from_sign(infer_type_sign(effect), [effect, mechanism])
        attributes = add_transcription_subtypes(attributes)
        return attributes if kind == "signalling" or _is_transcriptional(attributes) else None

    records = zip(
        map(parse_node, *table.get_columns("entitya", "typea", "ida"), strict=True),
        map(parse_node, *table.get_columns("entityb", "typeb", "idb"), strict=True),
        map(parse_attributes, *table.get_columns("effect", "mechanism"), strict=True),
        strict=True,
    )
    arcs = [(source, target, data) for source, target, data in records if source and target and data]
    return _Records(arcs, symbols, [SIGNOR])


def _join_factor_subunits(
    arcs: list[tuple[str, str, ArcAttributes]], symbols: Mapping[str, str]
) -> list[tuple[str, str, ArcAttributes]]:
    """Mark the complexes of FACTOR_SUBUNITS as non-genes, and add arcs from their subunits in `arcs`."""
    nodes = sorted({arc[0] for arc in arcs} | {arc[1] for arc in arcs})
    node_by_symbol = {symbols.get(node, node).upper(): node for node in nodes}
    complex_ids = {}
    memberships = []
    for name, subunits in FACTOR_SUBUNITS.items():
        members = [node_by_symbol[symbol] for symbol in subunits & node_by_symbol.keys()]
        if members and name in node_by_symbol:  # without them, AP1 may be the plant gene
            complex_ids[node_by_symbol[name]] = NON_GENE_PREFIX + name
            memberships += [(member, NON_GENE_PREFIX + name, _MEMBERSHIP) for member in members]
    return memberships + [
        (complex_ids.get(source, source), complex_ids.get(target, target), data)
        for source, target, data in arcs
    ]


def _is_transcriptional(attributes: ArcAttributes) -> bool:
    return not TRANSCRIPTIONAL.isdisjoint(attributes.subtypes)


def _pool_records(arcs: Iterable[tuple[str, str, ArcAttributes]]) -> dict[tuple[str, str], ArcAttributes]:
    """Give each pair the majority sign of its records. Other records take precedence over transcription."""
    groups: defaultdict[tuple[str, str], list[ArcAttributes]] = defaultdict(list)
    for source, target, attributes in arcs:
        groups[source, target].append(attributes)

    @cache
    def pool_group(*records: ArcAttributes) -> ArcAttributes:
        signs, origins, subtypes = zip(
            *([record for record in records if not _is_transcriptional(record)] or records), strict=True
        )
        sign = int(np.sign(sum(map(sum, signs))))
        return ArcAttributes.from_sign(sign, frozenset().union(*subtypes), max(origins))

    return {pair: pool_group(*records) for pair, records in groups.items()}
