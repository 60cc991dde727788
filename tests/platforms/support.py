"""Helpers shared by the Nextflow, Slurm, Galaxy and container tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from filelock import FileLock

from tests.studies import ROOT

TEST_DATA = ROOT / "galaxy-wrappers" / "test-data"
PROGRAMS = Path(os.environ.get("PATHSOURCE_PROGRAMS", "~/.cache/pathsource-programs")).expanduser()
TOOLS_BIN = Path(sys.executable).parent
CONDA_VARIABLES = {
    "CONDA_CHANNELS": "conda-forge",
    "CONDA_REGISTER_ENVS": "false",
    "CONDA_PKGS_DIRS": PROGRAMS / "conda-packages",
}


def run_process(*command, cwd=None, env=None, path=(), succeeds=True):
    """Run `command` with `path` and TOOLS_BIN prepended to PATH; return its stdout and stderr."""
    search_path = os.pathsep.join(map(str, (*path, TOOLS_BIN, os.environ["PATH"])))
    process = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | {"PATH": search_path} | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert (process.returncode == 0) == succeeds, f"exit code {process.returncode}\n{process.stdout[-8000:]}"
    return process.stdout


def run_install_script(name, *arguments, **options):
    """Run the idempotent script `install/<name>.sh` under a file lock."""
    with FileLock(PROGRAMS / f"{name}.lock"):
        run_process(Path(__file__).parent / "install" / f"{name}.sh", *arguments, **options)


def install_conda_program(name):
    """Install the conda-forge package `name` if missing, and return its bin directory."""
    prefix = PROGRAMS / name
    with FileLock(PROGRAMS / "conda-forge.lock"):
        if not (prefix / "bin" / name).exists():
            run_process(
                "micromamba",
                "create",
                "--yes",
                "--quiet",
                "--prefix",
                prefix,
                "--channel=conda-forge",
                name,
            )
    return prefix / "bin"


def read_documented_command(page, heading):
    """Return a bash command that runs the `sh` blocks under `heading` in `docs/<page>`."""
    script = read_shell_blocks(page)[heading]
    return "bash", "-euo", "pipefail", "-c", script


def read_shell_blocks(page):
    """Return the concatenated `sh` blocks of `docs/<page>`, keyed by heading."""
    parts = re.split(r"(?m)^##+ (.+)$", "## Top\n" + (ROOT / "docs" / page).read_text())[1:]
    scripts = ("".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text)) for text in parts[1::2])
    return {heading: script for heading, script in zip(parts[::2], scripts, strict=True) if script}


def run_cli_on_test_data(output_directory, *options):
    """Run `pathsource run` on TEST_DATA with additional `options`, and return `output_directory`."""
    files = {"expression": "expression.tsv", "samples": "samples.tsv", "contrasts": "contrasts.csv"}
    files |= {"kgml": "kgml.zip", "gene-names": "gene_names.tsv"}
    input_options = [f"--{option}={TEST_DATA / name}" for option, name in files.items()]
    run_process("pathsource", "run", *input_options, *options, "--out", output_directory)
    return output_directory


def run_cli_in_directory(directory, output_directory, *options, env=None):
    """Run `pathsource run` in `directory`, with a separate cache if `env` is set."""
    env = env and env | {"PATHSOURCE_CACHE": output_directory.with_name("direct-cache")}
    run_process("pathsource", "run", *options, "--out", output_directory, cwd=directory, env=env)
    return output_directory


def assert_same_tables(actual, expected):
    """Assert that every top-level table in `expected` has identical values in `actual`."""
    tables = [file for file in expected.iterdir() if file.suffix in (".tsv", ".parquet")]
    assert {"pathways.tsv", "genes.tsv", "pathway_genes.parquet"} <= {file.name for file in tables}
    for file in tables:
        if file.suffix == ".tsv":
            assert (actual / file.name).read_text() == file.read_text(), file.name
        else:
            actual_table = pd.read_parquet(actual / file.name)
            pd.testing.assert_frame_equal(
                actual_table, pd.read_parquet(file), check_exact=True, obj=file.name
            )
