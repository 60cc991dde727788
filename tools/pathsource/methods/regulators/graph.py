"""The pathways and networks as matrices over one index of N nodes, whose first G are the measured genes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from pathsource.core.arrays import Bools, Ints
from pathsource.core.pathway import ORIGINS, Networks, Pathway
from pathsource.methods.gene_sets import (
    MIN_TARGET_COUNT,
    Network,
    WeightedSets,
    build_network,
    index_pathways,
    renumber_arcs,
)


class Regulons(NamedTuple):
    """The F factors that have at least MIN_TARGET_COUNT measured targets."""

    nodes: Ints  # (F,)
    adjacency: csr_array  # (F, G) 1 for each target
    signs: csr_array  # (F, G)
    subunits: csr_array  # (F, G) 1 for the factor's own gene, or for each gene of a complex


class KnowledgeGraph(NamedTuple):
    """The prior knowledge for one set of measured genes."""

    nodes: dict[str, int]  # the index of each ID, in index order
    symbols: list[str | None]  # (N,)
    is_ranked: Bools  # (N,) true for the genes of any pathway or network
    regulons: Regulons
    signalling: Network  # (N, N)
    transcription: csr_array  # (N, G) the adjacency of the pathways' transcriptional arcs

    @property
    def labels(self) -> list[str]:
        """The symbol of each node, or its ID where it has none."""
        return [symbol or node for node, symbol in zip(self.nodes, self.symbols, strict=True)]


def build_knowledge_graph(
    pathways: Sequence[Pathway], networks: Networks, rows: Mapping[str, int], symbols: Mapping[str, str]
) -> KnowledgeGraph:
    """Unite `pathways` and `networks`. `rows` numbers the measured genes, and `symbols` take precedence."""
    index = index_pathways(pathways)
    graphs = list(filter(None, (networks.signalling, networks.regulons)))
    held = set(index.genes).union(*(graph.genes for graph in graphs))
    ids = [*sorted(rows, key=rows.__getitem__), *sorted(held - rows.keys())]
    nodes = {node: position for position, node in enumerate(ids)}
    pathway_nodes = index.map_genes(nodes)
    transcription = build_network(renumber_arcs(index.transcription, pathway_nodes), len(ids))
    signalling = [renumber_arcs(index.signalling, pathway_nodes)]

    regulation = transcription
    subunits = eye_array(len(ids), format="csr")
    if networks.regulons:
        arcs, is_transcriptional, is_membership = _list_arcs(networks.regulons, nodes)
        regulation = build_network(arcs[is_transcriptional], len(ids))
        subunits += build_network(arcs[is_membership], len(ids)).adjacency.T
        signalling.append(arcs[is_membership])
    if networks.signalling:
        arcs, is_transcriptional, is_membership = _list_arcs(networks.signalling, nodes)
        # A signal that reaches a complex also reaches the transcription factors in it.
        is_factor = regulation.adjacency.sum(axis=1)[arcs[:, 0]] > 0
        signalling += [arcs[~is_transcriptional], arcs[is_membership & is_factor][:, [1, 0, 2]]]

    known_symbols: dict[str, str] = {}
    for graph in (*graphs, *reversed(pathways)):
        known_symbols.update(graph.symbols)
    known_symbols.update(symbols)
    measured = slice(len(rows))
    factors = np.flatnonzero(regulation.adjacency[:, measured].sum(axis=1) >= MIN_TARGET_COUNT)
    genes = held - networks.non_genes
    return KnowledgeGraph(
        nodes=nodes,
        symbols=list(map(known_symbols.get, ids)),
        is_ranked=np.array([node in genes for node in ids]),
        regulons=Regulons(factors, *(matrix[factors][:, measured] for matrix in (*regulation, subunits))),
        signalling=build_network(np.concatenate(signalling), len(ids)),
        transcription=transcription.adjacency[:, measured],
    )


def build_regulon_weights(
    pathways: Sequence[Pathway], networks: Networks, rows: Mapping[str, int], symbols: Mapping[str, str]
) -> WeightedSets:
    """Return the regulators that `find_regulators` tests, with the signs of their targets among `rows`."""
    graph = build_knowledge_graph(pathways, networks, rows, symbols)
    ids, labels = list(graph.nodes), graph.labels
    factors = graph.regulons.nodes.tolist()
    return WeightedSets(
        [ids[node] for node in factors], [labels[node] for node in factors], graph.regulons.signs
    )


def _list_arcs(network: Pathway, nodes: Mapping[str, int]) -> tuple[Ints, Bools, Bools]:
    """Return the (e, 3) arcs, and the masks of the transcriptional ones and of those into a complex."""
    indices = np.array([nodes[node] for node in network.genes], dtype=np.int64)
    arcs = np.column_stack([indices[network.arcs], network.weights])
    return arcs, network.is_transcriptional, network.origins == ORIGINS.index("complex")
