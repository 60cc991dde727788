"""Counts that are not reads per gene: transcripts of varying length, base coverage and annotated files."""

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.expression.prepared_matrix import load_expression
from pathsource.expression.preprocessing.effective_lengths import scale_by_length
from pathsource.io.causes import IoCause
from tests.expression.helpers import (
    ENSEMBL,
    GENES,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    get_exclusion_reasons,
    make_counts,
    make_sheet,
)
from tests.expression.libraries import simulate_counts

TRANSCRIPTS = [f"ENST{index:011}" for index in range(48)]
TRANSCRIPT_MAP = pd.DataFrame({"from": TRANSCRIPTS, "to": GENES * 2})
HEADERS = {
    "quant.sf": ["Name", "EffectiveLength", "NumReads"],
    "abundance.tsv": ["target_id", "eff_length", "est_counts"],
    "x.isoforms.results": ["transcript_id", "effective_length", "expected_count"],
    "x.genes.results": ["gene_id", "effective_length", "expected_count"],
}


def write_quantifications(directory, file_name, ids, lengths, counts):
    for index, sample in enumerate(SAMPLES):
        (directory / sample).mkdir()
        table = pd.DataFrame(dict(zip(HEADERS[file_name], [ids, lengths[index], counts[index]], strict=True)))
        table.to_csv(directory / sample / file_name, sep="\t", index=False)


@pytest.mark.parametrize("file_name", HEADERS)
def test_isoform_switch_is_not_a_change_in_expression(file_name, tmp_path):
    molecules = make_counts().to_numpy().T
    is_long = np.zeros(molecules.shape, dtype=bool)
    is_long[4:, :5] = True
    if file_name == "x.genes.results":
        ids, id_map, lengths, abundances = GENES, None, np.where(is_long, 4000, 1000), molecules
    else:
        ids, id_map, lengths = TRANSCRIPTS, TRANSCRIPT_MAP, np.tile(np.repeat([1000, 4000], 24), (8, 1))
        abundances = np.hstack([molecules * ~is_long, molecules * is_long])
    write_quantifications(tmp_path, file_name, ids, lengths, abundances * lengths / 1000)
    actual = load_expression(tmp_path, make_sheet(), id_map)
    ratios = np.log2(actual.measurements / molecules)
    np.testing.assert_allclose(ratios - ratios[:, [-1]], [[np.log2(2.5)] * 5 + [0] * 19] * 8, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_length_scaling_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.poisson(30, (30, 6)) * (rng.random((30, 6)) < 0.6) * 1.0)
    lengths = pd.DataFrame(rng.uniform(200, 5000, counts.shape))
    genes = np.array([f"g{index % 12}" for index in range(30)])
    tpm = 1e6 * (counts / lengths) / (counts / lengths).sum()
    gene_tpm = tpm.groupby(genes).sum()
    gene_lengths = (tpm * lengths).groupby(genes).sum() / gene_tpm
    gene_lengths = gene_lengths.apply(lambda row: row.fillna(np.exp(np.log(row).mean())), axis=1)
    expected = gene_tpm.mul(gene_lengths.mean(axis=1), axis=0)
    actual = pd.DataFrame(scale_by_length(counts.to_numpy().T, lengths.to_numpy().T, genes).T)
    np.testing.assert_allclose(
        actual.groupby(genes).sum(), expected * counts.sum() / expected.sum(), rtol=1e-9
    )


def test_excluded_transcripts_are_listed_as_genes(tmp_path):
    counts = np.tile(make_counts().to_numpy().T, 2)
    counts[:, [0, 24]] = 0
    counts[:, [1, 25]] = 2
    write_quantifications(tmp_path, "quant.sf", TRANSCRIPTS, np.full(counts.shape, 900), counts)
    actual = load_expression(tmp_path, make_sheet(), TRANSCRIPT_MAP)
    assert list(get_exclusion_reasons(actual)) == GENES[:2]
    assert actual.input_ids[GENES[2]] == [TRANSCRIPTS[2], TRANSCRIPTS[26]]
    assert np.array_equal(actual.measurements, 2 * counts[:, 2:24])


@pytest.mark.parametrize("sample_count", [4, 6, 40])
@pytest.mark.parametrize("read_length", [50, 200])
def test_base_coverage_is_converted_to_reads(read_length, sample_count):
    counts = simulate_counts([1] * sample_count)
    rng = np.random.default_rng(0)
    # A third of the reads overlap the gene's exons only in part.
    partial_counts = rng.binomial(counts.astype(int), 1 / 3)
    coverage = (read_length * (counts - partial_counts + rng.binomial(8 * partial_counts, 0.6) / 8)).round()
    actual, expected = load_expression(coverage), load_expression((coverage / read_length).round())
    assert_same_expression(actual, expected)


@pytest.mark.parametrize("group_size", [2, 3, 6])
def test_genes_that_are_off_in_one_group_are_not_base_coverage(group_size):
    counts = simulate_counts([1] * 2 * group_size)
    counts.iloc[:500, :group_size] = 0
    counts.iloc[500:1000, group_size:] = 0
    counts = counts[(counts >= 30).sum(axis=1) >= group_size]
    assert np.array_equal(load_expression(counts).measurements, counts.T)


@pytest.mark.parametrize("delimiter", ["\t", ";"])
@pytest.mark.parametrize("mark", ".,")
def test_count_file_with_thousands_marks_is_ambiguous(mark, delimiter, tmp_path):
    for sample in SAMPLES:
        cells = [f"5{mark}213", f"1{mark}806", "288", "683"]
        (tmp_path / f"{sample}.txt").write_text(
            "".join(f"{gene}{delimiter}{cell}\n" for gene, cell in zip(SYMBOLS, cells, strict=False))
        )
    with pytest.raises(InputError) as raised:
        load_expression(tmp_path)
    assert raised.value.cause == IoCause.AMBIGUOUS_DECIMAL_MARK


@pytest.mark.parametrize(
    ("attributes", "has_summary"),
    [
        ([SYMBOLS, ["protein_coding"] * 24], True),
        ([["protein_coding"] * 24, SYMBOLS], False),
        ([SYMBOLS, GENES, ["1"] * 24], True),
    ],
)
def test_htseq_files_with_several_attributes_are_read(attributes, has_summary, tmp_path):
    counts = make_counts(ENSEMBL)
    for sample in SAMPLES:
        rows = [*zip(ENSEMBL, *attributes, map(str, counts[sample]), strict=True)]
        if has_summary:
            rows += [
                (name, *[""] * len(attributes), "9") for name in ("__no_feature", "__alignment_not_unique")
            ]
        (tmp_path / f"{sample}.txt").write_text("".join("\t".join(row) + "\n" for row in rows))
    actual = load_expression(tmp_path)
    assert_same_expression(actual, load_expression(counts))
    assert actual.symbols == dict(zip(ENSEMBL, SYMBOLS, strict=True))
