"""Signed, directed arcs between the boxes of a diagram. Lengths are in points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path

from pathsource.core.arrays import Floats
from pathsource.report.figures.palette import INHIBITION, MUTED

_CURVE_CODES = [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
_ARROWHEAD = np.array([-7 - 3.2j, 0, -7 + 3.2j])  # as complex numbers; it points along the real axis
_INHIBITION_BAR = np.array([-2 - 4.5j, -2 + 4.5j])


class ArcStyle(NamedTuple):
    label: str
    colour: str
    line_style: str
    head: np.ndarray


ARC_STYLES = {
    1: ArcStyle("activates", MUTED, "-", _ARROWHEAD),
    -1: ArcStyle("inhibits", INHIBITION, "-", _INHIBITION_BAR),
    0: ArcStyle("no sign", MUTED, "--", _ARROWHEAD),
}


class Arc(NamedTuple):
    control_points: Floats  # of a cubic Bézier curve from the source to the target, shape (4, 2)
    sign: int
    has_head: bool = True  # False for a segment that another one continues


def draw_arcs(axes: Axes, arcs: Sequence[Arc], head_position: float = 1) -> dict[str, Artist]:
    """Draw `arcs` with their heads at the curve parameter `head_position`, and return legend entries."""
    legend: dict[str, Artist] = {}
    for sign, style in ARC_STYLES.items():
        if not (selected := [arc for arc in arcs if arc.sign == sign]):
            continue
        lines = [Path(arc.control_points, _CURVE_CODES) for arc in selected]
        heads = [
            _build_head(arc.control_points, style.head, head_position) for arc in selected if arc.has_head
        ]
        for paths, line_style, width in ((lines, style.line_style, 1.0), (heads, "-", 1.6)):
            axes.add_artist(
                PathCollection(paths, facecolor="none", edgecolor=style.colour, lw=width, ls=line_style)
            )
        marker = "|" if sign < 0 else "4"
        legend[style.label] = Line2D(
            [], [], color=style.colour, ls=style.line_style, marker=marker, ms=10, mew=1.6
        )
    return legend


def _build_head(control_points: Floats, shape: np.ndarray, position: float) -> Path:
    """Return `shape` at the curve parameter `position`, rotated to the tangent (de Casteljau's algorithm)."""
    points = control_points @ np.array([1, 1j])
    for _ in range(2):
        points = points[:-1] + position * np.diff(points)
    tangent = points[1] - points[0]
    vertices = points[0] + position * tangent + shape * np.exp(1j * np.angle(tangent))
    return Path(np.column_stack([vertices.real, vertices.imag]))
