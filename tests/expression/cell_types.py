"""Simulated single-cell counts of several cell types."""

import numpy as np
import pandas as pd
from scipy import sparse


def simulate_cell_types(rng, genes, cells_per_sample, log_fc=None, sample_count=10):
    """Return an AnnData with the columns `sample`, `group` and `cell_type`; half of the samples are treated.

    `cells_per_sample` has an entry for each cell type. `log_fc`, (n_types, n_genes), is the effect.
    """
    import anndata

    baseline = rng.lognormal(0, 1, len(genes))
    blocks = []
    rows = []
    for type_index, cell_count in enumerate(cells_per_sample):
        profile = baseline * rng.lognormal(0, 0.5, len(genes))
        for sample in range(sample_count):
            is_treated = sample >= sample_count // 2
            means = profile * rng.lognormal(0, 0.2, len(genes))
            if is_treated and log_fc is not None:
                means *= 2 ** log_fc[type_index]
            blocks.append(sparse.csr_matrix(rng.poisson(means, (cell_count, len(genes))).astype(np.float32)))
            rows += [(f"d{sample}", "treated" if is_treated else "control", f"type{type_index}")] * cell_count
    cells = pd.DataFrame(rows, columns=["sample", "group", "cell_type"]).rename(index="cell{}".format)
    return anndata.AnnData(sparse.vstack(blocks, "csr"), cells, pd.DataFrame(index=genes))
