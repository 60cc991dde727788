from contextlib import ExitStack

import pytest

from pathsource.cli.main import main
from pathsource.report.exports.summary_files import serialise_summary
from pathsource.summary.combine import build_summary
from tests.report.browsing import launch_chromium, serve_file
from tests.report.hostile import make_hostile_summary
from tests.summary.result_factories import GRAPHS, make_both_results


@pytest.fixture(scope="session")
def files():
    return dict(serialise_summary(build_summary(make_both_results(), GRAPHS)))


@pytest.fixture(scope="session")
def hostile_files():
    return dict(serialise_summary(make_hostile_summary()))


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(output_directory), "--quiet"]) == 0
    return output_directory / "report.html"


@pytest.fixture(params=["file", "http"])
def get_url(request):
    """Yield a function that returns a file's `file:` or loopback `http:` URL, by fixture parameter."""
    with ExitStack() as stack:
        yield lambda file: file.as_uri() if request.param == "file" else stack.enter_context(serve_file(file))
