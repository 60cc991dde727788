"""The species whose gene names and open pathways can be fetched."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pathsource.core.declaration import Options, declare_option
from pathsource.core.errors import UsageError
from pathsource.identifiers.causes import IdentifierCause


class Species(NamedTuple):
    """A supported species and its identifiers in the public databases."""

    name: str
    latin: str  # as NCBI and WikiPathways name their files
    kegg_code: str
    taxon: int
    ncbi_directory: str  # contains its gene_info
    ensembl_id_pattern: str
    hcop_name: str = ""  # set for the vertebrates that get human graphs by default

    @property
    def gene_info_url(self) -> str:
        return f"https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/{self.ncbi_directory}/{self.latin}.gene_info.gz"


_VERTEBRATES = "Non-mammalian_vertebrates"
SPECIES = (
    Species("human", "Homo_sapiens", "hsa", 9606, "Mammalia", r"ENS[GT]\d{11}"),
    Species("mouse", "Mus_musculus", "mmu", 10090, "Mammalia", r"ENSMUS[GT]\d{11}", "mouse"),
    Species("rat", "Rattus_norvegicus", "rno", 10116, "Mammalia", r"ENSRNO[GT]\d{11}", "rat"),
    Species("cow", "Bos_taurus", "bta", 9913, "Mammalia", r"ENSBTA[GT]\d{11}", "cattle"),
    Species("pig", "Sus_scrofa", "ssc", 9823, "Mammalia", r"ENSSSC[GT]\d{11}", "pig"),
    Species("chicken", "Gallus_gallus", "gga", 9031, _VERTEBRATES, r"ENSGAL[GT]\d{11}", "chicken"),
    Species("zebrafish", "Danio_rerio", "dre", 7955, _VERTEBRATES, r"ENSDAR[GT]\d{11}", "zebrafish"),
    Species("fly", "Drosophila_melanogaster", "dme", 7227, "Invertebrates", r"FB(gn|tr)\d{7}"),
    Species("worm", "Caenorhabditis_elegans", "cel", 6239, "Invertebrates", r"WBGene\d{8}"),
    Species("yeast", "Saccharomyces_cerevisiae", "sce", 4932, "Fungi", r"Y[A-P][LR]\d{3}[WC]"),
    Species("arabidopsis", "Arabidopsis_thaliana", "ath", 3702, "Plants", r"AT[1-5CM]G\d{5}"),
)
HUMAN = SPECIES[0]
BY_KEGG_CODE = {species.kegg_code: species for species in SPECIES}
_SPECIES_NAMES = ", ".join(species.name for species in SPECIES)


@dataclass(frozen=True, kw_only=True)
class SpeciesOptions(Options):
    """Options for downloading a species' gene names."""

    species: str | None = declare_option(
        "text",
        f"fetch this species' gene names from NCBI, to match IDs of any kind: {_SPECIES_NAMES}",
        metavar="NAME",
    )
    refresh: bool = declare_option(
        "flag", "download gene names, pathways and networks again, though the cache holds them"
    )


def find_species(text: str) -> Species:
    """Return the species whose common name, Latin name, KEGG code or taxon ID is `text`."""
    key = "_".join(text.lower().split())
    for species in SPECIES:
        if key in (species.name, species.latin.lower(), species.kegg_code, str(species.taxon)):
            return species
    raise UsageError(
        f"--species does not support {text!r}. Give its gene_info to --id-map, and its pathways to --graphs "
        f"or its KEGG code to --organism. Supported species: {_SPECIES_NAMES}.",
        IdentifierCause.UNKNOWN_SPECIES,
        species=text,
    )


def infer_species_from_id(gene_id: str) -> Species | None:
    """Return the species of the Ensembl gene or transcript ID `gene_id`, or None."""
    return next((species for species in SPECIES if re.match(species.ensembl_id_pattern, gene_id)), None)
