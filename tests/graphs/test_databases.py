import hashlib

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.core.errors import InputError, UsageError
from pathsource.core.pathway import collect_citations
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.options import SourceOptions
from pathsource.io.downloads import ATTEMPTS
from tests.graphs import open_mock
from tests.graphs.examples import (
    SIGNALLING,
    build_data_node,
    build_gpml,
    build_interaction,
    build_kgml,
    build_reactome_gpml,
    build_reactome_reaction,
    build_signor_table,
    build_zip,
    get_arc_weights,
    to_comparable,
)
from tests.graphs.kegg_mock import FAULTS, KeggMock, build_organism_replies
from tests.graphs.open_mock import GENE_INFO, HGNC, LISTING, RELEASE, WIKIPATHWAYS, format_ensembl_id

SYMBOLS = {"1": "A", "2": "B", "3": "C", "4": "D"}
DIAGRAM = "".join(
    [
        build_data_node("a", "A", 1),
        build_data_node("b", "First", format_ensembl_id(1), "Ensembl"),
        build_data_node("c", "Kinase", "P00002-1", "Uniprot-TrEMBL", "Protein"),
        build_data_node("d", "C"),
        build_data_node("e", "D", format_ensembl_id(77), "Ensembl"),
        build_data_node("f", "OLDD", "Q99999", "Uniprot-TrEMBL", "Protein"),
        build_interaction("a", "c", "Arrow")
        + build_interaction("b", "d", "TBar")
        + build_interaction("d", "e", "Arrow")
        + build_interaction("f", "a", "TBar"),
    ]
)
PROTEINS = "".join(build_data_node(f"n{n}", "p-X", f"P0000{n}", "Uniprot-TrEMBL", "Protein") for n in (1, 2))
REACTION = build_reactome_gpml(PROTEINS + build_reactome_reaction("r", [], ["n2"], [("n1", "TBar")]))
FILES = {
    "wikipathways": build_zip({"Hs_Invented_WP1_1.gpml": build_gpml(DIAGRAM, "WP1")}),
    "reactome": build_zip(
        {
            "repo/pathways/A.gpml": REACTION,
            "repo/anything.else": b"\0",
        }
    ),
    "signor": build_signor_table(
        "A|protein|P00001|B/C|complex|SIGNOR-C1|up-regulates|",
        "Family|proteinfamily|SIGNOR-PF1|A|protein|P00001|down-regulates|",
    ),
    "complexes": b"SIG_ID\tCOMPLEX_NAME\tCOMPONENTS\t\nSIGNOR-C1\tB/C\tP00002,P00003\t\n",
    "families": b"SIG_ID\tNAME\tCOMPONENTS\t\nSIGNOR-PF1\tFamily\tP00004,SIGNOR-C1\t\n",
    "gene_info": open_mock.build_gene_info(SYMBOLS),
    "hgnc": open_mock.build_hgnc(SYMBOLS),
}
EXPECTED = {
    "wikipathways": {"1>2": 1, "1>3": -1, "3>4": 1, "Q99999>1": -1},
    "reactome": {"1>2": -1},
    "signor": {"1>2": 1, "1>3": 1, "2>3": 0, "3>2": 0, "2>1": -1, "3>1": -1, "4>1": -1},
}
REQUESTS = {  # the database that makes each request
    **dict.fromkeys([LISTING, WIKIPATHWAYS, GENE_INFO], "wikipathways"),
    **dict.fromkeys([open_mock.SIGNOR, open_mock.COMPLEXES], "signor"),
    open_mock.REACTOME: "reactome",
}


@pytest.fixture
def mirror(monkeypatch, tmp_path, sleep_durations):
    with KeggMock(open_mock.build_mirror_replies(**FILES)) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url + "/")
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mock


def load_pathway(database="wikipathways", **options):
    (pathway,) = load_pathways(SourceOptions(database=database, **{"species": "human", **options}))
    return pathway


@pytest.mark.parametrize("database", EXPECTED)
def test_database_gives_ncbi_ids_and_rerun_uses_cache(mirror, cli, tmp_path, database):
    command = ["get-pathways", "--database", database, "--species", "human", "--out"]
    cli(*command, tmp_path / "first.zip")
    (pathway,) = read_pathways(tmp_path / "first.zip")
    assert get_arc_weights(pathway) == EXPECTED[database]
    assert pathway.symbols["1"] == "A"
    primary, *others = collect_citations([pathway])
    assert (primary.name.lower(), primary.checksum) == (database, hashlib.sha256(FILES[database]).hexdigest())
    assert [citation.name for citation in others] == ["HGNC", "NCBI Gene"]
    assert all(all(citation) for citation in (primary, *others))
    mirror.requests.clear()
    cli(*command, tmp_path / "second.zip")
    assert mirror.requests == []
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


@pytest.mark.parametrize("request_path", REQUESTS)
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_retried_and_persistent_fault_reports_url(mirror, monkeypatch, request_path, fault):
    if fault == "stall":
        monkeypatch.setattr("pathsource.io.open_data._TIMEOUT_SECONDS", 0.05)
    mirror.faults[request_path] = [fault] * (ATTEMPTS + 1)
    with pytest.raises(InputError, match=r"by hand.* to --(graphs|gene-names)") as caught:
        load_pathway(REQUESTS[request_path])
    assert f"https://{request_path}" in str(caught.value)
    assert get_arc_weights(load_pathway(REQUESTS[request_path])) == EXPECTED[REQUESTS[request_path]]
    assert mirror.requests.count(request_path) >= ATTEMPTS + 2


def test_manually_downloaded_files_give_equal_graphs(mirror, save_file, tmp_path):
    fetched = load_pathway()
    mirror.requests.clear()
    save_file(FILES["gene_info"], "names/gene_info.gz")
    save_file(FILES["hgnc"], "names/hgnc.txt")
    graphs = save_file(FILES["wikipathways"], WIKIPATHWAYS.rpartition("/")[2])
    loaded = load_pathway(None, graphs=graphs, gene_names=tmp_path / "names")
    assert to_comparable(loaded) | {"sources": loaded.sources[0]} == to_comparable(fetched) | {
        "sources": fetched.sources[0]
    }
    assert (loaded.sources[0].release, mirror.requests) == (RELEASE, [])


@pytest.mark.parametrize("text", ["P00001\t1\nP00002\t2\n", "gene,uniprot\n1,P00001\n2,P00002\n"])
def test_two_column_table_maps_protein_ids(save_file, text):
    graphs = save_file(build_zip({"A.gpml": REACTION}), "reactome.zip")
    assert get_arc_weights(load_pathway(None, graphs=graphs, gene_names=save_file(text))) == {"1>2": -1}


@pytest.mark.parametrize("text", ["a\tb\tc\n1\t2\t3\n", "from\tto\nQ00001\t1\n"])
def test_gene_names_without_matches_are_rejected(save_file, text):
    with pytest.raises(InputError, match=r"names.tsv'? names no"):
        load_pathway(None, graphs=save_file(REACTION), gene_names=save_file(text, "names.tsv"))


def test_species_resolves_gene_ids_of_local_graphs(mirror, save_file):
    graph = pathsource.get_pathways(graphs=save_file(build_gpml(DIAGRAM, "WP1")), species="human")["WP1"]
    assert sorted(graph) == ["1", "2", "3", "4", "Q99999"]


def test_labels_match_symbols_but_not_synonyms(save_file):
    def build_diagram(number, *nodes):
        body = "".join(
            build_data_node(label, label, accession, "Uniprot-TrEMBL") for label, accession in nodes
        )
        return build_gpml(body, f"WP{number}")

    files = {
        "a.gpml": build_diagram(1, ("Casp8", ""), ("tat", ""), ("OLDTAT", ""), ("p53", "P04637")),
        "b.gpml": build_diagram(2, ("TP53", "P04637")),
    }
    names = save_file(open_mock.build_gene_info({"1": "CASP8", "2": "TAT", "3": "TP53"}), "names.gz")
    first, _ = load_pathways(SourceOptions(graphs=save_file(build_zip(files)), gene_names=names))
    assert first.symbols == {"1": "CASP8", "3": "TP53", "OLDTAT": "OLDTAT", "tat": "tat"}


def test_proteins_are_matched_by_label_without_hgnc(mirror, caplog):
    del mirror.replies[HGNC]
    assert "P00002" in load_pathway().genes
    assert "matched by their labels" in caplog.text
    mirror.requests.clear()
    load_pathway()
    assert mirror.requests == []


def test_missing_release_directory_falls_back_to_current(mirror):
    mirror.replies[WIKIPATHWAYS.replace(RELEASE, "current", 1)] = mirror.replies.pop(WIKIPATHWAYS)
    assert load_pathway().sources[0].release == RELEASE


def test_refresh_downloads_all_files_again(mirror):
    load_pathway()
    load_pathway(refresh=True)
    assert mirror.requests == [LISTING, WIKIPATHWAYS, GENE_INFO, HGNC] * 2


def test_kegg_database_bypasses_mirror(mirror):
    replies = build_organism_replies(
        "mmu", {"mmu00001": build_kgml(SIGNALLING, "mmu00001")}, b"mmu:11\tAb1; kinase\n"
    )
    with KeggMock(replies) as kegg:
        pathway = load_pathway("kegg", species="mouse", kegg_url=kegg.url)
    assert (pathway.symbols, mirror.requests) == ({"11": "Ab1"}, [])
    assert pathway.sources[0].name == "KEGG" and pathway.sources[0].release.startswith("fetched on 2")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"species": None}, GraphCause.SPECIES_REQUIRED),
        ({"database": "signor", "species": "mouse", "orthologs": "none"}, GraphCause.UNSUPPORTED_SPECIES),
        ({"organism": "hsa"}, GraphCause.CONFLICTING_SOURCES),
        ({"graphs": "graphs.zip", "organism": "hsa"}, GraphCause.CONFLICTING_SOURCES),
        ({"database": None, "kgml": "maps.zip", "organism": "hsa"}, GraphCause.CONFLICTING_SOURCES),
        ({"database": None}, GraphCause.NO_SOURCE),
    ],
)
def test_invalid_options_make_no_request(mirror, options, cause):
    with pytest.raises(UsageError) as caught:
        load_pathway(**options)
    assert caught.value.cause == cause
    assert mirror.requests == []


@pytest.mark.parametrize("command", ["sem-gsa", "source-set", "moralize-triangulate"])
def test_organism_with_graphs_maps_ensembl_ids_like_species(mirror, cli, save_file, tmp_path, command):
    sample_names = [f"s{index}" for index in range(20)]
    values = np.random.default_rng(0).normal(8, 1, (len(SYMBOLS), len(sample_names)))
    matrix = pd.DataFrame(values, list(map(format_ensembl_id, SYMBOLS)), sample_names)
    samples = pd.DataFrame({"sample": sample_names, "group": ["control", "treated"] * 10})
    arguments = [
        *("--graphs", save_file("1 pd 2\n2 pd 3\n3 pd 4\n", "WP1.sif")),
        *("--expression", save_file(matrix.to_csv(index_label="gene"), "expression.csv")),
        *("--samples", save_file(samples.to_csv(index=False), "samples.csv")),
        *("--values", "log"),
    ]
    if command != "moralize-triangulate":
        arguments += ["--reference", "control", "--min-genes", 3]
    cli(command, *arguments, "--organism", "hsa", "--out", tmp_path / "organism")
    assert mirror.requests == [GENE_INFO]
    cli(command, *arguments, "--species", "human", "--out", tmp_path / "species")
    outputs = [tmp_path / "organism", tmp_path / "species"]
    if command == "moralize-triangulate":
        actual, expected = (read_pathways(output)[0].triangulation for output in outputs)
        assert actual.genes == tuple(SYMBOLS)
        assert to_comparable(actual) == to_comparable(expected)
    else:
        actual, expected = (pathsource.read_results(output)[0]["genes"] for output in outputs)
        assert set(actual["gene_id"]) == set(SYMBOLS)
        pd.testing.assert_frame_equal(actual, expected)
