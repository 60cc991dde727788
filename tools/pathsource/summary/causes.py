"""The causes of errors in combining results."""

from enum import auto

from pathsource.core.errors import Cause


class SummaryCause(Cause):
    NO_RESULTS = auto()
    MISSING_SHARD = auto()
    REPEATED_SHARD = auto()
    SHARDS_DIFFER = auto()
    STUDIES_DIFFER = auto()
    GRAPHS_DIFFER = auto()
