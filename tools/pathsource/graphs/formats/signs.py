"""Interpretation of edge weights, signs, arrows and interaction types as signed arcs."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pathsource.core.arrays import Ints
from pathsource.core.assembly import ArcAttributes, factorize
from pathsource.core.errors import InputError
from pathsource.core.notes import NoteCollector
from pathsource.core.pathway import ORIGINS
from pathsource.graphs.causes import GraphCause
from pathsource.io.tables.cells import format_cell, is_missing

_TYPE_ATTRIBUTE_NAMES = ("subtypes", "interaction", "type", "effect")
EDGE_ATTRIBUTE_NAMES = (
    "sign",
    "weight",
    "origin",
    "arrow",
    *_TYPE_ATTRIBUTE_NAMES,
)  # recognised attributes, case-insensitive

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+|inf)([eE][-+]?\d+)?")
WORD = re.compile(r"[^\W\d][\w ()/-]*")
ARROW = re.compile(r"([<|]?)-{1,2}([>|]?)")  # with a head or a bar at either end
_ARROWHEAD_SIGNS = {"<": 1, ">": 1, "|": -1}
_NEGATIVE = re.compile(
    r"inhibit|repress|suppress|down.?regulat|\b(in|de)activat|negative|decreas|\bblock(s|ed)?\b|antagoni"
)
_POSITIVE = re.compile(
    r"activat|stimulat|up.?regulat|\binduc|positive|increas|^expression$|\(expression\)|(promote|enhance)[sd]?\b"
)
_NEGATION = re.compile(r"\b(not|no|non|never)\b")
_SYMBOL_SIGNS = {
    **dict.fromkeys(("+", "1", "+1", "1.0", "up", "->", "-->"), 1),
    **dict.fromkeys(("-", "-1", "-1.0", "down", "-|", "--|"), -1),
}
_SYMMETRIC = re.compile(
    r"pp|ppi|gg|binds?(to)?|binding(association)?|association|interaction|complex|undirected|neighbou?rof"
    r"|(interacts|reacts|associate[sd]|incomplex|coexpressed|correlate[sd])(with)?|insame(complex|component)"
    r"|cocontrol|coexpression|correlation|physical(interaction|association)?"
)
_DIRECTED = re.compile(r"pd|pr|rc|cr|gl|pm|mp|(controls|catalysis|used|consumption)-\S+|regulates|targets")
_UNSIGNED = re.compile(
    r"ylat|ubiquitin|binding|^process|catalys|indirect|state.change|dissociat|compound|transcriptional"
    r"|translational|^regulation$|^(un)?directed$|^unknown$|^none$|^0(\.0)?$|complex|chemical-affects"
)
_PASSIVE = re.compile(r"(?<!^consumption-controll)ed[ _-]by$")
_TRANSCRIPTION = re.compile(r"(?<!post.)(?<!post)transcription|(?<!co)(?<!co-)expression|by repression")

ArcPair = tuple[ArcAttributes | None, ArcAttributes | None]  # forward and reverse arc; None if absent


class _EdgeAttributes(NamedTuple):
    """The normalised attributes of an edge in an input file."""

    weight: int | None
    types: frozenset[str]
    arrow: str
    origin: str
    unknown_sign: str  # a word in place of the weight that names no sign


@lru_cache(maxsize=1 << 12)
def infer_type_sign(name: str) -> int:
    """Return -1 for a type `name` such as `inhibits`, 1 for `activates`, and 0 for neither or both."""
    name = name.lower().replace("_", " ").replace("−", "-")
    remainder, negative_count = _NEGATIVE.subn("", name)
    sign = bool(_POSITIVE.search(remainder)) - bool(negative_count)
    return _SYMBOL_SIGNS.get(name) or (0 if _NEGATION.search(name) else sign)


def is_symmetric(name: str) -> bool:
    """Return whether the SIF type `name`, such as `pp` or `in-complex-with`, is undirected."""
    return _SYMMETRIC.fullmatch(re.sub("[^a-z]", "", name.lower())) is not None


def is_relation(name: str) -> bool:
    """Return whether `name` is a recognised SIF interaction type."""
    return bool(is_symmetric(name) or infer_type_sign(name) or _DIRECTED.fullmatch(name))


def is_known_type(name: str) -> bool:
    """Return whether the edge type `name` is recognised, with or without a sign."""
    return is_relation(name) or is_missing(name) or _UNSIGNED.search(name.lower()) is not None


def add_transcription_subtypes(attributes: ArcAttributes) -> ArcAttributes:
    """Add the subtype `expression` or `repression` to `attributes` if a subtype denotes transcription."""
    if not any(_TRANSCRIPTION.search(name.lower()) for name in attributes.subtypes):
        return attributes
    subtypes = {"repression" if sign < 0 else "expression" for sign in attributes.signs or [1]}
    return attributes._replace(subtypes=attributes.subtypes | subtypes)


def parse_edge_attributes(
    edge_data: Mapping[str, Sequence[Any]], edge_count: int, pathway_id: str, label: str, notes: NoteCollector
) -> tuple[Ints, list[ArcPair]]:
    """Return a code per edge, shape (edge_count,), and the (forward, reverse) arc attributes per code.

    Signs come from an arrow, else from a sign or weight, else from the interaction types, else are 1.
    """
    data = {
        name.lower(): edge_data[name] for name in sorted(edge_data) if name.lower() in EDGE_ATTRIBUTE_NAMES
    }
    codes, rows = factorize(zip(*data.values(), strict=True) if data else [()] * edge_count)
    is_native_format = "subtypes" in data
    distinct_edges = [
        _normalise_edge(dict(zip(data, map(format_cell, row), strict=True)), is_native_format, label)
        for row in rows
    ]
    for word in sorted({edge.unknown_sign for edge in distinct_edges} - {""}):
        if not any(edge.weight or edge.arrow for edge in distinct_edges):
            raise _make_weight_error(word, label)
        notes.count_warning(f"{label}: unknown signs got weight 0", word)
    signs = [frozenset(map(infer_type_sign, edge.types)) - {0} for edge in distinct_edges]
    weights = {edge.weight for edge in distinct_edges}
    has_score_weights = not (is_native_format or "sign" in data or -1 in weights) and any(
        -1 in edge_signs for edge_signs in signs
    )
    if weights - {None} and not has_score_weights:
        signs = [frozenset([edge.weight or 0]) - {0} for edge in distinct_edges]
    elif edge_count:
        is_signed = any(signs) or any(edge.arrow for edge in distinct_edges)
        signs = signs if is_signed else [frozenset([1])] * len(distinct_edges)
        if is_signed:
            notes.count_event("graphs were signed by their edges' types", pathway_id)
        else:
            notes.count_event("graphs have no signs, so all their arcs have weight 1", pathway_id)
        for name in {name for edge in distinct_edges if not edge.arrow for name in edge.types}:
            if not is_known_type(name):
                weight = int(not is_signed)
                notes.count_warning(f"unknown edge types got weight {weight}; a column `sign` sets it", name)
    if any(edge.origin not in ORIGINS for edge in distinct_edges):
        notes.count_warning("graphs have unknown edge origins, which were read as `relation`", pathway_id)
    return codes, [
        _build_arc_pair(edge, sign, is_native_format)
        for edge, sign in zip(distinct_edges, signs, strict=True)
    ]


def _normalise_edge(cells: dict[str, str], is_native_format: bool, label: str) -> _EdgeAttributes:
    if NUMBER.fullmatch(cells.get("effect", "")):  # either the effect or the weight may be unsigned
        effect = cells.pop("effect")
        cells["weight"] = cells["weight"] if cells.get("weight", "").startswith("-") else effect
    texts = [cells.get(name, "") for name in _TYPE_ATTRIBUTE_NAMES[: 1 if is_native_format else None]]
    types = frozenset(filter(None, map(str.strip, ",".join(texts).split(","))))
    weight = cells.get("sign", cells.get("weight", ""))
    arrows = [text for text in (weight, *sorted(types)) if ARROW.fullmatch(text) and text.strip("-")]
    arrow = "" if is_native_format else cells.get("arrow") or next(iter(arrows), "")
    origin = cells.get("origin") or "relation"
    if arrow or (is_missing(weight) and weight != "-") or weight.lower() in ("unknown", "none"):
        return _EdgeAttributes(None, types, arrow, origin, "")
    sign = _parse_weight_sign(weight)
    if sign is None and not WORD.fullmatch(weight):
        raise _make_weight_error(weight, label)
    return _EdgeAttributes(sign, types, arrow, origin, weight if sign is None else "")


def _build_arc_pair(edge: _EdgeAttributes, signs: frozenset[int], is_native_format: bool) -> ArcPair:
    """Return the forward and reverse arcs of `edge`.

    `A activated by B` and `A <- B` give a reverse arc. An arrow without heads gives two unsigned arcs.
    """
    attributes = ArcAttributes(signs, ORIGINS.index(edge.origin) if edge.origin in ORIGINS else 0, edge.types)
    if is_native_format:
        return attributes, None
    passive = frozenset(name for name in edge.types if _PASSIVE.search(name.lower()))
    if not (arrow := ARROW.fullmatch(edge.arrow)):
        return (
            (None, add_transcription_subtypes(attributes))
            if passive
            else (add_transcription_subtypes(attributes), None)
        )
    if not any(arrow.groups()):
        return (attributes._replace(signs=frozenset()),) * 2
    forward, reverse = (
        add_transcription_subtypes(
            ArcAttributes(frozenset([_ARROWHEAD_SIGNS[arrowhead]]), attributes.origin, types)
        )
        if arrowhead
        else None
        for arrowhead, types in ((arrow[2], edge.types - passive), (arrow[1], passive))
    )
    return forward, reverse


def _parse_weight_sign(weight: str) -> int | None:
    """Return the sign of `weight` (a number, `+`, `-` or a word such as `inhibition`), or None if unknown."""
    if NUMBER.fullmatch(weight.lower().removesuffix("inity")):
        number = float(weight.replace(",", ".").replace("−", "-"))
        return (number > 0) - (number < 0)
    return infer_type_sign(weight) or None


def _make_weight_error(weight: str, label: str) -> InputError:
    return InputError(
        f"{label}: an edge has the sign or weight {weight!r}. Use 1, -1 or 0.",
        GraphCause.INVALID_WEIGHT,
        value=weight,
    )
