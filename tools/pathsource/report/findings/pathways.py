"""The findings on pathways."""

from typing import Any

import numpy as np
import pandas as pd

from pathsource.core.messages import format_count
from pathsource.core.results import OK
from pathsource.methods.registry import METHODS
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.findings.section import ARROWS, MAX_LINKS, Finding, FindingsSection, Link
from pathsource.report.formatting import FORMATTERS, format_p_value, format_signed, has_value
from pathsource.report.method_status import (
    get_commonest_status,
    get_main_alpha,
    get_main_method_title,
    has_regulators,
)
from pathsource.summary.tables import ContrastSummary

LINK_COLUMNS = ["pathway_id", "title", "rank", "standing"]
_MAX_PATHWAYS = 8
_MAX_NAMED_GENES = 3
_MAX_NAMED_REGULATORS = 2
_MAX_NAMED_LEVELS = 6


def select_leading_pathways(comparison: ContrastSummary, max_rows: int) -> pd.DataFrame:
    """Return the `max_rows` top-ranked pathways that are not redundant with a higher-ranked one."""
    table = comparison.pathways
    return table.iloc[np.flatnonzero(table["rank"].notna() & table["similar_to"].isna())[:max_rows]]


def build_pathway_section(comparison: ContrastSummary) -> FindingsSection:
    """Build the section on the top-ranked pathways. Each that stands out is listed, linked or counted."""
    table = comparison.pathways
    leading = select_leading_pathways(comparison, _MAX_PATHWAYS)
    findings = tuple(_build_finding(comparison, row) for row in leading.itertuples())
    unlisted = table.loc[(table["standing"] == "stands out") & ~table.index.isin(leading.index), LINK_COLUMNS]
    is_any_listed = any(finding.is_emphasised for finding in findings)
    return FindingsSection(
        "pathway",
        "Which pathways changed?",
        *_build_headline(comparison),
        findings,
        _build_footnote(comparison, findings) if findings else "",
        "Also standing out" if is_any_listed else "Standing out",
        build_pathway_links(unlisted.head(MAX_LINKS)),
        len(unlisted),
    )


def build_pathway_links(pathways: pd.DataFrame) -> tuple[Link, ...]:
    ids, titles, ranks, standings = (pathways[name].tolist() for name in LINK_COLUMNS)
    return tuple(map(Link, ids, titles, map(int, ranks), standings, strict=True))


def describe_pathways(comparison: ContrastSummary) -> list[list[str]]:
    """Return, for each pathway, sentences on its regulators and on the methods that did not test it."""
    table = comparison.pathways
    texts = map(_describe_regulators, table["regulators"], table["regulator_activities"], strict=True)
    sentences = [[text] if text else [] for text in texts]
    for method in comparison.pathway_results:
        statuses = table[f"{method}_status"].fillna("not among its graphs")
        for pathway_sentences, status in zip(sentences, statuses.tolist(), strict=True):
            if status != OK:
                pathway_sentences.append(f"{METHODS[method].title} did not test it: {status}.")
    return sentences


def _describe_regulators(labels: Any, activities: Any, max_count: int | None = None) -> str:
    """Name the first `max_count` regulators of a pathway with their activities, if it has any."""
    if not has_value(labels):
        return ""
    if not has_value(activities[0]):
        return f"Regulators: {', '.join(labels[:max_count])}."
    pairs = list(zip(labels, activities, strict=True))[:max_count]
    return (
        f"Activity: {', '.join(f'{label}\u00a0{format_signed(activity, 1)}' for label, activity in pairs)}."
    )


def _build_finding(comparison: ContrastSummary, row: Any) -> Finding:
    table = comparison.pathways
    similar = table.loc[table["similar_to"] == row.pathway_id, LINK_COLUMNS]
    gene_ids = list(row.leading_gene_ids[:_MAX_NAMED_GENES]) if has_value(row.leading_genes) else []
    genes = comparison.genes.loc[comparison.genes["gene_id"].isin(gene_ids), ["gene_id", "log_fc"]]
    log_fcs = dict(zip(genes["gene_id"], genes["log_fc"], strict=True))
    names = [row.leading_genes[index] + _get_arrow(log_fcs[gene]) for index, gene in enumerate(gene_ids)]
    regulators = _describe_regulators(row.regulators, row.regulator_activities, _MAX_NAMED_REGULATORS)
    direction = row.direction if has_value(row.direction) else ""
    mean = (
        FORMATTERS[describe_contrast(comparison).value_format](row.mean_log_fc)
        if has_value(row.mean_log_fc)
        else ""
    )
    q_value, null_hypothesis = (
        (row.enrichment_q_value, "other genes")
        if row.standing == "stands out" or not has_value(row.q_value)
        else (row.q_value, "no change")
    )
    return Finding(
        int(row.rank),
        row.pathway_id,
        row.title,
        direction if row.standing != "neither" else "",
        f"{ARROWS[direction]} {direction} {mean}".strip() if direction else "",
        f"{', '.join(names)}{'.' * bool(names)} {regulators}".strip(),
        row.standing,
        f"FDR {format_p_value(q_value)} against {null_hypothesis}" if has_value(q_value) else "",
        row.standing == "stands out",
        _format_level_means(row, comparison.study.provenance["levels"]),
        build_pathway_links(similar.head(MAX_LINKS)),
        len(similar),
    )


def _build_headline(comparison: ContrastSummary) -> tuple[str, str]:
    standings = comparison.pathways["standing"].dropna()
    enriched_count = int((standings == "stands out").sum())
    changed_count = int((standings == "changed").sum())
    pathways_text = format_count(len(standings), "pathway")
    fdr_text = f"a false discovery rate (FDR) of {get_main_alpha(comparison):g}"
    if standings.empty:
        return "No pathway could be tested.", "The reasons are under “Left out”."
    untested = ""
    if comparison.pathway_results and not get_main_method_title(comparison):
        method = next(iter(comparison.pathway_results))
        untested = (
            f" {METHODS[method].title} could not test whether a pathway changed at all "
            f"({get_commonest_status(comparison, method)})."
        )
    if enriched_count:
        changed = f" Another {changed_count:,} changed without standing out." if changed_count else ""
        return (
            f"{enriched_count:,} of {pathways_text} {'stands' if enriched_count == 1 else 'stand'} out,",
            f"having changed more than the study’s other genes, at {fdr_text}.{changed}{untested}",
        )
    if changed_count:
        enriched = " None stands out from the study’s other genes." if comparison.has_enrichment else ""
        return f"{changed_count:,} of {pathways_text} changed,", f"at {fdr_text}.{enriched}"
    return f"None of {pathways_text} is significant,", f"at {fdr_text}. Those below may be chance.{untested}"


def _build_footnote(comparison: ContrastSummary, findings: tuple[Finding, ...]) -> str:
    description = describe_contrast(comparison)
    if not comparison.has_enrichment:
        return f"Ranked on {get_main_method_title(comparison)}’s p-value."
    sentences = ["Listed by rank, each with its leading genes."]
    if any(finding.standing == "neither" for finding in findings):
        sentences.append("“Neither” is shown neither to have changed nor to stand out.")
    if description.has_fold_changes:
        sentences.append(
            f"Up and down describe its genes’ {description.measurement}, not the pathway’s activity; "
            f"the number is their mean {description.fold_change}."
        )
    if has_regulators(comparison) and description.positive_meaning:
        sentences.append("“Activity” is that of its best-ranked regulators, significant or not.")
    if any(finding.means for finding in findings):
        sentences.append("The means in each level are relative to the overall mean.")
    return " ".join(sentences)


def _get_arrow(log_fc: float) -> str:
    return "↑" if log_fc > 0 else "↓" if log_fc < 0 else ""


def _format_level_means(row: Any, levels: list[str]) -> str:
    """Format the per-level means of `row`; return an empty string if it has a direction or many levels."""
    if has_value(row.direction) or not has_value(row.level_means) or len(levels) > _MAX_NAMED_LEVELS:
        return ""
    means = zip(levels, row.level_means, strict=True)
    return " · ".join(f"{level}:\u00a0{FORMATTERS['real'](mean)}" for level, mean in means)
