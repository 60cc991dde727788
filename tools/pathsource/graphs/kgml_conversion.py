"""Conversion of a collection of KGML files to pathways."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.batches import read_in_batches
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.databases.gene_names import annotate_pathways, read_gene_names, share_labels
from pathsource.graphs.file_sources import iter_pathway_files
from pathsource.graphs.formats.kgml import from_kgml, parse_kgml
from pathsource.graphs.selection import check_known_ids, sort_unique_pathways
from pathsource.io.archives import Member
from pathsource.io.derived_cache import load_or_compute_from_paths


def convert_kgml(
    paths: Sequence[Path],
    *,
    gene_names: Path | None = None,
    global_maps: bool = False,
    ids: Sequence[str] = (),
    workers: int = 1,
) -> list[Pathway]:
    """Convert the KGML files, directories and zips in `paths` to pathways, sorted by ID.

    `gene_names` is KEGG's gene list or NCBI's gene_info. Global and overview maps are excluded unless
    `global_maps` is true or `ids` lists them.
    """
    location = str(paths[0]) if len(paths) == 1 else format_name_list(map(str, paths), 3)

    def convert_member(member: Member, notes: NoteCollector) -> tuple[str, str, Pathway | None]:
        kgml = parse_kgml(member.data, member.label)
        is_selected = is_pathway_selected(kgml.pathway_id, ids, global_maps, notes)
        return kgml.pathway_id, kgml.label, from_kgml(kgml, notes) if is_selected else None

    def convert_files(notes: NoteCollector) -> list[Pathway]:
        names = read_gene_names(gene_names) if gene_names else None
        files = (member for path in paths for member in iter_pathway_files(path, notes))
        converted = list(read_in_batches(files, convert_member, notes, workers))
        check_known_ids(ids, [pathway_id for pathway_id, _, _ in converted], location)
        pathways = drop_empty_pathways(
            ((label, pathway) for _, label, pathway in converted if pathway), location, notes
        )
        return annotate_pathways(pathways, names, notes) if names else share_labels(pathways, notes)

    inputs = [*paths, gene_names] if gene_names else paths
    return load_or_compute_from_paths(inputs, ("kgml", gene_names, global_maps, tuple(ids)), convert_files)


def is_pathway_selected(pathway_id: str, ids: Sequence[str], global_maps: bool, notes: NoteCollector) -> bool:
    """Return whether `pathway_id` is in `ids` or, if `ids` is empty, passes the `global_maps` filter."""
    if ids:
        return pathway_id in ids
    if global_maps or not re.fullmatch(r"\D+01[12]\d\d", pathway_id):
        return True
    notes.count_event("global and overview maps were left out (--global-maps keeps them)", pathway_id)
    return False


def drop_empty_pathways(
    labelled: Iterable[tuple[str, Pathway]], location: str, notes: NoteCollector
) -> list[Pathway]:
    """Return the pathways that have genes, sorted by ID. Require at least one."""
    pathways = sort_unique_pathways(labelled)
    if not pathways:
        raise InputError(
            f"{location} has only global or overview maps. Add --global-maps to convert them.",
            GraphCause.ONLY_GLOBAL_MAPS,
            label=location,
        )
    empty_ids = [pathway.pathway_id for pathway in pathways if not pathway.genes]
    if len(empty_ids) == len(pathways):
        raise InputError(
            f"{location} has no genes, like KEGG's reference maps (map, ko, ec, rn). Use an organism's "
            f"maps, such as hsa00010. There are no genes in {format_name_list(empty_ids)}.",
            GraphCause.ONLY_REFERENCE_MAPS,
            pathway_ids=empty_ids,
        )
    for pathway in pathways:
        if not pathway.genes:
            notes.count_warning(
                "maps with no genes, such as reference maps, were left out", pathway.pathway_id
            )
        elif not len(pathway.arcs):
            notes.count_event("pathways with no edges were kept, as sets of genes", pathway.pathway_id)
    return [pathway for pathway in pathways if pathway.genes]
