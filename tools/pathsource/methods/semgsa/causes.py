"""Causes of SEMgsa's input errors."""

from enum import auto

from pathsource.core.errors import Cause


class SemGsaCause(Cause):
    SEMGRAPH_NEEDS_TWO_GROUPS = auto()
    SEMGRAPH_WITH_COVARIATES = auto()
