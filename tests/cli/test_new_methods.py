"""A new method is one package and one entry in the registry."""

import shutil
import sys

import pandas as pd
import pytest

from tests.platforms.support import run_process
from tests.studies import ROOT, format_options, get_small_study_arguments

PATHWAY_METHOD = """
from dataclasses import dataclass

from pathsource.core.declaration import declare_option
from pathsource.core.options import MethodOptions
from pathsource.core.results import REAL, build_pathway_schema
from pathsource.methods.contract import PathwayResult
from pathsource.methods.method import PathwayMethod


@dataclass(frozen=True, kw_only=True)
class ToyOptions(MethodOptions):
    toy_scale: float = declare_option("number", "multiplies the size", 1.0, metavar="X")


class Toy:
    scheme = "permutation"
    resamples = 0
    notes = []

    def __init__(self, study, pathways, options):
        self.options = options
        self.gene_count = len(study.genes)

    def estimate_cost(self, pathway, keep):
        return 1

    def analyse_pathway(self, data):
        share = self.options.toy_scale * len(data.genes) / self.gene_count
        return PathwayResult({"share": share, "p_value": 1 / len(data.genes)}, {})


METHOD = PathwayMethod(
    name="toy",
    title="Toy",
    command="toy",
    description="Count genes.",
    options=ToyOptions,
    load_schemas=lambda: {"pathways": build_pathway_schema(share=REAL)},
    load_analysis=lambda: Toy,
)
"""
STUDY_METHOD = """
from pathsource.core.results import REAL, build_schema
from pathsource.methods.contract import StudyResult
from pathsource.methods.method import StudyMethod


def square_statistics(statistics, resources, options):
    return StudyResult({"squares": {"gene_id": statistics.genes, "square": statistics.t**2}})


METHOD = StudyMethod(
    name="squarer",
    title="Squarer",
    command="square",
    description="Square each gene's t.",
    load_schemas=lambda: {"squares": build_schema("gene_id", square=REAL)},
    load_analysis=lambda: square_statistics,
)
"""


@pytest.fixture(scope="module")
def extended_cli(tmp_path_factory):
    """The command of a copy of the source that has two more methods."""
    source = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "tools" / "pathsource", source / "pathsource")
    methods = source / "pathsource" / "methods"
    registry = (methods / "registry.py").read_text()
    for name, code in {"toy": PATHWAY_METHOD, "squarer": STUDY_METHOD}.items():
        (methods / name).mkdir()
        (methods / name / "__init__.py").write_text(code)
        registry = registry.replace("methods import ", f"methods import {name}, ")
        registry = registry.replace(".METHOD,\n]", f".METHOD,\n    {name}.METHOD,\n]")
    (methods / "registry.py").write_text(registry)
    return lambda *arguments: run_process(sys.executable, "-m", "pathsource", *arguments, cwd=source)


def test_new_methods_reach_the_output_tables(extended_cli, small, tmp_path):
    study = format_options(get_small_study_arguments(small))
    methods = ["--methods", "sem-gsa", "toy", "square"]
    extended_cli("run", *study, *methods, "--toy-scale=2", "--out", tmp_path / "run")
    table = pd.read_parquet(tmp_path / "run" / "pathways.parquet")
    gene_count = len(pd.read_parquet(tmp_path / "run" / "steps" / "expression.parquet"))
    assert table["toy_share"].tolist() == (2 * table["semgsa_n_measured"] / gene_count).tolist()
    assert table["toy_q_value"].notna().all()
    squares = pd.read_parquet(tmp_path / "run" / "squares.parquet").set_index("gene_id")["square"]
    t = pd.read_parquet(tmp_path / "run" / "genes.parquet").set_index("gene_id")["t"]
    assert squares[t.index].tolist() == (t**2).tolist()
    assert len(pd.read_table(tmp_path / "run" / "squares.tsv")) == gene_count

    extended_cli("toy", *study, "--toy-scale=2", "--out", tmp_path / "toy")
    extended_cli("combine-results", tmp_path / "toy", "--out", tmp_path / "toy-only")
    toy_only = pd.read_parquet(tmp_path / "toy-only" / "pathways.parquet").set_index("pathway_id")
    assert toy_only["toy_share"].to_dict() == table.set_index("pathway_id")["toy_share"].to_dict()

    extended_cli("square", *study, "--out", tmp_path / "square")
    extended_cli("combine-results", tmp_path / "toy", tmp_path / "square", "--out", tmp_path / "both")
    assert pd.read_parquet(tmp_path / "both" / "squares.parquet")["square"].tolist() == squares.tolist()
