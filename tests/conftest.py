import os
import shutil
import socket
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import settings

from pathsource.cli.main import main
from tests.platforms.support import run_process
from tests.studies import ROOT, SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _block_downloads():
    """Direct downloads to a loopback port that refuses them, unless a test sets its own mirror."""
    with socket.socket() as closed_port, pytest.MonkeyPatch.context() as patch:
        closed_port.bind(("127.0.0.1", 0))
        patch.setenv("PATHSOURCE_MIRROR", f"http://127.0.0.1:{closed_port.getsockname()[1]}")
        yield


@pytest.fixture(scope="session")
def shared():
    """The directory of real data and R outputs, which must not enter the project."""
    if not (SHARED / "data").is_dir():
        is_required = os.environ.get("CI") == "true" and "GITHUB_ACTIONS" not in os.environ
        (pytest.fail if is_required else pytest.skip)(f"no real data in {SHARED}: set PATHSOURCE_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def small():
    """A simulated study, five graphs, and the R packages' outputs for them."""
    return ROOT / "tests" / "data" / "small"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository with the working tree's files, in which documented commands may write."""
    directory = tmp_path_factory.mktemp("checkout")
    for name in run_process(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    run_process("git", "init", "--initial-branch=main", cwd=directory)
    run_process("git", "add", ".", cwd=directory)
    run_process(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m",
        "All",
        cwd=directory,
    )
    return directory


class CommandOutput(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """A function that runs `pathsource` in this process, and checks the exit code."""

    def run_cli(*arguments, code=0):
        capsys.readouterr()
        output = CommandOutput(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert output.code == code, output.err
        assert "error: unexpected" not in output.err
        return output

    return run_cli


@pytest.fixture
def file(tmp_path):
    """A function that writes text or bytes to a new file, whose name does not reveal its format."""
    numbers = count()

    def write_file(content):
        path = tmp_path / f"input{next(numbers)}.dat"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
