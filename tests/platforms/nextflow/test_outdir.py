"""A run replaces only unmodified files that the pipeline wrote."""

import json
import shutil
import zipfile

import pytest

from tests.platforms.engine import VERSIONS, Engine
from tests.platforms.support import TEST_DATA, assert_same_tables
from tests.studies import ROOT

pytestmark = pytest.mark.integration

RERUN = ("-profile", "test", "--shards", 1, "-resume")
GRAPHS = "steps/study.graphs.zip"


@pytest.fixture(scope="module")
def initial_engine(tmp_path_factory):
    engine = Engine(VERSIONS[0], tmp_path_factory.mktemp("outdir"))
    engine.run_pipeline(*RERUN)
    shutil.copytree(engine.output_directory, engine.directory / "first")
    return engine


@pytest.fixture
def engine(initial_engine):
    """Return an engine whose output directory is restored to its state after the first run."""
    shutil.rmtree(initial_engine.output_directory)
    shutil.copytree(initial_engine.directory / "first", initial_engine.output_directory)
    return initial_engine


def take_snapshot(directory):
    files = (file for file in directory.rglob("*") if file.is_file() and file.parent.name != "pipeline_info")
    return {file: file.read_bytes() for file in files}


def run_expecting_error(engine):
    before = take_snapshot(engine.output_directory)
    output = engine.run_pipeline(*RERUN, succeeds=False)
    assert take_snapshot(engine.output_directory) == before
    assert "choose another --outdir" in output
    return output


def edit_manifest(engine, removed_file, **changes):
    manifest = json.loads((engine.output_directory / "manifest.json").read_text()) | changes
    del manifest["files"][removed_file]
    (engine.output_directory / "manifest.json").write_text(
        json.dumps({key: value for key, value in manifest.items() if value})
    )


def test_edited_files_stop_the_run_before_any_task(engine):
    for name in ("genes.tsv", GRAPHS):
        (engine.output_directory / name).write_text("mine")
    assert f"have changed since this pipeline wrote them: genes.tsv, {GRAPHS}." in run_expecting_error(engine)
    assert engine.read_tasks() == []


def test_unlisted_file_with_output_name_is_preserved(engine):
    edit_manifest(engine, "left_out.tsv")
    assert "did not write: left_out.tsv." in run_expecting_error(engine)


def test_pipeline_and_commands_do_not_overwrite_each_other(engine, expected, cli):
    output = cli("combine-results", TEST_DATA / "semgsa.zip", "--out", engine.output_directory, code=1).err
    assert "holds the output of nextflow" in output
    shutil.rmtree(engine.output_directory)
    shutil.copytree(expected, engine.output_directory)
    assert "holds the output of run" in run_expecting_error(engine)


def test_format_1_output_is_replaced_unless_graphs_were_edited(engine, expected):
    edit_manifest(engine, GRAPHS, command=None)
    with zipfile.ZipFile(engine.output_directory / GRAPHS, "a") as archive:
        archive.writestr("notes.txt", "mine")
    assert f"did not write: {GRAPHS}." in run_expecting_error(engine)

    shutil.copy(ROOT / "tests" / "data" / "format-1" / "graphs.zip", engine.output_directory / GRAPHS)
    engine.run_pipeline(*RERUN)
    assert_same_tables(engine.output_directory, expected)
    assert (engine.output_directory / GRAPHS).read_bytes() == (
        engine.directory / "first" / GRAPHS
    ).read_bytes()


def test_previous_graphs_output_is_accepted_as_input(engine):
    study = ("--input", TEST_DATA / "samples.tsv", "--matrix", TEST_DATA / "expression.tsv")
    engine.run_pipeline(
        *study, "--graphs", engine.output_directory / GRAPHS, "--reference", "control", "--methods", "sem-gsa"
    )
    assert (engine.output_directory / GRAPHS).read_bytes() == (
        engine.directory / "first" / GRAPHS
    ).read_bytes()
    assert GRAPHS in json.loads((engine.output_directory / "manifest.json").read_text())["files"]
