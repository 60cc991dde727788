import io

import pandas as pd
import pytest

import pathsource
from pathsource.core.pathway import ORIGINS
from pathsource.demo.simulation import PLANTED, generate_demo_files
from pathsource.demo.synthetic_networks import ACTIVE_RECEPTOR, UNMEASURED_FACTOR
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.formats.graphml import serialise_graphs
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.io.output import write_files
from pathsource.report.findings.genes import build_gene_section

PLANTED_PAIRS = {(pathway_id, gene.gene_id) for gene in PLANTED for pathway_id in gene.pathway_ids}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    write_files(directory, generate_demo_files().items(), "demo")
    graphs = convert_kgml([directory / "kgml"], gene_names=directory / "gene_names.tsv")
    write_files(directory / "graphs", serialise_graphs(graphs), "kegg-to-graph")
    return directory / "graphs", directory / "expression.tsv", directory / "samples.tsv"


def test_demo_files_are_deterministic_and_batches_are_balanced():
    assert generate_demo_files() == generate_demo_files()
    sheet = pd.read_csv(io.BytesIO(generate_demo_files()["samples.tsv"]), sep="\t")
    assert pd.crosstab(sheet["group"], sheet["batch"]).to_numpy().tolist() == [[15, 15], [15, 15]]


def test_pathways_contain_planted_genes_signs_complexes_and_positions(inputs):
    graphs = read_pathways(inputs[0])
    symbols = {gene.gene_id: gene.symbol for gene in PLANTED}
    actual_pairs = {(graph.pathway_id, gene) for graph in graphs for gene in graph.genes if gene in symbols}
    assert actual_pairs == PLANTED_PAIRS
    assert symbols.items() <= {item for graph in graphs for item in graph.symbols.items()}
    assert {"relation", "complex"} <= {ORIGINS[origin] for graph in graphs for origin in graph.origins}
    assert {weight for graph in graphs for weight in graph.weights} == {-1, 0, 1}
    assert all(set(graph.positions) == set(graph.genes) for graph in graphs)


@pytest.mark.parametrize("options", [{}, {"seed": 1}, {"covariates": ["batch"]}])
def test_methods_recover_the_planted_genes(inputs, options):
    methods = pathsource.sem_gsa, pathsource.source_set
    summary = pathsource.combine_results(
        method(*inputs, reference="control", **options) for method in methods
    )
    assert set(summary.comparisons[0].changed["pathway_id"]) == {
        pathway_id for pathway_id, _ in PLANTED_PAIRS
    }
    core = summary["pathway_genes"].query("is_core")
    assert set(zip(core["pathway_id"], core["gene_id"], strict=True)) == PLANTED_PAIRS


@pytest.mark.parametrize("seed", range(5))
def test_the_receptor_that_acts_by_activity_alone_is_found(tmp_path, seed):
    write_files(tmp_path, generate_demo_files(seed).items(), "demo")
    names = ("gene_names", "expression", "samples", "regulons", "signalling")
    summary = pathsource.run(
        kgml=tmp_path / "kgml",
        reference="control",
        threads=1,
        **{name: tmp_path / f"{name}.tsv" for name in names},
    )
    regulators = summary["regulators"].set_index("symbol")
    assert regulators["direction"][:5].to_dict() == {
        **dict.fromkeys(["TFAC8", "TFAC9", "TFAC10"], "activated"),
        **dict.fromkeys(["TFAC11", UNMEASURED_FACTOR], "inhibited"),
    }
    assert (regulators["q_value"][:5] < 0.05).all()
    genes = summary["genes"].set_index("symbol")
    receptor = genes.loc[ACTIVE_RECEPTOR]
    assert receptor["rank"] <= len(PLANTED) + 1
    section = build_gene_section(summary.comparisons[0])
    assert ACTIVE_RECEPTOR in section.headline + section.explanation
    assert receptor["activity"] > 0 and abs(receptor["log_fc"]) < 0.4
    assert set(receptor["regulators"]) <= set(regulators.index[:5])
