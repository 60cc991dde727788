"""Assembly of a `Pathway` from unordered, possibly repeated arcs. Every graph reader ends here."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from pathsource.core.arrays import Ints
from pathsource.core.errors import CoreCause, InputError
from pathsource.core.pathway import Pathway

MAX_GENES = 30_000  # in one pathway; KEGG's largest human map has about 1,600
MAX_ARCS = 5_000_000  # in one pathway, repeats included; that map has about 35,000 distinct ones

_CONTROL = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class ArcAttributes(NamedTuple):
    """The signs, origin and subtypes of an arc."""

    signs: frozenset[int] = frozenset()  # of 1 and -1; both in a conflict
    origin: int = 0  # index into ORIGINS
    subtypes: frozenset[str] = frozenset()

    @classmethod
    def from_sign(cls, sign: int, subtypes: Iterable[str], origin: int = 0) -> ArcAttributes:
        """Create the attributes of one arc, ignoring a `sign` of 0 and empty `subtypes`."""
        return cls(frozenset([sign]) - {0}, origin, frozenset(subtypes) - {""})


def assemble_pathway(
    label: str, genes: Sequence[str], arcs: Ints, codes: Ints, links: Sequence[ArcAttributes], **fields: Any
) -> Pathway:
    """Build a pathway with one arc for each distinct row of `arcs`, (e, 2) indices into the sorted `genes`.

    `codes`, shape (e,), index `links`. Repeated arcs pool their signs and subtypes, and keep the first of
    their origins in ORIGINS. `fields` are the remaining fields of `Pathway`.
    """
    check_pathway_size(label, len(genes), len(arcs))
    check_gene_ids(label, genes)
    keys = np.sort((arcs[:, 0].astype(np.int64) * len(genes) + arcs[:, 1]) * len(links) + codes)
    pairs, codes = np.divmod(keys[_find_run_starts(keys)], len(links))
    starts = _find_run_starts(pairs)
    pair_codes = codes[starts]
    if len(starts) < len(pairs):
        code_list = codes.tolist()
        pair_codes, groups = factorize(
            tuple(code_list[a:b]) for a, b in pairwise([*starts.tolist(), len(pairs)])
        )
        links = [_pool_attributes([links[code] for code in group]) for group in groups]
    subtypes = [",".join(sorted(link.subtypes)) for link in links]
    return Pathway(
        genes=tuple(genes),
        arcs=np.column_stack(np.divmod(pairs[starts], len(genes))),
        weights=np.array([sum(link.signs) for link in links], dtype=np.int64)[pair_codes],
        origins=np.array([link.origin for link in links], dtype=np.int64)[pair_codes],
        subtypes=tuple(take_values(subtypes, pair_codes)),
        **fields,
    )


def rename_genes(pathway: Pathway, names: Mapping[str, tuple[str, str]]) -> Pathway:
    """Apply `names`, a new ID and symbol by old ID. Genes that get the same ID become one node.

    An empty symbol keeps the old one.
    """
    old_symbols = pathway.symbols
    changes = {
        gene: new
        for gene in pathway.genes
        if (new := names.get(gene)) and (new[0] != gene or new[1] not in ("", old_symbols.get(gene)))
    }
    if not changes:
        return pathway
    ids = {gene: changes[gene][0] if gene in changes else gene for gene in reversed(pathway.genes)}
    fields: dict[str, Any] = {
        name: {new: mapping[old] for old, new in ids.items() if old in mapping}
        for name in ("symbols", "ncbi_ids", "positions")
        for mapping in [getattr(pathway, name)]
    }
    fields["symbols"] |= {gene: symbol for gene, symbol in changes.values() if symbol}
    pathway = replace(pathway, renaming=changes, **fields)
    if all(old == new for old, new in ids.items()):
        return pathway
    genes = sorted(set(ids.values()))
    index = {gene: position for position, gene in enumerate(genes)}
    arcs = np.array([index[ids[gene]] for gene in pathway.genes])[pathway.arcs]
    keep = (arcs[:, 0] != arcs[:, 1]) | (pathway.origins == 0)
    codes, attribute_tuples = factorize(
        zip(pathway.weights.tolist(), pathway.origins.tolist(), pathway.subtypes, strict=True)
    )
    graph = assemble_pathway(
        pathway.pathway_id,
        genes,
        arcs[keep],
        codes[keep],
        list(starmap(_parse_arc_attributes, attribute_tuples)),
        pathway_id="",
        title="",
    )
    parts = {name: getattr(graph, name) for name in ("genes", "arcs", "weights", "origins", "subtypes")}
    return replace(pathway, triangulation=None, **parts)


def factorize[Value: Hashable](values: Iterable[Value]) -> tuple[Ints, list[Value]]:
    """Return an integer code for each of `values`, and the distinct values in order of appearance."""
    codes: defaultdict[Value, int] = defaultdict(count().__next__)
    return np.fromiter(map(codes.__getitem__, values), np.int64), list(codes)


def take_values(values: Sequence[Any], codes: Ints) -> list[Any]:
    """Return the value of each code: the inverse of `factorize`."""
    return list(map(values.__getitem__, codes.tolist()))


def check_gene_ids(label: str, genes: Sequence[str]) -> None:
    """Raise InputError if one of the sorted `genes` is empty or holds a control character."""
    if "" in genes[:1] or _CONTROL.search("".join(genes)):
        raise InputError(
            f"{label}: a gene ID is empty or holds a control character. Correct or remove it.",
            CoreCause.INVALID_GENE_ID,
        )


def check_pathway_size(label: str, genes: int = 0, arcs: int = 0) -> None:
    """Raise InputError if `genes` or `arcs` exceeds its limit."""
    if genes > MAX_GENES or arcs > MAX_ARCS:
        limit = f"{MAX_GENES:,} genes" if genes > MAX_GENES else f"{MAX_ARCS:,} arcs"
        raise InputError(
            f"{label}: a pathway has more than {limit}, the limit. Split it or leave it out.",
            CoreCause.PATHWAY_TOO_LARGE,
        )


def _find_run_starts(values: Ints) -> Ints:
    is_new = np.ones(len(values), dtype=bool)
    is_new[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_new)


@cache
def _parse_arc_attributes(weight: int, origin: int, subtypes: str) -> ArcAttributes:
    return ArcAttributes.from_sign(weight, subtypes.split(","), origin)


def _pool_attributes(links: list[ArcAttributes]) -> ArcAttributes:
    signs, origins, subtypes = zip(*links, strict=True)
    return ArcAttributes(frozenset().union(*signs), min(origins), frozenset().union(*subtypes))
