"""The protocols of pathway-level and study-level methods."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pathsource.core.arrays import Bools, Floats
from pathsource.core.options import MethodOptions
from pathsource.core.pathway import Networks, Pathway
from pathsource.core.study import Study
from pathsource.expression.gene_statistics import GeneStatistics
from pathsource.stats.resampling import Scheme

Columns = dict[str, np.ndarray]


class PathwayData(NamedTuple):
    """A pathway with its k measured genes."""

    pathway: Pathway
    keep: Bools  # the mask of these genes among the pathway's
    genes: np.ndarray  # (k,) their IDs
    values: Floats  # (k, n_samples)
    rows: list[int]  # (k,) their row indices in the study


class PathwayResult(NamedTuple):
    """A method's columns for one pathway. The runner adds those that identify the contrast and pathway."""

    row: Mapping[str, Any]  # of the `pathways` table
    tables: Mapping[str, Columns]
    caution: str | None = None


class PathwayAnalysis(Protocol):
    """A pathway-level method, set up for one study."""

    scheme: Scheme
    notes: list[str]

    def __init__(self, study: Study, pathways: Sequence[Pathway], options: Any) -> None: ...

    @property
    def options(self) -> MethodOptions:
        """The options, with the defaults that depend on the study resolved."""

    @property
    def resamples(self) -> int | None:
        """The number of resamples, or None if it varies by pathway."""

    def estimate_cost(self, pathway: Pathway, keep: Bools) -> float:
        """Estimate the relative time of `analyse_pathway` for the genes in the mask `keep`."""

    def analyse_pathway(self, data: PathwayData, /) -> PathwayResult:
        """Test one pathway, or raise UntestableError. Must be thread-safe."""


class StudyResources(NamedTuple):
    """The prior knowledge that a study-level method may use."""

    pathways: Sequence[Pathway]  # all graphs, sorted by ID
    ranked: Sequence[Pathway]  # those that were selected and have enough measured genes
    networks: Networks = Networks()  # with measured genes under the IDs of the gene statistics
    symbols: Mapping[str, str] = {}  # by gene, from the study and the graphs


class StudyResult(NamedTuple):
    """A study-level method's tables, as columns. The runner adds the column `contrast`."""

    tables: Mapping[str, Mapping[str, Any]]
    gene_columns: Mapping[str, Any] = {}  # (n_genes,) each, for the table `gene_tests`
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()
    record: Mapping[str, Any] = {}  # further keys of the provenance


class StudyAnalysis(Protocol):
    """A study-level method."""

    def __call__(self, statistics: GeneStatistics, resources: StudyResources, options: Any, /) -> StudyResult:
        """Compute the method's tables for one contrast."""
