"""Reading of `--graphs`: a file, directory or zip of graphs, whose formats are detected from content."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.batches import read_in_batches
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.citations import REACTOME
from pathsource.graphs.formats.attributed_graph import from_networks
from pathsource.graphs.formats.gpml import from_gpml
from pathsource.graphs.formats.graphml import parse_graphml, parse_line_oriented_graphml
from pathsource.graphs.selection import sort_unique_pathways
from pathsource.io.archives import Member, iter_members, iter_zip_members
from pathsource.io.derived_cache import load_or_compute_from_paths
from pathsource.io.manifest import MANIFEST, read_manifest_checksums
from pathsource.io.output import restore_interrupted_output
from pathsource.io.xml import get_local_name, is_xml, parse_xml

_IGNORED_FILE_NAME = re.compile(
    r"(readme|licen[cs]e)(\.txt)?|thumbs\.db|desktop\.ini|makefile|.*\.(md|pdf|png|jpe?g|svg|log|cff|ttl|java)|.*~",
    re.I,
)


def read_pathways(path: Path, workers: int = 1) -> list[Pathway]:
    """Read the pathways in a file, directory or zip, sorted by ID."""
    pathways = load_or_compute_from_paths(
        [path], ["graph files"], lambda notes: read_members(iter_pathway_files(path, notes), notes, workers)
    )
    if not any(pathway.genes for pathway in pathways):
        raise InputError(
            f"{path} has no pathway with a gene. Check the file, and export it again.",
            GraphCause.NO_GENES,
            label=str(path),
        )
    if release := re.fullmatch(r"wikipathways-(\d{8})-gpml-\w+\.zip", path.name):
        return set_source_version(pathways, release[1], hashlib.sha256(path.read_bytes()).hexdigest())
    return pathways


def read_members(files: Iterable[Member], notes: NoteCollector, workers: int = 1) -> list[Pathway]:
    """Read the pathways in `files`, sorted by ID.

    Reactome's archive holds a renamed pathway under both titles; only the latest release is kept.
    """

    def read_labelled(member: Member, file_notes: NoteCollector) -> tuple[str, list[Pathway]]:
        return member.label, read_member(member, file_notes)

    labelled = []
    reactome = {}
    for label, pathways in read_in_batches(files, read_labelled, notes, workers):
        for pathway in pathways:
            if pathway.has_mixed_ids and pathway.sources[0].name == REACTOME.name:
                release = pathway.sources[0].release.zfill(4)
                reactome[pathway.pathway_id, release, pathway.title] = label, pathway
            else:
                labelled.append((label, pathway))
    newest = {key[0]: reactome[key] for key in sorted(reactome)}
    notes.count_event("older copies of pathways were left out", REACTOME.name, len(reactome) - len(newest))
    return sort_unique_pathways([*labelled, *newest.values()])


def set_source_version(pathways: Iterable[Pathway], release: str, checksum: str) -> list[Pathway]:
    """Return `pathways` with `checksum` set on their citations, and `release` on those that have none."""
    return [
        replace(
            pathway,
            sources=tuple(
                source._replace(release=source.release or release, checksum=checksum)
                for source in pathway.sources
            ),
        )
        for pathway in pathways
    ]


def iter_pathway_files(path: Path, notes: NoteCollector) -> Iterator[Member]:
    """Yield the files under `path`, except manifests, documentation and images. Require at least one."""
    if path.is_dir():
        restore_interrupted_output(path)
        if missing := [name for name in read_manifest_checksums(path) or () if not (path / name).is_file()]:
            raise InputError(
                f"{path} is incomplete. Write the directory again, or delete {MANIFEST} to use the "
                f"remaining graphs. It lacks {format_name_list(missing)}.",
                GraphCause.INCOMPLETE_DIRECTORY,
                missing=missing,
            )
    has_pathway_file = False
    for member in _iter_unpacked_members(path):
        name = member.name.rpartition("/")[2]
        if member.data.startswith(b"PK") and name.lower().endswith(".zip"):
            raise InputError(
                f"{member.label} is a zip inside a zip. Give it by itself, or unpack it.",
                GraphCause.NESTED_ZIP,
                label=member.label,
            )
        if _IGNORED_FILE_NAME.fullmatch(name):
            notes.count_event("files that hold no pathway were passed over", member.name)
        elif name != MANIFEST:
            if not member.data or member.data.isspace():
                raise InputError(
                    f"{member.label} is empty. Make or download it again.",
                    GraphCause.EMPTY_FILE,
                    label=member.label,
                )
            has_pathway_file = True
            yield member
    if not has_pathway_file:
        raise InputError(
            f"{path} holds no pathway file. Check its name, or run the tool that writes it again.",
            GraphCause.NO_PATHWAY_FILE,
            label=str(path),
        )


def _iter_unpacked_members(path: Path) -> Iterator[Member]:
    """Yield the files under `path`, replacing each zip in a directory by its members."""
    is_directory = path.is_dir()
    for member in iter_members(path):
        if is_directory and member.data.startswith(b"PK\3\4"):
            yield from iter_zip_members(member)
        else:
            yield member


def read_member(member: Member, notes: NoteCollector) -> list[Pathway]:
    """Detect the format of `member` and parse its pathways."""
    label = member.label
    stem = PurePosixPath(member.name).stem
    if network := parse_line_oriented_graphml(member.data, label):
        return from_networks([network], stem, label, notes)
    if not is_xml(member.data):
        from pathsource.graphs.formats.graph_tables import read_table_pathways  # slow to import

        return read_table_pathways(member, notes)
    root = parse_xml(member.data, label)
    root_tag = get_local_name(root)
    if root_tag == "graphml":
        return from_networks(parse_graphml(root, label), stem, label, notes)
    if root_tag == "Pathway":
        return [from_gpml(root, stem, label, notes)]
    if root_tag == "pathway":
        raise InputError(
            f"{label} is KGML: give it to --kgml, or convert it first with kegg-to-graph.",
            GraphCause.KGML_AS_GRAPH,
            label=label,
        )
    raise InputError(
        f"{label} is XML of an unknown kind, <{root_tag}>. Export it as GraphML, SIF or GPML.",
        GraphCause.UNKNOWN_XML,
        label=label,
        root_tag=root_tag,
    )
