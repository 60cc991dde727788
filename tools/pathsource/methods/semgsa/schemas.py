"""Schemas of SEMgsa's result tables."""

from pathsource.core.results import COUNT, FLAG, GENE, PATHWAY, REAL, TEXT, build_pathway_schema, build_schema

TABLES = {
    "pathways": build_pathway_schema(
        n_degs=COUNT,
        direction=TEXT,
        graph_sign=COUNT,
        perturbation=TEXT,
        p_activation=REAL,
        p_inhibition=REAL,
        p_single_gene=REAL,
    ),
    "genes": build_schema(
        *PATHWAY,
        *GENE,
        n_parents=COUNT,
        log_fc=REAL,
        effect=REAL,
        t=REAL,
        p_value=REAL,
        p_adjusted=REAL,
        is_deg=FLAG,
    ),
    "edges": build_schema(*PATHWAY, "source", "target", "kind", estimate=REAL, is_two_stage=FLAG),
    # One row per adjacent pair of measured genes, with source < target as strings.
    "correlations": build_schema(*PATHWAY, "source", "target", r_reference=REAL, r_target=REAL),
}
