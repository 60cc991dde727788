"""A method's contribution to the summary of a contrast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from pathsource.core.pathway import Pathway
from pathsource.core.results import Result
from pathsource.methods.gene_networks import GeneNetwork


@dataclass(frozen=True, eq=False)
class SummaryPart:
    """A method's merged result, and the columns, tables and networks that derive from it."""

    result: Result
    options: Any  # the method's `summary_options`

    # Maps columns of the method's `genes` to their names in the summary's `pathway_genes`.
    pathway_gene_names: ClassVar[Mapping[str, str]] = {}
    pathway_types: ClassVar[Mapping[str, pa.DataType]] = {}  # of `build_pathway_columns`
    gene_types: ClassVar[Mapping[str, pa.DataType]] = {}  # of `build_gene_columns`
    gene_order: ClassVar[tuple[str, ...]] = ()  # descending sort keys for genes without a source score
    schemas: ClassVar[Mapping[str, pa.Schema]] = {}  # of `build_tables`

    def build_pathway_columns(self, pathway_genes: pd.DataFrame) -> pd.DataFrame:
        """Return additional columns of `pathways`, indexed by pathway ID."""
        return pd.DataFrame()

    def build_gene_columns(self, significant: list[str], /) -> pd.DataFrame:
        """Return columns of `genes`, indexed by gene ID, given the IDs of the `significant` pathways."""
        return pd.DataFrame()

    def compute_source_evidence(self) -> pd.Series[float]:
        """Return a score by gene ID: the evidence that the change starts there. It must not use resamples."""
        return pd.Series(dtype=float)

    def build_tables(self, pathway_genes: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Return derived tables. A summary table that is not returned is copied from the result."""
        return {}

    def explain_ranks(self, genes: pd.DataFrame, /) -> tuple[dict[str, pd.DataFrame], list[GeneNetwork]]:
        """Return the tables and networks that derive from the ranked `genes`, and need no graphs."""
        return {}, []

    def build_networks(
        self,
        graphs: Mapping[str, Pathway],
        significant: list[str],
        genes: pd.DataFrame,
        pathway_genes: pd.DataFrame,
        /,
    ) -> list[GeneNetwork]:
        """Return the networks that the summary exports as GraphML."""
        return []
