"""The files of combine-results, serialised in independent jobs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from pathsource.core.parallel import run_parallel
from pathsource.core.results import RESULT_FORMAT
from pathsource.graphs.formats.graphml import make_file_stem
from pathsource.io.parquet import serialise_parquet
from pathsource.io.tsv import serialise_tsv
from pathsource.report.exports.cytoscape import (
    render_cytoscape_style,
    serialise_network,
    serialise_pathway_networks,
)
from pathsource.report.exports.multiqc import serialise_multiqc_table
from pathsource.report.exports.pdf_summary import render_summary_pdf
from pathsource.report.figures.catalogue import FIGURES, SUMMARY_FIGURES, FigureKind
from pathsource.report.figures.plotting import read_fonts_from_memory, to_png, to_svg
from pathsource.report.html.maps import build_map_data
from pathsource.report.html.page import ContrastParts, render_report
from pathsource.report.html.page_data import build_contrast_data
from pathsource.report.html.script_data import compress_json
from pathsource.summary.tables import PARQUET_ONLY, ContrastSummary, Summary

_PAGE_DATA = "page data"  # the name prefix of job outputs that are embedded in the page


def serialise_summary(summary: Summary, threads: int = 1) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file. With several contrasts, their files carry their IDs."""
    suffixes = {
        comparison: f".{make_file_stem(comparison.id)}" * (len(summary.comparisons) > 1)
        for comparison in summary.comparisons
    }
    jobs: list[Callable[[], dict[str, bytes]]] = [
        partial(serialise, summary) for serialise in (_serialise_networks, _serialise_tables, _serialise_maps)
    ]
    for comparison, suffix in suffixes.items():
        jobs.append(partial(_serialise_contrast, comparison, suffix, len(suffixes)))
        jobs += [
            partial(_serialise_figure, kind, comparison, name + suffix) for name, kind in FIGURES.items()
        ]
    jobs += [partial(_serialise_figure, kind, summary, name) for name, kind in SUMMARY_FIGURES.items()]
    with read_fonts_from_memory():
        files = {name: data for job_files in run_parallel(jobs, threads) for name, data in job_files.items()}
    parts = [
        ContrastParts(files.pop(f"{_PAGE_DATA}{suffix}").decode(), _select_svgs(files, FIGURES, suffix))
        for suffix in suffixes.values()
    ]
    maps = files.pop(f"{_PAGE_DATA} of maps").decode()
    images = [_select_figures(files, FIGURES, f"{suffix}.png") for suffix in suffixes.values()]
    document_jobs: list[Callable[[], Any]] = [
        partial(render_report, summary, parts, maps, _select_svgs(files, SUMMARY_FIGURES, "")),
        partial(render_summary_pdf, summary, images, _select_figures(files, SUMMARY_FIGURES, ".png")),
    ]
    page, pdf = run_parallel(document_jobs, threads)
    yield from (files | {"summary.pdf": pdf, "report.html": page.encode()}).items()


def _select_figures(files: Mapping[str, bytes], names: Iterable[str], ending: str) -> dict[str, bytes]:
    return {name: content for name in names if (content := files.get(f"figures/{name}{ending}"))}


def _select_svgs(files: Mapping[str, bytes], names: Iterable[str], suffix: str) -> dict[str, str]:
    return {name: svg.decode() for name, svg in _select_figures(files, names, f"{suffix}.svg").items()}


def _serialise_networks(summary: Summary) -> dict[str, bytes]:
    if summary.graphs is None:
        has_networks = any(comparison.networks for comparison in summary.comparisons)
        return {"cytoscape_style.xml": render_cytoscape_style(summary)} if has_networks else {}
    return {
        "networks.zip": serialise_pathway_networks(summary, summary.graphs),
        "cytoscape_style.xml": render_cytoscape_style(summary),
    }


def _serialise_tables(summary: Summary) -> dict[str, bytes]:
    files = {"pathsource_mqc.json": serialise_multiqc_table(summary)}
    for name in summary:
        table = summary.get_table(name)
        files[f"{name}.parquet"] = serialise_parquet(table, summary.provenance, RESULT_FORMAT)
        if name not in PARQUET_ONLY:
            files[f"{name}.tsv"] = serialise_tsv(table)
    return files


def _serialise_maps(summary: Summary) -> dict[str, bytes]:
    return {f"{_PAGE_DATA} of maps": compress_json(build_map_data(summary)).encode()}


def _serialise_contrast(comparison: ContrastSummary, suffix: str, n_contrasts: int) -> dict[str, bytes]:
    files = {
        f"{name}{suffix}.graphml": serialise_network(network) for name, network in comparison.networks.items()
    }
    return files | {
        f"{_PAGE_DATA}{suffix}": compress_json(build_contrast_data(comparison, n_contrasts)).encode()
    }


def _serialise_figure[Data](kind: FigureKind[Data], data: Data, stem: str) -> dict[str, bytes]:
    if (figure := kind.draw(data)) is None:
        return {}
    return {f"figures/{stem}.svg": to_svg(figure).encode(), f"figures/{stem}.png": to_png(figure)}
