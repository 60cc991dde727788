"""Reader of SIGNOR's table of causal relations between proteins, complexes, families and small molecules."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pathsource.core.assembly import ArcAttributes
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import SIGNOR
from pathsource.graphs.formats.gene_graph_builder import Entity, GeneGraphBuilder
from pathsource.graphs.formats.signs import add_transcription_subtypes, infer_type_sign
from pathsource.io.tables.reader import Table

Members = Mapping[str, set[str]]  # of complexes and families, by SIGNOR's ID

_COLUMNS = ("entitya", "typea", "ida", "entityb", "typeb", "idb", "effect", "mechanism")
_UNSIGNED = ("", "unknown", "form complex")


class _Participant(NamedTuple):
    name: str
    kind: str
    id: str


class _Relation(NamedTuple):
    source: _Participant
    target: _Participant
    effect: str
    mechanism: str


class SignorTable(NamedTuple):
    """The rows of a SIGNOR table, header first."""

    rows: list[list[str]]

    @classmethod
    def detect(cls, content: object) -> SignorTable | None:
        """Return `content` as a SIGNOR table, or None if it is not one."""
        if isinstance(content, Table) and is_signor_header(content.header):
            return cls([content.header, *map(list, content.get_rows())])
        return content if isinstance(content, SignorTable) else None

    def get_columns(self, *names: str) -> list[list[str]]:
        """Return the trimmed cells of the columns with the lowercase `names`. Missing cells are empty."""
        indices = {name.lower(): index for index, name in enumerate(self.rows[0])}
        return [
            [row[index].strip(' "\r') if 0 <= index < len(row) else "" for row in self.rows[1:]]
            for index in (indices.get(name, -1) for name in names)
        ]


def is_signor_header(header: list[str]) -> bool:
    return {name.lower() for name in header}.issuperset(_COLUMNS[:-1])


def parse_signor_members(data: bytes, label: str) -> dict[str, set[str]]:
    """Parse SIGNOR's list of complexes or families (ID, name, members) into member IDs by ID."""
    rows = [line.strip().split("\t") for line in data.decode(errors="replace").splitlines()]
    members = {row[0]: set(re.findall(r"[\w-]+", row[-1])) for row in rows[1:] if len(row) > 2}
    if not (data[-1:].isspace() and any(name.startswith("SIGNOR-") for name in members)):
        raise InputError(
            f"{label} is truncated, or is not a SIGNOR member list", GraphCause.INVALID_REPLY, label=label
        )
    return members


def from_signor_rows(
    rows: list[list[str]], members: Members, default_id: str, label: str, notes: NoteCollector
) -> list[Pathway]:
    """Convert `rows`, header first, to pathways. Rows without a pathway ID belong to `default_id`."""
    header = [name.lower() for name in rows[0]]
    groups: defaultdict[str, set[_Relation]] = defaultdict(set)
    titles: dict[str, str] = {}
    for cells in rows[1:]:
        row = dict(zip(header, (cell.strip(' "\r') for cell in cells), strict=False))
        source = _Participant(*(row.get(name, "") for name in ("entitya", "typea", "ida")))
        target = _Participant(*(row.get(name, "") for name in ("entityb", "typeb", "idb")))
        if source.id and target.id and source.name.lower() != "entitya":
            pathway_id = row.get("pathway_id") or default_id
            relation = _Relation(source, target, row.get("effect", ""), row.get("mechanism", ""))
            groups[pathway_id].add(relation)
            titles.setdefault(pathway_id, row.get("pathway_name") or pathway_id)
        else:
            notes.count_event("rows that are no edges were left out", label, any(map(row.get, _COLUMNS)))
    return [
        _build_pathway(pathway_id, titles[pathway_id], sorted(relations), members, label, notes)
        for pathway_id, relations in groups.items()
    ]


def _build_pathway(
    pathway_id: str,
    title: str,
    relations: list[_Relation],
    members: Members,
    label: str,
    notes: NoteCollector,
) -> Pathway:
    builder = GeneGraphBuilder(label)
    parts = dict(members)
    for source, target, effect, _ in relations:
        if effect == "form complex" and target.id not in members:
            parts[target.id] = parts.get(target.id, set()) | {source.id}
    entities: dict[_Participant, Entity] = {}
    symbols: dict[str, str] = {}
    for participant in sorted({endpoint for relation in relations for endpoint in relation[:2]}):
        ids = builder.find_reachable(participant.id, parts)
        genes = frozenset(
            strip_isoform_suffix(member_id)
            for member_id in ids
            if not re.match("SIGNOR-|CHEBI|CID|[0-9]+$", member_id)
        )
        if participant.kind in ("phenotype", "stimulus"):
            entities[participant] = Entity()
        elif participant.kind in ("protein", "complex", "proteinfamily", "fusion protein") and genes:
            entities[participant] = Entity(genes=genes)
            symbols |= dict.fromkeys(genes, participant.name) if participant.kind == "protein" else {}
            if participant.kind == "complex":
                builder.add_complex(entities[participant])
        else:
            entities[participant] = Entity(compounds=frozenset([participant.id]))
            if participant.kind in ("complex", "proteinfamily"):
                notes.count_event(
                    "complexes and families of unknown members were passed through", participant.name
                )
    for source, target, effect, mechanism in relations:
        sign = infer_type_sign(effect)
        if not (sign or effect in _UNSIGNED):
            notes.count_warning("effects that name no known sign were given weight 0", effect)
        if effect != "form complex":
            attributes = ArcAttributes.from_sign(sign, [effect, mechanism])
            builder.add_relation(entities[source], entities[target], add_transcription_subtypes(attributes))
    genes = builder.merge_entities(entities.values()).genes
    return builder.build_pathway(
        genes, pathway_id=pathway_id, title=title, sources=(SIGNOR,), symbols=symbols
    )


def strip_isoform_suffix(accession: str) -> str:
    """Remove the isoform or cleaved-chain suffix from a UniProt `accession`."""
    return re.sub(r"(?<=^[A-Z]\d\w{3}\d)[-_](\d+|PRO.*)$", "", accession)
