"""The contribution of find-regulators to the summary: terms of both ranks, and the causal paths."""

from functools import cached_property
from typing import ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pathsource.methods.gene_networks import GeneNetwork
from pathsource.methods.rank_scores import WITH_PATHWAY_ARCS, WITH_REGULONS, RankWeights
from pathsource.methods.regulators.paths import build_mechanism_network, build_path_table
from pathsource.methods.regulators.schemas import CAUSAL_PATHS, REGULATORS
from pathsource.methods.summary_part import SummaryPart


class RegulatorSummary(SummaryPart):
    schemas: ClassVar = {"regulators": REGULATORS, "causal_paths": CAUSAL_PATHS}

    @property
    def weights(self) -> RankWeights:
        return WITH_REGULONS if self.result.provenance["networks"]["regulons"] else WITH_PATHWAY_ARCS

    @cached_property
    def nodes(self) -> pd.DataFrame:
        return self.result["nodes"]

    def build_gene_evidence(self) -> pd.DataFrame:
        """Return the measured and the ranked genes of `nodes`, by ID, with the labels of their regulators."""
        table = self.result.tables["nodes"]
        rows = table["regulator_rows"].combine_chunks()
        labels = pc.coalesce(table["symbol"], table["gene_id"]).combine_chunks()
        regulators = pa.ListArray.from_arrays(rows.offsets, labels.take(rows.values))
        genes = self.nodes.assign(regulators=regulators.to_numpy(zero_copy_only=False))
        return genes[genes["is_measured"] | genes["source_score"].notna()].set_index("gene_id")

    def explain_ranks(self, genes: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], list[GeneNetwork]]:
        paths = build_path_table(self.nodes, self.result["arcs"], genes)
        if paths.empty:
            return {}, []
        mechanism = build_mechanism_network(paths, self.nodes, self.result["regulators"], genes)
        return {"causal_paths": paths}, [mechanism]
