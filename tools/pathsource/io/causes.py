"""Error causes of the io package."""

from enum import auto

from pathsource.core.errors import Cause


class IoCause(Cause):
    """The cause of an error in reading, writing or downloading a file."""

    # Input files
    SIZE_LIMIT = auto()
    FILE_COUNT_LIMIT = auto()
    CELL_COUNT_LIMIT = auto()
    CORRUPT_FILE = auto()
    TRUNCATED_FILE = auto()
    EMPTY_FILE = auto()
    BINARY_FILE = auto()
    R_DATA_FILE = auto()
    WEB_PAGE = auto()
    XML_ENTITIES = auto()
    UNKNOWN_FORMAT_VERSION = auto()

    # Tables
    UNSUPPORTED_SOURCE_TYPE = auto()
    MULTILEVEL_COLUMNS = auto()
    MISSING_HEADER = auto()
    UNBALANCED_QUOTE = auto()
    ROW_LENGTH_MISMATCH = auto()
    NOT_A_NUMBER = auto()
    AMBIGUOUS_DECIMAL_MARK = auto()
    MIXED_DECIMAL_MARKS = auto()
    CLS_NUMERIC = auto()
    CLS_COUNT_MISMATCH = auto()
    CLS_AMBIGUOUS_LABELS = auto()
    GEO_WITHOUT_VALUES = auto()

    # Outputs
    OUTPUT_IS_INPUT = auto()
    OUTPUT_IS_FILE = auto()
    OUTPUT_LOCKED = auto()
    OUTPUT_MODIFIED = auto()
    OUTPUT_UNRECOGNISED = auto()
    OUTPUT_OF_OTHER_COMMAND = auto()
    OUTPUT_NESTED = auto()
    UNSAFE_MANIFEST = auto()

    # Downloads
    INVALID_MIRROR = auto()
    DOWNLOAD_FAILED = auto()
