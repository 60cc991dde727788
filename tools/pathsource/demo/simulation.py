"""A simulated study with known source genes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats
from pathsource.demo.kgml_writer import iter_signed_arcs, parse_symbols, serialise_kgml
from pathsource.demo.synthetic_networks import (
    REGULONS,
    UNMEASURED_FACTOR,
    Arc,
    build_signalling_arcs,
    compute_activities,
)
from pathsource.demo.synthetic_pathways import DIAGRAMS, ORGANISM

_SEED = 2
_GROUP_SIZE = 30
_SHIFTS = {"KINA1": 2.0, "BRAK1": -1.8, "ALRR1": 1.7, "RELY1": 1.9, "SUGE2": -1.6}  # log2, treated v control
_PATH_COEFFICIENT = 0.4
_NOISE_SD = 0.35
_PLANTED_NOISE_SD = 0.7
_BATCH_SD = 0.15
_TARGET_SHIFT = 0.5  # log2, of the targets of a factor whose activity changes

_SYMBOLS = list(dict.fromkeys(symbol for diagram in DIAGRAMS for symbol in parse_symbols(diagram.columns)))
_NETWORK_SYMBOLS = sorted(
    {symbol for arc in (*REGULONS, *build_signalling_arcs()) for symbol in arc[:2]}
    - {*_SYMBOLS, UNMEASURED_FACTOR}
)  # the measured genes that no pathway holds; their symbols serve as their IDs
_GENE_IDS = {symbol: f"DG{number:04}" for number, symbol in enumerate(_SYMBOLS, 1)}


class PlantedGene(NamedTuple):
    """A gene that the treatment changes directly, and the pathways that contain it."""

    gene_id: str
    symbol: str
    pathway_ids: tuple[str, ...]


PLANTED: tuple[PlantedGene, ...] = tuple(
    PlantedGene(
        _GENE_IDS[symbol],
        symbol,
        tuple(diagram.pathway_id for diagram in DIAGRAMS if symbol in parse_symbols(diagram.columns)),
    )
    for symbol in _SHIFTS
)


def generate_demo_files(seed: int = _SEED) -> dict[str, bytes]:
    """Return the matrix, sample sheet, gene names, networks and `kgml/<pathway ID>.xml` by file name."""
    groups = ["control"] * _GROUP_SIZE + ["treated"] * _GROUP_SIZE
    samples = [f"{group}_{index % _GROUP_SIZE + 1:02}" for index, group in enumerate(groups)]
    batches = ["spring", "autumn"] * _GROUP_SIZE
    is_treated = np.array(groups) == "treated"
    rng = np.random.RandomState(seed)  # unlike Generator, its stream is stable across numpy versions
    pathway_values = _simulate_expression(is_treated, np.array(batches) == "autumn", rng)
    values = np.vstack([pathway_values, _simulate_network_genes(is_treated, rng)])
    expression = [
        (gene, *(f"{value:.3f}" for value in row))
        for gene, row in zip([*_GENE_IDS.values(), *_NETWORK_SYMBOLS], values, strict=True)
    ]
    names = [(f"{ORGANISM}:{gene}", "CDS", "1", f"{name}; invented gene") for name, gene in _GENE_IDS.items()]
    return {
        "expression.tsv": _encode_tsv([("gene_id", *samples), *expression]),
        "samples.tsv": _encode_tsv(
            [("sample", "group", "batch"), *zip(samples, groups, batches, strict=True)]
        ),
        "gene_names.tsv": _encode_tsv(names),
        "regulons.tsv": _encode_arcs(REGULONS),
        "signalling.tsv": _encode_arcs(build_signalling_arcs()),
        **{f"kgml/{diagram.pathway_id}.xml": serialise_kgml(diagram, _GENE_IDS) for diagram in DIAGRAMS},
    }


def _simulate_expression(is_treated: Bools, is_second_batch: Bools, rng: np.random.RandomState) -> Floats:
    """Draw values, shape (genes, samples), from x = Bx + shift × treated + batch + noise.

    A planted gene is independent of its parents and of the batch, like a constitutively active gene. The
    conditional distribution of the other genes is therefore unchanged, so the planted genes are the source
    set.
    """
    gene_index = {symbol: index for index, symbol in enumerate(_SYMBOLS)}
    paths = np.zeros((len(gene_index), len(gene_index)))
    for diagram in DIAGRAMS:
        for source, target, sign in iter_signed_arcs(diagram):
            if target not in _SHIFTS:
                paths[gene_index[target], gene_index[source]] = sign * _PATH_COEFFICIENT
    shifts = np.array([_SHIFTS.get(symbol, 0) for symbol in _SYMBOLS])
    noise_sd = np.where(shifts == 0, _NOISE_SD, _PLANTED_NOISE_SD)
    inputs = np.outer(shifts, is_treated) + noise_sd[:, None] * rng.normal(
        size=(len(gene_index), len(is_treated))
    )
    inputs += np.outer((shifts == 0) * rng.normal(0, _BATCH_SD, len(gene_index)), is_second_batch)
    return rng.uniform(6, 11, (len(gene_index), 1)) + np.linalg.solve(np.eye(len(gene_index)) - paths, inputs)


def _simulate_network_genes(is_treated: Bools, rng: np.random.RandomState) -> Floats:
    """Draw the values of the genes outside the pathways. Only the targets of active factors change."""
    activities = compute_activities()
    signs = {target: sign * activities.get(factor, 0) for factor, target, sign in REGULONS}
    shifts = _TARGET_SHIFT * np.array([signs.get(symbol, 0) for symbol in _NETWORK_SYMBOLS])
    noise = rng.normal(0, _NOISE_SD, (len(shifts), len(is_treated)))
    return rng.uniform(6, 11, (len(shifts), 1)) + np.outer(shifts, is_treated) + noise


def _encode_arcs(arcs: Iterable[Arc]) -> bytes:
    rows = ((source, target, str(sign)) for source, target, sign in arcs)
    return _encode_tsv([("source", "target", "weight"), *rows])


def _encode_tsv(rows: Iterable[tuple[str, ...]]) -> bytes:
    return "".join("\t".join(row) + "\n" for row in rows).encode()
