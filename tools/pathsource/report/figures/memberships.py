"""Figures of gene roles by pathway: the heatmap and the Sankey diagram."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.path import Path

from pathsource.core.messages import format_count
from pathsource.core.results import get_gene_labels
from pathsource.report.figures.layout import MARGIN
from pathsource.report.figures.palette import BACKGROUND, CORE, GRID, NEUTRAL, PRIMARY, SECONDARY, TEXT
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_diagram,
    measure_text_width,
    truncate_text,
)
from pathsource.report.formatting import build_link
from pathsource.summary.tables import ContrastSummary

_CELL_SIZE = 18
_MAX_TITLE_WIDTH = 400
_MAX_LABEL_WIDTH = 110
_MIN_WIDTH = 480
_CELL_COLOURS = {"core": CORE, "primary": PRIMARY, "secondary": SECONDARY, "none": GRID}
_BAR_WIDTH = 8
_MODULE_WIDTH = 76
_BAND_LENGTH = 150
_NODE_GAP = 6
_BAND_PATH_CODES = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO, *[Path.CURVE4] * 3, Path.CLOSEPOLY]


@apply_style()
def draw_role_heatmap(comparison: ContrastSummary) -> Figure | None:
    """Draw the role of the top-ranked genes (columns) in the top-ranked pathways (rows)."""
    pathways, genes = _select_top_ranked(comparison, 15, 24, ("primary", "secondary"))
    if not pathways:
        return None
    left, top = (MARGIN + max(map(measure_text_width, names.values())) for names in (pathways, genes))
    xs = {gene: left + _CELL_SIZE * index for index, gene in enumerate(genes, 1)}
    ys = {pathway: top + _CELL_SIZE * index for index, pathway in enumerate(pathways, 1)}
    figure, axes = create_diagram(
        max(_MIN_WIDTH, max(xs.values()) + _CELL_SIZE), max(ys.values()) + _CELL_SIZE
    )
    for gene, name in genes.items():
        axes.text(xs[gene] + 4, top + 4, name, rotation=90, rotation_mode="anchor", url=build_link(gene=gene))
    for pathway, name in pathways.items():
        axes.text(left + 4, ys[pathway] + 4, name, ha="right", url=build_link(pathway=pathway))
    table = comparison.pathway_genes
    table = table[table["pathway_id"].isin(pathways) & table["gene_id"].isin(genes)]
    for role, colour in _CELL_COLOURS.items():
        cells = table[table["role"].mask(table["is_core"].eq(True), "core") == role]
        axes.plot(cells["gene_id"].map(xs), cells["pathway_id"].map(ys), "s", ms=_CELL_SIZE - 2, color=colour)
    legend = {
        role.replace("none", "in the pathway"): Patch(color=colour) for role, colour in _CELL_COLOURS.items()
    }
    add_legend(figure, legend)
    return figure


@apply_style()
def draw_sankey(comparison: ContrastSummary) -> Figure | None:
    """Draw the flows from genes through modules to pathways. Identical modules share one node."""
    pathways, genes = _select_top_ranked(comparison, 12, 14, ("primary",))
    if not pathways:
        return None
    rows: list[Any] = list(
        comparison["modules"][comparison["modules"]["pathway_id"].isin(pathways)].itertuples()
    )
    flows = [
        (gene, tuple(row.gene_ids), row.pathway_id) for row in rows for gene in row.gene_ids if gene in genes
    ]
    flow_width = min(14, 420 / len(flows))
    columns = _position_nodes(flows, list(pathways), flow_width)
    genes_x = MARGIN + 6 + max(map(measure_text_width, genes.values()))
    modules_x = genes_x + _BAR_WIDTH + _BAND_LENGTH
    pathways_x = modules_x + _MODULE_WIDTH + _BAND_LENGTH
    figure, axes = create_diagram(
        pathways_x + _BAR_WIDTH + 6 + max(map(measure_text_width, pathways.values())) + MARGIN,
        max(top + height for column in columns for top, height in column.values()) + _NODE_GAP,
    )
    bands = _build_bands(
        [flow[:2] for flow in flows], columns[:2], (genes_x + _BAR_WIDTH, modules_x), flow_width
    )
    bands += _build_bands(
        [flow[1:] for flow in flows], columns[1:], (modules_x + _MODULE_WIDTH, pathways_x), flow_width
    )
    axes.add_artist(PathCollection(bands, facecolor=NEUTRAL, edgecolor=BACKGROUND, linewidth=0.5, alpha=0.55))
    legend = {"gene": Patch(color=PRIMARY), "module": Patch(color=SECONDARY), "pathway": Patch(color=TEXT)}
    spans = [(genes_x, _BAR_WIDTH), (modules_x, _MODULE_WIDTH), (pathways_x, _BAR_WIDTH)]
    for column, (left, width), patch in zip(columns, spans, legend.values(), strict=True):
        tops, heights = np.transpose(list(column.values()))
        axes.vlines([left + width / 2] * len(tops), tops, tops + heights, patch.get_facecolor(), lw=width)
    for gene, (top, height) in columns[0].items():
        axes.text(genes_x - 6, top + height / 2 + 4, genes[gene], ha="right", url=build_link(gene=gene))
    for module, (top, height) in columns[1].items():
        axes.text(
            modules_x + _MODULE_WIDTH / 2,
            top + height / 2 + 4,
            format_count(len(module), "gene"),
            ha="center",
        )
    for pathway_id, (top, height) in columns[2].items():
        axes.text(
            pathways_x + _BAR_WIDTH + 6,
            top + height / 2 + 4,
            pathways[pathway_id],
            url=build_link(pathway=pathway_id),
        )
    add_legend(figure, legend)
    return figure


def _select_top_ranked(
    comparison: ContrastSummary, n_pathways: int, n_genes: int, roles: tuple[str, ...]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return labels by ID of the top pathways with primary genes, and of their top genes in `roles`."""
    pathways = comparison.pathways[comparison.pathways["sourceset_n_primary"] > 0].head(n_pathways)
    table = comparison.pathway_genes
    members = table[table["pathway_id"].isin(pathways["pathway_id"]) & table["role"].isin(roles)]
    genes = comparison.genes[comparison.genes["gene_id"].isin(members["gene_id"])].head(n_genes)
    pathway_ids = members.loc[members["gene_id"].isin(genes["gene_id"]), "pathway_id"]
    rows: list[Any] = list(pathways[pathways["pathway_id"].isin(pathway_ids)].itertuples())
    labels = [truncate_text(label, _MAX_LABEL_WIDTH) for label in get_gene_labels(genes)]
    titles = {row.pathway_id: truncate_text(row.title, _MAX_TITLE_WIDTH) for row in rows}
    return titles, dict(zip(genes["gene_id"], labels, strict=True))


_Column = dict[Any, tuple[float, float]]  # the top and height of each node


def _position_nodes(
    flows: Sequence[tuple[Hashable, ...]], pathways: list[str], flow_width: float
) -> list[_Column]:
    """Position the nodes of the three columns, reducing crossings by the barycentre heuristic."""
    positions: list[dict[Any, float]] = [{}, {}, {pathway: index for index, pathway in enumerate(pathways)}]
    for column_index, adjacent_indices in [(1, [2]), (0, [1]), *[(1, [0, 2]), (2, [1]), (0, [1])] * 3]:
        neighbour_positions: dict[Hashable, list[float]] = {}
        for flow in flows:
            neighbour_positions.setdefault(flow[column_index], []).extend(
                positions[adjacent_index][flow[adjacent_index]] for adjacent_index in adjacent_indices
            )
        order = sorted(neighbour_positions, key=lambda node: float(np.mean(neighbour_positions[node])))
        positions[column_index] = {node: (index + 0.5) / len(order) for index, node in enumerate(order)}
    sizes = [Counter(nodes) for nodes in zip(*flows, strict=True)]
    heights = [
        [max(flow_width * size[node], 14) for node in column_positions]
        for size, column_positions in zip(sizes, positions, strict=True)
    ]
    total = max(sum(column_heights) + _NODE_GAP * len(column_heights) for column_heights in heights)
    columns = []
    for column_positions, column_heights in zip(positions, heights, strict=True):
        gap = (total - sum(column_heights)) / len(column_heights)
        tops = MARGIN + np.cumsum(np.add(column_heights, gap)) - column_heights - gap / 2
        columns.append(
            dict(zip(column_positions, zip(tops.tolist(), column_heights, strict=True), strict=True))
        )
    return columns


def _build_bands(
    pairs: Sequence[tuple[Hashable, ...]],
    columns: Sequence[_Column],
    xs: tuple[float, float],
    flow_width: float,
) -> list[Path]:
    """Return one band per distinct pair of `pairs`, of width `flow_width` times the pair's count."""
    offsets = []  # per column, the y coordinate of each node's next band
    for column, nodes in zip(columns, zip(*pairs, strict=True), strict=True):
        sizes = Counter(nodes)
        offsets.append(
            {node: top + (height - flow_width * sizes[node]) / 2 for node, (top, height) in column.items()}
        )
    (left, right) = xs
    middle = sum(xs) / 2
    bands = []
    counts = Counter(pairs)
    for source, target in sorted(counts, key=lambda pair: (columns[0][pair[0]], columns[1][pair[1]])):
        start = offsets[0][source]
        end = offsets[1][target]
        size = flow_width * counts[source, target]
        offsets[0][source] += size
        offsets[1][target] += size
        upper = [(left, start), (middle, start), (middle, end), (right, end)]
        lower = [(x, y + size) for x, y in upper[::-1]]
        bands.append(Path([*upper, *lower, upper[0]], _BAND_PATH_CODES))
    return bands
