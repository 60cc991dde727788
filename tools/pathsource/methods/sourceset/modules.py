"""Modules: the connected components of each primary set in the triangulated graph."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from networkx.utils import UnionFind

from pathsource.core.results import TEXT, Result, get_gene_labels

_COLUMNS = ["pathway_id", "title", "module", "n_genes", "gene_ids", "symbols"]


def build_module_table(sourceset: Result, pathway_genes: pd.DataFrame) -> pd.DataFrame:
    """Return one row per module, numbered within its pathway in order of decreasing size."""
    primary = pathway_genes[pathway_genes["role"] == "primary"]
    titles = dict(zip(primary["pathway_id"].tolist(), primary["title"].tolist(), strict=True))
    labels = dict(zip(primary["gene_id"].tolist(), get_gene_labels(primary).tolist(), strict=True))
    primary_sets = primary.groupby("pathway_id")["gene_id"].agg(set).to_dict()
    partitions = {pathway_id: UnionFind(genes) for pathway_id, genes in primary_sets.items()}
    tests = sourceset.tables["components"].select(["pathway_id", "clique", "separator"])
    cliques = tests.filter(
        np.asarray(pc.is_in(tests["pathway_id"], pa.array(list(primary_sets), TEXT)))
        & (np.asarray(pc.list_value_length(tests["separator"])) == 0)
        & (np.asarray(pc.list_value_length(tests["clique"])) > 1)
    )
    for pathway_id, clique in zip(
        cliques["pathway_id"].to_pylist(), cliques["clique"].to_pylist(), strict=True
    ):
        partitions[pathway_id].union(*primary_sets[pathway_id].intersection(clique))
    rows = [
        (pathway_id, titles[pathway_id], number, len(genes), genes, [labels[gene] for gene in genes])
        for pathway_id, partition in partitions.items()
        for number, genes in enumerate(
            sorted(map(sorted, partition.to_sets()), key=lambda module: (-len(module), module)), 1
        )
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
