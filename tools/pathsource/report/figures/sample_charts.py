"""Sample-level charts: the PCA plot and the heatmap of a pathway's leading genes."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pathsource.core.results import get_gene_labels
from pathsource.report.figures.layout import MARGIN
from pathsource.report.figures.palette import BORDER, DIVERGING, MUTED, NEUTRAL
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_chart,
    create_diagram,
    fit_legend,
    label_points,
    measure_text_width,
    truncate_text,
)
from pathsource.report.formatting import build_link
from pathsource.report.sample_values import (
    assign_level_colours,
    compute_z_scores,
    select_heatmap_genes,
    select_heatmap_samples,
    sort_by_level,
)
from pathsource.summary.tables import ContrastSummary

_MAX_LABELLED_SAMPLES = 24
_N_LABELLED_OUTLIERS = 6
_MAX_LINKED_SAMPLES = 500
_MAX_LEGEND_LEVELS = 12
_MARKERS = "os^DvP"
_CELL_SIZE = 16


@apply_style()
def draw_pca(comparison: ContrastSummary) -> Figure | None:
    """Plot the samples on PC1 and PC2. Lines connect paired samples, and markers encode batches."""
    samples = sort_by_level(comparison, comparison.study["samples"].dropna(subset=["pc1", "pc2"]))
    if samples.empty:
        return None
    pairs, batches = _find_pairs_and_batches(comparison, samples)
    colours = assign_level_colours(comparison)
    legend = _build_level_legend(comparison)
    markers = dict(zip(sorted(set(batches)), _MARKERS, strict=False))
    if len(markers) > 1:
        legend |= {
            f"{batches.name} {name}": Line2D([], [], ls="", marker=marker, c=MUTED)
            for name, marker in markers.items()
        }
    is_large = len(samples) > _MAX_LINKED_SAMPLES
    if pairs is not None and not is_large:
        legend[f"same {pairs.name}"] = Line2D([], [], color=NEUTRAL)
    legend, n_columns = fit_legend(legend, 460)
    pc1_fraction, pc2_fraction = comparison.study.provenance["variance_explained"]
    figure, axes = create_chart(
        f"PC1 ({pc1_fraction:.0%} of variance)",
        f"PC2 ({pc2_fraction:.0%} of variance)",
        math.ceil(len(legend) / n_columns),
    )
    lines = (
        []
        if pairs is None or is_large
        else [pair_scores.to_numpy() for _, pair_scores in samples[["pc1", "pc2"]].groupby(pairs)]
    )
    axes.add_collection(LineCollection(lines, colors=NEUTRAL, linewidths=1, zorder=0.9), autolim=False)
    for batch, batch_samples in samples.groupby(batches):
        points = axes.scatter(
            batch_samples["pc1"],
            batch_samples["pc2"],
            8 if is_large else 50,
            batch_samples["group"].map(colours),
            marker=markers[batch],
            lw=0,
        )
        points.set(
            rasterized=is_large,
            urls=[None] if is_large else [build_link(sample=sample) for sample in batch_samples["sample"]],
        )
    coordinates = samples[["pc1", "pc2"]]
    centres = (
        coordinates.groupby(samples["group"]).transform("median") if len(colours) <= _MAX_LEGEND_LEVELS else 0
    )
    distances = ((coordinates - centres) ** 2).sum(axis=1)
    samples = samples.assign(distance=distances).sort_values(["is_suspect", "distance"], ascending=False)
    names = samples["sample"].tolist()[
        : None if len(samples) <= _MAX_LABELLED_SAMPLES else _N_LABELLED_OUTLIERS
    ]
    line_points = [np.linspace(line[:-1], line[1:], 30).reshape(-1, 2) for line in lines]
    axes.margins(0.12)
    label_points(
        axes,
        samples[["pc1", "pc2"]].to_numpy(),
        names,
        [build_link(sample=sample) for sample in names],
        np.vstack(line_points) if line_points else None,
    )
    add_legend(figure, legend, n_columns)
    return figure


@apply_style()
def draw_leading_gene_heatmap(comparison: ContrastSummary, row: Any) -> Figure | None:
    """Draw the z-scores of the leading genes (rows) of the pathway table's `row` by sample (columns)."""
    scores = compute_z_scores(comparison)
    samples = select_heatmap_samples(comparison)
    if not (genes := select_heatmap_genes(row, scores)):
        return None
    labels = get_gene_labels(comparison.genes).set_axis(comparison.genes["gene_id"].tolist())
    row_labels = [truncate_text(label, 260) for label in labels[genes]]
    column_labels = [truncate_text(sample, 260) for sample in samples["sample"]]
    left = MARGIN + 6 + max(map(measure_text_width, row_labels))
    top = 44
    xs = left + _CELL_SIZE * np.arange(len(samples) + 1)
    ys = top + _CELL_SIZE * np.arange(len(genes) + 1)
    scale_limits = {"−2 SD": Patch(color=DIVERGING[0]), "+2 SD": Patch(color=DIVERGING[-1])}
    width = max(xs[-1] + MARGIN, 480)
    legend, n_columns = fit_legend(_build_level_legend(comparison) | scale_limits, width - 20)
    figure, axes = create_diagram(
        width,
        ys[-1] + MARGIN + max(map(measure_text_width, column_labels)),
        math.ceil(len(legend) / n_columns),
    )
    colour_map = LinearSegmentedColormap.from_list("", DIVERGING).with_extremes(bad=BORDER)
    axes.pcolormesh(
        xs, ys, scores.loc[genes], cmap=colour_map, vmin=-2, vmax=2, edgecolor="white", linewidth=0.5
    )
    sample_colours = samples["group"].map(assign_level_colours(comparison)).tolist()
    axes.hlines([top - 7] * len(samples), xs[:-1], xs[1:], sample_colours, lw=8)
    axes.text(MARGIN, 20, truncate_text(row.title, width - 2 * MARGIN))
    for y, name in zip(ys[:-1], row_labels, strict=True):
        axes.text(left - 6, y + 12, name, ha="right")
    for x, name in zip(xs[:-1], column_labels, strict=True):
        axes.text(x + 12, ys[-1] + 4, name, ha="right", rotation=90, rotation_mode="anchor")
    add_legend(figure, legend, n_columns)
    return figure


def _find_pairs_and_batches(
    comparison: ContrastSummary, samples: pd.DataFrame
) -> tuple[pd.Series[str] | None, pd.Series[str]]:
    """Return the covariates that define pairs (or None) and batches (or a constant), shape (n_samples,).

    A pairing covariate has at most one sample per level and group. The batch covariate is the first other
    factor with at most `len(_MARKERS)` levels.
    """
    numeric_covariates = comparison.study.provenance["contrast"]["numeric_covariates"]
    table = pd.DataFrame(
        [dict(() if covariates is None else covariates) for covariates in samples["covariates"]],
        samples.index,
    )
    factors = [
        factor
        for name, factor in table.items()
        if name not in numeric_covariates and factor.duplicated().any()
    ]
    has_groups = samples["group"].nunique() <= _MAX_LEGEND_LEVELS  # false for a continuous variable
    subjects = (
        factor
        for factor in factors
        if has_groups and not pd.concat([factor, samples["group"]], axis=1).duplicated().any()
    )
    pairs = next(subjects, None)
    batches = (factor for factor in factors if factor is not pairs and factor.nunique() <= len(_MARKERS))
    return pairs, next(batches, pd.Series("", samples.index))


def _build_level_legend(comparison: ContrastSummary) -> dict[str, Artist]:
    """Return a legend entry per level or, above `_MAX_LEGEND_LEVELS` levels, for the first and the last."""
    levels = list(assign_level_colours(comparison).items())
    if len(levels) > _MAX_LEGEND_LEVELS:
        levels = [levels[0], levels[-1]]
    return {name: Patch(color=colour) for name, colour in levels}
