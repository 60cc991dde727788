"""Per-sample count files give the same values as the equivalent matrix."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

from pathsource.core.errors import InputError
from pathsource.design.causes import DesignCause
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import load_expression
from tests.expression.helpers import (
    ENSEMBL,
    SAMPLES,
    SYMBOLS,
    assert_same_expression,
    format_tsv,
    get_exclusion_reasons,
    make_counts,
    make_sheet,
)


def make_table(genes, **columns):
    return pd.DataFrame({"id": list(genes), **{key: np.asarray(values) for key, values in columns.items()}})


def format_htseq(counts):
    return format_tsv(counts.reset_index(), header=False) + "__no_feature\t900000\n__ambiguous\t5\n"


def format_feature_counts(counts):
    table = make_table(
        counts.index, Chr="1;1", Start="5;90", End="50;200", Strand="+;+", Length=157, bam=counts
    )
    return '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a"\n' + format_tsv(
        table.rename(columns={"id": "Geneid"})
    )


def format_star(counts, strand="reverse"):
    antisense = counts // 50
    columns = {
        "reverse": (counts + antisense, antisense, counts),
        "forward": (counts + antisense, counts, antisense),
        "unstranded": (counts, counts // 2, counts - counts // 2),
    }[strand]
    summary_rows = (
        "N_unmapped\t9\t9\t9\nN_multimapping\t7\t7\t7\nN_noFeature\t5\t9000000\t6\nN_ambiguous\t3\t1\t2\n"
    )
    return summary_rows + format_tsv(pd.concat(columns, axis=1).reset_index(), header=False)


def format_rsem(counts):
    table = make_table(
        counts.index, tx="a,b", length=900.5, effective_length=700.5, expected_count=counts * 1.0, TPM=3.5
    )
    return format_tsv(table.rename(columns={"id": "gene_id", "tx": "transcript_id(s)"}), float_format="%.2f")


def split_into_transcripts(counts):
    """Return two transcript IDs for each gene, and their fractional counts."""
    ids = [f"{gene.replace('G', 'T')}{index}.2" for index in (1, 2) for gene in counts.index]
    return ids, np.concatenate([counts * 0.25, counts * 0.75])


def make_transcript_map(genes):
    ids, _ = split_into_transcripts(pd.Series(0, genes))
    return pd.DataFrame({"transcript_id": ids, "gene_id": [*genes, *genes]})


def format_salmon(counts, name=str):
    ids, parts = split_into_transcripts(counts)
    table = make_table(map(name, ids), Length=900, EffectiveLength=700.5, TPM=3.5, NumReads=parts)
    return format_tsv(table.rename(columns={"id": "Name"}), float_format="%.3f")


def format_kallisto(counts):
    ids, parts = split_into_transcripts(counts)
    return format_tsv(
        make_table(ids, length=900, eff_length=700.5, est_counts=parts, tpm=3.5).rename(
            columns={"id": "target_id"}
        )
    )


def format_data_commons(counts):
    table = make_table(
        counts.index, gene_name="", unstranded=counts, stranded_first=counts // 2, stranded_second=counts // 2
    )
    return "# gene-model: v36\n" + format_tsv(
        table.rename(columns={"id": "gene_id"}).assign(tpm_unstranded=1.5)
    )


PROGRAMS = {
    "HTSeq": ("{}.htseq.txt", format_htseq),
    "featureCounts": ("{}.featureCounts.txt", format_feature_counts),
    "STAR, reverse": ("{}_ReadsPerGene.out.tab", format_star),
    "STAR, forward": ("{}/ReadsPerGene.out.tab", lambda counts: format_star(counts, "forward")),
    "STAR, unstranded": ("{}ReadsPerGene.out.tab", lambda counts: format_star(counts, "unstranded")),
    "RSEM": ("{}.genes.results", format_rsem),
    "salmon": ("{}_quant/quant.sf", format_salmon),
    "kallisto": ("{}/kallisto/abundance.tsv", format_kallisto),
}
FORMATS = {
    **PROGRAMS,
    "a header": (
        "{}.tabular",
        lambda counts: format_tsv(counts.rename_axis("Geneid").rename("1").reset_index()),
    ),
    "commas": (
        "{}.csv",
        lambda counts: format_tsv(counts.reset_index(), sep=",", header=False, lineterminator="\r\n"),
    ),
    "gzip": ("{}.counts.gz", lambda counts: gzip.compress(format_htseq(counts).encode())),
    "utf-16": ("{}.txt", lambda counts: format_htseq(counts).encode("utf-16")),
    "rows in any order": (
        "{}",
        lambda counts: format_htseq(counts.sample(frac=1, random_state=counts.iloc[0])),
    ),
    "a column of symbols": (
        "{}.txt",
        lambda counts: format_tsv(
            make_table(counts.index, symbol=["", *SYMBOLS[1:]], reads=counts), header=False
        ),
    ),
    "edited in a spreadsheet": (
        "{}.csv",
        lambda counts: (
            format_htseq(counts).replace("\t", ";")
            + ";\n" * (counts.iloc[0] % 2)
            + "Total;9\n" * (counts.iloc[1] % 2)
        ),
    ),
    "very long lines": (
        "{}.txt",
        lambda counts: format_feature_counts(counts).replace("5;90", "5;90" * 3000, 2),
    ),
    "STAR with a header": ("{}.tabular", lambda counts: "GeneID\tall\tfirst\tsecond\n" + format_star(counts)),
    "Genomic Data Commons": ("{}.tsv", format_data_commons),
}


def write_count_files(directory, name, file_format, matrix=None):
    paths = []
    for sample, counts in (make_counts(ENSEMBL) if matrix is None else matrix).items():
        paths.append(path := directory / name.format(sample))
        path.parent.mkdir(parents=True, exist_ok=True)
        content = file_format(counts)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return paths


@pytest.mark.parametrize("file_format", FORMATS)
def test_directory_zip_and_path_list_match_matrix(file_format, tmp_path):
    directory = tmp_path / "counts"
    expected = load_expression(make_counts(ENSEMBL))
    paths = write_count_files(directory, *FORMATS[file_format])
    id_map = make_transcript_map(ENSEMBL) if file_format in ("salmon", "kallisto") else None
    for source in (directory, shutil.make_archive(str(directory), "zip", directory), paths[::-1]):
        for samples in (None, make_sheet()):
            actual = load_expression(source, samples, id_map)
            assert_same_expression(actual, expected)
            assert actual.samples == tuple(SAMPLES)


@pytest.mark.parametrize("strand", ["forward", "reverse", "unstranded"])
def test_detected_strandedness_is_noted(strand, tmp_path):
    write_count_files(tmp_path, "{}.tab", lambda counts: format_star(counts, strand))
    assert f"STAR's {strand}" in " ".join(load_expression(tmp_path).notes)


def test_mixed_strandedness_selects_unstranded_counts(tmp_path, caplog):
    write_count_files(
        tmp_path,
        "{}.tab",
        lambda counts: format_star(counts, "reverse" if counts.name == "t4" else "unstranded"),
    )
    expected = make_counts(ENSEMBL).assign(t4=lambda frame: frame["t4"] + frame["t4"] // 50)
    assert_same_expression(load_expression(tmp_path), load_expression(expected))
    assert "prepared in different ways" in caplog.text


@pytest.mark.parametrize("name", ["GSM7_{}_S4_L001.txt", "run-{}.final.tsv", "{}/mapped/counts.txt"])
def test_sheet_names_match_substrings_of_file_names(name, tmp_path):
    names = ["a", "a_1", "a_10", "1", "b", "b-2", "S9", "x y"]
    matrix = make_counts(ENSEMBL).set_axis(names, axis=1)
    write_count_files(tmp_path, name, format_htseq, matrix)
    actual = load_expression(tmp_path, make_sheet(names))
    assert actual.to_frame().equals(load_expression(matrix).to_frame())


def test_sheet_column_of_file_names_is_matched(tmp_path):
    files = [f"lane{index}.txt" for index in range(8, 0, -1)]
    write_count_files(tmp_path, "{}", format_htseq, make_counts(ENSEMBL).set_axis(files, axis=1))
    for cells in (files, [f"./{tmp_path.name}/{name}" for name in files]):
        actual = load_expression(tmp_path, make_sheet(order=range(8), fileName=cells))
        assert actual.to_frame().equals(load_expression(make_counts(ENSEMBL)).to_frame())


def test_two_files_matching_one_sample_are_rejected(tmp_path):
    write_count_files(tmp_path, "{}_L1.txt", format_htseq)
    shutil.copy(tmp_path / "c1_L1.txt", tmp_path / "c1_L2.txt")
    with pytest.raises(InputError, match="c1_L") as raised:
        load_expression(tmp_path, make_sheet())
    assert (raised.value.cause, raised.value.details["samples"]) == (DesignCause.UNKNOWN_SAMPLE, ["c1"])


def test_missing_file_is_not_matched_by_prefix(tmp_path):
    write_count_files(tmp_path, "{}.txt", format_htseq)[0].rename(tmp_path / "c1_failed.txt")
    with pytest.raises(InputError) as raised:
        load_expression(tmp_path, make_sheet())
    assert (raised.value.cause, raised.value.details["samples"]) == (DesignCause.UNKNOWN_SAMPLE, ["c1"])


def test_non_count_files_are_skipped(tmp_path, caplog):
    write_count_files(tmp_path, "{}.txt", format_feature_counts, make_counts(ENSEMBL).assign(spare=1))
    (tmp_path / "c1.txt.summary").write_text("Status\tc1.bam\nAssigned\t9\nUnassigned\t1\n")
    (tmp_path / "c1.bam").write_bytes(b"\x1f\x8b not read")
    (tmp_path / "samples.tsv").write_text(format_tsv(make_sheet()))
    actual = load_expression(tmp_path, tmp_path / "samples.tsv")
    assert_same_expression(actual, load_expression(make_counts(ENSEMBL)))
    assert get_exclusion_reasons(actual) == {"spare": "not in the sample sheet"}
    assert "samples.tsv" in caplog.text


def test_rsem_gene_files_take_precedence_over_isoform_files(tmp_path):
    write_count_files(tmp_path, "{}.genes.results", format_rsem)
    write_count_files(tmp_path, "{}.isoforms.results", lambda counts: format_rsem(counts // 2))
    assert_same_expression(load_expression(tmp_path), load_expression(make_counts(ENSEMBL)))


def test_transcript_map_leaves_gene_counts_unchanged(tmp_path):
    write_count_files(tmp_path, "{}.genes.results", format_rsem)
    assert_same_expression(
        load_expression(tmp_path, None, make_transcript_map(ENSEMBL)), load_expression(make_counts(ENSEMBL))
    )


def test_transcript_ids_require_map_or_gencode_header(tmp_path, file):
    write_count_files(tmp_path / "plain", "{}/quant.sf", format_salmon)
    with pytest.raises(InputError, match=r"--id-map .*`--species human`") as raised:
        load_expression(tmp_path / "plain")
    assert raised.value.cause == ExpressionCause.TRANSCRIPT_IDS
    id_map = make_transcript_map(ENSEMBL).assign(symbol=SYMBOLS * 2)
    names = {
        row[0]: "{}|{}.7|-|-|{}-201|{}|900|protein_coding|".format(*row, row[2]) for row in id_map.values
    }
    write_count_files(tmp_path / "gencode", "{}/quant.sf", lambda counts: format_salmon(counts, names.get))
    expected = load_expression(make_counts(ENSEMBL).assign(symbol=SYMBOLS))
    for directory, map_source in (
        ("gencode", None),
        ("gencode", id_map),
        ("plain", file(format_tsv(id_map, header=False))),
    ):
        actual = load_expression(tmp_path / directory, None, map_source)
        assert_same_expression(actual, expected)
        assert actual.symbols == expected.symbols


@pytest.mark.parametrize("program", PROGRAMS)
def test_single_count_file_is_rejected(program, tmp_path):
    (path,) = write_count_files(tmp_path, *PROGRAMS[program], make_counts(ENSEMBL)[["c1"]])
    for source in (path, tmp_path):
        with pytest.raises(InputError) as raised:
            load_expression(source)
        assert raised.value.cause == ExpressionCause.SINGLE_SAMPLE_FILE


@pytest.mark.parametrize(
    ("content", "cause", "details"),
    [
        (
            format_htseq(make_counts(ENSEMBL)["t2"][:20]),
            ExpressionCause.INCONSISTENT_GENE_LISTS,
            {"gene_count": 20},
        ),
        (format_rsem(make_counts(ENSEMBL)["t2"]), ExpressionCause.MIXED_COUNT_PROGRAMS, {"program": "RSEM"}),
    ],
    ids=["truncated", "other program"],
)
def test_inconsistent_count_file_is_rejected(content, cause, details, tmp_path):
    write_count_files(tmp_path, "{}.txt", format_htseq)
    (tmp_path / "t2.txt").write_text(content)
    with pytest.raises(InputError) as raised:
        load_expression(tmp_path, make_sheet())
    assert raised.value.cause == cause
    assert raised.value.details == {"file": str(tmp_path / "t2.txt"), **details}


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        (
            format_htseq(make_counts(ENSEMBL)["t2"]).replace("020\t", "020\tx"),
            "t2.txt: gene 'ENSG00000000020' holds 'x",
        ),
        ("", "lacks.*: 't2'"),
    ],
    ids=["non-numeric", "empty"],
)
def test_corrupt_count_file_is_rejected(content, pattern, tmp_path):
    write_count_files(tmp_path, "{}.txt", format_htseq)
    (tmp_path / "t2.txt").write_text(content)
    with pytest.raises(InputError, match=pattern):
        load_expression(tmp_path, make_sheet())


def test_cls_sheet_is_rejected_for_count_files(tmp_path, file):
    write_count_files(tmp_path / "counts", "{}.txt", format_htseq)
    with pytest.raises(InputError) as raised:
        load_expression(tmp_path / "counts", file("8 2 1\n# a b\n0 0 0 0 1 1 1 1\n"))
    assert raised.value.cause == ExpressionCause.POSITIONAL_SHEET_FOR_FILES


def test_command_accepts_multiple_paths(cli, tmp_path):
    paths = write_count_files(tmp_path, "{}.txt", format_htseq)
    cli("prepare-expression", "--expression", *paths[:3], "--expression", *paths[3:], "--out", tmp_path / "e")
    assert_same_expression(load_expression(tmp_path / "e"), load_expression(make_counts(ENSEMBL)))
