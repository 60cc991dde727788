"""The signed paths from the leading causes, through their regulators, to the leading targets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathsource.core.arrays import Floats, Ints
from pathsource.core.assembly import ArcAttributes, assemble_pathway, factorize
from pathsource.core.results import get_gene_labels
from pathsource.methods.gene_networks import GeneNetwork
from pathsource.methods.regulators.propagation import MAX_PATH_LENGTH

CAUSE_COUNT = 10
TARGET_COUNT = 5  # of each regulator
_SUBTYPES = {
    "signalling": {1: "activation", -1: "inhibition", 0: ""},
    "transcription": {1: "expression", -1: "repression", 0: "expression"},
}


class WeightedArcs(NamedTuple):
    """Arcs with weights below 1. Each field has shape (e,)."""

    sources: Ints
    targets: Ints
    weights: Floats


def find_strongest_paths(
    arcs: WeightedArcs, node_count: int, start: int, ends: Iterable[int]
) -> list[list[int]]:
    """Return, for each of `ends`, the arcs of the path from `start` with the largest product of weights.

    Each of `ends` must be within MAX_PATH_LENGTH arcs of `start`, the bound on a path's length.
    """
    products = np.zeros((MAX_PATH_LENGTH + 1, node_count))  # of the best walk, by its length and end
    products[0, start] = 1
    for length in range(MAX_PATH_LENGTH):
        np.maximum.at(products[length + 1], arcs.targets, products[length, arcs.sources] * arcs.weights)
    paths = []
    for node in ends:
        path = []
        for length in reversed(range(products[:, node].argmax())):
            incoming = np.flatnonzero(arcs.targets == node)
            path.append(
                int(incoming[(products[length, arcs.sources[incoming]] * arcs.weights[incoming]).argmax()])
            )
            node = arcs.sources[path[-1]]
        paths.append(path[::-1])
    return paths


def build_path_table(nodes: pd.DataFrame, arcs: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Return `causal_paths` for the first CAUSE_COUNT of the ranked `genes`."""
    signalling = arcs[~arcs["is_transcriptional"]]
    weighted = WeightedArcs(*(signalling[name].to_numpy() for name in ("source_row", "target_row", "weight")))
    transcription = arcs[arcs["is_transcriptional"]]
    leading = genes.dropna(subset="rank").head(CAUSE_COUNT)
    records = []
    for rank, cause in enumerate(pd.Index(nodes["gene_id"]).get_indexer(pd.Index(leading["gene_id"])), 1):
        regulators = nodes["regulator_rows"].iloc[cause] if cause >= 0 else []
        paths = find_strongest_paths(weighted, len(nodes), cause, regulators)
        for regulator, path in zip(regulators, paths, strict=True):
            targets = transcription.index[transcription["source_row"] == regulator][:TARGET_COUNT]
            records += [
                (cause, rank, regulator, min(step, len(path) + 1), arc)
                for step, arc in enumerate([*signalling.index[path], *targets], 1)
            ]
    causes, ranks, regulator_rows, steps, arc_rows = np.array(records, dtype=int).reshape(-1, 5).T
    selected = arcs.take(arc_rows)
    columns = {
        "cause_rank": ranks,
        "step": steps,
        "kind": np.where(selected["is_transcriptional"], "transcription", "signalling"),
        "sign": selected["sign"].to_numpy(),
        "target_log_fc": nodes["log_fc"].to_numpy()[selected["target_row"]],
    }
    for name, rows in {
        "cause": causes,
        "regulator": regulator_rows,
        "source": selected["source_row"].to_numpy(),
        "target": selected["target_row"].to_numpy(),
    }.items():
        columns[f"{name}_id"] = nodes["gene_id"].to_numpy()[rows]
        columns[name] = get_gene_labels(nodes.take(rows)).to_numpy()
    return pd.DataFrame(columns)


def build_mechanism_network(
    paths: pd.DataFrame, nodes: pd.DataFrame, regulators: pd.DataFrame, genes: pd.DataFrame
) -> GeneNetwork:
    """Return the union of `paths` as a signed graph. A regulator has its own activity, as in its table."""
    ids = pd.Index(sorted({*paths["source_id"], *paths["target_id"]}), name="gene_id", dtype=str)
    nodes, regulators, genes = (
        table.set_index("gene_id").reindex(ids) for table in (nodes, regulators, genes)
    )
    roles = np.select(
        [ids.isin(paths[column]) for column in ("cause_id", "regulator_id", "source_id")],
        ["cause", "regulator", "intermediate"],
        "target",
    )
    attributes = nodes[["is_measured", "log_fc"]].assign(
        role=roles,
        rank=genes["rank"],
        is_likely_source=genes["is_likely_source"].eq(True),
        q_value=genes["q_value"],
        activity=regulators["activity"].fillna(nodes["activity"].mask(roles == "target")),
        regulator_rank=regulators["rank"].astype(float),
        regulator_q_value=regulators["q_value"],
    )
    codes, distinct = factorize(zip(paths["kind"], paths["sign"].tolist(), strict=True))
    title = "Paths from the leading causes to their targets"
    graph = assemble_pathway(
        title,
        ids.tolist(),
        np.column_stack([ids.get_indexer(pd.Index(paths[column])) for column in ("source_id", "target_id")]),
        codes,
        [ArcAttributes.from_sign(sign, [_SUBTYPES[kind][sign]]) for kind, sign in distinct],
        pathway_id="mechanism",
        title=title,
        symbols=nodes["symbol"].dropna().to_dict(),
    )
    return GeneNetwork(graph, attributes)
