"""Factories and assertions for a small study."""

import numpy as np
import pandas as pd

from pathsource.core.pathway import Pathway

SAMPLES = ["c1", "c2", "c3", "c4", "t1", "t2", "t3", "t4"]
GENES = [str(1000 + 37 * index) for index in range(24)]
ENSEMBL = [f"ENSG{index:011}" for index in range(1, 25)]
SYMBOLS = [f"GEN{index}" for index in range(24)]


def make_log_values(genes=GENES, samples=SAMPLES):
    values = np.random.default_rng(0).normal(7, 2, (len(genes), len(samples))).round(4)
    return pd.DataFrame(values, pd.Index(genes, name="gene_id"), samples)


def make_counts(genes=GENES):
    random = np.random.default_rng(1)
    means = np.exp(random.uniform(4, 9, (len(genes), 1))) * random.uniform(0.5, 2, (len(genes), len(SAMPLES)))
    return pd.DataFrame(random.poisson(means), pd.Index(genes, name="gene_id"), SAMPLES)


def make_sheet(samples=SAMPLES, **columns):
    return pd.DataFrame({"sample": samples, "group": ["control"] * 4 + ["treated"] * 4, **columns})


def format_tsv(frame, **options):
    return frame.to_csv(**{"sep": "\t", "index": frame.index.name is not None, **options})


def make_graph(genes=GENES, pathway_id="p", **names):
    empty = np.zeros(0, dtype=int)
    return Pathway(
        pathway_id=pathway_id,
        title="",
        genes=tuple(sorted(genes)),
        arcs=empty.reshape(0, 2),
        weights=empty,
        origins=empty,
        subtypes=(),
        **{kind: dict(zip(genes, values, strict=True)) for kind, values in names.items()},
    )


def get_exclusion_reasons(result):
    return {exclusion.name: exclusion.reason for exclusion in result.left_out}


def assert_same_expression(actual, expected):
    assert actual.genes == expected.genes
    assert np.array_equal(actual.values, expected.values, equal_nan=True)
