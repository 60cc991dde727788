"""The validated values, design and gene tests of one contrast."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.core.design import Design
from pathsource.core.options import Contrast

UNMAPPED = "unmapped"  # the `code` of a gene that the ID map does not hold


class Exclusion(NamedTuple):
    """A gene or sample of the input that is not analysed."""

    kind: Literal["gene", "sample"]
    name: str
    reason: str
    code: str = ""  # set where the program must recognise the reason, such as UNMAPPED


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneFit:
    """The moderated test of the design's term in each gene, without regard to any graph. All are (genes,)."""

    log_fc: Floats  # the term's coefficient; NaN where it has several
    t: Floats  # F where the term has several degrees of freedom
    z: Floats  # the normal deviate of the same two-sided p-value: signed as t is, and positive for F
    p_value: Floats
    df: Ints  # residual degrees of freedom, less one for each missing cell
    prior_df: Floats
    prior_variance: Floats
    variance: Floats  # the posterior, for a sample of weight 1
    weights: Floats  # (n,) each sample's precision, with a geometric mean of 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """Every usable gene of a matrix, in the units of one contrast: its samples, or its subjects."""

    contrast: Contrast  # with `id` and `target` filled in
    design: Design
    genes: tuple[str, ...]  # sorted as text; a gene that matches the graphs has their ID
    values: Floats  # (genes, design.samples) on a log scale; finite, and no gene is constant
    observed: Bools | None = None  # like `values`: False where a cell is filled in; None if none is
    absent_from: Mapping[str, str] = field(default_factory=dict)  # by gene: the group that does not detect it
    fit: GeneFit
    symbols: Mapping[str, str] = field(default_factory=dict)  # by gene, from the matrix or the ID map
    input_ids: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by gene, where they differ
    kind: str = "log"  # the matrix's value type, as in --values
    left_out: tuple[Exclusion, ...] = ()
    notes: tuple[str, ...] = ()  # sentences on what was done to the values, for the report
    cautions: tuple[str, ...] = ()  # sentences on what the user should check
    suspects: tuple[str, ...] = ()  # the samples that cluster with another group, or their subjects
    processing: Mapping[str, Any] = field(default_factory=dict)  # `NoteCollector.processing`
    checksums: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by input

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of each gene in `values`."""
        return {gene: row for row, gene in enumerate(self.genes)}
