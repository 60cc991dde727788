"""The data of one contrast for the page's script: its tables, heatmap values and colour scales."""

from typing import Any

import numpy as np
import pandas as pd

from pathsource.core.results import SHOWN_LEADING
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.figures.networks import compute_colour_limit
from pathsource.report.findings.pathways import describe_pathways
from pathsource.report.html.page_tables import (
    TableView,
    build_gene_view,
    build_pathway_view,
    build_regulator_view,
)
from pathsource.report.html.script_data import encode_columns
from pathsource.report.method_status import has_regulators
from pathsource.report.pathway_members import collect_members
from pathsource.report.sample_values import (
    assign_level_colours,
    compute_z_scores,
    select_heatmap_samples,
)
from pathsource.summary.joined_tables import MAX_GENE_PATHWAYS
from pathsource.summary.tables import ContrastSummary

ROLES = ("none", "secondary", "primary", "core")
_MAX_MEMBERSHIP_COUNT = 250_000  # of genes in pathways, over all contrasts
_SCRIPT_COLUMNS = {  # used by the script, though no table displays them
    *("contrast", "pathway_id", "leading_gene_ids", "level_means", "sourceset_core_genes"),
    *("gene_id", "symbol", "input_ids", "p_value"),
}


def build_contrast_data(comparison: ContrastSummary, n_contrasts: int = 1) -> dict[str, Any]:
    """Build the JSON-serialisable data of one contrast.

    If `n_contrasts` such contrasts would exceed `_MAX_MEMBERSHIP_COUNT`, SEMgsa's gene effects and the
    columns that are only exported are omitted.
    """
    description = describe_contrast(comparison)
    offsets = np.searchsorted(
        collect_members(comparison)["pathway_index"], range(len(comparison.pathways) + 1)
    )
    scores = compute_z_scores(comparison)
    samples = select_heatmap_samples(comparison)
    is_compact = n_contrasts * offsets[-1] > _MAX_MEMBERSHIP_COUNT
    views = {"pathways": build_pathway_view(comparison), "genes": build_gene_view(comparison)}
    if has_regulators(comparison):
        views["regulators"] = build_regulator_view(comparison)
    tables = {name: _select_columns(comparison[name], view, is_compact) for name, view in views.items()}
    pathways = encode_columns(tables["pathways"]) | {
        "start": offsets[:-1].tolist(),
        "stop": offsets[1:].tolist(),
        "sentences": describe_pathways(comparison),
    }
    scores_in_tenths = (
        (10 * scores).round().astype("Int64").astype(object).mask(scores.isna(), None).to_numpy()
    )
    n_samples = comparison.study.tables["samples"].num_rows
    return {
        "id": comparison.id,
        "value_format": description.value_format,
        "scale": description.scale,
        "effect_name": description.effect_name,
        "effect_abbreviation": description.effect_abbreviation,
        "colour_limit": compute_colour_limit(comparison),
        "scale_name": f"{description.fold_change}; positive means {description.positive_meaning}",
        "levels": comparison.study.provenance["levels"],
        "pathways": pathways,
        "genes": encode_columns(
            tables["genes"].drop(columns="pathway_ids", errors="ignore")
        ),  # the script derives them
        "max_gene_pathways": MAX_GENE_PATHWAYS,
        "members": _encode_members(comparison, has_effects=not is_compact),
        "regulators": encode_columns(tables.get("regulators", pd.DataFrame())),
        "views": {
            name: {
                "columns": [column._asdict() for column in view.columns],
                "export_columns": list(tables[name]),
            }
            for name, view in views.items()
        },
        "heatmap": {
            "max_genes": SHOWN_LEADING,
            "samples": samples["sample"].tolist(),
            "levels": samples["group"].tolist(),
            "colours": samples["group"].map(assign_level_colours(comparison)).tolist(),
            "scores": dict(zip(scores.index, scores_in_tenths.tolist(), strict=True)),
            "caption": f"{len(samples)} of the {n_samples:,} samples are shown."
            if len(samples) < n_samples
            else "",
        },
    }


def _select_columns(table: pd.DataFrame, view: TableView, is_compact: bool) -> pd.DataFrame:
    required = _SCRIPT_COLUMNS | {column.name for column in view.columns}
    return table[[name for name in table if name in required or not is_compact]]


def _encode_members(comparison: ContrastSummary, *, has_effects: bool) -> dict[str, Any]:
    """Encode one row per pathway and gene. `gene` indexes the gene table, and `role` indexes ROLES."""
    table = collect_members(comparison)
    gene_codes, gene_ids = table["gene_id"].factorize()
    roles = pd.Categorical(table["role"].mask(table["is_core"].eq(True), "core"), ROLES)
    columns = {
        "gene": pd.Index(comparison.genes["gene_id"]).get_indexer(gene_ids)[gene_codes],
        "role": roles.codes,
        "is_deg": table["is_deg"].eq(True).to_numpy(int),
    }
    if has_effects:
        columns |= {
            "effect": table["semgsa_effect"].to_numpy(float),
            "p_adjusted": table["semgsa_p_adjusted"].to_numpy(float),
        }
    return encode_columns(pd.DataFrame(columns))
