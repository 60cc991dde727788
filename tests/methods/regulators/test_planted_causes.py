"""find-regulators and combine-results on simulated studies whose cause is planted."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pathsource

FACTORS = [f"F{number:02}" for number in range(30)]
TARGETS = {factor: [f"{factor}T{number:02}" for number in range(20)] for factor in FACTORS}
SIGNS = np.tile([1, 1, 1, -1], 5)
RECEPTORS = [f"R{number}" for number in range(10)]  # each controls three factors; the first through a kinase
KINASES = [f"K{number}" for number in range(10)]
UNMEASURED = "F29"
SHEET = pd.DataFrame({"sample": [f"s{number:02}" for number in range(12)], "group": list("aaaaaabbbbbb")})
SHEET["time"] = list("xyz") * 4
IS_TARGET = (SHEET["group"] == "b").to_numpy()

REGULONS = pd.DataFrame(
    [(factor, *arc) for factor in FACTORS for arc in zip(TARGETS[factor], SIGNS, strict=True)],
    columns=["source", "target", "weight"],
)
SIGNALLING = pd.DataFrame(
    [
        arc
        for receptor, kinase, (first, second, third) in zip(
            RECEPTORS, KINASES, np.reshape(FACTORS, (10, 3)), strict=True
        )
        for arc in ((receptor, kinase, 1), (kinase, first, 1), (receptor, second, 1), (receptor, third, -1))
    ],
    columns=REGULONS.columns,
)
GRAPHS = {
    f"p{index}": nx.path_graph(
        [receptor, KINASES[index], FACTORS[3 * index], f"X{index}", f"Y{index}"], nx.DiGraph
    )
    for index, receptor in enumerate(RECEPTORS)
}


def make_matrix(activities, pattern=IS_TARGET, **shifts):
    genes = sorted({*REGULONS["target"], *FACTORS, "unknown"}.union(*GRAPHS.values()) - {UNMEASURED})
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 0.5, (len(genes), 12)), genes, SHEET["sample"])
    for factor, activity in activities.items():
        values.loc[TARGETS[factor]] += np.outer(activity * SIGNS, pattern)
    for gene, shift in shifts.items():
        values.loc[gene] += shift * pattern
    return values


def summarise_matrix(values, **options):
    networks = {"regulons": REGULONS, "signalling": SIGNALLING}
    options = networks | ({} if "formula" in options else {"reference": "a"}) | options
    return pathsource.combine_results(
        [pathsource.find_regulators(GRAPHS, values, SHEET, **options)]
    ).comparisons[0]


@pytest.fixture(scope="module")
def stimulated():
    return summarise_matrix(make_matrix({"F03": 1.5, "F04": 1.5, "F05": -1.5}))


def test_a_stimulated_receptor_is_the_likely_source_although_its_transcript_is_unchanged(stimulated):
    genes = stimulated.genes.set_index("gene_id")
    assert genes.index[genes["is_likely_source"]].tolist() == ["R1"] == [genes.index[0]]
    assert genes.loc["R1", "q_value"] > 0.05 and genes.loc["R1", "activity"] > 0
    assert set(genes.loc["R1", "regulators"]) == {"F03", "F04", "F05"}
    assert pd.isna(genes.loc["unknown", "rank"])


def test_regulators_have_their_signs_and_rank_the_pathway_that_holds_one(stimulated):
    regulators = stimulated["regulators"].set_index("gene_id")
    significant = regulators.query("q_value <= 0.05")
    assert significant["direction"].to_dict() == {"F03": "activated", "F04": "activated", "F05": "inhibited"}
    assert significant["effect"].sort_index().tolist() == pytest.approx([1.5, 1.5, -1.5], abs=0.2)
    assert set(regulators.loc["F03", "leading_targets"]) <= set(TARGETS["F03"])
    pathway = stimulated.pathways.iloc[0]
    assert (pathway["pathway_id"], pathway["regulator"]) == ("p1", "F03")
    assert list(pathway["regulator_activities"]) == [regulators.loc["F03", "activity"]]


def test_causal_paths_lead_from_the_cause_through_its_regulators_to_changed_targets(stimulated):
    paths = stimulated["causal_paths"].query("cause == 'R1'")
    signalling = paths.query("kind == 'signalling'")[["source", "target", "sign", "step"]]
    assert sorted(signalling.itertuples(index=False, name=None)) == [
        ("K1", "F03", 1, 2),
        ("R1", "F04", 1, 1),
        ("R1", "F05", -1, 1),
        ("R1", "K1", 1, 1),
    ]
    transcription = paths.query("kind == 'transcription'")
    activities = transcription["source"].map({"F03": 1, "F04": 1, "F05": -1})
    assert len(transcription) == 15
    assert (activities * transcription["sign"] * transcription["target_log_fc"] > 1).all()
    graph, nodes = stimulated.networks["mechanism"]
    arcs = {
        (graph.genes[source], graph.genes[target], sign)
        for (source, target), sign in zip(graph.arcs, graph.weights, strict=True)
    }
    assert arcs == set(
        stimulated["causal_paths"][["source_id", "target_id", "sign"]].itertuples(index=False, name=None)
    )
    assert nodes.loc["R1", ["role", "rank", "is_likely_source"]].tolist() == ["cause", 1, True]


def test_a_knocked_out_kinase_outranks_its_factor_and_its_receptor():
    gene = summarise_matrix(make_matrix({"F06": -1.5}, K2=-5)).genes.iloc[0]
    assert (gene["gene_id"], gene["is_likely_source"], list(gene["regulators"])) == ("K2", True, ["F06"])
    assert gene["activity"] < 0


def test_an_unmeasured_factor_is_found_by_its_targets():
    summary = summarise_matrix(make_matrix({UNMEASURED: 1.5}), signalling="none")
    regulator, gene = summary["regulators"].iloc[0], summary.genes.iloc[0]
    assert regulator[["gene_id", "direction", "n_targets"]].tolist() == [UNMEASURED, "activated", 20]
    assert pd.isna(regulator["log_fc"])
    assert gene[["gene_id", "is_measured", "is_likely_source"]].tolist() == [UNMEASURED, False, True]


def test_a_single_regulon_is_enough_to_name_its_factor():
    summary = summarise_matrix(
        make_matrix({"F03": 1.5}), regulons=REGULONS.query("source == 'F03'"), signalling="none"
    )
    assert summary.genes.iloc[0][["gene_id", "is_likely_source"]].tolist() == ["F03", True]


def test_a_term_with_three_levels_has_regulators_without_a_sign():
    values = make_matrix({"F10": 2}, (SHEET["time"] == "y").to_numpy())
    summary = summarise_matrix(values, formula="~ time", term="time")
    regulators = summary["regulators"]
    assert regulators.query("q_value <= 0.05")["gene_id"].tolist() == ["F10"]
    assert regulators[["activity", "effect", "standard_error"]].isna().all(axis=None)
    assert set(regulators["direction"]) == {"unclear"}
    assert summary.genes["activity"].isna().all()


@pytest.mark.parametrize("shifts", [{}, {"X4": 8}])
def test_no_source_is_named_without_evidence_beyond_a_genes_own_change(shifts):
    summary = summarise_matrix(make_matrix({}, **shifts))
    assert (summary["regulators"]["q_value"] > 0.05).all()
    assert not summary.genes["is_likely_source"].any()


def test_a_factor_with_the_targets_of_a_better_one_is_folded():
    copy = REGULONS.query("source == 'F03'").assign(source="COPY")
    regulators = summarise_matrix(make_matrix({"F03": 1.5}), regulons=pd.concat([REGULONS, copy]))[
        "regulators"
    ]
    assert regulators.set_index("gene_id")["similar_to"].dropna().to_dict() == {"COPY": "F03"}


def test_without_any_regulon_genes_are_ranked_on_their_own_change():
    summary = summarise_matrix(make_matrix({}, X4=8), regulons=None, signalling=None)
    assert summary["regulators"].empty and summary["causal_paths"].empty and not summary.networks
    assert summary.genes.iloc[0][["gene_id", "is_likely_source"]].tolist() == ["X4", False]
