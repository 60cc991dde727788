import networkx as nx
import pytest

import pathsource
from pathsource.core.errors import InputError
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.kgml_conversion import convert_kgml
from tests.graphs.examples import get_arc_weights
from tests.graphs.kegg_mock import KeggMock
from tests.graphs.shared_mirror import build_shared_replies

GRAPH_FILES = {  # pathways, and the first one's genes and arcs
    "WP254.gpml": (1, 87, 194),
    "WP3640.gpml": (1, 21, 24),
    "WP4846.gpml": (1, 53, 76),
    "atted.graphml": (1, 41, 236),
    "cytoscape_exptest.graphml": (1, 41, 118),
    "dce_hsa04210.csv": (1, 129, 352),
    "galFiltered.sif": (1, 330, 609),
    "graphite_R-HSA-1592389.csv": (1, 33, 76),
    "graphite_R-HSA-4420097.csv": (1, 97, 723),
    "hsa_kegg_gs.gmt": (39, 36, 0),
    "igraph_Chronic_myeloid_leukemia.graphml": (1, 76, 158),
    "igraph_p53_signaling_pathway.graphml": (1, 73, 88),
    "multiWordProteins.sif": (1, 28, 58),
    "tca_cycle.sif": (1, 17, 48),
}


def test_all_human_kegg_maps_are_converted(shared):
    names = shared / "data/id-maps/Homo_sapiens.gene_info.kegg_genes.gz"
    pathways = convert_kgml([shared / "data/kgml/hsa.zip"], global_maps=True, gene_names=names)
    by_id = {pathway.pathway_id: pathway for pathway in pathways}
    assert len(by_id) == 369
    for pathway_id, size in {"hsa05310": (32, 4), "hsa05171": (238, 219)}.items():
        assert (len(by_id[pathway_id].genes), by_id[pathway_id].select_arcs("direct").sum()) == size
    assert sum(not pathway.select_arcs("direct").any() for pathway in pathways) == 50
    assert sum(not len(pathway.arcs) for pathway in pathways) == 38
    assert by_id["hsa05220"].symbols["25"] == "ABL1"


@pytest.mark.parametrize(("directory", "count"), [("other_organisms", 8), ("old_format", 5)])
def test_other_organisms_and_old_formats_convert(shared, directory, count):
    pathways = convert_kgml([shared / "data/kgml" / directory])
    assert len(pathways) == count
    assert min(len(pathway.genes) for pathway in pathways) > 20


def test_reference_maps_are_rejected(shared):
    files = list((shared / "data/kgml/reference_maps").iterdir())
    assert len(files) == 4
    for file in files:
        with pytest.raises(InputError) as caught:
            convert_kgml([file])
        assert caught.value.cause == GraphCause.ONLY_REFERENCE_MAPS


@pytest.mark.parametrize("name", GRAPH_FILES)
def test_real_file_formats_are_detected_from_content(shared, save_file, name):
    file = shared / "data/graph-files" / name
    for path in (file, save_file(file.read_bytes())):
        pathways = read_pathways(path)
        assert (len(pathways), len(pathways[0].genes), len(pathways[0].arcs)) == GRAPH_FILES[name]


def test_igraph_file_matches_networkx_parser(shared):
    file = shared / "data/graph-files/igraph_p53_signaling_pathway.graphml"
    graph = nx.read_graphml(file)
    names = nx.get_node_attributes(graph, "name")
    expected = {
        f"{names[source]}>{names[target]}": (weight > 0) - (weight < 0)
        for source, target, weight in graph.edges(data="weight")
    }
    assert get_arc_weights(read_pathways(file)[0]) == expected


@pytest.fixture
def real_mirror(shared, monkeypatch, tmp_path):
    with KeggMock(build_shared_replies(shared)) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mock


def run_on_wikipathways(study, **options):
    files = {"expression": study / "expression.tsv.gz", "samples": study / "samples.tsv"}
    return pathsource.run(database="wikipathways", species="human", **files, **options)


@pytest.mark.integration
def test_raw_counts_run_on_wikipathways_and_rerun_uses_cache(shared, real_mirror, tmp_path):
    study = shared / "data/studies/airway_counts_paired"
    first = run_on_wikipathways(study, reference="control", covariates="cell_line", out=tmp_path / "out")
    assert "WikiPathways" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    real_mirror.requests.clear()
    second = run_on_wikipathways(study, reference="control", covariates="cell_line")
    assert real_mirror.requests == []
    assert len(first["pathways"]) == 1000  # 20 of the drawings have no gene
    assert first["pathways"].equals(second["pathways"])


@pytest.mark.integration
def test_wikipathways_ranks_abl1_first_with_few_duplicate_symbols(shared, real_mirror):
    genes = run_on_wikipathways(shared / "data/studies/all_leukemia", reference="NEG")["genes"]
    assert genes["symbol"].iloc[0] == "ABL1"
    assert genes["symbol"][genes["is_measured"]].dropna().duplicated(keep=False).sum() <= 20
