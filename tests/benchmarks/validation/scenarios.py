"""The ten-gene scenarios of the SourceSet paper (Salviato et al. 2019), a chain, and draws from them."""

import json
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import stats

from pathsource.graphs.formats.networkx_graphs import from_networkx
from pathsource.methods.sourceset import SourceSetOptions
from tests.benchmarks.validation.trials import analyse_study, build_log_study

# In this order, and with 10 moved to the front, a gene's earlier neighbours are a clique. So independent
# errors of any shape keep the graph's conditional independences.
ORDER = ("5", "8", "9", "10", "4", "3", "6", "7", "1", "2")
SKEWED_GENES = ("3", "5", "7", "10")
SKEW_SHAPE = 5
PARTIAL_CORRELATION = 0.7  # in scenario 4, the size of the partial correlations that the perturbation removes
SLOPE = 0.8
NOISE_SD = 0.6  # with SLOPE, gives every gene of the chain unit variance


class Scenario(NamedTuple):
    reference: dict  # `mean` and `covariance`, by gene number
    target: dict
    source: tuple[str, ...]  # the minimal source set
    primary: tuple[str, ...]  # the smallest set that the clique decomposition can identify
    graph: nx.Graph


def read_simulation(shared):
    return json.loads((shared / "reference" / "sourceset" / "simulation.json").read_text())


def build_scenario(simulation, number, intensity=None):
    control = simulation["control"]
    graph = nx.Graph(simulation["edges"])
    if number == 1:
        return Scenario(control, control, (), (), graph)
    if number == 4:
        return Scenario(
            *(_set_partial_correlations(control, size) for size in (PARTIAL_CORRELATION, 0)),
            ("1", "2", "3"),
            ("1", "2", "3"),
            graph,
        )
    gene, primary = ("5", ("5",)) if number == 2 else ("10", ORDER[:4])
    return Scenario(control, simulation["perturbed"][gene][f"{intensity:g}"], (gene,), primary, graph)


def build_chain(shift, scale):
    """Build the chain 1 → 2 → ...

    → 10, whose target shifts gene 1 by `shift` SD and scales its SD by `scale`.
    """
    total_effects = np.linalg.inv(np.eye(10) - SLOPE * np.eye(10, k=-1))

    def build_parameters(shift, scale):
        factor = total_effects * [scale, *[NOISE_SD] * 9]
        return {"mean": shift * total_effects[:, 0], "covariance": factor @ factor.T}

    graph = nx.path_graph(map(str, range(1, 11)), nx.DiGraph)
    return Scenario(build_parameters(0, 1), build_parameters(shift, scale), ("1",), ("1", "2"), graph)


def _set_partial_correlations(parameters, size):
    """Return `parameters` with partial correlations of magnitude `size` between gene 3 and genes 1 and 2."""
    precision = np.linalg.inv(parameters["covariance"])
    for other in 0, 1:
        entry = np.sign(precision[other, 2]) * size * np.sqrt(precision[other, other] * precision[2, 2])
        precision[other, 2] = precision[2, other] = entry
    return {"mean": parameters["mean"], "covariance": np.linalg.inv(precision)}


def draw_values(parameters, order, size, is_skewed, rng):
    """Draw values, shape (10, size), for the genes in `order`, with the moments in `parameters`."""
    indices = [int(gene) - 1 for gene in order]
    errors = rng.standard_normal((len(order), size))
    if is_skewed:
        mean, variance = stats.skewnorm.stats(SKEW_SHAPE)
        skewed = stats.skewnorm.rvs(SKEW_SHAPE, size=(len(SKEWED_GENES), size), random_state=rng)
        errors[np.isin(order, SKEWED_GENES)] = (skewed - mean) / np.sqrt(variance)
    factor = np.linalg.cholesky(np.array(parameters["covariance"])[np.ix_(indices, indices)])
    return np.array(parameters["mean"])[indices, None] + factor @ errors


def simulate_recovery(case, size, estimators, is_skewed, run_count, rng):
    """Yield, per run and estimator, how the primary and core sets compare with the truth."""
    pathway = from_networkx(case.graph, "scenario")
    order = sorted(ORDER, key=lambda gene: (gene,) != case.source)
    for _ in range(run_count):
        values = np.hstack([draw_values(group, order, size, is_skewed, rng) for group in case[:2]])
        study = build_log_study(sorted(order), values[np.argsort(order)], np.arange(2 * size) >= size)
        seed = rng.integers(2**31)
        for estimator in estimators:
            options = SourceSetOptions(covariance=estimator)
            estimator_rng = np.random.default_rng(seed)
            # Both sets stay empty if the mle covariance is singular.
            primary = set()
            core = set()
            for result in analyse_study(options, study, [pathway], estimator_rng).values():
                genes = result.tables["genes"]
                primary = set(genes["gene_id"][genes["role"] == "primary"])
                core = set(genes["gene_id"][np.equal(genes["is_core"], True)])
            yield {
                "estimator": estimator,
                "primary_exact": primary == set(case.primary),
                "primary_holds_source": primary >= set(case.source),
                "core_exact": core == set(case.source),
                "core_false": bool(core - set(case.source)),
            }
