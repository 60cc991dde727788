"""Matching of genes by composite IDs, symbols, synonyms and ID maps."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.core.options import Contrast
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression, serialise_expression
from pathsource.expression.study_builder import build_study
from pathsource.identifiers.matching import match_genes
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_graph,
    make_log_values,
    make_sheet,
)
from tests.graphs.kegg_mock import KeggMock

PROTEINS = [f"Q9{index:04}" for index in range(24)]
FORMER = [f"OLD{index}" for index in range(24)]
GENE_INFO = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tdescription\n" + "".join(
    f'9606\t{gene}\t{symbol}\t-\t{former}|SHARED|GEN0\tMIM:5|Ensembl:{ensembl}\t"so-called\n'
    for gene, symbol, former, ensembl in zip(GENES, SYMBOLS, FORMER, ENSEMBL, strict=True)
)
HGNC = pd.DataFrame(
    {
        "hgnc_id": [f"HGNC:{index}" for index in range(24)],
        "symbol": SYMBOLS,
        "prev_symbol": FORMER,
        "entrez_id": GENES,
        "ensembl_gene_id": ENSEMBL,
        "uniprot_ids": [f"P1{index:04}|{protein}" for index, protein in enumerate(PROTEINS)],
    }
)


def format_ids(template):
    names = zip(ENSEMBL, SYMBOLS, GENES, PROTEINS, strict=True)
    return [template.format(ensembl=e, symbol=s, ncbi=n, protein=p) for e, s, n, p in names]


def assert_genes_match(matrix, genes, id_map=None, **options):
    expression = load_expression(matrix, make_sheet(), id_map, **options)
    study = build_study(expression, Contrast(reference="control"), [make_graph(genes)])
    assert np.array_equal(study.values[[study.rows[gene] for gene in genes]], make_log_values())


@pytest.mark.parametrize(
    ("template", "direct"),
    [
        ("{ensembl}.7|{symbol}", ENSEMBL),
        ("{symbol}|{ncbi}", GENES),
        ("{symbol} ({ncbi})", GENES),
        ("{ensembl}_{symbol}", ENSEMBL),
        ("{symbol}:{ensembl}.7", ENSEMBL),
        ("MSTRG.{ncbi}|{symbol}", SYMBOLS),
        ("{symbol}|{ensembl}|protein_coding|1000", ENSEMBL),
        ("{symbol};{protein}", PROTEINS),
        ("{protein};{symbol}", PROTEINS),
    ],
)
def test_composite_id_matches_by_any_part(template, direct, file):
    matrix = make_log_values(format_ids(template))
    for genes in (SYMBOLS, direct):
        assert_genes_match(matrix, genes)
    assert_genes_match(matrix, GENES, file(GENE_INFO))


def test_constant_id_part_is_not_an_alias():
    assert load_expression(make_log_values(format_ids("sp|{protein}|{symbol}_HUMAN"))).aliases[
        "sp|Q90000|GEN0_HUMAN"
    ] == ["Q90000"]
    assert not load_expression(make_log_values(format_ids("{symbol}|1"))).aliases


@pytest.mark.parametrize("header", ["Gene names", "Gene.names", "PG.Genes", "GeneSymbols", "gene_short_name"])
def test_common_symbol_headers_are_detected(header, file):
    matrix = (
        make_log_values(PROTEINS)
        .rename_axis("Protein IDs")
        .assign(**{header: format_ids("{symbol};X{symbol}")})
    )
    assert_genes_match(file(format_tsv(matrix)), SYMBOLS)
    assert_genes_match(file(format_tsv(matrix)), GENES, file(GENE_INFO))


def test_maxquant_table_is_read_unmodified(file):
    values = make_log_values([*PROTEINS, "REV__Q1", "CON__P02768"]).reset_index(drop=True)
    names = pd.DataFrame(
        {"Gene names": [*SYMBOLS, "", "GEN1"], "Protein IDs": [*PROTEINS, "REV__Q1", "CON__P02768"]}
    )
    table = pd.concat(
        [names, (values * 2).add_prefix("Intensity "), values.add_prefix("LFQ intensity ")], axis=1
    )
    assert_genes_match(file(format_tsv(table.iloc[:, [1, 0, *range(2, 18)]].assign(id=range(26)))), SYMBOLS)
    actual = load_expression(file(format_tsv(table[:24].assign(id=range(24)))), make_sheet())
    assert (set(actual.genes), actual.samples) == (set(SYMBOLS), tuple(SAMPLES))


def test_protein_group_matches_one_gene():
    matrix = make_log_values(PROTEINS).assign(Genes=["NOWHERE;GEN0;GEN1", "", *SYMBOLS[2:]])
    study = build_study(
        load_expression(matrix, make_sheet()), Contrast(reference="control"), [make_graph(SYMBOLS)]
    )
    assert set(SYMBOLS) - set(study.genes) == {"GEN1"}


@pytest.mark.parametrize("catalogue", [GENE_INFO, format_tsv(HGNC, quoting=1)], ids=["NCBI", "HGNC"])
@pytest.mark.parametrize("genes", [GENES, SYMBOLS, FORMER], ids=["IDs", "symbols", "former symbols"])
def test_former_symbols_are_matched(catalogue, genes, file):
    for matrix_ids in (FORMER, SYMBOLS):
        assert_genes_match(make_log_values(matrix_ids), genes, file(catalogue))


def test_graph_synonym_must_be_unique_and_does_not_override_id(file):
    expression = load_expression(make_log_values(GENES[1:]), make_sheet(), file(GENE_INFO))
    pathways = [
        make_graph(["OLD1", "SHARED", "GEN0"]),
        make_graph(["7", "1074"], "q", symbols=["OLD3", "OLD4"]),
    ]
    assert match_genes(expression, pathways) == {"OLD1": [0], "1074": [1]}


def test_symbols_take_precedence_over_numeric_probe_ids(file):
    assert_genes_match(make_log_values(GENES[::-1]).assign(symbol=SYMBOLS), GENES, file(GENE_INFO))


def test_current_symbol_takes_precedence_and_synonym_must_be_unique(file):
    actual = load_expression(
        make_log_values(["GEN0", "GEN1", "OLD1", "SHARED", "OLD2"]), None, file(GENE_INFO)
    )
    assert actual.genes == tuple(GENES[:3])
    assert np.array_equal(actual.values, make_log_values().iloc[[0, 1, 4]])
    assert get_exclusion_reasons(actual) == {
        "OLD1": "not in the ID map",
        "SHARED": "the ID map gives several genes",
    }


@pytest.mark.parametrize(
    "id_map", [HGNC, HGNC[["uniprot_ids", "entrez_id"]], HGNC[["entrez_id", "uniprot_ids"]]]
)
def test_uniprot_accessions_become_aliases(id_map):
    for genes in (PROTEINS, GENES):
        assert_genes_match(make_log_values(), genes, id_map)


@pytest.mark.parametrize(
    "corrupted_id", ["2.31E+19", "2,31E+13", "23100090000000000000", "44806", "37316", "7,157", "1.000"]
)
def test_id_reformatted_as_number_is_excluded_with_warning(corrupted_id, file, caplog):
    actual = load_expression(file(format_tsv(make_log_values([corrupted_id, *SYMBOLS]))))
    assert "spreadsheet" in get_exclusion_reasons(actual)[corrupted_id]
    assert corrupted_id in caplog.text
    assert (
        "1000" not in load_expression(make_log_values().assign(symbol=[corrupted_id, *SYMBOLS[1:]])).symbols
    )


def test_reformatted_ids_in_map_are_detected(file, caplog):
    assert_genes_match(make_log_values(ENSEMBL), GENES, file(GENE_INFO.replace("\tGEN", ".0\tGEN")))
    rounded = pd.DataFrame({"from": ENSEMBL, "to": ["1.00E+08", "1.00E+08", *GENES[2:]]})
    assert load_expression(make_log_values(ENSEMBL), None, rounded).genes == tuple(GENES[2:])
    assert "reformatted as numbers: '1.00E+08'" in caplog.text
    with pytest.raises(InputError, match=r"reformatted as numbers.*'1\.000'"):
        load_expression(
            make_log_values(ENSEMBL), None, rounded.assign(to=[f"1.{gene[1:]}" for gene in GENES])
        )


def test_ids_with_thousands_separators_are_rejected():
    with pytest.raises(InputError) as raised:
        load_expression(make_log_values([f"{int(gene):,}" for gene in GENES]))
    assert raised.value.cause == ExpressionCause.REFORMATTED_IDS
    assert "1,000" in raised.value.details["ids"]


def test_ncbi_ids_are_not_detected_as_serial_dates():
    assert "44806" in load_expression(make_log_values(["44806", *GENES])).genes


@pytest.mark.parametrize(
    ("prefix", "remedy"),
    [
        ("ENSG", "add `--species human`"),
        ("ENSMUSG", "add `--species mouse`"),
        ("ENSDART", "transcripts.*zebrafish"),
    ],
)
def test_unmatched_id_error_suggests_option(prefix, remedy):
    with pytest.raises(InputError, match=remedy):
        assert_genes_match(make_log_values([gene.replace("ENSG", prefix) for gene in ENSEMBL]), GENES)


@pytest.fixture
def ncbi(monkeypatch, tmp_path):
    path = "ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
    with KeggMock({path: gzip.compress(GENE_INFO.encode())}) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        yield mock


def test_species_option_equals_gene_info_map(ncbi, file):
    fetched = load_expression(make_log_values(ENSEMBL), species="human")
    assert_same_expression(fetched, load_expression(make_log_values(ENSEMBL), None, file(GENE_INFO)))
    reloaded = load_expression(file(serialise_expression(fetched)), species="human")
    assert (reloaded.notes, len(ncbi.requests)) == (fetched.notes, 1)
    with pytest.raises(InputError, match=r"^.{0,150}`--species mouse`"):
        load_expression(
            make_log_values([gene.replace("ENSG", "ENSMUSG") for gene in ENSEMBL]), species="human"
        )


def test_local_gene_info_prevents_download(ncbi, file):
    assert_genes_match(make_log_values(ENSEMBL), GENES, file(GENE_INFO), species="human")
    assert not ncbi.requests


def test_organism_downloads_only_for_unannotated_ensembl_ids(ncbi):
    user_map = pd.DataFrame({"from": ENSEMBL, "to": GENES})
    for matrix in (
        make_log_values(),
        make_log_values(SYMBOLS),
        make_log_values(ENSEMBL).assign(symbol=SYMBOLS),
    ):
        load_expression(matrix, organism="hsa")
    load_expression(make_log_values(ENSEMBL), None, user_map, organism="hsa")
    assert not ncbi.requests
    assert load_expression(make_log_values(ENSEMBL), organism="hsa").genes == tuple(GENES)


def test_transcript_counts_match_gene_counts_with_incomplete_gene_info(ncbi):
    genes = make_counts([*ENSEMBL, "ENSG00000009999"])
    parts = pd.concat([genes // 3, genes - genes // 3]).set_axis([f"t{index}" for index in range(50)])
    id_map = pd.DataFrame({"from": parts.index, "to": [*genes.index] * 2})
    actual = load_expression(parts, None, id_map, species="human")
    expected = load_expression(genes, species="human")
    assert actual.genes == expected.genes == tuple(GENES)
    np.testing.assert_allclose(actual.values, expected.values, rtol=1e-12)  # sums run in another order


def test_id_map_chains_with_species_in_either_order(ncbi):
    probes = [f"p{index}_at" for index in range(24)]
    assert_genes_match(
        make_log_values(probes), GENES, pd.DataFrame({"from": probes, "to": ENSEMBL}), species="human"
    )
    assert_genes_match(
        make_log_values(ENSEMBL), PROTEINS, HGNC[["uniprot_ids", "entrez_id"]], species="human"
    )
