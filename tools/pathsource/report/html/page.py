"""report.html: a self-contained page whose findings, tables and figures do not require JavaScript."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from pathsource._version import __version__
from pathsource.core.messages import format_count
from pathsource.identifiers.species import SPECIES
from pathsource.methods.registry import METHODS
from pathsource.report import captions, formatting, method_status, sources
from pathsource.report.contrast_description import describe_adjustment, describe_contrasts
from pathsource.report.figures import networks, palette
from pathsource.report.figures.catalogue import FIGURES, SUMMARY_FIGURES
from pathsource.report.findings import overview
from pathsource.report.findings.genes import describe_gene_ranking
from pathsource.report.html import page_tables
from pathsource.report.html.maps import KEGG_COLOURING_URL
from pathsource.report.html.page_data import ROLES
from pathsource.report.html.script_data import compress_json, encode_columns
from pathsource.summary.tables import Summary

_SCRIPTS = ("elements", "decoding", "export", "tables", "map", "samples", "views", "navigation")
_MAX_STATIC_CONTRASTS = 5  # the details of later contrasts are compressed, to limit the file size


class ContrastParts(NamedTuple):
    """The pre-rendered content of one contrast."""

    data: str  # compressed JSON
    figures: Mapping[str, str]  # SVG text by figure name


def render_report(
    summary: Summary, parts: Sequence[ContrastParts], maps: str, summary_figures: Mapping[str, str]
) -> str:
    """Render the page from `parts`, one per contrast, the compressed JSON `maps`, and SVG text by name."""
    environment = _create_environment()
    environment.globals["organisms"] = _list_organisms(summary)
    environment.globals["has_sample_scores"] = "sample_scores" in summary_figures
    articles = []
    contrasts = []
    descriptions = describe_contrasts(summary.comparisons)
    for index, (comparison, description, contrast_parts) in enumerate(
        zip(summary.comparisons, descriptions, parts, strict=True)
    ):
        context = {
            "summary": summary,
            "comparison": comparison,
            "description": description,
            "contrast_index": index,
        }
        details = environment.get_template("details.html").render(context, figures=contrast_parts.figures)
        is_static = index < _MAX_STATIC_CONTRASTS
        articles.append(context | {"details": details if is_static else None})
        metadata = {"id": comparison.id, "heading": description.heading, "encoded": contrast_parts.data}
        contrasts.append(metadata if is_static else metadata | {"details": compress_json(details)})
    colours = {"diverging": palette.DIVERGING, "sequential": palette.SEQUENTIAL, "unobserved": palette.BORDER}
    data = {
        "contrasts": contrasts,
        "maps": maps,
        "roles": ROLES,
        "palette": colours,
        "kegg_url": KEGG_COLOURING_URL,
    }
    contrast_table = page_tables.build_contrast_view(summary.comparisons) if len(articles) > 1 else None
    if contrast_table:
        export_columns = [name for name in contrast_table.rows if name != "contrast"]
        columns = [column._asdict() for column in contrast_table.columns]
        data["contrast_table"] = compress_json(
            {
                "table": encode_columns(contrast_table.rows),
                "columns": columns,
                "export_columns": export_columns,
            }
        )
    template_directory = files("pathsource.report") / "templates"
    script = '"use strict";\n' + "".join(
        (template_directory / f"{name}.js").read_text("utf-8") for name in _SCRIPTS
    )
    return environment.get_template("report.html").render(
        articles=articles,
        contrast_table=contrast_table,
        summary_figures=summary_figures,
        data=data,
        script=script,
    )


def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pathsource.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # constant folding costs more than it saves in templates that run a few times
    )
    environment.filters |= {
        "format_count": format_count,
        "format_thousands": "{:,}".format,
        "get_svg_width": _get_svg_width,
        "compute_digest": _compute_digest,
    }
    environment.globals |= {
        "captions": captions,
        "overview": overview,
        "method_status": method_status,
        "sources": sources,
        "describe_gene_ranking": describe_gene_ranking,
        "networks": networks,
        "palette": palette,
        "formatting": formatting,
        "tables": page_tables,
        "describe_adjustment": describe_adjustment,
        "FIGURE_TITLES": {name: kind.title for name, kind in (FIGURES | SUMMARY_FIGURES).items()},
        "METHODS": METHODS,
        "version": __version__,
    }
    return environment


def _list_organisms(summary: Summary) -> list[str]:
    """Return the graphs' organisms, as Latin names. Those that are no known species are omitted."""
    latin_names = {species.kegg_code: species.latin.replace("_", " ") for species in SPECIES}
    organisms = {latin_names.get(graph.organism, graph.organism) for graph in (summary.graphs or {}).values()}
    return sorted(organisms & set(latin_names.values()))


def _compute_digest(script: str) -> str:
    """Return the base64 SHA-256 digest of `script`, for the Content-Security-Policy."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _get_svg_width(svg: str) -> str:
    return re.findall(r'width="(\d+)', svg[:300])[0]
