"""The whole chain on a table of gene statistics."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pathsource
from pathsource.core.errors import CoreCause
from pathsource.pipeline.runner import NEEDS_SAMPLES

GENES = [f"g{number:04}" for number in range(1000)]
GRAPHS = {
    f"p{index:02}": nx.path_graph(GENES[20 * index : 20 * index + 20], nx.DiGraph) for index in range(20)
}
REGULONS = pd.DataFrame({"source": np.repeat(GENES[900:920], 20), "target": GENES[400:800], "weight": 1})


def make_table(form):
    """Simulate a table in which p03 is up, and the targets of g0902 are down."""
    t = np.random.default_rng(0).normal(size=1000)
    t[60:80] += 4
    t[440:460] -= 4
    if form == "rnk":
        return pd.DataFrame({"gene": GENES, "metric": t})
    p_values = 2 * stats.norm.sf(abs(t))
    return pd.DataFrame({"gene": GENES, "logFC": t / 4, "AveExpr": 5.0, "t": t, "P.Value": p_values})


@pytest.mark.parametrize("form", ["limma", "rnk"])
def test_statistics_give_ranks_regulators_and_a_status_for_the_other_methods(form, tmp_path):
    summary = pathsource.run(graphs=GRAPHS, statistics=make_table(form), regulons=REGULONS, out=tmp_path)
    pathways = summary["pathways"]
    assert pathways.loc[0, ["pathway_id", "direction", "standing"]].tolist() == ["p03", "up", "stands out"]
    assert {*pathways["semgsa_status"], *pathways["sourceset_status"]} == {NEEDS_SAMPLES}
    assert summary["regulators"].loc[0, ["gene_id", "direction"]].tolist() == ["g0902", "inhibited"]
    assert summary["genes"]["gene_id"][0] == "g0902"
    assert "pathway_scores" not in summary
    combined = pathsource.combine_results([tmp_path], tmp_path / "steps" / "graphs.zip")
    assert all(combined.get_table(name).equals(summary.get_table(name)) for name in summary)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"statistics": make_table("limma"), "reference": "a"}, CoreCause.OPTION_CONFLICT),
        ({}, CoreCause.OPTION_MISSING),
    ],
)
def test_exactly_one_kind_of_study_is_needed(options, cause):
    with pytest.raises(pathsource.UsageError) as error:
        pathsource.run(graphs=GRAPHS, **options)
    assert error.value.cause == cause
