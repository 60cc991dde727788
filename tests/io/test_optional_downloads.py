"""Optional downloads: the expiry of a cached HTTP 404, and failures of the HGNC download."""

import logging
import os
import time

import pytest

from pathsource.graphs.databases.id_resolution import fetch_catalogues
from pathsource.identifiers.gene_info import fetch_gene_info
from pathsource.identifiers.species import find_species
from pathsource.io.downloads import NOT_FOUND_TTL_SECONDS
from pathsource.io.open_data import fetch_optional_file
from tests.graphs.kegg_mock import FAULTS, KeggMock
from tests.graphs.open_mock import GENE_INFO, HGNC, build_gene_info, build_hgnc

SYMBOLS = {"1": "A", "2": "B"}
WITHOUT_HGNC = ["NCBI Gene"]
WITH_HGNC = ["NCBI Gene", "HGNC"]


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    with KeggMock({GENE_INFO: build_gene_info(SYMBOLS), HGNC: build_hgnc(SYMBOLS)}) as mock:
        monkeypatch.setenv("PATHSOURCE_MIRROR", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mock


def fetch_catalogue_names():
    return [catalogue.source.name for catalogue in fetch_catalogues(find_species("human"), refresh=False)]


def expire_not_found_marker(cache_directory):
    (marker,) = cache_directory.rglob("*.404")
    expired_time = time.time() - NOT_FOUND_TTL_SECONDS - 1
    os.utime(marker, (expired_time, expired_time))


@pytest.mark.parametrize("fault", FAULTS)
def test_hgnc_failure_warns_after_one_attempt_and_is_not_cached(mirror, monkeypatch, caplog, fault):
    assert fetch_gene_info(find_species("human")).load()
    if fault == "stall":
        monkeypatch.setattr("pathsource.io.open_data._TIMEOUT_SECONDS", 0.2)
    mirror.faults[HGNC] = [fault]
    assert fetch_catalogue_names() == WITHOUT_HGNC
    assert mirror.requests.count(HGNC) == 1
    (warning,) = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert HGNC in warning.getMessage()

    monkeypatch.setattr("pathsource.io.open_data._TIMEOUT_SECONDS", 60)
    assert fetch_catalogue_names() == WITH_HGNC


def test_cached_404_expires(mirror, tmp_path):
    hgnc_set = mirror.replies.pop(HGNC)
    assert fetch_catalogue_names() == WITHOUT_HGNC
    mirror.replies[HGNC] = hgnc_set
    assert fetch_catalogue_names() == WITHOUT_HGNC
    expire_not_found_marker(tmp_path)
    assert fetch_catalogue_names() == WITH_HGNC
    assert fetch_catalogue_names() == WITH_HGNC
    assert mirror.requests.count(HGNC) == 2


def test_expired_404_is_renewed_after_one_failed_revalidation(mirror, tmp_path):
    def fetch_missing_file():
        return fetch_optional_file("https://example.org/missing", lambda data, label: data, "", refresh=False)

    assert fetch_missing_file() is None
    expire_not_found_marker(tmp_path)
    mirror.replies["example.org/missing"] = b""  # an empty reply is a failure other than 404
    assert fetch_missing_file() is None
    assert fetch_missing_file() is None
    assert mirror.requests == ["example.org/missing"] * 2
