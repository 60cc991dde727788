"""Detection of a matrix's ID type, and of the option that would make its IDs match."""

import re
from collections import Counter
from collections.abc import Sequence

from pathsource.identifiers.species import Species, infer_species_from_id
from pathsource.io.tables.cells import is_unnamed

TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d|FBtr\d|[NX][MR]_\d")
_RODENT_SYMBOL = re.compile(r"[A-Z][a-z]+[a-z\d]*$")


def matches_majority(cells: Sequence[str], pattern: re.Pattern[str]) -> bool:
    """Return whether most non-empty cells in an evenly spaced sample of `cells` start with `pattern`."""
    non_empty = [cell for cell in take_even_sample(cells) if not is_unnamed(cell)]
    return 2 * sum(bool(pattern.match(cell)) for cell in non_empty) > len(non_empty)


def suggest_id_remedy(genes: Sequence[str], species: Species | None = None) -> str:
    """Return the cause and remedy for `genes` that do not match. `species` is the chosen one, if any."""
    inferred = Counter(map(infer_species_from_id, take_even_sample(genes))).most_common(1)[0][0]
    option = f"`--species {inferred.name}`" if inferred else "--species"
    if matches_majority(genes, TRANSCRIPT):
        addition = "" if species and inferred in (None, species) else f", and set {option}"
        return f"These are transcripts: give --id-map a table of transcripts and their genes{addition}."
    if inferred and not species:
        return f"These are IDs of {inferred.name} genes: add {option}, and use pathways of that species."
    if inferred and inferred != species:
        return f"These are IDs of {inferred.name} genes: change to {option}, and use pathways of it."
    if not species:
        return (
            "For symbols, NCBI or Ensembl IDs, name their species, as in `--species human`. "
            "For other IDs, give --id-map two columns: from, then to."
        )
    if species.name == "human" and matches_majority(genes, _RODENT_SYMBOL):
        return "These look like mouse or rat symbols: change to that species, as in `--species mouse`."
    return (
        "For probe, protein or other IDs, give --id-map two columns: from, then to. "
        f"If the genes are not {species.name}, change --species."
    )


def suggest_mapped_id_remedy(mapped_count: int, unmapped_ids: Sequence[str]) -> str:
    """Return the cause and remedy for genes that do not match although an ID map was applied."""
    if mapped_count >= len(unmapped_ids):
        return "Use pathways of the data's species, or give --id-map a map to the graphs' IDs."
    if matches_majority(unmapped_ids, TRANSCRIPT):
        return "Most IDs are unmapped transcripts: give --id-map a table of transcripts and their genes."
    return "Most IDs were not mapped: correct --species, or give --id-map a map that has these IDs."


def take_even_sample(values: Sequence[str], max_count: int = 200) -> Sequence[str]:
    """Return at most `max_count` evenly spaced elements of `values`."""
    return values[:: len(values) // max_count + 1]
