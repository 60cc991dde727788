"""The benchmarks' inputs and programs, each generated or installed on first use."""

import subprocess
import sys
from functools import wraps

import numpy as np
import pandas as pd

import pathsource
from tests.expression.cell_types import simulate_cell_types
from tests.studies import ROOT, SHARED, read_tsv

WORK = ROOT / ".cache" / "speed"
BASELINE_COMMIT = "4767145"  # release 0.2.0
DATA = SHARED / "data"
KGML = {
    "kgml": DATA / "kgml" / "hsa.zip",
    "gene_names": DATA / "id-maps" / "Homo_sapiens.gene_info.kegg_genes.gz",
}
WIKIPATHWAYS = {"database": "wikipathways", "species": "human"}
COLLECTRI = DATA / "networks" / "collectri.csv.gz"


def build_study_options(name, reference, **options):
    directory = DATA / "studies" / name
    files = {"expression": directory / "expression.tsv.gz", "samples": directory / "samples.tsv"}
    return files | {"reference": reference} | options


LEUKEMIA = build_study_options("all_leukemia", "NEG")
AIRWAY = build_study_options("airway_counts_paired", "control", covariates="cell_line")
COVID = build_study_options("gse172114_covid", "non_critical")


def cache_file(pattern):
    """Return a decorator that runs a writer only if its file, `pattern` with the arguments, is missing."""

    def decorate(write):
        @wraps(write)
        def get_path(*arguments):
            path = WORK / pattern.format(*arguments)
            if not path.exists():
                WORK.mkdir(parents=True, exist_ok=True)
                write(partial := path.with_name(f"partial-{path.name}"), *arguments)
                partial.rename(path)
            return path

        return get_path

    return decorate


def install_baseline():
    """Install release 0.2.0 with its locked libraries, and return the directory of its executables."""
    directory = WORK / "baseline"
    if not directory.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, directory], check=True)
        subprocess.run(["git", "checkout", "--quiet", BASELINE_COMMIT], cwd=directory, check=True)
    subprocess.run(["uv", "sync", "--quiet", "--locked", "--no-dev"], cwd=directory, check=True)
    return directory / ".venv" / "bin"


def install_peers():
    """Install decoupler and GSEApy in an environment of their own, and return its Python."""
    directory = WORK / "peers"
    if not directory.exists():
        subprocess.run(
            ["uv", "venv", "--quiet", "--no-project", "--python", sys.executable, directory], check=True
        )
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", directory]
    subprocess.run([*install, "decoupler", "gseapy", "pyarrow"], check=True)
    return directory / "bin" / "python"


@cache_file("kegg.zip")
def prepare_kegg(out):
    pathsource.kegg_to_graph(**KGML, out=out)


@cache_file("wikipathways.gmt")
def prepare_wikipathways_sets(out):
    """Write the genes of each human WikiPathway by symbol."""
    with out.open("w") as file:
        for pathway_id, graph in pathsource.get_pathways(**WIKIPATHWAYS).items():
            print(
                pathway_id,
                "",
                *{symbol for _, symbol in graph.nodes(data="symbol") if symbol},
                sep="\t",
                file=file,
            )


@cache_file("airway-symbols.tsv")
def prepare_symbol_counts(out):
    """Write airway's counts by gene symbol, which the peers need."""
    names = pd.read_table(DATA / "id-maps" / "Homo_sapiens.gene_info.gz", usecols=["Symbol", "dbXrefs"])
    symbols = names["Symbol"].set_axis(names["dbXrefs"].str.extract(r"(ENSG\d+)")[0])
    counts = pd.read_table(AIRWAY["expression"], index_col=0)
    counts.groupby(symbols[~symbols.index.duplicated()]).sum().rename_axis("gene").to_csv(out, sep="\t")


@cache_file("{}.gmt")
def prepare_gene_sets(out, set_count):
    """Write random sets of the leukaemia study's genes, with log-normal sizes like those of GO."""
    rng = np.random.default_rng(0)
    genes = read_tsv(LEUKEMIA["expression"]).iloc[:, 0].to_numpy()
    with out.open("w") as file:
        for number, size in enumerate(rng.lognormal(3, 1.1, set_count).clip(5, 500).astype(int)):
            print(f"set{number}", "", *rng.choice(genes, size, replace=False), sep="\t", file=file)


@cache_file("{}-samples.parquet")
def prepare_cohort(out, sample_count):
    """Resample leukaemia samples with replacement, adding noise with each gene's standard deviation."""
    rng = np.random.default_rng(0)
    real = pd.read_table(LEUKEMIA["expression"], index_col=0).rename(str)
    values = real.to_numpy()[:, rng.integers(real.shape[1], size=sample_count)]
    values += rng.normal(size=values.shape) * values.std(axis=1, keepdims=True)
    names = [f"s{number}" for number in range(sample_count)]
    pd.DataFrame(values, real.index, names).reset_index().to_parquet(out)


@cache_file("{}-cell-types.h5ad")
def prepare_cell_types(out, type_count):
    genes = read_tsv(LEUKEMIA["expression"]).iloc[:, 0].astype(str).tolist()
    simulate_cell_types(np.random.default_rng(0), genes, [50] * type_count).write_h5ad(out)
