import logging
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathsource
from pathsource.methods.semgsa.analysis import SemGsa
from pathsource.pipeline.pathway_runner import assign_shard
from tests.studies import format_options, get_small_study_arguments


@given(st.lists(st.integers(0, 1000), max_size=40), st.integers(1, 8))
def test_shards_split_the_work_evenly(costs, count):
    shares = [assign_shard(costs, index + 1, count) for index in range(count)]
    assert sorted(item for share in shares for item in share) == list(range(len(costs)))
    loads = [sum(costs[item] + 1 for item in share) for share in shares]
    assert max(loads) - min(loads) <= max(costs, default=0) + 1


@pytest.fixture
def one_failure(monkeypatch):
    analyse = SemGsa.analyse_pathway

    def fail_on_feedback(self, data):
        return 1 / 0 if data.pathway.pathway_id == "feedback" else analyse(self, data)

    monkeypatch.setattr(SemGsa, "analyse_pathway", fail_on_feedback)


@pytest.mark.usefixtures("one_failure")
def test_a_failure_is_named_and_the_others_finish(cli, small, tmp_path):
    outcome = cli(
        "run",
        *format_options(get_small_study_arguments(small)),
        "--min-genes=7",
        "--methods=sem-gsa",
        "--out",
        tmp_path,
    )
    assert "pathway feedback failed (ZeroDivisionError" in outcome.err
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text()
    pathways = pathsource.read_results(tmp_path)[0]["pathways"].set_index("pathway_id")
    assert pathways["status"].to_dict() == {
        "acyclic": "ok",
        "bidirected": "ok",
        "feedback": "failed: ZeroDivisionError: division by zero",
        "repressed": "fewer than 7 measured genes",
        "wide": "ok",
    }
    assert pathways.loc["wide", "p_adjusted"] == 3 * pathways.loc["wide", "p_value"]
    assert pathways.loc[["feedback", "repressed"], ["p_value", "q_value"]].isna().all(axis=None)


@pytest.mark.usefixtures("one_failure")
@pytest.mark.parametrize(
    ("option", "message"), [("--strict", "feedback failed"), ("--pathway=feedback", "every")]
)
def test_a_failure_is_fatal_when_strict_or_alone(cli, small, tmp_path, option, message):
    outcome = cli(
        "sem-gsa",
        *format_options(get_small_study_arguments(small)),
        option,
        "--out",
        tmp_path / "out",
        code=1,
    )
    assert message in outcome.err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_bar(small, capsys, caplog, monkeypatch, is_terminal):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    pathsource.sem_gsa(**get_small_study_arguments(small))
    assert ("] 0/6 analyses" in capsys.readouterr().err) == is_terminal  # the study, and five pathways
    assert "tested 5 of 5 pathways" in caplog.text
