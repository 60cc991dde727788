"""SEMgsa's contribution to the summary: DEG counts per gene, and the Steiner tree."""

from collections.abc import Mapping
from typing import ClassVar

import pandas as pd

from pathsource.core.pathway import Pathway
from pathsource.core.results import COUNT
from pathsource.methods.gene_networks import GeneNetwork
from pathsource.methods.semgsa.steiner import build_steiner_network
from pathsource.methods.summary_part import SummaryPart


class SemGsaSummary(SummaryPart):
    pathway_gene_names: ClassVar = {
        **{name: f"semgsa_{name}" for name in ("n_parents", "effect", "t", "p_value", "p_adjusted")},
        "is_deg": "is_deg",
    }
    gene_types: ClassVar = {"n_deg": COUNT, "n_graphs": COUNT}
    gene_order = ("n_deg",)

    def build_gene_columns(self, significant: list[str]) -> pd.DataFrame:
        by_gene = self.result["genes"].groupby("gene_id")["is_deg"]
        return pd.DataFrame({"n_deg": by_gene.sum(), "n_graphs": by_gene.size()})

    def build_networks(
        self,
        graphs: Mapping[str, Pathway],
        significant: list[str],
        genes: pd.DataFrame,
        pathway_genes: pd.DataFrame,
    ) -> list[GeneNetwork]:
        return [build_steiner_network(graphs, self.result, significant, genes, self.options.steiner_genes)]
