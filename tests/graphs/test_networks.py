"""Regulatory and signalling networks, orthologs and Hallmark, against a loopback mirror."""

import gzip
import hashlib
import random
from contextlib import suppress
from types import SimpleNamespace

import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.loading import load_pathways
from pathsource.graphs.networks.alignment import align_networks
from pathsource.graphs.networks.loading import load_networks
from pathsource.graphs.options import NetworkOptions, SourceOptions
from pathsource.identifiers.matching import match_pathways
from pathsource.identifiers.orthologs import read_orthologs
from tests.graphs import open_mock
from tests.graphs.examples import (
    build_data_node,
    build_gpml,
    build_interaction,
    build_zip,
    get_arc_weights,
    get_transcriptional_arcs,
    to_comparable,
)
from tests.graphs.kegg_mock import FAULTS, KeggMock

HUMAN = {"1": "TP53", "2": "BAX", "3": "JUN", "4": "FOS", "5": "ATM", "6": "CXCL8"}
MOUSE = {"11": "Trp53", "12": "Bax", "13": "Jun", "14": "Fos", "15": "Atm", "16": "Bax2", "17": "Trp63"}
HCOP_ROWS = [
    *[(gene, HUMAN[gene], f"1{gene}", MOUSE[f"1{gene}"], 10) for gene in "12345"],
    ("2", "BAX", "16", "Bax2", 6),  # a second ortholog
    ("1", "TP53", "17", "Trp63", 4),  # a paralog
    ("6", "CXCL8", "17", "Trp63", 2),  # too little support
]
COMPLEX = ("JUN/FOS", "complex", "SIGNOR-C1")
FILES = {
    "collectri": open_mock.build_collectri([("TP53", "BAX", 1), ("AP1", "CXCL8", 1), ("JUN", "TP53", -1)]),
    "signor_release": open_mock.build_signor_release(
        [
            ("ATM", "TP53", "up-regulates activity", "phosphorylation"),
            ("ATM", "TP53", "up-regulates quantity by stabilization", "phosphorylation"),
            ("ATM", "TP53", "down-regulates", "binding"),
            ("JUN", "ATM", "up-regulates quantity by expression", "transcriptional regulation"),
            ("JUN", "ATM", "down-regulates activity", "binding"),
            ("TP53", "BAX", "up-regulates quantity by expression", ""),
            ("JUN", COMPLEX, "form complex", "binding"),
            (COMPLEX, ("FOS", "proteinfamily", "SIGNOR-PF1"), "unknown", ""),
            (("nutlin", "chemical", "CHEBI:1"), "TP53", "up-regulates", "chemical activation"),
        ]
    ),
    "gene_info": open_mock.build_gene_info(HUMAN),
    "hgnc": open_mock.build_hgnc(HUMAN),
    "mouse_gene_info": open_mock.build_gene_info(MOUSE),
    "mouse_hcop": open_mock.build_hcop(HCOP_ROWS),
    "hallmark": open_mock.build_hallmark({"HALLMARK_P53": ["TP53", "BAX", "CXCL8"]}),
    "wikipathways": build_zip(
        {
            "WP1.gpml": build_gpml(
                build_data_node("a", "p53", "P00001", "Uniprot-TrEMBL", "Protein")
                + build_data_node("b", "BAX", 2)
                + build_interaction("a", "b", "TBar"),
                "WP1",
            )
        }
    ),
    "mouse_wikipathways": build_zip({"WP2.gpml": build_gpml(build_data_node("a", "Jun", 13), "WP2")}),
}
OMNIPATH_REGULONS = (
    "source\ttarget\tsource_genesymbol\ttarget_genesymbol\tis_directed\tis_stimulation\tis_inhibition\n"
    "P00001\tP00002\tTP53\tBAX\tTrue\tTrue\tFalse\n"
    "COMPLEX:P00003_P00004\tP00006\tFOS_JUN\tCXCL8\tTrue\tTrue\tFalse\n"
    "COMPLEX:P00003\tP00006\tJUN\tCXCL8\tTrue\tTrue\tFalse\n"
    "P00003\tP00001\tJUN\tTP53\tTrue\tFalse\tTrue\n"
)
TRRUST = "TP53\tBAX\tActivation\t1\nAP1\tCXCL8\tActivation\t2;3\nJUN\tTP53\tRepression\t4\n"
DOROTHEA = "tf,confidence,target,mor\nTP53,A,BAX,1\nAP1,B,CXCL8,1\nJUN,A,TP53,-1\n"
HUMAN_REGULONS = {"1>2": 1, "AP1>6": 1, "3>1": -1, "3>AP1": 1}
MOUSE_REGULONS = {"11>12": 1, "11>16": 1, "13>11": -1, "13>AP1": 1}


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path, sleep_durations):
    with KeggMock(open_mock.build_mirror_replies(**FILES)) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mock


def build_matrix(genes, symbols=None):
    return SimpleNamespace(
        label="matrix", genes=list(genes), symbols=symbols or {}, aliases={}, left_out=(), checksums={}
    )


def load_aligned(matrix, regulons=None, signalling=None, graphs=(), **options):
    networks = load_networks(
        NetworkOptions(regulons=regulons, signalling=signalling), SourceOptions(**options)
    )
    return align_networks(networks, matrix, *match_pathways(matrix, graphs))


def test_defaults_are_fetched_once_and_cited(mirror, caplog):
    networks = load_aligned(build_matrix(HUMAN), species="human")
    assert get_arc_weights(networks.regulons) == HUMAN_REGULONS
    assert get_transcriptional_arcs(networks.regulons) == HUMAN_REGULONS.keys() - {"3>AP1"}
    expected = {"5>1": 1, "3>5": -1, "1>2": 1, "3>JUN/FOS": 1, "JUN/FOS>FOS": 0}
    assert get_arc_weights(networks.signalling) == expected
    assert get_transcriptional_arcs(networks.signalling) == {"1>2"}
    assert networks.non_genes == {"AP1", "JUN/FOS", "FOS"}
    assert networks.regulons.symbols == {"1": "TP53", "2": "BAX", "3": "JUN", "6": "CXCL8", "AP1": "AP1"}
    for network, file in ((networks.regulons, "collectri"), (networks.signalling, "signor_release")):
        citation = network.sources[0]
        assert all(citation) and citation.checksum == hashlib.sha256(FILES[file]).hexdigest()
        assert citation.role == network.pathway_id
    messages = caplog.messages
    caplog.clear()
    mirror.requests.clear()
    cached = load_aligned(build_matrix(HUMAN), species="human")
    assert list(map(to_comparable, cached)) == list(map(to_comparable, networks))
    assert (mirror.requests, caplog.messages) == ([], messages)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"species": "fly"},
        {"species": "mouse", "orthologs": "none"},
        {"species": "human", "regulons": "none", "signalling": "none"},
    ],
)
def test_no_request_without_applicable_defaults(mirror, options):
    assert not any(load_aligned(build_matrix(HUMAN), **options))
    assert mirror.requests == []


@pytest.mark.parametrize("fault", [404, *(fault for fault in FAULTS if fault != "stall")], ids=repr)
@pytest.mark.parametrize(
    ("kind", "request_path"), [("regulons", open_mock.COLLECTRI), ("signalling", open_mock.SIGNOR_RELEASE)]
)
def test_failed_default_gives_caution_after_two_attempts(mirror, sleep_durations, kind, request_path, fault):
    mirror.faults[request_path] = [fault] * 2
    networks = load_aligned(build_matrix(HUMAN), organism="hsa")
    assert [name for name in ("regulons", "signalling") if getattr(networks, name) is None] == [kind]
    (caution,) = networks.cautions
    assert f"--{kind}" in caution[:200] and caution.endswith(request_path)
    assert mirror.requests.count(request_path) <= 2 and sum(sleep_durations) <= 3
    mirror.faults.clear()
    assert getattr(load_aligned(build_matrix(HUMAN), organism="hsa"), kind)


@pytest.mark.parametrize("content", [FILES["collectri"].decode(), OMNIPATH_REGULONS, TRRUST, DOROTHEA])
def test_own_regulons_equal_default_in_any_format(mirror, save_file, content):
    file = save_file(gzip.compress(content.encode()), "network.gz")
    by_symbol = load_aligned(build_matrix(HUMAN, HUMAN), file)
    assert mirror.requests == []
    by_species = load_aligned(build_matrix(HUMAN), file, "none", species="human")
    assert get_arc_weights(by_symbol.regulons) == get_arc_weights(by_species.regulons) == HUMAN_REGULONS
    translated = load_aligned(build_matrix(MOUSE), file, "none", species="mouse")
    assert get_arc_weights(translated.regulons) == MOUSE_REGULONS


def test_signor_as_regulons_keeps_transcription(save_file):
    networks = load_aligned(build_matrix(HUMAN, HUMAN), save_file(FILES["signor_release"]))
    assert get_transcriptional_arcs(networks.regulons) == {"1>2", "3>5"}


def test_nodes_take_graph_id_then_matrix_id_then_own_id(read_pathway):
    graph = read_pathway("source,target,source_symbol,target_symbol\ng1,g2,TP53,ATM\n")
    regulons = pd.DataFrame({"source": ["TP53", "ATM", "JUN"], "target": "BAX", "weight": [1, -1, 1]})
    signalling = pd.DataFrame(
        {"source": ["P3"], "target": "P2", "source_symbol": "JUN", "target_symbol": "BAX"}
    )
    matrix = build_matrix(["m1", "m2"], {"m1": "TP53", "m2": "BAX"})
    networks = load_aligned(matrix, regulons, signalling, [graph])
    assert get_arc_weights(networks.regulons) == {"g1>m2": 1, "g2>m2": -1, "JUN>m2": 1}
    assert get_arc_weights(networks.signalling) == {"JUN>m2": 1}
    assert networks.regulons.symbols == {"g1": "TP53", "g2": "ATM", "m2": "BAX", "JUN": "JUN"}
    linked_by_graph = load_aligned(build_matrix(["g1", "g2"]), regulons, None, [graph])
    assert linked_by_graph.regulons.genes == ("BAX", "JUN", "g1", "g2")


def test_family_never_takes_id_of_gene(save_file):
    networks = load_aligned(build_matrix(HUMAN.values()), signalling=save_file(FILES["signor_release"]))
    assert networks.non_genes == {"JUN/FOS", "FOS (group)"}
    assert "FOS" not in networks.signalling.genes


def test_own_network_of_other_species_is_rejected(save_file):
    with pytest.raises(InputError) as caught:
        load_aligned(build_matrix(MOUSE.values()), save_file(DOROTHEA))
    assert (caught.value.cause, caught.value.details) == (GraphCause.NETWORK_MISMATCH, {"option": "regulons"})


def test_mouse_gets_human_databases_and_networks(mirror):
    options = SourceOptions(database=["wikipathways", "hallmark"], species="mouse")
    hallmark, diagram = pathways = load_pathways(options)
    assert hallmark.symbols == {"11": "Trp53", "12": "Bax", "16": "Bax2"}
    assert get_arc_weights(diagram) == {"11>12": -1, "11>16": -1}
    assert [source.name for source in diagram.sources if source.role == "orthologs"] == ["HCOP"]
    networks = load_aligned(build_matrix(MOUSE), graphs=pathways, species="mouse")
    assert get_arc_weights(networks.regulons) == MOUSE_REGULONS
    assert networks.signalling.symbols["11"] == "Trp53"
    mirror.requests.clear()
    assert list(map(to_comparable, load_pathways(options))) == list(map(to_comparable, pathways))
    assert mirror.requests == []


def test_orthologs_none_gives_own_pathways_of_species():
    (pathway,) = load_pathways(SourceOptions(database="wikipathways", species="mouse", orthologs="none"))
    assert (pathway.pathway_id, pathway.symbols) == ("WP2", {"13": "Jun"})


@pytest.mark.parametrize(("genes", "is_human"), [("TP53\tJUN", True), ("1\t3", True), ("Trp53\tJun", False)])
def test_own_gene_sets_are_translated_only_if_human(mirror, save_file, genes, is_human):
    options = SourceOptions(graphs=save_file(f"S\tNA\t{genes}\n", "sets.gmt"), species="mouse")
    (pathway,) = load_pathways(options, must_resolve_ids=True)
    assert pathway.symbols == {"11": "Trp53", "13": "Jun"}
    assert (open_mock.MOUSE_HCOP in mirror.requests) == is_human


@pytest.mark.parametrize(
    "table", ["TP53\tTrp53\nJUN\tJun\n", "mouse,human\nTrp53,TP53\nJun,JUN\nBax,\n", "TP53 Trp53\nJUN Jun"]
)
def test_two_columns_translate_offline_in_either_order(mirror, save_file, table):
    graphs = save_file("JUN\tinhibits\tTP53\tBAX\n", "graph.sif")
    (pathway,) = load_pathways(SourceOptions(graphs=graphs, orthologs=save_file(table, "pairs.txt")))
    assert get_arc_weights(pathway) == {"Jun>Trp53": -1}
    assert mirror.requests == []


def test_gene_with_over_five_orthologs_is_dropped():
    rows = [(gene, "A", f"{gene}{index}", "a", 5) for gene in "56" for index in range(int(gene))]
    pairs = read_orthologs(open_mock.build_hcop(rows), "hcop").pairs
    assert [other[0] for _, other in pairs] == ["50", "51", "52", "53", "54"]


def mutate_text(text, generator):
    tokens = [
        "\t",
        "\n",
        ",",
        '"',
        "",
        "-",
        "#",
        "COMPLEX:",
        "\0",
        "é",
        "AP1",
        "nan",
        "-1",
        "source",
        "{",
        "<",
    ]
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(text) + 1)
        text = text[:start] + generator.choice(tokens) + text[start + generator.choice([0, 1, 5, 40, 999]) :]
    return text


def test_mutated_networks_and_orthologs_give_result_or_input_error(save_file):
    generator = random.Random(0)
    networks = [FILES["collectri"].decode(), FILES["signor_release"].decode(), OMNIPATH_REGULONS, TRRUST]
    orthologs = [gzip.decompress(FILES["mouse_hcop"]).decode(), "TP53\tTrp53\nJUN\tJun\nBAX\tBax\n"]
    matrix = build_matrix(HUMAN | MOUSE, HUMAN | MOUSE)
    result_count = 0
    for index in range(300):
        kind = generator.choice(["regulons", "signalling"])
        options = {kind: save_file(mutate_text(generator.choice(networks), generator), "network.txt")}
        if index % 2:
            options["orthologs"] = save_file(mutate_text(generator.choice(orthologs), generator), "pairs.txt")
        with suppress(InputError):
            network = getattr(load_aligned(matrix, **options), kind)
            assert list(network.genes) == sorted(network.symbols)
            assert len(network.arcs) == len(network.weights) == len(network.subtypes)
            result_count += 1
    assert 30 < result_count < 270


def test_real_collectri_reaches_mouse(shared):
    data = shared / "data"
    options = SourceOptions(orthologs=data / "orthologs/human_mouse_hcop_fifteen_column.txt.gz")
    regulons = load_networks(NetworkOptions(regulons=data / "networks/collectri.csv.gz"), options).regulons
    assert get_arc_weights(regulons)["22059>12575"] == 1
    assert (regulons.symbols["22059"], regulons.symbols["12575"]) == ("Trp53", "Cdkn1a")
    assert len(regulons.genes) > 6500
