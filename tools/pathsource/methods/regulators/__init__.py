"""Regulators and upstream causes: which transcription factors mediate a change, and what drives them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pathsource.core.options import MethodOptions
from pathsource.methods.method import StudyMethod

if TYPE_CHECKING:
    import pyarrow as pa

    from pathsource.methods.contract import StudyAnalysis
    from pathsource.methods.summary_part import SummaryPart


def _load_schemas() -> Mapping[str, pa.Schema]:
    from pathsource.methods.regulators.schemas import TABLES

    return TABLES


def _load_analysis() -> StudyAnalysis:
    from pathsource.methods.regulators.analysis import find_regulators

    return find_regulators


def _load_summary() -> type[SummaryPart]:
    from pathsource.methods.regulators.summary import RegulatorSummary

    return RegulatorSummary


METHOD = StudyMethod(
    name="regulators",
    title="Regulators",
    command="find-regulators",
    description="""Find the transcription factors that mediate a change, and the genes upstream of them.

A factor's activity is inferred from its targets. Without networks, the pathways' own arcs are used.""",
    options=MethodOptions,
    load_schemas=_load_schemas,
    load_analysis=_load_analysis,
    load_summary=_load_summary,
    uses_networks=True,
)
