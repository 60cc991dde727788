"""A summary that MultiQC takes as custom content: a table with a row for each contrast."""

import json
from html import escape

from pathsource.core.results import OK, get_gene_labels
from pathsource.graphs.formats.graphml import make_file_stem
from pathsource.methods.method import PathwayMethod
from pathsource.methods.registry import METHODS
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.findings.genes import select_likely_sources
from pathsource.report.findings.pathways import select_leading_pathways
from pathsource.report.findings.regulators import label_regulators
from pathsource.report.method_status import has_regulators
from pathsource.summary.tables import ContrastSummary, Summary

_COLUMN_TITLES = {
    "comparison": "Comparison",
    "top_genes": "Likely sources",
    "top_regulators": "Top significant regulators",
    "top_pathway": "Top pathway",
    "stand_out": "Stand out",
    **{
        f"{name}_{count}": f"{method.title}: {count}"
        for name, method in METHODS.items()
        if isinstance(method, PathwayMethod)
        for count in ("tested", "significant")
    },
    "with_primary_genes": "With primary genes",
}
_MAX_NAMES = 3


def serialise_multiqc_table(summary: Summary) -> bytes:
    """Serialise the MultiQC table. Cell text is escaped, because MultiQC inserts it as HTML."""
    content = {
        "id": "pathsource",
        "section_name": "Pathway analysis (pathsource)",
        "description": "Pathways tested, and significant by their false discovery rate. See report.html.",
        "plot_type": "table",
        "pconfig": {"id": "pathsource_table", "title": "pathsource: pathways", "col1_header": "Contrast"},
        "headers": {key: {"title": title, "format": "{:,.0f}"} for key, title in _COLUMN_TITLES.items()},
        "data": {make_file_stem(comparison.id): _build_row(comparison) for comparison in summary.comparisons},
    }
    return json.dumps(content, indent=1).encode() + b"\n"


def _build_row(comparison: ContrastSummary) -> dict[str, int | str]:
    table = comparison.pathways
    masks = {"stand_out": table["standing"] == "stands out"} if comparison.has_enrichment else {}
    for method in comparison.pathway_results:
        masks[f"{method}_tested"] = table[f"{method}_status"] == OK
        masks[f"{method}_significant"] = table[f"{method}_q_value"] <= comparison.get_alpha(method)
    if "sourceset" in comparison.pathway_results:
        masks["with_primary_genes"] = table["sourceset_n_primary"] > 0
    texts = {
        "comparison": describe_contrast(comparison).heading,
        "top_pathway": "".join(select_leading_pathways(comparison, 1)["title"]),
        "top_genes": ", ".join(get_gene_labels(select_likely_sources(comparison).head(_MAX_NAMES))) or "none",
    }
    if has_regulators(comparison):
        regulators = label_regulators(comparison)
        names = regulators.loc[regulators["is_significant"], "label"]
        texts["top_regulators"] = ", ".join(names.head(_MAX_NAMES)) or "none"
    counts = {name: int(mask.sum()) for name, mask in masks.items()}
    return {**counts, **{name: escape(text) for name, text in texts.items() if text}}
