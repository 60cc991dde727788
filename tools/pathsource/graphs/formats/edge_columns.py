"""Detection of an edge table's column roles, source database and data rows."""

import re

import pyarrow.compute as pc

from pathsource.core.assembly import check_pathway_size
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Citation
from pathsource.graphs import citations
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.formats.signs import NUMBER, WORD, infer_type_sign, is_known_type, is_relation
from pathsource.io.tables.cells import format_cell, is_missing, normalise_header
from pathsource.io.tables.reader import Table

Columns = dict[str, list[str]]  # by role

_UNORDERED_ENDPOINT_NAMES = (
    *[(f"{noun}1", f"{noun}2") for noun in ("node", "gene", "protein")],
    *[(f"{noun}a", f"{noun}b") for noun in ("gene", "participant", "preferredname", "entity")],
)
_ENDPOINT_NAMES = (
    *[(source, "target") for source in ("source", "regulator", "tf")],
    *[(f"source{noun}", f"target{noun}") for noun in ("gene", "node", "id", "genesymbol")],
    *[("source", "sink"), ("from", "to"), ("fromnode", "tonode"), ("src", "dest")],
    *_UNORDERED_ENDPOINT_NAMES,
)
_NAMES_BY_ROLE = {
    "pathway": ("pathwayid", "pathway", "pathwayname"),
    "pathways": ("pathwaynames",),
    "title": ("title", "pathwaytitle", "pathwayname"),
    "sign": ("sign", "mor"),
    "weight": ("weight",),
    "effect": ("effect",),
    "interaction": ("subtypes", "subtype", "interaction", "interactiontype", "relation"),
    "type": ("type", "annotation"),
    "origin": ("origin",),
    "direction": ("direction", "directed", "isdirected"),
    "source_id_type": ("srctype",),
    "target_id_type": ("desttype",),
    "source_symbol": ("sourcegenesymbol", "sourcesymbol"),
    "target_symbol": ("targetgenesymbol", "targetsymbol"),
    "stimulation": ("isstimulation", "stimulation", "isactivation", "activation", "consensusstimulation"),
    "inhibition": ("isinhibition", "inhibition", "consensusinhibition"),
    "consensus_stimulation": ("consensusstimulation",),
    "consensus_inhibition": ("consensusinhibition",),
    "resources": ("sources",),
}
_DATABASES: dict[tuple[str, ...], Citation] = {  # by identifying column names
    ("signdecision",): citations.COLLECTRI,
    ("isdirected", "isstimulation"): citations.OMNIPATH,
    ("participanta", "interactiontype"): citations.PATHWAY_COMMONS,
    ("gene1", "annotation", "direction"): citations.REACTOME_FI,
    **dict.fromkeys([("combinedscore",), ("node1stringid",), ("stringida",)], citations.STRING),
}
_HEADING = re.compile(
    r"(participant|node|vertex|gene|protein|entity|uniprot)s?(id|name|symbol|type|label)?"
    r"|id|name|symbol|label|description|legend|notes?|summary|source|target"
)
_TOTAL = re.compile(r"(grand |sub)?(total|sum|count)s?\b(?!-).*|\(?\d+ (rows|edges|interactions)\b.*", re.I)


def has_edge_header(text: str) -> bool:
    """Return whether one of the first 30 lines after the comments names a source and a target column."""
    comments = re.match(r'(?:"?#.*\n(?="?#))*+', text)
    lines = text[comments.end() if comments else 0 :][:10_000].splitlines()[:30]
    rows = [
        [cell.strip(' "') for cell in re.split("[\t;,]" if re.search("[\t;,]", line) else " +", line)]
        for line in lines
        if re.search("[\t;,]", line) or not line.startswith("#")  # other comments are prose
    ]
    for row in rows:
        keys = list(map(normalise_header, row))
        endpoint_names = next((names for names in _ENDPOINT_NAMES if set(names) <= set(keys)), None)
        if endpoint_names and not _is_data_row(row, endpoint_names, rows):
            return True
    return False


def _is_data_row(row: list[str], endpoint_names: tuple[str, str], rows: list[list[str]]) -> bool:
    """Return whether `row`, one of `rows`, is an edge between genes that happen to have `endpoint_names`.

    Its other cells are then values like those in their columns, or its numbered names recur as genes.
    """
    other_rows = [cells for cells in rows if cells != row and len(cells) >= len(row)]
    has_column_name = False
    endpoints, genes = set(), set()
    for cell, *column in zip(row, *other_rows, strict=False):
        key = normalise_header(cell)
        if key in endpoint_names:
            endpoints.add(cell)
            genes.update(column)
        elif cell:
            is_numeric = bool(column) and all(map(NUMBER.fullmatch, column))
            has_types = not column or any(is_relation(value) for value in column if value[:1].isalpha())
            is_noun = key.endswith("ion") and not infer_type_sign(cell) and cell not in column
            if is_numeric if NUMBER.fullmatch(cell) else (has_types and is_relation(cell) and not is_noun):
                return True
            has_column_name |= is_numeric or any(key in names for names in _NAMES_BY_ROLE.values())
    is_numbered = endpoint_names in _UNORDERED_ENDPOINT_NAMES
    return is_numbered and not has_column_name and not endpoints.isdisjoint(genes)


def extract_first_table(text: str, label: str, notes: NoteCollector) -> str:
    """Return `text` up to the first blank line that is followed by the header of a different table."""
    for gap in re.finditer(r'\n[ \t,;"]*\n(?="?([\w ]+).*)', text):
        next_line = text[gap.end() : text.find("\n", gap.end())]
        if _is_heading(gap[1]) and has_edge_header(text[: gap.start()]) and not has_edge_header(next_line):
            notes.count_event("a second table, below the edges, was left out", label)
            return text[: gap.start() + 1]
    return text


def detect_database(table: Table) -> Citation | None:
    keys = set(map(normalise_header, table.header))
    if "collectri" in table.label.rpartition("/")[2].lower():
        return citations.COLLECTRI
    return next((source for names, source in _DATABASES.items() if keys.issuperset(names)), None)


def extract_edge_columns(table: Table, notes: NoteCollector) -> Columns:
    """Return the recognised columns of `table` by role, restricted to rows of edges or isolated genes."""
    label = table.label
    keys = [normalise_header(name) for name in table.header]
    endpoint_names = next(
        (endpoint_names for endpoint_names in _ENDPOINT_NAMES if set(endpoint_names) <= set(keys)), None
    )
    if endpoint_names is None:
        raise InputError(
            f"{label} has no columns named source and target. Rename two of its columns: "
            f"{format_name_list(table.header)}.",
            GraphCause.MISSING_ENDPOINT_COLUMNS,
            header=table.header,
        )
    index_by_role = {}
    for role, choices in {
        "source": endpoint_names[:1],
        "target": endpoint_names[1:],
        **_NAMES_BY_ROLE,
    }.items():
        if key := next((key for key in choices if key in keys), None):
            if keys.count(key) > 1:
                raise InputError(
                    f"{label} has two columns named {key!r}. Remove or rename one.",
                    GraphCause.DUPLICATE_COLUMN,
                    column=key,
                )
            index_by_role[role] = keys.index(key)
    if "pathway" not in index_by_role:
        check_pathway_size(label, arcs=len(table.columns[0]))
    if not index_by_role.keys() & {"sign", "effect", "inhibition"}:
        index_by_role |= _detect_sign_column(table, set(index_by_role.values()), notes)
    rows = _find_edge_rows(table, index_by_role["source"], index_by_role["target"], notes)
    columns = {
        role: list(map(table.get_text(index).__getitem__, rows)) for role, index in index_by_role.items()
    }
    if detect_database(table) == citations.STRING:
        columns.setdefault("direction", ["undirected"] * len(rows))
    direction_roles = {"direction", "interaction", "type", "sign", "effect"}
    if endpoint_names in _UNORDERED_ENDPOINT_NAMES and direction_roles.isdisjoint(columns):
        raise InputError(
            f"{label}: the columns {format_name_list(endpoint_names)} do not specify a direction. "
            "Add a column `direction` that holds directed or undirected.",
            GraphCause.AMBIGUOUS_DIRECTION,
            columns=endpoint_names,
        )
    if detect_database(table) == citations.COLLECTRI or {"tf", "mor", "dorothealevel"} & set(keys):
        columns.setdefault("resources", ["CollecTRI"] * len(rows))
    return columns


def _is_heading(cell: str) -> bool:
    return _HEADING.fullmatch(normalise_header(cell)) is not None


def _find_edge_rows(table: Table, source_index: int, target_index: int, notes: NoteCollector) -> list[int]:
    """Return the row indices before any second table, excluding comments, totals and repeated headers."""
    first_column, sources, targets = map(table.get_text, (0, source_index, target_index))
    non_gene_cells = {
        cell
        for cell in {*first_column, *sources}
        if cell[:1] in ("#", "`") or _is_heading(cell) or _TOTAL.fullmatch(cell)
    }
    endpoint_keys = (
        normalise_header(table.header[source_index]),
        normalise_header(table.header[target_index]),
    )

    def is_header_copy(row: int) -> bool:
        return sources[row] == table.header[source_index] and table.header == [
            format_cell(column[row].as_py()) for column in table.columns
        ]

    rows = []
    for row, (first_cell, source_cell, target_cell) in enumerate(
        zip(first_column, sources, targets, strict=True)
    ):
        is_comment = first_cell.startswith("#")
        if not (source_cell or target_cell):
            notes.count_event("rows with no gene were left out", table.label, bool(first_cell))
        elif source_cell not in non_gene_cells and not is_comment and not is_header_copy(row):
            rows.append(row)
        elif (
            _is_heading(source_cell)
            and (normalise_header(source_cell), normalise_header(target_cell)) != endpoint_keys
        ):
            notes.count_warning(f"{table.label}: a second table was left out, from this row on", source_cell)
            break
        elif not is_comment:
            notes.count_event(f"{table.label}: rows that are no edges were left out", source_cell)
    return rows


def _detect_sign_column(table: Table, used_indices: set[int], notes: NoteCollector) -> dict[str, int]:
    """Return {"sign": index} if exactly one unused column has negative signs and it holds signs.

    Besides signs, it may hold unsigned types, and a minority of unknown words.
    """
    has_only_signs = {}
    for index in sorted(set(range(len(table.header))) - used_indices):
        distinct_values = pc.unique(table.columns[index])[:1000].to_pylist()
        cells = set(map(format_cell, distinct_values)) - {"0", "0.0"}
        cells = {cell for cell in cells if not is_missing(cell) or (cell == "-" and "+" in cells)}
        signs = set(map(infer_type_sign, cells))
        has_negative_number = any(cell[0] == "-" and NUMBER.fullmatch(cell) for cell in cells)
        if (-1 in signs and len(cells) <= 20) or has_negative_number:
            unsigned = {cell for cell in cells if not infer_type_sign(cell)}
            unknown = {cell for cell in unsigned if not is_known_type(cell)}
            unknown_count = sum(map(unknown.__contains__, table.get_text(index)))
            has_only_signs[index] = all(map(WORD.fullmatch, unsigned)) and 2 * unknown_count < len(
                table.columns[index]
            )
    if list(has_only_signs.values()) == [True]:
        notes.count_event(f"{table.label}: signs were taken from a column", table.header[min(has_only_signs)])
        return {"sign": min(has_only_signs)}
    for index in has_only_signs:
        notes.count_warning(
            f"{table.label}: columns that may hold signs were not read; name one `sign`", table.header[index]
        )
    return {}
