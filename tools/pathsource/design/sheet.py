"""Sample sheets, and the matching of their rows to the sample names of a matrix."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from pathsource.core.arrays import group_rows
from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list, log
from pathsource.core.notes import NoteCollector
from pathsource.design.causes import DesignCause
from pathsource.io.tables.cells import normalise_header
from pathsource.io.tables.gsea_geo import CLS_HEADER
from pathsource.io.tables.reader import Table

_FILE_SUFFIX = re.compile(  # appended to sample names by aligners and quantifiers
    r"(?:[._-]*(?:Aligned|ReadsPerGene)|\.(?:[bs]am|cram|raw|d|mzml|wiff|gz|txt|[ct]sv|tab|tabular|out|sf)"
    r"|[._-]+(?:sorted(?:ByCoord)?|markdup|dedup|(?:raw|read|gene|feature|htseq)?counts?|htseq|genes?"
    r"|isoforms|results|quant|abundance))$",
    re.IGNORECASE,
)
_MAXQUANT_PREFIXES = ("LFQ intensity ", "Intensity ")  # in order of preference


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """Sample annotations, indexed by sample name."""

    label: str
    header: list[str]
    rows: dict[str, tuple[str, ...]]  # by sample
    delimiter: str = ""
    is_embedded: bool = False
    conflicts: frozenset[tuple[str, int]] = frozenset()  # (sample, column index) where its rows disagree

    @property
    def embedded_rows(self) -> list[Sequence[str]] | None:
        """Return the header and rows of an embedded sheet, for storage in a prepared file; else None."""
        return [self.header, *(self.rows[name] for name in sorted(self.rows))] if self.is_embedded else None

    def get_column(self, name: str) -> int | None:
        """Return the index of column `name`, ignoring case and punctuation if no match is exact."""
        indices = [index for index, header in enumerate(self.header) if header == name.strip()]
        indices = indices or [
            index
            for index, header in enumerate(self.header)
            if normalise_header(header) == normalise_header(name)
        ]
        if len(indices) > 1:
            raise InputError(
                f"{self.label} has {len(indices)} columns named {name!r}. Rename all but one.",
                DesignCause.DUPLICATE_COLUMN,
                column=name,
            )
        return indices[0] if indices else None


class EmbeddedSheet(Table):
    """A sample sheet stored in the matrix file, such as AnnData's `obs`."""


def build_embedded_sheet(rows: Sequence[Sequence[str]] | None, matrix: str) -> EmbeddedSheet | None:
    """Build the sheet of `matrix` from `rows`, of which the first is the header."""
    if not rows:
        return None
    columns = [pa.array(column[1:], pa.string()) for column in zip(*rows, strict=True)]
    return EmbeddedSheet(f"obs of {matrix}", list(rows[0]), columns)


def is_positional(table: Table) -> bool:
    """Return whether the rows of `table` match the matrix's samples by position, as in a CLS file."""
    return table.header is CLS_HEADER


def list_candidate_names(table: Table) -> set[str]:
    """Return every non-empty cell of `table`, as candidate sample names."""
    return {cell for row in table.get_rows() for cell in row if cell}


def shorten_sample_name(name: str) -> str:
    """Strip directories and tool suffixes from `name`: `aligned/s1.sorted.bam` becomes `s1`."""
    name = re.split(r"[/\\]", name)[-1]
    while suffix := _FILE_SUFFIX.search(name):
        name = name[: suffix.start()]
    return name


def respell_sample_names(
    names: Sequence[str], sheet_names: Collection[str], notes: NoteCollector
) -> list[str]:
    """Return `names`, respelled as in `sheet_names` where only case or file affixes differ."""
    unmatched = group_by_casefold(set(sheet_names) - set(names))
    prefix = next(
        (candidate for candidate in _MAXQUANT_PREFIXES if any(name.startswith(candidate) for name in names)),
        "",
    )
    renamed = {}
    for name in set(names) - set(sheet_names) if unmatched else ():
        for stem in (name.removeprefix(prefix), *_list_file_stems(name)):
            if stem in (matches := unmatched.get(stem.casefold(), [])) or len(matches) == 1:
                renamed[name] = stem if stem in matches else matches[0]
                break
    if renamed:
        name = min(renamed)
        notes.add(
            f"Gave {format_count(len(renamed), 'sample')} the sheet's spelling: "
            f"{name!r} is {renamed[name]!r}."
        )
    return [renamed.get(name, name) for name in names]


def _list_file_stems(name: str) -> tuple[str, ...]:
    """Return the stems of `name` if it is a file name, as in featureCounts and DIA-NN headers."""
    stem, dot, extension = re.split(r"[/\\]", name)[-1].rpartition(".")
    return (stem, shorten_sample_name(name)) if _FILE_SUFFIX.fullmatch(dot + extension) else ()


def group_by_casefold(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the distinct `names` by their case-folded form."""
    return group_rows((name.casefold(), name) for name in sorted(set(names)))


def match_sheet(table: Table, names: Sequence[str], matrix: str) -> SampleSheet:
    """Convert `table` to a sheet whose samples are all in `names`. `matrix` is a label for messages."""
    rows = table.get_rows()
    if not rows:
        raise InputError(
            f"{table.label} lists no sample. Put a row for each below the header.", DesignCause.NO_SAMPLES
        )
    if is_positional(table):
        if len(rows) != len(names):
            raise InputError(
                f"{table.label} has {format_count(len(rows), 'label')}, and {matrix} has "
                f"{format_count(len(names), 'sample')}. A CLS file needs one label for each, in their order.",
                DesignCause.LABEL_COUNT_MISMATCH,
                label_count=len(rows),
                sample_count=len(names),
            )
        return SampleSheet(
            table.label,
            ["sample", "group"],
            {name: (name, row[1]) for name, row in zip(names, rows, strict=True)},
        )
    matrix_names = set(names) - {""}
    index = _find_id_column(table, rows, matrix_names)
    samples = [row[index] for row in rows]
    if unnamed_rows := [" ".join(row).strip() for row in rows if not row[index]]:
        raise InputError(
            f"{table.label} names no sample in the row of {format_name_list(unnamed_rows)}. "
            "Fill it in, or remove it.",
            DesignCause.UNNAMED_SAMPLE,
            rows=unnamed_rows,
        )
    # Lanes differ in some column. An identical row, while a sample of the matrix is unlisted, is a typo.
    duplicates = find_duplicates(samples)
    if len(set(rows)) < len(rows) and matrix_names.difference(samples):
        raise InputError(
            f"{table.label} lists {format_name_list(duplicates)} more than once. "
            "Keep one row for each sample.",
            DesignCause.DUPLICATE_SAMPLE,
            samples=duplicates,
        )
    if missing := [sample for sample in dict.fromkeys(samples) if sample not in matrix_names]:
        unused = sorted(matrix_names - set(samples))
        suggestions = _suggest_sample_names(missing, unused)
        raise InputError(
            f"{table.label} lists {format_count(len(missing), 'sample')} that {matrix} lacks. "
            f"Make the names agree, or remove those rows: {format_name_list(missing)}."
            f"{_format_suggestions(suggestions, unused)}",
            DesignCause.UNKNOWN_SAMPLE,
            samples=missing,
            suggestions=suggestions,
        )
    if duplicates:
        log.info("%s has several rows for %s, which were merged.", table.label, format_name_list(duplicates))
    by_sample, conflicts = _merge_rows(samples, rows)
    return SampleSheet(
        table.label, table.header, by_sample, table.delimiter, isinstance(table, EmbeddedSheet), conflicts
    )


def _merge_rows(
    samples: Sequence[str], rows: Sequence[tuple[str, ...]]
) -> tuple[dict[str, tuple[str, ...]], frozenset[tuple[str, int]]]:
    """Return one row for each sample, and the cells in which its `rows` disagree. Those are left empty."""
    merged: dict[str, tuple[str, ...]] = {}
    conflicts = set()
    for sample, row in zip(samples, rows, strict=True):
        if (previous := merged.setdefault(sample, row)) != row:
            conflicts |= {(sample, index) for index, cell in enumerate(row) if cell != previous[index]}
            merged[sample] = tuple(
                "" if (sample, index) in conflicts else cell for index, cell in enumerate(row)
            )
    return merged, frozenset(conflicts)


def find_duplicates(names: Iterable[str]) -> list[str]:
    return sorted(name for name, count in Counter(names).items() if count > 1)


def _find_id_column(table: Table, rows: list[tuple[str, ...]], matrix_names: set[str]) -> int:
    """Return the index of the `sample` column, or else of the best match to `matrix_names`."""
    columns = list(zip(*rows, strict=True))
    match_counts = [len(matrix_names.intersection(column)) for column in columns]
    sample_index = table.find_column("sample")
    if sample_index is not None and (match_counts[sample_index] or max(match_counts) < len(rows)):
        return sample_index
    if not max(match_counts):
        normalised = set(map(_normalise_sample_name, matrix_names))
        return max(
            range(len(match_counts)),
            key=lambda index: (
                len(normalised & set(map(_normalise_sample_name, columns[index]))),
                bool(table.header[index]),
            ),
        )
    best_indices = [index for index, count in enumerate(match_counts) if count == max(match_counts)]
    if len({columns[index] for index in best_indices}) > 1:
        raise InputError(
            f"{table.label}: the columns {format_name_list(table.header[index] for index in best_indices)} "
            "each match the matrix's "
            "samples. Name the right one 'sample'.",
            DesignCause.AMBIGUOUS_ID_COLUMN,
            columns=[table.header[index] for index in best_indices],
        )
    return best_indices[0]


def _normalise_sample_name(name: str) -> str:
    """Undo the changes to `name` by R (`X1.A` for `1-A`) and spreadsheets (`1005` for `01005`)."""
    return normalise_header(name).lstrip("x0")


def _suggest_sample_names(missing: list[str], unused: list[str]) -> dict[str, str]:
    """Map each of the first 3 `missing` samples to the most similar of the matrix's `unused` names."""
    normalised = {_normalise_sample_name(name): name for name in unused}
    suggestions = {}
    for sample in missing[:3]:
        query = _normalise_sample_name(sample)[:200]
        if matches := difflib.get_close_matches(query, list(normalised), n=1, cutoff=0.7):
            suggestions[sample] = normalised[matches[0]]
    return suggestions


def _format_suggestions(suggestions: dict[str, str], unused: list[str]) -> str:
    if pairs := [f"{match!r} for {sample!r}" for sample, match in suggestions.items()]:
        return f" The nearest there: {', '.join(pairs)}."
    return f" The other names there are {format_name_list(unused)}." if unused else ""
