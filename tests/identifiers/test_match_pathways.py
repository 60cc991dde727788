"""`match_pathways` derives the matches of the merged graphs from one matching pass."""

from dataclasses import replace
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from pathsource.core.pathway import Citation
from pathsource.identifiers.matching import match_genes, match_pathways
from tests.expression.helpers import make_graph

# Each gene has an NCBI ID, an Ensembl ID and a symbol.
GENE_NAMES = [(str(index + 1), f"ENSG{index:011}", f"GEN{index}") for index in range(6)]
NODES = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.booleans()), min_size=1, max_size=12)


def make_matrix_genes(genes, symbols, aliases):
    return SimpleNamespace(label="matrix", genes=genes, symbols=symbols, aliases=aliases, left_out=())


def make_pathway(symbols, has_mixed_ids):
    sources = (Citation("WikiPathways"),) if has_mixed_ids else ()
    labels = {gene: symbol for gene, symbol in symbols.items() if symbol}
    return replace(make_graph(sorted(symbols)), symbols=labels, sources=sources)


@given(st.lists(st.tuples(NODES, st.booleans()), min_size=1, max_size=3), st.integers(0, 2), st.data())
def test_derived_matches_equal_matching_the_merged_graphs(graphs, id_type, data):
    measured = GENE_NAMES[: data.draw(st.integers(1, 6))]
    expression = make_matrix_genes(
        [names[id_type] for names in measured],
        {names[id_type]: names[2] for names in measured} if data.draw(st.booleans()) else {},
        {names[id_type]: names[:2] for names in measured} if data.draw(st.booleans()) else {},
    )
    pathways = []
    for nodes, has_mixed_ids in graphs:
        symbols = {"unmeasured": "", expression.genes[0]: ""}
        for index, node_id_type, has_label in nodes:
            symbols[GENE_NAMES[index][node_id_type]] = GENE_NAMES[index][2] if has_label else ""
        pathways.append(make_pathway(symbols, has_mixed_ids))

    merged_pathways, matches = match_pathways(expression, pathways)

    assert matches == match_genes(expression, merged_pathways)
    assert len({tuple(rows) for rows in matches.values()}) == len(matches)


def test_protein_group_matches_one_node_after_its_leading_member_is_renamed():
    expression = make_matrix_genes(["1"], {}, {"1": ["P00001;P00002"]})
    pathway = make_pathway({"P00001": "", "P00002": ""}, has_mixed_ids=True)

    (merged_pathway,), matches = match_pathways(expression, [pathway])

    assert merged_pathway.genes == ("1", "P00002")
    assert matches == {"1": [0]}
