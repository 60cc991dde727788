"""Translation of graphs of human genes to their orthologs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pathsource.core.assembly import ArcAttributes, assemble_pathway, factorize
from pathsource.core.pathway import NON_GENE_PREFIX, Pathway
from pathsource.graphs.databases.id_resolution import Catalogue
from pathsource.identifiers.orthologs import Orthologs

type OrthologIndex = Mapping[str, Mapping[str, str]]  # the orthologs' symbols by ID, by human name


def index_orthologs(
    orthologs: Orthologs, pathways: Sequence[Pathway], human_catalogues: Sequence[Catalogue]
) -> OrthologIndex:
    """Index `orthologs` by each human name and, through `human_catalogues`, by NCBI Gene ID."""
    ncbi_ids: dict[str, list[str]] = {}
    if not orthologs.is_hcop:
        table_names = {names[0] for pair in orthologs.pairs for names in pair}
        for catalogue in reversed(human_catalogues):
            ncbi_ids |= catalogue.load().find_genes(table_names, use_synonyms=False)
    graph_names = {name for pathway in pathways for name in (*pathway.genes, *pathway.symbols.values())}
    index: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for human, other in orthologs.orient(ncbi_ids or graph_names).pairs:
        for name in (*human, *ncbi_ids.get(human[0], ())):
            index[name][other[0]] = other[-1] if len(other) > 1 else ""
    return dict(index)


def translate_pathway(pathway: Pathway, index: OrthologIndex) -> Pathway:
    """Replace each gene by its orthologs, which all inherit its arcs. Genes that have none are dropped."""
    orthologs = [
        {gene: ""}
        if gene.startswith(NON_GENE_PREFIX)
        else index.get(gene) or index.get(pathway.symbols.get(gene, ""), {})
        for gene in pathway.genes
    ]
    genes = sorted(set().union(*orthologs))
    gene_index = {gene: position for position, gene in enumerate(genes)}
    indices = [[gene_index[gene] for gene in group] for group in orthologs]
    codes, attributes = factorize(
        zip(pathway.weights.tolist(), pathway.origins.tolist(), pathway.subtypes, strict=True)
    )
    rows = [
        (new_source, new_target, code)
        for (source, target), code in zip(pathway.arcs.tolist(), codes.tolist(), strict=True)
        for new_source in indices[source]
        for new_target in indices[target]
        if (source == target) == (new_source == new_target)  # loops are neither created nor expanded
    ]
    arcs = np.array(rows, dtype=np.int64).reshape(-1, 3)
    graph = assemble_pathway(
        pathway.pathway_id,
        genes,
        arcs[:, :2],
        arcs[:, 2],
        [ArcAttributes.from_sign(sign, subtypes.split(","), origin) for sign, origin, subtypes in attributes],
        pathway_id=pathway.pathway_id,
        title=pathway.title,
    )
    return replace(
        graph,
        sources=pathway.sources,
        symbols={gene: symbol for group in orthologs for gene, symbol in group.items() if symbol},
        positions={
            gene: pathway.positions[human]
            for human, group in zip(pathway.genes, orthologs, strict=True)
            if human in pathway.positions
            for gene in group
        },
    )
