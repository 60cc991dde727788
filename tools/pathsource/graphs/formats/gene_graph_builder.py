"""Conversion of diagrams of genes and compounds to gene graphs, shared by KGML, GPML and SIGNOR."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pathsource.core.assembly import ArcAttributes, assemble_pathway, check_pathway_size, factorize
from pathsource.core.pathway import ORIGINS, Pathway

_COMPLEX, _COMPOUND, _REACTION = (ArcAttributes(origin=ORIGINS.index(name)) for name in ORIGINS[1:])


# Source genes, target genes, and the attributes of the arc from every source to every target.
type _ArcBlock = tuple[frozenset[str], frozenset[str], ArcAttributes]


class Entity(NamedTuple):
    """The genes and compounds that a diagram node or a group of nodes represents."""

    genes: frozenset[str] = frozenset()
    compounds: frozenset[str] = frozenset()


class GeneGraphBuilder:
    """A builder that expands relations, complexes and reactions between entities into arcs between genes."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._blocks: list[_ArcBlock] = []
        self._steps: dict[ArcAttributes, list[tuple[Entity, Entity]]] = {_COMPOUND: [], _REACTION: []}
        self._operation_count = 0

    def add_relation(self, source: Entity, target: Entity, attributes: ArcAttributes) -> None:
        self._add_block(source.genes, target.genes, attributes)
        if source.compounds or target.compounds:
            self._steps[_COMPOUND].append((source, target))

    def add_complex(self, entity: Entity) -> None:
        self._add_block(entity.genes, entity.genes, _COMPLEX)

    def add_reaction(self, substrates: Entity, enzymes: Entity, products: Entity) -> None:
        enzymes = Entity(genes=enzymes.genes)
        self._steps[_REACTION] += [(substrates, enzymes), (enzymes, products)]

    def merge_entities(self, entities: Iterable[Entity]) -> Entity:
        genes: set[str] = set()
        compounds: set[str] = set()
        for entity in entities:
            self._count_operations(len(entity.genes) + len(entity.compounds))
            genes |= entity.genes
            compounds |= entity.compounds
        return Entity(frozenset(genes), frozenset(compounds))

    def find_reachable(self, start: str, successors: Mapping[str, set[str]]) -> set[str]:
        """Return `start` and all keys that are reachable from it through `successors`."""
        reached = {start}
        pending = [start]
        while pending:
            if neighbours := successors.get(pending.pop()):
                self._count_operations(len(neighbours))
                pending += neighbours - reached
                reached |= neighbours
        return reached

    def build_pathway(self, all_genes: Iterable[str], **fields: Any) -> Pathway:
        """Build the pathway, passing `fields` to it. Only self-loops of relations are kept."""
        self._add_compound_arcs(self._steps[_COMPOUND], _COMPOUND)
        if self._steps[_REACTION]:
            self._add_compound_arcs(self._steps[_COMPOUND] + self._steps[_REACTION], _REACTION)
        genes = sorted(set(all_genes))
        gene_index = {gene: index for index, gene in enumerate(genes)}
        keys: list[int] = []
        for sources, targets, _ in self._blocks:
            target_indices = [gene_index[gene] for gene in targets]
            row_offsets = [gene_index[gene] * len(genes) for gene in sources]
            keys += [offset + target_index for offset in row_offsets for target_index in target_indices]
        arcs = np.column_stack(np.divmod(np.array(keys, dtype=np.int64), len(genes)))
        codes, distinct_attributes = factorize(attributes for _, _, attributes in self._blocks)
        codes = np.repeat(codes, [len(sources) * len(targets) for sources, targets, _ in self._blocks])
        keep = (arcs[:, 0] != arcs[:, 1]) | np.array(
            [attributes.origin == 0 for attributes in distinct_attributes], dtype=bool
        )[codes]
        return assemble_pathway(self.label, genes, arcs[keep], codes[keep], distinct_attributes, **fields)

    def _add_compound_arcs(self, steps: list[tuple[Entity, Entity]], attributes: ArcAttributes) -> None:
        """Add an arc between each two genes that `steps` connect through one or more compounds."""
        producers: defaultdict[str, list[Entity]] = defaultdict(list)
        consumers: defaultdict[str, list[Entity]] = defaultdict(list)
        successors: defaultdict[str, set[str]] = defaultdict(set)
        for source, target in steps:
            self._count_operations((len(source.compounds) + 1) * (len(target.compounds) + 1))
            for compound in target.compounds:
                producers[compound].append(source)
            for compound in source.compounds:
                consumers[compound].append(target)
                successors[compound] |= target.compounds
        for compound, entities in producers.items():
            if sources := self.merge_entities(entities).genes:
                reached = self.find_reachable(compound, successors)
                targets = self.merge_entities(
                    entity for product in reached for entity in consumers[product]
                ).genes
                self._add_block(sources, targets, attributes)

    def _add_block(self, sources: frozenset[str], targets: frozenset[str], attributes: ArcAttributes) -> None:
        if sources and targets:
            self._count_operations(len(sources) * len(targets))
            self._blocks.append((sources, targets, attributes))

    def _count_operations(self, operation_count: int) -> None:
        """Add `operation_count` to the total checked against the arc limit, which bounds the running time."""
        self._operation_count += operation_count
        check_pathway_size(self.label, arcs=self._operation_count)
