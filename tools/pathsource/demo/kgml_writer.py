"""Conversion of the demo's pathway diagrams to KGML and to signed arcs."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from xml.etree import ElementTree

from pathsource.demo.synthetic_pathways import ORGANISM, RELATIONS, PathwayDiagram, Relation

_MARGIN = 60
_COLUMN_WIDTH = 90
_ROW_HEIGHT = 45
_BOX_WIDTH = 46
_BOX_HEIGHT = 17


def parse_symbols(text: str) -> list[str]:
    """Return the gene symbols in `text`, which is one box or a diagram's `columns`."""
    return re.findall(r"[A-Z]+\d", text)


def iter_signed_arcs(diagram: PathwayDiagram) -> Iterator[tuple[str, str, int]]:
    """Yield (source, target, sign) for each relation and each pair of consecutive enzymes."""
    for source, relation, target in _parse_relations(diagram):
        for pair in product(parse_symbols(source), parse_symbols(target)):
            yield *pair, relation.sign
    for producer, _, consumer in _find_enzyme_links(diagram):
        yield producer, consumer, 1


def serialise_kgml(diagram: PathwayDiagram, gene_ids: Mapping[str, str]) -> bytes:
    """Return the KGML document of `diagram`. `gene_ids` maps symbols to IDs."""
    root = ElementTree.Element(
        "pathway", name=f"path:{diagram.pathway_id}", org=ORGANISM, number=diagram.number, title=diagram.title
    )
    ids: dict[str, str] = {}
    names: dict[str, str] = {}

    def add_entry(box: str, kind: str, name: str, x: int, y: int) -> ElementTree.Element:
        ids[box] = str(len(ids) + 1)
        names[box] = name
        entry = ElementTree.SubElement(root, "entry", id=ids[box], name=name, type=kind)
        shape = "circle" if kind == "compound" else "rectangle"
        geometry = {"x": str(x), "y": str(y), "width": str(_BOX_WIDTH), "height": str(_BOX_HEIGHT)}
        ElementTree.SubElement(entry, "graphics", geometry, name=box, type=shape)
        return entry

    for box, x, y in _iter_boxes(diagram):
        if box.islower():
            add_entry(box, "compound", f"cpd:{box}", x, y)
            continue
        parts = box.split("+")
        for index, part in enumerate(parts):
            name = " ".join(f"{ORGANISM}:{gene_ids[symbol]}" for symbol in parse_symbols(part))
            add_entry(part, "gene", name, x, y + _BOX_HEIGHT * index)
        if len(parts) > 1:
            group = add_entry(box, "group", "undefined", x, y)
            for part in parts:
                ElementTree.SubElement(group, "component", id=ids[part])
    for source, relation, target in _parse_relations(diagram):
        element = ElementTree.SubElement(
            root, "relation", entry1=ids[source], entry2=ids[target], type=relation.type
        )
        ElementTree.SubElement(element, "subtype", name=relation.subtype, value=relation.value)
    for substrate, enzyme, product_name in _iter_triples(diagram.reactions):
        reaction = ElementTree.SubElement(
            root, "reaction", id=ids[enzyme], name=f"rn:{enzyme}", type="irreversible"
        )
        ElementTree.SubElement(reaction, "substrate", id=ids[substrate], name=names[substrate])
        ElementTree.SubElement(reaction, "product", id=ids[product_name], name=names[product_name])
    for producer, compound, consumer in _find_enzyme_links(diagram):
        element = ElementTree.SubElement(
            root, "relation", entry1=ids[producer], entry2=ids[consumer], type="ECrel"
        )
        ElementTree.SubElement(element, "subtype", name="compound", value=ids[compound])
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _iter_boxes(diagram: PathwayDiagram) -> Iterator[tuple[str, int, int]]:
    """Yield (box, x, y) for each box, with the columns centred vertically."""
    columns = [column.split() for column in diagram.columns.split("/")]
    height = max(map(len, columns))
    for column_index, column in enumerate(columns):
        for row_index, box in enumerate(column):
            if box != ".":
                yield (
                    box,
                    _MARGIN + _COLUMN_WIDTH * column_index,
                    _MARGIN + _ROW_HEIGHT * (2 * row_index + height - len(column)) // 2,
                )


def _parse_relations(diagram: PathwayDiagram) -> list[tuple[str, Relation, str]]:
    return [(source, RELATIONS[arrow], target) for source, arrow, target in _iter_triples(diagram.chains)]


def _find_enzyme_links(diagram: PathwayDiagram) -> list[tuple[str, str, str]]:
    """Return (producer, compound, consumer) for each compound that links two enzymes."""
    pairs = product(_iter_triples(diagram.reactions), repeat=2)
    return [
        (producer, compound, consumer)
        for (_, producer, compound), (substrate, consumer, _) in pairs
        if compound == substrate
    ]


def _iter_triples(chains: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    """Yield the overlapping triples of each chain: `a x b y c` gives (a, x, b) and (b, y, c)."""
    for tokens in map(str.split, chains):
        yield from zip(tokens[:-1:2], tokens[1::2], tokens[2::2], strict=True)
