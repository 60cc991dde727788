"""Sample order, colours and z-scores of the heatmaps, shared by the page and the matplotlib figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from pathsource.core.results import SHOWN_LEADING
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.figures.palette import LEVELS, ORDERED
from pathsource.report.formatting import has_value
from pathsource.summary.tables import ContrastSummary


def assign_level_colours(comparison: ContrastSummary) -> dict[str, str]:
    """Map levels to categorical colours, or to a sequential scale if they are numeric or too numerous."""
    levels = comparison.study.provenance["levels"]
    if len(levels) <= len(LEVELS) and not describe_contrast(comparison).unit:
        return dict(zip(levels, LEVELS, strict=False))
    scale = LinearSegmentedColormap.from_list("", ORDERED)(np.linspace(0, 1, len(levels)))
    return dict(zip(levels, map(to_hex, scale), strict=True))


def sort_by_level(comparison: ContrastSummary, samples: pd.DataFrame) -> pd.DataFrame:
    levels = pd.Index(comparison.study.provenance["levels"])
    return samples.iloc[np.argsort(levels.get_indexer(pd.Index(samples["group"])), kind="stable")]


def select_heatmap_samples(comparison: ContrastSummary) -> pd.DataFrame:
    """Return the heatmap samples sorted by level. The index is the position in the stored gene values."""
    samples = comparison.study["samples"]
    return sort_by_level(comparison, samples[samples["is_shown"].eq(True)].reset_index(drop=True))


def compute_z_scores(comparison: ContrastSummary) -> pd.DataFrame:
    """Return covariate-adjusted z-scores per gene, shape (n_genes, n_heatmap_samples); NaN if unobserved."""
    stored = comparison.study["gene_values"]
    if stored.empty:
        return pd.DataFrame(dtype=float)
    values = pd.DataFrame(np.stack(stored["values"].tolist()), stored["gene_id"], dtype=float)
    values = values[select_heatmap_samples(comparison).index]
    return values.sub(values.mean(axis=1), axis=0).div(values.std(axis=1).replace(0, 1), axis=0)


def select_heatmap_genes(row: Any, scores: pd.DataFrame) -> list[str]:
    """Return the IDs of the leading genes of the pathway table's `row` that occur in `scores`."""
    genes = row.leading_gene_ids if has_value(row.leading_gene_ids) else []
    return [gene for gene in genes[:SHOWN_LEADING] if gene in scores.index]
