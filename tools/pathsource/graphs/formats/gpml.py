"""Conversion of a WikiPathways or Reactome diagram (GPML 2013a or 2021), by the rules in docs/pathways.md."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from pathsource.core.assembly import ArcAttributes
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Citation, Pathway
from pathsource.graphs.citations import REACTOME, WIKIPATHWAYS
from pathsource.graphs.formats.gene_graph_builder import Entity, GeneGraphBuilder
from pathsource.graphs.formats.gpml_shapes import ShapeIndex, get_property
from pathsource.io.tables.cells import normalise_header
from pathsource.io.xml import Element

_UNDIRECTED_ARROWHEADS = (
    "",
    "line",
    "undirected",
    "binding",
    "covalentbond",
    "gap",
    "branchingleft",
    "branchingright",
)
_TRANSCRIPTION = "transcriptiontranslation"
_SIGNS = {
    **dict.fromkeys(("arrow", "directed", "stimulation", "necessarystimulation"), 1),
    **dict.fromkeys(("catalysis", _TRANSCRIPTION), 1),
    **dict.fromkeys(("tbar", "inhibition"), -1),
}
_ATTRIBUTE_NAMES_2013A = {
    "elementId": ["GraphId", "GroupId"],
    "elementRef": ["GraphRef"],
    "type": ["Type", "Style"],
}
_ATTRIBUTE_NAMES_2013A |= {"title": ["Name"], "dataSource": ["Database"], "identifier": ["ID"]}
# Currency metabolites occur in most Reactome reactions, and would link every enzyme to every other.
_CURRENCY_METABOLITES = frozenset(
    [
        *("H2O", "H+", "O2", "CO2", "HCO3-", "NH3", "NH4+", "Na+", "K+", "Cl-", "Pi", "PPi", "ATP", "ADP"),
        *("GTP", "GDP", "UDP", "CMP", "NAD+", "NADH", "NADP+", "NADPH", "FAD", "FADH2", "CoA-SH", "AdoMet"),
        *("AdoHcy", "AMP"),
    ]
)


class _DirectedLine(NamedTuple):
    """One direction of a GPML interaction."""

    start: str
    end: str
    arrowhead: str  # at `end`, normalised like the keys of _SIGNS


Anchors = dict[
    str, list[_DirectedLine]
]  # by anchor ID: the directions of the interaction that has the anchor


def from_gpml(root: Element, default_id: str, label: str, notes: NoteCollector) -> Pathway:
    """Convert the GPML document `root` to a gene graph. Use `default_id` if it has no database ID."""
    if "/2021}" in str(root.tag):
        _add_2013a_attributes(root)
    pathway_id, sources = _identify_pathway(root, default_id)
    is_reactome = bool(get_property(root, "reactome_id"))
    builder = GeneGraphBuilder(label)
    shapes = ShapeIndex(root, builder, is_reactome)
    lines: list[_DirectedLine] = []
    anchors: Anchors = {}
    for interaction in root.iter("{*}Interaction", "{*}Line"):
        directions = _parse_directions(interaction)
        lines += directions
        for anchor in interaction.iter("{*}Anchor"):
            anchors[anchor.get("GraphId", "")] = directions
    anchors.pop("", None)
    if is_reactome:
        _add_reactions(builder, shapes, lines, anchors)
    else:
        dangling_count = _add_lines(builder, shapes, lines, anchors)
        notes.count_event(
            "lines with no gene or compound at one end were left out", pathway_id, dangling_count
        )
    return builder.build_pathway(
        shapes.symbols,
        pathway_id=pathway_id,
        title=" ".join(root.get("Name", "").split()) or pathway_id,
        organism=root.get("Organism", ""),
        sources=sources,
        symbols={gene: symbol for gene, symbol in shapes.symbols.items() if symbol},
        positions=shapes.positions,
    )


def _add_2013a_attributes(root: Element) -> None:
    """Copy each GPML 2021 attribute under `root` to its capitalised GPML 2013a name."""
    for element in root.iter():
        for name, value in element.items():
            for name_2013a in _ATTRIBUTE_NAMES_2013A.get(name, [name[:1].upper() + name[1:]]):
                element.set(name_2013a, value)


def _identify_pathway(root: Element, default_id: str) -> tuple[str, tuple[Citation, ...]]:
    """Return the pathway ID and its citations.

    A WikiPathways ID is in the Version attribute, or in a file stem such as Hs_Apoptosis_WP254_140000.
    """
    id_match = re.match(r"(WP\d+)", root.get("Version", "")) or re.search(r"_(WP\d+)(_\d+)?$", default_id)
    if id_match:
        return id_match[1], (WIKIPATHWAYS,)
    if number := get_property(root, "reactome_id").removeprefix("R-HSA-"):
        comments = (comment.text or "" for comment in root.iterchildren("{*}Comment"))
        matches = (re.match(r"Reactome version: (\d+)", text) for text in comments)
        release = next((match[1] for match in matches if match), "")
        return f"R-HSA-{number}", (REACTOME._replace(release=release),)
    return default_id, ()


def _add_lines(
    builder: GeneGraphBuilder, shapes: ShapeIndex, lines: list[_DirectedLine], anchors: Anchors
) -> int:
    """Add `lines` between shapes or anchors to `builder`. Return the number with an unresolved endpoint."""
    anchor_starts = {
        anchor: {line.start for line in parent_lines} for anchor, parent_lines in anchors.items()
    }
    anchor_ends = {anchor: {line.end for line in parent_lines} for anchor, parent_lines in anchors.items()}

    def resolve_endpoint(key: str, successors: dict[str, set[str]]) -> Entity:
        if key not in anchors:
            return shapes.get_entity(key)
        return builder.merge_entities(map(shapes.get_entity, builder.find_reachable(key, successors)))

    dangling_count = 0
    for line in lines:
        if line.arrowhead in _UNDIRECTED_ARROWHEADS and line.start in anchors:
            continue  # an undirected branch is only an input of the line that it joins
        source = resolve_endpoint(line.start, anchor_starts)
        target = resolve_endpoint(line.end, anchor_ends)
        dangling_count += not (any(source) and any(target))
        sign = _SIGNS.get(line.arrowhead, 0)
        is_transcriptional = line.arrowhead == _TRANSCRIPTION or shapes.node_types.get(line.end) == "rna"
        if parent_lines := anchors.get(line.end):
            for regulated in parent_lines if sign > 0 and source.genes else ():
                substrates = Entity(compounds=resolve_endpoint(regulated.start, anchor_starts).compounds)
                builder.add_reaction(substrates, source, resolve_endpoint(regulated.end, anchor_ends))
            sign *= _SIGNS.get(parent_lines[0].arrowhead, 1)
            is_transcriptional |= parent_lines[0].arrowhead == _TRANSCRIPTION
            target = Entity(genes=target.genes)
        is_same_gene = is_transcriptional and source.genes == target.genes
        if source.genes or target.genes:  # a conversion joins genes only through its enzymes
            attributes = _build_arc_attributes(line.arrowhead, sign, is_transcriptional and not is_same_gene)
            builder.add_relation(source, target, attributes)
    return dangling_count


def _add_reactions(
    builder: GeneGraphBuilder, shapes: ShapeIndex, lines: list[_DirectedLine], anchors: Anchors
) -> None:
    """Add Reactome's reactions: lines whose anchors connect the inputs, outputs and regulators."""
    incoming: defaultdict[int, list[_DirectedLine]] = defaultdict(list)
    outputs: defaultdict[int, list[Entity]] = defaultdict(list)
    for line in lines:
        if line.end in anchors:
            incoming[id(anchors[line.end])].append(line)
        elif line.start in anchors and line.arrowhead not in _UNDIRECTED_ARROWHEADS:
            outputs[id(anchors[line.start])].append(shapes.get_entity(line.end))
    for reaction, members in incoming.items():
        output = builder.merge_entities(outputs[reaction])
        inputs = [line.start for line in members if line.arrowhead in _UNDIRECTED_ARROWHEADS]
        substrates = builder.merge_entities(map(shapes.get_entity, inputs)).compounds - _CURRENCY_METABOLITES
        is_transcription = any(shapes.node_types.get(key) == "geneproduct" for key in inputs)
        for line in members:
            genes = shapes.get_entity(line.start).genes
            sign = _SIGNS.get(line.arrowhead, 0)
            regulators = Entity(genes=genes - output.genes or genes)
            attributes = _build_arc_attributes(line.arrowhead or "conversion", sign, is_transcription)
            builder.add_relation(regulators, Entity(genes=output.genes - regulators.genes), attributes)
            if line.arrowhead == "catalysis":
                products = Entity(compounds=output.compounds - substrates - _CURRENCY_METABOLITES)
                builder.add_reaction(
                    Entity(compounds=substrates - output.compounds), Entity(genes=genes), products
                )


@cache
def _build_arc_attributes(arrowhead: str, sign: int, is_transcriptional: bool) -> ArcAttributes:
    subtype = {1: "expression", -1: "repression"}.get(sign * is_transcriptional, "")
    return ArcAttributes.from_sign(sign, [arrowhead, subtype])


def _parse_directions(interaction: Element) -> list[_DirectedLine]:
    """Return one line per directed arrowhead of `interaction`, or both directions if it has none."""
    points = list(interaction.iter("{*}Point"))
    if len(points) < 2:
        return [_DirectedLine("", "", "")]
    first_id = points[0].get("GraphRef", "")
    last_id = points[-1].get("GraphRef", "")
    forward = _DirectedLine(first_id, last_id, _normalise_arrowhead(points[-1].get("ArrowHead", "")))
    reverse = _DirectedLine(last_id, first_id, _normalise_arrowhead(points[0].get("ArrowHead", "")))
    if directed := [line for line in (forward, reverse) if line.arrowhead not in _UNDIRECTED_ARROWHEADS]:
        return directed
    arrowhead = max(forward.arrowhead, reverse.arrowhead)
    return [line._replace(arrowhead=arrowhead) for line in (forward, reverse)]


@cache
def _normalise_arrowhead(name: str) -> str:
    return normalise_header(name.removeprefix("mim-"))
