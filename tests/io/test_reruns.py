"""A rerun replaces only unmodified files that the same command wrote."""

import json
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pathsource
from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause
from pathsource.io.manifest import MANIFEST, read_manifest_checksums
from pathsource.io.output import check_output, write_files
from tests.studies import ROOT, format_options, get_small_study_arguments

FILES = {"a.txt": b"a", "figures/b.txt": b"b"}
FORMAT_1 = ROOT / "tests" / "data" / "format-1"
WRITERS = {
    "graphs.zip": "kegg-to-graph",
    "chordal.zip": "moralize-triangulate",
    "semgsa.zip": "sem-gsa",
    "sourceset.zip": "source-set",
}
COMMANDS = (*WRITERS.values(), "combine-results", "run", "demo")


def read_all_files(directory):
    return {file: file.read_bytes() for file in directory.rglob("*") if file.is_file()}


def assert_rejected(directory, output, command, cause, **details):
    """Assert that writing `output` fails with `cause` before it consumes a file or changes `directory`."""
    before = read_all_files(directory)
    files = iter(FILES.items())
    with pytest.raises(InputError) as caught:
        write_files(output, files, command)
    assert caught.value.cause is cause
    assert details.items() <= caught.value.details.items()
    assert dict(files) == FILES
    assert read_all_files(directory) == before


def assert_only_replaced_by(writer, directory, output):
    for command in set(COMMANDS) - {writer}:
        assert_rejected(directory, output, command, IoCause.OUTPUT_OF_OTHER_COMMAND, writer=writer)
    if writer in COMMANDS:
        write_files(output, FILES.items(), writer)
        check_output(output, writer)


def write_format_1(directory, files):
    write_files(directory, files.items(), "")
    manifest = json.loads((directory / MANIFEST).read_text())
    del manifest["command"]
    (directory / MANIFEST).write_text(json.dumps(manifest | {"format_version": 1}))


@pytest.mark.parametrize("name", ["directory", "out.zip"])
@pytest.mark.parametrize("writer", COMMANDS)
def test_only_the_writing_command_replaces_an_output(tmp_path, writer, name):
    write_files(tmp_path / name, FILES.items(), writer)
    assert_only_replaced_by(writer, tmp_path, tmp_path / name)


@pytest.mark.parametrize(("name", "writer"), WRITERS.items())
def test_writer_of_format_1_step_is_inferred_from_its_files(tmp_path, name, writer):
    with zipfile.ZipFile(shutil.copy(FORMAT_1 / name, tmp_path)) as archive:
        write_format_1(tmp_path / "directory", {entry: archive.read(entry) for entry in archive.namelist()})
    assert_only_replaced_by(writer, tmp_path, tmp_path / name)
    assert_only_replaced_by(writer, tmp_path, tmp_path / "directory")


@pytest.mark.parametrize(
    ("writer", "listed", "unlisted"),
    [
        ("combine-results", [], None),
        ("nextflow", [], "pipeline_info/versions.yml"),
        ("run", ["steps/graphs.zip"], "inputs/samples.tsv"),
        ("demo", ["inputs/samples.tsv", "steps/graphs.zip"], None),
    ],
)
def test_writer_of_format_1_report_is_inferred_from_its_files(tmp_path, writer, listed, unlisted):
    write_format_1(tmp_path, dict.fromkeys([*listed, "pathways.parquet", "report.html"], b"x"))
    if unlisted:
        (tmp_path / unlisted).parent.mkdir()
        (tmp_path / unlisted).write_text("x")
    assert_only_replaced_by(writer, tmp_path, tmp_path)


@pytest.mark.parametrize("edited", ["a.txt", "figures/b.txt", "stale.txt"])
def test_modified_file_is_reported_and_preserved(tmp_path, edited):
    write_files(tmp_path, [*FILES.items(), ("stale.txt", b"s")], "run")
    (tmp_path / edited).write_text("z")
    assert_rejected(tmp_path, tmp_path, "run", IoCause.OUTPUT_MODIFIED, file=tmp_path / edited)


def test_file_modified_during_the_run_is_preserved(tmp_path):
    def iter_files_then_modify():
        yield from FILES.items()
        (tmp_path / "a.txt").write_text("mine")

    write_files(tmp_path, FILES.items(), "run")
    with pytest.raises(InputError) as caught:
        write_files(tmp_path, iter_files_then_modify(), "run")
    assert caught.value.cause is IoCause.OUTPUT_MODIFIED
    assert caught.value.details["file"] == tmp_path / "a.txt"
    assert (tmp_path / "a.txt").read_text() == "mine"


def test_deleted_file_is_rewritten(tmp_path):
    write_files(tmp_path, FILES.items(), "run")
    (tmp_path / "a.txt").unlink()
    write_files(tmp_path, FILES.items(), "run")
    assert (tmp_path / "a.txt").read_bytes() == b"a"


def test_user_file_that_collides_with_a_directory_is_preserved(tmp_path):
    (tmp_path / "figures").write_text("mine")
    with pytest.raises(InputError) as caught:
        write_files(tmp_path, FILES.items(), "run")
    assert caught.value.cause is IoCause.OUTPUT_UNRECOGNISED
    assert caught.value.details["file"] == tmp_path / "figures"
    assert read_all_files(tmp_path) == {tmp_path / "figures": b"mine"}


@pytest.mark.parametrize("is_format_1", [False, True])
def test_zip_with_added_entry_is_preserved(tmp_path, is_format_1):
    output = tmp_path / "graphs.zip"
    if is_format_1:
        shutil.copy(FORMAT_1 / output.name, output)
    else:
        write_files(output, FILES.items(), "kegg-to-graph")
    with zipfile.ZipFile(output, "a") as archive:
        archive.writestr("notes.txt", "mine")
    assert_rejected(tmp_path, output, "kegg-to-graph", IoCause.OUTPUT_MODIFIED, entry="notes.txt")


def test_modified_zip_with_original_timestamps_and_comment_is_preserved(tmp_path):
    write_files(tmp_path / "first.zip", FILES.items(), "run")
    with (
        zipfile.ZipFile(tmp_path / "first.zip") as original,
        zipfile.ZipFile(tmp_path / "x.zip", "w") as edited,
    ):
        edited.comment = original.comment
        for entry in original.infolist():
            edited.writestr(entry, original.read(entry).upper())
    assert_rejected(tmp_path, tmp_path / "x.zip", "run", IoCause.OUTPUT_UNRECOGNISED, file=tmp_path / "x.zip")


@pytest.mark.parametrize("nested_name", ["steps/graphs.zip", "steps/b_vs_a/semgsa"])
def test_output_nested_in_another_output_is_rejected(tmp_path, nested_name):
    names = ("steps/graphs.zip", f"steps/b_vs_a/semgsa/{MANIFEST}")
    write_files(tmp_path, dict.fromkeys(names, b"").items(), "run")
    assert_rejected(tmp_path, tmp_path / nested_name, "sem-gsa", IoCause.OUTPUT_NESTED)
    write_files(tmp_path / "steps" / "mine.zip", FILES.items(), "sem-gsa")
    write_files(tmp_path / "steps" / "mine.zip", FILES.items(), "sem-gsa")


@pytest.mark.parametrize("is_format_1", [False, True])
def test_modified_prepared_matrix_is_preserved(cli, small, tmp_path, is_format_1):
    output = tmp_path / "expression.parquet"
    command = ("prepare-expression", "--expression", small / "expression.tsv", "--out", output)
    if is_format_1:
        shutil.copy(FORMAT_1 / output.name, output)
    else:
        cli(*command)
    table = pq.read_table(output)
    cli(*command)

    pq.write_table(table.set_column(1, table.column_names[1], pa.array([0.0] * len(table))), output)
    edited = output.read_bytes()
    assert "expression.parquet exists, and is not as" in cli(*command, code=1).err
    assert output.read_bytes() == edited


def test_output_is_checked_before_inputs_are_read(cli, small, tmp_path):
    write_files(tmp_path, FILES.items(), "demo")
    options = format_options(get_small_study_arguments(small) | {"expression": tmp_path / "absent.tsv"})
    for command in ("run", "sem-gsa", "source-set"):
        assert "holds the output of demo" in cli(command, *options, "--out", tmp_path, code=1).err


def test_python_api_writes_as_the_corresponding_command(cli, small, tmp_path):
    options = format_options(get_small_study_arguments(small))
    cli("run", *options, "--methods", "sem-gsa", "--out", tmp_path / "run")
    before = read_all_files(tmp_path / "run")
    [result] = pathsource.read_results(tmp_path / "run")
    for results in (result, pathsource.combine_results([result])):
        with pytest.raises(InputError) as caught:
            pathsource.write_results(results, tmp_path / "run")
        assert caught.value.details["writer"] == "run"
    assert read_all_files(tmp_path / "run") == before

    cli("sem-gsa", *options, "--out", tmp_path / "one")
    pathsource.write_results(result, tmp_path / "one")
    cli("moralize-triangulate", "--graphs", small / "graphs", "--out", tmp_path / "chordal")
    pathsource.write_graphs(pathsource.read_graphs(tmp_path / "chordal"), tmp_path / "chordal")
    with pytest.raises(InputError) as caught:
        pathsource.write_graphs(pathsource.read_graphs(small / "graphs"), tmp_path / "chordal")
    assert caught.value.details["writer"] == "moralize-triangulate"
    assert len(read_manifest_checksums(tmp_path / "chordal")) == len(
        list((small / "graphs").glob("*.graphml"))
    )
