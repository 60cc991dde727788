"""The cache of compiled kernels, in a copy of the package that the tests may edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathsource

MODULES = {
    "unit": "UNIT = 1",
    "scale": "from pathsource.stats.unit import UNIT\nSCALE = 2 * UNIT",
    "scaled": (
        "from pathsource.stats.compiled import compile_kernel\n"
        "from pathsource.stats.scale import SCALE\n"
        "@compile_kernel\n"
        "def scaled(x):\n"
        "    return SCALE * x"
    ),
}
CALL = "from pathsource.stats.scaled import scaled; print(scaled(10), len(scaled.stats.cache_hits))"


@pytest.fixture
def run_kernel(tmp_path):
    shutil.copytree(Path(pathsource.__file__).parent, tmp_path / "pathsource")
    for name, text in MODULES.items():
        (tmp_path / "pathsource" / "stats" / f"{name}.py").write_text(text)

    def get_result_and_cache_hits(**variables):
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
        output = subprocess.check_output([sys.executable, "-c", CALL], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    return get_result_and_cache_hits


def test_kernels_are_reused_until_any_of_their_sources_changes(run_kernel, tmp_path):
    image = {"NUMBA_CACHE_DIR": str(tmp_path / "image")}
    user = {"NUMBA_CACHE_DIR": str(tmp_path / "user"), "PATHSOURCE_KERNELS": str(tmp_path / "image")}
    assert run_kernel(**image) == (20, 0)
    assert run_kernel(**user) == (20, 1)
    (tmp_path / "pathsource" / "stats" / "unit.py").write_text("UNIT = 3")
    assert run_kernel(**user) == (60, 0)


@pytest.mark.parametrize(
    "corrupt",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:512] + bytes(1024) + data[1536:]],
    ids=["empty", "truncated", "zeroed block"],
)
def test_a_corrupt_cache_file_is_replaced(run_kernel, tmp_path, corrupt):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run_kernel(**variables)
    [file] = (tmp_path / "cache").iterdir()
    file.write_bytes(corrupt(file.read_bytes()))
    assert run_kernel(**variables) == (20, 0)
    assert run_kernel(**variables) == (20, 1)


def test_kernels_run_without_a_writable_cache(run_kernel, tmp_path):
    (tmp_path / "file").touch()
    unwritable = {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert run_kernel(**unwritable) == (20, 0)
    run_kernel(NUMBA_CACHE_DIR=str(tmp_path / "image"))
    assert run_kernel(**unwritable, PATHSOURCE_KERNELS=str(tmp_path / "image")) == (20, 1)
