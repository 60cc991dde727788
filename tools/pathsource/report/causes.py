"""The causes of the errors that the figure functions raise."""

from enum import auto

from pathsource.core.errors import Cause


class ReportCause(Cause):
    """The reason why a requested figure cannot be drawn."""

    NOT_A_SUMMARY = auto()
    CONTRAST_REQUIRED = auto()
    UNKNOWN_CONTRAST = auto()
    UNKNOWN_PATHWAY = auto()
    EMPTY_FIGURE = auto()
