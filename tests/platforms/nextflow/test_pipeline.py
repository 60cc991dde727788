import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml

from pathsource._version import __version__
from pathsource.graphs.file_sources import read_pathways
from tests.platforms.engine import PIPELINE, VERSIONS, Engine
from tests.platforms.make_test_data import REGULATOR
from tests.platforms.schema import PARAMETER_NAMES
from tests.platforms.support import (
    TEST_DATA,
    assert_same_tables,
    read_documented_command,
    run_cli_in_directory,
    run_cli_on_test_data,
    run_process,
)
from tests.studies import ROOT, format_options, read_tsv

pytestmark = pytest.mark.integration

EXPECTED_TASK_COUNTS = {
    "KEGGTOGRAPH": 1,
    "PREPAREEXPRESSION": 1,
    "SEMGSA": 3,
    "SOURCESET": 3,
    "FINDREGULATORS": 1,
    "SCORESAMPLES": 1,
    "COMBINERESULTS": 1,
}
STUDY = ("--input", TEST_DATA / "samples.tsv", "--matrix", TEST_DATA / "expression.tsv")
STUDY += ("--contrasts", TEST_DATA / "contrasts.csv")


@pytest.fixture(params=VERSIONS)
def engine(request, tmp_path):
    return Engine(request.param, tmp_path)


@pytest.fixture
def latest_engine(tmp_path):
    return Engine(VERSIONS[-1], tmp_path)


def count_executed_tasks(engine):
    return Counter(task["tool"] for task in engine.read_tasks() if task["status"] != "CACHED")


def list_result_files(directory):
    """Return the relative paths of the files that combine-results wrote to `directory`."""
    names = (file.relative_to(directory) for file in directory.rglob("*") if file.is_file())
    return {name.as_posix() for name in names if name.parts[0] not in ("steps", "pipeline_info")}


def test_test_profile_matches_cli_and_resumes(engine, expected):
    (engine.directory / "nextflow").symlink_to(PIPELINE)
    output = engine.run_command(*read_documented_command("nextflow.md", "Try it"))
    assert "WARN" not in output
    assert count_executed_tasks(engine) == EXPECTED_TASK_COUNTS
    assert_same_tables(engine.output_directory, expected)
    assert list_result_files(engine.output_directory) == list_result_files(expected)
    versions = yaml.safe_load((engine.output_directory / "pipeline_info" / "versions.yml").read_text())
    assert list(versions.values()) == [{"pathsource": __version__}] * len(EXPECTED_TASK_COUNTS)

    def resume_run(*arguments):
        engine.run_pipeline("-profile", "test", "-resume", *arguments, pipeline="nextflow/")
        return count_executed_tasks(engine)

    assert resume_run() == {}
    assert len(engine.read_tasks()) == sum(EXPECTED_TASK_COUNTS.values())

    header, *rows = (TEST_DATA / "contrasts.csv").read_text().splitlines()
    extended_contrasts = engine.directory / "more.csv"
    extended_contrasts.write_text("\n".join([header, "added,group,treated,control,", *reversed(rows)]))
    contrast_task_counts = {"SEMGSA": 3, "SOURCESET": 3, "FINDREGULATORS": 1, "COMBINERESULTS": 1}
    assert resume_run("--contrasts", extended_contrasts) == contrast_task_counts
    assert any("added" in name for name in list_result_files(engine.output_directory))

    (engine.output_directory / "figures" / "mine.png").write_text("mine")
    assert resume_run() == {}
    assert list_result_files(engine.output_directory) == list_result_files(expected) | {"figures/mine.png"}
    assert_same_tables(engine.output_directory, expected)

    assert resume_run("--gene_adjust", "holm") == {"SEMGSA": 3, "COMBINERESULTS": 1}


def test_real_data_results_match_cli(latest_engine, shared):
    study = shared / "data" / "studies" / "all_leukemia"
    cli_directory = latest_engine.directory / "direct"
    samples = study / "samples.tsv"
    matrix = study / "expression.tsv.gz"
    common_options = ("--reference", "NEG", "--kgml", shared / "data" / "kgml" / "hsa.zip")
    latest_engine.run_pipeline("--input", samples, "--matrix", matrix, *common_options, "--shards", 3)
    run_process(
        "pathsource",
        "run",
        "--samples",
        samples,
        "--expression",
        matrix,
        *common_options,
        "--out",
        cli_directory,
    )
    assert_same_tables(latest_engine.output_directory, cli_directory)
    assert (latest_engine.output_directory / "pathways.tsv").read_text().count("\n") > 340


def test_stub_run_from_git_url_replaces_no_result(engine, checkout, expected):
    run_process("git", "clone", "--bare", checkout, engine.directory / "pathsource.git")
    shutil.copytree(expected, engine.output_directory)
    url = f"file:{engine.directory}/pathsource.git"
    engine.run_pipeline("-profile", "test", "-stub", pipeline=url, env={"NXF_OFFLINE": "false"})
    assert count_executed_tasks(engine) == EXPECTED_TASK_COUNTS
    assert_same_tables(engine.output_directory, expected)


def test_run_from_git_url_replaces_stub_and_forwards_every_option(engine, checkout, kegg):
    run_process("git", "clone", "--bare", checkout, engine.directory / "pathsource.git")
    options = {"alpha": 0.1, "min_genes": 4, "permutations": 500, "seed": 7, "values": "log"}
    options |= {"numeric_covariates": "age", "gene_adjust": "none", "semgsa_edges": "all"}
    options |= {"covariance": "mle", "sourceset_edges": "direct", "steiner_genes": 5}
    options |= {"regulons": TEST_DATA / "regulons.tsv", "signalling": "none", "ignore_columns": "batch"}
    ids = ("demo90010", "demo90030", "demo90050")
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    arguments += ["--asymptotic", "--strict", "--global_maps", "false", "--pathway", ",".join(ids)]
    arguments += ["--organism", "demo", "--kegg_url", kegg.url, "--threads", 2, *STUDY]
    env = {"NXF_OFFLINE": "false", "PATHSOURCE_CACHE": engine.directory / "cache"}
    for stub in (["-stub"], []):
        engine.run_pipeline(*stub, *arguments, pipeline=f"file:{engine.directory}/pathsource.git", env=env)
        assert ((engine.output_directory / "report.html").stat().st_size == 0) == bool(stub)

    cli_options = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    cli_directory = run_cli_on_test_data(
        engine.directory / "direct", *cli_options, "--asymptotic", "--pathway", *ids
    )
    assert_same_tables(engine.output_directory, cli_directory)
    assert (engine.output_directory / "steps" / "study.graphs.zip").stat().st_size > 0


@pytest.mark.parametrize("profile", ["docker", "singularity", "apptainer"])
def test_inspect_shows_the_image_of_every_process(engine, profile):
    def inspect_images(*arguments):
        command = ("nextflow", "inspect", PIPELINE, "-profile", f"test,{profile}", "--outdir", "out")
        processes = json.loads(engine.run_command(*command, *arguments))["processes"]
        assert {process["name"].rpartition("_")[2] for process in processes} == set(EXPECTED_TASK_COUNTS)
        return {process["container"] for process in processes}

    if profile == "docker":
        assert inspect_images() == {f"localhost/pathsource:{__version__}"}
    elif profile == "singularity":
        assert inspect_images() == {f"{ROOT.resolve()}/dist/pathsource-{__version__}.sif"}
    else:
        assert inspect_images("--container", "/images/mine.sif") == {"/images/mine.sif"}


def test_special_file_names_and_excel_csv_match_cli(latest_engine):
    directory = latest_engine.directory / "Ann's data (2)"
    directory.mkdir()
    matrix = shutil.copy(TEST_DATA / "expression.tsv", directory / "-the matrix & more.tsv")
    graph = directory / "Ann's graph.sif"
    graph.write_text("".join(f"DG{gene:04}\tactivates\tDG{gene + 1:04}\n" for gene in range(1, 8)))
    contrasts = directory / "contrasts.csv"
    rows = ["ID;Variable;Reference;Target;Blocking;numeric_covariates", "a/b;group;control;treated;NA;"]
    rows += ['a$b; sub type ;BCR/ABL;-x $HOME;"batch;";age', ";;;;;"]
    contrasts.write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    common_options = ("--contrasts", contrasts, "--graphs", graph, "--methods", "sem-gsa")

    latest_engine.run_pipeline(
        *common_options, "--matrix", matrix, "--input", TEST_DATA / "samples.tsv", "--shards", 2
    )

    cli_directory = latest_engine.directory / "direct"
    study = ("--expression", matrix, "--samples", TEST_DATA / "samples.tsv")
    run_process("pathsource", "run", *common_options, *study, "--out", cli_directory)
    assert_same_tables(latest_engine.output_directory, cli_directory)
    assert count_executed_tasks(latest_engine) == {
        "PREPAREEXPRESSION": 1,
        "SEMGSA": 2,
        "SCORESAMPLES": 1,
        "COMBINERESULTS": 1,
    }


def test_trend_on_count_files_and_open_database_matches_cli(latest_engine, lab, mirror):
    common_options = ("--species", "human")
    common_options += ("--formula", "~ batch + dose", "--term", "dose")
    study = (
        "--matrix",
        f"{lab}/counts/*.txt",
        "--input",
        lab / "samples.tsv",
        "--pathway",
        "WP1,WP3,HALLMARK_DEMO",
    )
    latest_engine.run_pipeline(
        *common_options,
        *study,
        *("--database", "wikipathways,hallmark"),
        "--shards",
        2,
        env=mirror | {"PATHSOURCE_CACHE": latest_engine.directory / "cache"},
    )
    study = ("--expression=counts", "--samples=samples.tsv", "--pathway", "WP1", "WP3", "HALLMARK_DEMO")
    study += ("--database", "wikipathways", "hallmark")
    assert_same_tables(
        latest_engine.output_directory,
        run_cli_in_directory(lab, latest_engine.directory / "direct", *common_options, *study, env=mirror),
    )
    assert "GETPATHWAYS" in count_executed_tasks(latest_engine)
    assert REGULATOR in (latest_engine.output_directory / "regulators.tsv").read_text()


@pytest.mark.parametrize(
    ("options", "expected_regulator"),
    [
        pytest.param(
            {"expression": "cells.h5ad", "contrasts": "contrasts.yaml", "pseudobulk": "donor"}
            | {"split_by": "kind", "min_cells": 1, "regulons": TEST_DATA / "regulons.tsv"},
            REGULATOR,
            id="subsets",
        ),
        pytest.param(
            {"expression": "mouse_expression.tsv", "samples": "samples.tsv", "reference": "control"}
            | {"species": "mouse", "methods": "sem-gsa"},
            REGULATOR.capitalize(),
            id="mouse",
        ),
        pytest.param(
            {"statistics": "mouse_statistics.tsv", "species": "mouse", "orthologs": "orthologs.tsv"},
            REGULATOR.capitalize(),
            id="statistics",
        ),
        pytest.param(
            {"expression": "betas.tsv", "samples": "samples.tsv", "reference": "control"}
            | {"values": "methylation", "id_map": "sites.tsv"},
            None,
            id="methylation",
        ),
    ],
)
def test_study_type_matches_cli(latest_engine, lab, mirror, options, expected_regulator):
    shutil.copytree(lab, latest_engine.directory, dirs_exist_ok=True)
    options = options | {"graphs": TEST_DATA / "graphs.zip"}
    latest_engine.run_pipeline(
        *(
            part
            for name, value in options.items()
            for part in (f"--{PARAMETER_NAMES.get(name, name)}", value)
        ),
        env=mirror | {"PATHSOURCE_CACHE": latest_engine.directory / "cache"},
    )
    expected = run_cli_in_directory(
        lab, latest_engine.directory / "direct", *format_options(options), env=mirror
    )
    assert_same_tables(latest_engine.output_directory, expected)
    assert next(iter(read_tsv(expected / "regulators.tsv")["symbol"]), None) == expected_regulator


def test_moralize_triangulate_module_runs_standalone(latest_engine):
    module = PIPELINE / "modules" / "pathsource" / "moralizetriangulate" / "main"
    (latest_engine.directory / "custom.nf").write_text(
        f"include {{ PATHSOURCE_MORALIZETRIANGULATE }} from '{module}'\n"
        f"workflow {{ PATHSOURCE_MORALIZETRIANGULATE([[id: 'a'], file('{TEST_DATA}/graphs.zip'), [], []]) }}"
    )
    latest_engine.run_command("nextflow", "run", "custom.nf")
    [chordal] = latest_engine.directory.glob("work/*/*/a.chordal.zip")
    assert all(pathway.triangulation for pathway in read_pathways(chordal))


def test_unknown_contrasts_column_stops_the_run(latest_engine):
    contrasts = latest_engine.directory / "contrasts.csv"
    contrasts.write_text("id,variable,reference,target,batch\na,group,control,treated,batch\n")
    output = latest_engine.run_pipeline(
        "-profile", "test", "--contrasts", contrasts, "--shards", 1, succeeds=False
    )
    assert re.search(r"error: .*contrasts\.csv.*batch", output)
    assert not list_result_files(latest_engine.output_directory)


def test_data_error_is_not_retried_and_nothing_is_combined(latest_engine):
    contrasts = latest_engine.directory / "contrasts.csv"
    contrasts.write_text(
        "id,variable,reference,target\ngood,group,control,treated\nbad,group,contol,treated\n"
    )
    config = latest_engine.directory / "ignore.config"
    arguments = ("-profile", "test", "--contrasts", contrasts, "--shards", 1, "--methods", "sem-gsa")
    arguments += ("--test", "semgraph")
    output = latest_engine.run_pipeline(*arguments, succeeds=False)
    assert "'contol'" in output
    assert "--test='semgraph'" in output
    assert {task["attempt"] for task in latest_engine.read_tasks()} == {"1"}

    config.write_text("process.errorStrategy = 'ignore'")
    latest_engine.run_pipeline(*arguments, "-resume", "-c", config)
    assert not list_result_files(latest_engine.output_directory)


def test_documented_run_and_subworkflow_match_cli(latest_engine, expected):
    (latest_engine.directory / "nextflow").symlink_to(PIPELINE)
    (latest_engine.directory / "pathsource").symlink_to(ROOT)
    for name in (
        "samples.tsv",
        "expression.tsv",
        "contrasts.csv",
        "kgml.zip",
        "gene_names.tsv",
        "graphs.zip",
    ):
        shutil.copy(TEST_DATA / name, latest_engine.directory)
    output = latest_engine.run_command(*read_documented_command("nextflow.md", "Your own data"))
    assert_same_tables(latest_engine.output_directory, expected)
    assert "--numeric_covariates" in output

    [script] = re.findall(r"(?s)```nextflow\n(.*?)```", (ROOT / "docs" / "nextflow.md").read_text())
    (latest_engine.directory / "custom.nf").write_text(script)
    [table] = re.findall(r"/\S+/pathways\.tsv", latest_engine.run_command("nextflow", "run", "custom.nf"))
    actual_lines = Path(table).read_text().splitlines()
    cli_lines = (expected / "pathways.tsv").read_text().splitlines()
    assert actual_lines == [line for line in cli_lines if not line.startswith("BCR/ABL")]
