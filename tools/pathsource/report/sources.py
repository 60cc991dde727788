"""The databases that a contrast used, by role."""

from typing import Any, cast

from pathsource.core.pathway import KGML_LABELS
from pathsource.summary.tables import ContrastSummary

ROLE_LABELS = {
    "pathways": "pathways",
    "regulons": "regulons",
    "signalling": "signalling network",
    "orthologs": "orthologs",
    "gene_names": "gene identifiers and symbols",
}


def collect_sources(comparison: ContrastSummary) -> list[dict[str, str]]:
    """Return the distinct `Citation` records of all methods, in the order of ROLE_LABELS."""
    records = []
    for result in comparison.results.values():
        records += result.provenance["sources"]
        if result.provenance["method"] == "regulators":
            networks = cast(dict[str, Any], result.provenance)["networks"]
            records += [record | {"role": role} for role, record in networks.items() if record]
        if source := result.provenance["processing"].get("id_map_source"):
            records.append(source | {"role": "gene_names"})
    distinct = {(record["role"], record["name"], record["checksum"]): record for record in records}
    return [record for role in ROLE_LABELS for record in distinct.values() if record["role"] == role]


def name_sources(comparison: ContrastSummary, role: str, user_name: str) -> list[str]:
    """Name the sources of `role` with their releases. A user's own file is called `user_name`."""
    names = (
        record["name"] + (f" ({record['release']})" if record["release"] else "")
        if record["citation"] or record["name"] == KGML_LABELS.name
        else user_name
        for record in collect_sources(comparison)
        if record["role"] == role
    )
    return list(dict.fromkeys(names))
