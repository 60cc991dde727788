"""The first screen of a contrast: its cautions, and the sections of its findings in order."""

from pathsource.core.messages import format_count
from pathsource.core.results import FAILED, get_gene_labels
from pathsource.methods.registry import METHODS
from pathsource.report.findings.genes import build_gene_section, select_listed_genes
from pathsource.report.findings.pathways import build_pathway_section
from pathsource.report.findings.regulators import build_regulator_section
from pathsource.report.findings.section import FindingsSection
from pathsource.report.formatting import abbreviate_names
from pathsource.summary.tables import ContrastSummary


def build_sections(comparison: ContrastSummary) -> list[FindingsSection]:
    """Build the sections on where the change started, through which regulators, and in which pathways."""
    builders = (build_gene_section, build_regulator_section, build_pathway_section)
    return [section for build in builders if (section := build(comparison))]


def collect_cautions(comparison: ContrastSummary) -> list[str]:
    """Return the results' cautions, then any on missing symbols, failed pathways and differing inputs."""
    provenances = [result.provenance for result in comparison.results.values()]
    messages = list(
        dict.fromkeys(caution for provenance in provenances for caution in provenance["cautions"])
    )
    genes = select_listed_genes(comparison)
    if (genes["symbol"].isna() & genes["gene_id"].str.isdecimal()).any():
        messages.append(
            "Some genes are shown by their numeric IDs, as no input holds their symbols. To name them, give "
            "the species (--species). NCBI’s gene_info file (--gene-names) names the pathways’ genes alone."
        )
    messages += _describe_absent_genes(comparison)
    table = comparison.pathways
    for method in comparison.pathway_results:
        has_failed = table[f"{method}_status"].str.startswith(FAILED, na=False)
        if failed_ids := table.loc[has_failed, "pathway_id"].tolist():
            messages.append(
                f"{METHODS[method].title} failed unexpectedly on {format_count(len(failed_ids), 'pathway')} "
                f"({abbreviate_names(failed_ids, 10)}). The reasons are under “Left out”."
            )
    if any(
        provenance["checksums"]["graphs"] != provenances[0]["checksums"]["graphs"]
        for provenance in provenances
    ):
        messages.append("The methods were given different graphs. Their pathways are matched by ID.")
    if any(provenance["contrast"] != provenances[0]["contrast"] for provenance in provenances):
        messages.append("The methods were given different covariates: see Methods.")
    return messages


def _describe_absent_genes(comparison: ContrastSummary) -> list[str]:
    """Name, for each level, the genes that were detected only in the other levels, the strongest first."""
    genes = comparison.genes.dropna(subset="absent_from").sort_values("p_value", kind="stable")
    return [
        f"Not detected in {level}: {abbreviate_names(get_gene_labels(level_genes).tolist(), 8)}. "
        "Their fold changes are approximate."
        for level, level_genes in genes.groupby("absent_from")
    ]
