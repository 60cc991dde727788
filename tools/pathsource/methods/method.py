"""The declaration of a method.

A declaration imports nothing heavy, so that `--help` is fast: each `load_*` field is a function that imports
one part of the method's package and returns it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pathsource.core.declaration import Options
from pathsource.core.options import MethodOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from pathsource.methods.contract import PathwayAnalysis, StudyAnalysis
    from pathsource.methods.summary_part import SummaryPart


def _load_default_summary() -> type[SummaryPart]:
    from pathsource.methods.summary_part import SummaryPart

    return SummaryPart


@dataclass(frozen=True, kw_only=True)
class Method:
    """What every method declares."""

    name: str  # the prefix of its files and of its combined columns
    title: str
    command: str
    description: str  # the command's help
    options: type[Options]
    load_schemas: Callable[[], Mapping[str, pa.Schema]]  # of its own tables
    load_summary: Callable[[], type[SummaryPart]] = _load_default_summary
    summary_options: type[Options] = Options

    def get_schemas(self) -> dict[str, pa.Schema]:
        """Return the schemas of all tables of its result: its own, then those that every result stores."""
        from pathsource.core.results import STUDY_TABLES

        return {**self.load_schemas(), **STUDY_TABLES}

    def get_summary_schemas(self) -> Mapping[str, pa.Schema]:
        """Return the schemas of the tables that it adds to the summary."""
        return self.load_summary().schemas


@dataclass(frozen=True, kw_only=True)
class PathwayMethod(Method):
    """A method that tests one pathway at a time, on the samples. Its tables include `pathways`."""

    options: type[MethodOptions] = MethodOptions
    load_analysis: Callable[[], type[PathwayAnalysis]]


@dataclass(frozen=True, kw_only=True)
class StudyMethod(Method):
    """A method that runs once for each contrast, on the gene statistics."""

    options: type[Options] = Options
    load_analysis: Callable[[], StudyAnalysis]
    uses_networks: bool = False  # whether its command takes --regulons and --signalling

    def get_summary_schemas(self) -> Mapping[str, pa.Schema]:
        """Return the schemas of its summary part or, if that declares none, those of its own tables."""
        return super().get_summary_schemas() or self.load_schemas()
