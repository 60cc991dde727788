"""The result type of both pathway tests, and the perturbation label that combines it with edge signs."""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.core.options import Edges
from pathsource.core.pathway import Pathway

_PERTURBATIONS: dict[tuple[int, bool | None], str] = {
    (1, True): "up act",
    (1, False): "down act",
    (-1, True): "down inh",
    (-1, False): "up inh",
}


class PathwayTestResult(NamedTuple):
    log_fc: Floats  # (k,)
    effect: Floats  # (k,)
    t: Floats  # (k,)
    gene_p_values: Floats  # (k,) two-sided
    p_value: float
    p_single_gene: float | None = None
    p_activation: float | None = None  # this and the following fields are None for an unsigned term
    p_inhibition: float | None = None
    activated: bool | None = None


def compute_graph_sign(pathway: Pathway, preset: Edges) -> int:
    """Return the sign of the sum, over all genes, of the sign of each gene's total incoming weight."""
    is_selected = pathway.select_arcs(preset)
    incoming_weights = np.bincount(pathway.arcs[is_selected, 1], pathway.weights[is_selected])
    return int(np.sign(np.sign(incoming_weights).sum()))


def get_perturbation_label(sign: int, activated: bool | None) -> str | None:
    """Return the label in Table 1 of the SEMgsa paper, or None if the graph or the term is unsigned."""
    return _PERTURBATIONS.get((sign, activated))
