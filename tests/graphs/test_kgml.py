import gzip
import hashlib

import pytest

from pathsource.core.errors import InputError
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.kgml_conversion import convert_kgml
from tests.graphs.examples import (
    SIGNALLING,
    build_entry,
    build_group,
    build_kgml,
    build_reaction,
    build_relation,
    get_arc_origins,
    get_arc_weights,
)

PAIR = build_entry(1, "1") + build_entry(2, "2")
GENE_INFO = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\n1\t11\tALPHA1\t-\tA1\n1\t901\tthrA\tT_01\t-\n"


def convert_file(path):
    return convert_kgml([path])


def test_relations_complexes_and_compounds_give_arcs(convert_kgml_body):
    pathway = convert_kgml_body(SIGNALLING)
    assert pathway.genes == ("11", "12", "20", "30", "40", "50")
    direct = {"11>20": 1, "12>20": 1, "20>30": -1, "20>40": -1}
    assert get_arc_weights(pathway) == direct | {"30>40": 0, "40>30": 0, "40>50": 0}
    others = {"30>40": "complex", "40>30": "complex", "40>50": "compound"}
    assert get_arc_origins(pathway) == dict.fromkeys(direct, "relation") | others
    assert pathway.subtypes[0] == "activation,phosphorylation"
    assert pathway.positions == {"11": (10, 20), "12": (10, 20), "20": (2, 4)}
    assert (pathway.pathway_id, pathway.title, pathway.organism) == ("xyz00001", "Invented signalling", "xyz")
    assert pathway.source_checksum == hashlib.sha256(build_kgml(SIGNALLING)).hexdigest()


@pytest.mark.parametrize(
    ("subtypes", "weight"),
    [
        ([["expression"]], 1),
        ([["inhibition", "repression"]], -1),
        ([[]], 0),
        ([["binding/association"], ["activation"]], 1),
        ([["activation"], ["activation"], ["inhibition"]], 0),
    ],
)
def test_signs_do_not_depend_on_the_order_of_relations(convert_kgml_body, subtypes, weight):
    for ordered in (subtypes, subtypes[::-1]):
        pathway = convert_kgml_body(PAIR + "".join(build_relation(1, 2, *names) for names in ordered))
        assert get_arc_weights(pathway) == {"1>2": weight}
        assert pathway.subtypes == (",".join(sorted({name for names in subtypes for name in names})),)


def test_relation_overrides_complex_and_may_be_self_loop(convert_kgml_body):
    pathway = convert_kgml_body(
        PAIR + build_group(3, 1, 2) + build_relation(1, 2, "activation") + build_relation(1, 1)
    )
    assert get_arc_origins(pathway) == {"1>1": "relation", "1>2": "relation", "2>1": "complex"}


def test_compounds_are_matched_by_name_and_followed_in_chains(convert_kgml_body):
    compounds = (
        build_entry(3, "A", "compound") + build_entry(4, "A", "compound") + build_entry(5, "B", "compound")
    )
    pathway = convert_kgml_body(
        PAIR
        + compounds
        + build_relation(1, 3)
        + build_relation(4, 5)
        + build_relation(5, 4)
        + build_relation(5, 2)
    )
    assert get_arc_origins(pathway) == {"1>2": "compound"}


@pytest.mark.parametrize(
    ("reaction_type", "arcs"), [("irreversible", ["1>2"]), ("reversible", ["1>2", "2>1"])]
)
def test_reactions_link_consecutive_enzymes(convert_kgml_body, reaction_type, arcs):
    body = build_reaction(f'id="1" type="{reaction_type}"', "A", "B") + build_reaction(
        f'id="2" type="{reaction_type}"', "B", "C"
    )
    assert get_arc_origins(convert_kgml_body(PAIR + body)) == dict.fromkeys(arcs, "reaction")


def test_old_kgml_matches_reactions_by_name(convert_kgml_body):
    entries = "".join(f'<entry id="{n}" name="xyz:{n} xyz:" type="gene" reaction="rn:R{n}"/>' for n in (1, 2))
    pathway = convert_kgml_body(
        entries + build_reaction('name="rn:R1"', "A", "B") + build_reaction('name="rn:R2"', "B", "C")
    )
    assert (pathway.genes, get_arc_origins(pathway)) == (("1", "2"), {"1>2": "reaction"})


def test_groups_may_be_nested_circular_or_empty(convert_kgml_body):
    pathway = convert_kgml_body(
        PAIR
        + build_entry(3, "3")
        + build_group(4, 1, 5)
        + build_group(5, 2, 4)
        + build_group(6)
        + build_relation(3, 4)
    )
    assert set(get_arc_weights(pathway)) == {"1>2", "2>1", "3>1", "3>2"}


def test_dropped_relations_are_counted(convert_kgml_body, caplog):
    pathway = convert_kgml_body(
        PAIR
        + build_entry(3, "K1", "ortholog")
        + build_relation(1, 3)
        + build_relation(1, 9)
        + build_relation(8, 2)
    )
    assert (pathway.genes, get_arc_weights(pathway)) == (("1", "2"), {})
    assert "entries that a file lacks were skipped: 2 ('xyz00001')" in caplog.text
    assert "at one end were left out: 3" in caplog.text
    assert "no edges were kept" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause", "details"),
    [
        (b"", GraphCause.EMPTY_FILE, {}),
        (b"gene\tvalue\n", GraphCause.NOT_KGML, {}),
        (b"<graphml/>", GraphCause.GRAPH_AS_KGML, {}),
        (build_kgml(PAIR + build_entry(1, "3")), GraphCause.INVALID_ENTRY_ID, {"entry_id": "1"}),
        (build_kgml('<entry name="xyz:1" type="gene"/>'), GraphCause.INVALID_ENTRY_ID, {"entry_id": None}),
        (build_kgml(build_entry(1, "K1", "ortholog"), "ko00010"), GraphCause.ONLY_REFERENCE_MAPS, {}),
        (build_kgml(PAIR, "xyz01100"), GraphCause.ONLY_GLOBAL_MAPS, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_kgml_is_rejected(get_read_error, content, cause, details):
    error = get_read_error(content, "map.xml", convert_file)
    assert error.cause == cause
    assert details.items() <= error.details.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (build_kgml(SIGNALLING)[:-40], "cut off"),
        (b"<!DOCTYPE html><html><body>403<br></body></html>", "web page"),
        (b'<!DOCTYPE pathway [<!ENTITY a "b">]><pathway name="path:x" title="&a;"/>', "entities"),
        (
            build_kgml(build_entry(1, " ".join(map(str, range(3000)))) + build_relation(1, 1)),
            "arcs, the limit",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_or_oversized_xml_is_rejected(get_read_error, content, cause):
    assert cause in str(get_read_error(content, "map.xml", convert_file))


def test_dtd_is_never_loaded(save_file):
    dtd = save_file("Reading this is an error.", "rules.dtd")
    assert convert_file(save_file(build_kgml(PAIR).replace(b"absent.dtd", bytes(dtd))))[0].genes == ("1", "2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_are_parsed(save_file, encoding):
    content = build_kgml(SIGNALLING, title="Café").decode().replace("\n", "\r\n").encode(encoding)
    (pathway,) = convert_file(save_file(content))
    assert (pathway.title, len(pathway.arcs)) == ("Café", 7)


def test_global_maps_are_excluded_by_default(save_file, cli, tmp_path):
    for pathway_id in ("xyz00001", "xyz01100", "xyz01230", "xyz01521"):
        save_file(build_kgml(PAIR, pathway_id), f"maps/{pathway_id}.xml")

    def run_conversion(*options):
        outcome = cli("kegg-to-graph", "--kgml", tmp_path / "maps", *options, "--out", tmp_path / "out")
        map_numbers = [pathway.pathway_id[3:] for pathway in read_pathways(tmp_path / "out")]
        return map_numbers, "--global-maps" in outcome.err

    assert run_conversion() == (["00001", "01521"], True)
    assert run_conversion("--global-maps") == (["00001", "01100", "01230", "01521"], False)
    assert run_conversion("--pathway", "xyz01100") == (["01100"], False)


def test_duplicate_pathway_id_is_rejected(save_file):
    files = [save_file(build_kgml(PAIR), "a.xml"), save_file(build_kgml(PAIR), "b.xml")]
    with pytest.raises(InputError) as caught:
        convert_kgml(files)
    assert caught.value.cause == GraphCause.DUPLICATE_PATHWAY
    assert caught.value.details == {"pathway_id": "xyz00001", "labels": list(map(str, files))}


@pytest.mark.parametrize(
    "names",
    [
        b"xyz:11\tCDS\t1:1..9\tALPHA1, A1; a kinase\nxyz:20\tCDS\t2\tno symbol; only words\n",
        b"xyz:11\tALPHA1; a kinase\r\nxyz:20\tunnamed\r\n",
        'xyz:11\tCDS\t1\t"ALPHA1, A1; β kinase"\n'.encode("utf-16"),
        b'xyz:11,CDS,1,"ALPHA1, A1; a kinase"\nxyz:20,CDS,2,unnamed\n',
        b'xyz:11;CDS;1;"ALPHA1, A1; a kinase"\n',
        gzip.compress(GENE_INFO.encode()),
        GENE_INFO.partition("\n")[2],
        "Symbol,GeneID\nALPHA1,11.0\n,20\n",
    ],
    ids=["list", "older list", "utf-16", "csv", "semicolons", "gene_info", "no header", "two columns"],
)
def test_gene_names_give_symbols(convert_kgml_body, save_file, names):
    pathway = convert_kgml_body(SIGNALLING, gene_names=save_file(names))
    assert (pathway.symbols, pathway.ncbi_ids) == ({"11": "ALPHA1"}, {})


def test_gene_info_maps_locus_tags(convert_kgml_body, save_file):
    pathway = convert_kgml_body(build_entry(1, "T_01"), gene_names=save_file(GENE_INFO))
    assert (pathway.symbols, pathway.ncbi_ids) == ({"T_01": "thrA"}, {"T_01": "901"})


@pytest.mark.parametrize(
    ("names", "cause"), [("abc:7\tX; y\n", "same organism"), ("a\tb\n", "names no gene")]
)
def test_unusable_gene_names_are_rejected(convert_kgml_body, get_read_error, names, cause):
    assert cause in str(get_read_error(names, reader=lambda path: convert_kgml_body(PAIR, gene_names=path)))


def test_expression_and_repression_are_transcriptional(convert_kgml_body):
    body = "".join(build_entry(number, str(number)) for number in range(1, 5))
    body += build_relation(1, 2, "expression", "indirect effect") + build_relation(1, 3, "activation")
    assert convert_kgml_body(body + build_relation(1, 4, "repression")).is_transcriptional.tolist() == [
        True,
        False,
        True,
    ]
