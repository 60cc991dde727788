"""Conversion between pathways and networkx graphs, with the same attributes as in GraphML."""

from typing import TYPE_CHECKING, Any

from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.formats.attributed_graph import Network, from_network, to_attributed_graph
from pathsource.graphs.formats.signs import EDGE_ATTRIBUTE_NAMES

if TYPE_CHECKING:
    import networkx as nx


def from_networkx(graph: nx.Graph[Any], pathway_id: str | None = None) -> Pathway:
    """Convert a directed or undirected graph of genes to a pathway.

    The ID is `pathway_id`, else the graph attribute `pathway_id`, else the graph's name or title.
    """
    name = pathway_id or graph.graph.get("pathway_id") or graph.name or graph.graph.get("title")
    if not name:
        raise InputError(
            "a graph has no name. Set graph.graph['pathway_id'], or pass the ID beside it.",
            GraphCause.UNNAMED_GRAPH,
        )
    edges = list(iter(graph.edges(data=True)))  # iter() avoids the view's O(n) len()
    attribute_names = set().union(*[edge[2] for edge in edges])
    network = Network(
        attributes={**graph.graph, "pathway_id": name},
        nodes=dict(graph.nodes(data=True)),
        sources=[edge[0] for edge in edges],
        targets=[edge[1] for edge in edges],
        edge_data={
            key: _join_collections([edge[2].get(key) for edge in edges])
            for key in attribute_names
            if str(key).lower() in EDGE_ATTRIBUTE_NAMES
        },
        undirected=not graph.is_directed(),
    )
    with NoteCollector() as notes:
        return from_network(network, str(name), f"graph {name}", notes)


def to_networkx(pathway: Pathway) -> nx.Graph[str]:
    """Convert `pathway` to a `DiGraph` of its arcs or, if it is triangulated, to an undirected `Graph`."""
    import networkx as nx

    network = to_attributed_graph(pathway)
    graph: nx.Graph[Any] = nx.Graph() if network.undirected else nx.DiGraph()
    graph.graph.update(network.attributes)
    graph.add_nodes_from((gene, dict(data)) for gene, data in network.nodes.items())
    rows = (
        dict(zip(network.edge_data, row, strict=True))
        for row in zip(*network.edge_data.values(), strict=True)
    )
    graph.add_edges_from(zip(network.sources, network.targets, rows, strict=True))
    return graph


def _join_collections(values: list[Any]) -> list[Any]:
    """Replace each list or set in `values` by a comma-separated string."""
    if not any(issubclass(value_type, list | set) for value_type in set(map(type, values))):
        return values
    return [",".join(map(str, value)) if isinstance(value, list | set) else value for value in values]
