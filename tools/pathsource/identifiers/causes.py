"""Error causes of the identifiers package."""

from enum import auto

from pathsource.core.errors import Cause


class IdentifierCause(Cause):
    """The cause of an error in gene IDs, ID maps or gene catalogues."""

    UNKNOWN_SPECIES = auto()
    NOT_GENE_INFO = auto()
    NOT_HGNC_SET = auto()
    NOT_ORTHOLOGS = auto()
    NO_GENE_NAMES = auto()
    GENE_NAMES_MISMATCH = auto()
    MAP_SINGLE_COLUMN = auto()
    MAP_REFORMATTED_IDS = auto()
    MAP_AMBIGUOUS_TARGET = auto()
    MAP_REVERSED = auto()
    MAP_MISMATCH = auto()
    LOW_OVERLAP = auto()
    CASE_MISMATCH = auto()
    SYMBOL_CONFLICT = auto()
