"""The findings on the genes where the change may have started."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pathsource.core.results import get_gene_labels
from pathsource.report.contrast_description import describe_contrast
from pathsource.report.findings.pathways import LINK_COLUMNS, build_pathway_links
from pathsource.report.findings.regulators import label_regulators
from pathsource.report.findings.section import ARROWS, Finding, FindingsSection, Link
from pathsource.report.formatting import FORMATTERS, format_p_value, has_value, join_names
from pathsource.report.method_status import count_tested_pathways, get_main_alpha, has_regulators
from pathsource.report.pathway_members import collect_members
from pathsource.summary.tables import ContrastSummary

_QUESTION = "Where did the change start?"
_MAX_GENES = 4
_MAX_CANDIDATES = 3
_MAX_UPSTREAM_RANK = 10  # the genes that have causal paths
_MAX_NAMED_PATHWAYS = 4


def select_likely_sources(comparison: ContrastSummary) -> pd.DataFrame:
    """Return the genes that have evidence of being a source beyond their own change, by rank."""
    return comparison.genes[comparison.genes["is_likely_source"].eq(True)]


def select_listed_genes(comparison: ContrastSummary) -> pd.DataFrame:
    """Return the best-ranked genes if one is a likely source, and otherwise the strongest responders."""
    genes = comparison.genes
    if not comparison.has_enrichment:
        return genes[genes["n_primary"] > 0].head(_MAX_GENES)
    if genes["is_likely_source"].any():
        return genes.head(_MAX_GENES).dropna(subset="rank")
    return genes.loc[genes["p_value"].dropna().nsmallest(_MAX_GENES).index]


def build_gene_section(comparison: ContrastSummary) -> FindingsSection:
    """Build the section on the likely source or, if there is none, on the strongest responders."""
    description = describe_contrast(comparison)
    sources = select_likely_sources(comparison)
    genes = select_listed_genes(comparison)
    lists_responders = comparison.has_enrichment and sources.empty
    rows: list[Any] = list(genes.assign(label=get_gene_labels(genes)).itertuples())
    findings = tuple(
        _build_finding(comparison, row, index if lists_responders else int(row.rank))
        for index, row in enumerate(rows, 1)
    )
    headline = "No source can be named."
    candidates: tuple[Link, ...] = ()
    if len(sources):
        headline = f"Likely source: {join_names(get_gene_labels(sources).tolist())}."
        explanation = "It may instead mediate a change that started further upstream."
        footnote = (
            f"Ranked by {describe_gene_ranking(comparison)}. Each is a hypothesis, not proof of a cause."
        )
    elif lists_responders:
        explanation = f"{_explain_missing_source(comparison)} Below are the strongest responders"
        is_any_significant = (genes["q_value"] <= get_main_alpha(comparison)).any()
        explanation += "." if is_any_significant else "; none is significant."
        footnote = "Numbered by their own p-values. A strong response does not make a gene a cause."
        candidates = () if description.is_methylation else _list_candidates(comparison)
    else:
        explanation = "These genes are primary in SourceSet’s analysis." if findings else ""
        footnote = "Ranked by their roles in SourceSet."
    if description.has_fold_changes:
        footnote += f" Beside each gene is its own {description.fold_change}."
    return FindingsSection(
        "gene",
        _QUESTION,
        headline,
        explanation,
        findings,
        footnote if findings else "",
        "Best-ranked candidates",
        candidates,
        len(candidates),
    )


def describe_gene_ranking(comparison: ContrastSummary) -> str:
    """Name the evidence that entered the genes' ranks."""
    parts = ["the regulators downstream of them"] if has_regulators(comparison) else []
    parts.append("their own change")
    if "regulators" in comparison.results:
        parts.append("that of their neighbours in the network")
    elif comparison.genes["n_targets"].sum():
        parts.append("that of their transcriptional targets")
    if count_tested_pathways(comparison, "sourceset"):
        parts.append("SourceSet’s evidence")
    return join_names(parts)


def _explain_missing_source(comparison: ContrastSummary) -> str:
    if describe_contrast(comparison).is_methylation:
        return "Regulators and causes are not inferred from methylation."
    if not has_regulators(comparison):
        return "That needs evidence from regulators, and none was tested."
    regulators = label_regulators(comparison)
    if not regulators["is_significant"].any():
        return "That needs evidence from a significant regulator."
    explanation = "Significant regulators do not support the best-ranked gene"
    significant = set(get_gene_labels(regulators[regulators["is_significant"]]))
    genes = comparison.genes.head(_MAX_UPSTREAM_RANK).dropna(subset=["rank", "regulators"])
    counts = [len(significant.intersection(names)) for names in genes["regulators"]]
    if max(counts, default=0) < 2:
        return f"{explanation}."
    index = counts.index(max(counts))
    label, rank = get_gene_labels(genes).iloc[index], genes["rank"].iloc[index]
    return f"{explanation}, but point to {label} (rank {rank:.0f}), upstream of several of them."


def _list_candidates(comparison: ContrastSummary) -> tuple[Link, ...]:
    genes = comparison.genes.head(_MAX_CANDIDATES).dropna(subset="rank")
    return tuple(map(Link, genes["gene_id"], get_gene_labels(genes), genes["rank"].astype(int), strict=True))


def _build_finding(comparison: ContrastSummary, row: Any, number: int) -> Finding:
    description = describe_contrast(comparison)
    has_direction = abs(row.log_fc) > 0 and not row.q_value > get_main_alpha(comparison)
    direction = "" if not has_direction else "up" if row.log_fc > 0 else "down"
    log_fc = FORMATTERS[description.value_format](row.log_fc) if has_value(row.log_fc) else ""
    pathways = _sort_pathways(comparison, row.gene_id)
    return Finding(
        number,
        row.gene_id,
        row.label,
        direction,
        log_fc and " ".join(filter(None, [ARROWS.get(direction), description.effect_abbreviation, log_fc])),
        _describe_evidence(comparison, row),
        "likely source" if row.is_likely_source else "",
        is_emphasised=bool(row.is_likely_source),
        pathways=build_pathway_links(pathways.head(_MAX_NAMED_PATHWAYS).sort_values("rank")),
        pathway_count=len(pathways),
    )


def _sort_pathways(comparison: ContrastSummary, gene_id: str) -> pd.DataFrame:
    """Return the ranked pathways of a gene: first those where it is primary, then by rank times size.

    Large pathways hold most well-studied genes, so they say little about any one of them.
    """
    members = collect_members(comparison)
    memberships = members[members["gene_id"] == gene_id]
    table = comparison.pathways[LINK_COLUMNS].iloc[memberships["pathway_index"]]
    sizes = np.bincount(members["pathway_index"])[memberships["pathway_index"]]
    order = np.lexsort((table["rank"] * sizes, memberships["role"] != "primary"))
    return table.iloc[order].dropna(subset="rank")


def _has_significant_regulator(comparison: ContrastSummary, labels: Iterable[str]) -> bool:
    table = label_regulators(comparison)
    return bool(table.loc[table["label"].isin(labels), "is_significant"].any())


def _describe_downstream_evidence(row: Any) -> str:
    others = [name for name in row.regulators if name != row.label]
    if len(others) == len(row.regulators):
        subject = f"The targets of {join_names(others)}, downstream of it,"
    else:
        subject = f"Its own targets and those of {join_names(others)}" if others else "Its own targets"
    if not abs(row.activity) > 0:
        return f"{subject} support its rank."
    return f"{subject} suggest that it is {'more' if row.activity > 0 else 'less'} active."


def _describe_evidence(comparison: ContrastSummary, row: Any) -> str:
    """Describe the evidence for, and then against, the gene table's `row` as a source."""
    sentences = []
    alpha = get_main_alpha(comparison)
    level = "methylation" if describe_contrast(comparison).is_methylation else "level"
    if has_value(row.regulators) and _has_significant_regulator(comparison, row.regulators):
        sentences.append(_describe_downstream_evidence(row))
    if row.q_value <= alpha:
        sentences.append(f"Its own {level} changed (FDR {format_p_value(row.q_value)}).")
    if row.n_primary > 0:
        role, count = ("core", row.n_core) if row.n_core > 0 else ("primary", row.n_primary)
        sentences.append(
            f"SourceSet finds it {role} in {count:.0f} of {row.n_graphs:.0f} pathways."
            if row.n_graphs > 1
            else f"SourceSet finds it {role} in its one pathway."
        )
    if row.q_value > alpha:
        sentences.append(f"Its own {level} did not clearly change (FDR {format_p_value(row.q_value)}).")
    elif comparison.has_enrichment and not has_value(row.q_value):
        sentences.append(f"Its own {level} was not measured.")
    return " ".join(sentences)
