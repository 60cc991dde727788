"""The check that sex, from the sample sheet or from marker genes, is balanced across the groups."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from pathsource.core.arrays import Floats
from pathsource.core.design import RANK_TOLERANCE, Design
from pathsource.core.notes import NoteCollector
from pathsource.design.checks.unused_columns import MAX_P_VALUE, UnusedColumn
from pathsource.stats.variance_components import compute_model_basis

MIN_IMBALANCE = 0.25  # the squared correlation of sex with the groups at 3:1 against 1:3
MIN_MARKER_LOG_FC = 2  # between the sexes

_SEX_HEADERS = frozenset({"sex", "gender"})
_SEX_LEVELS = frozenset({"f", "m", "female", "male"})
_MARKER_IDS = {  # NCBI and Ensembl, of human and then mouse
    "XIST": ("7503", "ENSG00000229807", "213742", "ENSMUSG00000086503"),
    "RPS4Y1": ("6192", "ENSG00000129824"),
    "DDX3Y": ("8653", "ENSG00000067048", "26900", "ENSMUSG00000069045"),
    "EIF1AY": ("9086", "ENSG00000198692"),
    "KDM5D": ("8284", "ENSG00000012817", "20592", "ENSMUSG00000056673"),
    "UTY": ("7404", "ENSG00000183878", "22290", "ENSMUSG00000068457"),
    "USP9Y": ("8287", "ENSG00000114374"),
    "EIF2S3Y": ("26908", "ENSMUSG00000069049"),
}
_MARKERS = {name: symbol for symbol, ids in _MARKER_IDS.items() for name in (symbol, *ids)}


def find_marker_rows(genes: Sequence[str], symbols: Mapping[str, str]) -> dict[str, int]:
    """Return the index in `genes` of XIST and of each Y gene, by symbol."""
    names = (symbols.get(gene, gene).upper() for gene in genes)
    return {_MARKERS[name]: row for row, name in enumerate(names) if name in _MARKERS}


def check_sex(
    columns: Sequence[UnusedColumn], design: Design, markers: Mapping[str, Floats], notes: NoteCollector
) -> None:
    """Add a caution if sex follows the tested term. `markers` holds log values, shape (n,), by symbol."""
    sex_columns = [column for column in columns if _SEX_HEADERS.intersection(column.words)]
    is_tested = design.term.lower() in _SEX_HEADERS or _SEX_LEVELS.issuperset(map(str.lower, design.levels))
    if is_tested or any(column.is_ignored for column in sex_columns):
        return
    evidence = {}
    for column in sex_columns:
        if len(levels := sorted(set(column.labels) - {""})) > 1:
            indicator = (np.array(column.labels) == max(levels, key=column.labels.count)).astype(float)
            is_known = np.array(column.labels) != ""
            evidence[f"the column {column.name!r}"] = np.where(
                is_known, indicator, indicator[is_known].mean()
            )
    if markers:
        symbol = max(sorted(markers), key=lambda symbol: markers[symbol].var())
        values = markers[symbol]
        is_high = values > (values.min() + values.max()) / 2
        if is_high.any() and values[is_high].mean() - values[~is_high].mean() >= MIN_MARKER_LOG_FC:
            evidence[f"the expression of {symbol}"] = is_high.astype(float)
    if sources := [source for source, sex in evidence.items() if _is_unbalanced(sex, design)]:
        notes.add_caution(
            f"Sex differs between the groups, to judge by {' and '.join(sources)}, so findings may be due to "
            "sex. If a group has both sexes, name a column for it in --covariates."
        )


def _is_unbalanced(sex: Floats, design: Design) -> bool:
    """Return whether the tested term explains much, or significantly much, of `sex`, shape (n,)."""
    residuals = design.residualise(sex)
    total = residuals @ residuals
    if total < RANK_TOLERANCE:
        return False
    explained = min(np.square(residuals @ compute_model_basis(design)).sum() / total, 1)
    p_value = special.betaincc(design.term_df / 2, design.residual_df / 2, explained)
    return bool(explained / design.term_df + RANK_TOLERANCE >= MIN_IMBALANCE or p_value < MAX_P_VALUE)
