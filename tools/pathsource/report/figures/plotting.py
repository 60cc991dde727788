"""Shared figure style, axes, labels and serialisation.

Lengths are in points. Layouts are fixed, so that matplotlib renders a figure only once per file.
"""

import io
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ft2font
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pathsource.core.arrays import Floats
from pathsource.report.figures.layout import MARGIN, place_labels
from pathsource.report.figures.palette import BORDER, GRID, MUTED, TEXT

FONT_SIZE = 12
_LEGEND_ROW_HEIGHT = 20
_PNG_DPI = 144
_LARGE_FIGURE_AREA = 300_000  # in square points; larger figures are rasterised at a lower resolution
_STYLE: dict[Any, Any] = {
    **{name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"},
    **dict.fromkeys(["text.color", "axes.labelcolor"], TEXT),
    **dict.fromkeys(["xtick.color", "ytick.color", "legend.labelcolor"], MUTED),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"], False),
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": BORDER,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "pathsource",
}


@contextmanager
def apply_style() -> Iterator[None]:
    """Override the user's rcParams, and suppress missing-glyph warnings: browsers have fallback fonts."""
    overrides = {name: value for name, value in _STYLE.items() if matplotlib.rcParams[name] != value}
    with matplotlib.rc_context(overrides), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@contextmanager
def read_fonts_from_memory() -> Iterator[None]:
    """Make text six times faster: before 3.12, matplotlib reads a font's file again for every glyph."""
    if matplotlib.__version_info__ >= (3, 12):
        yield
        return
    font_class = ft2font.FT2Font
    clear_fonts = font_manager._get_font.cache_clear  # type: ignore[attr-defined]
    font_manager.findfont("DejaVu Sans")  # a stale font list is rebuilt here, from the fonts' file names
    vars(ft2font)["FT2Font"] = lambda path, **options: font_class(
        io.BytesIO(Path(path).read_bytes()), **options
    )
    clear_fonts()
    try:
        yield
    finally:
        vars(ft2font)["FT2Font"] = font_class
        clear_fonts()  # the PDF backend cannot embed a font that has no file name


def create_chart(
    x_label: str,
    y_label: str,
    n_legend_rows: int = 1,
    left: float = 64,
    width: float = 396,
    height: float = 310,
) -> tuple[Figure, Axes]:
    """Create a figure whose axes have a `left` margin, and space for a legend below."""
    bottom = 54 + _LEGEND_ROW_HEIGHT * n_legend_rows
    figure = Figure(((left + width + 20) / 72, (height + bottom) / 72), dpi=72)
    width, height = figure.bbox.size
    axes = figure.add_axes(
        (left / width, bottom / height, 1 - (left + 20) / width, 1 - (bottom + MARGIN) / height)
    )
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_label_coords(0.5, -26 / axes.bbox.height)
    axes.yaxis.set_label_coords(-44 / axes.bbox.width, 0.5)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.grid()
    return figure, axes


def create_diagram(width: float, height: float, n_legend_rows: int = 1) -> tuple[Figure, Axes]:
    """Create a figure with coordinates in points from the top left, and space for a legend below `height`."""
    height += _LEGEND_ROW_HEIGHT * n_legend_rows + 6
    figure = Figure((width / 72, height / 72), dpi=72)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def add_legend(figure: Figure, entries: Mapping[str, Artist], n_columns: int | None = None) -> None:
    spacing = {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1.2, "borderaxespad": 0.3}
    figure.legend(entries.values(), entries, loc="lower left", ncols=n_columns or len(entries), **spacing)


def fit_legend(legend: dict[str, Artist], max_width: float) -> tuple[dict[str, Artist], int]:
    """Return `legend` with truncated labels, and the number of its columns that fit in `max_width`."""
    legend = {truncate_text(name, max_width - 32): handle for name, handle in legend.items()}
    return legend, min(len(legend), int(max_width // (max(map(measure_text_width, legend)) + 32)))


def label_points(
    axes: Axes,
    coordinates: Floats,
    names: Sequence[str],
    links: Sequence[str],
    line_coordinates: Floats | None = None,
) -> None:
    """Label the first `len(names)` of `coordinates`, shape (n_points, 2), if there is free space.

    Labels avoid `line_coordinates`, shape (m, 2), where they can.
    """
    axes.autoscale_view()
    points = axes.transData.transform(coordinates)
    names = [truncate_text(name, 300) for name in names]
    line_points = None if line_coordinates is None else axes.transData.transform(line_coordinates)
    widths = [measure_text_width(name) for name in names]
    positions = place_labels(points, widths, axes.bbox.get_points(), line_points)
    to_data = axes.transData.inverted().transform
    lines = []
    for index, (centre, edge) in positions.items():
        x, y = to_data(centre)
        axes.text(x, y, names[index], ha="center", va="center_baseline", url=links[index])
        lines.append(to_data([points[index], edge]))
    axes.add_collection(LineCollection(lines, colors=MUTED, linewidths=0.6), autolim=False)


@lru_cache(4096)
def measure_text_width(text: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def truncate_text(text: str, max_width: float) -> str:
    """Return `text` on one line, truncated with an ellipsis if it is wider than `max_width`."""
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    if measure_text_width(text) <= max_width:
        return text
    end = bisect_right(
        np.arange(1, len(text)), max_width, key=lambda end: measure_text_width(text[:end] + "…")
    )
    return text[:end].rstrip() + "…"


@apply_style()
def to_svg(figure: Figure) -> str:
    """Serialise `figure` as an `svg` element with text nodes, valid both as a file and inline in HTML."""
    file = io.StringIO()
    figure.savefig(
        file, format="svg", dpi=_PNG_DPI, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    element = re.sub("<style.*</style>", "", file.getvalue().partition("<svg")[2], count=1)
    return f'<svg stroke-linejoin="round"{element}'  # replaces the style sheet, which would affect the page


@apply_style()
def to_png(figure: Figure) -> bytes:
    """Serialise `figure` as PNG."""
    file = io.BytesIO()
    dpi = _PNG_DPI if figure.bbox.width * figure.bbox.height < _LARGE_FIGURE_AREA else 0.75 * _PNG_DPI
    figure.savefig(file, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})
    return file.getvalue()
