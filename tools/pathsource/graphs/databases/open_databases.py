"""Download of pathways from WikiPathways, Reactome, SIGNOR and MSigDB."""

import re
from collections.abc import Callable
from dataclasses import replace

from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import HALLMARK
from pathsource.graphs.databases.gene_resolver import GraphSource
from pathsource.graphs.file_sources import read_members, set_source_version
from pathsource.graphs.formats.signor import from_signor_rows, is_signor_header, parse_signor_members
from pathsource.identifiers.species import Species
from pathsource.io.archives import Member, iter_zip_members
from pathsource.io.open_data import Download, fetch_file, fetch_optional_file

WIKIPATHWAYS_URL = "https://data.wikipathways.org"
REACTOME_URL = "https://github.com/wikipathways/reactome-gpml/archive/HEAD.zip"
SIGNOR_URL = "https://signor.uniroma2.it/getPathwayData.php?relations"
SIGNOR_MEMBER_URLS = [
    f"https://signor.uniroma2.it/getDataInternal.php?{kind}=all" for kind in ("complexes", "proteinFamilies")
]
HALLMARK_RELEASE = "2026.1.Hs"
HALLMARK_URL = (
    f"https://data.broadinstitute.org/gsea-msigdb/msigdb/release/{HALLMARK_RELEASE}/"
    f"h.all.v{HALLMARK_RELEASE}.symbols.gmt"
)

_MANUAL_DOWNLOAD_HINT = "give it to --graphs in place of --database"


def fetch_database(database: str, species: Species, refresh: bool, workers: int) -> GraphSource:
    """Download the pathways of `database`, with their original gene IDs. Only WikiPathways uses `species`."""
    source = _FETCHERS[database](species, refresh, workers)

    def read_pathways(notes: NoteCollector) -> list[Pathway]:
        pathways = source.read(notes)
        for pathway in pathways:
            notes.count_event("pathways with no genes were left out", pathway.pathway_id, not pathway.genes)
        return [pathway for pathway in pathways if pathway.genes]

    return GraphSource((database, *source.key), read_pathways)


def _fetch_wikipathways(species: Species, refresh: bool, workers: int) -> GraphSource:
    """Download the latest release. The index is cached per species, because old releases are removed."""
    pattern = f"wikipathways-([0-9]{{8}})-gpml-{species.latin}.zip"

    def parse_latest_release(data: bytes, label: str) -> str:
        if not (releases := re.findall(pattern, data.decode(errors="replace"))):
            raise InputError(
                f"{label} lists no zip of {species.latin}", GraphCause.INVALID_REPLY, label=label
            )
        return str(max(releases))

    remedy = f"give its zip of {species.latin} to --graphs"
    release = fetch_file(
        f"{WIKIPATHWAYS_URL}/current/gpml/",
        parse_latest_release,
        remedy,
        refresh,
        f"wikipathways-{species.name}",
    ).load()
    name = f"gpml/wikipathways-{release}-gpml-{species.latin}.zip"
    download = fetch_optional_file(
        f"{WIKIPATHWAYS_URL}/{release}/{name}", _extract_gpml_files, _MANUAL_DOWNLOAD_HINT, refresh
    )
    download = download or fetch_file(
        f"{WIKIPATHWAYS_URL}/current/{name}", _extract_gpml_files, _MANUAL_DOWNLOAD_HINT, refresh
    )
    return _make_gpml_source(download, release, workers)


def _fetch_reactome(species: Species, refresh: bool, workers: int) -> GraphSource:
    download = fetch_file(REACTOME_URL, _extract_gpml_files, _MANUAL_DOWNLOAD_HINT, refresh)
    return _make_gpml_source(download, "", workers)


def _make_gpml_source(download: Download[list[Member]], release: str, workers: int) -> GraphSource:
    return GraphSource(
        (release, download.checksum),
        lambda notes: set_source_version(
            read_members(download.load(), notes, workers), release, download.checksum
        ),
    )


def _fetch_signor(species: Species, refresh: bool, workers: int) -> GraphSource:
    download = fetch_file(SIGNOR_URL, _parse_signor_rows, _MANUAL_DOWNLOAD_HINT, refresh)
    remedy = f"give SIGNOR's relations to --graphs ({SIGNOR_URL})"
    member_lists = {
        url: fetch_optional_file(url, parse_signor_members, remedy, refresh) for url in SIGNOR_MEMBER_URLS
    }

    def read_pathways(notes: NoteCollector) -> list[Pathway]:
        members: dict[str, set[str]] = {}
        for url, member_list in member_lists.items():
            if member_list:
                members |= member_list.load()
            else:
                notes.count_warning("complexes or families have no members, as SIGNOR lacks their list", url)
        pathways = from_signor_rows(download.load(), members, "SIGNOR", download.label, notes)
        return set_source_version(pathways, f"fetched on {download.date}", download.checksum)

    checksums = [item and item.checksum for item in (download, *member_lists.values())]
    return GraphSource((download.date, *checksums), read_pathways)


def _fetch_hallmark(species: Species, refresh: bool, workers: int) -> GraphSource:
    download = fetch_file(HALLMARK_URL, _parse_hallmark_sets, _MANUAL_DOWNLOAD_HINT, refresh)
    citation = HALLMARK._replace(release=HALLMARK_RELEASE, checksum=download.checksum)
    return GraphSource(
        (citation,), lambda _: [replace(pathway, sources=(citation,)) for pathway in download.load()]
    )


def _parse_hallmark_sets(data: bytes, label: str) -> list[Pathway]:
    if not (data.startswith(b"HALLMARK_") and data.endswith(b"\n")):
        raise InputError(
            f"{label} is truncated, or is not the Hallmark GMT", GraphCause.INVALID_REPLY, label=label
        )
    return read_members([Member("hallmark.gmt", label, data)], NoteCollector())


def _extract_gpml_files(data: bytes, label: str) -> list[Member]:
    if gpml_files := list(iter_zip_members(Member("", label, data), lambda name: name.endswith(".gpml"))):
        return gpml_files
    raise InputError(f"{label} holds no GPML file", GraphCause.INVALID_REPLY, label=label)


def _parse_signor_rows(data: bytes, label: str) -> list[list[str]]:
    """Split SIGNOR's table into rows of cells, treating quotation marks as literal characters."""
    rows = [line.split("\t") for line in data.decode(errors="replace").rstrip("\r\n").split("\n")]
    if not (len(rows) > 1 and is_signor_header(rows[0]) and data.endswith(b"\n")):
        raise InputError(
            f"{label} is truncated, or is not SIGNOR's table", GraphCause.INVALID_REPLY, label=label
        )
    return rows


_FETCHERS: dict[str, Callable[[Species, bool, int], GraphSource]] = {
    "wikipathways": _fetch_wikipathways,
    "reactome": _fetch_reactome,
    "signor": _fetch_signor,
    "hallmark": _fetch_hallmark,
}
