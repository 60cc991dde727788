"""Spot checks on the studies with known answers. The `known_answers` benchmark scores all of them."""

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.core.parallel import limit_blas_threads
from tests.benchmarks.validation.known_answers import LABEL_COLUMNS, Measure, score_measure
from tests.benchmarks.validation.known_studies import (
    build_labelled_studies,
    draw_shuffled_labels,
    read_sheet,
    read_true_labels,
    summarise_study,
)


def rank_with_true_labels(shared, name, methods=()):
    with limit_blas_threads():
        [study] = build_labelled_studies(shared, name, [read_true_labels(shared, name)])
        summary = summarise_study(shared, study, "kegg", methods)
    return summary.pathways.set_index("pathway_id"), summary.genes.set_index("gene_id")


@pytest.mark.integration
def test_leukaemia_ranks_abl1_first(shared):
    _, genes = rank_with_true_labels(shared, "all_leukemia", ["sourceset"])
    assert genes.index[0] == "25"
    assert "hsa05220" in genes["pathway_ids"].iloc[0]


@pytest.mark.integration
def test_leukaemia_ranks_abl1_first_without_networks(shared):
    directory = shared / "data" / "studies" / "all_leukemia"
    summary = pathsource.run(
        kgml=shared / "data" / "kgml" / "hsa.zip",
        expression=directory / "expression.tsv.gz",
        samples=directory / "samples.tsv",
        reference="NEG",
    )
    assert summary["genes"]["gene_id"][0] == "25"


def test_leukaemia_ranks_cml_pathway_in_top_decile(shared):
    pathways, _ = rank_with_true_labels(shared, "all_leukemia")
    assert pathways.loc["hsa05220", "rank"] <= len(pathways) / 10


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a pathway that holds no regulator ranks low")
def test_hoxa1_knockdown_ranks_dna_replication_in_top_ten(shared):
    pathways, _ = rank_with_true_labels(shared, "hoxa1_kd")
    assert pathways.loc["hsa03030", "rank"] <= 10


def test_dexamethasone_has_the_glucocorticoid_receptor_among_its_first_three_causes(shared):
    _, genes = rank_with_true_labels(shared, "dexamethasone_airway")
    receptor = genes.loc["2908"]
    assert receptor["rank"] <= 3
    assert receptor["regulators"][0] == "NR3C1"
    assert receptor["activity"] > 0 > receptor["log_fc"]


def test_scores_and_mismatch_controls_follow_their_definitions():
    labels = {"theme": list("xxy"), "kind": "gene", "regulators": ["RELA", "", "A,B"]}
    answers = pd.DataFrame(dict.fromkeys(LABEL_COLUMNS, "") | labels, ["s1", "s2", "s3"])
    rows = [
        ("s1", "NFKB", 2),
        ("s1", "RELA", 5),
        ("s1", "A", 14),
        ("s3", "RELA", 40),
        ("s3", "B", 3),
        ("s3", "A", 9),
    ]
    ranks = pd.DataFrame(rows, columns=["study", "label", "rank"]).assign(column="regulators", count=200)
    best = score_measure(ranks, answers, Measure("regulators", "", missing_rank=350))
    np.testing.assert_allclose(best, [[2, 40], [3, 70]])
    np.testing.assert_allclose(score_measure(ranks, answers, Measure("regulators", "")), [[1.75, 20], [3, 7]])


def test_hoxa1_knockdown_has_replication_down_and_il17_signalling_up(shared):
    pathways, _ = rank_with_true_labels(shared, "hoxa1_kd")
    assert pathways.loc["hsa04110", "rank"] <= 10
    assert pathways.loc[["hsa03030", "hsa04110", "hsa04657"], "direction"].tolist() == ["down", "down", "up"]


def test_shuffles_preserve_blocks(shared):
    name = "molidustat_lung_fibroblast"  # four pairs
    rng = np.random.default_rng(0)
    shuffles = draw_shuffled_labels(shared, name, rng)
    blocks = read_sheet(shared, name)["block"].to_numpy()
    assert len(shuffles) == 7
    assert all(len(set(blocks[shuffle])) == 4 for shuffle in shuffles)
