"""Detection and parsing of the single-sample tables of read-counting programs."""

import re
from itertools import zip_longest
from typing import NamedTuple

from pathsource.core.errors import InputError
from pathsource.identifiers.gene_ids import ENSEMBL_GENE, ID_HEADERS, SYMBOL_HEADERS
from pathsource.identifiers.id_diagnosis import matches_majority
from pathsource.io.tables.cells import is_missing, normalise_header
from pathsource.io.tables.delimited import split_ragged_lines
from pathsource.io.tables.numbers import are_cells_numeric
from pathsource.io.tables.reader import Table, parse_table

_HEAD = re.compile(rb'(?:(?:"?#.*)?\n)*+((?:.*\n?){0,6})')  # the first lines below any comments
_HTSEQ_LAST_ROW = re.compile(rb"__alignment_not_unique[\t,;]+[0-9]+")
_STAR_COLUMNS = ("unstranded", "strandedfirst", "strandedsecond")
_PROGRAM_COLUMNS = {  # by program: the ID column, the count columns, and any column of effective lengths
    "salmon": ("name", ("numreads",), ("effectivelength",)),
    "kallisto": ("targetid", ("estcounts",), ("efflength",)),
    "RSEM, by transcript": ("transcriptid", ("expectedcount",), ("effectivelength",)),
    "RSEM": ("geneid", ("expectedcount",), ("effectivelength",)),
    "STAR": ("geneid", _STAR_COLUMNS, ()),  # as the Genomic Data Commons serves it
}
_FEATURE_COUNTS_COLUMNS = ["geneid", "chr", "start", "end", "strand", "length"]
_GENERIC_PROGRAM = "HTSeq or the like"
_ID_COLUMN_HEADERS = ("", *ID_HEADERS, *SYMBOL_HEADERS)


class CountTable(NamedTuple):
    program: str
    table: Table
    id_column: int  # of genes or transcripts
    count_columns: list[int]  # STAR's three columns, or one
    length_column: int | None = None  # of effective lengths

    @property
    def is_counts(self) -> bool:
        """Whether the format implies counts. A generic two-column table may hold any value type."""
        return self.program != _GENERIC_PROGRAM


def parse_count_table(data: bytes, label: str) -> CountTable | None:
    """Parse decompressed `data`. Return None unless it holds the counts of exactly one sample."""
    head = _HEAD.match(data)
    assert head
    try:
        rows = [line.cells for line in split_ragged_lines(head[1].decode(errors="replace"), label)]
    except InputError:
        return None
    for program, (id_header, count_headers, length_headers) in _PROGRAM_COLUMNS.items():
        if any(
            {id_header, *count_headers, *length_headers} <= set(map(normalise_header, row))
            for row in rows
            if len(row) < 20
        ):
            table = parse_table(data, label)
            return CountTable(
                program,
                table,
                table.find_column(id_header) or 0,
                [table.find_column(key) or 0 for key in count_headers],
                table.find_column(*length_headers),
            )
    if len(rows) < 3 or not (program := _detect_program_from_layout(rows, data)):
        return None
    text = data[head.start(1) :]
    first_row = rows[0]
    ends_in_value = are_cells_numeric(first_row[-1:]) or is_missing(first_row[-1])
    if ends_in_value and normalise_header(first_row[0]) not in _ID_COLUMN_HEADERS:
        names = ["id", *(_STAR_COLUMNS if program == "STAR" else [*_name_attributes(rows), "count"])]
        delimiter = next(delimiter for delimiter in "\t;, " if delimiter.encode() in head[1])
        text = f"{delimiter.join(names)}\n".encode() + text
    table = parse_table(text, label)
    width = len(table.header)
    return CountTable(program, table, 0, list(range(1 if program == "STAR" else width - 1, width)))


def _name_attributes(rows: list[list[str]]) -> list[str]:
    """Name the columns between the ID and the count. The first with distinct names is `symbol`."""
    columns = list(zip_longest(*rows, fillvalue=""))[1 : len(rows[1]) - 1]
    names = [f"attribute_{index}" for index in range(len(columns))]
    for index, column in enumerate(columns):
        cells = list(filter(None, column))
        if len(columns) == 1 or (cells and len(set(cells)) == len(cells) and not are_cells_numeric(cells)):
            names[index] = "symbol"
            break
    return names


def _detect_program_from_layout(rows: list[list[str]], data: bytes) -> str:
    """Return the program of a file whose count column has no standard header, or an empty string."""
    keys = [*map(normalise_header, rows[0])]
    columns = list(zip_longest(*rows[1:], fillvalue=""))
    is_number = [are_cells_numeric(column) for column in columns]
    if keys[:6] == _FEATURE_COUNTS_COLUMNS:
        return "featureCounts" if is_number[6:].count(True) == 1 and is_number[-1] else ""
    summary_rows = [row[1:] for row in rows[:3] if row[0] in ("N_unmapped", "N_multimapping")]
    if summary_rows and all(row == row[:1] * 3 for row in summary_rows):  # three samples would differ
        return "STAR"
    # --additional-attr adds columns, which may be numeric. They are empty in HTSeq's last row.
    has_attributes = bool(_HTSEQ_LAST_ROW.fullmatch(data.rstrip().rpartition(b"\n")[2])) or (
        not any(is_number[1:-1]) and matches_majority(columns[0], re.compile(ENSEMBL_GENE))
    )
    is_generic = len(keys) <= len(columns) and (
        is_number[1:] in ([True], [False, True]) or (has_attributes and len(columns) > 1 and is_number[-1])
    )
    return _GENERIC_PROGRAM if is_generic and keys[0] not in ("sample", "status") else ""
