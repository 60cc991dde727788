"""The records of formatted findings."""

from typing import Literal, NamedTuple

ARROWS = {"up": "▲", "down": "▼", "mixed": "◆"}


class Link(NamedTuple):
    """A reference to a ranked pathway, gene or regulator."""

    id: str
    name: str
    rank: int
    label: str = ""  # its standing or direction


class Finding(NamedTuple):
    """The formatted fields of one top-ranked pathway, gene or regulator."""

    rank: int
    id: str
    name: str
    direction: str  # up, down, mixed, or empty; selects the colour of `change`
    change: str
    evidence: str
    standing: str = ""  # the outcome of its tests
    test: str = ""  # the FDR behind `standing`, and its null hypothesis
    is_emphasised: bool = False  # whether the headline counts it
    means: str = ""  # per level, for a term without a direction
    similar: tuple[Link, ...] = ()  # the best-ranked of those folded under it
    similar_count: int = 0
    pathways: tuple[Link, ...] = ()  # of a gene: some of those that hold it
    pathway_count: int = 0


class FindingsSection(NamedTuple):
    """A question, its answer and the top-ranked pathways, genes or regulators."""

    kind: Literal["gene", "regulator", "pathway"]
    question: str
    headline: str
    explanation: str = ""
    findings: tuple[Finding, ...] = ()
    footnote: str = ""
    unlisted_label: str = ""  # introduces `unlisted`
    unlisted: tuple[Link, ...] = ()  # the best-ranked of those that the headline counts, outside `findings`
    unlisted_count: int = 0

    @property
    def link_kind(self) -> str:
        """The fragment parameter that opens a finding. Regulators open as genes."""
        return "pathway" if self.kind == "pathway" else "gene"


MAX_LINKS = 10  # in `Finding.similar` and `FindingsSection.unlisted`
