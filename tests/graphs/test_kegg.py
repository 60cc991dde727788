import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from pathsource.core.errors import InputError, UsageError
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.databases.kegg import download_pathways
from pathsource.graphs.file_sources import read_pathways
from pathsource.io import downloads
from pathsource.io.downloads import ATTEMPTS
from tests.graphs.examples import SIGNALLING, build_entry, build_kgml, build_relation, to_comparable
from tests.graphs.kegg_mock import FAULTS, KeggMock, build_organism_replies

IDS = ["xyz00001", "xyz00002", "xyz00003"]
PATHWAY_LIST_REQUEST = "list/pathway/xyz"
SECOND_KGML_REQUEST = "get/xyz00002/kgml"
GENE_LIST_REQUEST = "list/xyz"


@pytest.fixture
def kegg(monkeypatch, tmp_path, sleep_durations):
    maps = {pathway_id: build_kgml(SIGNALLING, pathway_id) for pathway_id in [*IDS, "xyz01100"]}
    genes = b"xyz:11\tCDS\t1:1..9\tALPHA1, A1; first kinase\nxyz:20\tCDS\t2\tunnamed protein\n"
    tagged = {
        "abc00001": build_kgml(
            build_entry(1, "T_01") + build_entry(2, "T_02") + build_relation(1, 2), "abc00001"
        )
    }
    replies = build_organism_replies("xyz", maps, genes)
    replies |= build_organism_replies(
        "abc", tagged, b"abc:T_01\tthrA; enzyme\n", b"abc:T_01\tncbi-geneid:901\n"
    )
    with KeggMock(replies) as mock:
        monkeypatch.setenv("PATHSOURCE_KEGG_URL", mock.url)
        monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mock


def read_cache(tmp_path):
    return {file.name: file.read_bytes() for file in tmp_path.glob("cache/kegg/*/*") if file.name != ".lock"}


def assert_cache_matches_server(kegg, tmp_path):
    served = {request.replace("/", "_"): body for request, body in kegg.replies.items()}
    assert read_cache(tmp_path).items() <= served.items()


def get_timeout(fault):
    return 0.1 if fault == "stall" else 30


def test_command_downloads_and_rerun_uses_cache(kegg, cli, tmp_path):
    outcome = cli("kegg-to-graph", "--organism", "xyz", "--out", tmp_path / "first.zip")
    pathways = read_pathways(tmp_path / "first.zip")
    assert [pathway.pathway_id for pathway in pathways] == IDS
    assert pathways[0].symbols == {"11": "ALPHA1"}
    assert outcome.err.count("for academic use") == 1
    assert "xyz01100" in outcome.err
    assert kegg.requests == [
        PATHWAY_LIST_REQUEST,
        *(f"get/{pathway_id}/kgml" for pathway_id in IDS),
        GENE_LIST_REQUEST,
    ]
    kegg.requests.clear()
    cli("kegg-to-graph", "--organism", "XYZ", "--out", tmp_path / "second.zip")
    assert kegg.requests == []
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


def test_requests_are_rate_limited(kegg, sleep_durations):
    download_pathways("xyz")
    assert len(sleep_durations) == len(kegg.requests)
    assert min(sleep_durations) > 1 / 3


def test_retry_after_is_capped(kegg, sleep_durations):
    kegg.faults[PATHWAY_LIST_REQUEST] = [429]
    download_pathways("xyz")
    assert max(sleep_durations) == 60


def test_retry_backoff_is_exponential(kegg, sleep_durations):
    kegg.faults[PATHWAY_LIST_REQUEST] = [403] * (ATTEMPTS - 1)
    download_pathways("xyz")
    assert [delay for delay in sleep_durations if delay > 1] == [6, 12]


def test_proxy_environment_variables_are_honoured(kegg, monkeypatch):
    with KeggMock({f"{kegg.url}/{request}": body for request, body in kegg.replies.items()}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("http://", "me:p%40ss@"))
        download_pathways("abc")
        assert kegg.requests and not proxy.requests
        kegg.requests.clear()
        monkeypatch.setenv("no_proxy", "")
        assert len(download_pathways("xyz")) == 3
        assert proxy.requests and not kegg.requests
        assert base64.b64decode(proxy.headers["Proxy-Authorization"].split()[1]) == b"me:p@ss"


def test_redirect_is_followed(kegg):
    kegg.replies["moved"] = kegg.replies[PATHWAY_LIST_REQUEST]
    kegg.faults[PATHWAY_LIST_REQUEST] = [302]
    assert len(download_pathways("xyz")) == 3
    assert kegg.requests[:2] == [PATHWAY_LIST_REQUEST, "moved"]


@pytest.mark.parametrize(
    ("request_path", "cause"),
    [
        ("list/pathway/abc", GraphCause.PATHWAY_LIST_UNAVAILABLE),
        ("get/abc00001/kgml", GraphCause.INCOMPLETE_DOWNLOAD),
        ("conv/ncbi-geneid/abc", GraphCause.GENE_LIST_UNAVAILABLE),
    ],
)
def test_http_400_is_not_treated_as_not_found(kegg, tmp_path, request_path, cause):
    kegg.faults[request_path] = [400]
    with pytest.raises(InputError, match="HTTP 400") as caught:
        download_pathways("abc", skip_missing=True)
    assert caught.value.cause == cause
    assert_cache_matches_server(kegg, tmp_path)
    assert download_pathways("abc")[0].ncbi_ids == {"T_01": "901"}


def test_empty_cached_reply_is_downloaded_again(kegg, tmp_path):
    download_pathways("abc")
    next(tmp_path.glob("cache/kegg/*/conv_ncbi-geneid_abc")).write_bytes(b"")
    assert download_pathways("abc")[0].ncbi_ids == {"T_01": "901"}


def test_only_selected_pathways_are_downloaded(kegg):
    assert [pathway.pathway_id for pathway in download_pathways("xyz", ids=["xyz01100"])] == ["xyz01100"]
    assert kegg.requests == [PATHWAY_LIST_REQUEST, "get/xyz01100/kgml", GENE_LIST_REQUEST]
    with pytest.raises(InputError) as caught:
        download_pathways("xyz", ids=["xyz0002"])
    assert caught.value.cause == GraphCause.UNKNOWN_PATHWAY
    assert caught.value.details["suggestions"]["xyz0002"][0] == "xyz00002"


def test_locus_tags_get_symbols_and_ncbi_ids(kegg):
    (pathway,) = download_pathways("abc")
    assert (pathway.symbols, pathway.ncbi_ids) == ({"T_01": "thrA"}, {"T_01": "901"})


def test_organism_may_have_no_ncbi_ids(kegg, caplog):
    del kegg.replies["conv/ncbi-geneid/abc"]
    assert download_pathways("abc")[0].ncbi_ids == {}
    assert "no NCBI Gene IDs" in caplog.text
    kegg.requests.clear()
    assert download_pathways("abc")[0].symbols == {"T_01": "thrA"}
    assert kegg.requests == []


def test_legacy_list_format_is_parsed(kegg):
    kegg.replies[PATHWAY_LIST_REQUEST] = (
        b"path:xyz00001\tA - b - Some species (x)\npath:xyz00003\tC - Some species (x)"
    )
    assert [pathway.pathway_id for pathway in download_pathways("xyz")] == ["xyz00001", "xyz00003"]


def test_gene_names_file_replaces_gene_list(kegg, save_file):
    assert download_pathways("xyz", gene_names=save_file("xyz:30\tGAMMA; x\n"))[0].symbols == {"30": "GAMMA"}
    assert GENE_LIST_REQUEST not in kegg.requests


@pytest.mark.parametrize("request_path", [PATHWAY_LIST_REQUEST, SECOND_KGML_REQUEST, GENE_LIST_REQUEST])
@pytest.mark.parametrize("fault", FAULTS)
def test_transient_fault_is_retried(kegg, tmp_path, sleep_durations, request_path, fault):
    kegg.faults[request_path] = [fault]
    pathways = download_pathways("xyz", timeout=get_timeout(fault))
    assert [(pathway.pathway_id, len(pathway.genes), len(pathway.symbols)) for pathway in pathways] == [
        (pathway_id, 6, 1) for pathway_id in IDS
    ]
    assert kegg.requests.count(request_path) >= 2
    assert len(sleep_durations) == len(kegg.requests)
    assert_cache_matches_server(kegg, tmp_path)


@pytest.mark.parametrize("fault", [*FAULTS, build_kgml(SIGNALLING, "xyz00009")])
def test_persistent_fault_reports_missing_ids_and_rerun_resumes(kegg, cli, tmp_path, fault):
    kegg.faults[SECOND_KGML_REQUEST] = [fault] * ATTEMPTS
    command = ["kegg-to-graph", "--organism", "xyz", "--out", tmp_path / "graphs.zip"]
    message = cli(*command, "--kegg-timeout", get_timeout(fault), code=1).err.splitlines()[-1]
    assert "'xyz00002', 'xyz00003'" in message
    assert kegg.requests.count(SECOND_KGML_REQUEST) == ATTEMPTS
    assert not (tmp_path / "graphs.zip").exists()
    assert_cache_matches_server(kegg, tmp_path)
    kegg.requests.clear()
    cli(*command)
    assert kegg.requests == [SECOND_KGML_REQUEST, "get/xyz00003/kgml", GENE_LIST_REQUEST]


def test_listed_pathway_that_is_not_found_stops_the_run_unless_skipped(kegg, caplog):
    del kegg.replies[SECOND_KGML_REQUEST]
    with pytest.raises(InputError, match="--kegg-skip-missing") as caught:
        download_pathways("xyz")
    assert caught.value.cause == GraphCause.KGML_NOT_FOUND
    assert caught.value.details == {"pathway_ids": ["xyz00002"]}
    assert kegg.requests.count(SECOND_KGML_REQUEST) == 1
    assert [pathway.pathway_id for pathway in download_pathways("xyz", skip_missing=True)] == IDS[::2]
    assert "lists but lacks" in caplog.text


@pytest.mark.parametrize(
    ("request_path", "cause"),
    [
        (PATHWAY_LIST_REQUEST, GraphCause.PATHWAY_LIST_UNAVAILABLE),
        (GENE_LIST_REQUEST, GraphCause.GENE_LIST_UNAVAILABLE),
    ],
)
def test_persistent_http_403_on_list_is_an_error(kegg, request_path, cause):
    kegg.faults[request_path] = [403] * ATTEMPTS
    with pytest.raises(InputError, match="HTTP 403") as caught:
        download_pathways("xyz")
    assert caught.value.cause == cause


def test_unknown_organism_is_rejected(kegg):
    with pytest.raises(InputError) as caught:
        download_pathways("qqq")
    assert (caught.value.cause, caught.value.details) == (GraphCause.UNKNOWN_ORGANISM, {"organism": "qqq"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"organism": "../x"}, GraphCause.INVALID_ORGANISM_CODE),
        ({"organism": "map"}, GraphCause.INVALID_ORGANISM_CODE),
        ({"url": "kegg"}, GraphCause.INVALID_URL),
        ({"timeout": 0}, GraphCause.INVALID_TIMEOUT),
    ],
)
def test_invalid_options_make_no_request(kegg, options, cause):
    with pytest.raises(UsageError) as caught:
        download_pathways(**{"organism": "xyz", **options})
    assert caught.value.cause == cause
    assert kegg.requests == []


def test_oversized_reply_is_rejected(kegg, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_REPLY_BYTES", 10)
    with pytest.raises(InputError, match="the limit"):
        download_pathways("xyz")


def test_corrupt_cache_file_is_downloaded_again(kegg, tmp_path):
    first = download_pathways("xyz")
    next(tmp_path.glob("cache/kegg/*/get_xyz00002_kgml")).write_bytes(b"<pathway")
    next(tmp_path.glob("cache/kegg/*/list_xyz")).write_bytes(b"")
    kegg.requests.clear()
    assert list(map(to_comparable, download_pathways("xyz"))) == list(map(to_comparable, first))
    assert kegg.requests == [SECOND_KGML_REQUEST, GENE_LIST_REQUEST]


def test_refresh_renews_the_cache(kegg):
    download_pathways("xyz")
    kegg.replies[SECOND_KGML_REQUEST] = build_kgml(build_entry(1, "11"), "xyz00002")
    assert len(download_pathways("xyz")[1].genes) == 6
    assert download_pathways("xyz", refresh=True)[1].genes == ("11",)


def test_parallel_jobs_download_each_file_once(kegg, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        results = [
            list(map(to_comparable, pathways)) for pathways in pool.map(download_pathways, ["xyz"] * 3)
        ]
    assert results[0] == results[1] == results[2]
    assert len(kegg.requests) == len(set(kegg.requests)) == 5
    assert_cache_matches_server(kegg, tmp_path)
