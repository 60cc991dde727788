"""Schemas of SourceSet's result tables."""

from pathsource.core.results import (
    COUNT,
    FLAG,
    GENE,
    GENES,
    PATHWAY,
    REAL,
    TEXT,
    build_pathway_schema,
    build_schema,
)

TABLES = {
    "pathways": build_pathway_schema(
        n_components=COUNT,
        max_clique=COUNT,
        n_primary=COUNT,
        n_secondary=COUNT,
        permutations=COUNT,
        threshold=REAL,
        p_component=REAL,
    ),
    # `p_value` is not rescaled by `threshold`. `p_core` is null outside the primary set. If the core tests
    # were skipped, `p_core` and `is_core` are null for the primary genes.
    "genes": build_schema(*PATHWAY, *GENE, role=TEXT, is_core=FLAG, p_core=REAL, p_value=REAL),
    "components": build_schema(
        *PATHWAY, clique=GENES, separator=GENES, llr=REAL, df=COUNT, p_value=REAL, p_adjusted=REAL
    ),
}
