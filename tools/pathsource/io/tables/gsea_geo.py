"""Parsers of GSEA's GCT and CLS files and GEO's series matrices."""

import re
from dataclasses import replace

import pyarrow as pa

from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.io.causes import IoCause
from pathsource.io.tables.reader import Table, parse_table

CLS_HEADER = ["", "group"]  # samples are unnamed, and follow the matrix's column order

_GCT = re.compile(
    rb"\s*#1\.[23][\s,;]+([0-9]{1,9})[ \t,;]+[0-9]+(?:[ \t,;]+([0-9]{1,9})[ \t,;]+([0-9]{1,9}))?[\s,;]*\n"
)
_CLS = re.compile(rb"\s*([0-9]{1,9})[ \t]+([0-9]{1,9})[ \t]+1\s+#([^\n]*)")
_GEO_BEGIN = re.compile(rb"!series_matrix_table_begin[^\n]*")


def parse_matrix(data: bytes, label: str) -> Table:
    """Parse `data` as a GCT file, a GEO series matrix or a generic table."""
    if gct := _GCT.match(data):
        gene_count, annotation_column_count, annotation_row_count = (
            int(number or 0) for number in gct.groups()
        )
        return _apply_gct_dimensions(
            parse_table(data[gct.end() :], label), gene_count, annotation_column_count, annotation_row_count
        )
    if data[:20].lstrip(b'\n"').startswith((b"!Series_", b"!Sample_", b"!series_matrix")):
        return _parse_series_matrix(data, label)
    return parse_table(data, label)


def parse_sheet(data: bytes, label: str) -> Table:
    """Parse `data` as a CLS file or a generic table."""
    if data.startswith(b"#numeric"):
        raise InputError(
            f"{label} is a CLS file of a quantity. Give one with classes, or a sample sheet.",
            IoCause.CLS_NUMERIC,
            label=label,
        )
    match = _CLS.match(data)
    if not match:
        return parse_table(data, label)
    sample_count = int(match[1])
    class_count = int(match[2])
    class_names = match[3].decode().split()
    labels = data[match.end() :].decode().split()
    distinct_labels = list(dict.fromkeys(labels))
    if (len(labels), len(distinct_labels), len(class_names)) != (sample_count, class_count, class_count):
        raise InputError(
            f"{label} announces {sample_count} samples in {class_count} classes, but names "
            f"{len(class_names)} classes and has {len(labels)} labels of {len(distinct_labels)} kinds. "
            "Correct the CLS file.",
            IoCause.CLS_COUNT_MISMATCH,
            label=label,
        )
    if set(distinct_labels) != set(class_names):
        casefolded_names = [name.casefold() for name in class_names]
        # GSEA assigns classes by first appearance, and other programs by number or name.
        is_in_numeric_order = distinct_labels == sorted(distinct_labels, key=lambda text: text.zfill(9))
        for index, sample_label in enumerate(distinct_labels):
            number_conflicts = sample_label.isdecimal() and not is_in_numeric_order
            name_conflicts = (
                sample_label.casefold() in casefolded_names
                and casefolded_names[index] != sample_label.casefold()
            )
            if number_conflicts or name_conflicts:
                raise InputError(
                    f"{label} has ambiguous labels. Write the class names themselves on the third line. "
                    f"{format_name_list(distinct_labels)} may stand for {format_name_list(class_names)} in "
                    "either order.",
                    IoCause.CLS_AMBIGUOUS_LABELS,
                    label=label,
                    labels=distinct_labels,
                    classes=class_names,
                )
        labels = [class_names[distinct_labels.index(sample_label)] for sample_label in labels]
    return Table(label, CLS_HEADER, [pa.array([""] * len(labels)), pa.array(labels)])


def _apply_gct_dimensions(
    table: Table, gene_count: int, annotation_column_count: int, annotation_row_count: int
) -> Table:
    """Remove the annotation rows of GCT 1.3, mark its annotation columns, and check `gene_count`."""
    table = replace(table, columns=[column.slice(annotation_row_count) for column in table.columns])
    if (row_count := len(table.columns[0])) < gene_count:
        raise InputError(
            f"{table.label} announces {format_count(gene_count, 'gene')} and has {row_count:,}, so it "
            "may be cut off. Copy it again, or correct its second line.",
            IoCause.TRUNCATED_FILE,
            label=table.label,
            expected_count=gene_count,
            row_count=row_count,
        )
    return replace(table, annotation_names=frozenset(table.header[: annotation_column_count + 1]))


def _parse_series_matrix(data: bytes, label: str) -> Table:
    begin = _GEO_BEGIN.search(data)
    end = data.rfind(b"!series_matrix_table_end")
    if not begin or end < begin.end():
        raise InputError(
            f"{label}: the GEO series matrix is cut off. Download it again.",
            IoCause.TRUNCATED_FILE,
            label=label,
        )
    body = data[begin.end() : end].strip(b"\n")
    if b"\n" not in body:
        raise InputError(
            f"{label}: this GEO series matrix has no values, as is usual for sequencing. "
            "Give the table of counts from the series' supplementary files.",
            IoCause.GEO_WITHOUT_VALUES,
            label=label,
        )
    return parse_table(body + b"\n", label)
