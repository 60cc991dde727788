"""Readers of per-sample count files from HTSeq, featureCounts, STAR, RSEM, salmon and kallisto."""

import hashlib
import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.sheet import is_positional, list_candidate_names, respell_sample_names
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.readers.count_tables import CountTable, parse_count_table
from pathsource.expression.readers.file_names import derive_sample_names
from pathsource.expression.readers.matrix import Matrix, build_matrix
from pathsource.expression.readers.row_identifiers import GENCODE_HEADER, SUMMARY_ROW
from pathsource.identifiers.gene_ids import UNAMBIGUOUS_SYMBOL_HEADERS
from pathsource.identifiers.id_diagnosis import TRANSCRIPT, matches_majority, suggest_id_remedy
from pathsource.io.archives import Member, iter_members
from pathsource.io.tables.reader import Table, unpack_bytes

MIN_STRANDED_FRACTION = 0.8  # of the reads, on one strand; an unstranded library has half

_OTHER_OUTPUT = re.compile(
    r".*(\.(bam|bai|csi|sam|cram|crai|f(ast)?[qa]|bw|bigwig|bg|wig|bed|gtf|gff3?|h5|json|html|pdf|png|zip"
    r"|log|summary|jcounts|sh|md5)|Log(\.\w+)?\.out|SJ\.out\.tab|/)(\.gz)?"
    r"|(.*/)?(aux_info|libParams|logs|[^/]*\.stat)/.*",
    re.IGNORECASE,
)
_GENE_SUFFIXES = (".genes.results", "quant.genes.sf", "ReadsPerGene.out.tab")
_TRANSCRIPT_SUFFIXES = ("quant.sf", "abundance.tsv", ".isoforms.results")
_STRANDS = ("unstranded (column 2)", "forward (column 3)", "reverse (column 4)")


class _SampleCounts(NamedTuple):
    name: str
    checksum: str
    counts: Floats  # (columns, genes): the count columns (three from STAR), then any effective lengths


def is_file_collection(source: object) -> bool:
    """Return whether `source` is a directory, or a zip archive other than a workbook."""
    if not isinstance(source, Path):
        return False
    try:
        with zipfile.ZipFile(source) as archive:
            return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except OSError, zipfile.BadZipFile, NotImplementedError, ValueError:
        return source.is_dir()


def iter_count_files(paths: Sequence[Path]) -> Iterator[Member]:
    """Yield the candidate count files in `paths`, each named by its full path."""
    for path in sorted(path.absolute() if path.name in ("", "..") else path for path in paths):
        if is_file_collection(path):
            members = iter_members(path, _select_count_file_names(path).__contains__)
            yield from (member._replace(name=f"{path.as_posix()}/{member.name}") for member in members)
        else:
            yield from (member._replace(name=path.as_posix()) for member in iter_members(path))


def _select_count_file_names(directory: Path) -> set[str]:
    """Return the file names with a count-file suffix or, failing that, all but known other output."""
    if directory.is_dir():
        names = [path.relative_to(directory).as_posix() for path in directory.rglob("*")]
    else:
        with zipfile.ZipFile(directory) as archive:
            names = archive.namelist()
    for suffix in (*_GENE_SUFFIXES, *_TRANSCRIPT_SUFFIXES):
        if matches := {name for name in names if name.removesuffix(".gz").endswith(suffix)}:
            return matches
    return {name for name in names if not _OTHER_OUTPUT.fullmatch(name)}


def read_count_files(
    files: Iterable[Member], label: str, sheet: Table | None, has_id_map: bool, notes: NoteCollector
) -> Matrix:
    """Combine `files` into one matrix. They must come from one program and list the same genes."""
    if sheet and is_positional(sheet):
        raise InputError(
            f"{sheet.label} names no samples, and files have no order. Give a sample sheet.",
            ExpressionCause.POSITIONAL_SHEET_FOR_FILES,
        )
    first, samples = _read_samples(files, label, sheet, notes)
    sheet_names = list_candidate_names(sheet) if sheet else set()
    notes.add(f"Read {format_count(len(samples), 'file')} of {first.program}, one for each sample.")
    genes = first.table.get_text(first.id_column)
    symbol_column = first.table.find_column(*UNAMBIGUOUS_SYMBOL_HEADERS)
    symbols = first.table.get_text(symbol_column) if symbol_column else []
    listed_samples = [sample for sample in samples if sample.name in sheet_names] or samples
    column = _select_strand_column(listed_samples, genes, notes) if len(first.count_columns) > 1 else 0
    if not has_id_map and matches_majority(genes, GENCODE_HEADER):
        genes, symbols = ([GENCODE_HEADER.sub(part, gene) for gene in genes] for part in (r"\2", r"\3"))
    if not has_id_map and matches_majority(genes, TRANSCRIPT):
        raise InputError(
            f"{label} has IDs such as {format_name_list(genes, 2)}. {suggest_id_remedy(genes)}",
            ExpressionCause.TRANSCRIPT_IDS,
        )
    names = [sample.name for sample in samples]
    names = respell_sample_names(names, sheet_names, notes)
    matrix = build_matrix(
        label, genes, names, np.array([sample.counts[column] for sample in samples]), sheet, notes
    )
    if first.length_column is not None:
        lengths = {name: sample.counts[-1] for name, sample in zip(names, samples, strict=True)}
        matrix = replace(matrix, effective_lengths=np.array([lengths[name] for name in matrix.samples]))
    return replace(
        matrix,
        checksum=hashlib.sha256(
            repr([(sample.name, sample.checksum) for sample in samples]).encode()
        ).hexdigest(),
        is_counts=first.is_counts,
        symbol_cells=symbols,
    )


def _read_samples(
    files: Iterable[Member], label: str, sheet: Table | None, notes: NoteCollector
) -> tuple[CountTable, list[_SampleCounts]]:
    """Return the first file's table, and all files' counts in its gene order, sorted by sample name."""
    first = None
    samples = []
    skipped = []
    for file in files:
        text = b""
        with suppress(InputError):
            text = unpack_bytes(file.data, file.label)
        if (counts := parse_count_table(text, file.label)) is None:
            skipped.append(file.label)
            continue
        first = first or counts
        values = _align_counts(counts, first)
        samples.append(_SampleCounts(file.name, hashlib.sha256(file.data).hexdigest(), values))
    if first is None:
        skipped_clause = f", only {format_name_list(skipped)}" if skipped else ""
        raise InputError(
            f"{label} holds no file of one sample's counts{skipped_clause}. "
            "Give one matrix, or the files of HTSeq, "
            "featureCounts, STAR, RSEM, salmon or kallisto.",
            ExpressionCause.NO_COUNT_FILES,
            files=skipped,
        )
    if skipped:
        notes.add(
            f"Skipped files that are not the counts of one sample: {format_name_list(skipped)}.",
            logging.WARNING,
        )
    names = derive_sample_names([sample.name for sample in samples], sheet, notes)
    renamed = [sample._replace(name=name) for sample, name in zip(samples, names, strict=True)]
    return first, sorted(renamed, key=lambda sample: sample.name)


def _align_counts(counts: CountTable, first: CountTable) -> Floats:
    """Return the counts, shape (columns, genes), in the row order of `first`."""
    table = counts.table
    if counts.program != first.program:
        raise InputError(
            f"{table.label} is from {counts.program}, and {first.table.label} from {first.program}. "
            "Give the files of one program.",
            ExpressionCause.MIXED_COUNT_PROGRAMS,
            file=table.label,
            program=counts.program,
        )
    columns = [*counts.count_columns, *([] if counts.length_column is None else [counts.length_column])]
    values = table.read_numbers(columns, lambda _, row: f"gene {table.get_text(counts.id_column)[row]!r}")
    if table.columns[counts.id_column] == first.table.columns[first.id_column]:
        return values
    rows, first_rows = _list_gene_rows(counts), _list_gene_rows(first)
    if [gene for gene, _ in rows] != [gene for gene, _ in first_rows]:
        differing = format_name_list(sorted(dict(rows).keys() ^ dict(first_rows).keys())) or "repeated IDs"
        raise InputError(
            f"{table.label} has {format_count(len(rows), 'gene')}, and {first.table.label} has "
            f"{len(first_rows):,}. One is truncated, or was counted with another annotation. "
            f"Count all samples in the same way. They differ in {differing}.",
            ExpressionCause.INCONSISTENT_GENE_LISTS,
            file=table.label,
            gene_count=len(rows),
        )
    aligned = np.full((len(values), len(first.table.columns[0])), np.nan)
    aligned[:, [row for _, row in first_rows]] = values[:, [row for _, row in rows]]
    return aligned


def _list_gene_rows(counts: CountTable) -> list[tuple[str, int]]:
    ids = counts.table.get_text(counts.id_column)
    return sorted((gene, row) for row, gene in enumerate(ids) if gene and not SUMMARY_ROW.fullmatch(gene))


def _select_strand_column(samples: Sequence[_SampleCounts], genes: list[str], notes: NoteCollector) -> int:
    """Return the index of the STAR count column that matches the strandedness of all libraries."""
    is_gene = np.array([not SUMMARY_ROW.fullmatch(gene) for gene in genes])
    forward, reverse = np.array([np.nansum(sample.counts[1:, is_gene], axis=1) for sample in samples]).T
    forward_fractions = (forward + 0.5) / (forward + reverse + 1)
    library_types = np.select(
        [forward_fractions > MIN_STRANDED_FRACTION, forward_fractions < 1 - MIN_STRANDED_FRACTION], [1, 2]
    )[forward + reverse > 0]
    is_mixed = len(set(library_types)) > 1
    column = 0 if is_mixed or not len(library_types) else int(library_types[0])
    notes.add(
        f"Took STAR's {_STRANDS[column]} counts: {forward_fractions.min():.0%} to "
        f"{forward_fractions.max():.0%} of each library's "
        "reads are on the forward strand."
        + (" The libraries were prepared in different ways, which may act as a batch." if is_mixed else ""),
        logging.WARNING if is_mixed else logging.INFO,
    )
    return column
