"""A simulated study in which the receptor REC activates the factor TF0 and changes no level of its own."""

from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

import pathsource

GENES = [f"G{index}" for index in range(600)]
FACTORS = [f"TF{index}" for index in range(20)]
# Each factor has 20 targets, and represses the second. TWIN has most of TF0's.
REGULONS = pd.DataFrame(
    [
        (factor, GENES[20 * index + offset], -1 if offset == 1 else 1)
        for index, factor in enumerate(FACTORS)
        for offset in range(20)
    ]
    + [("TWIN", gene, 1) for gene in GENES[2:16] + GENES[500:512]],
    columns=["source", "target", "weight"],
)
SIGNALLING = pd.DataFrame(
    [("REC", "KIN", -1), ("KIN", "TF0", -1), *((GENES[560 + i], FACTORS[i], 1) for i in range(1, 20))],
    columns=["source", "target", "weight"],
)
GRAPHS = {
    f"w{index}": nx.DiGraph(
        nx.path_graph([factor, *GENES[20 * index + 2 : 20 * index + 12]], nx.DiGraph), name=f"Way {index}"
    )
    for index, factor in enumerate(FACTORS[:10])
}
SAMPLES = pd.DataFrame(
    [
        {"sample": f"{tissue}_{group}{replicate}", "tissue": tissue, "group": group}
        for tissue in ("gut", "liver", "lung")
        for group in ("control", "treated")
        for replicate in range(4)
    ]
)


def simulate_expression(effect=2.0):
    """Simulate log2 values. Treatment activates TF0 in every tissue, and TF1 in the liver alone."""
    genes = [*GENES, *FACTORS, "TWIN", "REC", "KIN"]
    values = pd.DataFrame(
        np.random.default_rng(0).normal(8, 0.3, (len(genes), len(SAMPLES))), genes, SAMPLES["sample"].tolist()
    )
    is_treated = SAMPLES["group"] == "treated"
    for factor, is_active in (("TF0", is_treated), ("TF1", is_treated & (SAMPLES["tissue"] == "liver"))):
        regulon = REGULONS[REGULONS["source"] == factor]
        values.loc[regulon["target"]] += effect * np.outer(regulon["weight"], is_active)
    return values


def run_study(**options):
    return pathsource.run(graphs=GRAPHS, regulons=REGULONS, signalling=SIGNALLING, **options)


@cache
def analyse_gut(effect=2.0, replicate_count=4):
    samples = SAMPLES[SAMPLES["tissue"] == "gut"].groupby("group").head(replicate_count)
    expression = simulate_expression(effect)[samples["sample"]]
    return run_study(expression=expression, samples=samples, reference="control")


@cache
def analyse_tissues():
    return run_study(
        expression=simulate_expression(),
        samples=SAMPLES,
        reference="control",
        split_by="tissue",
        methods=["sem-gsa"],
    )


@cache
def analyse_statistics():
    tests = analyse_gut()["genes"].dropna(subset="t")
    columns = {"gene_id": "gene", "log_fc": "logFC", "t": "t", "p_value": "P.Value", "q_value": "adj.P.Val"}
    return run_study(statistics=tests[list(columns)].rename(columns=columns))
