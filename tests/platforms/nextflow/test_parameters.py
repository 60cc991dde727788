"""An invalid parameter stops the run before any task, with a message that names it."""

import pytest

from tests.platforms.engine import PIPELINE, VERSIONS, Engine
from tests.platforms.support import TEST_DATA

pytestmark = pytest.mark.integration


def run_expecting_error(engine, *arguments):
    output = engine.run_command("nextflow", "run", PIPELINE, *arguments, succeeds=False)
    assert not list(engine.directory.glob("work/*/*/.command.run"))
    return output


@pytest.mark.parametrize("version", VERSIONS)
def test_every_missing_parameter_is_named(version, tmp_path):
    output = run_expecting_error(Engine(version, tmp_path))
    for name in ("matrix", "contrasts", "outdir"):
        assert f"--{name} is required" in output
    assert "exactly one of --database, --graphs, --kgml and --organism" in output


@pytest.mark.parametrize("version", VERSIONS)
def test_every_invalid_parameter_is_named(version, tmp_path):
    expected_errors = {
        ("--matrix", "absent.tsv"): "--matrix must be a path that exists, not 'absent.tsv'",
        ("--input", tmp_path): "--input must be a file",
        ("--id_map", f"{TEST_DATA}/*.tsv"): "--id_map must be one path",
        ("--outdir", TEST_DATA / "samples.tsv"): "--outdir must be a directory",
        ("--database", "signor"): "--database needs --species",
        ("--organism", "human being"): "--organism must be a KEGG organism code",
        ("--shards", 0): "--shards must be at least 1",
        ("--threads", 1.5): "--threads must be an integer",
        ("--permutations", 2_000_000): "--permutations must be at most 1000000",
        ("--alpha", 1): "--alpha must be below 1",
        ("--test", "t"): "--test must be one of calibrated, semgraph",
        ("--methods", "gsea"): "--methods must be among sem-gsa, source-set",
        ("--strict", "no"): "--strict must be true or false",
        ("--max_memory", "lots"): "--max_memory must be an amount",
        ("--asymptotic",): "--asymptotic needs --covariance mle",
        ("--seed",): "--seed needs a value",
        ("--min-genes", 3): "is not a parameter. Write --min_genes.",
        ("--regulons", "absent.csv"): "--regulons must be a path that exists",
        ("--statistics", TEST_DATA / "statistics.tsv"): "so --matrix does not apply",
        ("--shard", 3): "--shard is not a parameter",
    }
    site = ("--site_scratch", "x", "--ignore_params", "site_scratch", "--config_profile_name", "x")
    arguments = [part for option in expected_errors for part in option]
    output = run_expecting_error(Engine(version, tmp_path), "-profile", "test", *arguments, *site)
    assert [message for message in expected_errors.values() if message not in output] == []
    assert "site_scratch" not in output
    assert "config_profile_name" not in output
