"""Combination of shards, contrasts and methods into one summary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from pathsource.core.assembly import rename_genes
from pathsource.core.declaration import Options
from pathsource.core.errors import InputError
from pathsource.core.messages import log
from pathsource.core.pathway import Pathway, compute_checksums
from pathsource.core.results import Result
from pathsource.methods.registry import METHODS
from pathsource.summary.causes import SummaryCause
from pathsource.summary.comparison import compare_contrasts
from pathsource.summary.joined_tables import (
    build_gene_table,
    build_left_out_table,
    build_pathway_gene_table,
    build_pathway_table,
    sort_by_pathway_rank,
)
from pathsource.summary.merging import Shard, merge_shards
from pathsource.summary.tables import ContrastSummary, Summary, conform_to_schema


def build_summary(
    results: Iterable[Result],
    pathways: Sequence[Pathway] | None = None,
    keywords: Mapping[str, Any] | None = None,
    labels: Sequence[str] = (),
) -> Summary:
    """Merge the results of any methods, adjust their p-values across pathways afresh, and rank them.

    `pathways` are the graphs that the methods were given; without them there are no networks. `keywords`
    hold the methods' summary options. `labels` name the results in error messages.
    """
    options = {name: method.summary_options.from_keywords(keywords or {}) for name, method in METHODS.items()}
    shards = [
        Shard(labels[index] if labels else f"result {index + 1}", result)
        for index, result in enumerate(results)
    ]
    merged = merge_shards(shards)
    if pathways is None:
        graphs = None
        log.info("without --graphs, the networks and the pathway maps are left out.")
    else:
        stored = (row for _, result in shards for row in result.tables["renamed"].to_pylist())
        names = {row["graph_id"]: (row["gene_id"], row["symbol"]) for row in stored}
        graphs = {pathway.pathway_id: rename_genes(pathway, names) for pathway in pathways}
        _check_graphs(shards, compute_checksums(graphs.values()))
    comparisons = tuple(
        _summarise_contrast(contrast, methods, graphs, options) for contrast, methods in merged.items()
    )
    settings = {name: value for group in options.values() for name, value in asdict(group).items()}
    return Summary(comparisons, graphs, settings, {"comparison": compare_contrasts(comparisons)})


def _check_graphs(shards: Iterable[Shard], checksums: Mapping[str, str]) -> None:
    for label, result in shards:
        recorded = result.provenance["checksums"]
        if any(recorded.get(name, checksum) != checksum for name, checksum in checksums.items()):
            raise InputError(
                f"{label} was computed on other graphs than those of --graphs. Give the graphs that the "
                "method was given, or leave out --graphs.",
                SummaryCause.GRAPHS_DIFFER,
            )


def _summarise_contrast(
    contrast: str,
    results: Mapping[str, Result],
    graphs: Mapping[str, Pathway] | None,
    options: Mapping[str, Options],
) -> ContrastSummary:
    parts = {name: METHODS[name].load_summary()(result, options[name]) for name, result in results.items()}
    pathway_genes = conform_to_schema(build_pathway_gene_table(parts), "pathway_genes", contrast)
    alpha = next(iter(results.values())).provenance["options"]["alpha"]
    pathways = conform_to_schema(build_pathway_table(parts, pathway_genes, alpha), "pathways", contrast)
    changed = pathways[pathways["q_value"] <= alpha]
    changed_ids = changed["pathway_id"].tolist()
    gene_table = build_gene_table(parts, pathways, pathway_genes, changed_ids)
    genes = conform_to_schema(gene_table, "genes", contrast)
    pathway_genes = sort_by_pathway_rank(pathway_genes, pathways)
    tables = {name: pd.DataFrame() for method in METHODS.values() for name in method.get_summary_schemas()}
    networks = []
    for method, part in parts.items():
        tables |= {
            name: part.result[name] for name in METHODS[method].get_summary_schemas() if name in part.result
        }
        explaining_tables, explaining_networks = part.explain_ranks(genes)
        tables |= part.build_tables(pathway_genes) | explaining_tables
        networks += explaining_networks
        networks += [] if graphs is None else part.build_networks(graphs, changed_ids, genes, pathway_genes)
    return ContrastSummary(
        id=contrast,
        results=results,
        pathways=pathways,
        changed=changed,
        genes=genes,
        pathway_genes=pathway_genes,
        left_out=conform_to_schema(build_left_out_table(parts), "left_out", contrast),
        method_tables={name: conform_to_schema(table, name, contrast) for name, table in tables.items()},
        networks={network.graph.pathway_id: network for network in networks},
    )
