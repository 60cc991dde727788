"""Simulated studies whose samples share the effects of columns of the sheet."""

import numpy as np
import pandas as pd

from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from tests.expression.helpers import make_graph

GENES = [f"g{index:03}" for index in range(400)]


def make_sheet(**columns):
    """Return a sheet with `columns`. A string gives one character to each sample."""
    sheet = pd.DataFrame({name: list(values) for name, values in columns.items()})
    return sheet.assign(sample=[f"s{index:03}" for index in range(len(sheet))])


def make_nested_sheet(sample_counts, column="patient"):
    """Return a sheet with `sample_counts` samples by subject. The first half of the subjects is group a."""
    subjects = np.repeat(np.arange(len(sample_counts)), sample_counts)
    groups = np.where(subjects < len(sample_counts) / 2, "a", "b")
    return make_sheet(group=groups, **{column: [f"p{index}" for index in subjects]})


def simulate_values(sheet, seed=0, **effect_sds):
    """Return log values with a noise SD of 0.3, and a random effect of each column in `effect_sds`."""
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 1, (len(GENES), 1)) + rng.normal(0, 0.3, (len(GENES), len(sheet)))
    for column, effect_sd in effect_sds.items():
        levels, indices = np.unique(sheet[column], return_inverse=True)
        values += rng.normal(0, effect_sd, (len(GENES), len(levels)))[:, indices]
    return pd.DataFrame(values, pd.Index(GENES, name="gene_id"), sheet["sample"].tolist())


def build_test_study(values, sheet, keep_samples=(), **contrast):
    expression = load_expression(values, sheet, values="log", keep_samples=keep_samples)
    defaults = {} if "formula" in contrast else {"reference": "a"}
    return build_study(expression, Contrast(**defaults | contrast), [make_graph(list(values.index))])
