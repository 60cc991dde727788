"""Generator of galaxy-wrappers/test-data, which Nextflow's test profile also uses, from the demo study.

Run it again when a file format changes: `python -m tests.platforms.make_test_data`.
"""

import csv
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from pathsource.cli.main import main
from pathsource.demo.simulation import generate_demo_files
from tests.platforms.support import TEST_DATA

# Levels with shell metacharacters.
SPECIAL_REFERENCE = 'donor\'s "own" β'
SPECIAL_TARGETS = ("BCR/ABL", "-x $HOME")
REGULATOR = "DEMF1"  # unmeasured; its targets are the genes with the largest changes
_REGULON_SIZE = 12
_PATHWAY_GENE_OR_HEADER = re.compile(rb"(demo:)?DG\d|gene_id\t")


def write_inputs(directory: Path) -> None:
    files = generate_demo_files()
    for name in ("expression.tsv", "gene_names.tsv"):
        lines = files[name].splitlines(keepends=True)
        (directory / name).write_bytes(b"".join(filter(_PATHWAY_GENE_OR_HEADER.match, lines)))
    with zipfile.ZipFile(directory / "kgml.zip", "w") as archive:
        for name in files:
            if name.startswith("kgml/"):
                archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)

    sheet = ["sample\tgroup\tsub type\tbatch\tage\n"]
    for index, row in enumerate(csv.DictReader(files["samples.tsv"].decode().splitlines(), delimiter="\t")):
        subtype = SPECIAL_REFERENCE if row["group"] == "control" else SPECIAL_TARGETS[index % 3 == 0]
        sheet.append(f"{row['sample']}\t{row['group']}\t{subtype}\t{row['batch']}\t{20 + index * 7 % 41}\n")
    (directory / "samples.tsv").write_text("".join(sheet), encoding="utf-8")

    with (directory / "contrasts.csv").open("w", encoding="utf-8") as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["id", "variable", "reference", "target", "blocking"])
        table.writerow(["treated_vs_control", "group", "control", "treated", ""])
        table.writerow(["BCR/ABL by batch", "sub type", SPECIAL_REFERENCE, SPECIAL_TARGETS[0], "batch"])


def write_statistics_and_regulons(directory: Path) -> None:
    """Write t-tests of the matrix under limma's headers, and regulons: REGULATOR's and four null ones."""
    matrix = pd.read_csv(directory / "expression.tsv", sep="\t", index_col=0)
    treated, control = (matrix.filter(like=group) for group in ("treated", "control"))
    test = stats.ttest_ind(treated, control, axis=1)
    log_fc = treated.mean(axis=1) - control.mean(axis=1)
    table = pd.DataFrame({"logFC": log_fc, "t": test.statistic, "P.Value": test.pvalue})
    table.to_csv(directory / "statistics.tsv", sep="\t", float_format="%.4g")

    rows = [line.split("\t") for line in (directory / "gene_names.tsv").read_text().splitlines()]
    symbols = {row[0].removeprefix("demo:"): row[3].partition(";")[0] for row in rows}
    ranked = table["t"].abs().sort_values(ascending=False).index
    arcs = [(REGULATOR, symbols[gene], int(np.sign(log_fc[gene]))) for gene in ranked[:_REGULON_SIZE]]
    others = sorted(ranked[_REGULON_SIZE:])[: 4 * _REGULON_SIZE]
    arcs += [(f"DEMF{2 + index % 4}", symbols[gene], 1) for index, gene in enumerate(others)]
    regulons = pd.DataFrame(arcs, columns=["source", "target", "weight"])
    regulons.to_csv(directory / "regulons.tsv", sep="\t", index=False)


def write_results() -> None:
    """Write the inputs of the downstream tools' tests to the current directory."""
    study = "--graphs graphs.zip --expression expression.tsv --samples samples.tsv --reference control"
    for command in (
        "kegg-to-graph --kgml kgml.zip --gene-names gene_names.tsv --out graphs.zip",
        f"sem-gsa {study} --out semgsa.zip",
        f"source-set {study} --out sourceset.zip",
    ):
        if exit_code := main(command.split()):
            raise SystemExit(exit_code)


if __name__ == "__main__":
    write_inputs(TEST_DATA)
    write_statistics_and_regulons(TEST_DATA)
    os.chdir(TEST_DATA)
    write_results()
