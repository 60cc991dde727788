"""The commands, and which options each takes. The parsers and the Python keywords are derived from these."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pathsource.core.declaration import Option, Options, format_flag
from pathsource.core.errors import CoreCause, UsageError
from pathsource.core.options import ExecutionOptions, MethodOptions, TriangulationOptions
from pathsource.design.options import ContrastOptions
from pathsource.expression.options import MatrixOptions
from pathsource.graphs.options import (
    DatabaseOptions,
    GraphOptions,
    KeggOptions,
    NetworkOptions,
    OrthologOptions,
    SelectionOptions,
    SourceOptions,
)
from pathsource.methods.method import Method, PathwayMethod, StudyMethod
from pathsource.methods.registry import METHODS


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    groups: Mapping[str, Mapping[str, Option]]  # the options by keyword, under their headings
    required: tuple[str, ...] = ()
    positional: str | None = None
    options: Mapping[str, Option] = field(init=False)

    def __post_init__(self) -> None:
        merged = {name: option for group in self.groups.values() for name, option in group.items()}
        object.__setattr__(self, "options", merged)

    def parse_keywords(self, keywords: Mapping[str, Any]) -> CommandArguments:
        """Validate `keywords`. An option that is absent or None gets its default."""
        if unknown := keywords.keys() - self.options.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        for name in self.required:
            if keywords.get(name) is None:
                raise UsageError(f"{format_flag(name)} is needed.", CoreCause.OPTION_MISSING, option=name)
        return CommandArguments(
            {name: option.validate(name, keywords.get(name)) for name, option in self.options.items()}
        )


class CommandArguments(NamedTuple):
    """The validated value of each option of a command, by keyword."""

    values: dict[str, Any]

    @property
    def inputs(self) -> list[Path]:
        """The files and directories that the command reads."""
        values = (value for name, value in self.values.items() if name != "out")
        listed = (item for value in values for item in (value if isinstance(value, tuple) else [value]))
        return [item for item in listed if isinstance(item, Path)]

    def get_options[Group: Options](self, kind: type[Group], prefix: str = "") -> Group:
        return kind.from_keywords(self.values, prefix)


def _declare_output(description: str, metavar: str = "DIR") -> dict[str, Option]:
    return {"out": Option("path", description, metavar=metavar)}


def _get_specific_options(method: Method, prefix: str = "") -> dict[str, Option]:
    declared = method.options.get_declarations()
    shared = MethodOptions.get_declarations()
    return {
        prefix * option.is_prefixed + name: option for name, option in declared.items() if name not in shared
    }


def _build_method_command(method: Method) -> Command:
    is_pathway_method = isinstance(method, PathwayMethod)
    networks = _NETWORKS if isinstance(method, StudyMethod) and method.uses_networks else {}
    groups = {
        _FILES: _GRAPHS
        | _MATRIX
        | _STATISTICS
        | _declare_output("the results: a directory, or a zip if the name ends in .zip"),
        "networks": networks,
        "comparison": ContrastOptions.get_declarations(),
        "statistics": {
            name: option
            for name, option in MethodOptions.get_declarations().items()
            if is_pathway_method or name != "permutations"
        },
        method.title: _get_specific_options(method),
        "execution": ExecutionOptions.get_declarations() if is_pathway_method else _THREADS,
    }
    return Command(method.command, method.description, groups, required=("graphs",) * is_pathway_method)


_FILES = "inputs and output"
_THREADS = {"threads": ExecutionOptions.get_declarations()["threads"]}
_TRANSLATED_GRAPHS = GraphOptions.get_declarations() | OrthologOptions.get_declarations()
_GRAPHS = _TRANSLATED_GRAPHS | SelectionOptions.get_declarations()
_MATRIX = MatrixOptions.get_declarations()
_STATISTICS = {
    "statistics": Option(
        "path",
        "in place of --expression and --samples, gene tests of DESeq2, edgeR, limma, dream or PyDESeq2, "
        "or a .rnk file",
        metavar="FILE",
    )
}
_NETWORKS = NetworkOptions.get_declarations()
_REPORT = _declare_output("the directory for the report, tables, figures and networks")
_SUMMARY = {
    name: option
    for method in METHODS.values()
    for name, option in method.summary_options.get_declarations().items()
}
_METHOD_COMMANDS = tuple(method.command for method in METHODS.values())
_METHOD_CHOICE = {
    "methods": Option(
        "words", "which methods run", _METHOD_COMMANDS, choices=_METHOD_COMMANDS, shown_default="all"
    )
}
_CORES = os.process_cpu_count() or 1
_ALL_CORES = {
    "threads": replace(
        ExecutionOptions.get_declarations()["threads"], default=_CORES, shown_default="every core"
    ),
    "strict": ExecutionOptions.get_declarations()["strict"],
}

_COMMANDS = [
    Command(
        "run",
        """Run the whole analysis, from pathways and an expression matrix to the report.

The tables and report.html go to the top of --out, and the files of the earlier steps to steps/.""",
        {
            "pathways": SourceOptions.get_declarations(),
            "study and output": _MATRIX | _STATISTICS | _REPORT,
            "networks": _NETWORKS,
            "comparison": ContrastOptions.get_declarations(),
            "statistics": _METHOD_CHOICE | MethodOptions.get_declarations() | _SUMMARY,
            **{method.title: _get_specific_options(method, f"{method.name}_") for method in METHODS.values()},
            "execution": _ALL_CORES,
        },
    ),
    Command(
        "demo",
        """Run the whole analysis, offline, on a simulated study with planted source genes.

It prints what was planted beside what was found, and leaves the study's files in inputs/ as examples.""",
        {
            "output": _declare_output("the directory for the inputs, the report and the tables"),
            "execution": {"seed": MethodOptions.get_declarations()["seed"], **_ALL_CORES},
        },
    ),
    Command(
        "get-pathways",
        """Download a database's pathways as signed gene graphs, one GraphML file each.

Each gene is one node, under its NCBI Gene ID. --graphs takes a database's file that you fetched by hand.""",
        {
            _FILES: DatabaseOptions.get_declarations()
            | _GRAPHS
            | {"gene_names": KeggOptions.get_declarations()["gene_names"]}
            | _declare_output("the graphs: a zip if the name ends in .zip, else a directory", "PATH")
        },
    ),
    Command(
        "kegg-to-graph",
        """Turn KEGG pathways into signed gene graphs, one GraphML file each.

The pathways come from KGML files that you have, or from KEGG's REST API.""",
        {
            _FILES: KeggOptions.get_declarations()
            | SelectionOptions.get_declarations()
            | _declare_output("the graphs: a zip if the name ends in .zip, else a directory", "PATH")
        },
    ),
    Command(
        "prepare-expression",
        """Prepare an expression matrix once, for all the other tools.

Counts are filtered, normalised and logged; unlogged values are scaled and logged; gene IDs are mapped.""",
        {_FILES: _MATRIX | _declare_output("the prepared matrix, a Parquet file", "FILE")},
        required=("expression",),
    ),
    Command(
        "moralize-triangulate",
        """Turn pathway graphs into the chordal, undirected graphs that source-set works on.

With --expression, each graph is first restricted to the measured genes.""",
        {
            _FILES: _GRAPHS
            | _MATRIX
            | TriangulationOptions.get_declarations()
            | _declare_output("the chordal graphs: a zip if the name ends in .zip, else a directory", "PATH")
        },
        required=("graphs",),
    ),
    *map(_build_method_command, METHODS.values()),
    Command(
        "score-samples",
        """Score each pathway and each regulator in each sample, without a design.

The scores are standardised across the samples, for clustering or for tests against other variables.""",
        {
            _FILES: _GRAPHS
            | _MATRIX
            | _declare_output("the scores: a directory, or a zip if the name ends in .zip"),
            "networks": {name: option for name, option in _NETWORKS.items() if name != "signalling"},
            "statistics": {"min_genes": MethodOptions.get_declarations()["min_genes"]},
        },
        required=("graphs", "expression"),
    ),
    Command(
        "combine-results",
        """Merge the methods' results into tables, figures, networks and a report.

Takes any of the methods, in any number of shards and contrasts, and adjusts across pathways afresh.""",
        {
            _FILES: {"results": Option("paths", "the directories or zips that the methods wrote", (), "DIR")}
            | _TRANSLATED_GRAPHS
            | _SUMMARY
            | _THREADS
            | _REPORT
        },
        positional="results",
    ),
]
COMMANDS = {command.name: command for command in _COMMANDS}
