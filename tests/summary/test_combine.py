import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from pathsource.core.errors import InputError
from pathsource.methods.semgsa.steiner import compute_edge_costs, find_steiner_forest
from pathsource.methods.sourceset.indices import rescale_p_values
from pathsource.summary.causes import SummaryCause
from pathsource.summary.combine import build_summary
from pathsource.summary.tables import SUMMARY_TABLES
from tests.studies import seeds
from tests.summary.result_factories import GRAPHS, make_both_results, make_result


@pytest.fixture(scope="module")
def summary():
    return build_summary(make_both_results(), GRAPHS)


def get_arc_names(network):
    return {network.graph.genes[a] + network.graph.genes[b] for a, b in network.graph.arcs}


def alter_provenance(original, field, **values):
    return replace(original, provenance={**original.provenance, field: original.provenance[field] | values})


def reverse_column(original, name, column):
    table = original.tables[name]
    table = table.set_column(table.column_names.index(column), column, table[column][::-1])
    return replace(original, tables={**original.tables, name: table})


def test_pathways_are_side_by_side_and_adjusted_over_the_tested_ones(summary):
    table = summary["pathways"]
    assert table["pathway_id"].tolist() == ["p1", "p2", "p3", "p4"]
    for method in ("semgsa", "sourceset"):
        np.testing.assert_allclose(table[f"{method}_p_adjusted"], [3e-6, 0.012, 1, np.nan])
        np.testing.assert_allclose(table[f"{method}_q_value"], [3e-6, 0.006, 0.6, np.nan])
    primary = summary.get_table("pathways")["sourceset_primary_genes"]
    assert primary.to_pylist() == [["A", "B", "E"], ["A"], [], None]
    assert table["sourceset_total_impact"][0] == 4 / 5


def test_gene_indices_follow_their_definitions(summary):
    genes = summary["genes"].set_index("gene_id")
    assert genes.index[0] == "a"
    assert genes.loc["m", ["rank", "n_graphs"]].isna().all()
    expected = {
        "n_primary": 1,
        "n_secondary": 0,
        "n_core": 0,
        "n_graphs": 2,
        "specificity": 2 / 3,
        "primary_impact": 1 / 2,
        "total_impact": 1 / 2,
        "score": -math.log((0.005 + 0.525) / 2),
        "relevance": 1 / 3,
        "n_deg": 1,
    }
    assert genes.loc["e", list(expected)].to_dict() == pytest.approx(expected)


def test_without_scores_roles_in_significant_pathways_rank_first():
    results = make_both_results(
        has_enrichment=False,
        p_values={"p1": 0.5, "p2": 0.5, "p3": 1e-6},
        primary={"p1": "a", "p2": "a", "p3": "ih"},
    )
    genes = build_summary(results)["genes"].head(3)
    columns = ["gene_id", "n_core_significant", "n_primary_significant", "n_core"]
    assert genes[columns].to_numpy().tolist() == [["i", 1, 1, 1], ["h", 0, 1, 0], ["a", 0, 0, 2]]


def test_the_methods_may_have_read_the_same_study_from_different_files():
    prepared = alter_provenance(make_result("sourceset"), "checksums", expression="prepared")
    assert list(build_summary([prepared, make_result("semgsa")]).comparisons[0].results) == [
        "semgsa",
        "sourceset",
    ]


def test_rescaling_maps_the_threshold_to_alpha():
    p, threshold = np.array([0.001, 0.002, 1, 1]), np.array([0.002, 0.002, 0.002, 0])
    np.testing.assert_allclose(rescale_p_values(p, threshold, 0.05), [0.025, 0.05, 1, 1])


def test_modules_are_the_connected_parts_of_a_primary_set(summary):
    rows = summary.get_table("modules").select(["pathway_id", "module", "symbols"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("p1", 1, ["A", "B"]),
        ("p1", 2, ["E"]),
        ("p2", 1, ["A"]),
    ]


def test_the_union_has_only_arcs_within_one_primary_set():
    union = (
        build_summary(make_both_results(primary={"p1": "ab", "p2": "a", "p3": "hj"}), GRAPHS)
        .comparisons[0]
        .networks["source_union"]
    )
    assert union.graph.genes == tuple("abhj")
    assert get_arc_names(union) == {"ab"}


def test_the_steiner_tree_takes_the_edges_whose_correlation_changed(summary):
    steiner = summary.comparisons[0].networks["steiner"]
    assert get_arc_names(steiner) == {"ab", "af", "fg", "ge"}
    assert steiner.nodes.query("steiner_role == 'connector'").index.tolist() == ["f", "g"]
    assert get_arc_names(
        build_summary(make_both_results(), GRAPHS, {"steiner_genes": 2}).comparisons[0].networks["steiner"]
    ) == {"ab"}


def test_the_steiner_tree_keeps_to_significant_pathways_and_spans_each_component():
    results = make_both_results(
        p_values={"p1": 1e-6, "p2": 0.06, "p3": 1e-6}, primary={"p1": "ae", "p3": "hj"}
    )
    assert get_arc_names(build_summary(results, GRAPHS).comparisons[0].networks["steiner"]) == {
        "ab",
        "bc",
        "cd",
        "de",
        "hi",
        "ij",
    }


@given(seeds)
def test_the_steiner_forest_joins_what_can_be_joined_within_mehlhorns_bound(seed):
    random = np.random.default_rng(seed)
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 35, seed), str)
    costs, terminals = random.choice([1.0, 2.0, 2.5], 35), random.choice(list(graph), 8, False).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, costs, strict=True)), "weight")
    forest = graph.edge_subgraph(
        find_steiner_forest(*map(list, zip(*graph.edges, strict=True)), costs, terminals)
    )
    distances = nx.Graph()
    for start in terminals:
        reached = nx.single_source_dijkstra_path_length(graph, start)
        distances.add_weighted_edges_from((start, end, reached[end]) for end in terminals if end in reached)
    assert all(first == second or nx.has_path(forest, first, second) for first, second in distances.edges)
    assert all(gene in terminals for gene, degree in forest.degree if degree == 1)
    assert not nx.cycle_basis(forest)
    assert forest.size("weight") <= nx.minimum_spanning_tree(distances).size("weight")


def test_edge_costs_come_from_fishers_z_and_stay_finite():
    z = (math.atanh(0.7) - math.atanh(0.1)) / math.sqrt(1 / 7 + 1 / 17)
    first, second = np.array([0.1, 1, np.nan, 0.3]), np.array([0.7, -1, 0.2, 0.3])
    costs = compute_edge_costs(first, second, [10, 20])
    assert costs[0] == pytest.approx(-1 / math.log(2 * stats.norm.sf(z)))
    assert 0 < costs[1] < costs[0] < costs[2] == costs[3] < math.inf
    assert len(set(compute_edge_costs(first, second, [3, 3]))) == 1


def test_untested_pathways_are_listed_with_excluded_samples(summary):
    assert summary["left_out"].drop(columns="contrast").to_numpy().tolist() == [
        ["pathway", "p4", "SEMgsa: too few genes"],
        ["pathway", "p4", "SourceSet: too few genes"],
        ["sample", "s99", "not in the matrix"],
    ]


@pytest.mark.parametrize("count", [2, 6])
def test_any_sharding_in_any_order_gives_the_same_tables(summary, count):
    shards = [result for index in range(count, 0, -1) for result in make_both_results(shard=(index, count))]
    merged = build_summary(shards, GRAPHS[::-1])
    assert all(merged.get_table(name).equals(summary.get_table(name)) for name in SUMMARY_TABLES)
    assert merged.provenance == summary.provenance


@pytest.mark.parametrize(("method", "absent"), [("semgsa", "n_primary"), ("sourceset", "n_deg")])
def test_one_method_leaves_the_other_ones_columns_null(method, absent):
    summary = build_summary([make_result(method)], GRAPHS)
    assert summary["genes"][absent].isna().all()
    assert summary["genes"].set_index("gene_id").loc["a", "n_graphs"] == 2
    assert summary["pathways"].filter(regex="(semgsa|sourceset)_p_value").count().sum() == 3


def test_contrasts_are_adjusted_apart():
    table = build_summary(
        [make_result("semgsa", contrast="two", p_values={"p2": 0.02}), make_result("semgsa")]
    )["pathways"]
    assert table.query("pathway_id == 'p2'").set_index("contrast")["semgsa_p_adjusted"].to_dict() == {
        "T_vs_C": 0.012,
        "two": 0.02,
    }


RETYPED_GRAPHS = [replace(graph, subtypes=("expression",) * len(graph.arcs)) for graph in GRAPHS]
FIRST, SECOND = (make_result("semgsa", shard=(index, 2)) for index in (1, 2))


def make_second_shard(field, **values):
    return alter_provenance(SECOND, field, **values)


@pytest.mark.parametrize(
    ("results", "cause", "details"),
    [
        ([], SummaryCause.NO_RESULTS, {}),
        ([SECOND], SummaryCause.MISSING_SHARD, {"shards": [1]}),
        ([FIRST, SECOND, FIRST], SummaryCause.REPEATED_SHARD, {"labels": ["result 1", "result 3"]}),
        ([make_result("semgsa", GRAPHS[:3])], SummaryCause.GRAPHS_DIFFER, {}),
        ([make_result("semgsa", RETYPED_GRAPHS)], SummaryCause.GRAPHS_DIFFER, {}),
    ],
)
def test_incomplete_results_and_other_graphs_are_refused(results, cause, details):
    with pytest.raises(InputError) as error:
        build_summary(results, GRAPHS)
    assert (error.value.cause, error.value.details) == (cause, details)


@pytest.mark.parametrize(
    ("shard", "setting"),
    [
        (make_result("semgsa", shard=(2, 3)), "shard_count"),
        (make_result("semgsa", RETYPED_GRAPHS, shard=(2, 2)), "arc_subtypes_checksum"),
        (make_second_shard("options", seed=1), "seed"),
        (make_second_shard("options", test="semgraph"), "test"),
        (make_second_shard("options", pathways=["p1"]), "pathways"),
        (make_second_shard("contrast", covariates=["batch"]), "covariates"),
        (make_second_shard("checksums", expression="x"), "expression_checksum"),
        (make_second_shard("checksums", id_map="x"), "id_map_checksum"),
    ],
)
def test_shards_with_different_settings_are_refused(shard, setting):
    with pytest.raises(InputError) as error:
        build_summary([FIRST, shard], GRAPHS)
    assert (error.value.cause, error.value.details) == (SummaryCause.SHARDS_DIFFER, {"setting": setting})


@pytest.mark.parametrize(
    ("result", "setting"),
    [
        (alter_provenance(make_result("sourceset"), "contrast", reference="T"), "reference"),
        (reverse_column(make_result("sourceset"), "samples", "group"), "samples"),
        (reverse_column(make_result("sourceset"), "measured", "log_fc"), "expression_values"),
    ],
)
def test_methods_that_ran_on_different_studies_are_refused(result, setting):
    with pytest.raises(InputError) as error:
        build_summary([FIRST, SECOND, result], GRAPHS)
    assert (error.value.cause, error.value.details) == (SummaryCause.STUDIES_DIFFER, {"setting": setting})


def test_the_wording_of_a_contrast_does_not_prevent_combining():
    summary = build_summary([FIRST, make_second_shard("contrast", meaning="larger in T")])
    assert len(summary["pathways"]) == len(GRAPHS)
