"""Drawings of the union of primary sets and of the Steiner tree, pruned for legibility."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pathsource.core.pathway import Pathway
from pathsource.methods.gene_networks import GeneNetwork
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.figures.arcs import Arc, draw_arcs
from pathsource.report.figures.layout import MARGIN, Point, compute_graph_layout
from pathsource.report.figures.palette import BACKGROUND, BORDER, CORE, DIVERGING, SEQUENTIAL, TEXT
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_diagram,
    measure_text_width,
    truncate_text,
)
from pathsource.report.formatting import build_link
from pathsource.summary.tables import ContrastSummary

MAX_UNION_GENES = 40
MAX_STEINER_DEGS = 30
_MAX_EXTRA_EDGES = 8  # in the union, beyond a spanning forest
_MIN_WIDTH = 620
_LAYOUT_WIDTH = 880
NODE_HEIGHT = 18
_NODE_PADDING = 14  # horizontal, to leave space for arrowheads
_HEAD_POSITION = 0.68  # along an arc, clear of the other arcs of its ends
MAX_LABEL_WIDTH = 100
_MAX_EDGE_OFFSET = 20  # horizontal, of the curve between two nodes in one column
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def compute_colour_limit(comparison: ContrastSummary) -> float:
    """Return the absolute log2 fold change at which colours saturate: the rounded 99th percentile, or 1."""
    magnitudes = comparison.study["measured"]["log_fc"].abs().dropna()
    return float(f"{magnitudes.quantile(0.99):.1g}") if magnitudes.quantile(0.99) > 0 else 1.0


@apply_style()
def draw_source_union(comparison: ContrastSummary) -> Figure | None:
    """Draw the top-ranked primary genes and their neighbours, preferring edges between top-ranked genes."""
    if not ((network := comparison.networks.get("source_union")) and network.graph.genes):
        return None
    nodes = comparison.genes[comparison.genes["n_primary"] > 0]
    genes = nodes["gene_id"].tolist()
    full_graph = _build_subgraph(network, genes)
    top_nodes = range(min(len(genes), MAX_UNION_GENES // 2))
    neighbourhood = {*top_nodes, *(neighbour for top_node in top_nodes for neighbour in full_graph[top_node])}
    selected = sorted(full_graph, key=lambda node: (node not in neighbourhood, node))[:MAX_UNION_GENES]
    edges = sorted(
        (
            (source, target)
            for source in selected
            for target in selected
            if source < target and full_graph.has_edge(source, target)
        ),
        key=sum,
    )
    subgraph: nx.Graph[int] = nx.empty_graph(selected)
    subgraph.add_weighted_edges_from((source, target, source + target) for source, target in edges)
    graph = nx.minimum_spanning_tree(subgraph)
    graph.add_edges_from([edge for edge in edges if not graph.has_edge(*edge)][:_MAX_EXTRA_EDGES])
    max_primary = nodes["n_primary"].max()
    drawn_nodes = nodes.iloc[list(graph)]
    colour_map = LinearSegmentedColormap.from_list("", SEQUENTIAL)
    figure, boxes, arc_legend = _draw_graph(graph, genes, network.graph)
    boxes.set(
        facecolor=colour_map(drawn_nodes["n_primary"] / max_primary),
        edgecolor=np.where(drawn_nodes["n_core"] > 0, CORE, BORDER),
    )
    legend = {"primary in 1 pathway": Patch(color=colour_map(1 / max_primary))}
    legend |= {f"in {max_primary:.0f}": Patch(color=colour_map(1.0))} if max_primary > 1 else {}
    legend |= {"core in a pathway": Patch(facecolor=BACKGROUND, edgecolor=CORE, linewidth=1.5)}
    add_legend(figure, legend | arc_legend, 3)
    return figure


@apply_style()
def draw_steiner_tree(comparison: ContrastSummary) -> Figure | None:
    """Draw the Steiner tree, without the branches that lead only to DEGs ranked below MAX_STEINER_DEGS."""
    if not ((network := comparison.networks.get("steiner")) and network.graph.genes):
        return None
    nodes = network.nodes.sort_values("deg_rank", kind="stable")
    genes = nodes.index.tolist()
    ranks = nodes["deg_rank"].tolist()
    graph = _build_subgraph(network, genes)
    while leaves := [node for node in graph if len(graph[node]) < 2 and not ranks[node] <= MAX_STEINER_DEGS]:
        graph.remove_nodes_from(leaves)
    limit = compute_colour_limit(comparison)
    drawn_nodes = nodes.iloc[list(graph)]
    colour_map = LinearSegmentedColormap.from_list("", DIVERGING)
    figure, boxes, arc_legend = _draw_graph(graph, genes, network.graph)
    borders = np.where(drawn_nodes["steiner_role"] == "deg", TEXT, BORDER)
    boxes.set(facecolor=colour_map(0.5 + drawn_nodes["log_fc"].fillna(0) / limit / 2), edgecolor=borders)
    legend = {
        f"{describe_contrast(comparison).effect_abbreviation} ≤ −{limit:g}": Patch(color=DIVERGING[0]),
        f"≥ +{limit:g}": Patch(color=DIVERGING[-1]),
        "DEG": Patch(facecolor=BACKGROUND, edgecolor=TEXT, linewidth=1.5),
        "connector": Patch(facecolor=BACKGROUND, edgecolor=BORDER, linewidth=1.5),
    }
    add_legend(figure, legend | arc_legend, 4)
    return figure


def _build_subgraph(network: GeneNetwork, genes: list[str]) -> nx.Graph[int]:
    """Return the undirected subgraph induced by `genes`, with their list indices as nodes."""
    gene_indices = {gene: index for index, gene in enumerate(genes)}
    endpoints = np.array([gene_indices.get(gene, -1) for gene in network.graph.genes])[network.graph.arcs]
    graph: nx.Graph[int] = nx.empty_graph(len(genes))
    graph.add_edges_from(endpoints[endpoints.min(axis=1) >= 0].tolist())
    return graph


def _draw_graph(
    graph: nx.Graph[int], genes: list[str], network: Pathway
) -> tuple[Figure, PolyCollection, dict[str, Artist]]:
    """Draw each edge of `graph` as the arcs that `network` has between its genes.

    Return the figure, the uncoloured node boxes in node order, and the arcs' legend entries.
    """
    labels = {
        node: truncate_text(network.symbols.get(genes[node], genes[node]), MAX_LABEL_WIDTH) for node in graph
    }
    widths = {node: measure_text_width(label) + 10 for node, label in labels.items()}
    positions = compute_graph_layout(
        graph, {node: width + _NODE_PADDING for node, width in widths.items()}, _LAYOUT_WIDTH
    )
    right, bottom = np.max([(x + half_width, y) for x, y, half_width in positions.values()], axis=0)
    figure, axes = create_diagram(max(_MIN_WIDTH, right + _MAX_EDGE_OFFSET + MARGIN), bottom + NODE_HEIGHT, 2)
    nodes = {genes[node]: node for node in graph}
    endpoints = np.array([nodes.get(gene, -1) for gene in network.genes])[network.arcs]
    is_drawn = endpoints.min(axis=1) >= 0
    arcs = []
    for (source, target), sign in zip(endpoints[is_drawn].tolist(), network.weights[is_drawn], strict=True):
        if not graph.has_edge(source, target):
            continue
        first, second = sorted((source, target), key=positions.__getitem__)
        (x0, y0, half_width0), (x1, y1, half_width1) = positions[first], positions[second]
        if x0 < x1:
            control_x = (x0 + half_width0 + x1 - half_width1) / 2
            end = x1 - widths[second] / 2
        else:
            control_x = x0 + half_width0 + min(_MAX_EDGE_OFFSET, (y1 - y0) / 4)
            end = x1 + widths[second] / 2
        curve = np.array([(x0 + widths[first] / 2, y0), (control_x, y0), (control_x, y1), (end, y1)])
        arcs.append(Arc(curve if first == source else curve[::-1], sign))
    legend = draw_arcs(axes, arcs, _HEAD_POSITION)
    boxes = draw_gene_boxes(
        axes, [genes[node] for node in graph], list(labels.values()), [positions[node][:2] for node in graph]
    )
    return figure, boxes, legend


def draw_gene_boxes(
    axes: Axes, gene_ids: Sequence[str], labels: Sequence[str], centres: Sequence[Point]
) -> PolyCollection:
    """Draw a linked label at each of `centres`, and return the labels' uncoloured boxes."""
    corners = [
        centre + _CORNERS * (measure_text_width(label) + 10, NODE_HEIGHT)
        for label, centre in zip(labels, centres, strict=True)
    ]
    axes.add_artist(boxes := PolyCollection(corners, linewidth=1.5))
    for gene_id, label, (x, y) in zip(gene_ids, labels, centres, strict=True):
        axes.text(x, y, label, ha="center", va="center_baseline", url=build_link(gene=gene_id))
    return boxes
