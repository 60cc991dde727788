"""ID maps, and matching of matrix genes to graph genes."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.study_builder import build_study
from pathsource.identifiers.causes import IdentifierCause
from pathsource.identifiers.gene_ids import canonicalise_id
from pathsource.identifiers.matching import match_genes
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SYMBOLS,
    assert_same_expression,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_graph,
    make_log_values,
    make_sheet,
)

LOCUS_TAGS = [f"b{index:04}" for index in range(24)]
MAP = pd.DataFrame({"ensembl": ENSEMBL, "entrez": GENES})
GENE_INFO = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tdescription\n" + "".join(
    f"9606\t{gene}\t{symbol}\t{tag}\tOLD|X\tMIM:1000|Ensembl:{ensembl}\ta \"5' end, or so\n"
    for gene, symbol, tag, ensembl in zip(GENES, SYMBOLS, LOCUS_TAGS, ENSEMBL, strict=True)
)


def make_study(matrix, pathways=None, id_map=None):
    return build_study(
        load_expression(matrix, make_sheet(), id_map),
        Contrast(reference="control"),
        pathways or [make_graph()],
    )


@pytest.mark.parametrize(
    "text", ["Solyc01g100410.3", "AT1G01010.1", "RP11-34P13.7", "zgc:1234", "HGNC:5", "0123"]
)
def test_other_ids_keep_their_dots_and_prefixes(text):
    assert canonicalise_id(text) == text


@pytest.mark.parametrize(
    "content",
    [
        format_tsv(MAP),
        format_tsv(MAP, header=False),
        format_tsv(MAP, sep=" ", header=False),
        format_tsv(MAP.iloc[:, ::-1]),
        format_tsv(MAP.astype({"entrez": float}).assign(ensembl=MAP["ensembl"] + ".4"), sep=","),
        format_tsv(pd.concat([MAP, MAP, MAP.assign(entrez="NA")])),
        MAP.to_csv(),
        format_tsv(MAP.assign(symbol=SYMBOLS, chromosome=1)[["symbol", "chromosome", "ensembl", "entrez"]]),
        gzip.compress(GENE_INFO.encode()),
    ],
    ids=range(9),
)
def test_all_map_layouts_give_the_same_study(content, file):
    assert_same_expression(
        make_study(make_log_values(ENSEMBL), id_map=file(content)), make_study(make_log_values())
    )


@pytest.mark.parametrize("matrix_ids", [GENES, SYMBOLS, LOCUS_TAGS, ENSEMBL])
@pytest.mark.parametrize("graph_ids", [GENES, SYMBOLS, LOCUS_TAGS, ENSEMBL])
def test_gene_info_maps_between_any_two_id_types(matrix_ids, graph_ids, file):
    study = make_study(make_log_values(matrix_ids), [make_graph(graph_ids)], file(GENE_INFO))
    assert np.array_equal(study.values[[study.rows[gene] for gene in graph_ids]], make_log_values())
    assert study.symbols == dict(zip(graph_ids, SYMBOLS, strict=True))


@pytest.mark.parametrize(
    ("matrix", "pathway"),
    [
        (make_log_values(SYMBOLS), make_graph(symbols=SYMBOLS)),
        (make_log_values(ENSEMBL).assign(gene_name=SYMBOLS), make_graph(symbols=SYMBOLS)),
        (make_log_values(ENSEMBL).assign(entrez_id=GENES), make_graph()),
        (make_log_values().assign(symbol=SYMBOLS), make_graph(SYMBOLS)),
        (make_log_values(), make_graph(LOCUS_TAGS, ncbi_ids=GENES)),
    ],
)
def test_genes_match_without_a_map(matrix, pathway):
    study = make_study(matrix, [pathway])
    assert study.genes == pathway.genes
    assert sorted(study.values.tolist()) == sorted(make_log_values().to_numpy().tolist())
    assert study.values[0].tolist() == make_log_values().iloc[0].tolist()


def test_symbol_matches_graphs_with_different_id_types():
    study = make_study(
        make_log_values(SYMBOLS), [make_graph(symbols=SYMBOLS), make_graph(ENSEMBL, "q", symbols=SYMBOLS)]
    )
    assert study.genes == (*GENES, *ENSEMBL)
    assert np.array_equal(study.values[:24], study.values[24:])


def test_id_takes_precedence_over_symbol():
    study = make_study(
        make_log_values().assign(symbol=["GEN1", "GEN0", *SYMBOLS[2:]]), [make_graph(symbols=SYMBOLS)]
    )
    assert np.array_equal(study.values, make_log_values())


def test_rows_with_the_same_symbol_are_aggregated():
    names = ["GEN1", *SYMBOLS[1:]]
    log_study = make_study(make_log_values(ENSEMBL).assign(symbol=names), [make_graph(symbols=SYMBOLS)])
    np.testing.assert_allclose(log_study.values[log_study.rows["1037"]], make_log_values()[:2].mean())
    count_study = make_study(make_counts(ENSEMBL).assign(symbol=names), [make_graph(symbols=SYMBOLS)])
    counts = 2 ** make_study(make_counts()).values[:2]
    pseudocount = load_expression(make_counts()).scale.pseudocount
    np.testing.assert_allclose(
        2 ** count_study.values[count_study.rows["1037"]], counts.sum(axis=0) - pseudocount
    )


def test_counts_with_the_same_target_are_summed_before_filtering():
    counts = make_counts(ENSEMBL)
    counts.iloc[:2] = [[6, 7, 8, 9, 6, 7, 8, 9]] * 2
    targets = ["1037", *GENES[1:]]
    study = make_study(counts, id_map=MAP.assign(entrez=targets))
    assert_same_expression(study, make_study(counts.groupby(targets).sum()))
    assert "1037" in study.genes


def test_ambiguous_and_unmapped_ids_are_excluded():
    id_map = pd.DataFrame(
        {"from": ["p1", "p2", "p2", "p3", "p4"], "to": ["1000", "1037", "1074", "5 /// 6", ""]}
    )
    study = make_study(make_log_values(["p1", "p2", "p3", "p4", "1111"]), id_map=id_map)
    assert study.genes == ("1000",)
    assert get_exclusion_reasons(study) == {
        **dict.fromkeys(["p2", "p3"], "the ID map gives several genes"),
        **dict.fromkeys(["p4", "1111"], "not in the ID map"),
    }


@pytest.mark.parametrize(
    ("genes", "id_map", "cause"),
    [
        (SYMBOLS, format_tsv(MAP), IdentifierCause.MAP_MISMATCH),
        (["a", "b"], GENE_INFO, IdentifierCause.MAP_MISMATCH),
        (GENES, format_tsv(MAP), IdentifierCause.MAP_REVERSED),
        (ENSEMBL, format_tsv(MAP[["ensembl"]]), IdentifierCause.MAP_SINGLE_COLUMN),
        (
            ENSEMBL,
            format_tsv(MAP.assign(c=1).set_axis([*"abc"], axis=1)),
            IdentifierCause.MAP_AMBIGUOUS_TARGET,
        ),
    ],
    ids=range(5),
)
def test_invalid_map_is_rejected(genes, id_map, cause, file):
    with pytest.raises(InputError, match=r"input0\.dat") as caught:
        make_study(make_log_values(genes), id_map=file(id_map))
    assert caught.value.cause is cause


def test_mismatched_map_error_has_examples_from_both_sides(file):
    with pytest.raises(InputError) as caught:
        make_study(make_log_values(SYMBOLS), id_map=file(format_tsv(MAP)))
    assert caught.value.details["map_examples"][0] == "ENSG00000000001"
    assert caught.value.details["matrix_examples"][0] == "GEN0"


def test_ids_of_another_type_are_rejected_with_examples_from_both_sides():
    with pytest.raises(InputError, match="--species human") as caught:
        make_study(make_log_values(ENSEMBL), [make_graph(symbols=SYMBOLS)])
    details = caught.value.details
    assert caught.value.cause is IdentifierCause.LOW_OVERLAP
    assert details["match_count"] == 0
    assert details["matrix_examples"][0] == "ENSG00000000001"
    assert details["graph_examples"][0] == "1000 (GEN0)"


def test_mouse_symbols_are_rejected_although_a_few_match():
    mouse_symbols = [*SYMBOLS[:5], *map(str.title, SYMBOLS[5:])]
    with pytest.raises(InputError) as caught:
        make_study(make_log_values(mouse_symbols), [make_graph(symbols=SYMBOLS)])
    assert caught.value.cause is IdentifierCause.CASE_MISMATCH
    assert caught.value.details["case_mismatch_count"] == 19
    assert any(symbol.startswith("Gen") for symbol in caught.value.details["matrix_examples"])


def test_mouse_symbols_are_rejected_although_a_human_map_resolves_one(file):
    mouse_matrix = make_log_values(["GEN0", *map(str.title, SYMBOLS[1:])])
    for pathway in (make_graph(), make_graph(symbols=SYMBOLS)):
        with pytest.raises(InputError, match="species") as caught:
            make_study(mouse_matrix, [pathway], file(GENE_INFO))
        assert (caught.value.details["match_count"], caught.value.details["gene_count"]) == (1, 24)


def test_numeric_ids_with_conflicting_symbols_are_rejected():
    with pytest.raises(InputError) as caught:
        make_study(make_log_values().assign(symbol=SYMBOLS[::-1]), [make_graph(symbols=SYMBOLS)])
    assert caught.value.cause is IdentifierCause.SYMBOL_CONFLICT
    assert caught.value.details == {"gene": "1000", "matrix_symbol": "GEN23", "graph_symbol": "GEN0"}


def test_coverage_is_reported_and_genes_outside_the_graphs_are_retained():
    pathways = [make_graph([*GENES[:6], "7", "8"])]
    study = make_study(make_log_values(), pathways)
    assert study.genes == tuple(GENES)
    assert "Gene coverage: 6 of the graphs' 8 genes are measured (75%)." in study.notes
    assert set(match_genes(load_expression(make_log_values()), pathways)) == set(GENES[:6])
