"""Resolution of GPML shapes to the genes and compounds that they represent."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from pathsource.graphs.formats.attributed_graph import parse_position
from pathsource.graphs.formats.gene_graph_builder import Entity, GeneGraphBuilder
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.io.tables.cells import normalise_header
from pathsource.io.xml import Element

_GENE_TYPES = ("geneproduct", "protein", "rna", "dna")
_GENE_DATABASES = re.compile("(entrezgene|ncbigene)|(ensembl.*|tair|sgd|flybase|wormbase)|(uniprot.*)")
# A gene symbol with Reactome's prefixes and suffixes: p-Y371-CBL, SREBF1-1(1-490), ACACA gene.
_REACTOME_LABEL = re.compile(
    r"(?:(?:.*(?:[a-z)]|GGC|GPI|[A-Z]\d+(?=-[A-Z]))|p-.*)-)?([A-Z]\S*?)(?:\(.*\)| [gG]ene| mRNA)?"
)

GeneReference = tuple[int, str]  # priority (1: NCBI, 2: another gene database, 3: UniProt) and ID

_EMPTY_ENTITY = Entity()
_normalise_name = cache(normalise_header)


class ShapeIndex:
    """The entities of a diagram by shape ID. Complexes are added to `builder` on construction."""

    def __init__(self, root: Element, builder: GeneGraphBuilder, is_reactome: bool) -> None:
        self.symbols: dict[str, str] = {}  # by gene, for every gene
        self.positions: dict[str, tuple[float, float]] = {}
        self.node_types: dict[str, str] = {}  # by shape
        self._builder = builder
        self._is_reactome = is_reactome
        self._entities: dict[str, Entity] = {}
        self._parts: defaultdict[str, set[str]] = defaultdict(set)
        self._resolved: dict[str, Entity] = {}
        self._add_nodes(list(root.iter("{*}DataNode")))
        for state in root.iter("{*}State"):
            parent = next(state.iterancestors("{*}DataNode"), None)
            target = state.get("GraphRef", "") if parent is None else parent.get("GraphId", "")
            self._parts[state.get("GraphId", "")].add(target)
        complexes = []
        for group in root.iter("{*}Group"):
            key = "group " + group.get("GroupId", "")
            self._parts[group.get("GraphId", "")].add(key)
            self._parts["group " + group.get("GroupRef", "")].add(key)
            if is_reactome:
                self._parts[get_property(group, "complex_id")].add(key)
            if group.get("Style", "") == "Complex":
                complexes.append(key)
        for empty_key in ("", "group "):
            self._parts.pop(empty_key, None)
        for key in complexes:
            builder.add_complex(self.get_entity(key))

    def get_entity(self, key: str) -> Entity:
        if key not in self._parts:
            return self._entities.get(key, _EMPTY_ENTITY)
        if key not in self._resolved:
            parts = self._builder.find_reachable(key, self._parts) & self._entities.keys()
            self._resolved[key] = self._builder.merge_entities(map(self._entities.__getitem__, parts))
        return self._resolved[key]

    def _add_nodes(self, nodes: list[Element]) -> None:
        labels = [" ".join(node.get("TextLabel", "").split()) for node in nodes]
        xrefs = list(map(_parse_xref, nodes))
        references = [_parse_gene_reference(*xref) for xref in xrefs]
        pairs = sorted(pair for pair in zip(references, labels, strict=True) if all(pair))
        best_by_label = {text: reference for reference, text in reversed(pairs)}
        for index, (node, text, node_reference) in enumerate(zip(nodes, labels, references, strict=True)):
            key = node.get("GraphId", "") or f"node {index}"
            node_type = self.node_types[key] = _normalise_name(node.get("Type", ""))
            group = "group " + node.get("GroupRef", "")
            self._parts[group].add(key)
            if alias := node.get("aliasRef"):
                self._parts[key].add("group " + alias)
            elif (
                node_type == "complex"
            ):  # Reactome lists the members elsewhere; else it is the caption of a group
                self._parts[key].add(xrefs[index][1] if self._is_reactome else group)
            elif node_type == "metabolite":
                name = text if self._is_reactome else xrefs[index][1] or text or key
                self._entities[key] = Entity(compounds=frozenset([name]))
            elif (node_type in _GENE_TYPES and text) or (node_reference and node_type != "pathway"):
                label_reference = best_by_label.get(
                    text, node_reference
                )  # one gene may be drawn twice, with IDs of two databases
                reference = (
                    node_reference
                    if node_reference and label_reference and node_reference[0] == label_reference[0]
                    else label_reference
                )
                self._add_gene(node, key, reference[1] if reference else canonicalise_id(text), text)

    def _add_gene(self, node: Element, key: str, gene: str, text: str) -> None:
        self._entities[key] = Entity(genes=frozenset([gene]))
        if self._is_reactome:  # Reactome lists complex members apart, so positions are not used
            symbol = match[1] if (match := _REACTOME_LABEL.fullmatch(text)) else text
            self.symbols[gene] = min(self.symbols.get(gene, symbol), symbol, key=len)
        elif gene not in self.symbols:
            self.symbols[gene] = text
            for graphics in node.iterchildren("{*}Graphics"):
                if point := parse_position(graphics.get("CenterX", ""), graphics.get("CenterY", "")):
                    self.positions[gene] = point


def get_property(element: Element, key: str) -> str:
    """Return the value of the `Attribute` child of `element` with this `key`, or an empty string."""
    matches = (attribute for attribute in element.iterchildren("{*}Attribute") if attribute.get("Key") == key)
    return next((attribute.get("Value", "") for attribute in matches), "")


def _parse_xref(node: Element) -> tuple[str, str]:
    """Return the database and the identifier in the `Xref` child of `node`."""
    for xref in node.iterchildren("{*}Xref"):
        return xref.get("Database", ""), xref.get("ID", "").strip()
    return "", ""


@lru_cache(maxsize=1 << 16)  # diagrams share most of their genes
def _parse_gene_reference(database: str, identifier: str) -> GeneReference | None:
    match = _GENE_DATABASES.fullmatch(_normalise_name(database))
    if not (match and match.lastindex and identifier):
        return None
    gene = canonicalise_id(" ".join(identifier.split()))
    return match.lastindex, re.sub(r"-\d+$", "", gene) if match[3] else gene  # drop the isoform suffix
