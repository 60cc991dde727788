import json
import os
import shutil

import pytest

from pathsource._version import __version__
from pathsource.cli.main import TOOLS
from tests.platforms.make_test_data import REGULATOR
from tests.platforms.support import (
    PROGRAMS,
    TEST_DATA,
    install_conda_program,
    read_documented_command,
    run_install_script,
    run_process,
)

pytestmark = pytest.mark.integration

BASE_IMAGE = "localhost/pathsource-base:3.14"
IMAGE = f"localhost/pathsource:{__version__}"
UID = 12345


@pytest.fixture(scope="module")
def variables():
    """Return variables that give buildah separate image storage and chroot isolation."""
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    storage = PROGRAMS / "storage.conf"
    storage.write_text(
        f'[storage]\ndriver = "overlay"\ngraphroot = "{PROGRAMS}/images"\nrunroot = "{PROGRAMS}/images-run"\n'
    )
    return {"CONTAINERS_STORAGE_CONF": storage, "BUILDAH_ISOLATION": "chroot", "BASE_IMAGE": BASE_IMAGE}


@pytest.fixture(scope="module")
def container(checkout, variables):
    run_install_script("base-image", BASE_IMAGE, env=variables)
    build_variables = variables | {"APPTAINER_MKSQUASHFS_ARGS": "-comp gzip -Xcompression-level 1"}
    run_process(
        *read_documented_command("containers.md", "Build"),
        cwd=checkout,
        env=build_variables,
        path=[install_conda_program("apptainer")],
    )
    name = run_process("buildah", "from", "--pull-never", IMAGE, env=variables).strip()
    yield name
    run_process("buildah", "rm", name, env=variables)
    run_process("buildah", "rmi", IMAGE, env=variables)


@pytest.fixture
def run_in_image(container, variables, tmp_path):
    """Return a function that runs a command in the image, in `tmp_path`, as a UID with no account."""
    os.chown(tmp_path, UID, UID)

    def run_command(*command, **options):
        start = ("buildah", "run", "--user", f"{UID}:{UID}", "--volume", f"{tmp_path}:/data", container)
        return run_process(*start, "--", "env", "-u", "HOME", *command, env=variables, **options)

    return run_command


def test_image_meets_workflow_engine_requirements(run_in_image, variables):
    settings = json.loads(run_process("buildah", "inspect", "--type=image", IMAGE, env=variables))["Docker"][
        "config"
    ]
    assert not settings["Entrypoint"]
    assert settings["User"] == "1000"
    assert settings["Labels"]["org.opencontainers.image.version"] == __version__
    assert "procps" in run_in_image("bash", "-c", "ps --version")
    assert run_in_image("find", "/opt", "-writable") == ""
    assert run_in_image("python", "-c", "import anndata") == ""
    assert "No module named pytest" in run_in_image("python", "-m", "pytest", succeeds=False)


def test_each_executable_runs_without_a_warning(run_in_image, tmp_path):
    for name in ("kgml.zip", "gene_names.tsv", "expression.tsv", "samples.tsv", "regulons.tsv"):
        shutil.copy(TEST_DATA / name, tmp_path)
    study = "--expression expression.parquet --samples samples.tsv --reference control"
    arguments = {
        "kegg-to-graph": "--kgml kgml.zip --gene-names gene_names.tsv --out graphs.zip",
        "get-pathways": "--graphs graphs.zip --out same.zip",
        "prepare-expression": "--expression expression.tsv --out expression.parquet",
        "moralize-triangulate": "--graphs graphs.zip --expression expression.parquet --out chordal.zip",
        "sem-gsa": f"--graphs graphs.zip {study} --out semgsa",
        "source-set": f"--graphs chordal.zip {study} --out sourceset",
        "find-regulators": f"--graphs graphs.zip --regulons regulons.tsv {study} --out regulators",
        "score-samples": "--graphs graphs.zip --regulons regulons.tsv --expression expression.parquet "
        "--out scores",
        "combine-results": "semgsa sourceset regulators scores --graphs graphs.zip --out results",
    }
    assert set(arguments) == set(TOOLS)
    for tool, tool_arguments in arguments.items():
        assert run_in_image(tool, "--quiet", *tool_arguments.split()) == ""
    assert "KINA1" in (tmp_path / "results" / "genes.tsv").read_text()
    for table in ("regulators", "regulator_scores"):
        assert REGULATOR in (tmp_path / "results" / f"{table}.tsv").read_text()
    assert (tmp_path / "results" / "report.html").stat().st_uid == UID


@pytest.mark.parametrize("processor", [(), ("NUMBA_CPU_NAME=generic",)], ids=["this", "without AVX2"])
def test_demo_runs_without_compiling_kernels(run_in_image, tmp_path, processor):
    output = run_in_image("NUMBA_DEBUG_CACHE=1", *processor, "pathsource", "demo", "--out", "demo")
    assert "data loaded" in output
    assert "data saved" not in output
    assert "warning" not in output.lower()
    assert "KINA1" in (tmp_path / "demo" / "report.html").read_text()


@pytest.mark.parametrize("covariance", ["auto", "mle"])
def test_other_designs_run_without_compiling_kernels(run_in_image, tmp_path, covariance):
    for name in ("graphs.zip", "expression.tsv", "samples.tsv"):
        shutil.copy(TEST_DATA / name, tmp_path)
    command = ("source-set", "--graphs=graphs.zip", "--expression=expression.tsv", "--samples=samples.tsv")
    for design in (
        ("--reference=control",),
        ("--formula=~ age + `sub type`", "--term=sub type", "--numeric-covariates=age"),
    ):
        output = run_in_image(
            "NUMBA_DEBUG_CACHE=1", *command, *design, "--covariance", covariance, "--out=out"
        )
        assert "data loaded" in output
        assert "data saved" not in output


def test_kernel_target_is_a_cpu_family(run_in_image):
    target = run_in_image(
        "python", "-c", "import numba; print(numba.config.CPU_NAME, repr(numba.config.CPU_FEATURES))"
    )
    assert target.strip() in ("x86-64-v3 ''", "generic ''")


@pytest.mark.usefixtures("container")
def test_documented_run_command_writes_report(variables, tmp_path):
    run_process(*read_documented_command("containers.md", "Run"), cwd=tmp_path, env=variables)
    assert "KINA1" in (tmp_path / "analysis" / "demo" / "report.html").read_text()


@pytest.mark.usefixtures("container")
def test_sif_file_contains_image(checkout):
    [sif] = (checkout / "dist").iterdir()
    assert sif.name == f"pathsource-{__version__}.sif"
    listing = run_process(install_conda_program("apptainer") / "apptainer", "sif", "list", sif)
    [system] = (line for line in listing.splitlines() if "Squashfs" in line)
    unsquashfs = ("unsquashfs", "-offset", system.split("|")[3].partition("-")[0])
    names = run_process(*unsquashfs, "-ls", sif, "opt/pathsource/bin", "opt/pathsource/kernels").splitlines()
    assert {f"squashfs-root/opt/pathsource/bin/{tool}" for tool in ("pathsource", *TOOLS)} <= set(names)
    assert any(name.endswith(".nbc") for name in names)
    assert 'exec pathsource "$@"' in run_process(*unsquashfs, "-cat", sif, ".singularity.d/runscript")
    variables = run_process(*unsquashfs, "-cat", sif, ".singularity.d/env/10-docker2singularity.sh")
    assert "/opt/pathsource/bin" in variables
    assert "PATHSOURCE_KERNELS" in variables
