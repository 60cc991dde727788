import pandas as pd

import pathsource

ROUNDING = 5e-6  # R printed five decimals


def test_gene_indices_agree_with_the_r_package(shared):
    study, reference = shared / "data/studies/all_leukemia", shared / "reference/sourceset"
    result = pathsource.source_set(
        reference / "graphs.zip", study / "expression.tsv.gz", study / "samples.tsv", reference="NEG"
    )
    summary = pathsource.combine_results([result])
    actual, roles = summary["genes"].set_index("gene_id"), summary["pathway_genes"]
    expected = pd.read_csv(
        reference / "all_leukemia_genes.tsv", sep="\t", dtype={"gene_id": str}, index_col=0
    )
    expected.columns = expected.columns.str.replace(".", "_").str.replace("n_graph", "n_graphs")
    sets = pd.read_csv(reference / "all_leukemia_pathways.tsv", sep="\t", index_col=0).fillna("")
    expected_roles = {
        (pathway_id, gene): role
        for role in ("primary", "secondary")
        for pathway_id, genes in sets[role].items()
        for gene in genes.split(",")
    }
    disputed = {
        row.gene_id
        for row in roles.itertuples()
        if row.role != expected_roles.get((row.pathway_id, row.gene_id), "none")
    }
    actual = actual.dropna(subset="n_graphs")
    assert set(actual.index) == set(expected.index)
    agreed = expected.drop(index=list(disputed), columns="score")
    assert len(agreed) > 0.8 * len(expected)
    pd.testing.assert_frame_equal(
        actual.loc[agreed.index, agreed.columns], agreed, check_dtype=False, atol=ROUNDING
    )
    assert actual["score"].corr(expected["score"], method="spearman") > 0.95
