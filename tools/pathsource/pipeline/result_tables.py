"""Assembly of a result's Arrow tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pathsource.core.pathway import Pathway
from pathsource.core.results import TEXT
from pathsource.methods.contract import PathwayResult
from pathsource.stats.multiple_testing.adjustment import adjust_p_values

PathwayResults = Sequence[tuple[Pathway, PathwayResult]]


def build_pathway_table(
    schema: pa.Schema, contrast_id: str, results: PathwayResults, *, is_complete: bool
) -> pa.Table:
    """Build the table `pathways`. One of several shards is not complete, and has no adjusted p-values."""
    columns: dict[str, Any] = {name: [result.row.get(name) for _, result in results] for name in schema.names}
    if is_complete:
        p_values = np.array(columns["p_value"], dtype=float)
        columns["p_adjusted"] = adjust_p_values(p_values, "bonferroni")
        columns["q_value"] = adjust_p_values(p_values, "bh")
    return build_contrast_table(schema, contrast_id, columns | _repeat_keys(results, [1] * len(results)))


def build_detail_table(
    name: str, schema: pa.Schema, contrast_id: str, results: PathwayResults, symbols: Mapping[str, str]
) -> pa.Table:
    """Concatenate the table `name` of every tested pathway."""
    results = [(pathway, result) for pathway, result in results if result.tables]
    parts = [result.tables[name] for _, result in results]
    if not parts:
        return schema.empty_table()
    columns: dict[str, Any] = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    if "gene_id" in columns:
        columns["symbol"] = list(map(symbols.get, columns["gene_id"].tolist()))
    row_counts = [len(next(iter(part.values()))) for part in parts]
    return build_contrast_table(schema, contrast_id, columns | _repeat_keys(results, row_counts))


def build_contrast_table(schema: pa.Schema, contrast_id: str, columns: Mapping[str, Any]) -> pa.Table:
    """Build a table of `schema` from `columns` and a constant column `contrast`. NaN becomes null."""
    columns = {**columns, "contrast": pa.repeat(contrast_id, len(columns[schema.names[1]]))}
    return pa.Table.from_arrays(
        [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema], schema=schema
    )


def _repeat_keys(results: PathwayResults, row_counts: Sequence[int]) -> dict[str, pa.Array]:
    indices = pa.array(np.repeat(np.arange(len(results)), row_counts))
    return {
        key: pa.array([getattr(pathway, key) for pathway, _ in results], TEXT).take(indices)
        for key in ("pathway_id", "title")
    }
