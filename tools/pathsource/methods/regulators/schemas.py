"""The tables of a find-regulators result, and those that it adds to the summary."""

import pyarrow as pa

from pathsource.core.results import COUNT, FLAG, GENE, GENES, REAL, REALS, SET_EFFECTS, TEXT, build_schema

_ROWS = pa.list_(COUNT)  # row indices in `nodes`

REGULATORS = build_schema(
    *GENE,
    rank=COUNT,
    score=REAL,
    activity=REAL,
    direction=TEXT,
    p_value=REAL,
    q_value=REAL,
    n_targets=COUNT,
    leading_targets=GENES,
    log_fc=REAL,
    similar_to=TEXT,
    leading_target_ids=GENES,
    **SET_EFFECTS,
)
CAUSAL_PATHS = build_schema(
    "cause_id",
    "cause",
    cause_rank=COUNT,
    regulator_id=TEXT,
    regulator=TEXT,
    step=COUNT,
    **dict.fromkeys(["source_id", "source", "target_id", "target", "kind"], TEXT),
    sign=COUNT,
    target_log_fc=REAL,
)

TABLES = {
    "regulators": REGULATORS,
    "nodes": build_schema(  # the study's genes, then the other nodes of the graphs and networks
        *GENE,
        is_measured=FLAG,
        log_fc=REAL,
        source_score=REAL,  # without the evidence of other methods; null unless it is a gene of some graph
        activity=REAL,
        is_supported=FLAG,  # whether it is the likely source if it ranks first
        regulator_rows=_ROWS,  # the leading regulators that it explains, by descending contribution
    ),
    # The signalling network, then the arcs from each regulator to its leading targets, strongest first.
    "arcs": build_schema(
        source_row=COUNT, target_row=COUNT, sign=COUNT, weight=REAL, is_transcriptional=FLAG
    ),
    "pathway_evidence": build_schema(
        "pathway_id", regulator_score=REAL, cause_score=REAL, regulators=GENES, regulator_activities=REALS
    ),
}
