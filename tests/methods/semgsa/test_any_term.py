"""SEMgsa through the API, for terms other than two groups and for unequal group variances."""

import numpy as np
import pytest

import pathsource
from pathsource.methods.semgsa.causes import SemGsaCause
from tests.studies import draw_arcs, make_digraph, make_frames

SHEET = {
    "dose": np.tile([0, 1, 2, 5], 6),
    "time": np.repeat(["t0", "t1", "t2"], 8),
    "drug": np.tile(["none", "some"], 12),
    "subject": np.tile(list("pqrstuvw"), 3),
}
IS_B = np.tile([False, False, True, True], 6)
TERMS = {
    "dose": ({"formula": "~ time + dose", "term": "dose"}, -SHEET["dose"] / 2, "inhibited"),
    "interaction": (
        {"formula": "~ time + group * drug", "term": "group:drug", "levels": {"group": "a", "drug": "none"}},
        4 * IS_B * (SHEET["drug"] == "some"),
        "activated",
    ),
    "course": ({"formula": "~ subject + time", "term": "time"}, 2 * (SHEET["time"] == "t1"), None),
}


def generate_disjoint_pathways(pathway_count, gene_count, rng):
    graphs = [make_digraph(draw_arcs(rng, gene_count, 0.1), f"p{index:03}") for index in range(pathway_count)]
    for index, graph in enumerate(graphs):
        yield type(graph)(
            [
                (f"g{int(u[1:]) + index * gene_count:02}", f"g{int(v[1:]) + index * gene_count:02}")
                for u, v in graph.edges
            ],
            **graph.graph,
        )


@pytest.mark.parametrize("name", TERMS)
def test_only_the_tested_term_yields_significant_pathways(name):
    options, effect, direction = TERMS[name]
    rng = np.random.default_rng(0)
    values = rng.normal(10, 1, (600, 24))
    nuisance_codes = np.unique(SHEET["subject" if name == "course" else "time"], return_inverse=True)[1]
    nuisance_effects = rng.normal(0, 2, (600, 8))[:, nuisance_codes]
    group_effects = np.outer(rng.normal(0, 2, 600), IS_B) * (name != "dose")
    values += nuisance_effects + group_effects
    values[:8] += effect
    result = pathsource.sem_gsa(
        list(generate_disjoint_pathways(30, 20, rng)),
        *make_frames(values, IS_B, **SHEET),
        **options,
        strict=True,
    )

    rows = result["pathways"].sort_values("pathway_id")
    assert rows["p_value"].iloc[0] < 1e-3 < rows["p_value"].iloc[1:].min()
    assert rows["direction"].dropna().tolist()[:1] == ([direction] if direction else [])
    genes = result["genes"].query("n_parents == 0").merge(result["gene_tests"], on="gene_id")
    np.testing.assert_allclose(genes["t_x"], genes["t_y"], rtol=1e-6)
    sources = set(result["edges"].query("kind == 'group'")["source"])
    assert sources == ({"group"} if direction else {"group_1", "group_2"})


def test_semgraph_rejects_a_numeric_term():
    rng = np.random.default_rng(0)
    inputs = make_frames(rng.normal(size=(20, 24)), IS_B, **SHEET)
    with pytest.raises(pathsource.UsageError) as raised:
        pathsource.sem_gsa(
            list(generate_disjoint_pathways(1, 20, rng)), *inputs, formula="~ dose", test="semgraph"
        )
    assert raised.value.cause is SemGsaCause.SEMGRAPH_NEEDS_TWO_GROUPS


def test_small_high_variance_group_keeps_the_false_positive_rate():
    rng = np.random.default_rng(0)
    is_target = np.arange(45) >= 40
    values = 10 + rng.normal(size=(1000, 45)) * np.where(is_target, 2, 1)
    result = pathsource.sem_gsa(
        list(generate_disjoint_pathways(50, 20, rng)), *make_frames(values, is_target), reference="a"
    )
    assert (result["pathways"]["p_value"] < 0.05).mean() < 0.15
