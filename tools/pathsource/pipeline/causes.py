"""The causes of errors in running methods and in reading their results."""

from enum import auto

from pathsource.core.errors import Cause


class PipelineCause(Cause):
    PATHWAY_FAILED = auto()
    ALL_PATHWAYS_FAILED = auto()
    NO_RESULT = auto()
    INCOMPLETE_RESULT = auto()
    MODIFIED_RESULT = auto()
    RESERVED_SAMPLE_NAME = auto()
