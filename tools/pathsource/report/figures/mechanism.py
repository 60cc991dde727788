"""The mechanism: signed paths from the leading causes through regulators to their targets."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pathsource.core.assembly import factorize
from pathsource.report.figures.arcs import Arc, draw_arcs
from pathsource.report.figures.layered_layout import LayeredLayout, compute_layered_layout
from pathsource.report.figures.layout import Point
from pathsource.report.figures.networks import MAX_LABEL_WIDTH, NODE_HEIGHT, draw_gene_boxes
from pathsource.report.figures.palette import BACKGROUND, BORDER, CORE, DIVERGING, TEXT
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_diagram,
    measure_text_width,
    truncate_text,
)
from pathsource.summary.tables import ContrastSummary

_MAX_CAUSES = 5
_MAX_TARGETS = 3  # of each regulator
_MIN_WIDTH = 640
_ARC_MARGIN = 3  # between an arc's head and its target's box


@apply_style()
def draw_mechanism(comparison: ContrastSummary) -> Figure | None:
    """Draw the paths of the best-ranked causes in `causal_paths`, with each regulator's first targets."""
    if not (network := comparison.networks.get("mechanism")):
        return None
    paths = comparison["causal_paths"]
    paths = paths[paths["cause_rank"].isin(paths["cause_rank"].unique()[:_MAX_CAUSES])]
    paths = paths.drop_duplicates(["source_id", "target_id"])
    paths = paths[
        (paths["kind"] == "signalling") | (paths.groupby(["source_id", "kind"]).cumcount() < _MAX_TARGETS)
    ]
    # A gene is drawn as a protein where it is the source of an arc, and as a transcript where it is a target.
    sources = [(gene_id, False) for gene_id in paths["source_id"]]
    targets = list(zip(paths["target_id"], paths["kind"] == "transcription", strict=True))
    indices, keys = factorize([*sources, *targets])
    graph: nx.DiGraph[int] = nx.empty_graph(len(keys), nx.DiGraph)
    for (source, target), sign in zip(indices.reshape(2, -1).T.tolist(), paths["sign"], strict=True):
        if source != target:
            graph.add_edge(source, target, sign=sign)
    gene_ids, is_transcript = map(list, zip(*keys, strict=True))
    nodes = network.nodes.loc[gene_ids].reset_index()
    is_regulator = nodes["gene_id"].isin(paths["regulator_id"])
    return _draw_paths(
        graph,
        nodes.assign(
            label=[network.graph.symbols.get(gene_id, gene_id) for gene_id in gene_ids],
            role=np.select(
                [is_transcript, nodes["is_likely_source"], is_regulator],
                ["", "likely source", "regulator"],
                "",
            ),
            change=np.where(is_transcript, nodes["log_fc"], nodes["activity"]),
        ),
    )


def _draw_paths(graph: nx.DiGraph[int], nodes: pd.DataFrame) -> Figure:
    """Draw `graph`, whose edges have a `sign`. `nodes` has `gene_id`, `label`, `role` and `change`."""
    labels = [truncate_text(label, MAX_LABEL_WIDTH) for label in nodes["label"]]
    widths = {node: measure_text_width(label) + 10 for node, label in enumerate(labels)}
    layout = compute_layered_layout(graph, widths)
    figure, axes = create_diagram(max(_MIN_WIDTH, layout.size[0]), layout.size[1], 3)
    arc_legend = draw_arcs(axes, _route_arcs(graph, layout, widths))
    boxes = draw_gene_boxes(
        axes, nodes["gene_id"].tolist(), labels, [layout.centres[node] for node in widths]
    )
    fills = np.select([nodes["change"] > 0, nodes["change"] < 0], [DIVERGING[-1], DIVERGING[0]], BACKGROUND)
    borders = {"likely source": (CORE, 3.0), "regulator": (TEXT, 1.5)}
    colours, line_widths = zip(*(borders.get(role, (BORDER, 1.0)) for role in nodes["role"]), strict=True)
    boxes.set(facecolor=fills, edgecolor=colours, linewidth=line_widths)
    legend: dict[str, Artist] = {
        name: Patch(color=colour)
        for name, colour in (
            ("more active; target up", DIVERGING[-1]),
            ("less active; target down", DIVERGING[0]),
        )
        if colour in fills
    }
    legend |= {
        role: Patch(facecolor=BACKGROUND, edgecolor=colour, linewidth=width)
        for role, (colour, width) in borders.items()
        if role in set(nodes["role"])
    }
    add_legend(figure, legend | arc_legend, 3)
    return figure


def _route_arcs(graph: nx.DiGraph[int], layout: LayeredLayout, widths: dict[int, float]) -> list[Arc]:
    """Return the curve segments of each edge. The heads at one box are spread along its side."""
    arcs = []
    for target in graph:
        target_x, target_y = layout.centres[target]
        routes = {}
        for source in graph.pred[target]:
            x, y = layout.centres[source]
            direction = 1 if x < target_x else -1
            passages = [point for ends in layout.waypoints[source, target] for point in ends[::direction]]
            routes[source] = direction, [(x + direction * widths[source] / 2, y), *passages]
        offsets = np.linspace(-0.7 * NODE_HEIGHT, 0.7 * NODE_HEIGHT, len(routes) + 2)[1:-1].clip(-8, 8)
        for source, offset in zip(
            sorted(routes, key=lambda node: routes[node][1][-1][1]), offsets, strict=True
        ):
            direction, points = routes[source]
            points.append((target_x - direction * (widths[target] / 2 + _ARC_MARGIN), target_y + offset))
            arcs += [
                Arc(_build_curve(start, end), graph[source][target]["sign"], has_head=end is points[-1])
                for start, end in pairwise(points)
            ]
    return arcs


def _build_curve(start: Point, end: Point) -> np.ndarray:
    middle_x = (start[0] + end[0]) / 2
    return np.array([start, (middle_x, start[1]), (middle_x, end[1]), end])
