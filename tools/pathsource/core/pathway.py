"""Pathways and networks: signed, directed graphs of genes, held as plain arrays."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Ints
from pathsource.core.errors import UntestableError
from pathsource.core.options import Edges

MAX_MEASURED = 5000
ORIGINS = ("relation", "complex", "compound", "reaction")
TRANSCRIPTIONAL = frozenset(["expression", "repression"])  # subtypes of arcs
ADDED_BY = ("pathway", "moralization", "triangulation")


class Citation(NamedTuple):
    """A database of graphs or gene names. Unknown fields are empty."""

    name: str
    release: str = ""
    checksum: str = ""  # SHA-256 of its file
    licence: str = ""
    citation: str = ""
    role: str = "pathways"  # or gene_names, orthologs, regulons or signalling

    def to_record(self) -> dict[str, str]:
        """Return the stored form, whose keys are part of the file format."""
        return {
            "name": self.name,
            "release": self.release,
            "checksum": self.checksum,
            "licence": self.licence,
            "citation": self.citation,
            "role": self.role,
        }


USER_GRAPHS = Citation("Own graphs")
KGML_LABELS = Citation("KGML labels", role="gene_names")


@dataclass(frozen=True, eq=False, kw_only=True)
class Triangulation:
    """The chordal, undirected graph that a pathway gives for one set of measured genes."""

    genes: tuple[str, ...]  # sorted as text; a subset of the pathway's
    edges: Ints  # (e, 2) indices into `genes`, the smaller first; rows sorted and distinct
    added_by: Ints  # (e,) indices into ADDED_BY
    preset: Edges  # which of the pathway's arcs were used


@dataclass(frozen=True, eq=False, kw_only=True)
class Pathway:
    """A graph of genes. An undirected edge is two opposite arcs."""

    pathway_id: str
    title: str
    genes: tuple[str, ...]  # sorted as text, distinct
    arcs: Ints  # (e, 2) source and target as indices into `genes`; rows sorted and distinct; may hold loops
    weights: Ints  # (e,) -1, 0 or 1; all 1 where the source has no signs
    origins: Ints  # (e,) indices into ORIGINS
    subtypes: tuple[str, ...]  # (e,) comma-separated; may be empty
    organism: str = ""
    source_checksum: str = ""  # of its own KGML file
    sources: tuple[Citation, ...] = ()  # that of the graph comes first
    symbols: Mapping[str, str] = field(default_factory=dict)  # by gene, where known
    ncbi_ids: Mapping[str, str] = field(default_factory=dict)  # by gene, where IDs are locus tags
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by gene; y grows downward
    renaming: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # ID and symbol, by former ID
    triangulation: Triangulation | None = None

    @property
    def has_mixed_ids(self) -> bool:
        """Whether its database cites genes by IDs of several kinds, which have not been resolved."""
        return len(self.sources) == 1 and self.sources[0].name in ("WikiPathways", "Reactome", "SIGNOR")

    @property
    def has_partial_symbols(self) -> bool:
        """Whether its symbols are KGML's labels, which omit too many genes for a matrix to match by them."""
        return KGML_LABELS in self.sources

    @property
    def is_transcriptional(self) -> Bools:
        """The (e,) mask of the arcs from a regulator to a gene whose expression it changes."""
        kinds = {text for text in set(self.subtypes) if not TRANSCRIPTIONAL.isdisjoint(text.split(","))}
        return np.fromiter(map(kinds.__contains__, self.subtypes), dtype=bool, count=len(self.subtypes))

    def mask_genes(self, genes: Container[str]) -> Bools:
        """Return the mask of the pathway's genes that are in `genes`."""
        return np.fromiter(map(genes.__contains__, self.genes), dtype=bool, count=len(self.genes))

    def select_arcs(self, preset: Edges) -> Bools:
        """Return the mask of the arcs that `preset` keeps: `direct` keeps only relations."""
        return self.origins == 0 if preset == "direct" else np.ones(len(self.arcs), dtype=bool)

    def build_adjacency(self, preset: Edges, keep: Bools) -> Bools:
        """Return the (k, k) adjacency matrix, source by target and without loops, of the genes in `keep`."""
        indices = np.flatnonzero(keep)
        gene_count = len(indices)
        if gene_count > MAX_MEASURED:
            raise UntestableError(f"too large: over {MAX_MEASURED:,} measured genes")
        matrix = np.zeros((gene_count, gene_count), dtype=bool)
        if len(self.arcs):
            positions = np.full(len(keep), -1)
            positions[indices] = np.arange(gene_count)
            sources, targets = positions[self.arcs.T]
            is_used = self.select_arcs(preset) & ((sources | targets) >= 0) & (sources != targets)
            matrix[sources[is_used], targets[is_used]] = True
        return matrix


def collect_citations(pathways: Iterable[Pathway]) -> list[Citation]:
    """Return the sources of `pathways`. One without a file gets the checksum of its graphs."""
    cited: defaultdict[Citation, list[Pathway]] = defaultdict(list)
    for pathway in pathways:
        for source in pathway.sources or [USER_GRAPHS]:
            cited[source].append(pathway)
    return [
        source._replace(checksum=source.checksum or compute_checksum(cited[source]))
        for source in sorted(cited, key=lambda source: (cited[source][0].sources[:1] != (source,), source))
    ]


def compute_checksum(pathways: Iterable[Pathway]) -> str:
    """Return the SHA-256 of the graphs' genes and signed arcs, whatever their order or file format."""
    digest = hashlib.sha256()
    for pathway in sorted(pathways, key=lambda pathway: pathway.pathway_id):
        digest.update(repr((pathway.pathway_id, pathway.genes)).encode())
        digest.update(
            np.column_stack([pathway.arcs, pathway.weights, pathway.origins]).astype("<i4").tobytes()
        )
    return digest.hexdigest()


def compute_checksums(pathways: Collection[Pathway]) -> dict[str, str]:
    """Return the checksums that a result records: of the graphs' structure, and of their arcs' subtypes."""
    subtypes = sorted((pathway.pathway_id, "\t".join(pathway.subtypes)) for pathway in pathways)
    return {
        "graphs": compute_checksum(pathways),
        "arc_subtypes": hashlib.sha256(repr(subtypes).encode()).hexdigest(),
    }


NON_GENE_PREFIX = "#"  # marks the ID of a node that is no gene, until the networks are aligned with a study


class Networks(NamedTuple):
    """Genome-wide signed graphs. A network that is switched off or could not be fetched is None.

    A node that is no gene, such as a complex or a family, has its name as its ID and its symbol.
    """

    regulons: Pathway | None = None  # arcs from transcription factors to their targets
    signalling: Pathway | None = None  # arcs between proteins
    cautions: tuple[str, ...] = ()  # on default networks that are missing, and how to supply them
    non_genes: frozenset[str] = frozenset()  # the IDs of complexes, families and small molecules
