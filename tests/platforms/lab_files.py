"""The demo study in common input formats, and its pathways and networks as mirror responses."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathsource.graphs.file_sources import read_pathways
from tests.graphs.open_mock import (
    build_collectri,
    build_gene_info,
    build_hallmark,
    build_hcop,
    build_hgnc,
    build_mirror_replies,
    build_signor_release,
    build_wikipathways_zip,
    format_ensembl_id,
)
from tests.platforms.make_test_data import REGULATOR
from tests.platforms.support import TEST_DATA

CONTRASTS = """contrasts:
  - id: treatment
    comparison: [group, control, treated]
  - id: dose
    formula: "~ batch + dose"
    make_contrasts_str: dose
"""
_MOUSE_ID_OFFSET = 5000


def _to_entrez_id(gene):
    return str(int(gene.removeprefix("DG")))


def build_demo_mirror_replies():
    pathways = [
        replace(
            pathway,
            genes=tuple(map(_to_entrez_id, pathway.genes)),
            symbols={_to_entrez_id(gene): symbol for gene, symbol in pathway.symbols.items()},
        )
        for pathway in read_pathways(TEST_DATA / "graphs.zip")
    ]
    symbols = {gene: symbol for pathway in pathways for gene, symbol in pathway.symbols.items()}
    regulons = pd.read_csv(TEST_DATA / "regulons.tsv", sep="\t")
    symbols |= {str(1000 + index): name for index, name in enumerate(regulons["source"].unique())}
    mouse_genes = {
        gene: (str(int(gene) + _MOUSE_ID_OFFSET), name.capitalize()) for gene, name in symbols.items()
    }
    return build_mirror_replies(
        collectri=build_collectri(regulons.to_numpy()),
        signor_release=build_signor_release(
            [("KINA1", REGULATOR, "up-regulates activity", "phosphorylation")]
        ),
        hallmark=build_hallmark({"HALLMARK_DEMO": regulons["target"][:8]}),
        mouse_gene_info=build_gene_info(dict(mouse_genes.values())),
        mouse_hcop=build_hcop([(gene, symbols[gene], *names, 5) for gene, names in mouse_genes.items()]),
        gene_info=build_gene_info(symbols),
        hgnc=build_hgnc(symbols),
        wikipathways=build_wikipathways_zip(pathways),
    )


def _write_mouse_files(directory):
    """Write the matrix and the statistics with mouse symbols, and a table of orthologs."""
    pathways = read_pathways(TEST_DATA / "graphs.zip")
    symbols = {gene: symbol for pathway in pathways for gene, symbol in pathway.symbols.items()}
    for name in ("expression", "statistics"):
        table = pd.read_csv(TEST_DATA / f"{name}.tsv", sep="\t", index_col=0)
        table.rename(lambda gene: symbols[gene].capitalize()).to_csv(
            directory / f"mouse_{name}.tsv", sep="\t"
        )
    rows = [f"{symbol}\t{symbol.capitalize()}\n" for symbol in (*symbols.values(), REGULATOR)]
    (directory / "orthologs.tsv").write_text("".join(["human\tmouse\n", *rows]))


def _write_methylation_files(directory, values):
    """Write beta values of one CpG site for each gene of the log `values`, and the map of the sites."""
    sites = pd.Series(values.index, [f"cg{index:08}" for index in range(len(values))], name="gene")
    betas = 1 / (1 + 2 ** values.rsub(values.mean(axis=1), axis=0))
    betas.set_axis(sites.index).rename_axis("site").to_csv(directory / "betas.tsv", sep="\t")
    sites.rename_axis("site").to_csv(directory / "sites.tsv", sep="\t")


def write_lab_files(directory):
    """Write HTSeq counts, a sheet, AnnData, YAML contrasts, and mouse and methylation data."""
    import anndata

    sheet = pd.read_csv(TEST_DATA / "samples.tsv", sep="\t", index_col=0).iloc[::5][["group", "batch"]]
    sheet["dose"] = (sheet["group"] == "treated") * (1.5 + np.arange(len(sheet)) % 3)
    values = pd.read_csv(TEST_DATA / "expression.tsv", sep="\t", index_col=0)[sheet.index]
    counts = (2**values).round().astype(int)
    sheet.to_csv(directory / "samples.tsv", sep="\t")
    (directory / "counts").mkdir()
    for sample, column in counts.rename(lambda gene: format_ensembl_id(_to_entrez_id(gene))).items():
        column.to_csv(directory / "counts" / f"{sample}.txt", sep="\t", header=False)

    cell_types = ["B cell", "B cell", "T cell"] * 5  # 10 B cells for each donor, the default --min-cells
    cells = (
        pd.concat([sheet.assign(kind=cell_type) for cell_type in cell_types])
        .rename_axis("donor")
        .reset_index()
    )
    matrix = np.vstack([counts.T // 3, counts.T - counts.T // 3, counts.T[::-1]] * 5)
    cells.index = [f"cell{number}" for number in cells.index]
    anndata.AnnData(matrix, obs=cells, var=counts[[]]).write_h5ad(directory / "cells.h5ad")
    (directory / "contrasts.yaml").write_text(CONTRASTS)
    _write_mouse_files(directory)
    _write_methylation_files(directory, values)
    return directory
