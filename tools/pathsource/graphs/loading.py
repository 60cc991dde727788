"""Loading of pathways from the source that the options select."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import log
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause
from pathsource.graphs.databases.gene_resolver import GeneResolver
from pathsource.graphs.file_sources import read_pathways
from pathsource.graphs.formats.networkx_graphs import from_networkx, to_networkx
from pathsource.graphs.kgml_conversion import convert_kgml
from pathsource.graphs.options import SourceOptions
from pathsource.graphs.selection import select_pathways, sort_unique_pathways
from pathsource.identifiers.species import HUMAN
from pathsource.io.causes import IoCause

if TYPE_CHECKING:
    import networkx as nx


def load_pathways(options: SourceOptions, workers: int = 1, must_resolve_ids: bool = False) -> list[Pathway]:
    """Load the pathways, sorted by ID. `options.pathway` filters every source except `options.graphs`.

    With `must_resolve_ids`, the gene IDs of `options.graphs` are also resolved for `options.species`. An
    analysis omits this step, because its expression matrix supplies the gene names. Human graphs are
    always translated to the species of the study.
    """
    is_set = {
        "--database": bool(options.database),
        "--graphs": options.graphs is not None,
        "--kgml": bool(options.kgml),
        # With --graphs, --organism is the matrix option of that name and selects no pathways.
        "--organism": bool(options.organism) and options.graphs is None,
    }
    source_flags = [flag for flag in is_set if is_set[flag]]
    if len(source_flags) > 1:
        raise UsageError(
            f"{' and '.join(source_flags)} each name the pathways. Give only one.",
            GraphCause.CONFLICTING_SOURCES,
            flags=source_flags,
        )
    if not source_flags:
        raise UsageError(
            "name the pathways with --database, --graphs, --kgml or --organism.", GraphCause.NO_SOURCE
        )
    if options.kgml:
        return convert_kgml(
            options.kgml,
            gene_names=options.gene_names,
            global_maps=options.global_maps,
            ids=options.pathway,
            workers=workers,
        )
    if options.organism and is_set["--organism"]:
        return _download_from_kegg(options.organism, options)
    resolver = GeneResolver(options)
    if options.database:
        return _load_databases(resolver, workers)
    pathways = _load_graphs(options.graphs, workers)
    try:
        must_translate = resolver.needs_translation(pathways)
    except InputError as error:
        if error.cause != IoCause.DOWNLOAD_FAILED:
            raise
        log.warning("the graphs' genes are taken to be of the study's species, as %s", error)
        must_translate = False
    if not (must_translate or options.gene_names or (must_resolve_ids and options.species)):
        return pathways
    with NoteCollector() as notes:
        return resolver.convert_graphs(pathways, must_translate, notes)


def convert_to_networkx(pathways: Iterable[Pathway]) -> dict[str, nx.Graph[Any]]:
    return {pathway.pathway_id: to_networkx(pathway) for pathway in pathways}


def _load_databases(resolver: GeneResolver, workers: int) -> list[Pathway]:
    """Download the databases. All but KEGG are translated from human, if there are orthologs."""
    from pathsource.graphs.databases.open_databases import fetch_database

    options = resolver.options
    species = resolver.species
    if not (options.species and species):
        raise UsageError(
            "--database needs a species, such as `--species human`.", GraphCause.SPECIES_REQUIRED
        )
    databases = sorted(set(options.database))
    if databases == ["kegg"]:
        return _download_from_kegg(species.kegg_code, options)
    for database in databases:
        if database not in ("wikipathways", "kegg") and species != HUMAN and not resolver.can_translate:
            raise UsageError(
                f"`--database {database}` has only human genes. Give --orthologs a table that translates "
                f"them to {species.name}, or use `--database wikipathways`.",
                GraphCause.UNSUPPORTED_SPECIES,
                database=database,
                species=species.name,
            )
    labelled = []
    for database in databases:
        if database == "kegg":
            pathways = _download_from_kegg(species.kegg_code, replace(options, pathway=()))
        else:
            source_species = HUMAN if resolver.can_translate else species
            source = fetch_database(database, source_species, options.refresh, workers)
            pathways = resolver.load_graphs(source, resolver.can_translate)
        labelled += [(database, pathway) for pathway in pathways]
    return select_pathways(sort_unique_pathways(labelled), options.pathway)


def _download_from_kegg(organism: str, options: SourceOptions) -> list[Pathway]:
    from pathsource.graphs.databases.kegg import download_pathways

    return download_pathways(
        organism,
        gene_names=options.gene_names,
        global_maps=options.global_maps,
        ids=options.pathway,
        url=options.kegg_url,
        refresh=options.kegg_refresh or options.refresh,
        timeout=options.kegg_timeout,
        skip_missing=options.kegg_skip_missing,
    )


def _load_graphs(graphs: Any, workers: int) -> list[Pathway]:
    """Load `graphs`: a path, a networkx graph, a list of graphs, or a mapping of pathway ID to graph."""
    if isinstance(graphs, Path):
        return read_pathways(graphs, workers)
    if isinstance(graphs, Mapping):
        return sort_unique_pathways(
            (f"graph {name}", from_networkx(graph, str(name))) for name, graph in graphs.items()
        )
    graph_list = [graphs] if hasattr(graphs, "edges") else graphs
    return sort_unique_pathways(
        (f"graph {number}", from_networkx(graph)) for number, graph in enumerate(graph_list, 1)
    )
