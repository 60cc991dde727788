"""A small simulated study that supports every kind of design, and its analyses."""

from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

import pathsource

SAMPLES = pd.DataFrame(
    [
        {"sample": f"{patient}_{dose}", "patient": patient, "dose": dose, "time": time, "batch": batch}
        | {"drug": "on" if dose else "off", "genotype": "WT" if patient in "ABC" else "KO"}
        for patient, batch in zip("ABCDEF", "xyxyxy", strict=True)
        for dose, time in [(0, "early"), (100, "mid"), (200, "late")]
    ]
)
GRAPHS = {
    f"w{number}": nx.DiGraph(
        nx.path_graph([f"G{8 * number + i}" for i in range(8)], nx.DiGraph), name=f"Way {number}"
    )
    for number in range(8)
}
DESIGNS = {
    "dose": {"formula": "~ batch + dose", "term": "dose"},
    "factor": {"formula": "~ patient + time", "term": "time"},
    "interaction": {
        "formula": "~ genotype * drug",
        "term": "genotype:drug",
        "levels": {"genotype": "WT", "drug": "off"},
    },
    "pairs": {"variable": "time", "reference": "early", "target": "late", "covariates": ["patient"]},
}


def simulate_expression():
    """Simulate 400 genes; those of pathway w0 increase by 0.01 per unit of dose."""
    values = np.random.default_rng(0).normal(8, 0.3, (400, len(SAMPLES)))
    values[:8] += SAMPLES["dose"].to_numpy() / 100
    return pd.DataFrame(values, [f"G{i}" for i in range(len(values))], SAMPLES["sample"].tolist())


@cache
def analyse_design(design):
    return pathsource.run(
        graphs=GRAPHS,
        expression=simulate_expression(),
        samples=SAMPLES,
        methods=["sem-gsa"],
        **DESIGNS[design],
    )
