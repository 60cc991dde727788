"""Validation, sorting and selection of pathways by ID."""

import difflib
from collections.abc import Collection, Iterable, Sequence

from pathsource.core.errors import InputError
from pathsource.core.pathway import Pathway
from pathsource.graphs.causes import GraphCause


def sort_unique_pathways(labelled: Iterable[tuple[str, Pathway]]) -> list[Pathway]:
    """Sort (file label, pathway) pairs into a list of pathways by ID, rejecting duplicate IDs."""
    pathways: dict[str, Pathway] = {}
    labels: dict[str, str] = {}
    for label, pathway in labelled:
        pathway_id = pathway.pathway_id
        if pathway_id in pathways:
            raise InputError(
                f"pathway {pathway_id} is in {labels[pathway_id]} and again in {label}. "
                "Remove one, or give it another ID.",
                GraphCause.DUPLICATE_PATHWAY,
                pathway_id=pathway_id,
                labels=[labels[pathway_id], label],
            )
        pathways[pathway_id] = pathway
        labels[pathway_id] = label
    return [pathways[pathway_id] for pathway_id in sorted(pathways)]


def select_pathways(pathways: Sequence[Pathway], ids: Sequence[str]) -> list[Pathway]:
    """Return the pathways whose ID is in `ids`, or all pathways if `ids` is empty."""
    check_known_ids(ids, {pathway.pathway_id for pathway in pathways}, "the graphs")
    selected_ids = set(ids)
    return [pathway for pathway in pathways if not selected_ids or pathway.pathway_id in selected_ids]


def check_known_ids(ids: Iterable[str], known_ids: Collection[str], location: str) -> None:
    """Reject `ids` that are not in `known_ids`, and suggest the closest matches."""
    unknown_ids = sorted(set(ids).difference(known_ids))[:10]
    if not unknown_ids:
        return
    by_lowercase = {pathway_id.lower(): pathway_id for pathway_id in sorted(known_ids)}
    suggestions = {
        unknown_id: [by_lowercase[key] for key in difflib.get_close_matches(unknown_id.lower(), by_lowercase)]
        for unknown_id in unknown_ids
    }
    descriptions = [
        unknown_id + (f" (nearest: {', '.join(matches)})" if matches else "")
        for unknown_id, matches in suggestions.items()
    ]
    example = f", such as {min(known_ids)}" if known_ids else ""
    raise InputError(
        f"no pathway {'; '.join(descriptions)} in {location}. --pathway takes IDs{example}.",
        GraphCause.UNKNOWN_PATHWAY,
        suggestions=suggestions,
    )
