"""Computation and storage of the scores of pathways and regulators in each sample."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.pathway import Networks, Pathway, compute_checksums
from pathsource.core.results import RESULT_FORMAT, SCORE_KEYS, TEXT, SampleScores
from pathsource.expression.prepared_matrix import Expression
from pathsource.expression.study_builder import collect_symbols, label_matched_rows
from pathsource.identifiers.matching import Matches
from pathsource.io.parquet import read_parquet, serialise_parquet
from pathsource.io.tsv import serialise_tsv
from pathsource.methods.gene_sets import build_pathway_weights, index_pathways
from pathsource.methods.regulators.graph import build_regulon_weights
from pathsource.methods.sample_scores.scores import compute_sample_scores
from pathsource.pipeline.causes import PipelineCause
from pathsource.pipeline.study_tables import collect_resources


def score_samples(
    expression: Expression,
    pathways: Sequence[Pathway],
    matches: Matches,
    networks: Networks,
    min_genes: int,
    pathway_ids: Sequence[str] = (),
) -> SampleScores:
    """Score the pathways in `pathway_ids`, or all, and each regulator. Methylation has no regulators."""
    check_sample_names(expression)
    gene_rows = label_matched_rows(expression, matches)
    rows = {gene: row for row, gene in enumerate(gene_rows)}
    symbols = collect_symbols(expression, gene_rows)
    resources = collect_resources(pathways, rows, symbols, min_genes, pathway_ids, networks)
    set_ids = [pathway.pathway_id for pathway in resources.ranked]
    pathway_weights = build_pathway_weights(index_pathways(resources.pathways), resources.ranked, rows)
    regulator_names: Sequence[str] = []
    weights = pathway_weights
    if expression.kind != "methylation":
        regulons = build_regulon_weights(resources.pathways, networks, rows, resources.symbols)
        regulator_names = regulons.names
        weights = sparse.vstack([pathway_weights, regulons.weights], "csr")
    scores = compute_sample_scores(_average_rows(expression.values, list(gene_rows.values())), weights)
    tables = {
        name: pa.Table.from_arrays([pa.array(ids, TEXT), *map(pa.array, part.T)], [key, *expression.samples])
        for (name, key), ids, part in zip(
            SCORE_KEYS.items(), (set_ids, regulator_names), np.split(scores, [len(set_ids)]), strict=True
        )
    }
    checksums = {**compute_checksums(pathways), **expression.checksums}
    return SampleScores(tables, {"checksums": checksums, "options": {"min_genes": min_genes}})


def check_sample_names(expression: Expression) -> None:
    """Reject a sample whose name is that of the ID column of a table of scores."""
    if reserved := {*SCORE_KEYS.values()} & {*expression.samples}:
        raise InputError(
            f"a sample is named {min(reserved)!r}, as a column of the scores is. Rename the sample.",
            PipelineCause.RESERVED_SAMPLE_NAME,
        )


def serialise_scores(scores: SampleScores) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file of `scores`."""
    for name, table in scores.tables.items():
        yield f"{name}.parquet", serialise_parquet(table, scores.provenance, RESULT_FORMAT)
        yield f"{name}.tsv", serialise_tsv(table)


def parse_scores(files: Mapping[str, bytes], label: str) -> SampleScores | None:
    """Return the scores among `files`, or None if they hold none."""
    if not all(f"{name}.parquet" in files for name in SCORE_KEYS):
        return None
    tables = {}
    for name in SCORE_KEYS:
        table, record = read_parquet(files[f"{name}.parquet"], f"{label}: {name}.parquet")
        tables[name] = table.replace_schema_metadata()
    return SampleScores(tables, {key: (record or {}).get(key, {}) for key in ("checksums", "options")})


def _average_rows(values: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """Return the mean of each group of rows of `values`. A value that any row lacks is missing."""
    averaged = values[[rows[0] for rows in groups]]
    for index, rows in enumerate(groups):
        if len(rows) > 1:
            averaged[index] = values[list(rows)].mean(axis=0)
    return averaged
