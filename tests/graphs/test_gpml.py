import pytest

from tests.graphs.examples import (
    build_data_node,
    build_gpml,
    build_interaction,
    build_reactome_gpml,
    build_reactome_reaction,
    build_zip,
    get_arc_origins,
    get_arc_weights,
    get_transcriptional_arcs,
)

GENES = "".join(build_data_node(key, key.upper(), number) for number, key in enumerate("abc", 1))
COMPOUNDS = "".join(build_data_node(key, key, kind="Metabolite") for key in "xyz")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (build_interaction("a", "b", "Arrow") + build_interaction("b", "c", "TBar"), {"1>2": 1, "2>3": -1}),
        (
            build_interaction("a", "b", "mim-inhibition") + build_interaction("b", "c", "mim-conversion"),
            {"1>2": -1, "2>3": 0},
        ),
        (build_interaction("a", "b", tail="mim-stimulation"), {"2>1": 1}),
        (build_interaction("a", "b", "Arrow", tail="TBar"), {"1>2": 1, "2>1": -1}),
        (build_interaction("a", "b"), {"1>2": 0, "2>1": 0}),
        (build_interaction("a", "b", "mim-binding"), {"1>2": 0, "2>1": 0}),
        (
            build_interaction("a", "b", "Arrow", "k") + build_interaction("c", "k", "TBar"),
            {"1>2": 1, "3>2": -1},
        ),
        (
            build_interaction("a", "b", "TBar", "k") + build_interaction("c", "k", "TBar"),
            {"1>2": -1, "3>2": 1},
        ),
        (
            build_interaction("a", "b", "Arrow", "k") + build_interaction("k", "c", "Arrow"),
            {"1>2": 1, "1>3": 1},
        ),
        (build_interaction("a", "b", "Arrow", "k") + build_interaction("c", "k"), {"1>2": 1, "3>2": 0}),
        ('<State GraphId="s" GraphRef="b"/>' + build_interaction("a", "s", "Arrow"), {"1>2": 1}),
        (build_interaction("a", "x", "Arrow") + build_interaction("x", "b", "TBar"), {"1>2": 0}),
    ],
)
def test_interactions_are_converted_to_arcs(read_pathway, lines, expected):
    assert get_arc_weights(read_pathway(build_gpml(GENES + COMPOUNDS + lines))) == expected


def test_reactions_link_only_consecutive_enzymes(read_pathway):
    steps = [("x", "y", "a"), ("y", "z", "b"), ("z", "", "c")]
    body = "".join(
        build_interaction(substrate, product, "mim-conversion", f"k{enzyme}")
        + build_interaction(enzyme, f"k{enzyme}", "mim-catalysis")
        for substrate, product, enzyme in steps
    )
    assert get_arc_origins(read_pathway(build_gpml(GENES + COMPOUNDS + body))) == {
        "1>2": "reaction",
        "2>3": "reaction",
    }


@pytest.mark.parametrize(
    ("style", "internal_arcs"), [("Complex", {"4>5": "complex", "5>4": "complex"}), ("Group", {})]
)
def test_interaction_with_group_links_all_members(read_pathway, style, internal_arcs):
    members = build_data_node("d", "D", 4, member_of="g") + build_data_node("e", "E", 5, member_of="h")
    groups = f'<Group GroupId="g" GraphId="box" Style="{style}"/><Group GroupId="h" GroupRef="g"/>'
    pathway = read_pathway(build_gpml(GENES + members + groups + build_interaction("a", "box", "Arrow")))
    assert get_arc_origins(pathway) == {"1>4": "relation", "1>5": "relation"} | internal_arcs


def test_gene_id_uses_highest_priority_database(read_pathway, caplog):
    nodes = [
        build_data_node("a", "A", 1),
        build_data_node("b", "A", "P00001", "Uniprot-TrEMBL", "Protein"),
        build_data_node("c", "A", "ENSG00000000001", "Ensembl"),
        build_data_node("d", "B", "ENSG00000000002.4", "Ensembl"),
        build_data_node("e", "C"),
        build_data_node("f", "A", 9),
        build_data_node("g", "Cell death", "WP1", "WikiPathways", "Pathway"),
    ]
    pathway = read_pathway(
        build_gpml(
            "".join(nodes) + build_interaction("b", "g", "Arrow") + build_interaction("c", "", "Arrow")
        )
    )
    assert pathway.symbols == {"1": "A", "9": "A", "ENSG00000000002": "B", "C": "C"}
    assert (pathway.pathway_id, pathway.title, pathway.positions["1"]) == ("WP99999", "Invented", (1.5, 2))
    assert "at one end were left out: 2" in caplog.text
    assert [source.name for source in pathway.sources] == ["WikiPathways"]


def test_pathway_id_is_parsed_from_file_name(read_pathway):
    pathway = read_pathway(build_gpml(GENES, "20260822"), "Hs_Invented_signals_WP7_140000.gpml")
    assert (pathway.pathway_id, pathway.sources[0].name) == ("WP7", "WikiPathways")


def test_transcription_is_marked(read_pathway):
    lines = (
        build_interaction("a", "b", "mim-transcription-translation", "k")
        + build_interaction("c", "k", "TBar")
        + build_interaction("a", "c", "Arrow")
    )
    lines += build_data_node("d", "D", 4, kind="Rna") + build_interaction("a", "d", "Arrow")
    lines += build_data_node("e", "D", 4, kind="Protein") + build_interaction(
        "d", "e", "mim-transcription-translation"
    )
    pathway = read_pathway(build_gpml(GENES + lines))
    assert get_transcriptional_arcs(pathway) == {"1>2", "3>2", "1>4"}
    assert get_arc_weights(pathway)["3>2"] == -1


def build_protein_node(key, label, number, group=""):
    return build_data_node(key, label, f"P0000{number}-2", "Uniprot-TrEMBL", "Protein", group)


def test_reactome_reactions_link_complex_members(read_pathway):
    body = (
        build_protein_node("a", "A", 1)
        + build_protein_node("b", "B(2-90)", 2)
        + build_protein_node("k", "p-S12,T14-K", 3)
        + build_protein_node("t", "T", 4)
    )
    body += build_protein_node("ga", "A", 1, "g") + build_protein_node("gb", "p-Y7-B", 2, "g")
    body += '<Group GroupId="g" Style="Complex"><Attribute Key="complex_id" Value="R-HSA-5"/></Group>'
    body += build_data_node("ab", "A:B", "R-HSA-5", "Reactome", "Complex") + build_data_node(
        "dna", "T gene", "P00004", "Uniprot-TrEMBL"
    )
    body += build_reactome_reaction("r", ["a", "b"], ["ab"], [("k", "mim-catalysis")])
    pathway = read_pathway(
        build_reactome_gpml(body + build_reactome_reaction("s", ["dna"], ["t"], [("ab", "TBar")]))
    )

    def to_symbols(arc):
        return ">".join(pathway.symbols[gene] for gene in arc.split(">"))

    expected = {"A>B": 0, "B>A": 0, "K>A": 1, "K>B": 1, "A>T": -1, "B>T": -1}
    assert {to_symbols(arc): weight for arc, weight in get_arc_weights(pathway).items()} == expected
    assert set(map(to_symbols, get_transcriptional_arcs(pathway))) == {"A>T", "B>T"}
    assert (pathway.pathway_id, pathway.sources[0][:2]) == ("R-HSA-1", ("Reactome", "88"))
    assert pathway.symbols["P00001"] == "A"


def test_currency_metabolites_do_not_link_enzymes(read_pathway):
    body = GENES + COMPOUNDS + build_data_node("atp", "ATP", kind="Metabolite")
    for enzyme, inputs, outputs in [("a", ["x"], ["y", "atp"]), ("b", ["y"], []), ("c", ["z", "atp"], [])]:
        body += build_reactome_reaction(f"r{enzyme}", inputs, outputs, [(enzyme, "mim-catalysis")])
    assert get_arc_origins(read_pathway(build_reactome_gpml(body))) == {"1>2": "reaction"}


def test_latest_release_of_duplicate_reactome_pathway_is_kept(read_pathway):
    files = {
        f"{title}.gpml": build_reactome_gpml(GENES, 1, release, title)
        for title, release in [("Z", 99), ("A", 100)]
    }
    assert read_pathway(build_zip(files | {"Makefile": b"all:", "wp/A.ttl": b"@prefix"})).title == "A"


def test_gpml_2021_is_parsed(read_pathway):
    nodes = "".join(
        f'<DataNode elementId="d{n}" textLabel="G{n}" type="GeneProduct" {group_attribute}>'
        f'<Xref identifier="{n}" dataSource="ncbigene"/><Graphics centerX="3" centerY="4"/></DataNode>'
        for n, group_attribute in ((1, ""), (2, 'groupRef="g"'), (3, 'groupRef="g"'))
    )
    pathway = read_pathway(
        f'<Pathway xmlns="http://pathvisio.org/GPML/2021" title="Newer"><DataNodes>{nodes}'
        '<DataNode elementId="alias" textLabel="Both" type="Alias" aliasRef="g"/></DataNodes>'
        '<Interactions><Interaction><Waypoints><Point elementRef="d1"/>'
        '<Point elementRef="alias" arrowHead="Inhibition"/></Waypoints></Interaction></Interactions>'
        '<Groups><Group elementId="g" type="Complex"/></Groups></Pathway>',
        "mine.gpml",
    )
    assert (pathway.pathway_id, pathway.title, pathway.positions["1"]) == ("mine", "Newer", (3, 4))
    assert get_arc_weights(pathway) == {"1>2": -1, "1>3": -1, "2>3": 0, "3>2": 0}
