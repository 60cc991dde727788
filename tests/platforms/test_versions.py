"""The package, the images and the wrappers share one version number."""

import re
import tomllib

import pytest
import yaml

from pathsource._version import __version__
from pathsource.cli.main import TOOLS
from tests.platforms.forms import FORMS
from tests.studies import ROOT

IMAGE = r"pathsource[:/-](\d+(?:\.\d+)+)"
MODULES = [f"nextflow/modules/pathsource/{tool.replace('-', '')}" for tool in TOOLS]
VERSION_PATTERNS = [
    ("containers/conda/meta.yaml", r'set version = "(.*)"'),
    ("galaxy-wrappers/macros.xml", r'name="@TOOL_VERSION@">(.*)<'),
    ("galaxy-wrappers/pathsource.gxwf.yml", r"(?:release|tool_version): ([^+\n]*)"),
    ("nextflow/nextflow.config", r" version += '(.*)'"),
    ("nextflow/nextflow.config", IMAGE),
    ("nextflow/nextflow_schema.json", IMAGE),
    ("docs/containers.md", IMAGE),
    ("docs/galaxy.md", IMAGE),
    *((f"{module}/main.nf", IMAGE) for module in MODULES),
    *((f"{module}/environment.yml", r"pathsource (\S+)") for module in MODULES),
]


@pytest.mark.parametrize(("file", "pattern"), VERSION_PATTERNS)
def test_version_matches_package(file, pattern):
    assert set(re.findall(pattern, (ROOT / file).read_text())) == {__version__}


def test_galaxy_tools_and_workflow_share_one_version():
    directory = ROOT / "galaxy-wrappers"
    tools = "".join(file.read_text() for file in directory.glob("*.xml"))
    versions = re.findall(r'<tool .* version="(.*?)"', tools)
    assert versions == ["@TOOL_VERSION@+galaxy@VERSION_SUFFIX@"] * len(FORMS)
    [suffix] = re.findall(r'"@VERSION_SUFFIX@">(.*)<', tools)
    steps = yaml.safe_load((directory / "pathsource.gxwf.yml").read_text())["steps"].values()
    assert {step["tool_version"] for step in steps} == {f"{__version__}+galaxy{suffix}"}


def test_conda_recipe_matches_package_dependencies_and_entry_points():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    text = (ROOT / "containers" / "conda" / "meta.yaml").read_text()
    recipe = yaml.safe_load(re.sub(r"\{\{.*?\}\}", "template", re.sub(r"\{%.*?%\}", "", text)))
    dependencies = {
        entry.replace(" ", "").replace("matplotlib-base", "matplotlib")
        for entry in recipe["requirements"]["run"]
    }
    assert dependencies == {f"python{project['requires-python']}", *project["dependencies"]}
    assert dict(entry.split(" = ") for entry in recipe["build"]["entry_points"]) == project["scripts"]
