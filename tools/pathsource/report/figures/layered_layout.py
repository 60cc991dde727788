"""Left-to-right layered layout of a directed graph (after Sugiyama). Lengths are in points."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx

from pathsource.report.figures.layout import MARGIN, Point

_ROW_HEIGHT = 24
_WAYPOINT_HEIGHT = 7
_COLUMN_GAP = 58
_SWEEP_COUNT = 4


class LayeredLayout(NamedTuple):
    centres: dict[int, Point]
    # By edge, from its source: the left and right ends of its passage through each column between its nodes.
    waypoints: dict[tuple[int, int], list[tuple[Point, Point]]]
    size: Point


def compute_layered_layout(graph: nx.DiGraph[int], widths: Mapping[int, float]) -> LayeredLayout:
    """Position the boxes of `widths` in columns. Only edges that close a cycle point to the left."""
    layers = _assign_layers(graph)
    routed: nx.DiGraph[Any] = nx.empty_graph(graph, nx.DiGraph)
    routes = {}
    for source, target in graph.edges:
        first, last = sorted((source, target), key=layers.__getitem__)
        route = [(source, target, layer) for layer in range(layers[first] + 1, layers[last])]
        nx.add_path(routed, [first, *route, last])
        layers |= {waypoint: waypoint[2] for waypoint in route}
        routes[source, target] = route if first == source else route[::-1]
    columns = [
        [node for node in routed if layers[node] == layer] for layer in range(max(layers.values()) + 1)
    ]
    heights = {node: _ROW_HEIGHT if node in graph else _WAYPOINT_HEIGHT for node in routed}
    height = max(sum(map(heights.__getitem__, column)) for column in columns)
    ys = _order_columns(routed, columns, heights, height)
    spans = []
    left = float(MARGIN)
    for column in columns:
        spans.append((left, left + max(widths.get(node, 0) for node in column)))
        left = spans[-1][1] + _COLUMN_GAP
    return LayeredLayout(
        {node: (fmean(spans[layers[node]]), ys[node]) for node in graph},
        {
            edge: [((spans[node[2]][0], ys[node]), (spans[node[2]][1], ys[node])) for node in route]
            for edge, route in routes.items()
        },
        (spans[-1][1] + MARGIN, height + 2 * MARGIN),
    )


def _assign_layers(graph: nx.DiGraph[int]) -> dict[Any, int]:
    """Put each node as far right as its successors allow, ignoring the edges that close a cycle."""
    postorder = {node: index for index, node in enumerate(nx.dfs_postorder_nodes(graph))}
    heights: dict[int, int] = {}
    for node in postorder:
        heights[node] = max((heights[child] + 1 for child in graph[node] if child in heights), default=0)
    return {node: max(heights.values()) - height for node, height in heights.items()}


def _order_columns(
    graph: nx.DiGraph[Any], columns: list[list[Any]], heights: Mapping[Hashable, float], total_height: float
) -> dict[Any, float]:
    """Return each node's y coordinate, reducing crossings by the barycentre heuristic."""
    ys: dict[Any, float] = {}

    def distribute_nodes(column: list[Any]) -> None:
        gap = (total_height - sum(map(heights.__getitem__, column))) / len(column)
        top = float(MARGIN)
        for node in column:
            ys[node] = top + (heights[node] + gap) / 2
            top += heights[node] + gap

    for column in columns:
        distribute_nodes(column)
    for neighbours, order in [(graph.pred, columns), (graph.succ, columns[::-1])] * _SWEEP_COUNT + [
        (graph.pred, columns)
    ]:
        for _, column in pairwise(order):
            barycentres = {node: fmean(map(ys.__getitem__, neighbours[node] or [node])) for node in column}
            column.sort(key=barycentres.__getitem__)
            distribute_nodes(column)
    return ys
