import logging
from types import SimpleNamespace

import pytest

from pathsource.core.errors import InputError
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.io import downloads
from tests.graphs.examples import build_kgml


@pytest.fixture(autouse=True)
def _info_log_level(caplog):
    caplog.set_level(logging.INFO, "pathsource")


@pytest.fixture
def sleep_durations(monkeypatch):
    """The durations that downloads would have slept, in seconds."""
    durations = []
    monkeypatch.setattr(downloads, "sleep", durations.append)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=durations.append))
    return durations


@pytest.fixture
def save_file(tmp_path):
    """Return a function that writes text or bytes to a file, by default with an uninformative extension."""

    def write_content(content, name="graph.dat"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return write_content


@pytest.fixture
def read_pathway(save_file):
    """Return a function that reads the single pathway from the given file content."""

    def read_content(content, name="graph.dat"):
        (pathway,) = read_pathways(save_file(content, name))
        return pathway

    return read_content


@pytest.fixture
def get_read_error(save_file):
    """Return a function that returns the `InputError` for the given content. It must name the file."""

    def read_invalid_content(content, name="graph.dat", reader=read_pathways):
        with pytest.raises(InputError) as caught:
            reader(save_file(content, name))
        assert name in str(caught.value)
        return caught.value

    return read_invalid_content


@pytest.fixture
def convert_kgml_body(save_file):
    """Return a function that converts the body of a KGML document to a pathway."""
    return lambda body, **options: convert_kgml([save_file(build_kgml(body), "map.xml")], **options)[0]
