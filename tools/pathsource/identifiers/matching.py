"""Matching of graph genes to matrix rows, and merging of nodes that match the same rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from pathsource.core.arrays import group_rows
from pathsource.core.assembly import rename_genes
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list, log
from pathsource.core.pathway import Pathway
from pathsource.core.study import UNMAPPED, Exclusion
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_ids import canonicalise_id, split_protein_group
from pathsource.identifiers.id_diagnosis import suggest_id_remedy, suggest_mapped_id_remedy, take_even_sample

MIN_OVERLAP = 0.05  # fraction of the smaller gene set (matrix or graphs); lower overlaps occur by chance
MIN_SYMBOL_CONFLICTS = 5
_EXAMPLE_COUNT = 3

Names = Mapping[str, list[str]]  # by graph gene
Matches = Mapping[str, list[int]]  # matrix row indices, by graph gene


class MatrixGenes(Protocol):
    """The gene annotation of an expression matrix."""

    @property
    def label(self) -> str: ...
    @property
    def genes(self) -> Sequence[str]: ...
    @property
    def symbols(self) -> Mapping[str, str]: ...
    @property
    def aliases(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def left_out(self) -> Sequence[Exclusion]: ...
    @property
    def checksums(self) -> Mapping[str, str]: ...  # has `id_map` if a map was applied


class MatchedPathways(NamedTuple):
    """Pathways with duplicate nodes merged, and the matrix rows of their measured genes."""

    pathways: list[Pathway]
    matches: dict[str, list[int]]


def collect_graph_genes(pathways: Iterable[Pathway]) -> set[str]:
    """Return the union of the gene IDs of `pathways`."""
    return set().union(*(pathway.genes for pathway in pathways))


def match_pathways(expression: MatrixGenes, pathways: Sequence[Pathway]) -> MatchedPathways:
    """Match the genes of `pathways` to `expression`, and merge the nodes that match the same rows.

    Graphs with mixed IDs also take the matrix's NCBI IDs and symbols, because their labels are free text.
    """
    matches = match_genes(expression, pathways)
    mixed_genes = collect_graph_genes(pathway for pathway in pathways if pathway.has_mixed_ids)
    renaming = _choose_node_names(expression, pathways, matches, mixed_genes)
    new_ids = {gene: new_id for gene, (new_id, _) in renaming.items()}
    if merged_count := len(new_ids) - len(set(new_ids.values())):
        log.info(
            "%s IDs in the graphs name the same genes as others, and were merged with them.",
            f"{merged_count:,}",
        )
    has_only_ids = not expression.symbols and all(
        gene.isdecimal() or gene.startswith("ENS") for gene in matches
    )
    if has_only_ids and 10 * len(mixed_genes & matches.keys()) < 7 * len(mixed_genes):
        log.warning(
            "the drawings cite IDs of several databases, and only the matrix's kind can match. Add --species."
        )
    return MatchedPathways(
        [rename_genes(pathway, renaming) for pathway in pathways],
        {new_ids.get(gene, gene): rows for gene, rows in matches.items()},
    )


def match_genes(expression: MatrixGenes, pathways: Sequence[Pathway]) -> dict[str, list[int]]:
    """Return the matrix rows of each measured gene of `pathways`. IDs take precedence over symbols."""
    genes = collect_graph_genes(pathways)
    symbols = group_rows(
        {pair for pathway in pathways if not pathway.has_partial_symbols for pair in pathway.symbols.items()}
    )
    ncbi_ids = group_rows({pair for pathway in pathways for pair in pathway.ncbi_ids.items()})
    canonical_ids = {gene: canonicalise_id(gene) for gene in genes}
    graph_names = {*canonical_ids.values()}.union(*symbols.values(), *ncbi_ids.values())

    row_index = {gene: row for row, gene in enumerate(expression.genes)}
    row_aliases = (
        (name, row) for gene, row in row_index.items() for name in expression.aliases.get(gene, ())
    )
    row_symbols = ((expression.symbols.get(gene, gene), row) for gene, row in row_index.items())
    rows_by_primary_id = {gene: [row] for gene, row in row_index.items()}
    rows_by_id = _group_rows_by_name(row_aliases, graph_names) | rows_by_primary_id
    rows_by_symbol = _group_rows_by_name(row_symbols, graph_names) | rows_by_primary_id

    matches = {}
    for gene, canonical_id in canonical_ids.items():
        rows = (
            rows_by_id.get(canonical_id)
            or _get_unambiguous_rows(rows_by_id, ncbi_ids.get(gene, ()))
            or rows_by_symbol.get(canonical_id)
            or _get_unambiguous_rows(rows_by_symbol, symbols.get(gene, ()))
        )
        if rows:
            matches[gene] = rows
    _check_overlap(expression, genes, symbols, matches)
    _check_symbol_agreement(expression, symbols, matches)
    return matches


def _choose_node_names(
    expression: MatrixGenes, pathways: Sequence[Pathway], matches: Matches, mixed_genes: set[str]
) -> dict[str, tuple[str, str]]:
    """Return the new ID and symbol of each gene that shares its rows or is in `mixed_genes`."""
    labels = set().union(*(pathway.symbols.values() for pathway in pathways))
    renaming: dict[str, tuple[str, str]] = {}
    for genes in group_rows((str(rows), gene) for gene, rows in matches.items()).values():
        has_mixed_ids = not mixed_genes.isdisjoint(genes)
        if len(genes) == 1 and not has_mixed_ids:
            continue
        rows = matches[genes[0]]
        matrix_id = expression.genes[rows[0]]
        symbol = expression.symbols.get(matrix_id, matrix_id if matrix_id in labels else "")
        can_use_matrix_id = has_mixed_ids and matrix_id.isdecimal() and len(rows) == 1
        candidates = [*genes, matrix_id] if can_use_matrix_id else genes
        new_id = min(candidates, key=lambda gene: (not gene.isdecimal(), gene != matrix_id, gene))
        renaming |= dict.fromkeys(genes, (new_id, symbol))
    return renaming


def _group_rows_by_name(row_names: Iterable[tuple[str, int]], graph_names: set[str]) -> dict[str, list[int]]:
    """Group row indices by name, for the names in `graph_names`.

    A protein group is one measurement, so it is assigned only to its first member in `graph_names`.
    """
    rows_by_name: dict[str, list[int]] = {}
    for name, row in row_names:
        if name in graph_names:
            rows_by_name.setdefault(name, []).append(row)
        elif ";" in name:
            members = [member for member in split_protein_group(name) if member in graph_names]
            if members:
                rows_by_name.setdefault(members[0], []).append(row)
    return rows_by_name


def _get_unambiguous_rows(rows_by_name: Matches, names: Iterable[str]) -> list[int] | None:
    """Return the rows that `names` refer to, or None if they refer to none or to different rows."""
    candidates = [rows_by_name[name] for name in names if name in rows_by_name]
    return candidates[0] if candidates and candidates.count(candidates[0]) == len(candidates) else None


def _check_overlap(expression: MatrixGenes, genes: set[str], symbols: Names, matches: Matches) -> None:
    """Reject IDs of another type or species: they match few `genes`, or match only if case is ignored."""
    if 2 * len(matches) >= len(genes):  # the other genes cannot outnumber them
        return
    unmapped = {exclusion.name for exclusion in expression.left_out if exclusion.code == UNMAPPED}
    filtered = {exclusion.name for exclusion in expression.left_out if exclusion.kind == "gene"} - unmapped
    matrix_ids = (*expression.genes, *sorted(unmapped))
    uppercase_names = {name.upper() for name in (*matrix_ids, *expression.symbols.values())}
    overlap_count = len(matches)
    case_mismatch_count = 0
    for gene in genes - matches.keys():
        names = (gene, *symbols.get(gene, ()))
        if not filtered.isdisjoint(names):
            overlap_count += 1
        elif unmapped.isdisjoint(names) and not uppercase_names.isdisjoint(map(str.upper, names)):
            case_mismatch_count += 1
    min_overlap_count = MIN_OVERLAP * min(len(genes), len(matrix_ids))
    if matches and overlap_count >= max(case_mismatch_count, min_overlap_count):
        return

    if case_mismatch_count > overlap_count:
        cause = IdentifierCause.CASE_MISMATCH
        remedy = (
            f"{case_mismatch_count:,} more differ only in case, as symbols of another species do. "
            "Use pathways of the data's species, or give --id-map a map to the graphs' IDs."
        )
    else:
        cause = IdentifierCause.LOW_OVERLAP
        if "id_map" in expression.checksums:
            remedy = suggest_mapped_id_remedy(len(expression.genes), sorted(unmapped))
        else:
            remedy = suggest_id_remedy(matrix_ids)
        if not symbols:
            remedy += " To match by symbols, make KEGG's graphs with --gene-names."
    matrix_examples = list(take_even_sample(matrix_ids, _EXAMPLE_COUNT))
    graph_examples = [
        f"{gene} ({min(symbols[gene])})" if gene in symbols else gene
        for gene in take_even_sample(sorted(genes), _EXAMPLE_COUNT)
    ]
    raise InputError(
        f"{expression.label} matches {len(matches):,} of the graphs' {len(genes):,} genes. {remedy} "
        f"The data have {format_name_list(matrix_examples)}, and the graphs have "
        f"{format_name_list(graph_examples)}.",
        cause,
        match_count=len(matches),
        gene_count=len(genes),
        case_mismatch_count=case_mismatch_count,
        matrix_examples=matrix_examples,
        graph_examples=graph_examples,
    )


def _check_symbol_agreement(expression: MatrixGenes, symbols: Names, matches: Matches) -> None:
    """Reject numeric IDs that match by chance: the matrix's symbols conflict with the graphs' `symbols`."""
    pairs = [
        (gene, expression.symbols[matrix_id])
        for gene, rows in matches.items()
        if gene in symbols and (matrix_id := expression.genes[rows[0]]) in expression.symbols
    ]
    mismatches = sorted((gene, symbol) for gene, symbol in pairs if symbol not in symbols[gene])
    if not mismatches:
        return
    graph_symbols = set().union(*symbols.values())
    conflicts = [(gene, symbol) for gene, symbol in mismatches if symbol in graph_symbols]
    if len(conflicts) >= MIN_SYMBOL_CONFLICTS and len(conflicts) > len(pairs) - len(mismatches):
        gene, matrix_symbol = conflicts[0]
        graph_symbol = min(symbols[gene])
        raise InputError(
            f"{expression.label} and the graphs mean different genes by the same IDs. Remove its ID column, "
            "so that its symbols are used, or give --id-map a map to the graphs' IDs. "
            f"{gene!r} is {matrix_symbol!r} in the matrix and {graph_symbol!r} in the graphs.",
            IdentifierCause.SYMBOL_CONFLICT,
            gene=gene,
            matrix_symbol=matrix_symbol,
            graph_symbol=graph_symbol,
        )
