"""The analyses that a user would otherwise run. Executed by the Python that has decoupler and GSEApy."""

import os
import sys

import gseapy
import pandas as pd

THREADS = os.process_cpu_count()


def score_statistics(statistics, gene_sets, regulons):
    """Run decoupler's ULM on `regulons`, and GSEApy's multilevel prerank on `gene_sets`."""
    import decoupler

    t = pd.read_table(statistics, index_col=0)["t"]
    network = pd.read_csv(regulons).drop_duplicates(["source", "target"])
    decoupler.mt.ulm(t.to_frame().T, network)
    gseapy.prerank(
        t, gene_sets, min_size=5, max_size=5000, method="multilevel", threads=THREADS, no_plot=True
    )


def score_samples(method, matrix, gene_sets):
    """Run GSEApy's `method`, ssgsea or gsva."""
    values = pd.read_parquet(matrix)
    values = values.set_index(values.columns[0]).rename("G{}".format)  # GSEApy needs IDs that are no numbers
    sets = {name: [f"G{gene}" for gene in genes] for name, genes in gseapy.read_gmt(gene_sets).items()}
    getattr(gseapy, method)(values, sets, min_size=5, max_size=5000, threads=THREADS)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
