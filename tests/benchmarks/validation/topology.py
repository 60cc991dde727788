"""The graphs of the SEMgsa paper's simulation, and its three ways to choose the genes to shift."""

import networkx as nx

from pathsource.graphs.formats.networkx_graphs import from_networkx, to_networkx

SHIFTED_GENE_COUNT = 10
CHANGED_PATHWAYS = (
    "Coronavirus disease - COVID-19",
    "Vascular smooth muscle contraction",
    "Platelet activation",
    "Toll-like receptor signaling pathway",
    "NOD-like receptor signaling pathway",
    "RIG-I-like receptor signaling pathway",
    "JAK-STAT signaling pathway",
    "Natural killer cell mediated cytotoxicity",
    "Fc gamma R-mediated phagocytosis",
    "Leukocyte transendothelial migration",
)


def extract_largest_components(graphs):
    """Return each graph's largest weakly connected component, keyed by title.

    Only CHANGED_PATHWAYS and graphs of 30 to 300 genes with 60% in one component are included.
    """
    components = {}
    for title, pathway in graphs.items():
        graph = to_networkx(pathway)
        largest = max(nx.weakly_connected_components(graph), key=len)
        if title in CHANGED_PATHWAYS or (30 <= len(graph) <= 300 and len(largest) >= 0.6 * len(graph)):
            graph.remove_nodes_from(set(graph) - largest)
            components[title] = from_networkx(graph)
    return components


def select_candidates(pathway, design, measured):
    """Return (gene, shift sign) pairs for the `measured` genes that `design` can select."""
    graph = to_networkx(pathway)
    genes = [gene for gene in DESIGNS[design](graph) if gene in measured]
    return [
        (gene, -1 if graph.in_degree(gene, weight="weight") < 0 else 1)
        for gene in (genes[:SHIFTED_GENE_COUNT] if design == "Betweenness" else genes)
    ]


def _sort_by_betweenness(graph):
    scores = nx.betweenness_centrality(graph)
    return sorted(graph, key=lambda gene: -round(scores[gene], 12))


def _find_largest_community(graph):
    return min(
        map(sorted, nx.community.greedy_modularity_communities(graph.to_undirected())), key=_get_sort_key
    )


def _find_largest_neighbourhood(graph):
    undirected = graph.to_undirected()
    return min(
        (sorted(nx.single_source_shortest_path_length(undirected, gene, 2)) for gene in graph),
        key=_get_sort_key,
    )


def _get_sort_key(genes):
    return -len(genes), genes


DESIGNS = {
    "Betweenness": _sort_by_betweenness,
    "Community": _find_largest_community,
    "Neighbourhood": _find_largest_neighbourhood,
}
