"""The citation of the database of gene names."""

from pathsource.core.pathway import Citation

NCBI_GENE = Citation(
    "NCBI Gene",
    licence="public domain",
    citation="Brown GR et al. (2015) Nucleic Acids Res 43:D36. doi:10.1093/nar/gku1055",
    role="gene_names",
)
