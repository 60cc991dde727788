"""A graph with named attributes, and its conversion to and from `Pathway`."""

import json
import math
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from pathsource.core.arrays import Bools, Ints
from pathsource.core.assembly import ArcAttributes, assemble_pathway, take_values
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import ADDED_BY, ORIGINS, Citation, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import KEGG
from pathsource.graphs.formats.serialisation import pack_pathway, unpack_pathway
from pathsource.graphs.formats.signs import parse_edge_attributes
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.io.migrations import infer_graph_database
from pathsource.io.tables.cells import format_cell

GRAPH_VERSION = 2
_NAME_ATTRIBUTES = ("name", "shared name", "id", "label")


@dataclass(kw_only=True)
class Network:
    """Nodes and edges in any order. Edges may repeat, and may name nodes that are not listed."""

    attributes: dict[str, Any] = field(default_factory=dict)
    nodes: Mapping[Any, Mapping[str, Any]] = field(default_factory=dict)  # attributes, by node
    sources: Sequence[Hashable] = ()
    targets: Sequence[Hashable] = ()
    edge_data: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # by attribute; None where absent
    undirected: bool | Sequence[bool] | Bools = False  # for all edges, or for each
    citations: tuple[Citation, ...] = ()


def get_graph_attributes(pathway: Pathway) -> dict[str, str | int]:
    """Return the graph attributes of `pathway`. Those of a triangulation include the packed pathway."""
    attributes: dict[str, str | int] = {
        name: getattr(pathway, name) for name in ("pathway_id", "title", "organism", "source_checksum")
    }
    attributes["format_version"] = GRAPH_VERSION
    if pathway.sources:
        attributes["sources"] = json.dumps([source._asdict() for source in pathway.sources])
    if pathway.triangulation:
        attributes |= {"edge_preset": pathway.triangulation.preset, "packed_pathway": pack_pathway(pathway)}
    return attributes


def to_attributed_graph(pathway: Pathway) -> Network:
    """Convert the arcs of `pathway`, or its triangulation."""
    edge_data: dict[str, Sequence[Any]]
    if chordal := pathway.triangulation:
        genes = chordal.genes
        pairs = chordal.edges
        edge_data = {"added_by": take_values(ADDED_BY, chordal.added_by)}
    else:
        genes = pathway.genes
        pairs = pathway.arcs
        origins = take_values(ORIGINS, pathway.origins)
        edge_data = {"weight": pathway.weights.tolist(), "origin": origins, "subtypes": pathway.subtypes}
    return Network(
        attributes=get_graph_attributes(pathway),
        nodes={gene: _get_node_attributes(pathway, gene) for gene in genes},
        sources=take_values(genes, pairs[:, 0]),
        targets=take_values(genes, pairs[:, 1]),
        edge_data=edge_data,
        undirected=chordal is not None,
    )


def from_networks(networks: Sequence[Network], stem: str, label: str, notes: NoteCollector) -> list[Pathway]:
    """Convert the graphs of one file to pathways. Default IDs are derived from the file's `stem`."""
    if not networks:
        raise InputError(f"{label} holds no graph. Export it again.", GraphCause.NO_GRAPH, label=label)
    ids = [stem] if len(networks) == 1 else [f"{stem}_{number + 1}" for number in range(len(networks))]
    return [from_network(network, name, label, notes) for network, name in zip(networks, ids, strict=True)]


def from_network(network: Network, default_id: str, label: str, notes: NoteCollector) -> Pathway:
    """Convert `network` to a pathway, using `default_id` if it has no `pathway_id` attribute."""
    texts = {name: str(value).strip() for name, value in network.attributes.items() if value is not None}
    pathway_id = texts.get("pathway_id") or default_id
    version = texts.get("format_version", "")
    if "source_checksum" in texts and version.isdecimal() and float(version) > GRAPH_VERSION:
        raise InputError(
            f"{label} was written by a newer pathsource. Upgrade, or make the graph again.",
            GraphCause.NEWER_FORMAT,
            version=version,
        )
    gene_by_node = _map_nodes_to_genes(network, label)
    genes = sorted(set(gene_by_node.values()))
    notes.count_event(
        "nodes merged with another of the same gene ID", pathway_id, len(gene_by_node) - len(genes)
    )
    gene_index = {gene: index for index, gene in enumerate(genes)}
    node_index = {node: gene_index[gene] for node, gene in gene_by_node.items()}
    arcs = np.column_stack(
        [
            np.fromiter(map(node_index.__getitem__, endpoints), np.int64)
            for endpoints in (network.sources, network.targets)
        ]
    )
    sources = network.citations or _parse_citations(texts)
    if "packed_pathway" in texts:
        packed = _unpack_triangulated(texts["packed_pathway"], genes, arcs, label)
        return replace(packed, pathway_id=pathway_id, sources=sources)
    codes, arc_pairs = parse_edge_attributes(network.edge_data, len(arcs), pathway_id, label, notes)
    # The forward arc of a code is at index 2 * code, and its reverse arc at 2 * code + 1.
    arc_attributes = [arc for pair in arc_pairs for arc in pair]
    arcs = np.concatenate([arcs, arcs[:, ::-1]])
    codes = np.concatenate([2 * codes, 2 * codes + 1])
    exists = np.array([arc is not None for arc in arc_attributes], dtype=bool)[codes]
    is_undirected = exists & np.tile(np.full(len(arcs) // 2, network.undirected, dtype=bool), 2)
    node_data = [(gene_by_node[node], data) for node, data in network.nodes.items() if data]
    return assemble_pathway(
        label,
        genes,
        np.concatenate([arcs[exists], arcs[is_undirected, ::-1]]),
        np.concatenate([codes[exists], codes[is_undirected]]),
        [arc or ArcAttributes() for arc in arc_attributes],
        pathway_id=pathway_id,
        title=texts.get("title") or texts.get("name") or pathway_id,
        organism=texts.get("organism", ""),
        source_checksum=texts.get("source_checksum", ""),
        sources=sources,
        symbols=_collect_node_attribute(node_data, "symbol"),
        ncbi_ids=_collect_node_attribute(node_data, "ncbi_id"),
        positions={
            gene: point for gene, data in node_data if (point := parse_position(data.get("x"), data.get("y")))
        },
    )


def parse_position(x: Any, y: Any) -> tuple[float, float] | None:
    """Return `x` and `y` as floats, or None unless both are finite numbers."""
    try:
        x, y = float(x), float(y)
    except TypeError, ValueError:
        return None
    return (x, y) if math.isfinite(x + y) else None


def _parse_citations(attributes: Mapping[str, str]) -> tuple[Citation, ...]:
    try:
        records = json.loads(attributes["sources"])
        return tuple(Citation(**{name: str(text) for name, text in record.items()}) for record in records)
    except LookupError, ValueError, TypeError, AttributeError:  # another program may use the name too
        return (KEGG,) if infer_graph_database(attributes) == KEGG.name else ()


def _get_node_attributes(pathway: Pathway, gene: str) -> dict[str, Any]:
    x, y = pathway.positions.get(gene, (None, None))
    data = {"symbol": pathway.symbols.get(gene), "ncbi_id": pathway.ncbi_ids.get(gene), "x": x, "y": y}
    return {name: value for name, value in data.items() if value is not None}


def _collect_node_attribute(node_data: list[tuple[str, Mapping[str, Any]]], name: str) -> dict[str, str]:
    return {gene: text for gene, data in node_data if (text := format_cell(data.get(name)))}


def _map_nodes_to_genes(network: Network, label: str) -> dict[Hashable, str]:
    """Map each node to a gene ID: the node's ID, or its name attribute if the node IDs are serial numbers.

    igraph, Gephi, yEd and Cytoscape write such serial numbers.
    """
    nodes = network.nodes
    names = {node: node for node in {*nodes, *network.sources, *network.targets}}
    is_numbered = all("SUID" in data or "shared name" in data for data in nodes.values()) or all(
        re.fullmatch(r"n\d+(::n\d+)*", str(node)) or str(node) == str(number)
        for number, node in enumerate(nodes)
    )
    id_attribute = next(
        (name for name in _NAME_ATTRIBUTES if is_numbered and any(data.get(name) for data in nodes.values())),
        None,
    )
    if id_attribute:
        names = {node: nodes.get(node, {}).get(id_attribute) for node in names}
        if unnamed := sorted(str(node) for node, name in names.items() if not name):
            raise InputError(
                f"{label}: some nodes lack the attribute {id_attribute!r}, which holds the gene IDs. "
                f"Name or remove them: {format_name_list(unnamed)}.",
                GraphCause.UNNAMED_NODES,
                attribute=id_attribute,
                nodes=unnamed,
            )
    return {node: _normalise_gene_id(name) for node, name in names.items()}


@lru_cache(maxsize=1 << 16, typed=True)  # pathways share most of their genes
def _normalise_gene_id(name: Hashable) -> str:
    return canonicalise_id(format_cell(name))


def _unpack_triangulated(packed: str, genes: list[str], edges: Ints, label: str) -> Pathway:
    """Unpack a pathway, and check that its triangulation matches `genes` and `edges`, shape (n_edges, 2)."""
    pathway = unpack_pathway(packed, label)
    chordal = pathway.triangulation
    strides = [len(genes), 1]
    if not (
        chordal
        and chordal.genes == tuple(genes)
        and np.array_equal(np.sort(np.sort(edges, axis=1) @ strides), chordal.edges @ strides)
    ):
        raise InputError(
            f"{label}: nodes or edges were changed after the graph was triangulated. Change the plain graph "
            "instead, or remove the attribute packed_pathway to use this one as an undirected pathway.",
            GraphCause.EDITED_TRIANGULATION,
            label=label,
        )
    return pathway
