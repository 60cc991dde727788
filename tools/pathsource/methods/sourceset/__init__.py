"""SourceSet (Salviato et al. 2019): which genes started the change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pathsource.core.declaration import declare_option
from pathsource.core.errors import CoreCause, UsageError
from pathsource.core.options import Edges, MethodOptions, declare_edges_option
from pathsource.methods.method import PathwayMethod

if TYPE_CHECKING:
    import pyarrow as pa

    from pathsource.methods.contract import PathwayAnalysis
    from pathsource.methods.summary_part import SummaryPart

Covariance = Literal["auto", "ridge", "mle"]


@dataclass(frozen=True, kw_only=True)
class SourceSetOptions(MethodOptions):
    covariance: Covariance = declare_option(
        "text",
        "ridge is the paper's estimate; auto checks that no strong change leaks through it; "
        "mle needs more samples in each group than the largest clique has genes",
        "auto",
        choices=Covariance,
    )
    asymptotic: bool = declare_option("flag", "chi-square p-values for the hypotheses; with mle only")
    keep_variance_ratio: bool = declare_option(
        "flag", "count a study-wide difference in the groups' variances as a change, as ridge and mle do"
    )
    edges: Edges | None = declare_edges_option(
        None, shown_default="all, or what a triangulated graph was made with"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.asymptotic and self.covariance != "mle":
            raise UsageError(
                "--asymptotic needs --covariance mle: the ridge statistic has no chi-square distribution.",
                CoreCause.OPTION_CONFLICT,
                option="asymptotic",
            )


def _load_schemas() -> Mapping[str, pa.Schema]:
    from pathsource.methods.sourceset.schemas import TABLES

    return TABLES


def _load_analysis() -> type[PathwayAnalysis]:
    from pathsource.methods.sourceset.analysis import SourceSet

    return SourceSet


def _load_summary() -> type[SummaryPart]:
    from pathsource.methods.sourceset.summary import SourceSetSummary

    return SourceSetSummary


METHOD = PathwayMethod(
    name="sourceset",
    title="SourceSet",
    command="source-set",
    description="""Find the genes where a change starts in each pathway (SourceSet).

Primary genes explain the change; secondary genes follow them. Give plain graphs, or the output of
moralize-triangulate: the result is the same.""",
    options=SourceSetOptions,
    load_schemas=_load_schemas,
    load_analysis=_load_analysis,
    load_summary=_load_summary,
)
