import pytest

from pathsource.core.cache import get_cache_directory
from pathsource.demo.simulation import generate_demo_files
from tests.graphs.kegg_mock import KeggMock, build_organism_replies
from tests.platforms.lab_files import build_demo_mirror_replies, write_lab_files
from tests.platforms.support import run_cli_on_test_data


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assign xdist groups: one per file, and one for all tests that share the Galaxy server."""
    for item in items:
        if "platforms" in item.path.parts:
            item.add_marker(
                pytest.mark.xdist_group("galaxy" if "galaxy" in item.fixturenames else item.path.stem)
            )


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    """Return the output directory of `pathsource run` on the test data."""
    return run_cli_on_test_data(tmp_path_factory.mktemp("expected"))


@pytest.fixture(scope="session")
def kegg():
    """Yield a mock KEGG server that serves the demo's pathways as the organism `demo`."""
    files = generate_demo_files()
    kgml = {name[5:-4]: data for name, data in files.items() if name.startswith("kgml/")}
    with KeggMock(build_organism_replies("demo", kgml, files["gene_names.tsv"])) as mock:
        yield mock


@pytest.fixture(scope="session")
def mirror():
    """Yield the environment for a mock of the open databases. Tasks with an empty cache reuse kernels."""
    with KeggMock(build_demo_mirror_replies()) as mock:
        yield {"PATHSOURCE_MIRROR": mock.url, "PATHSOURCE_KERNELS": get_cache_directory("kernels")}


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return write_lab_files(tmp_path_factory.mktemp("lab"))
