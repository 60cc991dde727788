"""Causes of errors in the statistical routines."""

from enum import auto

from pathsource.core.errors import Cause


class StatsCause(Cause):
    """The kinds of invalid input that this package reports."""

    MIXED_EDGE_PRESETS = auto()
