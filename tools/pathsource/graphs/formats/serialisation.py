"""Serialisation of a `Pathway` as one line of text, for an attribute of a triangulated graph."""

import base64
import json
import zlib
from typing import Any, get_args

import numpy as np

from pathsource.core.arrays import Ints
from pathsource.core.assembly import factorize
from pathsource.core.errors import InputError
from pathsource.core.options import Edges
from pathsource.core.pathway import ADDED_BY, ORIGINS, Pathway, Triangulation
from pathsource.graphs.causes import GraphCause

_MAX_BYTES = 256 << 20
_TEXT_FIELDS = ("pathway_id", "title", "organism", "source_checksum")


def pack_pathway(pathway: Pathway) -> str:
    """Encode `pathway` as base64 of zlib data: a JSON header line, then int32 arc and edge columns."""
    codes, subtypes = factorize(pathway.subtypes)
    header: dict[str, Any] = {name: getattr(pathway, name) for name in (*_TEXT_FIELDS, "genes")}
    header |= {"arcs": len(codes), "subtypes": subtypes}
    for name in ("symbols", "ncbi_ids", "positions"):
        header[name] = dict(sorted(getattr(pathway, name).items()))
    columns = [*pathway.arcs.T, pathway.weights, pathway.origins, codes]
    if chordal := pathway.triangulation:
        header |= {"measured": chordal.genes, "preset": chordal.preset}
        columns += [*chordal.edges.T, chordal.added_by]
    data = json.dumps(header).encode() + b"\n" + np.concatenate(columns).astype("<i4").tobytes()
    return base64.b64encode(zlib.compress(data, 1)).decode()


def unpack_pathway(text: str, label: str) -> Pathway:
    """Decode the output of `pack_pathway`. `label` names the file in errors."""
    try:
        stream = zlib.decompressobj()
        line, _, body = stream.decompress(base64.b64decode(text), _MAX_BYTES).partition(b"\n")
        if not stream.eof:
            raise ValueError("the data is truncated")
        return _build_pathway(json.loads(line), np.frombuffer(body, "<i4").astype(np.int64))
    except (zlib.error, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{label}: its packed pathway is damaged ({error}). Make the graph again.",
            GraphCause.CORRUPT_PACKED_PATHWAY,
            label=label,
        ) from error


def _build_pathway(header: dict[str, Any], integers: Ints) -> Pathway:
    columns = integers[: 5 * header["arcs"]].reshape(5, -1)
    triangulation = None
    if "preset" in header:
        edges = integers[columns.size :].reshape(3, -1)
        if header["preset"] not in get_args(Edges) or not set(header["measured"]) <= set(header["genes"]):
            raise ValueError("its triangulation is of another graph")
        triangulation = Triangulation(
            genes=tuple(header["measured"]),
            edges=_check_range(edges[:2], 0, len(header["measured"])).T.copy(),
            added_by=_check_range(edges[2], 0, len(ADDED_BY)),
            preset=header["preset"],
        )
    return Pathway(
        **{name: header[name] for name in (*_TEXT_FIELDS, "symbols", "ncbi_ids")},
        genes=tuple(header["genes"]),
        arcs=_check_range(columns[:2], 0, len(header["genes"])).T.copy(),
        weights=_check_range(columns[2], -1, 2),
        origins=_check_range(columns[3], 0, len(ORIGINS)),
        subtypes=tuple(np.array(header["subtypes"], dtype=object)[columns[4]].tolist()),
        positions={gene: (x, y) for gene, (x, y) in header["positions"].items()},
        triangulation=triangulation,
    )


def _check_range(integers: Ints, low: int, high: int) -> Ints:
    """Return `integers` after checking that all lie in [low, high)."""
    if integers.size and not low <= integers.min() <= integers.max() < high:
        raise ValueError("a number is out of range")
    return integers
