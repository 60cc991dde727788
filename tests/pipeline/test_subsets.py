"""Contrasts within cell types, and their comparison."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pathsource
from tests.expression.cell_types import simulate_cell_types

GENES = [f"g{number:03}" for number in range(600)]
GRAPHS = {
    f"p{index:02}": nx.path_graph(GENES[20 * index : 20 * index + 20], nx.DiGraph) for index in range(20)
}
OPTIONS = {"reference": "control", "pseudobulk": "sample", "split_by": "cell_type"}


def simulate_responses(rng):
    """Simulate 8 types, the last tiny: p00 responds in types 0 and 1, p01 in type 2, and p02 in all."""
    log_fc = np.zeros((8, len(GENES)))
    log_fc[:2, :20] = log_fc[2, 20:40] = log_fc[:, 40:60] = 1
    return simulate_cell_types(rng, GENES, [80, 60, 50, 40, 30, 20, 12, 3], log_fc)


def test_anndata_cell_types_run_in_one_command_and_are_compared(cli, tmp_path):
    simulate_responses(np.random.default_rng(0)).write_h5ad(tmp_path / "cells.h5ad")
    pathsource.write_graphs(GRAPHS, tmp_path / "graphs.zip")
    inputs = ["--graphs", tmp_path / "graphs.zip", "--expression", tmp_path / "cells.h5ad"]
    options = ["--reference=control", "--pseudobulk=sample", "--split-by=cell_type", "--methods=sem-gsa"]
    cli("run", *inputs, *options, "--out", tmp_path / "out")
    comparison = pd.read_parquet(tmp_path / "out" / "comparison.parquet")
    assert comparison.query("status != 'ok'")["subset"].tolist() == ["type7"]
    patterns = comparison.query("kind == 'pathway'").pivot(index="id", columns="subset", values="pattern")
    assert patterns.columns[patterns.loc["p00"] == "shared"].tolist() == ["type0", "type1"]
    assert patterns.loc["p01", "type2"] == "specific"
    assert np.mean(patterns.loc["p03":] != "none") < 0.05
    assert patterns.loc["p02"].tolist() == ["shared"] * 7
    [shared_with] = comparison.query("id == 'p00' and subset == 'type0'")["shared_with"]
    assert list(shared_with) == ["treated_vs_control.type1"]


@pytest.fixture(scope="module")
def study():
    """Log values of three tissues, of which `c` has one treated sample."""
    sheet = pd.DataFrame(
        {"tissue": [*"a" * 8, *"b" * 8, *"c" * 3], "group": [*["control", "treated"] * 9, "control"]}
    )
    sheet["sample"] = [f"s{number:02}" for number in sheet.index]
    matrix = pd.DataFrame(np.random.default_rng(0).normal(8, 0.5, (600, len(sheet))), GENES, sheet["sample"])
    return {"graphs": GRAPHS, "expression": matrix, "samples": sheet, "reference": "control", "values": "log"}


def test_a_subset_equals_a_run_on_its_samples_and_an_untestable_one_gets_a_status(study):
    results = pathsource.sem_gsa(**study, split_by="tissue")
    assert [result.provenance["contrast"]["subset"] for result in results] == ["a", "b"]
    alone = pathsource.sem_gsa(**study | {"samples": study["samples"].query("tissue == 'b'")})
    np.testing.assert_allclose(results[1]["pathways"]["p_value"], alone["pathways"]["p_value"])
    untested = pathsource.combine_results(results)["comparison"].query("status != 'ok'")
    assert untested["contrast"].tolist() == ["treated_vs_control.c"]


def test_a_contrast_without_a_testable_subset_is_an_error(study):
    with pytest.raises(pathsource.InputError):
        pathsource.sem_gsa(**study | {"reference": "absent"}, split_by="tissue")
