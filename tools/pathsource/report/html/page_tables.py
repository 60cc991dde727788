"""Column definitions of the page's tables, rendered by templates/tables.js and templates/macros.html."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from pathsource.core.results import get_gene_labels
from pathsource.methods.registry import METHODS
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.findings.regulators import label_regulators
from pathsource.report.findings.section import ARROWS
from pathsource.report.formatting import MISSING, abbreviate_names, build_link, format_value, has_value
from pathsource.report.method_status import get_main_method_title
from pathsource.summary.tables import ContrastSummary

_MAX_EXCLUDED_NAMES = 12


class Column(NamedTuple):
    name: str
    header: str
    value_format: str  # a key of formatting.FORMATTERS
    help: str
    link_kind: str | None = None  # "pathway" or "gene", if its cells are links
    contrast: str | None = None  # the links' contrast ID; by default that of the row
    display_column: str | None = None  # a text column displayed instead of the values


class Cell(NamedTuple):
    text: str
    value_format: str
    link: str | None
    id: str | None  # displayed after the name


class TableView(NamedTuple):
    """A table and the definitions of its displayed columns."""

    rows: pd.DataFrame
    columns: list[Column]

    @classmethod
    def from_columns(cls, rows: pd.DataFrame, columns: Sequence[Column]) -> TableView:
        """Create a view of `rows`, omitting the `columns` that have neither values nor links."""
        return cls(rows, [column for column in columns if column.link_kind or _has_values(rows, column.name)])

    def format_cells(self, max_rows: int) -> list[list[Cell]]:
        """Format the cells of the first `max_rows` rows."""
        return [
            [_format_cell(row, column) for column in self.columns]
            for row in self.rows.head(max_rows).to_dict("records")
        ]


_RANK_COLUMN = Column("rank", "Rank", "rank", "1 is the one to look at first")
_TITLE_COLUMN = Column("title", "Pathway", "text", "Its title and ID", "pathway")
_GENE_COLUMNS = [
    _RANK_COLUMN,
    Column("label", "Gene", "text", "Its symbol and ID", "gene"),
    Column("source_score", "Source score", "real", "The evidence that the change started here"),
    Column("log_fc", "", "signed", ""),  # see _build_effect_column
    Column("q_value", "FDR", "p", "The false discovery rate of its own test"),
    Column(
        "activity", "Activity", "signed", "Above 0, the targets downstream moved as if it were more active"
    ),
    Column("regulators", "Regulators", "names", "The regulators whose activity it explains"),
    Column("n_graphs", "Pathways", "count", "Tested pathways that hold it"),
    Column("n_core", "Core in", "count", "Pathways in which it carries the change (SourceSet)"),
    Column("n_primary", "Primary in", "count", "Pathways in which it is among the sources (SourceSet)"),
    Column("n_secondary", "Secondary in", "count", "Pathways in which it may only follow (SourceSet)"),
    Column("n_deg", "DEG in", "count", "Pathways in which it differs, given its parents (SEMgsa)"),
]


def build_pathway_view(comparison: ContrastSummary) -> TableView:
    main_method, *other_methods = comparison.pathway_results or [""]
    title = get_main_method_title(comparison)
    columns = [
        _RANK_COLUMN,
        _TITLE_COLUMN,
        Column("standing", "Standing", "text", "Whether it stands out, merely changed, or neither"),
        Column("direction", "Direction", "text", "The way its genes moved"),
        _build_effect_column(comparison, "mean_log_fc", "Its genes’ mean"),
        Column("enrichment_q_value", "FDR: stands out", "p", "It changed more than the study’s other genes"),
        Column("q_value", "FDR: changed", "p", f"It changed at all ({title})"),
        Column(
            f"{main_method}_p_adjusted", "Bonferroni", "p", f"{title}’s p-value, times the number of pathways"
        ),
        *(
            Column(f"{method}_q_value", f"FDR: {METHODS[method].title}", "p", "That method’s own test")
            for method in other_methods
        ),
        Column(f"{main_method}_n_measured", "Genes", "count", "Its measured genes"),
        Column("regulators", "Regulators", "names", "The best-ranked transcription factors that it holds"),
        Column("leading_genes", "Leading genes", "names", "They carry its score; the strongest first"),
        Column(
            "sourceset_primary_genes", "Primary genes", "names", "Where its change starts; core genes first"
        ),
    ]
    return TableView.from_columns(comparison.pathways, columns)


def build_gene_view(comparison: ContrastSummary) -> TableView:
    columns = [
        _build_effect_column(comparison, "log_fc", "Its own") if column.name == "log_fc" else column
        for column in _GENE_COLUMNS
    ]
    return TableView.from_columns(comparison.genes.assign(label=get_gene_labels(comparison.genes)), columns)


def build_regulator_view(comparison: ContrastSummary) -> TableView:
    columns = [
        _RANK_COLUMN,
        Column("label", "Regulator", "text", "Its symbol and ID", "gene"),
        Column("direction", "Direction", "text", "The change in its activity"),
        Column("activity", "Activity", "signed", "Above 0, its targets moved as if it were more active"),
        Column("q_value", "FDR: targets", "p", "Its targets changed more than the study’s other genes"),
        Column("n_targets", "Targets", "count", "Its measured targets"),
        _build_effect_column(comparison, "log_fc", "Its own"),
        Column("leading_targets", "Leading targets", "names", "They carry its score; the strongest first"),
        Column(
            "similar_to",
            "Similar to",
            "text",
            "A better-ranked regulator with mostly the same leading targets",
        ),
    ]
    return TableView.from_columns(label_regulators(comparison), columns)


def build_contrast_view(comparisons: Sequence[ContrastSummary]) -> TableView:
    """Tabulate each pathway's rank in each contrast, sorted by its best rank, to which its title links."""
    all_pathways = pd.concat(
        [comparison.pathways[["pathway_id", "title", "contrast", "rank"]] for comparison in comparisons]
    ).sort_values(["rank", "pathway_id"], kind="stable")
    rows = all_pathways.drop_duplicates("pathway_id")[["pathway_id", "title", "contrast"]].copy()
    columns = [_TITLE_COLUMN]
    for comparison in comparisons:
        pathways = comparison.pathways.set_index("pathway_id")[["rank", "standing", "direction"]]
        pathways = pathways.reindex(rows["pathway_id"])
        rank_column = f"{comparison.id}: rank"
        display_column = f"{comparison.id}: summary"
        rows[rank_column] = pathways["rank"].to_numpy()
        rows[display_column] = [_format_rank(row) for row in pathways.itertuples()]
        columns.append(
            Column(rank_column, comparison.id, "rank", "Its rank", "pathway", comparison.id, display_column)
        )
    return TableView(rows, columns)


def group_exclusions(comparison: ContrastSummary) -> list[tuple[Any, ...]]:
    """Return (kind, reason, count, abbreviated name list) for each kind and reason of exclusion."""
    groups = comparison.left_out.groupby(["kind", "reason"])["name"]
    return [
        (*key, len(names), abbreviate_names(names.tolist(), _MAX_EXCLUDED_NAMES)) for key, names in groups
    ]


def _build_effect_column(comparison: ContrastSummary, name: str, help_prefix: str) -> Column:
    description = describe_contrast(comparison)
    help_text = f"{help_prefix} {description.fold_change}"
    return Column(name, description.effect_abbreviation, description.value_format, help_text)


def _has_values(rows: pd.DataFrame, name: str) -> bool:
    return name in rows and any(map(has_value, rows[name].dropna()))


def _format_rank(row: Any) -> str | None:
    if not has_value(row.rank):
        return None
    if row.standing == "neither":
        return f"({row.rank:.0f})"
    star = "★ " if row.standing == "stands out" else ""
    return f"{star}{row.rank:.0f} {ARROWS.get(row.direction, '')}".strip()


def _format_cell(row: dict[Any, Any], column: Column) -> Cell:
    text = (
        format_value(row[column.display_column], "text")
        if column.display_column
        else format_value(row[column.name], column.value_format)
    )
    if not column.link_kind or text == MISSING:
        return Cell(text, column.value_format, None, None)
    target_id = row[f"{column.link_kind}_id"]
    url = build_link(contrast=column.contrast or row["contrast"], **{column.link_kind: target_id})
    return Cell(
        text,
        column.value_format,
        url,
        target_id if column.value_format == "text" and target_id != text else None,
    )
