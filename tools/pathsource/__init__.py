"""Pathway analysis on graphs: which pathways changed (SEMgsa), and which genes started it (SourceSet)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathsource._version import __version__
from pathsource.core.errors import InputError, UsageError

if TYPE_CHECKING:
    from pathsource import figures
    from pathsource.api import (
        Result,
        combine_results,
        find_regulators,
        get_pathways,
        kegg_to_graph,
        moralize_triangulate,
        prepare_expression,
        read_graphs,
        read_results,
        run,
        score_samples,
        sem_gsa,
        source_set,
        write_graphs,
        write_results,
    )

__all__ = [
    "InputError",
    "Result",
    "UsageError",
    "__version__",
    "combine_results",
    "figures",
    "find_regulators",
    "get_pathways",
    "kegg_to_graph",
    "moralize_triangulate",
    "prepare_expression",
    "read_graphs",
    "read_results",
    "run",
    "score_samples",
    "sem_gsa",
    "source_set",
    "write_graphs",
    "write_results",
]


def __getattr__(name: str) -> Any:
    """Import the public functions on first use, so that `--help` does not import numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'pathsource' has no attribute {name!r}")
    if name == "figures":
        return import_module("pathsource.figures")
    return getattr(import_module("pathsource.api"), name)


def __dir__() -> list[str]:
    return __all__
