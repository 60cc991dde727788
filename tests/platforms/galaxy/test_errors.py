"""The commonest errors, as Galaxy's history shows them: the cause and the remedy, in the form's terms."""

import re

import pytest

from tests.platforms.galaxy.history import History, read_test_files

pytestmark = pytest.mark.integration

INFO_LENGTH = 255
DEFAULT_INPUTS = {
    "graphs": "graphs.zip",
    "expression": "expression.tsv",
    "samples": "samples.tsv",
    "comparison|reference": "control",
}
FORMULA = {"comparison|groups": "formula", "comparison|term": "group"}
# Each case: the inputs that differ from the defaults, then the texts of the cause and of the remedy.
CASES = {
    "unknown reference": ({"comparison|reference": "contol"}, "'contol'", '"Reference level"'),
    "unknown group column": ({"comparison|variable": "state"}, "'state'", '"Group column"'),
    "missing target": (
        {"comparison|variable": "sub type", "comparison|reference": "BCR/ABL"},
        "samples.tsv",
        '"Target level"',
    ),
    "unknown covariate": ({"comparison|covariates": "site"}, "'site'", '"Batch or pair columns"'),
    "sample names differ": ({"samples": "other sheet"}, "other sheet", "Make the names agree"),
    "unknown IDs": ({"expression": "probes"}, "probes", '"Gene ID map"'),
    "unknown IDs with a species": (
        {"expression": "probes", "species": "human"},
        "known human gene",
        '"Gene ID map"',
    ),
    "statistics as matrix": (
        {"expression": "statistics.tsv"},
        "statistics.tsv",
        "pathsource from statistics",
    ),
    "sheet as graphs": ({"graphs": "samples.tsv"}, "samples.tsv", "source"),
    "result as graphs": ({"graphs": "semgsa.zip"}, "semgsa.zip", '"Pathway graphs"'),
    "unknown formula column": (FORMULA | {"comparison|formula": "~ group + weight"}, "'weight'", '"Formula"'),
    "code in formula": (
        FORMULA | {"comparison|formula": "~ group + `__import__('os').system('touch $HOME/x')`"},
        "__import__('os').system('touch $HOME/x')",
        '"Formula"',
    ),
}


def build_case_files():
    files = read_test_files("expression.tsv", "samples.tsv", "statistics.tsv", "graphs.zip", "semgsa.zip")
    header, *rows = files["samples.tsv"].splitlines()
    header += b"".join(b"\tclinical annotation %d" % index for index in range(20))  # longer than INFO_LENGTH
    files["samples.tsv"] = b"\n".join([header, *(row + b"\tnone" * 20 for row in rows)])
    return files | {
        "other sheet": re.sub(rb"(?m)^(control|treated)_", rb"\1 mouse ", files["samples.tsv"]),
        "probes": re.sub(rb"(?m)^DG(\d+)", rb"20\1_s_at", files["expression.tsv"]),
    }


@pytest.fixture(scope="module")
def failed_jobs(galaxy):
    """Submit all cases at once, and return the job of each."""
    history = History(galaxy).upload(build_case_files())
    submitted = {
        name: history.submit_job(
            "sem_gsa",
            {key: history.items.get(value, value) for key, value in (DEFAULT_INPUTS | inputs).items()},
        )
        for name, (inputs, *_) in CASES.items()
    }
    return {name: history.wait_for_job(job, "error") for name, job in submitted.items()}


@pytest.mark.parametrize("name", CASES)
def test_dataset_info_has_cause_and_remedy(galaxy, failed_jobs, name):
    job = failed_jobs[name]
    info = galaxy.request_json(f"datasets/{job['outputs']['pathways']['id']}")["misc_info"]
    _, cause, remedy = CASES[name]
    assert info.startswith("Error: ")
    assert cause in info[:INFO_LENGTH]
    assert remedy in info[:INFO_LENGTH]
    assert not re.search(r"--[a-z]|/tmp|dataset_|\bpaths?\b|folder|report\.html", job["stderr"])
