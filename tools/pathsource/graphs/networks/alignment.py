"""Renaming of the networks' nodes to the gene IDs of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pathsource.core.arrays import group_rows
from pathsource.core.assembly import rename_genes
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list, log
from pathsource.core.pathway import NON_GENE_PREFIX, Networks, Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.networks.loading import is_default_network
from pathsource.identifiers.matching import Matches, MatrixGenes, collect_graph_genes, match_genes

type Renaming = dict[str, tuple[str, str]]  # new ID and symbol, by node


def align_networks(
    networks: Networks, matrix: MatrixGenes, pathways: Sequence[Pathway], matches: Matches
) -> Networks:
    """Put each node of `networks` under the study's ID. `pathways` and `matches` are from `match_pathways`.

    That is the graphs' ID if they match the gene's row, else the row's ID, else the graphs' ID of an
    unmeasured gene, else the node's own. Every node gets a symbol.
    """
    if not (networks.regulons or networks.signalling):
        return networks
    graph_ids = _index_graph_genes(pathways, matches)
    graph_symbols = {gene: symbol for pathway in pathways for gene, symbol in pathway.symbols.items()}
    study_ids = dict(enumerate(matrix.genes)) | {row: gene for gene, rows in matches.items() for row in rows}
    unmeasured_ids: dict[str, str] = {}  # by symbol, so that both networks use one ID for a gene
    renamings: list[tuple[Pathway, Renaming]] = []
    cautions = list(networks.cautions)
    for network in filter(None, (networks.regulons, networks.signalling)):
        symbols = {
            node: network.symbols.get(node, node)
            for node in network.genes
            if not node.startswith(NON_GENE_PREFIX)
        }
        graph_id_by_node = {
            node: gene
            for node, symbol in symbols.items()
            if (gene := graph_ids.get(node) or graph_ids.get(symbol))
        }
        # A graph gene links a symbol to the row of a matrix that has only IDs.
        row_ids = {
            node: matrix.genes[matches[gene][0]] for node, gene in graph_id_by_node.items() if gene in matches
        }
        try:
            rows_by_node = match_genes(matrix, [replace(network, genes=tuple(symbols), ncbi_ids=row_ids)])
        except InputError as error:
            message = _describe_mismatch(network, matrix, sorted(symbols.values()))
            if not is_default_network(network):
                raise InputError(message, GraphCause.NETWORK_MISMATCH, option=network.pathway_id) from error
            cautions.append(f"{network.sources[0].name} was not used. {message}")
            log.warning("%s", cautions[-1])
            continue
        renaming: Renaming = {}
        for node, symbol in symbols.items():
            matrix_symbol = None
            if rows := rows_by_node.get(node):
                gene = study_ids[rows[0]]
                matrix_symbol = matrix.symbols.get(matrix.genes[rows[0]])
            else:
                gene = graph_id_by_node.get(node) or unmeasured_ids.setdefault(symbol, node)
            renaming[node] = gene, matrix_symbol or network.symbols.get(node) or graph_symbols.get(gene, node)
        renamings.append((network, renaming))

    gene_ids = {*study_ids.values(), *collect_graph_genes(pathways), *unmeasured_ids.values()}
    non_genes = set()
    aligned = {}
    for network, renaming in renamings:
        for node in set(network.genes) - renaming.keys():
            name = node.removeprefix(NON_GENE_PREFIX)
            renaming[node] = f"{name} (group)" if name in gene_ids else name, name
            non_genes.add(renaming[node][0])
        aligned[network.pathway_id] = replace(rename_genes(network, renaming), renaming={})
    return Networks(aligned.get("regulons"), aligned.get("signalling"), tuple(cautions), frozenset(non_genes))


def _index_graph_genes(pathways: Sequence[Pathway], matches: Matches) -> Mapping[str, str]:
    """Return the graph gene of each ID, and of each symbol that is unique or has one measured gene."""
    genes_by_symbol = group_rows(
        {(symbol, gene) for pathway in pathways for gene, symbol in pathway.symbols.items()}
    )
    index = {}
    for symbol, genes in genes_by_symbol.items():
        candidates = [gene for gene in genes if gene in matches] or genes
        if len(candidates) == 1:
            index[symbol] = candidates[0]
    index |= {ncbi_id: gene for pathway in pathways for gene, ncbi_id in pathway.ncbi_ids.items()}
    return index | {gene: gene for gene in collect_graph_genes(pathways)}


def _describe_mismatch(network: Pathway, matrix: MatrixGenes, names: Sequence[str]) -> str:
    return (
        f"The genes of --{network.pathway_id} do not match the matrix's. Give --species, --id-map or "
        f"--orthologs, or a network of the same species. The network has {format_name_list(names, 3)}, and "
        f"the matrix has {format_name_list(matrix.genes, 3)}."
    )
