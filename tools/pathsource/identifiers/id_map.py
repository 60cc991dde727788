"""Selection of the ID maps that the options require, and their application to a matrix's genes."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Citation
from pathsource.core.study import UNMAPPED
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.citations import NCBI_GENE
from pathsource.identifiers.column_map import ColumnMap, read_column_map
from pathsource.identifiers.gene_ids import ENSEMBL_GENE, are_running_numbers, split_protein_group
from pathsource.identifiers.gene_info import (
    GeneInfo,
    build_gene_info,
    fetch_gene_info,
    parse_name_table,
)
from pathsource.identifiers.id_diagnosis import matches_majority, suggest_id_remedy
from pathsource.identifiers.species import BY_KEGG_CODE, Species, find_species
from pathsource.io.derived_cache import load_or_compute_from_value
from pathsource.io.tables.reader import Source, read_table_source

Names = Mapping[str, Sequence[str]]  # by gene: all its names, in order of precedence


class IdMapOptions(Protocol):
    """The options that select ID maps."""

    @property
    def id_map(self) -> Source | None: ...
    @property
    def species(self) -> str | None: ...
    @property
    def organism(self) -> str | None: ...
    @property
    def refresh(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class IdMap:
    """The result of applying one or two ID maps to the IDs of a matrix."""

    targets: dict[str, str]  # by matrix ID
    ambiguous: set[str]  # matrix IDs with several targets
    symbols: dict[str, str]  # by target
    aliases: dict[str, list[str]]  # by target: locus tags, Ensembl IDs, UniProt accessions, former symbols
    intermediate_targets: dict[str, str] = field(
        default_factory=dict
    )  # by matrix ID: targets of the first of two maps
    checksum: str = ""
    origin: str = ""  # a sentence that describes the download, if any
    citation: Citation | None = None  # of the download


class _MapSource(NamedTuple):
    label: str
    checksum: str
    read_map: Callable[[Names], GeneInfo | ColumnMap]
    origin: str = ""
    citation: Citation | None = None


def load_id_map(
    options: IdMapOptions,
    genes: Sequence[str],
    symbols: Mapping[str, str],
    aliases: Names,
    applied_checksum: str | None = None,
) -> IdMap | None:
    """Apply the maps that `options` select to `genes`.

    Return None if they select none, or if their checksum is `applied_checksum`, that of an earlier mapping.
    """
    species = _select_species(options, genes, bool(symbols or aliases))
    sources = _load_sources(options, species)
    checksum = "".join(source.checksum for source in sources)
    if len(sources) > 1:
        checksum = hashlib.sha256(checksum.encode()).hexdigest()
    if not sources or checksum == applied_checksum:
        return None
    origin = "".join(source.origin for source in sources)
    names = {gene: _collect_names(gene, symbols.get(gene), aliases.get(gene)) for gene in genes}
    # The user's map may start from NCBI Gene IDs, in which case gene_info is applied first.
    for source in sources:
        apply = partial(_apply_map, source, names)
        # Matrices of one annotation share their IDs, so the result of a downloaded map is cached.
        id_map = (
            load_or_compute_from_value(names, ("ID map", source.checksum), apply)
            if source.origin
            else apply()
        )
        if id_map.targets:
            for next_source in sources:
                if next_source is not source:
                    id_map = _chain_maps(id_map, next_source)
            return replace(id_map, checksum=checksum, origin=origin, citation=sources[-1].citation)
    raise _build_mismatch_error(sources[0], names, species if sources[-1].origin else None)


def record_mapping(id_map: IdMap, ids: Iterable[str], notes: NoteCollector) -> None:
    """Record the origin of `id_map`, how many of `ids` it maps, and the exclusion of the others."""
    if id_map.origin:
        notes.add(id_map.origin)
    if id_map.citation:
        notes.processing["id_map_source"] = id_map.citation.to_record()
    distinct_ids = set(ids)
    targets = [id_map.targets[gene] for gene in distinct_ids & id_map.targets.keys()]
    notes.add(
        f"The ID map turned {len(targets):,} of {format_count(len(distinct_ids), 'ID')} "
        f"into {format_count(len(set(targets)), 'gene')}."
    )
    unmapped = distinct_ids - id_map.targets.keys()
    notes.exclude("gene", unmapped & id_map.ambiguous, "the ID map gives several genes")
    notes.exclude("gene", unmapped - id_map.ambiguous, "not in the ID map", code=UNMAPPED)


def _build_mismatch_error(source: _MapSource, names: Names, species: Species | None) -> InputError:
    """Return the error for a `source` that has none of `names`. `species` is that of a downloaded map."""
    lookup = source.read_map(names)
    genes = sorted(names)
    if source.origin and species:
        problem = f"No gene ID is a known {species.name} gene. {suggest_id_remedy(genes, species)}"
    elif isinstance(lookup, GeneInfo):
        problem = f"{source.label} maps none of the gene IDs. Remove --id-map. {suggest_id_remedy(genes)}"
    else:
        problem = (
            f"{source.label} maps none of the gene IDs. Give --id-map a table that has them in its first "
            "column, or remove it."
        )
    return InputError(
        f"{problem} The data have IDs such as {format_name_list(genes[:4])}, and the map has "
        f"{format_name_list(lookup.examples[:4]) or 'none'}.",
        IdentifierCause.MAP_MISMATCH,
        label=source.label,
        map_examples=lookup.examples,
        matrix_examples=genes[:4],
    )


def _load_sources(options: IdMapOptions, species: Species | None) -> list[_MapSource]:
    """Load the user's map and then, unless that map is a catalogue, the gene_info of `species`."""
    sources = []
    if options.id_map is not None:
        table = read_table_source(options.id_map, "the ID map", parse_name_table)
        if gene_info := build_gene_info(table):
            return [_MapSource(table.label, table.checksum, lambda _: gene_info)]
        sources.append(_MapSource(table.label, table.checksum, partial(read_column_map, table)))
    if species:
        load, label, checksum, date = fetch_gene_info(species, refresh=options.refresh)
        origin = f"Gene names were taken from NCBI's gene_info for {species.name}, fetched on {date}."
        citation = NCBI_GENE._replace(release=date, checksum=checksum)
        sources.append(_MapSource(label, checksum, lambda _: load(), origin, citation))
    return sources


def _select_species(options: IdMapOptions, genes: Sequence[str], has_other_names: bool) -> Species | None:
    """Return the species whose gene_info is needed, if any.

    KEGG graphs have NCBI Gene IDs, symbols and locus tags, so `organism` applies only to Ensembl IDs.
    """
    if options.species:
        return find_species(options.species)
    needs_map = (
        options.id_map is None and not has_other_names and matches_majority(genes, re.compile(ENSEMBL_GENE))
    )
    return BY_KEGG_CODE.get(options.organism or "") if needs_map else None


def _collect_names(gene: str, symbol: str | None, aliases: Sequence[str] | None) -> Sequence[str]:
    """Return the distinct names of `gene`, in order of precedence."""
    if not (symbol or aliases or ";" in gene):
        return (gene,)
    names = (gene, *split_protein_group(gene), *(aliases or ()), *split_protein_group(symbol or gene))
    return tuple(dict.fromkeys(names))


def _apply_map(source: _MapSource, names: Names) -> IdMap:
    """Map the genes in `names`. A synonym is used only for a target that no current name maps to."""
    lookup = source.read_map(names)
    candidates = lookup.find_genes(set().union(*names.values()), use_synonyms=False)
    if isinstance(lookup, GeneInfo) and _are_probe_ids(names, candidates):
        names = {
            gene: gene_names[1:] if gene.isdecimal() else gene_names for gene, gene_names in names.items()
        }
    targets = _resolve_targets(names, candidates)
    used_targets = set(targets.values())

    unresolved = {gene: gene_names for gene, gene_names in names.items() if gene not in targets}
    candidates = lookup.find_genes(set().union(*unresolved.values()))
    synonym_targets = {
        gene: target
        for gene, target in _resolve_targets(unresolved, candidates).items()
        if target not in used_targets
    }
    used_targets.update(synonym_targets.values())
    ambiguous = {
        gene for gene in unresolved.keys() - synonym_targets.keys() if len(candidates.get(gene, ())) > 1
    }
    return IdMap(
        targets | synonym_targets,
        ambiguous,
        lookup.get_symbols(used_targets),
        lookup.get_aliases(used_targets),
    )


def _are_probe_ids(names: Names, candidates: Mapping[str, list[str]]) -> bool:
    """Return whether the numeric IDs are not NCBI's: they count rows, or conflict with other names."""
    if are_running_numbers([int(gene) for gene in names if gene.isdecimal() and len(gene) < 19]):
        return True
    other_names = {
        gene: gene_names[1:]
        for gene, gene_names in names.items()
        if gene_names[1:] and gene.isdecimal() and gene in candidates
    }
    agreements = [gene == target for gene, target in _resolve_targets(other_names, candidates).items()]
    return 2 * sum(agreements) < len(agreements)


def _resolve_targets(names: Names, candidates: Mapping[str, list[str]]) -> dict[str, str]:
    """Return, for each gene, the target of its first name that has exactly one candidate."""
    unique_targets = {name: targets[0] for name, targets in candidates.items() if len(targets) == 1}
    return {
        gene: unique_targets[name]
        for gene, gene_names in names.items()
        for name in reversed(gene_names)  # earlier names overwrite later ones
        if name in unique_targets
    }


def _chain_maps(first: IdMap, source: _MapSource) -> IdMap:
    """Apply `source` to the targets of `first`. If it maps fewer than half, keep the others unchanged."""
    intermediate_ids = sorted(set(first.targets.values()))
    second = _apply_map(
        source, {gene: _collect_names(gene, first.symbols.get(gene), None) for gene in intermediate_ids}
    )
    retained_ids = intermediate_ids if 2 * len(second.targets) < len(intermediate_ids) else []
    final_ids = {gene: gene for gene in retained_ids} | second.targets
    aliases = dict(second.aliases)
    for gene, target in final_ids.items():
        aliases[target] = sorted({*aliases.get(target, ()), *first.aliases.get(gene, ()), gene} - {target})
    first_symbols = {final_ids[gene]: symbol for gene, symbol in first.symbols.items() if gene in final_ids}
    return IdMap(
        {gene: final_ids[target] for gene, target in first.targets.items() if target in final_ids},
        first.ambiguous,
        first_symbols | second.symbols,
        {gene: names for gene, names in aliases.items() if names},
        intermediate_targets=first.targets,
    )
