from importlib.metadata import distribution

import pytest
import yaml

from pathsource._version import __version__
from tests.platforms.support import (
    CONDA_VARIABLES,
    install_conda_program,
    read_documented_command,
    run_process,
)

pytestmark = pytest.mark.integration


def write_calamine_recipe(directory):
    """Write a recipe that repacks the installed python-calamine, which some conda-forge mirrors lack."""
    wheel = distribution("python-calamine")
    recipe = {
        "package": {"name": "python-calamine", "version": wheel.version},
        "build": {
            "script": f'cp -r "{wheel.locate_file(".")}"/python_calamine* "$SP_DIR"',
            "binary_relocation": False,
        },
        "requirements": {part: ["python 3.14.* *_cp314"] for part in ("host", "run")},
    }
    directory.mkdir()
    (directory / "meta.yaml").write_text(yaml.safe_dump(recipe))
    return directory


def test_recipe_builds_and_package_runs_demo(checkout, tmp_path):
    variables = CONDA_VARIABLES | {"CONDA_BLD_PATH": tmp_path / "built"}
    path = [install_conda_program("conda-build")]
    build = ("conda", "build", "--override-channels", "--channel", "conda-forge", "--python", "3.14")
    run_process(*build, "--no-test", write_calamine_recipe(tmp_path / "calamine"), env=variables, path=path)
    output = run_process(
        *read_documented_command("containers.md", "Conda"), cwd=checkout, env=variables, path=path
    )
    assert "KINA1" in output
    assert len(list(tmp_path.glob(f"built/noarch/pathsource-{__version__}-*.conda"))) == 1
