"""The Python functions take the commands' options as keywords, and their messages name them so."""

import inspect
import logging

import numpy as np
import pandas as pd
import pytest

import pathsource
from pathsource.commands import COMMANDS
from pathsource.keywords import translate_to_keywords
from tests.studies import format_options, get_small_study_arguments

FUNCTIONS = [name for name in COMMANDS if name.replace("-", "_") in pathsource.__all__]


@pytest.mark.parametrize("command", FUNCTIONS)
def test_a_function_lists_and_explains_its_commands_options(command):
    function = getattr(pathsource, command.replace("-", "_"))
    assert set(inspect.signature(function).parameters) == set(COMMANDS[command].options)
    assert all(f"\n{name}\n    " in function.__doc__ for name in COMMANDS[command].options)
    assert " --" not in function.__doc__


def test_run_writes_what_the_command_does(cli, small, tmp_path):
    cli(
        "run",
        *format_options(get_small_study_arguments(small)),
        "--seed=3",
        "--semgsa-edges=all",
        "--out",
        tmp_path / "command",
    )
    summary = pathsource.run(
        **get_small_study_arguments(small), seed=3, semgsa_edges="all", out=tmp_path / "python"
    )
    first, second = ((tmp_path / name / "manifest.json").read_text() for name in ("command", "python"))
    assert first == second
    pd.testing.assert_frame_equal(summary["genes"], pd.read_parquet(tmp_path / "command" / "genes.parquet"))


def test_numpy_scalars_and_whole_floats_are_converted(small, tmp_path):
    plain = pathsource.sem_gsa(**get_small_study_arguments(small), seed=1, permutations=10_000, alpha=0.25)
    second = pathsource.sem_gsa(
        **get_small_study_arguments(small),
        seed=np.int64(1),
        permutations=1e4,
        alpha=np.float32(0.25),
        strict=np.True_,
    )
    assert second.provenance == plain.provenance
    assert second.tables == plain.tables


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"permutations": 150.5}, "`permutations` must be a whole number, not 150.5."),
        ({"seed": "one"}, "`seed` must be a whole number, not 'one'."),
        ({"seed": float("nan")}, "`seed` must be a whole number, not nan."),
        ({"min_genes": 0}, "`min_genes` must be at least 1, not 0."),
        ({"alpha": float("nan")}, "`alpha` must lie between 0 and 1, not nan."),
        ({"strict": "no"}, "`strict` must be True or False, not 'no'."),
        ({"asymptotic": True}, "`asymptotic` needs `covariance='mle'`"),
        ({"reference": None}, "with `reference`"),
        ({"methods": []}, "`methods` must name at least one"),
        ({"variable": "--alpha"}, "no column '--alpha'"),
    ],
)
def test_errors_name_keywords(small, keywords, message):
    with pytest.raises(pathsource.InputError) as error:
        pathsource.run(**get_small_study_arguments(small) | keywords)
    assert message in str(error.value)


def test_warnings_name_keywords(small, caplog):
    with caplog.at_level(logging.WARNING):
        pathsource.sem_gsa(**get_small_study_arguments(small), test="semgraph")
    assert "`test='semgraph'` reproduces" in caplog.text


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Add `--id-map 'my map.tsv' --strict`.", "Add `id_map='my map.tsv', strict`."),
        ("Run `kegg-to-graph --kgml PATH` first.", "Run `kegg-to-graph --kgml PATH` first."),
        ("gene --x and (--values counts) or --values is", "gene --x and (`values='counts'`) or `values` is"),
    ],
)
def test_only_options_are_translated(message, expected):
    assert translate_to_keywords(message) == expected


@pytest.mark.parametrize("name", ["graphs.zip", "Chordal.ZIP", "expression.parquet", "manifest.json"])
def test_a_contrast_may_be_named_like_a_file_of_the_steps(cli, small, tmp_path, name):
    cli("run", *format_options(get_small_study_arguments(small)), "--contrast-id", name, "--out", tmp_path)
    assert [result.provenance["contrast"]["id"] for result in pathsource.read_results(tmp_path)] == [name] * 3
    assert pathsource.read_graphs(tmp_path / "steps" / "graphs.zip")


def test_a_method_takes_a_table_of_contrasts_whole_or_by_its_id(cli, small, tmp_path):
    table = tmp_path / "contrasts.csv"
    table.write_text("id,variable,reference,target\nforth,group,control,case\nback,group,case,control\n")
    study = get_small_study_arguments(small) | {"contrasts": table}
    del study["reference"]
    cli("sem-gsa", *format_options(study), "--out", tmp_path / "all.zip")
    stored = {
        result.provenance["contrast"]["id"]: result
        for result in pathsource.read_results(tmp_path / "all.zip")
    }
    assert stored.keys() == {"forth", "back"}
    assert pathsource.sem_gsa(**study, contrast_id="back").tables == stored["back"].tables
    with pytest.raises(pathsource.UsageError, match="no contrast 'b', only 'forth', 'back'"):
        pathsource.sem_gsa(**study, contrast_id="b")
