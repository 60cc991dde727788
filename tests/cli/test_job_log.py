"""The log of a job that a form started."""

import json

import pytest

from pathsource.cli.job_log import configure_logging, select_labels, translate_to_fields
from pathsource.core.progress import track_progress
from tests.studies import format_options, get_small_study_arguments

FIELDS = {"--values": '"Kind"', "--values log": '"Kind: Logged"', "--target": '"Target"', "--test": '"Test"'}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Say so with --values.", 'Say so with "Kind".'),
        ("Add `--values log`, or (--target) it", 'Add "Kind: Logged", or ("Target") it'),
        ("Add `--values logical --target x`", 'Add "Kind" logical "Target" x'),
        ("--targets, a--target and the level '--target'", "--targets, a--target and the level '--target'"),
    ],
)
def test_options_are_translated_to_field_labels(message, expected):
    assert translate_to_fields(message, FIELDS) == expected


@pytest.fixture
def form_environment(tmp_path, monkeypatch):
    (tmp_path / "fields.json").write_text(json.dumps({"labels": FIELDS, "forms": {}}))
    monkeypatch.setenv("PATHSOURCE_FIELDS", str(tmp_path / "fields.json"))


def test_label_of_an_absent_field_names_the_form_that_has_it():
    forms = {"A": "--target", "B": "--target --values", "C": "--values"}
    assert select_labels({"labels": FIELDS, "forms": forms}, "A") == FIELDS | {
        "--values": '"Kind" of the tool "B"',
        "--values log": '"Kind: Logged" of the tool "B"',
    }


def test_progress_is_disabled_only_for_a_form(form_environment, monkeypatch):
    def is_progress_tracked():
        items = iter([1])
        with configure_logging("tool", quiet=False):
            return track_progress(items, 1, "pathways") is not items

    assert not is_progress_tracked()
    monkeypatch.delenv("PATHSOURCE_FIELDS")
    assert is_progress_tracked()


def test_errors_come_first_then_warnings_then_notes(cli, small, tmp_path, form_environment):
    options = [*format_options(get_small_study_arguments(small)), "--out", tmp_path / "out"]

    first, *notes = cli("sem-gsa", *options, "--target=absent", code=1).err.splitlines()
    assert first.startswith("Error: ")
    assert "'absent'" in first
    assert "log values" in notes[0]

    first, *others = cli("sem-gsa", *options, "--test=semgraph").err.splitlines()
    assert first.startswith('Warning: "Test" semgraph')
    is_warning = [line.startswith("Warning: ") for line in others]
    assert is_warning == sorted(is_warning, reverse=True)
    assert not is_warning[-1]
