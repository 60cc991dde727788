"""Simulated RNA-seq studies of realistic size, in common units."""

import numpy as np
import pandas as pd

from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from tests.expression.helpers import make_graph

GENE_COUNT = 3000
GENE_IDS = pd.Index([f"g{number:04}" for number in range(GENE_COUNT)], name="gene_id")


def simulate_counts(depths, seed=0, variation=0.15):
    """Return negative-binomial counts without differential expression, one sample per depth."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(np.log(20), 2.5, (GENE_COUNT, 1)) * np.asarray(depths)
    counts = rng.poisson(means * rng.gamma(variation**-2, variation**2, means.shape))
    return pd.DataFrame(counts.astype(float), GENE_IDS, [f"s{number:03}" for number in range(len(depths))])


def to_tpm(counts):
    rates = counts / np.random.default_rng(1).lognormal(0, 0.6, (len(counts), 1))
    return (1e6 * rates / rates.sum()).round(3)


TRANSFORMS = {
    "whole": lambda counts: counts,
    "fractional": lambda counts: (counts * np.random.default_rng(2).normal(1, 0.01, counts.shape)).round(3),
    "normalised": lambda counts: (counts / counts.sum() * counts.sum().mean()).round(3),
    "cpm": lambda counts: (1e6 * counts / counts.sum()).round(2),
    "proportions": lambda counts: counts / counts.sum(),
    "logged": lambda counts: np.log2(counts + 1).round(4),
    "ln": lambda counts: np.log1p(counts).round(4),
    "log cpm": lambda counts: np.log2(1e6 * counts / counts.sum() + 1).round(4),
    "tpm": to_tpm,
    "log tpm": lambda counts: np.log2(to_tpm(counts) + 1).round(4),
}


def make_two_group_sheet(frame, **columns):
    """Return a sample sheet that labels the first half of the columns of `frame` as controls."""
    is_target = np.arange(frame.shape[1]) >= frame.shape[1] / 2
    return pd.DataFrame(
        {"sample": frame.columns, "group": np.where(is_target, "treated", "control"), **columns}
    )


def make_study(frame, samples=None, **contrast):
    expression = load_expression(frame, make_two_group_sheet(frame) if samples is None else samples)
    return build_study(expression, Contrast(reference="control", **contrast), [make_graph(list(GENE_IDS))])
