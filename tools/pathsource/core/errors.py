"""The expected failures, each explained in one message."""

from enum import StrEnum, auto
from typing import Any


class Cause(StrEnum):
    """The base of each package's enumeration of error causes, which programs and tests can compare."""


class InputError(ValueError):
    """Invalid data. Commands exit with 1.

    The message gives the cause and the remedy first, and examples last. `cause` identifies the kind of
    error, and `details` holds the values that the message names.
    """

    def __init__(self, message: str, cause: Cause | None = None, **details: Any) -> None:
        super().__init__(message)
        self.cause = cause
        self.details = details


class UsageError(InputError):
    """Invalid options, alone or in combination. Commands exit with 2."""


class UntestableError(Exception):
    """One pathway cannot be tested. The message becomes its `status`, and the run continues."""


class CoreCause(Cause):
    OPTION_TYPE = auto()
    OPTION_CHOICE = auto()
    OPTION_RANGE = auto()
    OPTION_MISSING = auto()
    OPTION_CONFLICT = auto()
    INVALID_GENE_ID = auto()
    PATHWAY_TOO_LARGE = auto()
