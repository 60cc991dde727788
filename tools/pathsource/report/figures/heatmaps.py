"""Heatmaps over a whole summary: sample scores, and pathways and regulators across contrasts."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pathsource.core.arrays import Floats
from pathsource.report.figures.layout import MARGIN
from pathsource.report.figures.palette import BORDER, DIVERGING, LEVELS, TEXT
from pathsource.report.figures.plotting import (
    add_legend,
    apply_style,
    create_diagram,
    fit_legend,
    measure_text_width,
    truncate_text,
)
from pathsource.report.findings.pathways import select_leading_pathways
from pathsource.report.findings.regulators import select_leading_regulators
from pathsource.report.method_status import has_regulators
from pathsource.report.sample_values import assign_level_colours, sort_by_level
from pathsource.summary.tables import Summary

_CELL_SIZE = 18
_TOP = 22  # leaves space for the band of groups
_MIN_WIDTH = 520
_MAX_SCORE_ROWS = 8  # of pathways, and of regulators
_MAX_NAMED_SAMPLES = 30
_MAX_SHOWN_SAMPLES = 270
_SCORE_LIMIT = 2
_MAX_LEGEND_GROUPS = 12
_MAX_COMPARED_ROWS = 25
_PATTERN_MARKERS = {
    "shared": {"marker": "o", "ms": 5, "color": TEXT},
    "specific": {"marker": "*", "ms": 11, "color": TEXT},
    "undetermined": {"marker": "o", "ms": 5, "color": TEXT, "mfc": "none"},
}
_PATTERN_LABELS = {"undetermined": "changed; neither shown"}


@apply_style()
def draw_sample_scores(summary: Summary) -> Figure | None:
    """Draw the scores of the leading pathways and regulators (rows) in the compared samples (columns)."""
    if "pathway_scores" not in summary:
        return None
    scores = _select_leading_scores(summary)
    groups, colours = _label_samples(summary)
    groups = groups[groups.index.isin(scores.columns)]
    groups = groups.iloc[:: math.ceil(len(groups) / _MAX_SHOWN_SAMPLES) or 1]
    if scores.empty or groups.empty:
        return None
    is_named = len(groups) <= _MAX_NAMED_SAMPLES
    shown_groups = list(colours) if len(colours) <= _MAX_LEGEND_GROUPS else [groups.iloc[0], groups.iloc[-1]]
    legend: dict[str, Artist] = {group: Patch(color=colours[group]) for group in shown_groups}
    figure, axes, xs, _ = _draw_heatmap(
        scores[groups.index].to_numpy(float),
        scores.index.tolist(),
        groups.index.tolist() if is_named else [],
        legend | _build_scale_legend(f"{_SCORE_LIMIT} SD"),
        _SCORE_LIMIT,
        min(_CELL_SIZE, _CELL_SIZE * _MAX_NAMED_SAMPLES / len(groups)),
    )
    axes.hlines([_TOP - 7] * len(groups), xs[:-1], xs[1:], groups.map(colours).tolist(), lw=8)
    return figure


@apply_style()
def draw_comparison(summary: Summary, kind: Literal["pathway", "regulator"]) -> Figure | None:
    """Draw the `effect` of the first sets of `kind` (rows) in each contrast (columns), and its `pattern`."""
    if "comparison" not in summary:
        return None
    table = summary["comparison"].dropna(subset=["id", "effect"])
    table = table[table["kind"] == kind]
    names = table.drop_duplicates("id").set_index("id")["name"].head(_MAX_COMPARED_ROWS)
    if names.empty:
        return None
    table = table[table["id"].isin(names.index)]
    contrast_ids = pd.Index([comparison.id for comparison in summary.comparisons])
    rows = names.index.get_indexer(pd.Index(table["id"]))
    columns = contrast_ids.get_indexer(pd.Index(table["contrast"]))
    effects = np.full((len(names), len(contrast_ids)), np.nan)
    effects[rows, columns] = table["effect"]
    limit = float(f"{table['effect'].abs().quantile(0.95):.1g}") or 1.0
    markers = {name: style for name, style in _PATTERN_MARKERS.items() if (table["pattern"] == name).any()}
    legend = _build_scale_legend(f"{limit:g}") | {
        _PATTERN_LABELS.get(name, name): Line2D([], [], ls="", **style)  # type: ignore[arg-type]
        for name, style in markers.items()
    }
    if np.isnan(effects).any():
        legend["not tested"] = Patch(color=BORDER)
    figure, axes, xs, ys = _draw_heatmap(
        effects, names.tolist(), contrast_ids.tolist(), legend, limit, _CELL_SIZE + 6
    )
    for name, style in markers.items():
        has_pattern = (table["pattern"] == name).to_numpy()
        x = (xs[columns] + xs[columns + 1])[has_pattern] / 2
        axes.add_line(Line2D(x, ys[rows[has_pattern]] + _CELL_SIZE / 2, ls="", label=name, **style))  # type: ignore[arg-type]
    return figure


def _draw_heatmap(
    values: Floats,
    row_names: Sequence[str],
    column_names: Sequence[str],
    legend: dict[str, Artist],
    limit: float,
    cell_width: float,
) -> tuple[Figure, Axes, Floats, Floats]:
    """Draw `values`, shape (n_rows, n_columns), from -`limit` to `limit`. Return the cells' edges too."""
    row_labels = [truncate_text(name, 380) for name in row_names]
    column_labels = [truncate_text(name, 260) for name in column_names]
    left = MARGIN + 6 + max(map(measure_text_width, row_labels))
    xs = left + cell_width * np.arange(values.shape[1] + 1, dtype=float)
    ys = _TOP + _CELL_SIZE * np.arange(len(values) + 1, dtype=float)
    width = max(xs[-1] + MARGIN, _MIN_WIDTH)
    legend, n_columns = fit_legend(legend, width - 20)
    figure, axes = create_diagram(
        width,
        ys[-1] + MARGIN + max(map(measure_text_width, column_labels), default=0),
        math.ceil(len(legend) / n_columns),
    )
    colour_map = LinearSegmentedColormap.from_list("", DIVERGING).with_extremes(bad=BORDER)
    axes.imshow(
        values,
        colour_map,
        aspect="auto",
        interpolation="none",
        vmin=-limit,
        vmax=limit,
        extent=(xs[0], xs[-1], ys[-1], ys[0]),
    )
    for y, label in zip(ys, row_labels, strict=False):
        axes.text(left - 6, y + 13, label, ha="right")
    for x, label in zip(xs, column_labels, strict=False):
        axes.text(x + cell_width / 2 + 4, ys[-1] + 4, label, ha="right", rotation=90, rotation_mode="anchor")
    add_legend(figure, legend, n_columns)
    return figure, axes, xs, ys


def _build_scale_legend(limit: str) -> dict[str, Artist]:
    return {f"≤ −{limit}": Patch(color=DIVERGING[0]), f"≥ +{limit}": Patch(color=DIVERGING[-1])}


def _select_leading_scores(summary: Summary) -> pd.DataFrame:
    """Return the sample scores of the leading pathways, then regulators, indexed by their labels."""
    pathways = [select_leading_pathways(comparison, _MAX_SCORE_ROWS) for comparison in summary.comparisons]
    titles = pd.concat(pathways).drop_duplicates("pathway_id").set_index("pathway_id")["title"]
    scores = _select_rows(summary["pathway_scores"], [table["pathway_id"].tolist() for table in pathways])
    parts = [scores.rename(index=titles.to_dict())]
    if "regulator_scores" in summary:
        rankings = [
            select_leading_regulators(comparison, _MAX_SCORE_ROWS)["label"].tolist()
            for comparison in summary.comparisons
            if has_regulators(comparison)
        ]
        parts.append(_select_rows(summary["regulator_scores"], rankings).rename(index="{} activity".format))
    return pd.concat(parts)


def _select_rows(scores: pd.DataFrame, rankings: list[list[str]]) -> pd.DataFrame:
    """Return the rows of `scores` whose first column leads `rankings`, taken in turns."""
    scores = scores.drop_duplicates(scores.columns[0]).set_index(scores.columns[0])
    names = [name for name in dict.fromkeys(chain(*zip_longest(*rankings))) if name in scores.index]
    return scores.loc[names[:_MAX_SCORE_ROWS]]


def _label_samples(summary: Summary) -> tuple[pd.Series[str], dict[str, str]]:
    """Return the group of each sample in the first contrast that has it, sorted; and the groups' colours."""
    parts = []
    for comparison in summary.comparisons:
        samples = sort_by_level(comparison, comparison.study["samples"]).set_index("sample")["group"]
        subset = comparison.study.provenance["contrast"]["subset"]
        parts.append(samples if subset is None else samples + f", {subset}")
    groups = pd.concat(parts)
    groups = groups[~groups.index.duplicated()]
    codes, names = groups.factorize()
    colours = assign_level_colours(summary.comparisons[0])
    if not colours.keys() >= set(names):
        colours = {name: LEVELS[index % len(LEVELS)] for index, name in enumerate(names)}
    return groups.iloc[np.argsort(codes, kind="stable")], colours
