"""Download of an organism's pathways and gene names from KEGG's REST API."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_name_list, log
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.core.progress import track_progress
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import KEGG
from pathsource.graphs.databases.gene_names import GeneNames, annotate_pathways, read_gene_names
from pathsource.graphs.formats.kgml import KgmlDocument, from_kgml, parse_kgml
from pathsource.graphs.kgml_conversion import drop_empty_pathways, is_pathway_selected
from pathsource.graphs.selection import check_known_ids
from pathsource.io.downloads import DownloadError, EmptyReplyError, NotFoundError, Server

TERMS = (
    "KEGG's API is for academic use by academic users. Other use needs a licence, and graphs made from KEGG "
    "may not be passed on: see https://www.kegg.jp/kegg/legal.html."
)
INTERVAL = 0.35  # seconds before each request; KEGG blocks clients that exceed 3 requests per second
_RESUME_HINT = "Run the command again later: it resumes from the cache."


def download_pathways(
    organism: str,
    *,
    gene_names: Path | None = None,
    global_maps: bool = False,
    ids: Sequence[str] = (),
    url: str | None = None,
    refresh: bool = False,
    timeout: float = 30.0,
    skip_missing: bool = False,
) -> list[Pathway]:
    """Download the pathways of `organism`, such as `hsa`, with gene symbols and NCBI IDs, sorted by ID.

    Cached replies are reused unless `refresh` is true. A `gene_names` file replaces KEGG's gene lists. Global
    and overview maps are excluded unless `global_maps` is true or `ids` lists them.
    """
    organism = organism.strip().lower()
    if not re.fullmatch("[a-z]{3,5}", organism) or organism == "map":
        raise UsageError(
            f"--organism takes KEGG's code, such as hsa, mmu or ath, not {organism!r}.",
            GraphCause.INVALID_ORGANISM_CODE,
            organism=organism,
        )
    url = (url or os.environ.get("PATHSOURCE_KEGG_URL") or "https://rest.kegg.jp").rstrip("/")
    if not re.fullmatch(r"https?://[!-~]+", url):
        raise UsageError(
            f"--kegg-url and PATHSOURCE_KEGG_URL take an http or https address, not {url!r}.",
            GraphCause.INVALID_URL,
            url=url,
        )
    if not 0 < timeout <= 3600:
        raise UsageError(
            f"--kegg-timeout must lie between 0 and 3600 seconds, not {timeout}.",
            GraphCause.INVALID_TIMEOUT,
            timeout=timeout,
        )
    client = Server("kegg", url, timeout, refresh, INTERVAL, backoff=3)
    names = read_gene_names(gene_names) if gene_names else None
    log.info(TERMS)
    location = f"KEGG's pathways of {organism}"
    listed_ids = _fetch_pathway_ids(client, organism)
    check_known_ids(ids, listed_ids, location)
    with NoteCollector() as notes:
        selected_ids = [
            pathway_id
            for pathway_id in listed_ids
            if is_pathway_selected(pathway_id, ids, global_maps, notes)
        ]
        files = _fetch_kgml_documents(client, selected_ids, skip_missing, notes)
        pathways = drop_empty_pathways(
            ((kgml.label, from_kgml(kgml, notes)) for kgml in files), location, notes
        )
    fetch_date = date.fromtimestamp(client.get_cache_file(f"list/pathway/{organism}").stat().st_mtime)
    log.info(
        "KEGG's files, from %s, are kept in %s; --kegg-refresh renews them.",
        fetch_date,
        client.cache_directory,
    )
    sources = (KEGG._replace(release=f"fetched on {fetch_date}"),)
    pathways = [replace(pathway, sources=sources) for pathway in pathways]
    return annotate_pathways(pathways, names or _fetch_gene_names(client, organism, pathways), notes)


def _fetch_pathway_ids(client: Server, organism: str) -> list[str]:
    try:
        rows = client.fetch_reply(
            f"list/pathway/{organism}", partial(_parse_list_reply, rf"(path:)?{organism}\d{{5}}")
        )
    except NotFoundError as error:
        raise InputError(
            f"KEGG has no organism {organism!r} ({error}). Use a code such as hsa or mmu.",
            GraphCause.UNKNOWN_ORGANISM,
            organism=organism,
        ) from error
    except DownloadError as error:
        raise InputError(
            "KEGG's list of pathways is missing. Check the organism's code and the network, or "
            f"give KGML files to --kgml ({error}).",
            GraphCause.PATHWAY_LIST_UNAVAILABLE,
            organism=organism,
        ) from error
    return sorted({row[0].removeprefix("path:") for row in rows})


def _fetch_kgml_documents(
    client: Server, selected_ids: list[str], skip_missing: bool, notes: NoteCollector
) -> Iterator[KgmlDocument]:
    """Yield the KGML of each of `selected_ids`. Report HTTP 404 at the end, and other failures at once."""
    absent_ids: list[str] = []
    for index, pathway_id in enumerate(track_progress(selected_ids, len(selected_ids), "pathways")):
        try:
            yield client.fetch_reply(f"get/{pathway_id}/kgml", partial(_parse_kgml_reply, pathway_id))
        except DownloadError as error:
            is_empty = isinstance(error, EmptyReplyError)
            if not (isinstance(error, NotFoundError) or (is_empty and skip_missing)):
                uncached_ids = [
                    next_id
                    for next_id in selected_ids[index + 1 :]
                    if not client.get_cache_file(f"get/{next_id}/kgml").exists()
                ]
                skip_hint = " If that reply stays empty, add --kegg-skip-missing." if is_empty else ""
                missing_ids = [*absent_ids, pathway_id, *uncached_ids]
                raise InputError(
                    f"the KEGG download is incomplete. {_RESUME_HINT}{skip_hint} "
                    f"It lacks {format_name_list(missing_ids, 10)} ({error}).",
                    GraphCause.INCOMPLETE_DOWNLOAD,
                    pathway_ids=missing_ids,
                ) from error
            absent_ids.append(pathway_id)
            notes.count_warning("pathways that KEGG lists but lacks were left out", pathway_id)
    if absent_ids and not (skip_missing and len(absent_ids) < len(selected_ids)):
        raise InputError(
            f"KEGG has no KGML for some listed pathways (HTTP 404). {_RESUME_HINT} "
            f"Or add --kegg-skip-missing. The download lacks {format_name_list(absent_ids, 10)}.",
            GraphCause.KGML_NOT_FOUND,
            pathway_ids=absent_ids,
        )


def _fetch_gene_names(client: Server, organism: str, pathways: list[Pathway]) -> GeneNames:
    names = GeneNames()
    parse = partial(_parse_list_reply, rf"{organism}:\S+")
    try:
        names.add(client.fetch_reply(f"list/{organism}", parse))
        if not all(gene.isdecimal() for pathway in pathways for gene in pathway.genes):
            names.add(client.fetch_optional_reply(f"conv/ncbi-geneid/{organism}", parse) or ())
            if not names.ncbi_ids:
                log.info("KEGG has no NCBI Gene IDs for %s.", organism)
    except DownloadError as error:
        raise InputError(
            f"the download lacks the genes' names. {_RESUME_HINT} Or give a file to --gene-names ({error}).",
            GraphCause.GENE_LIST_UNAVAILABLE,
            organism=organism,
        ) from error
    return names


def _parse_kgml_reply(pathway_id: str, data: bytes, label: str) -> KgmlDocument:
    kgml = parse_kgml(data, label)
    if kgml.pathway_id != pathway_id:
        raise InputError(
            f"{label} holds another pathway, {kgml.pathway_id}", GraphCause.INVALID_REPLY, label=label
        )
    return kgml._replace(label=f"KEGG's {pathway_id}")


def _parse_list_reply(id_pattern: str, data: bytes, label: str) -> list[list[str]]:
    """Parse a tab-separated list whose first column matches `id_pattern`.

    A complete reply ends in a newline, or in the organism name that ends all of its rows.
    """
    rows = [line.split("\t") for line in re.findall("[^\r\n]+", data.decode(errors="replace"))]
    if not data.endswith(b"\n"):
        endings = {row[-1].rpartition(" - ")[2] for row in rows}
        if len(endings) > 1 or not data.endswith(b")"):
            raise InputError(
                f"{label} is truncated, or is not a KEGG list", GraphCause.INVALID_REPLY, label=label
            )
    if not all(len(row) > 1 and re.fullmatch(id_pattern, row[0]) for row in rows):
        raise InputError(f"{label} is not the requested list", GraphCause.INVALID_REPLY, label=label)
    return rows
