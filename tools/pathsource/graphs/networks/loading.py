"""Loading of the regulatory and signalling networks that the options select."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, log
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Citation, Networks, Pathway
from pathsource.graphs import citations
from pathsource.graphs.databases.gene_resolver import GeneResolver, GraphSource
from pathsource.graphs.file_sources import iter_pathway_files
from pathsource.graphs.networks.reading import NetworkKind, read_network
from pathsource.graphs.options import NetworkOptions, SourceOptions, is_disabled
from pathsource.identifiers.species import HUMAN
from pathsource.io.archives import Member
from pathsource.io.causes import IoCause
from pathsource.io.derived_cache import load_or_compute
from pathsource.io.tables.reader import read_table_source


class DefaultNetwork(NamedTuple):
    """A human network that is fetched unless the user gives another."""

    url: str
    citation: Citation


DEFAULT_NETWORKS: dict[NetworkKind, DefaultNetwork] = {
    "regulons": DefaultNetwork(
        "https://zenodo.org/records/8192729/files/CollecTRI_regulons.csv?download=1",
        citations.COLLECTRI._replace(release="Zenodo record 8192729", licence="CC BY 4.0", role="regulons"),
    ),
    "signalling": DefaultNetwork(
        "https://signor.uniroma2.it/releases/Oct2026_release.txt",
        citations.SIGNOR._replace(release="October 2026", role="signalling"),
    ),
}


def load_networks(options: NetworkOptions, sources: SourceOptions) -> Networks:
    """Load both networks, for `align_networks`. `sources` gives the species, gene names and orthologs.

    A default network that cannot be fetched is None, and has a caution.
    """
    resolver = GeneResolver(sources, is_for_networks=True)
    has_defaults = resolver.species == HUMAN or resolver.can_translate
    notes = NoteCollector()
    networks: dict[str, Pathway] = {}
    for kind, default in DEFAULT_NETWORKS.items():
        value = getattr(options, kind)
        if is_disabled(value) or (value is None and not (resolver.species and has_defaults)):
            continue
        if value is not None:
            networks[kind] = _load_own_network(_open_network(kind, value), resolver, notes)
            continue
        try:
            source = _fetch_default(kind, sources.refresh)
            (networks[kind],) = resolver.load_graphs(source, resolver.can_translate)
        except InputError as error:
            if error.cause != IoCause.DOWNLOAD_FAILED:
                raise
            notes.add_caution(
                f"{default.citation.name} is missing, as a download failed, so only the pathways' own arcs "
                f"serve as {'regulons' if kind == 'regulons' else 'the signalling network'}. Run again "
                f"later, or fetch the file by hand and {error.details['remedy']}. "
                f"Cause: {error.details['reason']}. Address: {error.details['url']}"
            )
    for name, network in networks.items():
        log.info("--%s: %s, %s.", name, network.sources[0].name, format_count(len(network.arcs), "arc"))
    return Networks(networks.get("regulons"), networks.get("signalling"), tuple(notes.cautions))


def is_default_network(network: Pathway) -> bool:
    citation = network.sources[0]._replace(checksum="")
    return any(citation == default.citation for default in DEFAULT_NETWORKS.values())


def _fetch_default(kind: NetworkKind, refresh: bool) -> GraphSource:
    from pathsource.io.open_data import fetch_file  # slow to import

    def parse_reply(data: bytes, label: str) -> Pathway:
        return read_network(kind, [Member(f"{kind}.txt", label, data)], NoteCollector())

    url, citation = DEFAULT_NETWORKS[kind]
    download = fetch_file(url, parse_reply, f"give it to --{kind}", refresh, fail_fast=True)
    citation = citation._replace(checksum=download.checksum)
    return GraphSource((citation,), lambda _: [replace(download.load(), sources=(citation,))])


def _open_network(kind: NetworkKind, value: Any) -> GraphSource:
    """Open the user's network: a file, directory, zip or DataFrame."""
    parts: list[Any]
    if isinstance(value, Path):
        with NoteCollector() as notes:
            parts = list(iter_pathway_files(value, notes))
        content = [value.read_bytes()] if value.is_file() else [part.data for part in parts]
        checksum = hashlib.sha256(b"".join(content)).hexdigest()
    else:
        parts = [read_table_source(value, f"--{kind}")]
        checksum = parts[0].checksum

    def read_parts(notes: NoteCollector) -> list[Pathway]:
        network = read_network(kind, parts, notes)
        citation = network.sources[0] if network.sources else Citation(f"Own {kind}")
        return [replace(network, sources=(citation._replace(release="", checksum=checksum, role=kind),))]

    return GraphSource((kind, checksum, *(part.label for part in parts)), read_parts)


def _load_own_network(source: GraphSource, resolver: GeneResolver, notes: NoteCollector) -> Pathway:
    """Load the user's network. If gene names cannot be fetched, it keeps its own IDs and symbols."""
    graphs = load_or_compute(("network", source.key), source.read)
    try:
        must_translate = resolver.needs_translation(graphs)
        return resolver.load_graphs(source._replace(read=lambda _: graphs), must_translate)[0]
    except InputError as error:
        if error.cause != IoCause.DOWNLOAD_FAILED:
            raise
        notes.add_caution(f"The genes of --{graphs[0].pathway_id} match only by their own names, as {error}")
        return graphs[0]
