"""Small studies and graphs for tests, and the location of the real ones."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import strategies as st

from pathsource.core.design import Design

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("PATHSOURCE_SHARED", ROOT.parent / "shared")).resolve()  # real data, R's outputs

seeds = st.integers(0, 2**32 - 1)


def read_tsv(path, *text):
    return pd.read_csv(path, sep="\t", dtype=dict.fromkeys(text, str), keep_default_na=False)


def get_small_study_arguments(small):
    """Return the keywords of either method for the simulated study of tests/data/small."""
    return {
        "graphs": small / "graphs",
        "expression": small / "expression.tsv",
        "samples": small / "samples.tsv",
        "reference": "control",
    }


def get_leukemia_arguments(shared, graphs):
    directory = shared / "data" / "studies" / "all_leukemia"
    return {
        "graphs": graphs,
        "expression": directory / "expression.tsv.gz",
        "samples": directory / "samples.tsv",
        "reference": "NEG",
    }


def format_options(arguments):
    """Format keywords as command-line options."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in arguments.items()]


def make_design(references, targets, **covariates):
    size = references + targets
    names = tuple(f"s{number:03}" for number in range(size))
    return Design.from_two_groups(samples=names, is_target=np.arange(size) >= references, **covariates)


def make_frames(values, is_target, **columns):
    """Build a matrix with the genes g00, g01, ... and its sheet, whose groups are `a` and `b`."""
    samples = [f"s{number:03}" for number in range(len(is_target))]
    matrix = pd.DataFrame(values, [f"g{number:02}" for number in range(len(values))], samples)
    return matrix, pd.DataFrame({"sample": samples, "group": np.where(is_target, "b", "a"), **columns})


def draw_arcs(random, size, density):
    arcs = random.random((size, size)) < density
    np.fill_diagonal(arcs, False)
    return arcs


def make_digraph(arcs, name="path"):
    graph = nx.relabel_nodes(nx.DiGraph(arcs.astype(int)), "g{:02}".format)
    graph.graph["pathway_id"] = name
    return graph


def make_term_design(tested, **covariates):
    """Build the design that tests the (n,) or (n, q) columns `tested`."""
    tested = np.asarray(tested, dtype=float).reshape(len(tested), -1)
    groups = tuple(map(str, tested.tolist()))
    names = tuple(f"s{number:03}" for number in range(len(tested)))
    return Design(samples=names, tested=tested, groups=groups, levels=tuple(sorted({*groups})), **covariates)
