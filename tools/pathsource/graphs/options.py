"""The options that select the source of pathways."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathsource.core.declaration import Options, declare_option
from pathsource.identifiers.species import SpeciesOptions


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    pathway: tuple[str, ...] = declare_option("words", "only these pathways", metavar="ID")


@dataclass(frozen=True, kw_only=True)
class GraphOptions(Options):
    """The `graphs` option, whose value is a path or networkx graphs."""

    graphs: Any = declare_option(
        "path",
        "pathway graphs: a file, directory or zip of GraphML, SIF, edge tables, GMT or GPML",
        metavar="PATH",
    )


@dataclass(frozen=True, kw_only=True)
class KeggOptions(Options):
    kgml: tuple[Path, ...] = declare_option("paths", "KGML files, directories or zips", metavar="PATH")
    organism: str | None = declare_option(
        "text",
        "download this organism's pathways from KEGG, such as hsa or mmu (for academic use only)",
        metavar="CODE",
    )
    gene_names: Path | None = declare_option(
        "path",
        "names for the pathways' genes: NCBI's gene_info, HGNC's set, or for KEGG its list/ORG reply",
        metavar="FILE",
    )
    global_maps: bool = declare_option("flag", "keep KEGG's global and overview maps (011xx and 012xx)")
    kegg_url: str | None = declare_option(
        "text",
        "the address of KEGG's REST API",
        metavar="URL",
        shown_default="$PATHSOURCE_KEGG_URL, else https://rest.kegg.jp",
    )
    kegg_refresh: bool = declare_option("flag", "download again what the cache holds from earlier runs")
    kegg_timeout: float = declare_option(
        "number",
        "how long KEGG may stay silent before a request is tried again",
        30,
        metavar="SECONDS",
        minimum=0,
    )
    kegg_skip_missing: bool = declare_option("flag", "go on without pathways that KEGG lists but lacks")


@dataclass(frozen=True, kw_only=True)
class OrthologOptions(SpeciesOptions):
    orthologs: Any = declare_option(
        "path",
        "translates human pathways and networks to the study's genes: HCOP's table, or two columns",
        metavar="FILE|none",
        shown_default="HCOP, for vertebrates",
    )


@dataclass(frozen=True, kw_only=True)
class DatabaseOptions(OrthologOptions):
    database: tuple[str, ...] = declare_option(
        "words",
        "download the pathways of --species from these databases; all but kegg allow commercial use",
        choices=("wikipathways", "reactome", "signor", "hallmark", "kegg"),
    )


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(Options):
    """The two networks. Each is a path, a DataFrame or `none`."""

    regulons: Any = declare_option(
        "path",
        "an edge table of transcription factors and their targets",
        metavar="FILE|none",
        shown_default="CollecTRI, if the species is known",
    )
    signalling: Any = declare_option(
        "path",
        "an edge table of signed interactions between proteins",
        metavar="FILE|none",
        shown_default="SIGNOR, if the species is known",
    )


@dataclass(frozen=True, kw_only=True)
class SourceOptions(SelectionOptions, KeggOptions, GraphOptions, DatabaseOptions):
    """The options of all pathway sources. Each command exposes a subset."""


def is_disabled(value: Any) -> bool:
    """Return whether `value`, of an option that takes `FILE|none`, is `none`."""
    return isinstance(value, Path) and str(value).lower() == "none"
