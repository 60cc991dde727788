import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import pathsource
from pathsource.cli.main import COMMANDS, TOOLS
from pathsource.demo.simulation import PLANTED
from tests.studies import format_options, get_small_study_arguments, read_tsv


def test_help_loads_no_heavy_library():
    script = f"""
import sys
from pathsource.cli.main import main
assert all(main([*command, "--help"]) == 0 for command in [[], *([name] for name in {list(COMMANDS)})])
assert not {{"numpy", "pyarrow", "lxml"}} & sys.modules.keys()
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(f"usage: pathsource {name}" in output for name in COMMANDS)


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_is_an_executable(tool):
    process = subprocess.run(
        [Path(sys.executable).with_name(tool), "--version"], capture_output=True, text=True
    )
    assert process.stdout == f"pathsource {pathsource.__version__}\n"


@pytest.mark.parametrize(
    ("tool", "options", "code", "message"),
    [
        ("sem-gsa", ["--shard=4/3"], 2, "between 1 and N"),
        ("sem-gsa", ["--shard=2"], 2, "of the form I/N"),
        ("sem-gsa", ["--alpha=5"], 2, "--alpha must lie between"),
        ("sem-gsa", ["--threads=0"], 2, "--threads must be"),
        ("sem-gsa", ["--reference=ctrl"], 1, "'control'"),
        ("sem-gsa", ["--pathway=wid"], 1, "nearest: wide"),
        ("sem-gsa", ["--expression=absent.tsv"], 1, "absent.tsv: no such file"),
        ("source-set", ["--asymptotic"], 2, "needs --covariance mle"),
        ("run", ["--contrasts=table.csv"], 2, "replaces --reference"),
        ("run", ["--steiner-genes=1"], 2, "--steiner-genes must be"),
    ],
)
def test_invalid_arguments_give_one_message_and_no_output(cli, small, tmp_path, tool, options, code, message):
    output = cli(
        tool,
        *format_options(get_small_study_arguments(small)),
        *options,
        "--quiet",
        "--out",
        tmp_path / "out",
        code=code,
    )
    assert message in output.err.splitlines()[-1]
    assert "Traceback" not in output.err
    assert not (tmp_path / "out").exists()


def test_every_file_records_how_it_was_made(cli, small, tmp_path):
    cli("source-set", *format_options(get_small_study_arguments(small)), "--seed=7", "--out", tmp_path)
    files = list(tmp_path.glob("*.parquet"))
    assert len(files) == 10
    for file in files:
        record = json.loads(pq.read_schema(file).metadata[b"pathsource"])
        assert (record["format_version"], record["seed"], record["scheme"]) == (3, 7, "permutation")
        assert record["options"]["covariance"] == "auto"
        assert {"graphs", "expression", "samples"} <= record["checksums"].keys()


def test_a_table_of_contrasts_equals_the_single_runs(cli, small, tmp_path):
    sheet = read_tsv(small / "samples.tsv")
    sheet.assign(batch=sheet.index % 3).to_csv(tmp_path / "sheet.csv", index=False)
    (tmp_path / "contrasts.csv").write_text(
        "id,variable,reference,target,blocking\nplain,group,control,case,\n../back,group,case,control,batch\n"
    )
    study = get_small_study_arguments(small) | {"samples": tmp_path / "sheet.csv"}
    del study["reference"]
    cli("run", *format_options(study), "--contrasts", tmp_path / "contrasts.csv", "--out", tmp_path / "out")
    actual = pd.read_parquet(tmp_path / "out" / "pathways.parquet").set_index(["contrast", "pathway_id"])
    for name, options in (
        ("plain", {"reference": "control"}),
        ("../back", {"reference": "case", "covariates": "batch"}),
    ):
        for method, column in (
            (pathsource.sem_gsa, "semgsa_p_value"),
            (pathsource.source_set, "sourceset_p_value"),
        ):
            expected = method(**study, **options)["pathways"].set_index("pathway_id")["p_value"]
            assert actual.loc[name, column].to_dict() == expected.to_dict()
    assert len(pathsource.read_results(tmp_path / "out")) == 6


def test_the_demo_finds_its_planted_genes_and_keeps_its_inputs(cli, tmp_path):
    printed = cli("demo", "--out", tmp_path).out
    genes = pd.read_parquet(tmp_path / "pathway_genes.parquet").query("is_core")
    planted = {(pathway, gene.gene_id) for gene in PLANTED for pathway in gene.pathway_ids}
    assert planted <= set(zip(genes["pathway_id"], genes["gene_id"], strict=True))
    assert all(printed.count(gene.symbol) == 3 * len(gene.pathway_ids) for gene in PLANTED)

    inputs = {name: tmp_path / "inputs" / f"{name}.tsv" for name in ("expression", "samples")}
    options = [*format_options(inputs), "--reference=control", "--kgml", tmp_path / "inputs" / "kgml"]
    assert (
        "is an input, which the output would replace" in cli("run", *options, "--out", tmp_path, code=2).err
    )
    assert inputs["expression"].exists()


def test_the_python_functions_write_what_the_commands_read(cli, small, tmp_path):
    study = get_small_study_arguments(small)
    pathsource.write_graphs(pathsource.read_graphs(study["graphs"]), tmp_path / "graphs.zip")
    result = pathsource.sem_gsa(**study)
    pathsource.write_results(result, tmp_path / "semgsa")
    pathsource.write_results(pathsource.combine_results([result], study["graphs"]), tmp_path / "python")
    cli(
        "combine-results",
        tmp_path / "semgsa",
        "--graphs",
        tmp_path / "graphs.zip",
        "--out",
        tmp_path / "command",
    )
    for name in "pathways.tsv", "genes.tsv", "report.html":
        assert (tmp_path / "python" / name).read_text() == (tmp_path / "command" / name).read_text()
    with pytest.raises(TypeError, match="'covariate'"):
        pathsource.sem_gsa(**study, covariate="batch")


@pytest.mark.parametrize(
    ("tool", "unneeded"), [("find-regulators", {"numba"}), ("sem-gsa", set()), ("source-set", set())]
)
def test_a_method_imports_no_unneeded_library(small, tmp_path, tool, unneeded):
    arguments = [tool, *format_options(get_small_study_arguments(small)), f"--out={tmp_path}"]
    script = f"import sys; from pathsource.cli.main import main; main({arguments}); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    )
    assert "pathsource.pipeline.result_files" in loaded
    assert not loaded & {"networkx", "matplotlib", *unneeded}
