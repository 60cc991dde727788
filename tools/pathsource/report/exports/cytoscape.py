"""Networks as GraphML, with the results as node attributes, and a Cytoscape style that shows them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files

import jinja2
import numpy as np
import pandas as pd
import pyarrow as pa

from pathsource.core.pathway import Pathway
from pathsource.core.results import COUNT
from pathsource.graphs.formats.graphml import GraphmlTemplate, format_node_attributes, make_file_stem
from pathsource.io.output import serialise_zip
from pathsource.methods.gene_networks import GeneNetwork
from pathsource.report.figures import palette
from pathsource.report.figures.networks import compute_colour_limit
from pathsource.report.pathway_members import collect_members
from pathsource.summary.tables import SUMMARY_TABLES, Summary

_EXCLUDED_COLUMNS = [
    *("contrast", "pathway_id", "pathway_index", "title", "gene_id", "symbol"),
    *("level_means", "regulators", "pathway_ids", "input_ids"),
]
_COUNT_COLUMNS = {
    field.name for table in SUMMARY_TABLES.values() for field in table if field.type == COUNT
} | {"deg_rank", "regulator_rank"}


def serialise_network(network: GeneNetwork) -> bytes:
    """Serialise `network` as GraphML, with its node table as attributes."""
    keys, cells = format_node_attributes(_build_node_attributes(network.nodes))
    return _build_template(network.graph).render(keys, zip(network.graph.genes, cells, strict=True))


def serialise_pathway_networks(summary: Summary, graphs: Mapping[str, Pathway]) -> bytes:
    """Serialise one GraphML file per contrast and pathway with arcs into a ZIP archive."""
    return serialise_zip(_serialise_pathways(summary, graphs), "combine-results")


def render_cytoscape_style(summary: Summary) -> bytes:
    """Render the Cytoscape style, with a colour scale that covers every contrast."""
    source = (files("pathsource.report") / "templates" / "cytoscape_style.xml").read_text("utf-8")
    limit = max(map(compute_colour_limit, summary.comparisons))
    return jinja2.Template(source, keep_trailing_newline=True).render(palette=palette, limit=limit).encode()


def _serialise_pathways(summary: Summary, graphs: Mapping[str, Pathway]) -> Iterator[tuple[str, bytes]]:
    """Yield (file name, GraphML) per contrast and pathway. Multiple contrasts get a directory each."""
    get_template = cache(lambda pathway_id: _build_template(graphs[pathway_id]))
    for comparison in summary.comparisons:
        directory = f"{make_file_stem(comparison.id)}/" if len(summary.comparisons) > 1 else ""
        pathway_ids = comparison.pathways["pathway_id"].tolist()
        has_arcs = np.array([len(graphs[pathway_id].arcs) > 0 for pathway_id in pathway_ids], dtype=bool)
        members = collect_members(comparison)
        members = members[has_arcs[members["pathway_index"]]]
        offsets = np.searchsorted(members["pathway_index"], range(len(pathway_ids) + 1))
        keys, cells = format_node_attributes(_build_node_attributes(members))
        rows = list(zip(members["gene_id"].tolist(), cells, strict=True))
        for index in sorted(np.flatnonzero(has_arcs).tolist(), key=pathway_ids.__getitem__):
            yield (
                f"{directory}{make_file_stem(pathway_ids[index])}.graphml",
                get_template(pathway_ids[index]).render(keys, rows[offsets[index] : offsets[index + 1]]),
            )


def _build_node_attributes(table: pd.DataFrame) -> pa.Table:
    """Convert `table` to Arrow with nullable integer counts, and add the style's `mark` column."""
    table = table.drop(columns=_EXCLUDED_COLUMNS, errors="ignore").assign(mark=_assign_marks(table))
    return pa.table(
        {
            name: pa.array(values, COUNT if name in _COUNT_COLUMNS else None, from_pandas=True)
            for name, values in table.items()
        }
    )


def _assign_marks(table: pd.DataFrame) -> pd.Series[str]:
    """Return each node's role in the mechanism, or else in SourceSet's analysis."""
    if "regulator_rank" in table:
        return table["role"].mask(table["is_likely_source"], "likely source")
    is_core = table["is_core"].eq(True) if "is_core" in table else table["n_core"] > 0
    is_primary = table["role"] == "primary" if "role" in table else table["n_primary"] > 0
    return pd.Series("none", table.index).mask(is_primary, "primary").mask(is_core, "core")


def _build_template(pathway: Pathway) -> GraphmlTemplate:
    return GraphmlTemplate(replace(pathway, triangulation=None), has_labels=True)
