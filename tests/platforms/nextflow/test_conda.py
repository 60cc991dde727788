import pytest

from tests.platforms.engine import VERSIONS, Engine
from tests.platforms.support import CONDA_VARIABLES, install_conda_program

pytestmark = pytest.mark.integration


def test_conda_profile_builds_and_uses_one_environment(checkout, tmp_path):
    engine = Engine(VERSIONS[-1], tmp_path)
    arguments = ("-profile", "test,conda", "--shards", 1)
    engine.run_pipeline(
        *arguments,
        pipeline=checkout / "nextflow",
        path=[install_conda_program("conda-build")],
        env=CONDA_VARIABLES,
    )
    [tool] = tmp_path.glob("work/conda/*/bin/sem-gsa")
    scripts = list(tmp_path.glob("work/*/*/.command.run"))
    assert [str(tool.parents[1]) in script.read_text() for script in scripts] == [True] * 7
    assert "KINA1" in (engine.output_directory / "genes.tsv").read_text()
