"""Selection of a table's gene ID, symbol and alias columns, by their values and headers."""

import re
from collections.abc import Sequence

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.expression.causes import ExpressionCause
from pathsource.identifiers.gene_ids import (
    ENSEMBL_GENE,
    ENSEMBL_HEADERS,
    ID_HEADERS,
    MAX_ROW_NUMBER_RATIO,
    MIN_ROW_COUNT,
    NCBI_HEADERS,
    PROTEIN_HEADERS,
    SYMBOL_HEADERS,
    are_running_numbers,
    canonicalise_id,
)
from pathsource.identifiers.id_diagnosis import matches_majority
from pathsource.io.tables.cells import is_unnamed, normalise_header
from pathsource.io.tables.numbers import is_numeric
from pathsource.io.tables.reader import Table

GENE_HEADERS = (*ID_HEADERS, *NCBI_HEADERS, *PROTEIN_HEADERS, *SYMBOL_HEADERS)

_FEATURE_HEADER = re.compile(
    r"(gene|transcript|feature|exon|eff|effective)?(length|len|width|size|start|end|stop)(position|bp)?"
    r"|chr|chrom|chromosome(name)?|seqnames?|strand|gc|gccontent|tax(on)?id|description|(gene)?(bio)?type"
    r"|total|sum|mean|average"
)
_ROW_NUMBER_HEADER = re.compile(r"|x|1|unnamed0|index|row(id|names?|number)?|no|nr|number|rank")
_NCBI_HEADER = re.compile(r".*(entrez|ncbigene).*|prgeneid")
_SYMBOL_HEADER = re.compile(r".*symbols?|.*genenames?")
_ENSEMBL_ID = re.compile(ENSEMBL_GENE)
_SYMBOL = re.compile(r"(?!.*\d{5})[A-Za-z][A-Za-z0-9.-]+$")
_GENE_NAME = re.compile(rf"{ENSEMBL_GENE}|\d{{3,}}$|(?!CHR[\dXYM])[A-Z][A-Z\d-]{{2,}}$")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?$|-\d")
_FREE_TEXT = re.compile(r"\S+ [^(/]")
_MAX_ROW_NUMBER = 100_000  # of a filtered table; genome-wide NCBI Gene IDs exceed it


def is_annotation_header(name: str) -> bool:
    """Return whether `name` is the header of gene names or of a property such as length."""
    key = normalise_header(name)
    return key in GENE_HEADERS or any(
        pattern.fullmatch(key) for pattern in (_FEATURE_HEADER, _NCBI_HEADER, _SYMBOL_HEADER)
    )


def find_id_column(table: Table, candidates: Sequence[int], has_id_map: bool = False) -> int:
    """Return the one of `candidates` that holds gene IDs. A running number needs the user's ID map."""
    keys = {index: normalise_header(table.header[index]) for index in candidates}
    # A numeric column after the first is a sample, unless its header names genes.
    named = [
        index
        for index in candidates
        if index == candidates[0] or _is_gene_header(keys[index]) or not is_numeric(table.columns[index])
    ]
    eligible = [index for index in named if _can_identify_genes(table, index)]
    usable = [index for index in eligible if not is_running_number(table, index)]
    if not usable:
        if eligible and has_id_map and not _ROW_NUMBER_HEADER.fullmatch(keys[eligible[0]]):
            return eligible[0]
        raise _build_no_ids_error(table, (eligible or named or [0])[0], is_numbered=bool(eligible))
    first, *others = usable
    by_header = [index for key in GENE_HEADERS for index in others if keys[index] == key]
    by_value = [index for index in others if matches_majority(table.get_text(index), _ENSEMBL_ID)]
    if keys[first] in SYMBOL_HEADERS:
        preferred = [index for index in by_header if keys[index] in ID_HEADERS]
    elif _may_be_filtered_row_numbers(table, first):
        preferred = [*by_value, *by_header, *others]
    elif _ROW_NUMBER_HEADER.fullmatch(keys[first]) and is_row_label(table, first):
        preferred = [index for index in by_header if keys[index] in (*ID_HEADERS, *NCBI_HEADERS, "gene")]
    elif keys[first] not in GENE_HEADERS and (first != candidates[0] or _is_unidentified(table, first)):
        preferred = [*by_header, *by_value]
    else:
        preferred = []
    return next((index for index in preferred if not _may_be_filtered_row_numbers(table, index)), first)


def find_symbol_column(annotations: Table, ids: Sequence[str]) -> int | None:
    """Return the column of symbols: by its header or, if `ids` are not symbols, by its values."""
    keys = [*map(normalise_header, annotations.header)]
    indices = [keys.index(key) for key in SYMBOL_HEADERS if key in keys]
    indices += (index for index, key in enumerate(keys) if _SYMBOL_HEADER.fullmatch(key))
    if len(ids) >= MIN_ROW_COUNT and not matches_majority(ids, _SYMBOL):
        indices += (
            index for index in range(len(keys)) if matches_majority(annotations.get_text(index), _SYMBOL)
        )
    return next((index for index in indices if not is_category(annotations.get_text(index))), None)


def find_alias_columns(annotations: Table) -> list[int]:
    """Return the columns of NCBI Gene IDs, Ensembl IDs and protein accessions, at most one of each."""
    keys = [*map(normalise_header, annotations.header)]
    ncbi_columns = [index for index, key in enumerate(keys) if _NCBI_HEADER.fullmatch(key)]
    ensembl_columns = [
        index for index in range(len(keys)) if matches_majority(annotations.get_text(index), _ENSEMBL_ID)
    ]
    columns: list[int] = []
    for headers, others in (
        (NCBI_HEADERS, ncbi_columns),
        (ENSEMBL_HEADERS, ensembl_columns),
        (PROTEIN_HEADERS, []),
    ):
        columns += [
            index
            for index in (*(keys.index(key) for key in headers if key in keys), *others)
            if index not in columns
            and not (is_running_number(annotations, index) or is_category(annotations.get_text(index)))
        ][:1]
    return columns


def is_category(cells: Sequence[str]) -> bool:
    """Return whether `cells` repeat a few values, as chromosomes do, that are not a small panel's genes."""
    levels = set(cells) - {""}
    if len(levels) > max(100, len(cells) / 100):
        return False
    count = sum(not is_unnamed(cell) for cell in cells)
    is_panel = len(levels) >= 5 and matches_majority(sorted(levels), _GENE_NAME)
    return count >= max(MIN_ROW_COUNT, 3 * len(levels)) and not is_panel


def is_running_number(table: Table, index: int) -> bool:
    """Return whether column `index` holds row numbers, in any order and possibly with gaps."""
    numbers = _read_integers(table, index)
    if not numbers:
        return False
    if _ROW_NUMBER_HEADER.fullmatch(normalise_header(table.header[index])):
        return max(numbers) <= MAX_ROW_NUMBER_RATIO * len(numbers)
    return are_running_numbers(numbers)


def is_row_label(table: Table, index: int) -> bool:
    """Return whether column `index` holds integers under a row header, or distinct running numbers."""
    numbers = _read_integers(table, index)
    is_numbered = _ROW_NUMBER_HEADER.fullmatch(normalise_header(table.header[index]))
    return bool(numbers) and bool(
        is_numbered or (len(set(numbers)) == len(numbers) and are_running_numbers(numbers))
    )


def starts_with_row_numbers(table: Table) -> bool:
    """Return whether the first column holds row numbers, as R and pandas write them."""
    return bool(_ROW_NUMBER_HEADER.fullmatch(normalise_header(table.header[0]))) and is_row_label(table, 0)


def _read_integers(table: Table, index: int) -> list[int]:
    """Return the non-missing cells of column `index` if all are integers, else an empty list."""
    if not is_numeric(table.columns[index]):
        return []
    cells = [canonicalise_id(cell) for cell in table.get_text(index) if not is_unnamed(cell)]
    cells = [cell for cell in cells if cell[:1].isdecimal()]  # not comments or totals
    return [*map(int, cells)] if all(cell.isdecimal() and len(cell) < 19 for cell in cells) else []


def _may_be_filtered_row_numbers(table: Table, index: int) -> bool:
    key = normalise_header(table.header[index])
    if _is_gene_header(key) and key != "id":
        return False
    return 0 < max(_read_integers(table, index), default=0) <= _MAX_ROW_NUMBER


def _is_gene_header(key: str) -> bool:
    return key in GENE_HEADERS or bool(_NCBI_HEADER.fullmatch(key))


def _is_unidentified(table: Table, index: int) -> bool:
    """Return whether column `index` holds numbers under a header of another meaning, or free text."""
    if is_numeric(table.columns[index]):
        return bool(table.header[index])
    return matches_majority(table.get_text(index), _FREE_TEXT)


def _can_identify_genes(table: Table, index: int) -> bool:
    """Return whether column `index` is neither empty, a category, a measurement nor a gene's property."""
    cells = table.get_text(index)
    key = normalise_header(table.header[index])
    if _is_gene_header(key):
        return not is_category(cells) and (index == 0 or not all(map(is_unnamed, cells)))
    if _FEATURE_HEADER.fullmatch(key):
        return key == "description" and not is_category(cells) and matches_majority(cells, _SYMBOL)
    return not (is_category(cells) or (bool(key) and matches_majority(cells, _FRACTION)))


def _build_no_ids_error(table: Table, index: int, is_numbered: bool) -> InputError:
    header = table.header[index]
    column = f"column {header!r}" if header else "first column"
    key = normalise_header(header)
    if is_numbered and re.fullmatch("idref|probe.*|spot.*|featurenum", key):
        return InputError(
            f"{table.label}: the IDs under {header!r} count the spots of an array, and name no genes. "
            "Give --id-map a map from them to genes.",
            ExpressionCause.SPOT_NUMBER_IDS,
            header=header,
        )
    content = "row numbers" if is_numbered else "categories or measurements"
    return InputError(
        f"{table.label} has no gene IDs: its {column} holds {content}. Put IDs or symbols in the first "
        f"column. It starts with {format_name_list(table.get_text(index)[:3])}.",
        ExpressionCause.NO_GENE_IDS,
        header=header,
    )
