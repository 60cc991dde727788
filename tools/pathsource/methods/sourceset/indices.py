"""Gene-level indices across pathways: those of Salviato et al. (2019), and the evidence for the gene rank."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pathsource.core.arrays import Floats
from pathsource.core.results import OK, Result


def rescale_p_values(p: Floats, threshold: Floats, alpha: float) -> Floats:
    """Map `p` piecewise linearly, so that 0, `threshold` and 1 become 0, `alpha` and 1."""
    p = np.maximum(p, np.finfo(float).tiny)  # keeps the scores finite
    threshold = np.maximum(threshold, np.finfo(float).tiny)
    is_below = p <= threshold
    fraction = np.where(is_below, p, p - threshold) / np.where(is_below, threshold, 1 - threshold)
    return np.where(is_below, alpha * fraction, alpha + (1 - alpha) * fraction)


def compute_source_indices(result: Result, significant: list[str]) -> pd.DataFrame:
    """Return the role counts and indices of each gene, indexed by gene ID.

    A core count is NaN, not 0, if the gene is core in no pathway and one of its core tests was skipped.
    """
    pathways = result["pathways"].set_index("pathway_id")
    genes = result["genes"]
    n_tested = (pathways["status"] == OK).sum()
    threshold = pathways["threshold"].reindex(genes["pathway_id"]).to_numpy()
    rows = pd.DataFrame(
        {
            "n_primary": genes["role"] == "primary",
            "n_secondary": genes["role"] == "secondary",
            "n_core": genes["is_core"].eq(True),
            "n_graphs": 1,
            "p": rescale_p_values(
                genes["p_value"].to_numpy(), threshold, result.provenance["options"]["alpha"]
            ),
        }
    )
    is_significant = genes["pathway_id"].isin(significant)
    for name in ("n_primary", "n_core"):
        rows[f"{name}_significant"] = rows[name] & is_significant
    sums = rows.groupby(genes["gene_id"]).sum()
    is_skipped = genes["is_core"].isna()
    for name, is_unknown in (("n_core", is_skipped), ("n_core_significant", is_skipped & is_significant)):
        sums[name] = sums[name].mask((sums[name] == 0) & sums.index.isin(genes["gene_id"][is_unknown]))
    return sums.drop(columns="p").assign(
        specificity=sums["n_graphs"] / n_tested,
        primary_impact=sums["n_primary"] / sums["n_graphs"],
        total_impact=(sums["n_primary"] + sums["n_secondary"]) / sums["n_graphs"],
        score=np.log(sums["n_graphs"] / sums["p"]),
        relevance=sums["n_primary"] / n_tested,
    )


def compute_unexplained_changes(result: Result) -> pd.Series[float]:
    """Return, by gene ID, the sum over pathways of the squared excess of its unexplained change.

    That change is the least observed llr per degree of freedom of the hypotheses that have the gene in their
    clique and not in their separator. The excess is relative to the mean of the pathway's genes.
    """
    components = result.tables["components"]
    genes = result.tables["genes"]["gene_id"].unique()

    def build_membership(name: str) -> csr_array:
        sets: pa.ListArray = components[name].combine_chunks()
        columns = pc.index_in(sets.flatten(), genes).to_numpy()
        offsets = np.append(0, sets.value_lengths().to_numpy().cumsum())
        return csr_array((np.ones(len(columns), np.int8), columns, offsets), (len(sets), len(genes)))

    rows, columns = (build_membership("clique") - build_membership("separator")).nonzero()
    ratios = pd.Series(np.maximum(components["llr"].to_numpy() / components["df"].to_numpy(), 0)[rows])
    pathway_codes = components["pathway_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    minima = ratios.groupby(pathway_codes[rows].astype(np.int64) * len(genes) + columns, sort=False).min()
    pathways, gene_indices = np.divmod(minima.index.to_numpy(), max(len(genes), 1))
    excess = (minima / minima.groupby(pathways).transform("mean") - 1).clip(lower=0)
    sums = (excess**2).groupby(gene_indices).sum()
    return sums.set_axis(genes.take(sums.index.to_numpy()).to_pylist())
