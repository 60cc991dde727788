"""The contrast, and the options that all methods share. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pathsource.core.declaration import Options, declare_option

Edges = Literal["all", "direct"]
Values = Literal["auto", "counts", "linear", "intensities", "log", "methylation"]
Adjustment = Literal["bh", "bonferroni", "holm", "hochberg", "by", "none"]

MIN_PERMUTATIONS = 100
MAX_PERMUTATIONS = 1_000_000

# The field of `Contrast` for each key of its stored record. The keys are part of the file format.
_CONTRAST_FIELDS = {
    "reference": "reference",
    "target": "target",
    "variable": "variable",
    "covariates": "covariates",
    "numeric_covariates": "numeric_covariates",
    "formula": "formula",
    "term": "term",
    "coefficient": "coefficient",
    "levels": "levels",
    "exclude_column": "exclude_column",
    "exclude_values": "exclude_values",
    "subset_column": "subset_column",
    "subset": "subset",
    "subject": "subject",
    "ignore_columns": "ignore_columns",
    "id": "id",
    "kind": "kind",
    "heading": "heading",
    "meaning": "meaning",
    "unit": "unit",
}


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """What is tested: two levels of a column of the sample sheet, or an effect in a formula's model.

    Of two levels, effects are target minus reference; `target` may be None where there is one other level.
    """

    reference: str | None = None
    target: str | None = None
    variable: str = "group"
    covariates: tuple[str, ...] = ()
    numeric_covariates: tuple[str, ...] = ()
    formula: str | None = None
    term: str | None = None
    coefficient: str | None = None  # in place of `term`: a linear contrast of coefficients, as R names them
    levels: tuple[str, ...] = ()  # baselines, as COLUMN=LEVEL
    exclude_column: str | None = None  # samples with one of `exclude_values` in it are left out
    exclude_values: tuple[str, ...] = ()
    subset_column: str | None = None  # only the samples with `subset` in it are compared
    subset: str | None = None
    subject: str | None = None  # the column that identifies correlated samples; filled in if it is detected
    ignore_columns: tuple[str, ...] = ()  # exempt from the checks of unused columns
    id: str | None = None

    # These and `id` are filled in with the design. So are `reference` and `target`, if it has two groups.
    kind: str = "groups"  # or quantity, factor or interaction
    heading: str = ""
    meaning: str | None = None  # follows "up means"; None where the test has no sign
    unit: str = ""  # of a fold change, such as "per unit of dose"

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Contrast:
        """Read the form that `to_record` returns."""
        values: dict[str, Any] = {name: record[key] for key, name in _CONTRAST_FIELDS.items()}
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        return cls(**values)

    def to_record(self) -> dict[str, Any]:
        """Return the stored form, which has JSON types."""
        values = {key: getattr(self, name) for key, name in _CONTRAST_FIELDS.items()}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}

    def with_groups(self, reference: str, target: str) -> Contrast:
        """Return this contrast with the ID and descriptions of a comparison of `target` with `reference`."""
        return replace(
            self,
            reference=reference,
            target=target,
            id=self.id or f"{target}_vs_{reference}",
            heading=f"{target} compared with {reference}",
            meaning=f"higher in {target} than in {reference}",
        )

    def with_subset_name(self) -> Contrast:
        """Return this contrast with `subset`, if it has one, appended to its ID and heading."""
        if self.subset_column is None:
            return self
        return replace(self, id=f"{self.id}.{self.subset}", heading=f"{self.heading}, in {self.subset}")


def declare_edges_option(default: Edges | None, **details: Any) -> Any:
    meaning = (
        "direct keeps only the relations between genes; all adds edges through complexes, compounds and "
        "reactions"
    )
    return declare_option("text", meaning, default, choices=Edges, is_prefixed=True, **details)


@dataclass(frozen=True, kw_only=True)
class MethodOptions(Options):
    """The statistical options of every method."""

    min_genes: int = declare_option(
        "integer", "test only pathways with this many measured genes", 5, metavar="N", minimum=1
    )
    alpha: float = declare_option("number", "the significance level", 0.05, metavar="P", minimum=0, maximum=1)
    permutations: int | None = declare_option(
        "integer",
        "the number of resamples",
        metavar="N",
        minimum=MIN_PERMUTATIONS,
        maximum=MAX_PERMUTATIONS,
        shown_default="each method chooses",
    )
    seed: int = declare_option("integer", "fixes the resamples", 0, metavar="N", minimum=0)


@dataclass(frozen=True, kw_only=True)
class TriangulationOptions(Options):
    edges: Edges = declare_edges_option("all")


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions(Options):
    """Options of parallel execution. None of them changes a result."""

    threads: int = declare_option(
        "integer", "the most threads that are busy at once", 1, metavar="N", minimum=1
    )
    strict: bool = declare_option("flag", "stop at an unexpected failure in one pathway, rather than go on")
    shard: tuple[int, int] = declare_option(
        "shard", "analyse share I of N, from 1; combine-results joins the shares", (1, 1), metavar="I/N"
    )
