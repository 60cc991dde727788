"""Networks that combine parts of several pathways."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathsource.core.arrays import Bools, Ints
from pathsource.core.assembly import ArcAttributes, assemble_pathway, factorize
from pathsource.core.pathway import Pathway


class GeneNetwork(NamedTuple):
    """A graph drawn from several pathways."""

    graph: Pathway
    nodes: pd.DataFrame  # attributes, indexed by the graph's genes


def build_union_network(
    name: str,
    title: str,
    genes: pd.DataFrame,
    pathways: Iterable[Pathway],
    select_arcs: Callable[[Pathway, Ints], Bools],
) -> GeneNetwork:
    """Build the graph on `genes`, rows of the gene table, from the arcs that `select_arcs` keeps.

    `select_arcs` takes a pathway and its arcs as (e, 2) indices into the sorted gene IDs, with -1 for other
    genes. Every arc becomes a `relation`, so that methods use the whole graph whatever their `--edges`.
    """
    ids = sorted(genes["gene_id"])
    nodes = (
        genes.set_index("gene_id")
        .loc[ids]
        .drop(columns=["contrast", "regulators", "pathway_ids", "input_ids"])
    )
    indices = {gene: index for index, gene in enumerate(ids)}
    arcs: list[Ints] = [np.empty((0, 2), np.int64)]
    attributes: list[tuple[int, str]] = []
    for pathway in pathways:
        endpoints = np.array([indices.get(gene, -1) for gene in pathway.genes])[pathway.arcs]
        selected = np.flatnonzero(
            select_arcs(pathway, endpoints)
            & (endpoints.min(axis=1) >= 0)
            & (endpoints[:, 0] != endpoints[:, 1])
        )
        arcs.append(endpoints[selected])
        attributes += zip(
            pathway.weights[selected].tolist(),
            (pathway.subtypes[arc] for arc in selected.tolist()),
            strict=True,
        )
    codes, distinct = factorize(attributes)
    links = [ArcAttributes.from_sign(sign, types.split(",")) for sign, types in distinct]
    symbols = nodes.pop("symbol").dropna().to_dict()
    graph = assemble_pathway(
        title, ids, np.concatenate(arcs), codes, links, pathway_id=name, title=title, symbols=symbols
    )
    return GeneNetwork(graph, nodes)
