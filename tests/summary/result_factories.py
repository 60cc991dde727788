"""Small results with chosen values, in the form that the two methods return."""

import math
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy import special

from pathsource import __version__
from pathsource.core.assembly import ArcAttributes, assemble_pathway
from pathsource.core.options import Contrast
from pathsource.core.pathway import collect_citations, compute_checksums
from pathsource.core.results import OK, Result
from pathsource.methods.method import PathwayMethod
from pathsource.methods.registry import METHODS

TABLES = {name: method.get_schemas() for name, method in METHODS.items() if isinstance(method, PathwayMethod)}


def make_chain(pathway_id, genes, title=None, **fields):
    """Build a pathway in which each gene activates the next."""
    ids = sorted(genes)
    arcs = np.array([(ids.index(a), ids.index(b)) for a, b in pairwise(genes)], dtype=int).reshape(-1, 2)
    fields.setdefault("symbols", {gene: gene.upper() for gene in genes if gene != "z"})
    links = [ArcAttributes(frozenset({1}), 0, frozenset({"activation"}))]
    title = title or f"Pathway {pathway_id}"
    return assemble_pathway(
        "", ids, arcs, np.zeros(len(arcs), int), links, pathway_id=pathway_id, title=title, **fields
    )


GRAPHS = [
    make_chain("p1", "abcde"),
    make_chain("p2", "afgez"),
    make_chain("p3", "hijkl"),
    make_chain("p4", "m"),
]
P_VALUES = {"p1": 1e-6, "p2": 0.004, "p3": 0.6}
PRIMARY = {"p1": "abe", "p2": "a"}
SECONDARY = {"p1": "c", "p2": "f"}


def make_result(
    method,
    graphs=GRAPHS,
    *,
    p_values=P_VALUES,
    primary=PRIMARY,
    shard=(1, 1),
    contrast="T_vs_C",
    has_enrichment=True,
    **options,
):
    """Build a result. Pathways without a p-value are untested; primary genes are DEGs, the first the core."""
    rows = {name: [] for name in TABLES[method]}
    for graph in graphs[shard[0] - 1 :: shard[1]]:
        for name, new in _make_pathway_rows(
            graph, p_values.get(graph.pathway_id), primary.get(graph.pathway_id, "")
        ).items():
            rows.get(name, []).extend(
                {"pathway_id": graph.pathway_id, "title": graph.title, **row} for row in new
            )
    symbols = {gene: graph.symbols.get(gene) for graph in graphs for gene in graph.genes}
    rows["measured"] = [
        {"gene_id": gene, "symbol": symbol, "log_fc": 1 - index / 4}
        for index, (gene, symbol) in enumerate(symbols.items())
    ]
    rows["samples"] = [
        {"sample": f"s{index}", "group": "CT"[index % 2], "pc1": index % 2 + index / 20, "pc2": index % 3}
        | {"weight": 1, "quantity": index % 2, "covariates": [], "is_shown": True, "is_suspect": False}
        for index in range(20)
    ]
    if has_enrichment:
        rows |= _make_score_rows(
            rows["measured"], [graph for graph in graphs if graph.pathway_id in p_values], p_values
        )
    rows["left_out"] = [{"kind": "sample", "name": "s99", "reason": "not in the matrix"}]
    tables = {
        name: pa.Table.from_pylist([{"contrast": contrast, **row} for row in rows[name]], schema)
        for name, schema in TABLES[method].items()
    }
    settings = METHODS[method].options(**options)
    design = Contrast(id=contrast).with_groups("C", "T").to_record()
    provenance = {
        "tool_version": __version__,
        "method": method,
        "contrast": design,
        "options": {**asdict(settings), "pathways": []},
        "checksums": {**compute_checksums(graphs), "expression": "e", "samples": "s"},
        "shard": list(shard),
        "scheme": "permutation",
        "sources": [citation.to_record() for citation in collect_citations(graphs)],
        "term": "group",
        "term_df": 1,
        "is_two_groups": True,
        "levels": ["C", "T"],
        "group_sizes": [10, 10],
        "cautions": [],
        "processing": {},
        "coverage": [len(symbols), len(symbols) + 2],
        "variance_explained": [0.4, 0.2],
        "notes": ["The values were used as they are."],
    }
    return Result(tables, provenance)


def make_both_results(*arguments, **settings):
    return [make_result(method, *arguments, **settings) for method in TABLES]


def _make_score_rows(measured, tested, p_values):
    """Build the study tables: earlier genes have larger t, and lead their pathways."""
    ranked = {gene for graph in tested for gene in graph.genes}
    log_fcs = {row["gene_id"]: row["log_fc"] for row in measured}
    tests = [
        row
        | {"mean": 5 + index % 4, "t": math.copysign(8 / (1 + index), row["log_fc"]), "n_targets": 0}
        | dict.fromkeys(["p_value", "q_value"], min(1e-4 * (1 + index) ** 4, 1))
        | {"equivalent_t": 8 / (1 + index)}
        | {"is_ranked": row["gene_id"] in ranked}
        for index, row in enumerate(measured)
    ]
    values = [
        {"gene_id": gene, "values": [log_fc * (index % 2 - 0.5) + index % 3 / 10 for index in range(20)]}
        for gene, log_fc in sorted(log_fcs.items())
    ]
    enrichment = []
    for graph in tested:
        p, mean = p_values[graph.pathway_id], np.mean([log_fcs[gene] for gene in graph.genes])
        enrichment.append(
            {"pathway_id": graph.pathway_id, "direction": "up" if mean > 0 else "down", "mean_log_fc": mean}
            | dict.fromkeys(["enrichment", "shift", "peak", "member_score"], -special.ndtri(min(p, 0.99)))
            | {"enrichment_p_value": p, "leading_gene_ids": graph.genes[:3], "gene_ids": graph.genes}
        )
    return {"gene_tests": tests, "gene_values": values, "enrichment": enrichment}


def _make_pathway_rows(graph, p, primary):
    size = {"n_genes": len(graph.genes), "n_measured": len(graph.genes)}
    if p is None:
        return {"pathways": [{"status": "too few genes", **size}]}
    secondary = SECONDARY.get(graph.pathway_id, "") if primary else ""
    pairs = [sorted(graph.genes[end] for end in arc) for arc in graph.arcs]
    genes = [
        {
            "gene_id": gene,
            "symbol": graph.symbols.get(gene),
            "effect": 0.5,
            "t": 2.0,
            "p_value": 0.001 if gene in primary else 0.505,
            "p_adjusted": 0.005 if gene in primary else 0.6,
            "is_deg": gene in primary,
            "role": "primary" if gene in primary else "secondary" if gene in secondary else "none",
            "is_core": gene in primary[:1],
        }
        for gene in graph.genes
    ]
    counts = {"n_degs": len(primary), "n_primary": len(primary), "n_secondary": len(secondary)}
    columns = {"direction": "activated", "perturbation": "up act", "p_value": p, "p_component": p}
    return {
        "pathways": [{"status": OK, "threshold": 0.01, "permutations": 1000, **size, **counts, **columns}],
        "genes": genes,
        "components": [{"clique": pair, "separator": []} for pair in pairs],
        "correlations": [
            {"source": a, "target": b, "r_reference": 0.0, "r_target": 0.9 if {a, b} & {"f", "g"} else 0.1}
            for a, b in pairs
        ],
    }
