"""The findings on regulators."""

from functools import lru_cache
from typing import Any

import pandas as pd

from pathsource.core.messages import format_count
from pathsource.core.results import get_gene_labels
from pathsource.report.findings.section import ARROWS, MAX_LINKS, Finding, FindingsSection, Link
from pathsource.report.formatting import format_p_value, format_signed, has_value
from pathsource.report.method_status import get_main_alpha, has_regulators
from pathsource.summary.tables import ContrastSummary

_QUESTION = "Through which regulators?"
_MAX_REGULATORS = 7
_MAX_NAMED_TARGETS = 3
_DIRECTIONS = {"activated": "up", "inhibited": "down"}


@lru_cache(maxsize=1)
def label_regulators(comparison: ContrastSummary) -> pd.DataFrame:
    """Return the ranked regulators, with a `label` and whether each `is_significant`."""
    table = comparison["regulators"].dropna(subset="rank")
    return table.assign(
        label=get_gene_labels(table), is_significant=table["q_value"] <= get_main_alpha(comparison)
    )


def select_leading_regulators(comparison: ContrastSummary, max_rows: int) -> pd.DataFrame:
    """Return the `max_rows` top-ranked regulators that are not redundant with a higher-ranked one."""
    table = label_regulators(comparison)
    return table[table["similar_to"].isna()].head(max_rows)


def build_regulator_section(comparison: ContrastSummary) -> FindingsSection | None:
    """Build the section on the top-ranked regulators; None if no regulator was tested."""
    if not has_regulators(comparison):
        return None
    table = label_regulators(comparison)
    leading = select_leading_regulators(comparison, _MAX_REGULATORS)
    unlisted = table[table["is_significant"] & ~table.index.isin(leading.index)]
    total_text = format_count(len(table), "regulator")
    fdr_text = f"at an FDR of {get_main_alpha(comparison):g}"
    if count := int(table["is_significant"].sum()):
        headline = f"{count:,} of {total_text} {'is' if count == 1 else 'are'} significant:"
        explanation = f"{'its' if count == 1 else 'their'} targets changed more than other genes, {fdr_text}."
    else:
        headline = f"None of {total_text} is significant,"
        explanation = f"{fdr_text}. Those below may be chance."
    footnote = "Listed by rank, each with its leading targets."
    if leading["activity"].count():
        footnote += " Activity is a z-score of the targets’ signed changes, not a measurement of the factor."
    return FindingsSection(
        "regulator",
        _QUESTION,
        headline,
        explanation,
        tuple(_build_finding(table, row) for row in leading.itertuples()),
        footnote,
        "Also significant" if leading["is_significant"].any() else "Significant",
        _build_links(unlisted.head(MAX_LINKS)),
        len(unlisted),
    )


def _build_finding(table: pd.DataFrame, row: Any) -> Finding:
    similar = table[table["similar_to"] == row.label]
    direction = _DIRECTIONS.get(row.direction, "")
    change = f"{ARROWS.get(direction, '')} {row.direction} {format_signed(row.activity, 1)}".strip()
    targets = ", ".join(row.leading_targets[:_MAX_NAMED_TARGETS]) if has_value(row.leading_targets) else ""
    return Finding(
        int(row.rank),
        row.gene_id,
        row.label,
        direction if row.is_significant else "",
        change if has_value(row.activity) else "",
        f"{format_count(int(row.n_targets), 'target')}{f': {targets}' if targets else ''}.",
        "significant" if row.is_significant else "not significant",
        f"FDR {format_p_value(row.q_value)}" if has_value(row.q_value) else "",
        row.is_significant,
        similar=_build_links(similar.head(MAX_LINKS)),
        similar_count=len(similar),
    )


def _build_links(regulators: pd.DataFrame) -> tuple[Link, ...]:
    ids, labels, ranks, directions = (
        regulators[name].tolist() for name in ("gene_id", "label", "rank", "direction")
    )
    return tuple(map(Link, ids, labels, map(int, ranks), directions, strict=True))
