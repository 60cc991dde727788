"""Tests of containers/build.sh with a mock Docker that records its build arguments."""

import pytest

from pathsource._version import __version__
from tests.platforms.support import run_process
from tests.studies import ROOT

DOCKER = """#!/bin/bash
case $1 in
    buildx) exit {buildx_status} ;;
    build)
        echo "DOCKER_BUILDKIT=$DOCKER_BUILDKIT $*"
        [ "$DOCKER_BUILDKIT" = 1 ] || cp -R "${{@: -1}}" '{directory}/context' ;;
esac
"""


@pytest.fixture
def build_image(tmp_path):
    def run_script(has_buildx, ca_bundle):
        (tmp_path / "docker").write_text(DOCKER.format(buildx_status=int(not has_buildx), directory=tmp_path))
        (tmp_path / "docker").chmod(0o755)
        (tmp_path / "ca.pem").write_text(ca_bundle)
        variables = {"PIP_CERT": tmp_path / "ca.pem" if ca_bundle else ""}
        output = run_process(ROOT / "containers" / "build.sh", "--no-sif", path=[tmp_path], env=variables)
        assert f"--tag localhost/pathsource:{__version__}" in output
        return output

    return run_script


def test_buildx_receives_ca_bundle_as_secret(build_image, tmp_path):
    assert f"--secret id=ca,src={tmp_path}/ca.pem" in build_image(True, "certificate")


@pytest.mark.parametrize("ca_bundle", ["certificate", ""])
def test_build_without_buildx_uses_no_buildkit_feature(build_image, tmp_path, ca_bundle):
    output = build_image(False, ca_bundle)
    context = tmp_path / "context"
    assert output.startswith("DOCKER_BUILDKIT=0")
    assert "--secret" not in output
    _, build_stage, final_stage = (context / "Dockerfile").read_text().split("\nFROM ")
    assert "--mount" not in build_stage + final_stage
    assert "COPY ca /run/secrets/ca" in build_stage
    assert "secrets" not in final_stage
    assert (context / "ca").read_text() == ca_bundle
    copied = [
        name for line in build_stage.splitlines() if line.startswith("COPY") for name in line.split()[1:-1]
    ]
    assert [name for name in copied if not (context / name).exists()] == []
