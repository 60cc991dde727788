"""Derivation of sample names from the file and directory names of count files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.sheet import find_duplicates, shorten_sample_name
from pathsource.expression.causes import ExpressionCause
from pathsource.io.tables.reader import Table


def derive_sample_names(paths: Sequence[str], sheet: Table | None, notes: NoteCollector) -> list[str]:
    """Return each path's sample name: from `sheet` if a row matches, and otherwise from the path."""
    files = [PurePosixPath(path) for path in paths]
    default_names = _derive_default_names(files)
    if not sheet or not (rows := sheet.get_rows()):
        return default_names
    columns = list(zip(*rows, strict=True))
    name_column = sheet.find_column("sample", "sampleid", "samplename")
    if name_column is None:
        name_column = next(
            (index for index, name in enumerate(sheet.header) if name or not rows[0][index].isdecimal()), 0
        )
    spellings = [
        {name, path.stem, *_list_path_suffixes(path)} for name, path in zip(default_names, files, strict=True)
    ]
    sheet_rows = max(
        (_match_files_to_rows(column, spellings) for column in (columns[name_column], *columns)), key=len
    )
    sheet_rows = sheet_rows or _match_files_to_rows(
        columns[name_column], [*map(_list_token_spans, default_names)]
    )
    if find_duplicates(columns[name_column]) or not all(columns[name_column]):
        return default_names
    names = [
        columns[name_column][sheet_rows[index]] if index in sheet_rows else name
        for index, name in enumerate(default_names)
    ]
    if renamed := sorted(
        (name, new_name) for name, new_name in zip(default_names, names, strict=True) if name != new_name
    ):
        name, new_name = renamed[0]
        count = format_count(len(renamed), "file")
        notes.add(f"Gave {count} the sheet's names: {name!r} is {new_name!r}.")
    return names


def _list_path_suffixes(path: PurePosixPath) -> set[str]:
    """Return `path` relative to each of its ancestor directories."""
    return {str(PurePosixPath(*path.parts[index:])) for index in range(len(path.parts))}


def _derive_default_names(paths: list[PurePosixPath]) -> list[str]:
    """Return the shortened file names or, if those repeat, the nearest distinct directory names."""
    levels = [[shorten_sample_name(part) for part in (path.name, *path.parent.parts[::-1])] for path in paths]
    for names in zip(*levels, strict=False):
        if all(names) and not find_duplicates(names):
            return list(names)
    stems = [path.stem for path in paths]
    if not find_duplicates(stems):
        return stems
    duplicates = set(find_duplicates(stems))
    ambiguous = [str(path) for path in paths if path.stem in duplicates]
    raise InputError(
        "The file names do not distinguish the samples. Keep one count file for each sample, and name it or "
        f"its directory after the sample: {format_name_list(ambiguous)}.",
        ExpressionCause.AMBIGUOUS_FILE_NAMES,
        files=ambiguous,
    )


def _list_token_spans(name: str) -> set[str]:
    """Return all contiguous token spans of `name`, such as `GSM1` and `ctrl_1` for `GSM1_ctrl_1_S4`."""
    tokens = list(re.finditer(r"[^\W_]+", name))[:30]
    return {name[first.start() : last.end()] for index, first in enumerate(tokens) for last in tokens[index:]}


def _match_files_to_rows(cells: Sequence[str], spellings: Sequence[set[str]]) -> dict[int, int]:
    """Map each file index to the row of the longest of `cells` in its `spellings`. Omit rows with several
    files.
    """
    rows = {cell.removeprefix("./"): row for row, cell in enumerate(cells) if cell}
    if len(rows) < len(cells):
        return {}
    file_rows = {}
    for index, names in enumerate(spellings):
        matches = sorted(rows.keys() & names, key=len, reverse=True)
        if matches and all(match in matches[0] for match in matches):
            file_rows[index] = rows[matches[0]]
    file_counts = Counter(file_rows.values())
    return {index: row for index, row in file_rows.items() if file_counts[row] == 1}
