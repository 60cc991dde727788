"""GraphML reader and writer, compatible with networkx, igraph and Cytoscape."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathsource.core.assembly import factorize, take_values
from pathsource.core.errors import InputError
from pathsource.core.pathway import ADDED_BY, ORIGINS, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.formats.attributed_graph import Network, get_graph_attributes
from pathsource.graphs.formats.signs import EDGE_ATTRIBUTE_NAMES
from pathsource.io.xml import Element, escape_xml, parse_xml

_XML_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
)
_EDGE_LINE = re.compile(r'\n<edge source="([ !#-%\'-;=-~]*)" target="([ !#-%\'-;=-~]*)">(.*)')
_ARROW_TYPES = {pa.bool_(): "boolean", pa.int64(): "int", pa.float64(): "double"}
_SAFE_FILE_STEM = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,119}")


def serialise_graphs(pathways: Iterable[Pathway]) -> Iterator[tuple[str, bytes]]:
    """Yield (file name, GraphML bytes) for each pathway."""
    for pathway in pathways:
        yield f"{make_file_stem(pathway.pathway_id)}.graphml", to_graphml(pathway)


def make_file_stem(pathway_id: str) -> str:
    """Return `pathway_id` if it is a safe file name, else its safe characters followed by its hash."""
    if _SAFE_FILE_STEM.fullmatch(pathway_id):
        return pathway_id
    readable = "_".join(re.findall("[A-Za-z0-9]+", pathway_id))[:80] or "pathway"
    return f"{readable}~{hashlib.sha256(pathway_id.encode(errors='surrogatepass')).hexdigest()[:12]}"


def to_graphml(pathway: Pathway) -> bytes:
    return GraphmlTemplate(pathway).render()


def parse_line_oriented_graphml(data: bytes, label: str) -> Network | None:
    """Parse GraphML that has one edge per line, as `to_graphml` writes it. Return None for other input.

    Of the edges that differ only in their endpoints, one is passed to the XML parser.
    """
    # Parsing every edge with lxml takes 1.3 to 1.9 CPU s for the 369 human KEGG graphs (202,000 edges) by
    # XSLT, iteration or XPath, and 0.6 s for the tree alone. This function takes 0.4 s in total.
    if not data.startswith(_XML_HEADER.encode()):
        return None
    start = data.find(b"\n<edge ")
    end = data.rfind(b"</edge>") + len(b"</edge>")
    try:
        edge_lines = data[start:end].decode()
        sources, targets, bodies = zip(*_EDGE_LINE.findall(edge_lines), strict=True)
        codes, distinct_bodies = factorize(bodies)
        distinct_edges = "".join(
            f'<edge source="{code}" target="">{body}' for code, body in enumerate(distinct_bodies)
        )
        root = parse_xml(data[:start] + distinct_edges.encode() + data[end:], label)
        (network,) = parse_graphml(root, label)
    except ValueError:  # includes InputError, which the general parser raises again with the right line
        return None
    is_complete = len(codes) == edge_lines.count("\n") and "<!" not in distinct_edges
    if not is_complete or network.sources != list(map(str, range(len(distinct_bodies)))):
        return None
    network.sources = sources
    network.targets = targets
    network.edge_data = {name: take_values(values, codes) for name, values in network.edge_data.items()}
    network.undirected = np.array(network.undirected)[codes]
    return network


def parse_graphml(root: Element, label: str) -> list[Network]:
    """Parse each top-level graph under `root`, including the nodes and edges of its nested graphs."""
    if next(root.iter("{*}hyperedge"), None) is not None:
        raise InputError(
            f"{label} has hyperedges, which a pathway cannot hold. Write them as plain edges.",
            GraphCause.HYPEREDGE,
            label=label,
        )
    names: dict[str | None, str] = {}
    defaults: dict[str, dict[str, str]] = {"graph": {}, "node": {}, "edge": {}}
    for key in root.iterchildren("{*}key"):
        graphics_name = "label" if key.get("yfiles.type") == "nodegraphics" else ""
        name = names[key.get("id")] = key.get("attr.name") or graphics_name or key.get("id", "")
        for domain, values in defaults.items():
            if key.get("for", "all") in (domain, "all") and (text := key.findtext("{*}default")):
                values[name] = text

    def parse_attributes(element: Element, domain: str) -> dict[str, Any]:
        cells = ((key, data) for data in element if (key := data.get("key")))
        return defaults[domain] | {
            names.get(key, key): data.text or "".join(data.itertext()) for key, data in cells
        }

    def parse_graph(graph: Element) -> Network:
        edges = list(graph.iter("{*}edge"))
        sources, targets = ([edge.get(endpoint) for edge in edges] for endpoint in ("source", "target"))
        if None in sources or None in targets:
            raise InputError(
                f"{label}: an edge lacks its source or its target. Correct or remove it.",
                GraphCause.MISSING_ENDPOINT,
                label=label,
            )
        rows = [parse_attributes(edge, "edge") for edge in edges]
        attribute_names = [name for name in set().union(*rows) if name.lower() in EDGE_ATTRIBUTE_NAMES]
        default_directed = str(graph.get("edgedefault") != "undirected")
        return Network(
            attributes=parse_attributes(graph, "graph"),
            nodes={node.get("id", ""): parse_attributes(node, "node") for node in graph.iter("{*}node")},
            sources=sources,
            targets=targets,
            edge_data={name: [row.get(name) for row in rows] for name in attribute_names},
            undirected=[edge.get("directed", default_directed).lower() in ("false", "0") for edge in edges],
        )

    return list(map(parse_graph, root.iterchildren("{*}graph")))


def _format_key(key: str, domain: str, name: str, type_name: str) -> str:
    return f'<key id="{key}" for="{domain}" attr.name="{escape_xml(name)}" attr.type="{type_name}"/>'


_escape_text = lru_cache(maxsize=1 << 16)(escape_xml)  # pathways share their genes, symbols and subtypes


class GraphmlTemplate:
    """A serialised pathway that can be rendered repeatedly with different additional node attributes.

    `has_labels` adds the node attribute `label`: the symbol, else the ID.
    """

    def __init__(self, pathway: Pathway, has_labels: bool = False) -> None:
        self._keys: list[str] = []
        chordal = pathway.triangulation
        direction = "undirected" if chordal else "directed"
        self._start = [f'<graph id="{make_file_stem(pathway.pathway_id)}" edgedefault="{direction}">']
        for name, value in get_graph_attributes(pathway).items():
            tag = self._declare_attribute("graph", name, "int" if isinstance(value, int) else "string")
            escape = _escape_text if name == "sources" else escape_xml  # the others are not shared
            self._start.append(f"{tag}{escape(str(value))}</data>")
        genes = chordal.genes if chordal else pathway.genes
        ids = list(map(_escape_text, genes))
        columns = self._format_node_data(pathway, genes, has_labels)
        starts = (f'<node id="{node}">' for node in ids)
        self._nodes = dict(zip(genes, map("".join, zip(starts, *columns, strict=True)), strict=True))
        sources, targets = (chordal.edges if chordal else pathway.arcs).T.tolist()
        bodies = self._format_edge_data(pathway) if sources else []
        edges = [
            f'<edge source="{ids[source]}" target="{ids[target]}">{body}</edge>'
            for source, target, body in zip(sources, targets, bodies, strict=True)
        ]
        self._end = "\n".join([*edges, "</graph>\n</graphml>\n"])

    def _declare_attribute(self, domain: str, name: str, type_name: str) -> str:
        """Declare the attribute `name`, and return the start tag of its `data` elements."""
        key = f"d{len(self._keys)}"
        self._keys.append(_format_key(key, domain, name, type_name))
        return f'<data key="{key}">'

    def _format_node_data(self, pathway: Pathway, genes: Sequence[str], has_labels: bool) -> list[list[str]]:
        """Return columns with the `data` elements of each of `genes`. Absent values give empty strings."""
        texts = {"label": [pathway.symbols.get(gene, gene) for gene in genes]} if has_labels else {}
        for name, values in (("ncbi_id", pathway.ncbi_ids), ("symbol", pathway.symbols)):
            if not values.keys().isdisjoint(genes):
                texts[name] = [values.get(gene, "") for gene in genes]
        columns = []
        for name, cells in texts.items():
            tag = self._declare_attribute("node", name, "string")
            columns.append([cell and f"{tag}{_escape_text(cell)}</data>" for cell in cells])
        if not pathway.positions.keys().isdisjoint(genes):
            x_tag, y_tag = (self._declare_attribute("node", name, "double") for name in "xy")
            points = map(pathway.positions.get, genes)
            columns.append([f"{x_tag}{xy[0]}</data>{y_tag}{xy[1]}</data>" if xy else "" for xy in points])
        return columns

    def _format_edge_data(self, pathway: Pathway) -> list[str]:
        """Return the `data` elements of each edge. Each distinct combination is formatted once."""
        if pathway.triangulation:
            tag = self._declare_attribute("edge", "added_by", "string")
            return take_values([f"{tag}{name}</data>" for name in ADDED_BY], pathway.triangulation.added_by)
        weight_tag = self._declare_attribute("edge", "weight", "int")
        origin_tag = self._declare_attribute("edge", "origin", "string")
        subtypes_tag = self._declare_attribute("edge", "subtypes", "string")
        codes, rows = factorize(
            zip(pathway.weights.tolist(), pathway.origins.tolist(), pathway.subtypes, strict=True)
        )
        bodies = [
            f"{weight_tag}{weight}</data>{origin_tag}{ORIGINS[origin]}</data>"
            f"{subtypes_tag}{_escape_text(subtypes)}</data>"
            for weight, origin, subtypes in rows
        ]
        return take_values(bodies, codes)

    def render(self, keys: Iterable[str] = (), node_elements: Iterable[tuple[str, str]] = ()) -> bytes:
        """Return the document, adding `keys` and (gene, elements) pairs from `format_node_attributes`."""
        elements_by_node = dict(node_elements)
        nodes = (f"{start}{elements_by_node.get(node, '')}</node>" for node, start in self._nodes.items())
        return "\n".join([_XML_HEADER, *self._keys, *keys, *self._start, *nodes, self._end]).encode()


def format_node_attributes(table: pa.Table) -> tuple[list[str], list[str]]:
    """Return the `key` elements for the columns of `table`, and each row's `data` elements without nulls."""
    keys: list[str] = []
    columns = [pa.repeat("", len(table))]
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count == len(column):
            continue
        key = f"n{len(keys)}"
        type_name = _ARROW_TYPES.get(column.type, "string")
        texts = column.cast(pa.string())
        if type_name == "string":
            distinct = texts.unique().drop_null()
            texts = pa.array(map(escape_xml, distinct.to_pylist())).take(pc.index_in(texts, distinct))
        elif type_name == "double":
            texts = pc.replace_substring(texts, "inf", "Infinity")
        keys.append(_format_key(key, "node", name, type_name))
        columns.append(pc.binary_join_element_wise(f'<data key="{key}">', texts, "</data>", ""))
    return keys, pc.binary_join_element_wise(*columns, "", null_handling="replace").to_pylist()
