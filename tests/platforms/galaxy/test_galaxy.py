"""Tests of the tools on a Galaxy server, through its API."""

import io
import json
import zipfile

import pytest

from pathsource.graphs.file_sources import read_pathways
from tests.platforms.forms import FORMS, WORKFLOW, WRAPPERS
from tests.platforms.galaxy.history import History, assert_same_outputs, read_test_files
from tests.platforms.galaxy.server import install_planemo
from tests.platforms.make_test_data import REGULATOR
from tests.platforms.support import TEST_DATA, run_cli_in_directory, run_process

pytestmark = pytest.mark.integration

TOOL_IDS = {f"pathsource_{form.replace('-', '_')}" for form in FORMS}
SIF = "".join(f"DG{gene:04}\tactivates\tDG{gene + 1:04}\n" for gene in range(1, 8)).encode()


def run_planemo(directory, *arguments):
    return run_process(
        install_planemo() / "planemo", *arguments, cwd=directory, env={"PLANEMO_GLOBAL_WORKSPACE": directory}
    )


@pytest.fixture(scope="module")
def history(galaxy):
    files = read_test_files("expression.tsv", "samples.tsv", "graphs.zip")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mine.sif", SIF)
    networks = {"../Ann's $(graph).sif": SIF, "plain.sif": SIF}
    return History(galaxy).upload(files | {"more.zip": stream.getvalue()}, {"networks": networks})


def select_datasets(history, *names):
    return {"values": [history.items[name] for name in names]}


def read_graph_ids(data, directory):
    (directory / "graphs.zip").write_bytes(data)
    return [pathway.pathway_id for pathway in read_pathways(directory / "graphs.zip")]


def test_linters_report_no_warning(tmp_path):
    tools = run_planemo(tmp_path, "lint", "--fail_level", "warn", WRAPPERS)
    workflow = run_planemo(tmp_path, "workflow_lint", "--fail_level", "warn", WORKFLOW)
    assert tools.count("Linting tool") == len(TOOL_IDS)
    assert "WARNING" not in tools + workflow


def test_every_tool_passes_its_test(galaxy, tmp_path):
    run_process(
        *(install_planemo() / "galaxy-tool-test", "--galaxy-url", galaxy.url, "--key", galaxy.key),
        *("--history-per-suite", "--parallel-tests", 3, "--output-json", tmp_path / "tests.json"),
        cwd=tmp_path,
    )
    tests = [test["data"] for test in json.loads((tmp_path / "tests.json").read_text())["tests"]]
    assert {(test["tool_id"], test["status"]) for test in tests} == {(tool, "success") for tool in TOOL_IDS}


def test_workflow_passes_its_test(galaxy, tmp_path):
    run_planemo(
        *(tmp_path, "test", "--engine", "external_galaxy", "--galaxy_url", galaxy.url, "--no_shed_install"),
        *("--galaxy_admin_key", galaxy.key, "--galaxy_user_key", galaxy.key, WORKFLOW),
    )
    tests = json.loads((tmp_path / "tool_test_output.json").read_text())["tests"]
    assert [test["data"]["status"] for test in tests] == ["success"]


def test_kegg_download_requires_confirmation_and_logs_no_progress(history, kegg):
    download = {"source|kind": "download", "source|organism": "demo", "advanced|pathway": "demo90030"}
    request_count = len(kegg.requests)
    assert "academic use only" in history.get_validation_errors("kegg_to_graph", download)
    assert len(kegg.requests) == request_count

    kegg.faults["get/demo90030/kgml"] = ["stall"]  # until the timeout, which exceeds the progress interval
    job = history.wait_for_job(history.submit_job("kegg_to_graph", download | {"source|academic_use": True}))
    assert not kegg.faults["get/demo90030/kgml"]
    assert "analyses done" not in job["stderr"]
    graphs = history.fetch_outputs(job)["graphs"]
    assert b"BRAK1" in zipfile.ZipFile(io.BytesIO(graphs)).read("demo90030.graphml")


def test_single_cell_data_and_yaml_contrasts_match_cli(history, lab, tmp_path):
    history.upload(
        {"cells.h5ad": (lab / "cells.h5ad").read_bytes(), "mine": (lab / "contrasts.yaml").read_bytes()}
    )
    inputs = {
        "expression": history.items["cells.h5ad"],
        "anndata|pseudobulk": "donor",
        "samples": history.items["cells.h5ad"],
        "anndata|subset": "kind=B cell",
        "anndata|min_cells": 2,
    }
    inputs |= {"comparison|groups": "table", "comparison|contrasts": history.items["mine"]}
    inputs |= {"source|kind": "graphs", "source|graphs": history.items["graphs.zip"]}
    options = (
        "--expression=cells.h5ad",
        "--pseudobulk=donor",
        "--subset=kind=B cell",
        "--min-cells=2",
        "--contrasts=contrasts.yaml",
    )
    expected = run_cli_in_directory(lab, tmp_path, *options, "--graphs", TEST_DATA / "graphs.zip")
    assert_same_outputs(history.run_tool("run", inputs), expected)


def test_graphs_without_id_use_dataset_names(history, tmp_path):
    chordal = history.run_tool("moralize_triangulate", {"graphs": history.items["networks"]})["chordal"]
    assert read_graph_ids(chordal, tmp_path) == ["_._Ann's $(graph)", "plain"]


def test_multiple_graph_archives_are_all_read(history, tmp_path):
    chordal = history.run_tool(
        "moralize_triangulate", {"graphs": select_datasets(history, "graphs.zip", "more.zip")}
    )
    assert read_graph_ids(chordal["chordal"], tmp_path) == [
        *read_graph_ids((TEST_DATA / "graphs.zip").read_bytes(), tmp_path),
        "mine",
    ]


def test_mouse_statistics_and_two_databases_match_cli(history, lab, mirror, tmp_path):
    history.upload({"mouse_statistics.tsv": (lab / "mouse_statistics.tsv").read_bytes()})
    inputs = {"statistics": history.items["mouse_statistics.tsv"], "networks|no_signalling": True}
    inputs |= {"source|kind": "database", "source|database": ["wikipathways", "hallmark"]}
    assert "Choose the species" in history.get_validation_errors("run_statistics", inputs)

    outputs = history.run_tool("run_statistics", inputs | {"source|species": "mouse"})
    options = ("--statistics=mouse_statistics.tsv", "--species=mouse", "--signalling=none")
    options += ("--database", "wikipathways", "hallmark")
    assert_same_outputs(outputs, run_cli_in_directory(lab, tmp_path / "direct", *options, env=mirror))
    assert REGULATOR.capitalize().encode() in outputs["regulators"]
