"""The licence and the reference publication of each recognised database."""

from pathsource.core.pathway import Citation

_MIXED_LICENCE = "that of each contributing database"


def _build_citation(name: str, licence: str, paper: str, doi: str, role: str = "pathways") -> Citation:
    return Citation(name, licence=licence, citation=f"{paper}. doi:{doi}", role=role)


KEGG = _build_citation(
    "KEGG",
    "academic use only, unless licensed",
    "Kanehisa M, Goto S (2000) Nucleic Acids Res 28:27",
    "10.1093/nar/28.1.27",
)
WIKIPATHWAYS = _build_citation(
    "WikiPathways", "CC0 1.0", "Agrawal A et al. (2024) Nucleic Acids Res 52:D679", "10.1093/nar/gkad960"
)
REACTOME = _build_citation(
    "Reactome", "CC0 1.0", "Milacic M et al. (2024) Nucleic Acids Res 52:D672", "10.1093/nar/gkad1025"
)
SIGNOR = _build_citation(
    "SIGNOR", "CC BY 4.0", "Lo Surdo P et al. (2026) Nucleic Acids Res", "10.1093/nar/gkaf1237"
)
OMNIPATH = _build_citation(
    "OmniPath", _MIXED_LICENCE, "Türei D et al. (2021) Mol Syst Biol 17:e9923", "10.15252/msb.20209923"
)
PATHWAY_COMMONS = _build_citation(
    "Pathway Commons",
    _MIXED_LICENCE,
    "Rodchenkov I et al. (2020) Nucleic Acids Res 48:D489",
    "10.1093/nar/gkz946",
)
REACTOME_FI = _build_citation(
    "Reactome FI", _MIXED_LICENCE, "Wu G et al. (2010) Genome Biol 11:R53", "10.1186/gb-2010-11-5-r53"
)
STRING = _build_citation(
    "STRING", "CC BY 4.0", "Szklarczyk D et al. (2023) Nucleic Acids Res 51:D638", "10.1093/nar/gkac1000"
)
COLLECTRI = _build_citation(
    "CollecTRI",
    _MIXED_LICENCE,
    "Müller-Dott S et al. (2023) Nucleic Acids Res 51:10934",
    "10.1093/nar/gkad841",
)
TRRUST = _build_citation(
    "TRRUST", "CC BY-SA 4.0", "Han H et al. (2018) Nucleic Acids Res 46:D380", "10.1093/nar/gkx1013"
)
HALLMARK = _build_citation(
    "MSigDB Hallmark", "CC BY 4.0", "Liberzon A et al. (2015) Cell Syst 1:417", "10.1016/j.cels.2015.12.004"
)
HCOP = _build_citation(
    "HCOP",
    "HGNC's terms",
    "Yates B et al. (2021) Brief Bioinform 22:bbab155",
    "10.1093/bib/bbab155",
    "orthologs",
)
HGNC = _build_citation(
    "HGNC", "CC0 1.0", "Seal RL et al. (2023) Nucleic Acids Res 51:D1003", "10.1093/nar/gkac888", "gene_names"
)
