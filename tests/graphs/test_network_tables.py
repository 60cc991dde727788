"""Edge tables in the formats of network databases, with synthetic genes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathsource.core.notes import NoteCollector
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.file_sources import read_members, read_pathways
from pathsource.graphs.formats import edge_table
from pathsource.graphs.formats.graphml import to_graphml
from pathsource.io.archives import Member
from tests.graphs.examples import (
    build_signor_table,
    get_arc_origins,
    get_arc_weights,
    get_transcriptional_arcs,
    to_comparable,
)
from tests.graphs.test_graph_tables import FILE_VARIANTS


def build_table(*rows):
    return "".join(row.replace("¦", "\t") + "\n" for row in rows)


OMNIPATH = build_table(
    "source¦target¦source_genesymbol¦target_genesymbol¦is_directed¦is_stimulation¦is_inhibition"
    "¦consensus_stimulation¦consensus_inhibition¦type",
    "P1¦P2¦Z¦B¦True¦False¦True¦False¦True¦post_translational",
    "P2¦P3¦B¦C¦1¦1¦0¦1¦0¦transcriptional",
    "P3¦P4¦C¦D¦False¦False¦False¦False¦False¦post_translational",
    "P4¦P1¦D¦Z¦True¦True¦True¦False¦True¦post_transcriptional",
    "P4¦P2¦D¦B¦True¦True¦True¦True¦True¦post_translational",
    "COMPLEX:P1_P9¦P3¦E_Z¦C¦True¦True¦False¦True¦False¦post_translational",
)
COMMONS = build_table(
    "PARTICIPANT_A¦INTERACTION_TYPE¦PARTICIPANT_B¦PATHWAY_NAMES",
    "A¦controls-expression-of¦B¦One;Two",
    "B¦in-complex-with¦IDS¦Two",
    "IDS¦controls-production-of¦CHEBI:15377¦",
    "",
    "PARTICIPANT¦PARTICIPANT_TYPE¦PARTICIPANT_NAME¦UNIFICATION_XREF¦RELATIONSHIP_XREF",
    "A¦ProteinReference¦A_HUMAN¦db:1¦db:2",
)
FI = build_table(
    "Gene1¦Gene2¦Annotation¦Direction¦Score",
    "A¦B¦catalyze¦->¦1.00",
    "B¦C¦expression regulated by¦<-¦1.00",
    "C¦D¦inhibited by¦|-¦1.00",
    "D¦E¦complex¦-¦0.90",
    "E¦F¦activated by; inhibit¦<-|¦1.00",
    "F¦G¦expression regulates; inhibited by¦|->¦1.00",
)
STRING = build_table(
    "#node1¦node2¦node1_string_id¦node2_string_id¦combined_score", "A¦B¦1.X¦1.Y¦0.9", "B¦C¦1.Y¦1.Z¦0.4"
)
COLLECTRI = build_table("source¦target¦weight¦sign_decision", "A¦B¦1.0¦PMID", "A¦C¦-1.0¦regulon")
EXPECTED = {  # the file, its weights and its transcriptional arcs
    "OmniPath": (
        OMNIPATH,
        {"P1>P2": -1, "P2>P3": 1, "P3>P4": 0, "P4>P3": 0, "P4>P1": -1, "P4>P2": 0, "P1>P3": 1, "E>P3": 1},
        {"P2>P3"},
    ),
    "Pathway Commons": (COMMONS, {"A>B": 1, "B>IDS": 1, "IDS>B": 1}, {"A>B"}),
    "Reactome FI": (
        FI,
        {"A>B": 1, "C>B": 1, "D>C": -1, "D>E": 0, "E>D": 0, "E>F": -1, "F>E": 1, "F>G": 1, "G>F": -1},
        {"C>B", "F>G"},
    ),
    "STRING": (STRING, {"A>B": 1, "B>A": 1, "B>C": 1, "C>B": 1}, set()),
    "CollecTRI": (COLLECTRI, {"A>B": 1, "A>C": -1}, {"A>B", "A>C"}),
}


@pytest.mark.parametrize("variant", [name for name in FILE_VARIANTS if name not in ("semicolons", "padded")])
@pytest.mark.parametrize("database", EXPECTED)
def test_database_table_gives_expected_arcs(read_pathway, database, variant):
    text, expected, transcriptional_arcs = EXPECTED[database]
    pathway = read_pathway(FILE_VARIANTS[variant](text))
    assert (get_arc_weights(pathway), get_transcriptional_arcs(pathway)) == (expected, transcriptional_arcs)
    assert set(pathway.genes) == {gene for arc in expected for gene in arc.split(">")}
    assert pathway.sources[0].name == database
    assert to_comparable(read_pathway(to_graphml(pathway))) == to_comparable(pathway)


def test_omnipath_symbols_are_preserved(read_pathway):
    assert read_pathway(OMNIPATH).symbols == {"P1": "Z", "P2": "B", "P3": "C", "P4": "D"}


def test_large_pathway_commons_table_is_split_by_pathway(save_file, monkeypatch, caplog):
    monkeypatch.setattr(edge_table, "MAX_MEASURED", 2)
    actual = {
        pathway.pathway_id: set(get_arc_weights(pathway)) for pathway in read_pathways(save_file(COMMONS))
    }
    assert actual == {"One": {"A>B"}, "Two": {"A>B", "B>IDS", "IDS>B"}}
    assert "belong to no pathway were left out: 1" in caplog.text


def test_signor_table_gives_expected_arcs(read_pathway, caplog):
    pathway = read_pathway(
        build_signor_table(
            "A|protein|P00001|B|protein|P00002-PRO_01|down-regulates activity|binding",
            "A|protein|P00001|C|protein|P00003|up-regulates|transcriptional regulation",
            "B|protein|P00002|C|protein|P00003|down-regulates quantity by repression|",
            "C|protein|P00003|cAMP|smallmolecule|CHEBI:1|up-regulates quantity|",
            "cAMP|smallmolecule|CHEBI:1|A|protein|P00001|up-regulates|",
            "C|protein|P00003|Growth|phenotype|SIGNOR-PH1|up-regulates|",
            "Growth|phenotype|SIGNOR-PH1|B|protein|P00002|up-regulates|",
            "D|protein|P00004|D/E|complex|SIGNOR-C1|form complex|binding",
            "D/E|complex|SIGNOR-C1|A|protein|P00001|perturbs|",
        )
    )
    weights = {arc.replace("P0000", ""): weight for arc, weight in get_arc_weights(pathway).items()}
    assert weights == {"1>2": -1, "1>3": 1, "2>3": -1, "3>1": 0, "4>1": 0}
    assert get_transcriptional_arcs(pathway) == {"P00001>P00003", "P00002>P00003"}
    assert get_arc_origins(pathway)["P00003>P00001"] == "compound"
    assert (pathway.pathway_id, pathway.title, pathway.symbols["P00002"]) == ("SIGNOR-X", "Invented", "B")
    assert "weight 0: 1 ('perturbs')" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source,target,effect\nA,B,-1\nB,C,0.5\nC,D,0\n", {"A>B": -1, "B>C": 1, "C>D": 0}),
        ("source,target,weight,effect\nA,B,0.9,-2.5\nB,C,0.9,1\n", {"A>B": -1, "B>C": 1}),
        ("source,target,weight,effect\nA,B,-1,0.4\nB,C,1,0.2\n", {"A>B": -1, "B>C": 1}),
        ("source,target,effect\nA,B,0\n", {"A>B": 0}),
        ("source,target,interaction\nA,B,-1.0\nB,C,1.0\n", {"A>B": -1, "B>C": 1}),
        ("source,target,interaction,type\nA,B,pp,inhibition\n", {"A>B": -1}),
        ("source,target,Mode of regulation\nA,B,Repression\nB,C,Activation\n", {"A>B": -1, "B>C": 1}),
        ("source,target,polarity,note\nA,B,-,-\nB,C,+,-\n", {"A>B": -1, "B>C": 1}),
        ("source,target,sign\nA,B,<-\nB,C,-|\nC,D,-\n", {"B>A": 1, "B>C": -1, "C>D": -1}),
        ("A\t|-\tB\nB\tactivated by\tC\nC\t->\tA\n", {"B>A": -1, "C>B": 1, "C>A": 1}),
        ("source,target,is_stimulation,is_inhibition\nA,B,0,0\n", {"A>B": 0}),
        ("source,target\nA,B\nsource,target\nB,C\nTotal,2\n", {"A>B": 1, "B>C": 1}),
        ("source,target\nSUM1,B\n\nB,C\nnode,degree\nB,2\n", {"SUM1>B": 1, "B>C": 1}),
        ("source,target\nA,B\nB,NA\n", {"A>B": 1}),
        ("# a remark\n" * 99 + "source,target\nA,B\n", {"A>B": 1}),
        ("protein1 protein2 combined_score\nA B 900\n", {"A>B": 1, "B>A": 1}),
    ],
)
def test_signs_and_directions_are_parsed_and_non_edge_rows_skipped(read_pathway, text, expected):
    assert get_arc_weights(read_pathway(text, "x.sif" if text[0] == "A" else "x.csv")) == expected


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("source,target,type\nA,B,dampens\n", "weight 1.*'dampens'"),
        ("source,target,effect\nA,B,inhibits\nB,C,does not activate\n", "weight 0.*'does not activate'"),
        (
            "source,target,type\nA,B,inhibits\nB,C,activation/inhibition\n",
            "weight 0.*'activation/inhibition'",
        ),
        ("source,target,type\nA,B,1\nB,C,2\n", "weight 0.*'2'"),
        ("source,target,rho\nA,B,0.3\nB,C,-1\n", "may hold signs.*'rho'"),
        ("source,target,rho\nA,B,0.3\nB,C,-0.4\n", "may hold signs.*'rho'"),
    ],
)
def test_unrecognised_sign_logs_warning(read_pathway, caplog, text, pattern):
    read_pathway(text)
    warnings = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert any(re.search(pattern, warning) for warning in warnings)


@pytest.mark.parametrize(
    ("text", "details"),
    [
        ("source,target,is_inhibition\nA,B,perhaps\n", {"role": "inhibition", "value": "perhaps"}),
        ("gene1,gene2,direction\nA,B,->\nB,C,=>\n", {"role": "direction", "value": "=>"}),
    ],
)
def test_invalid_flag_or_arrow_is_rejected(get_read_error, text, details):
    error = get_read_error(text)
    assert (error.cause, error.details) == (GraphCause.INVALID_BOOLEAN, details)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(
        st.tuples(*[st.sampled_from(choices) for choices in ("ABC", "DEF", ["", "<", "|"], ["", ">", "|"])]),
        min_size=1,
    )
)
def test_mirrored_arrows_give_equal_arcs(rows):
    def parse_weights(lines):
        data = build_table("Gene1¦Gene2¦Direction", *lines).encode()
        return get_arc_weights(read_members([Member("x", "x", data)], NoteCollector())[0])

    mirrored = {"": "", "<": ">", ">": "<", "|": "|"}
    forward = [f"{source}¦{target}¦{tail}-{head}" for source, target, tail, head in rows]
    reverse = [
        f"{target}¦{source}¦{mirrored[head]}-{mirrored[tail]}"
        for source, target, tail, head in reversed(rows)
    ]
    assert parse_weights(forward) == parse_weights(reverse)
