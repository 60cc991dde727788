"""Placement of point labels and graph nodes. Lengths are in points."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from pathsource.core.arrays import Bools, Floats

MARGIN = 12
Point = tuple[float, float]

_ROW_HEIGHT = 24
_COLUMN_GAP = 26
_COMPONENT_GAP = 26
_AMBIGUITY_MARGIN = 20  # a label this close to another point could be read as naming that point
_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)
_OFFSETS = np.outer([7, 16, 28, 42, 58, 76], _DIRECTIONS).reshape(-1, 1).view(float)  # the nearest first
_LINE_FRACTIONS = np.linspace(0.2, 1, 6)[:, None, None]


def place_labels(
    points: Floats, widths: Sequence[float], bounds: Floats, line_points: Floats | None = None
) -> dict[int, tuple[Floats, Floats]]:
    """Return (label centre, leader line end) by index for the first `len(widths)` of `points`, shape (n, 2).

    Labels lie within the corners `bounds`, shape (2, 2), and overlap no point, label or leader line. A label
    without such a position is omitted. Of the valid positions, the nearest is taken that is adjacent to no
    other labelled point and covers none of `line_points`, shape (m, 2), as far as possible.
    """
    obstacles = 4 * np.unique((points / 4).round() @ [1, 1j]).reshape(-1, 1).view(float)  # on a 4-point grid
    labels = np.empty((0, 2, 2))
    positions = {}
    for index, width in enumerate(widths):
        half_size = np.array([width / 2 + 3, 9])
        line_ends = points[index] + _OFFSETS
        centres = line_ends + np.sign(_OFFSETS.round()) * (half_size - 2)
        lines = points[index] + _LINE_FRACTIONS * _OFFSETS  # (n_fractions, n_offsets, 2)
        is_free = ((centres - half_size >= bounds[0]) & (centres + half_size <= bounds[1])).all(axis=1)
        nearby = obstacles[
            (np.abs(obstacles - points[index]) < _OFFSETS.max() + 2 * half_size + 3).all(axis=1)
        ]
        is_free &= ~_is_in_any_box(centres, nearby, half_size + 3) & ~_is_in_any_box(
            centres, labels[:, 0], half_size + labels[:, 1]
        )
        is_free &= ~_is_in_any_box(lines, labels[:, 0], labels[:, 1]).any(axis=0)
        if is_free.any():
            others = np.delete(points[: len(widths)], index, axis=0)
            penalties = 4 * _is_in_any_box(centres, others, half_size + _AMBIGUITY_MARGIN)
            penalties += 2 * _is_in_any_box(lines, others, np.full(2, 4)).any(axis=0)
            if line_points is not None:
                penalties += _is_in_any_box(centres, line_points, half_size)
            best = np.flatnonzero(is_free)[penalties[is_free].argmin()]
            positions[index] = centres[best], line_ends[best]
            obstacles = np.vstack([obstacles, lines[:, best]])
            labels = np.vstack([labels, [[centres[best], half_size]]])
    return positions


def _is_in_any_box(points: Floats, centres: Floats, half_sizes: Floats) -> Bools:
    """Return whether each of `points`, shape (..., 2), is in any box with `centres`, shape (n_boxes, 2)."""
    in_x, in_y = (
        np.abs(points[..., axis, None] - centres[:, axis]) < half_sizes[..., axis] for axis in (0, 1)
    )
    return np.asarray((in_x & in_y).any(axis=-1))


class NodePosition(NamedTuple):
    """The centre of a node's box."""

    x: float
    y: float
    half_width: float  # of the node's column


def compute_graph_layout(
    graph: nx.Graph[int], widths: Mapping[int, float], max_width: float
) -> dict[int, NodePosition]:
    """Position node boxes of `widths` without overlap, in time linear in the size of `graph`.

    Connected components are laid out separately and packed, largest first, into rows of about `max_width`.
    """
    positions: dict[int, NodePosition] = {}
    left = float(MARGIN)
    top = float(MARGIN)
    row_height = 0.0
    for nodes in sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True):
        points, (width, height) = _compute_component_layout(graph, nodes, widths)
        if row_height and left + width > max_width:
            left = MARGIN
            top += row_height + _COMPONENT_GAP / 3
            row_height = 0
        positions |= {
            node: NodePosition(left + x, top + y, half_width) for node, (x, y, half_width) in points.items()
        }
        left = left + width + _COMPONENT_GAP
        row_height = max(row_height, height)
    return positions


def _compute_component_layout(
    graph: nx.Graph[int], nodes: list[int], widths: Mapping[int, float]
) -> tuple[dict[int, NodePosition], Point]:
    if len(nodes) > 1:
        return _compute_tree_layout(graph, _find_centre(graph, nodes[0]), widths)
    width = widths[nodes[0]]
    return {nodes[0]: NodePosition(width / 2, _ROW_HEIGHT / 2, width / 2)}, (width, _ROW_HEIGHT)


def _find_centre(graph: nx.Graph[int], node: int) -> int:
    """Return the midpoint of a long path in the component of `node`; in a tree, of the longest path."""
    start = list(nx.bfs_layers(graph, node))[-1][0]
    end = list(nx.bfs_layers(graph, start))[-1][0]
    path = nx.shortest_path(graph, start, end)
    return path[(len(path) - 1) // 2]


def _compute_tree_layout(
    graph: nx.Graph[int], root: int, widths: Mapping[int, float]
) -> tuple[dict[int, NodePosition], Point]:
    """Return the node positions and the (width, height) of the breadth-first tree from `root`.

    Each leaf has a row and each depth a column, so tree edges do not cross, and every other edge connects
    equal or adjacent columns.
    """
    children = {node: sorted(successors) for node, successors in nx.bfs_successors(graph, root) if successors}
    order = []
    stack = [root]
    while stack:
        order.append(stack.pop())
        stack += reversed(children.get(order[-1], ()))
    leaves = [node for node in order if node not in children]
    ys = {node: (row + 0.5) * _ROW_HEIGHT for row, node in enumerate(leaves)}
    for node in reversed(order):
        if node in children:
            ys[node] = (ys[children[node][0]] + ys[children[node][-1]]) / 2
    positions: dict[int, NodePosition] = {}
    left = 0.0
    for column in nx.bfs_layers(graph, root):
        width = max(widths[node] for node in column)
        positions |= {node: NodePosition(left + width / 2, ys[node], width / 2) for node in column}
        left += width + _COLUMN_GAP
    return positions, (left - _COLUMN_GAP, len(leaves) * _ROW_HEIGHT)
