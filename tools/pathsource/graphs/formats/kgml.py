"""Conversion of one KGML file to a pathway, by the rules in docs/pathways.md."""

import hashlib
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from pathsource.core.assembly import ArcAttributes
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import USER_GRAPHS, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import KEGG
from pathsource.graphs.formats.attributed_graph import parse_position
from pathsource.graphs.formats.gene_graph_builder import Entity, GeneGraphBuilder
from pathsource.io.xml import Element, get_local_name, is_xml, parse_xml

_SIGNS = {"activation": 1, "expression": 1, "inhibition": -1, "repression": -1}
_LABEL = re.compile(r"[^\s,]+?(?=,|\.\.\.$|$)")  # the first name of an entry's first gene


class KgmlDocument(NamedTuple):
    """A parsed KGML file with its pathway ID and SHA-256 checksum."""

    pathway_id: str
    label: str
    root: Element
    checksum: str


def parse_kgml(data: bytes, label: str) -> KgmlDocument:
    """Parse `data`, and check that it is a KGML document with a pathway name."""
    if is_xml(data):
        root = parse_xml(data, label)
        if get_local_name(root) in ("graphml", "Pathway"):
            raise InputError(
                f"{label} is GraphML or GPML, not KGML. It needs no conversion: give it to --graphs.",
                GraphCause.GRAPH_AS_KGML,
                label=label,
            )
        if root.tag == "pathway" and (pathway_id := root.get("name", "").strip().removeprefix("path:")):
            return KgmlDocument(pathway_id, label, root, hashlib.sha256(data).hexdigest())
    raise InputError(
        f'{label} is not KGML, which is XML with a <pathway name="...">. Remove or replace it.',
        GraphCause.NOT_KGML,
        label=label,
    )


def from_kgml(kgml: KgmlDocument, notes: NoteCollector) -> Pathway:
    """Convert `kgml` to a gene graph that has the arcs of both edge presets, and its labels as symbols."""
    builder = GeneGraphBuilder(kgml.label)
    entries = _EntryIndex(kgml.root, builder)
    for relation in kgml.root.iterchildren("relation"):
        source = entries.get_entity(relation.get("entry1"))
        target = entries.get_entity(relation.get("entry2"))
        subtypes = tuple(subtype.get("name", "") for subtype in relation)
        builder.add_relation(source, target, _build_arc_attributes(subtypes))
        if not (any(source) and any(target)):
            notes.count_event("relations with no gene or compound at one end were left out", kgml.pathway_id)
    for reaction in kgml.root.iterchildren("reaction"):
        enzymes = entries.get_enzymes(reaction)
        substrates = _parse_compounds(reaction, "substrate")
        products = _parse_compounds(reaction, "product")
        builder.add_reaction(substrates, enzymes, products)
        if reaction.get("type") == "reversible":
            builder.add_reaction(products, enzymes, substrates)
    notes.count_warning(
        "references to entries that a file lacks were skipped", kgml.pathway_id, entries.missing_count
    )
    return builder.build_pathway(
        entries.genes,
        pathway_id=kgml.pathway_id,
        title=kgml.root.get("title", "").strip() or kgml.pathway_id,
        organism=kgml.root.get("org", ""),
        source_checksum=kgml.checksum,
        sources=(KEGG if _is_from_kegg(kgml.root) else USER_GRAPHS,),
        symbols=entries.labels,
        positions=entries.positions,
    )


class _EntryIndex:
    """The entries of a KGML file by ID. Groups are resolved to their members and added as complexes."""

    def __init__(self, root: Element, builder: GeneGraphBuilder) -> None:
        self.genes: set[str] = set()
        self.positions: dict[str, tuple[float, float]] = {}
        self.labels: dict[str, str] = {}
        self.missing_count = 0
        self._builder = builder
        self._entities: dict[str | None, Entity] = {}
        self._groups: dict[str, set[str]] = {}
        self._by_reaction: defaultdict[str, list[Entity]] = defaultdict(list)
        for element in root.iterchildren("entry"):
            self._add_entry(element)
        for group in self._groups:
            self._entities[group] = builder.merge_entities(
                map(self.get_entity, builder.find_reachable(group, self._groups))
            )
            builder.add_complex(self._entities[group])

    def get_entity(self, entry_id: str | None) -> Entity:
        entity = self._entities.get(entry_id)
        self.missing_count += entity is None
        return entity or Entity()

    def get_enzymes(self, reaction: Element) -> Entity:
        """Return the enzymes of `reaction`, matched by name in KGML 0.6 and by ID in later versions."""
        if (entry_id := reaction.get("id")) is not None:
            return self.get_entity(entry_id)
        names = reaction.get("name", "").split()
        return self._builder.merge_entities(entity for name in names for entity in self._by_reaction[name])

    def _add_entry(self, element: Element) -> None:
        entry_id = element.get("id")
        entry_type = element.get("type")
        if entry_id is None or entry_id in self._entities:
            problem = "an entry has no id" if entry_id is None else f"two entries have the id {entry_id!r}"
            raise InputError(
                f"{self._builder.label}: {problem}. Correct it, or get the file from KEGG again.",
                GraphCause.INVALID_ENTRY_ID,
                entry_id=entry_id,
            )
        entity = Entity()
        names = element.get("name", "").split()
        if entry_type == "gene":
            entity = Entity(genes=frozenset(name.split(":", 1)[-1] for name in names) - {"", "undefined"})
            for reaction in element.get("reaction", "").split():
                self._by_reaction[reaction].append(entity)
            self.genes |= entity.genes
            graphics = element.find("graphics")
            label = _LABEL.match("" if graphics is None else graphics.get("name", ""))
            if label and names and (gene := names[0].split(":", 1)[-1]) in entity.genes - {label[0]}:
                self.labels.setdefault(gene, label[0])
            if (unpositioned := entity.genes.difference(self.positions)) and (
                point := _parse_entry_position(element)
            ):
                self.positions.update(dict.fromkeys(unpositioned, point))
        elif entry_type == "compound":
            entity = Entity(compounds=frozenset(names))
        elif entry_type == "group":
            self._groups[entry_id] = {child.get("id", "") for child in element.iterchildren("component")}
        self._entities[entry_id] = entity


def _is_from_kegg(root: Element) -> bool:
    """Return whether the map links to KEGG's site. Other programs write KGML too."""
    return re.search(r"(kegg|genome(\.ad)?)\.jp", root.get("link", "") + root.get("image", "")) is not None


@cache
def _build_arc_attributes(subtypes: tuple[str, ...]) -> ArcAttributes:
    return ArcAttributes(
        frozenset(_SIGNS[name] for name in subtypes if name in _SIGNS), 0, frozenset(subtypes) - {""}
    )


def _parse_compounds(reaction: Element, tag: str) -> Entity:
    names = (name for child in reaction.iterchildren(tag) for name in child.get("name", "").split())
    return Entity(compounds=frozenset(names))


def _parse_entry_position(entry: Element) -> tuple[float, float] | None:
    """Return the centre of the first graphics element of `entry`, or the midpoint of its middle segment."""
    graphics = next(entry.iterchildren("graphics"), None)
    if graphics is None:
        return None
    coords = graphics.get("coords", "").split(",")
    if len(coords) < 4:
        return parse_position(graphics.get("x"), graphics.get("y"))
    offset = (len(coords) // 2 - 1) // 2 * 2
    start = parse_position(*coords[offset : offset + 2])
    end = parse_position(*coords[offset + 2 : offset + 4])
    return start and end and parse_position((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
