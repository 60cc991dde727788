"""The summary that combine-results returns, and the schemas of its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from pathsource.core.messages import format_count
from pathsource.core.pathway import Pathway
from pathsource.core.results import (
    COUNT,
    FLAG,
    GENE,
    GENE_TESTS,
    GENES,
    PATHWAY,
    PREVIEW_ROWS,
    REAL,
    REALS,
    STUDY_TABLES,
    TEXT,
    NamedTables,
    Provenance,
    Result,
    SampleScores,
    build_schema,
)
from pathsource.methods.gene_networks import GeneNetwork
from pathsource.methods.registry import METHODS

_PARTS = {name: method.load_summary() for name, method in METHODS.items()}

SUMMARY_TABLES = {
    "pathways": build_schema(
        *PATHWAY,
        rank=COUNT,
        direction=TEXT,
        **dict.fromkeys(["mean_log_fc", "enrichment", "enrichment_p_value", "enrichment_q_value"], REAL),
        q_value=REAL,
        leading_genes=GENES,
        similar_to=TEXT,
        standing=TEXT,
        **dict.fromkeys(["shift", "peak", "regulation"], REAL),
        regulator=TEXT,
        leading_gene_ids=GENES,
        level_means=REALS,
        regulators=GENES,
        regulator_activities=REALS,
        **{
            f"{name}_{field.name}": field.type
            for name, method in METHODS.items()
            for field in method.load_schemas().get("pathways", ())
            if field.name not in ("contrast", *PATHWAY)
        },
        **{column: kind for part in _PARTS.values() for column, kind in part.pathway_types.items()},
    ),
    "genes": build_schema(
        *GENE,
        rank=COUNT,
        source_score=REAL,
        is_likely_source=FLAG,
        is_measured=FLAG,
        activity=REAL,
        regulators=GENES,
        **GENE_TESTS,
        pathway_ids=GENES,
        input_ids=GENES,
        **{column: kind for part in _PARTS.values() for column, kind in part.gene_types.items()},
    ),
    "pathway_genes": build_schema(
        *PATHWAY,
        *GENE,
        log_fc=REAL,
        **{
            column: METHODS[name].get_schemas()["genes"].field(source).type
            for name, part in _PARTS.items()
            for source, column in part.pathway_gene_names.items()
        },
    ),
    "left_out": STUDY_TABLES["left_out"],
    **{name: schema for method in METHODS.values() for name, schema in method.get_summary_schemas().items()},
}
PARQUET_ONLY = frozenset(["pathway_genes"])  # too long for a spreadsheet


@dataclass(frozen=True, eq=False, kw_only=True)
class ContrastSummary:
    """The merged results of one contrast. The DataFrames have the columns of SUMMARY_TABLES."""

    id: str
    results: Mapping[str, Result]  # by method, in the registry's order, each with its shards merged
    pathways: pd.DataFrame
    changed: pd.DataFrame  # the significant rows of `pathways`: those whose `q_value` is at most alpha
    genes: pd.DataFrame
    pathway_genes: pd.DataFrame
    left_out: pd.DataFrame
    method_tables: Mapping[str, pd.DataFrame]  # the other tables of SUMMARY_TABLES
    networks: Mapping[str, GeneNetwork]  # by ID; they need the graphs

    @property
    def study(self) -> Result:
        """A result that holds the tables common to all methods, such as `samples`."""
        return max(self.results.values(), key=lambda result: result.has_enrichment)

    @property
    def pathway_results(self) -> dict[str, Result]:
        """The results of the pathway-level methods."""
        return {method: result for method, result in self.results.items() if "pathways" in result}

    @property
    def has_enrichment(self) -> bool:
        """False if the ranks follow the methods' own p-values and counts."""
        return self.study.has_enrichment

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.method_tables[table] if table in self.method_tables else getattr(self, table)

    def get_alpha(self, method: str) -> float:
        return float(self.results[method].provenance["options"]["alpha"])


@dataclass(frozen=True, eq=False, repr=False)
class Summary(NamedTables):
    """The merged results. `summary["genes"]` is a table, over all contrasts, as a DataFrame."""

    comparisons: tuple[ContrastSummary, ...]  # sorted by ID
    graphs: Mapping[str, Pathway] | None  # by pathway ID
    options: Mapping[str, Any]  # the methods' summary options
    study_tables: Mapping[str, pa.Table]  # those that span the contrasts: `comparison` and any sample scores

    def get_table(self, name: str) -> pa.Table:
        """Return the table `name`. Columns of a method that did not run are null."""
        if name in self.study_tables:
            return self.study_tables[name]
        parts = [
            pa.Table.from_pandas(contrast[name], SUMMARY_TABLES[name], preserve_index=False, nthreads=1)
            for contrast in self.comparisons
        ]
        return pa.concat_tables(parts).combine_chunks().replace_schema_metadata()

    def attach_scores(self, scores: SampleScores | None) -> Summary:
        """Return this summary with the tables of `scores`, if there are any."""
        return replace(self, study_tables={**self.study_tables, **scores.tables}) if scores else self

    def keys(self) -> list[str]:
        return [*SUMMARY_TABLES, *self.study_tables]

    def build_preview(self) -> tuple[str, pd.DataFrame]:
        count = len(self.comparisons)
        rows = pd.concat(
            contrast.pathways.head(max(1, PREVIEW_ROWS // count)) for contrast in self.comparisons
        )
        heading = f"Summary of {format_count(count, 'contrast')}, with the leading pathways."
        return heading, rows.filter(["contrast", "rank", *PATHWAY, "direction", "mean_log_fc", "q_value"])

    @property
    def provenance(self) -> dict[str, Any]:
        """The record that is stored in each Parquet file."""
        analyses: list[Provenance] = [
            result.provenance for contrast in self.comparisons for result in contrast.results.values()
        ]
        return {"options": dict(self.options), "analyses": analyses}


def conform_to_schema(frame: pd.DataFrame, name: str, contrast: str) -> pd.DataFrame:
    """Return `frame` with the columns and types of the summary table `name`. Absent columns are null."""
    return convert_frame(frame.assign(contrast=contrast), SUMMARY_TABLES[name]).to_pandas(use_threads=False)


def convert_frame(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """Return `frame` as a table of `schema`. NaN and absent columns become null."""
    columns = [
        pa.array(frame[field.name], field.type, from_pandas=True)
        if field.name in frame and len(frame)
        else pa.nulls(len(frame), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)
