"""Conversion of graphs to the genes of the study's species, with the downloads that this needs."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import NON_GENE_PREFIX, USER_GRAPHS, Citation, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import HCOP
from pathsource.graphs.databases.id_resolution import (
    Catalogue,
    fetch_catalogues,
    read_catalogues,
    resolve_gene_ids,
)
from pathsource.graphs.databases.translation import index_orthologs, translate_pathway
from pathsource.graphs.options import SourceOptions, is_disabled
from pathsource.identifiers.orthologs import Orthologs, fetch_orthologs, parse_orthologs, read_orthologs
from pathsource.identifiers.species import BY_KEGG_CODE, HUMAN, Species, find_species
from pathsource.io.derived_cache import load_or_compute
from pathsource.io.tables.reader import read_table_source

_MAX_SAMPLED_NODES = 2000


class GraphSource(NamedTuple):
    """Graphs that are parsed on demand."""

    key: tuple[object, ...]  # determines the result of `read`
    read: Callable[[NoteCollector], list[Pathway]]


@dataclass
class GeneResolver:
    """The gene catalogues and orthologs that `options` select. Each is fetched at its first use."""

    options: SourceOptions
    is_for_networks: bool = False  # these do not require --gene-names to be a catalogue, or to match

    def __post_init__(self) -> None:
        if self.species == HUMAN and self.has_own_orthologs:
            raise UsageError(
                "--orthologs translates human genes to another species, and this study is human. Omit it.",
                GraphCause.CONFLICTING_SOURCES,
                flags=["--orthologs", "--species"],
            )

    @cached_property
    def species(self) -> Species | None:
        options = self.options
        return find_species(options.species) if options.species else BY_KEGG_CODE.get(options.organism or "")

    @property
    def has_own_orthologs(self) -> bool:
        return self.options.orthologs is not None and not is_disabled(self.options.orthologs)

    @property
    def can_translate(self) -> bool:
        """Whether human graphs can be translated to the study's species."""
        is_default = self.options.orthologs is None
        return self.has_own_orthologs or bool(is_default and self.species and self.species.hcop_name)

    @cached_property
    def catalogues(self) -> list[Catalogue]:
        """The catalogues of the study's species: those of --gene-names, else the downloads."""
        if self.options.gene_names and (
            catalogues := read_catalogues(self.options.gene_names, self.is_for_networks)
        ):
            return catalogues
        return fetch_catalogues(self.species, self.options.refresh) if self.species else []

    @cached_property
    def _human_catalogues(self) -> list[Catalogue]:
        is_offline = not self.species or self.options.gene_names
        return [] if is_offline else fetch_catalogues(HUMAN, self.options.refresh)

    @cached_property
    def _orthologs(self) -> tuple[Callable[[], Orthologs], Citation]:
        """The loader of the orthologs, and their citation."""
        source = self.options.orthologs
        if source is None:
            assert self.species
            download = fetch_orthologs(self.species, self.options.refresh, self.is_for_networks)
            release = f"fetched on {download.date}"
            return download.load, HCOP._replace(release=release, checksum=download.checksum)
        if isinstance(source, Path):
            data = source.read_bytes()
            orthologs = read_orthologs(data, str(source))
            checksum = hashlib.sha256(data).hexdigest()
        else:
            table = read_table_source(source, "--orthologs")
            orthologs = parse_orthologs(table)
            checksum = table.checksum
        citation = HCOP if orthologs.is_hcop else Citation("Own orthologs", role="orthologs")
        return lambda: orthologs, citation._replace(checksum=checksum)

    def load_graphs(self, source: GraphSource, must_translate: bool) -> list[Pathway]:
        """Return the result of `convert_graphs` for `source`, from the cache if possible."""
        citations = [catalogue.source for catalogue in self.catalogues]
        if must_translate:
            citations += [self._orthologs[1], *(catalogue.source for catalogue in self._human_catalogues)]
        return load_or_compute(
            ("graphs", source.key, citations, self.is_for_networks, self.species),
            lambda notes: self.convert_graphs(source.read(notes), must_translate, notes),
        )

    def convert_graphs(
        self, pathways: list[Pathway], must_translate: bool, notes: NoteCollector
    ) -> list[Pathway]:
        """Put the genes of `pathways` under the study's NCBI Gene IDs, as far as the catalogues allow."""
        if not must_translate:
            return resolve_gene_ids(pathways, self.catalogues, None if self.is_for_networks else notes)
        pathways = self._translate_graphs(resolve_gene_ids(pathways, self._human_catalogues), notes)
        return resolve_gene_ids(pathways, self.catalogues)

    def needs_translation(self, pathways: Sequence[Pathway]) -> bool:
        """Return whether more nodes of the user's `pathways` are named as human genes than as the study's.

        Orthologs are fetched only if the study's species lacks most of the names.
        """
        if not self.can_translate or all(map(self._is_of_study_species, pathways)):
            return False
        nodes = sorted({(gene, graph.symbols.get(gene, gene)) for graph in pathways for gene in graph.genes})
        nodes = nodes[:: 1 + len(nodes) // _MAX_SAMPLED_NODES]
        names = {name for node in nodes for name in node}

        def count_nodes(known_names: set[str]) -> int:
            return sum(not known_names.isdisjoint(node) for node in nodes)

        own_names = {name for item in self.catalogues for name in item.load().find_genes(names, False)}
        if not self.has_own_orthologs and 2 * count_nodes(own_names) >= len(nodes):
            return False
        index = index_orthologs(self._orthologs[0](), pathways, self._human_catalogues)
        human_names = names & index.keys()
        human_names.update(*(item.load().find_genes(names, False) for item in self._human_catalogues))
        if not self.catalogues:
            own_names = {name for genes in index.values() for pair in genes.items() for name in pair}
        return count_nodes(human_names) > count_nodes(own_names)

    def _is_of_study_species(self, pathway: Pathway) -> bool:
        """Return whether `pathway` declares the study's species, or has been translated."""
        names = (self.species.kegg_code, self.species.latin.replace("_", " ")) if self.species else ()
        return pathway.organism in names or any(source.role == "orthologs" for source in pathway.sources)

    def _translate_graphs(self, pathways: list[Pathway], notes: NoteCollector) -> list[Pathway]:
        load_orthologs, citation = self._orthologs
        index = index_orthologs(load_orthologs(), pathways, self._human_catalogues)
        translated = [
            replace(
                translate_pathway(pathway, index), sources=(*(pathway.sources or [USER_GRAPHS]), citation)
            )
            for pathway in pathways
        ]
        human_genes, genes = (
            {gene for item in graphs for gene in item.genes} for graphs in (pathways, translated)
        )
        if not any(gene[0] != NON_GENE_PREFIX for gene in genes):
            raise InputError(
                "--orthologs has none of the graphs' human genes. Give HCOP's table, or two columns with "
                f"symbols or NCBI Gene IDs. The graphs have {format_name_list(sorted(human_genes))}.",
                GraphCause.ORTHOLOG_MISMATCH,
            )
        notes.add(f"{len(human_genes):,} nodes of human graphs were translated to {len(genes):,} orthologs.")
        for pathway in translated:
            notes.count_event(
                "pathways with no orthologs were left out", pathway.pathway_id, not pathway.genes
            )
        return [pathway for pathway in translated if pathway.genes]
