"""The tables that every result stores, so that combining needs neither the matrix nor the graphs."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pathsource.core.arrays import Floats
from pathsource.core.options import MethodOptions
from pathsource.core.pathway import Networks, Pathway, collect_citations, compute_checksums
from pathsource.core.results import SHOWN_LEADING, SHOWN_STRONGEST, STUDY_TABLES, StudyRecord
from pathsource.core.study import Study
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.expression.table_study import TableStudy
from pathsource.graphs.selection import select_pathways
from pathsource.identifiers.matching import collect_graph_genes
from pathsource.methods.contract import StudyResources
from pathsource.methods.enrichment.analysis import compute_enrichment
from pathsource.pipeline.result_tables import build_contrast_table
from pathsource.pipeline.sample_views import (
    compute_adjusted_values,
    compute_influence,
    compute_level_means,
    compute_principal_components,
    select_shown_samples,
)
from pathsource.stats.multiple_testing.adjustment import adjust_p_values

Columns = Mapping[str, Any]


class StudyTables(NamedTuple):
    """Everything about one contrast that depends on no method and on no shard."""

    tables: dict[str, pa.Table]  # STUDY_TABLES
    record: StudyRecord
    symbols: Mapping[str, str]  # by gene
    statistics: GeneStatistics
    resources: StudyResources
    options: MethodOptions
    pathway_ids: list[str]  # the selection, sorted; empty for all


def build_study_tables(
    study: Study | TableStudy,
    pathways: Sequence[Pathway],
    options: MethodOptions,
    pathway_ids: Sequence[str] = (),
    networks: Networks | None = None,
) -> StudyTables:
    """Compute the gene statistics, and the enrichment of the pathways in `pathway_ids`, or of all."""
    resources = collect_resources(
        pathways, study.rows, study.symbols, options.min_genes, pathway_ids, networks or Networks()
    )
    pathways = resources.pathways
    symbols = resources.symbols
    graph_genes = collect_graph_genes(pathways)
    graph_rows = [row for row, gene in enumerate(study.genes) if gene in graph_genes]
    if isinstance(study, Study):
        statistics = GeneStatistics.from_study(study, compute_level_means(study))
    else:
        statistics = study.statistics
    enrichment = compute_enrichment(statistics, resources, options)
    input_ids = [list(study.input_ids.get(gene, ())) for gene in study.genes]
    gene_tests = {
        "input_ids": input_ids,
        "absent_from": list(map(study.absent_from.get, study.genes)),
        **_tabulate_gene_tests(statistics, symbols),
        **enrichment.gene_columns,
    }
    columns: dict[str, Columns] = {
        "measured": {
            name: np.asarray(gene_tests[name], object)[graph_rows] for name in ("gene_id", "symbol", "log_fc")
        },
        "left_out": {
            key: [getattr(exclusion, key) for exclusion in study.left_out]
            for key in ("kind", "name", "reason")
        },
        "renamed": _tabulate_renamed_genes(pathways),
        "gene_tests": gene_tests,
        **enrichment.tables,
    }
    record = StudyRecord(
        contrast=study.contrast.to_record(),
        checksums={**compute_checksums(pathways), **study.checksums},
        sources=[citation.to_record() for citation in collect_citations(pathways)],
        term="",
        term_df=1 if statistics.is_signed else 2,
        is_two_groups=False,
        levels=[],
        group_sizes=[],
        coverage=[len(graph_rows), len(graph_genes)],
        variance_explained=[],
        processing=dict(study.processing),
        notes=list(study.notes),
        cautions=list(study.cautions),
    )
    if isinstance(study, Study):
        design = study.design
        components, record["variance_explained"] = compute_principal_components(study.values)
        columns["samples"] = _tabulate_samples(study, components)
        columns["gene_values"] = _tabulate_gene_values(study, enrichment.tables["enrichment"])
        record["term"] = design.term
        record["term_df"] = design.term_df
        record["is_two_groups"] = design.is_target is not None
        record["levels"] = list(design.levels)
        record["group_sizes"] = list(design.sizes)
    tables = {
        name: build_contrast_table(schema, str(study.contrast.id), columns[name])
        if name in columns
        else schema.empty_table()
        for name, schema in STUDY_TABLES.items()
    }
    shared_options = MethodOptions.from_keywords(vars(options))
    return StudyTables(tables, record, symbols, statistics, resources, shared_options, sorted({*pathway_ids}))


def collect_resources(
    pathways: Sequence[Pathway],
    measured: Container[str],
    matrix_symbols: Mapping[str, str],
    min_genes: int,
    pathway_ids: Sequence[str],
    networks: Networks,
) -> StudyResources:
    """Sort `pathways`, and mark for ranking the selected ones that have `min_genes` measured genes."""
    pathways = sorted(pathways, key=lambda pathway: pathway.pathway_id)
    selected = set(select_pathways(pathways, pathway_ids))
    ranked = [
        pathway
        for pathway in pathways
        if pathway in selected and pathway.mask_genes(measured).sum() >= min_genes
    ]
    symbols = dict(matrix_symbols)
    for pathway in reversed(pathways):
        symbols.update(pathway.symbols)
    return StudyResources(pathways, ranked, networks, symbols)


def _tabulate_samples(study: Study, components: Floats) -> Columns:
    design = study.design
    covariates = {
        **design.factors,
        **{name: [f"{value:g}" for value in values] for name, values in design.numeric.items()},
    }
    return {
        "sample": design.samples,
        "group": design.groups,
        "pc1": components[0],
        "pc2": components[1],
        "weight": study.fit.weights,
        "quantity": design.tested[:, 0] if design.term_df == 1 else [None] * len(design.samples),
        "influence": compute_influence(study),
        "covariates": [
            [(name, covariates[name][index]) for name in sorted(covariates)]
            for index in range(len(design.samples))
        ],
        "is_shown": select_shown_samples(design),
        "is_suspect": np.isin(design.samples, study.suspects),
    }


def _tabulate_renamed_genes(pathways: Sequence[Pathway]) -> Columns:
    rows = sorted({(old, *new) for pathway in pathways for old, new in pathway.renaming.items()})
    return {
        name: [row[index] for row in rows] for index, name in enumerate(("graph_id", "gene_id", "symbol"))
    }


def _tabulate_gene_tests(statistics: GeneStatistics, symbols: Mapping[str, str]) -> Columns:
    level_means = statistics.level_means
    return {
        "gene_id": statistics.genes,
        "symbol": list(map(symbols.get, statistics.genes)),
        "mean": statistics.mean,
        "log_fc": statistics.log_fc,
        "t": statistics.statistic,
        "equivalent_t": statistics.t,
        "p_value": statistics.p_value,
        "q_value": adjust_p_values(statistics.p_value, "bh"),
        "level_means": [None] * len(statistics.genes) if level_means is None else list(level_means),
    }


def _tabulate_gene_values(study: Study, enrichment: Columns) -> Columns:
    """Tabulate the values of the genes that the report draws: the strongest, and each pathway's leading."""
    strongest_rows = np.argsort(-np.abs(study.fit.t), kind="stable")[:SHOWN_STRONGEST]
    genes = {study.genes[row] for row in strongest_rows} | set(filter(None, enrichment["regulator_id"]))
    genes.update(*(leading[:SHOWN_LEADING] for leading in enrichment["leading_gene_ids"]))
    rows = np.array(sorted(study.rows[gene] for gene in genes))
    values = compute_adjusted_values(study, rows)[:, select_shown_samples(study.design)].astype(np.float32)
    return {"gene_id": [study.genes[row] for row in rows], "values": values.tolist()}
