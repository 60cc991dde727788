"""SEMgsa (Grassi and Tarantino 2022): which pathways changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pathsource.core.declaration import Options, declare_option
from pathsource.core.options import Adjustment, Edges, MethodOptions, declare_edges_option
from pathsource.methods.method import PathwayMethod

if TYPE_CHECKING:
    import pyarrow as pa

    from pathsource.methods.contract import PathwayAnalysis
    from pathsource.methods.summary_part import SummaryPart

Test = Literal["calibrated", "semgraph"]


@dataclass(frozen=True, kw_only=True)
class SemGsaOptions(MethodOptions):
    test: Test = declare_option(
        "text",
        "semgraph reproduces the R package, and like it overstates significance",
        "calibrated",
        choices=Test,
    )
    edges: Edges = declare_edges_option("direct")
    gene_adjust: Adjustment = declare_option(
        "text", "how gene p-values are adjusted within a pathway, to name its DEGs", "bh", choices=Adjustment
    )


@dataclass(frozen=True, kw_only=True)
class SteinerOptions(Options):
    steiner_genes: int = declare_option(
        "integer", "how many of the strongest DEGs the Steiner tree joins", 50, metavar="N", minimum=2
    )


def _load_schemas() -> Mapping[str, pa.Schema]:
    from pathsource.methods.semgsa.schemas import TABLES

    return TABLES


def _load_analysis() -> type[PathwayAnalysis]:
    from pathsource.methods.semgsa.analysis import SemGsa

    return SemGsa


def _load_summary() -> type[SummaryPart]:
    from pathsource.methods.semgsa.summary import SemGsaSummary

    return SemGsaSummary


METHOD = PathwayMethod(
    name="semgsa",
    title="SEMgsa",
    command="sem-gsa",
    description="""Test which pathways changed, and in which direction (SEMgsa).

Each gene is tested given its parents in the pathway, and the gene tests are combined.""",
    options=SemGsaOptions,
    load_schemas=_load_schemas,
    load_analysis=_load_analysis,
    load_summary=_load_summary,
    summary_options=SteinerOptions,
)
