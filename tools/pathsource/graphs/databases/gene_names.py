"""Gene symbols and NCBI Gene IDs, from KEGG's replies or NCBI's gene_info."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import KGML_LABELS, Pathway
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_info import GeneRecord, parse_gene_records
from pathsource.io.archives import iter_members


@dataclass
class GeneNames:
    """Symbols and NCBI Gene IDs, keyed by KEGG gene ID without the organism prefix."""

    file: Path | None = None  # the user's file, which may be for another organism; None for KEGG's lists
    symbols: dict[str, str] = field(default_factory=dict)
    ncbi_ids: dict[str, str] = field(default_factory=dict)

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        """Add `rows` of KEGG's `list/ORG` or `conv/ncbi-geneid/ORG`, and ignore any others."""
        for cells in rows:
            if len(cells) >= 2 and ":" in cells[0]:
                self._add_kegg_entry(gene=cells[0].partition(":")[2], description=cells[:4][-1])

    def add_records(self, records: Iterable[GeneRecord]) -> None:
        """Add the symbol of each of `records` under its NCBI Gene ID and its locus tag."""
        for ncbi_id, symbol, locus_tag in records:
            self.symbols[ncbi_id] = symbol
            if locus_tag:
                self.symbols[locus_tag] = symbol
                self.ncbi_ids[locus_tag] = ncbi_id

    def _add_kegg_entry(self, gene: str, description: str) -> None:
        names, semicolon, _ = description.partition(";")
        symbol = names.partition(",")[0].strip()
        if description.startswith("ncbi-geneid:"):
            self.ncbi_ids[gene] = description.partition(":")[2]
        elif semicolon and len(symbol.split()) == 1:  # a description without symbols may contain a semicolon
            self.symbols[gene] = symbol


def read_gene_names(path: Path) -> GeneNames:
    """Read the gene names in the file, directory or zip at `path`."""
    names = GeneNames(path)
    for _, label, data in iter_members(path):
        records, other_rows = parse_gene_records(data, label)
        names.add(other_rows)
        names.add_records(records)
    if not (names.symbols or names.ncbi_ids):
        raise InputError(
            f"{path} names no gene. --gene-names takes KEGG's list/ORG reply or NCBI's gene_info, as "
            "downloaded: text, with tabs between its columns.",
            IdentifierCause.NO_GENE_NAMES,
            label=str(path),
        )
    return names


def annotate_pathways(pathways: Sequence[Pathway], names: GeneNames, notes: NoteCollector) -> list[Pathway]:
    """Return `pathways` with the symbols and NCBI Gene IDs that `names` has for their genes."""
    genes = set().union(*(pathway.genes for pathway in pathways))
    if names.file and genes.isdisjoint(names.symbols) and genes.isdisjoint(names.ncbi_ids):
        file_genes = names.symbols or names.ncbi_ids
        raise InputError(
            f"{names.file} names none of the pathways' genes. Give --gene-names a file of the same organism. "
            f"The file has {format_name_list(file_genes)}, and the pathways have "
            f"{format_name_list(sorted(genes))}.",
            IdentifierCause.GENE_NAMES_MISMATCH,
            labels=[str(names.file)],
        )
    notes.add(f"{len(genes & names.symbols.keys()):,} of {len(genes):,} genes have a symbol.")
    distinct_ncbi_ids = {gene: ncbi_id for gene, ncbi_id in names.ncbi_ids.items() if ncbi_id != gene}
    return [
        replace(
            pathway,
            symbols={gene: names.symbols[gene] for gene in pathway.genes if gene in names.symbols},
            ncbi_ids={gene: distinct_ncbi_ids[gene] for gene in pathway.genes if gene in distinct_ncbi_ids},
        )
        for pathway in pathways
    ]


def share_labels(pathways: Sequence[Pathway], notes: NoteCollector) -> list[Pathway]:
    """Give each gene the label that most of the maps in `pathways` give it, as its symbol."""
    counts = Counter(pair for pathway in pathways for pair in pathway.symbols.items())
    labels = dict(sorted(counts, key=lambda pair: (counts[pair], pair)))
    if not labels:
        notes.add("genes have no symbols; --gene-names adds them.")
        return list(pathways)
    return [
        replace(pathway, sources=(*pathway.sources, KGML_LABELS))
        for pathway in annotate_pathways(pathways, GeneNames(symbols=labels), notes)
    ]
