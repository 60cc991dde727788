"""The results of methods and of score-samples: their table schemas and provenance."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

import pyarrow as pa

from pathsource.core.arrays import group_rows
from pathsource.core.messages import format_count, format_name_list

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROWS = 5
_format_float = "{:.3g}".format


class NamedTables(ABC):
    """`tables[name]` is a DataFrame, and `keys()` lists the names."""

    @abstractmethod
    def keys(self) -> list[str]:
        """Return the names of the tables."""

    @abstractmethod
    def get_table(self, name: str) -> pa.Table:
        """Return the table `name` as an Arrow table."""

    @abstractmethod
    def build_preview(self) -> tuple[str, pd.DataFrame]:
        """Return a heading, and a few columns of the leading rows."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"there is no table {name!r}. {self._describe_tables()}")
        return self.get_table(name).to_pandas()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __repr__(self) -> str:
        heading, rows = self.build_preview()
        text = rows.to_string(index=False, float_format=_format_float, na_rep="", max_colwidth=40)
        return "\n".join([heading, self._describe_tables(), *([text] if len(rows) else [])])

    def _repr_html_(self) -> str:
        heading, rows = self.build_preview()
        table = rows.to_html(index=False, float_format=_format_float, na_rep="")
        return f"<p><b>{escape(heading)}</b><br>{escape(self._describe_tables())}</p>{table}"

    def _ipython_key_completions_(self) -> list[str]:
        return self.keys()

    def _describe_tables(self) -> str:
        return f"Tables: {', '.join(self)}."


RESULT_FORMAT = 3  # of the files of results and summaries

OK = "ok"  # the `status` of a tested pathway
FAILED = "failed: "  # how the `status` starts after an unexpected failure

TEXT, COUNT, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
GENES, REALS = pa.list_(TEXT), pa.list_(REAL)

PATHWAY = ("pathway_id", "title")
GENE = ("gene_id", "symbol")


def build_schema(*keys: str, **columns: pa.DataType) -> pa.Schema:
    """Return a schema of `contrast`, the text columns `keys`, and `columns`."""
    return pa.schema([*((key, TEXT) for key in ("contrast", *keys)), *columns.items()])


def build_pathway_schema(**columns: pa.DataType) -> pa.Schema:
    """Return the schema of a method's `pathways` table. The method computes `columns` and `p_value`."""
    sizes = {"n_genes": COUNT, "n_measured": COUNT}
    return build_schema(
        *PATHWAY, status=TEXT, **sizes, **columns, p_value=REAL, p_adjusted=REAL, q_value=REAL, caution=TEXT
    )


GENE_TESTS = {
    **dict.fromkeys(["log_fc", "t", "p_value", "q_value"], REAL),
    "n_targets": COUNT,
    **dict.fromkeys(["target_score", "target_p_value"], REAL),
    "level_means": REALS,
    "absent_from": TEXT,
}

# The weighted mean log fold change of a set of genes, from which contrasts are compared.
SET_EFFECTS = dict.fromkeys(["effect", "standard_error", "df"], REAL)

SHOWN_LEADING, SHOWN_STRONGEST = 10, 30  # genes whose values are kept: of each pathway, and of the study

# What combine-results needs of the study. Every method stores these, and every shard stores the same rows.
STUDY_TABLES = {
    "samples": build_schema(
        "sample",
        "group",
        **dict.fromkeys(["pc1", "pc2", "weight", "quantity", "influence"], REAL),
        covariates=pa.map_(TEXT, TEXT),
        is_shown=FLAG,
        is_suspect=FLAG,
    ),
    "measured": build_schema(*GENE, log_fc=REAL),  # each measured gene of any pathway
    "left_out": build_schema("kind", "name", "reason"),
    "renamed": build_schema("graph_id", *GENE),  # nodes of the graphs that were merged into another gene
    "gene_tests": build_schema(
        *GENE, mean=REAL, **GENE_TESTS, is_ranked=FLAG, equivalent_t=REAL, input_ids=GENES
    ),  # each gene of the study
    "gene_values": build_schema("gene_id", values=pa.list_(pa.float32())),  # in the samples that are shown
    "enrichment": build_schema(  # each pathway with enough measured genes
        "pathway_id",
        "direction",
        **dict.fromkeys(["mean_log_fc", "enrichment", "enrichment_p_value"], REAL),
        **dict.fromkeys(["shift", "peak", "regulation"], REAL),
        regulator_id=TEXT,
        leading_gene_ids=GENES,
        level_means=REALS,
        title=TEXT,
        member_score=REAL,
        **SET_EFFECTS,
        gene_ids=GENES,  # measured or not
    ),
}


class StudyRecord(TypedDict):
    """The part of the provenance that is the same for every method."""

    contrast: dict[str, Any]  # `Contrast.to_record`
    checksums: dict[str, str]  # graphs, arc_subtypes, expression, samples and, if given, id_map
    sources: list[dict[str, str]]  # of the graphs: `Citation.to_record`
    term: str
    term_df: int
    is_two_groups: bool
    levels: list[str]  # the reference first
    group_sizes: list[int]  # by level
    coverage: list[int]  # measured genes of the graphs, and all their genes
    variance_explained: list[float]  # by pc1 and pc2, as fractions
    processing: dict[str, Any]  # `NoteCollector.processing`
    notes: list[str]  # sentences for the reader on how the values were processed
    cautions: list[str]  # sentences on what limits the reliability of the result


class Provenance(StudyRecord):
    """How a result was computed. It is stored as JSON in each of the result's Parquet files."""

    tool_version: str
    method: str  # its name in the registry
    options: dict[str, Any]  # the fields of the method's options, `seed` among them
    shard: list[int]  # I and N
    scheme: Literal["permutation", "enumeration", "rotation"] | None  # None for a study-level method
    networks: NotRequired[dict[str, dict[str, str] | None]]  # `Citation.to_record` of regulons and signalling


@dataclass(frozen=True, eq=False, repr=False)
class Result(NamedTables):
    """One method's tables for one contrast and one shard. `result["genes"]` is a table as a DataFrame."""

    tables: dict[str, pa.Table]  # the method's and the study's; an untested pathway is in `pathways` only
    provenance: Provenance

    @property
    def has_enrichment(self) -> bool:
        """Whether it holds gene tests and enrichment scores."""
        return bool(self.tables["gene_tests"].num_rows)

    def keys(self) -> list[str]:
        return list(self.tables)

    def get_table(self, name: str) -> pa.Table:
        return self.tables[name]

    def build_preview(self) -> tuple[str, pd.DataFrame]:
        record = self.provenance
        if "pathways" not in self:
            return f"Result of {record['method']} for {record['contrast']['id']}.", self[self.keys()[0]].head(
                PREVIEW_ROWS
            )
        pathways = self["pathways"]
        tested = format_count(int((pathways["status"] == OK).sum()), "pathway")
        leading = pathways.sort_values("p_value", kind="stable").head(PREVIEW_ROWS)
        heading = f"Result of {record['method']} for {record['contrast']['id']}: {tested} tested."
        return heading, leading[[*PATHWAY, "p_value", "q_value"]]


def get_gene_labels(frame: pd.DataFrame) -> pd.Series[str]:
    """Return each row's symbol, or its gene ID where it has none."""
    return frame["symbol"].fillna(frame["gene_id"])


def describe_pathway_cautions(pathways: pa.Table) -> list[str]:
    """Return one sentence for each distinct `caution` of a method's `pathways` table."""
    pairs = zip(pathways["caution"].to_pylist(), pathways["pathway_id"].to_pylist(), strict=True)
    return [
        f"{format_count(len(ids), 'pathway')} ({format_name_list(ids, 10)}): {caution}."
        for caution, ids in group_rows(pair for pair in pairs if pair[0]).items()
    ]


SCORE_KEYS = {"pathway_scores": "pathway_id", "regulator_scores": "regulator"}  # each table's first column


@dataclass(frozen=True, eq=False, repr=False)
class SampleScores(NamedTables):
    """The tables `pathway_scores` and `regulator_scores`: an ID, then a column for each sample."""

    tables: dict[str, pa.Table]
    provenance: dict[str, Any]  # `checksums` and `options`

    def keys(self) -> list[str]:
        return list(self.tables)

    def get_table(self, name: str) -> pa.Table:
        return self.tables[name]

    def build_preview(self) -> tuple[str, pd.DataFrame]:
        scores = self["pathway_scores"]
        return f"Scores of {format_count(scores.shape[1] - 1, 'sample')}.", scores.iloc[:PREVIEW_ROWS, :7]
