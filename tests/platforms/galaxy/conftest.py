import os

import pytest

from tests.platforms.galaxy.server import start_galaxy
from tests.platforms.support import read_documented_command, run_process
from tests.studies import ROOT


@pytest.fixture(scope="session")
def galaxy(tmp_path_factory, kegg, mirror):
    directory = tmp_path_factory.mktemp("galaxy")
    run_process(
        *read_documented_command("galaxy.md", "For administrators"),
        cwd=ROOT,
        env={"DEPENDENCIES": directory / "packages"},
    )
    variables = {"PATHSOURCE_KEGG_URL": kegg.url, "PATHSOURCE_CACHE": directory / "cache"} | mirror
    # Galaxy clears the job environment, and different OpenBLAS kernels would change the rounding.
    variables |= {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    with start_galaxy(directory, directory / "packages", variables) as server:
        yield server
