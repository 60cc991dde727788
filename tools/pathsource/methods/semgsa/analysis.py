"""SEMgsa (Grassi and Tarantino 2022) as a per-pathway analysis."""

from collections.abc import Sequence

import numpy as np

from pathsource.core.arrays import Bools
from pathsource.core.pathway import Pathway
from pathsource.core.study import Study
from pathsource.methods.contract import PathwayData, PathwayResult
from pathsource.methods.semgsa import SemGsaOptions
from pathsource.methods.semgsa.calibrated import CalibratedTest
from pathsource.methods.semgsa.edge_tables import (
    build_parameter_columns,
    compute_group_correlations,
    fit_path_model,
)
from pathsource.methods.semgsa.pathway_test import compute_graph_sign, get_perturbation_label
from pathsource.methods.semgsa.ricf import DISTRICT_LIMIT_MESSAGE, PathModel
from pathsource.methods.semgsa.semgraph import WARNING, SemgraphTest
from pathsource.stats.multiple_testing.adjustment import adjust_p_values

_DIRECTIONS = {True: "activated", False: "inhibited", None: None}


class SemGsa:
    """The gene tests, pathway test and path model of each pathway in one study."""

    def __init__(self, study: Study, pathways: Sequence[Pathway], options: SemGsaOptions) -> None:
        is_semgraph = options.test == "semgraph"
        self.design = study.design
        self.options = options
        self.notes = [WARNING] if is_semgraph else []
        test_class = SemgraphTest if is_semgraph else CalibratedTest
        self._test = test_class(study, options.seed, options.permutations)
        self.scheme = self._test.scheme
        self.resamples = self._test.resamples

    def estimate_cost(self, pathway: Pathway, is_measured: Bools) -> float:
        return int(is_measured.sum())

    def analyse_pathway(self, data: PathwayData) -> PathwayResult:
        """Return the `pathways` row and the `genes`, `edges` and `correlations` columns of a pathway."""
        options = self.options
        genes = data.genes
        arcs = data.pathway.build_adjacency(options.edges, data.keep)
        parents = arcs.T & ~arcs
        spouses = arcs & arcs.T
        model = fit_path_model(self.design, data.values, parents, spouses, options.test == "semgraph")
        test_result = self._test.test_pathway(data, parents, model)
        p_adjusted = adjust_p_values(test_result.gene_p_values, options.gene_adjust)
        sign = compute_graph_sign(data.pathway, options.edges)
        row = {
            "n_degs": int(np.sum(p_adjusted < options.alpha)),
            "direction": _DIRECTIONS[test_result.activated],
            "graph_sign": sign,
            "perturbation": get_perturbation_label(sign, test_result.activated),
            "p_activation": test_result.p_activation,
            "p_inhibition": test_result.p_inhibition,
            "p_single_gene": test_result.p_single_gene,
            "p_value": test_result.p_value,
        }
        gene_columns = {
            "gene_id": genes,
            "n_parents": parents.sum(axis=1),
            "log_fc": test_result.log_fc,
            "effect": test_result.effect,
            "t": test_result.t,
            "p_value": test_result.gene_p_values,
            "p_adjusted": p_adjusted,
            "is_deg": p_adjusted < options.alpha,
        }
        tables = {
            "genes": gene_columns,
            "edges": build_parameter_columns(model, genes, parents, spouses),
            "correlations": compute_group_correlations(self.design, data, arcs),
        }
        return PathwayResult(row, tables, _get_caution(model))


def _get_caution(model: PathModel) -> str | None:
    if not model.is_complete:
        return f"{DISTRICT_LIMIT_MESSAGE}, which get no estimates in semgsa_edges"
    return (
        None
        if model.converged
        else "RICF did not converge, so its results under --test semgraph are approximate"
    )
