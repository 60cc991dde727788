"""The default ranks, on simulated studies whose answer is planted."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

import pathsource
from pathsource.methods.enrichment.analysis import call_directions
from pathsource.methods.rank_scores import WITH_REGULONS, WITHOUT_REGULATORS
from pathsource.summary.ranking import add_method_evidence, rank_pathways, score_gene_tests
from tests.studies import ROOT

GENES = [f"g{number:03}" for number in range(600)]
SAMPLES = [f"s{number:02}" for number in range(12)]
SHEET = pd.DataFrame({"sample": SAMPLES, "group": ["a"] * 6 + ["b"] * 6, "time": list("xyz") * 4})
IS_TARGET = (SHEET["group"] == "b").to_numpy()
FACTOR, TARGETS, REPRESSED = "g020", GENES[21:30], GENES[30:33]
SCORES = ["direction", "mean_log_fc", "enrichment", "enrichment_q_value"]


def make_graphs():
    """Chains p00 to p19 of 20 genes. p01 has a transcription factor; and `twin` has most of p00."""
    actual = {
        f"p{index:02}": nx.path_graph(GENES[20 * index : 20 * index + 20], nx.DiGraph) for index in range(20)
    }
    actual["p01"].add_edges_from(((FACTOR, item) for item in TARGETS), subtypes="expression", weight=1)
    actual["p01"].add_edges_from(((FACTOR, item) for item in REPRESSED), subtypes="repression", weight=-1)
    actual["twin"] = nx.path_graph(GENES[:18] + GENES[400:430], nx.DiGraph)
    return actual | {"tiny": nx.path_graph(GENES[500:503], nx.DiGraph)}


def make_matrix(effects, pattern=IS_TARGET):
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 0.5, (600, 12)), GENES, SAMPLES)
    for genes, effect in effects:
        values.loc[genes] += effect * pattern
    return values


def run_study(values, pathways=None, **options):
    options = {"methods": ["sem-gsa"]} | ({} if "formula" in options else {"reference": "a"}) | options
    return pathsource.run(graphs=pathways or make_graphs(), expression=values, samples=SHEET, **options)


@pytest.fixture(scope="module")
def lowered():
    return make_matrix([(GENES[:10], -2)])


@pytest.fixture(scope="module")
def summary(lowered):
    return run_study(lowered, methods=["sem-gsa", "source-set"])


def test_the_planted_pathway_leads_with_its_direction_and_genes(summary):
    pathways = summary["pathways"]
    assert pathways.columns[:12].tolist() == [
        *("contrast", "pathway_id", "title", "rank", "direction", "mean_log_fc", "enrichment"),
        *("enrichment_p_value", "enrichment_q_value", "q_value", "leading_genes", "similar_to"),
    ]
    first, second, last = (pathways.iloc[index] for index in (0, 1, -1))
    assert first[["pathway_id", "direction", "standing"]].tolist() == ["p00", "down", "stands out"]
    assert first["mean_log_fc"] == pytest.approx(summary["genes"].query("gene_id < 'g020'")["log_fc"].mean())
    strongest = summary["genes"].sort_values("t")["gene_id"]
    assert list(first["leading_genes"]) == strongest[: len(first["leading_genes"])].tolist()
    assert (second["pathway_id"], second["similar_to"]) == ("twin", "p00")
    assert pathways["rank"][:-1].tolist() == list(range(1, 22))
    assert last["pathway_id"] == "tiny" and last[["rank", "direction", "standing"]].isna().all()
    assert summary.comparisons[0].changed["pathway_id"].tolist()[:2] == ["p00", "twin"]


def test_every_table_follows_the_rank(summary):
    comparison = summary.comparisons[0]
    order = comparison.pathways["pathway_id"].tolist()
    for name in ("pathway_genes", "modules"):
        assert summary[name]["pathway_id"].map(order.index).is_monotonic_increasing
    rows = comparison.pathway_genes.query("pathway_id == 'twin'")
    assert rows["gene_id"].tolist() == sorted(make_graphs()["twin"])


def test_shift_is_wilcoxons_statistic_of_the_fold_changes_or_less_where_genes_correlate(summary):
    log_fc = summary.comparisons[0].study["gene_tests"]["log_fc"].to_numpy()
    shifts, ratios = summary["pathways"].set_index("pathway_id")["shift"], []
    for index in (0, *range(2, 20)):
        inside = np.arange(600) // 20 == index
        ratios.append(shifts[f"p{index:02}"] / stats.ranksums(log_fc[inside], log_fc[~inside]).statistic)
    assert min(ratios) > 0.6
    assert max(ratios) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("method", ["sem-gsa", "source-set"])
def test_either_method_alone_scores_pathways_alike(summary, lowered, method):
    alone = run_study(lowered, methods=[method])["pathways"]
    assert alone["pathway_id"][0] == "p00"
    single, both = (
        item.set_index("pathway_id").sort_index()[SCORES] for item in (alone, summary["pathways"])
    )
    pd.testing.assert_frame_equal(single, both)
    assert alone["q_value"].equals(alone[f"{method.replace('-', '')}_q_value"])


def test_chosen_pathways_keep_their_scores(summary, lowered):
    chosen = run_study(lowered, pathway=["p05", "twin"])
    assert chosen["pathways"][["pathway_id", "rank"]].to_numpy().tolist() == [["twin", 1], ["p05", 2]]
    assert chosen["pathways"]["enrichment"][0] == summary["pathways"]["enrichment"][1]
    assert len(chosen["genes"]) == 600
    assert {pathway for held in chosen["genes"]["pathway_ids"] for pathway in held} == {"p05", "twin"}


def test_swapping_the_groups_turns_the_directions_and_keeps_the_ranks(summary, lowered):
    swapped, plain = run_study(lowered, reference="b")["pathways"], summary["pathways"]
    assert swapped["pathway_id"].equals(plain["pathway_id"])
    assert swapped["direction"].replace({"up": "down", "down": "up"}).equals(plain["direction"])


def test_gene_sets_without_arcs_are_ranked(lowered, tmp_path):
    sets = tmp_path / "sets.gmt"
    sets.write_text("".join("\t".join([name, name, *graph]) + "\n" for name, graph in make_graphs().items()))
    actual = run_study(lowered, sets)
    assert actual["pathways"]["pathway_id"][0] == "p00"
    assert actual["pathways"]["regulation"].isna().all()
    assert set(actual["genes"]["gene_id"][:10]) == set(GENES[:10])


@pytest.mark.parametrize("methods", [["sem-gsa"], ["find-regulators"]])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_factor_whose_transcript_stays_is_found_by_its_targets(sign, methods):
    actual = run_study(make_matrix([(TARGETS, 1.5 * sign), (REPRESSED, -1.5 * sign)]), methods=methods)
    gene, pathway = actual["genes"].iloc[0], actual["pathways"].iloc[0]
    assert (gene["gene_id"], gene["n_targets"]) == (FACTOR, 12)
    assert gene["q_value"] > 0.05
    assert gene["target_score"] * sign > 5
    assert (pathway["pathway_id"], pathway["regulator"]) == ("p01", FACTOR)


def test_duplicate_pathways_do_not_change_source_scores(lowered):
    copies = make_graphs() | {f"copy{index}": make_graphs()["p01"] for index in range(5)}
    single, repeated = (run_study(lowered, item)["genes"] for item in (make_graphs(), copies))
    pd.testing.assert_frame_equal(single[["gene_id", "source_score"]], repeated[["gene_id", "source_score"]])


@pytest.mark.parametrize("methods", [["sem-gsa"], ["find-regulators"]])
def test_one_strong_gene_does_not_outrank_a_moderate_change_of_several(methods):
    values = make_matrix([(["g045"], 12), (GENES[100:108], 1)])
    pathways = run_study(values, methods=methods)["pathways"].set_index("pathway_id")
    assert pathways.index[0] == "p05"
    assert pathways["peak"].idxmax() == "p02"


def test_a_factor_with_one_arc_is_no_regulator():
    graphs = make_graphs()
    graphs["p02"].add_edge("g040", "g045", subtypes="expression", weight=1)
    for methods in (["sem-gsa"], ["find-regulators"]):
        pathways = run_study(make_matrix([(["g040", "g045"], 6)]), graphs, methods=methods)["pathways"]
        assert pathways.set_index("pathway_id")["regulator"].dropna().to_dict() == {"p01": FACTOR}


def test_every_tested_gene_has_a_row_with_its_pathways_in_rank_order(summary):
    genes = summary["genes"].set_index("gene_id")
    held = {gene for graph in make_graphs().values() for gene in graph}
    assert sorted(genes.index) == GENES
    assert set(genes.index[: len(held)]) == held
    assert genes["rank"].dropna().tolist() == list(range(1, len(held) + 1))
    assert [list(genes["pathway_ids"][gene]) for gene in ("g000", "g019", "g599")] == [
        ["p00", "twin"],
        ["p00"],
        [],
    ]


def test_ranks_and_standing_do_not_depend_on_the_seed(lowered):
    first, second = (run_study(lowered, methods=["find-regulators"], seed=seed) for seed in (0, 1))
    for name in ("pathways", "genes", "regulators", "causal_paths"):
        assert first.get_table(name).equals(second.get_table(name))


def test_gene_ranks_do_not_depend_on_resamples_or_sample_names():
    values = make_matrix(
        [(GENES[:400:7], np.linspace(0.5, 1.5, 58)[:, None])]
    )  # many near the core's threshold
    names = dict(zip(SAMPLES, np.random.default_rng(0).permutation(SAMPLES), strict=True))
    options = {"graphs": make_graphs(), "reference": "a", "methods": ["source-set", "find-regulators"]}
    options["permutations"] = 200  # fewer than the splits, so they are sampled
    first, *others = (
        pathsource.run(expression=values, samples=SHEET, **options)["genes"],
        pathsource.run(expression=values, samples=SHEET, seed=1, **options)["genes"],
        pathsource.run(
            expression=values.rename(columns=names), samples=SHEET.replace({"sample": names}), **options
        )["genes"],
    )
    columns = ["gene_id", "rank", "source_score"]
    for other in others:
        assert not other["score"].equals(first["score"])
        pd.testing.assert_frame_equal(other[columns], first[columns])


def test_one_strong_gene_sets_no_direction():
    values = make_matrix([(["g045"], 6), (GENES[46:60], -0.6)])
    pathway = run_study(values)["pathways"].iloc[0]
    assert (pathway["pathway_id"], pathway["leading_genes"][0]) == ("p02", "g045")
    assert pathway["direction"] != "up"


def test_a_term_without_a_sign_has_level_means_and_no_direction():
    values = make_matrix([(GENES[60:80], 3)], (SHEET["time"] == "y").to_numpy())
    values.loc[GENES[60:80]] += 5 * IS_TARGET
    actual = run_study(values, formula="~ group + time", term="time")
    pathway = actual["pathways"].iloc[0]
    assert pathway["pathway_id"] == "p03"
    assert pathway[["direction", "mean_log_fc", "shift"]].isna().all()
    np.testing.assert_allclose(pathway["level_means"], [-1, 2, -1], atol=0.15)


def test_results_of_format_1_are_ranked_on_their_p_values_and_say_so(caplog):
    actual = pathsource.combine_results(sorted((ROOT / "tests/data/format-1").glob("s*.zip")))
    assert actual.provenance["analyses"][0]["cautions"][0] in caplog.text
    pathways, genes = actual["pathways"], actual["genes"]
    assert pathways["rank"].tolist() == pathways["semgsa_p_value"].rank().tolist() == [1, 2]
    means = actual["pathway_genes"].groupby("pathway_id")["log_fc"].mean()
    np.testing.assert_allclose(pathways["mean_log_fc"], means[pathways["pathway_id"]])
    assert pathways["direction"].notna().all() and pathways["enrichment"].isna().all()
    assert genes["rank"].tolist() == list(range(1, len(genes) + 1))
    assert genes["n_core_significant"].is_monotonic_decreasing


@given(st.lists(st.floats(-9, 9), min_size=1), st.floats(-2, 2))
def test_no_direction_goes_against_the_mean_fold_change(weighted_t, mean):
    weights = csr_array(np.ones((1, len(weighted_t))))
    sign = {"up": 1, "down": -1, "mixed": 0}[
        call_directions(weights, np.array(weighted_t), np.array([mean]))[0]
    ]
    assert sign == 0 or (sign * mean > 0 and sign * sum(weighted_t) > 0)


def test_pathway_rank_sums_the_neg_log_p_of_its_terms():
    scores = pd.DataFrame(
        {"member_score": [4, 3, 2, 1], "regulator_score": [0, 1, 5, 2], "cause_score": [1, 2, 4, 3]},
        list("abcd"),
    ).assign(
        enrichment=0, enrichment_p_value=0.5, shift=np.nan, peak=1, leading_gene_ids=["x", "y", "z", "x"]
    )
    # The weighted products of the relative ranks of a, b, c and d are 0.25, 0.302, 0.066 and 0.297.
    actual = rank_pathways(scores, WITH_REGULONS)
    assert list(actual["similar_to"].fillna("").items()) == [("c", ""), ("a", ""), ("d", "a"), ("b", "")]
    assert rank_pathways(scores).index.tolist() == list("abcd")
    stored = scores.assign(member_score=np.nan, enrichment=[1, 3, 2, 0])
    assert rank_pathways(stored).index.tolist() == list("bcad")


def test_pathway_rank_adds_the_larger_of_shift_and_peak_and_the_outlier_term():
    rng = np.random.default_rng(0)
    columns = ["member_score", "regulator_score", "cause_score", "shift", "peak", "enrichment"]
    scores = pd.DataFrame(rng.normal(size=(200, 6)), columns=columns).rename(str)
    scores = scores.assign(enrichment_p_value=0.5, leading_gene_ids=scores.index)
    scores.loc["0", ["member_score", "regulator_score", "cause_score"]] = 30, 0, 0
    terms = -np.log(scores[columns].assign(shift=scores["shift"].abs()).rank(ascending=False, pct=True))
    outliers = -np.log(np.minimum(200 * stats.norm.sf(stats.zscore(scores["member_score"])), 1))
    expected = terms["member_score"] + terms["regulator_score"] + 0.25 * outliers
    expected += 0.75 * (terms["cause_score"] + terms[["shift", "peak"]].max(axis=1))
    actual = rank_pathways(scores, WITH_REGULONS).index
    assert actual[0] == "0"
    assert expected[actual].round(8).is_monotonic_decreasing


def test_source_score_sums_neg_log_p_values():
    tests = pd.DataFrame({"equivalent_t": [1, -4, 2, 3.9], "n_targets": [4, 0, 1, 0]}, list("abcd"))
    tests["target_p_value"] = [0.01, np.nan, 1e-9, np.nan]
    evidence = [pd.Series({"a": 0, "b": 0, "c": 0.5}), pd.Series(dtype=float)]
    actual = add_method_evidence(score_gene_tests(tests)[:3], evidence, WITHOUT_REGULATORS)
    expected = [0.75 * np.log(100) + 0.25, np.log(4 / 2) + 1, np.log(4 / 3) + 1 + np.log(3) / 3]
    np.testing.assert_allclose(actual, expected)


def test_source_score_of_an_unsigned_term_uses_the_equivalent_t():
    summary = run_study(
        make_matrix([(GENES[60:80], 2)], (SHEET["time"] == "y").to_numpy()), formula="~ time", term="time"
    )
    tests = summary.comparisons[0].study["gene_tests"].set_index("gene_id")
    t = tests["equivalent_t"]
    assert np.corrcoef(t, stats.norm.isf(tests["p_value"] / 2))[0, 1] > 0.98
    genes = summary["genes"].query("n_targets == 0").dropna(subset="rank").set_index("gene_id")
    expected = [1 - np.log((t >= 0.9 * t[gene]).mean()) for gene in genes.index]
    np.testing.assert_allclose(genes["source_score"], expected)
