"""The measured genes of each pathway, whether or not a pathway method tested it."""

from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pathsource.summary.tables import ContrastSummary


@lru_cache(maxsize=1)
def collect_members(comparison: ContrastSummary) -> pd.DataFrame:
    """Return `pathway_genes` with the untested pathways, sorted by `pathway_index` into `pathways`."""
    table = comparison.pathway_genes.drop(columns=["contrast", "title", "symbol"])
    scored = comparison.study.tables["enrichment"]
    is_tested = (
        pd.Index(table["pathway_id"].unique()).get_indexer(pd.Index(scored["pathway_id"].to_pandas())) >= 0
    )
    if not is_tested.all():
        untested = scored.filter(~is_tested)
        gene_ids = untested["gene_ids"].combine_chunks()
        measured = comparison.study.tables["measured"]
        columns = {
            "pathway_id": untested["pathway_id"].take(pc.list_parent_indices(gene_ids)).to_pandas(),
            "gene_id": gene_ids.flatten().to_pandas(),
            "log_fc": measured["log_fc"]
            .take(pc.index_in(gene_ids.flatten(), measured["gene_id"]))
            .to_pandas(),
        }
        table = pd.concat([table, pd.DataFrame(columns)], ignore_index=True)
    codes, pathway_ids = table["pathway_id"].factorize()
    indices = pd.Index(comparison.pathways["pathway_id"]).get_indexer(pathway_ids)[codes]
    return table.assign(pathway_index=indices).iloc[np.argsort(indices, kind="stable")]
