"""Resolution of graph nodes with mixed IDs, or only labels, to NCBI Gene IDs."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from pathsource.core.assembly import rename_genes
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import KGML_LABELS, USER_GRAPHS, Citation, Pathway
from pathsource.graphs.citations import HGNC
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.citations import NCBI_GENE
from pathsource.identifiers.gene_info import (
    GeneInfo,
    build_gene_info,
    build_gene_info_from_pairs,
    fetch_gene_info,
    fetch_hgnc_set,
    is_gene_info,
    is_hgnc_set,
    read_gene_info,
)
from pathsource.identifiers.species import Species
from pathsource.io.archives import iter_members
from pathsource.io.tables.reader import parse_table, unpack_bytes

type Node = tuple[str, str]  # ID and label


class Catalogue(NamedTuple):
    """A gene catalogue, which is parsed on demand, and its provenance."""

    load: Callable[[], GeneInfo]
    label: str
    source: Citation  # with the checksum, so it is a cache key


def fetch_catalogues(species: Species, refresh: bool) -> list[Catalogue]:
    """Download the gene_info of `species` and, for human, HGNC's set, which adds UniProt accessions."""
    downloads = [(NCBI_GENE, fetch_gene_info(species, "--gene-names", refresh))]
    if species.name == "human" and (hgnc_set := fetch_hgnc_set(refresh)):
        downloads.append((HGNC, hgnc_set))
    return [
        Catalogue(load, label, source._replace(release=f"fetched on {date}", checksum=checksum))
        for source, (load, label, checksum, date) in downloads
    ]


def read_catalogues(path: Path, only_databases: bool = False) -> list[Catalogue]:
    """Read the catalogues in the file, directory or zip at `path`; optionally only NCBI's and HGNC's."""
    return [
        _parse_catalogue(data, label)
        for _, label, data in iter_members(path)
        if not only_databases or is_gene_info(data, 6) or is_hgnc_set(data)
    ]


def resolve_gene_ids(
    pathways: Sequence[Pathway], catalogues: Sequence[Catalogue], notes: NoteCollector | None = None
) -> list[Pathway]:
    """Return `pathways` with one node, under its NCBI Gene ID and symbol, for each gene in `catalogues`.

    Earlier catalogues take precedence. Unresolved nodes are unchanged. With `notes`, the count of resolved
    nodes is recorded, and at least one is required.
    """
    if not catalogues:
        return list(pathways)
    nodes = {node for pathway in pathways for node in _list_nodes(pathway)}
    gene_by_node = _resolve_nodes(nodes, catalogues)
    symbols: dict[str, str] = {}
    for catalogue in reversed(catalogues):
        symbols |= catalogue.load().get_symbols(gene_by_node.values())
    if notes:
        if not gene_by_node:
            labels = [catalogue.label for catalogue in catalogues]
            raise InputError(
                f"{format_name_list(labels)} names none of the pathways' genes. Give --gene-names a file of "
                f"the same species. The pathways have {format_name_list(sorted(dict(nodes)))}.",
                IdentifierCause.GENE_NAMES_MISMATCH,
                labels=labels,
            )
        notes.add(f"{len(gene_by_node):,} of the pathways' {len(nodes):,} IDs and labels name a gene.")

    catalogue_sources = [catalogue.source for catalogue in catalogues]
    resolved_pathways = []
    for pathway in pathways:
        renaming = {
            node_id: (gene, symbols.get(gene, ""))
            for node_id, label in _list_nodes(pathway)
            if (gene := gene_by_node.get((node_id, label)))
        }
        own_sources = [source for source in pathway.sources if source != KGML_LABELS]
        sources = (*(own_sources or [USER_GRAPHS]), *catalogue_sources)
        resolved_pathways.append(replace(rename_genes(pathway, renaming), renaming={}, sources=sources))
    return resolved_pathways


def _list_nodes(pathway: Pathway) -> list[Node]:
    return [(gene, pathway.symbols.get(gene, gene)) for gene in pathway.genes]


def _resolve_nodes(nodes: set[Node], catalogues: Sequence[Catalogue]) -> dict[Node, str]:
    """Resolve each node by its ID, then its label, then the labels that its ID has in other `nodes`.

    Synonyms are never used: in diagrams, PKC and STAT are families, not the genes PRRT2 and SOAT1.
    """
    names = {name for node_id, label in nodes for name in (node_id, *_list_case_variants(label))}
    genes_by_name: dict[str, list[str]] = {}
    for catalogue in reversed(catalogues):
        genes_by_name |= catalogue.load().find_genes(names, use_synonyms=False)
    gene_by_node = {node: gene for node in nodes if (gene := _resolve_node(*node, genes_by_name))}
    genes_by_node_id: defaultdict[str, set[str]] = defaultdict(set)
    for (node_id, _), gene in gene_by_node.items():
        genes_by_node_id[node_id].add(gene)
    for node_id, label in nodes - gene_by_node.keys():
        if len(genes_by_node_id[node_id]) == 1:
            (gene_by_node[node_id, label],) = genes_by_node_id[node_id]
    return gene_by_node


def _resolve_node(node_id: str, label: str, genes_by_name: Mapping[str, list[str]]) -> str | None:
    """Return the gene of a node, if it is unique. `label` disambiguates a `node_id` with several genes."""
    genes = next((genes_by_name[name] for name in _list_case_variants(label) if name in genes_by_name), [])
    if id_genes := genes_by_name.get(node_id):
        genes = id_genes if len(id_genes) == 1 else [gene for gene in id_genes if gene in genes]
    return genes[0] if len(genes) == 1 else None


def _list_case_variants(label: str) -> list[str]:
    """Return the spellings of `label` to look up; none if it is numeric.

    Case is ignored only if `label` contains a digit: Casp8 is CASP8, but the viral tat is not TAT.
    """
    if label.isdecimal():
        return []
    return [label, label.upper(), label.capitalize()] if re.search("[0-9]", label) else [label]


def _parse_catalogue(data: bytes, label: str) -> Catalogue:
    checksum = hashlib.sha256(data).hexdigest()
    if is_gene_info(data) or is_hgnc_set(data):
        source = (HGNC if is_hgnc_set(data) else NCBI_GENE)._replace(checksum=checksum)
        return Catalogue(cache(partial(read_gene_info, data, label)), label, source)
    table = parse_table(unpack_bytes(data, label), label)
    genes = build_gene_info_from_pairs(table) if len(table.header) == 2 else build_gene_info(table)
    if genes is None:
        raise InputError(
            f"{label} names no gene. Give --gene-names NCBI's gene_info, HGNC's complete set, or two "
            "columns: the pathways' IDs and NCBI Gene IDs.",
            IdentifierCause.NO_GENE_NAMES,
            label=label,
        )
    return Catalogue(lambda: genes, label, Citation("Own gene names", checksum=checksum, role="gene_names"))
