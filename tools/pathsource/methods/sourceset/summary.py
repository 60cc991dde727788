"""SourceSet's contribution to the summary: primary sets, gene indices, modules and their union graph."""

from collections.abc import Mapping
from typing import ClassVar

import pandas as pd

from pathsource.core.arrays import Bools, Ints
from pathsource.core.pathway import Pathway
from pathsource.core.results import COUNT, GENES, OK, PATHWAY, REAL, build_schema, get_gene_labels
from pathsource.methods.gene_networks import GeneNetwork, build_union_network
from pathsource.methods.sourceset.indices import compute_source_indices, compute_unexplained_changes
from pathsource.methods.sourceset.modules import build_module_table
from pathsource.methods.summary_part import SummaryPart


class SourceSetSummary(SummaryPart):
    pathway_gene_names: ClassVar = {
        "role": "role",
        "is_core": "is_core",
        "p_core": "sourceset_p_core",
        "p_value": "sourceset_p_value",
    }
    pathway_types: ClassVar = {
        **dict.fromkeys(["sourceset_primary_impact", "sourceset_total_impact"], REAL),
        **dict.fromkeys(["sourceset_primary_genes", "sourceset_core_genes"], GENES),
    }
    gene_types: ClassVar = {
        **dict.fromkeys(["n_primary", "n_secondary", "n_core", "n_graphs"], COUNT),
        **dict.fromkeys(["specificity", "primary_impact", "total_impact", "score", "relevance"], REAL),
        **dict.fromkeys(["n_primary_significant", "n_core_significant"], COUNT),
    }
    gene_order = ("n_core_significant", "n_primary_significant", "n_core", "n_primary", "score")
    schemas: ClassVar = {
        "modules": build_schema(*PATHWAY, module=COUNT, n_genes=COUNT, gene_ids=GENES, symbols=GENES)
    }

    def build_pathway_columns(self, pathway_genes: pd.DataFrame) -> pd.DataFrame:
        """Return impacts and gene lists, strongest gene first. Skipped core tests give a null core list."""
        tested = self.result["pathways"].set_index("pathway_id").loc[lambda rows: rows["status"] == OK]
        columns = {
            "primary_impact": tested["n_primary"] / tested["n_measured"],
            "total_impact": (tested["n_primary"] + tested["n_secondary"]) / tested["n_measured"],
        }
        primary = pathway_genes[pathway_genes["role"] == "primary"]
        primary = primary.assign(size=-primary["log_fc"].abs())
        primary = primary.sort_values(["sourceset_p_core", "size", "gene_id"])
        for name, rows in (("primary", primary), ("core", primary[primary["is_core"].eq(True)])):
            labels = get_gene_labels(rows).groupby(rows["pathway_id"]).agg(list).to_dict()
            lists = [labels.get(pathway_id, []) for pathway_id in tested.index]
            columns[f"{name}_genes"] = pd.Series(lists, tested.index, object)
        skipped_ids = primary["pathway_id"][primary["is_core"].isna()]
        columns["core_genes"] = columns["core_genes"].mask(tested.index.isin(skipped_ids))
        return pd.DataFrame(columns).add_prefix("sourceset_")

    def build_gene_columns(self, significant: list[str]) -> pd.DataFrame:
        return compute_source_indices(self.result, significant)

    def compute_source_evidence(self) -> pd.Series[float]:
        return compute_unexplained_changes(self.result)

    def build_tables(self, pathway_genes: pd.DataFrame) -> dict[str, pd.DataFrame]:
        return {"modules": build_module_table(self.result, pathway_genes)}

    def build_networks(
        self,
        graphs: Mapping[str, Pathway],
        significant: list[str],
        genes: pd.DataFrame,
        pathway_genes: pd.DataFrame,
    ) -> list[GeneNetwork]:
        """Return the union of the subgraphs that the primary sets induce. It is not itself a source set."""
        primary = pathway_genes[pathway_genes["role"] == "primary"]
        primary_sets = primary.groupby("pathway_id")["gene_id"].agg(set).to_dict()

        def select_primary_arcs(pathway: Pathway, _: Ints) -> Bools:
            is_primary = pathway.mask_genes(primary_sets[pathway.pathway_id])
            is_selected = pathway.select_arcs(self.result.provenance["options"]["edges"])
            return is_selected & is_primary[pathway.arcs].all(axis=1)

        nodes = genes[genes["n_primary"] > 0]
        pathways = (graphs[pathway_id] for pathway_id in primary["pathway_id"].unique())
        return [
            build_union_network(
                "source_union", "Union of the primary sets", nodes, pathways, select_primary_arcs
            )
        ]
