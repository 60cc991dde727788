"""Detection of single-cell matrices, whose observations are not independent replicates."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathsource.core.arrays import Floats
from pathsource.core.errors import InputError
from pathsource.expression.causes import ExpressionCause
from pathsource.identifiers.id_diagnosis import matches_majority
from pathsource.io.tables.cells import normalise_header

MIN_CELL_COUNT = 100  # with fewer observations, only names and annotations are checked
MAX_BULK_ZERO_FRACTION = 0.75  # of the values of detected genes; about 0.5 in bulk RNA-seq

_CELL_NAME = re.compile(r"(.*[\W_])?[ACGT]{14,16}([-_.]\w+)*$|[ACGT]{12,}$|(?i:cell)[-_. ]?\d+$")
_CELL_COLUMN = re.compile(
    r"cellbarcode|cellid|leiden.*|louvain.*|seuratclusters|n(count|feature)rna|.*doublet.*|numis?"
)
_DONOR_COLUMN = re.compile(r"(sample|donor|patient|subject|individual|mouse|animal)(id|name)?|origident")
_EXPLANATION = (
    "Cells of one donor are not independent, so a test that took them for replicates would call almost "
    "everything significant."
)


def reject_single_cells(
    label: str, names: Sequence[str], values: Floats, obs: pd.DataFrame | None = None
) -> None:
    """Raise InputError if the observations are single cells. `values` is (observations, genes)."""
    evidence = _find_evidence_in_values(len(names), values) or (
        obs is not None and _find_evidence_in_obs(obs)
    )
    if (len(names) >= MIN_CELL_COUNT or obs is not None) and matches_majority(names, _CELL_NAME):
        evidence = f"they have names such as {names[0]!r}"
    if not evidence:
        return
    donor_columns = (
        [] if obs is None else [name for name in obs if _DONOR_COLUMN.fullmatch(normalise_header(str(name)))]
    )
    option = f"`--pseudobulk {donor_columns[0]}`" if donor_columns else "--pseudobulk"
    remedy = (
        "Sum the counts of each sample's cells, or give the cells as .h5ad with --pseudobulk."
        if obs is None
        else f"Sum them by sample with {option}, and separate cell types with --split-by."
    )
    raise InputError(
        f"{label} seems to hold {len(names):,} single cells. {remedy} Evidence: {evidence}. {_EXPLANATION}"
        + ("" if obs is None else " If they are samples, give them as a table."),
        ExpressionCause.SINGLE_CELLS,
        cell_count=len(names),
        evidence=evidence,
        donor_columns=donor_columns,
    )


def _find_evidence_in_values(observation_count: int, values: Floats) -> str | None:
    subsample = values[:: len(values) // MIN_CELL_COUNT + 1]
    if observation_count < MIN_CELL_COUNT or not (positive := subsample[subsample > 0]).size:
        return None
    zero_fraction = np.mean(subsample[:, (subsample > 0).any(axis=0)] == 0)
    is_shallow = (
        zero_fraction > MAX_BULK_ZERO_FRACTION and np.median(positive) < 10
    )  # unlike intensities with missing values
    return f"{zero_fraction:.0%} of its values are 0" if is_shallow else None


def _find_evidence_in_obs(obs: pd.DataFrame) -> str | None:
    for name, column in obs.items():
        key = normalise_header(str(name))
        if len(obs) >= MIN_CELL_COUNT and _CELL_COLUMN.fullmatch(key):
            return f"obs has the column {name!r}"
        if len(obs) >= 2 * MIN_CELL_COUNT and key.startswith("celltype") and column.nunique() > 1:
            return f"obs has the column {name!r}"
        if _DONOR_COLUMN.fullmatch(key) and len(obs) >= 10 * (donor_count := column.nunique()) > 20:
            return f"they come from only {donor_count:,} values of {name!r}"
    return None
