"""The causes of errors in the layout of a matrix or of a table of gene statistics."""

from enum import auto

from pathsource.core.errors import Cause


class ReaderCause(Cause):
    AMBIGUOUS_STATISTIC_COLUMNS = auto()
    INVALID_P_VALUE = auto()
    LONG_FORMAT = auto()
    MULTIPLE_CONTRASTS = auto()
    MULTIPLE_HEADER_ROWS = auto()
    NO_STATISTIC_COLUMN = auto()
    SIGN_CONFLICT = auto()
    STATISTICS_AS_EXPRESSION = auto()
    TOO_FEW_CELLS = auto()
    TOO_FEW_STATISTICS = auto()
    TRUNCATED_STATISTICS = auto()
    UNSIGNED_METRIC = auto()
