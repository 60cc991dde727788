"""The comparison of pathways and regulators across contrasts and subsets.

A set's effect is its weighted mean log fold change, less that of the median set. It is `specific` to a
contrast only if a test shows that it differs from the other contrasts' mean, never because those missed
significance.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from pathsource.core.arrays import Bools, Floats
from pathsource.core.results import COUNT, GENES, OK, REAL, TEXT, Result, get_gene_labels
from pathsource.stats.multiple_testing.adjustment import adjust_p_values
from pathsource.summary.tables import ContrastSummary, convert_frame

COMPARISON_SCHEMA = pa.schema(
    {
        **dict.fromkeys(["kind", "id", "name", "contrast", "subset", "status"], TEXT),
        "rank": COUNT,
        **dict.fromkeys(["effect", "standard_error", "q_value", "difference", "difference_q_value"], REAL),
        "pattern": TEXT,
        "shared_with": GENES,
    }
)
MIN_SETS_FOR_OFFSET = 10
_ESTIMATES = ["effect", "standard_error", "df"]


def compare_contrasts(contrasts: Sequence[ContrastSummary]) -> pa.Table:
    """Return the table `comparison`. The subsets of one contrast are compared with each other."""
    families: dict[str | None, list[ContrastSummary]] = {}
    for contrast in contrasts:
        subset = contrast.study.provenance["contrast"]["subset"]
        families.setdefault(None if subset is None else contrast.id.removesuffix(subset), []).append(contrast)
    frames = []
    for prefix, family in families.items():
        if len(family) > 1:
            frames += [_compare_sets(family, kind) for kind in ("pathway", "regulator")]
        untested = family[0].study.provenance["processing"].get("untested_subsets", {})
        rows = [(f"{prefix}{subset}", subset, status) for subset, status in untested.items()]
        frames.append(pd.DataFrame(rows, columns=["contrast", "subset", "status"]))
    tables = [convert_frame(frame, COMPARISON_SCHEMA) for frame in frames if len(frame)]
    return pa.concat_tables([COMPARISON_SCHEMA.empty_table(), *tables]).combine_chunks()


def compute_differences(
    effects: Floats, errors: Floats, df: Floats, correlations: Floats
) -> tuple[Floats, Floats]:
    """Return each effect less the mean of the others in its row, and the p-value of Welch's t test of that.

    The first three arrays are (n_sets, n_contrasts), and NaN where a set has no estimate. `correlations`,
    (n_contrasts, n_contrasts), are those of the estimates.
    """
    is_known = np.isfinite(effects) & np.isfinite(errors)
    other_counts = is_known.sum(axis=1, keepdims=True) - 1.0
    other_counts[other_counts < 1] = np.nan
    effects, errors = (np.where(is_known, array, 0) for array in (effects, errors))
    df = np.where(is_known, df, 1)
    differences = np.full(effects.shape, np.nan)
    p_values = np.full(effects.shape, np.nan)
    for column in range(effects.shape[1]):
        coefficients = np.where(np.arange(effects.shape[1]) == column, 1, -1 / other_counts)
        terms = coefficients * errors
        variance = np.maximum(np.sum(terms @ correlations * terms, axis=1), 1e-18)
        welch_df = np.sum(terms**2, axis=1) ** 2 / np.maximum(np.sum(terms**4 / df, axis=1), 1e-300)
        differences[:, column] = np.sum(coefficients * effects, axis=1)
        p_values[:, column] = 2 * special.stdtr(welch_df, -np.abs(differences[:, column]) / np.sqrt(variance))
    return np.where(is_known, differences, np.nan), np.where(is_known, p_values, np.nan)


def _compare_sets(family: Sequence[ContrastSummary], kind: str) -> pd.DataFrame:
    contrast_ids = np.array([contrast.id for contrast in family], dtype=object)
    estimates = [_get_estimates(contrast, kind) for contrast in family]
    sets = pd.concat(estimates).sort_values(["rank", "id"]).drop_duplicates("id")  # by their best rank
    aligned = [frame.set_index("id").reindex(sets["id"]) for frame in estimates]
    effects, errors, df, ranks, competitive_q = (
        np.column_stack([frame[name].to_numpy(float) for frame in aligned])
        for name in (*_ESTIMATES, "rank", "competitive_q")
    )
    effects -= _estimate_offsets(effects)
    p_values = 2 * special.stdtr(df, -np.abs(effects) / np.maximum(errors, 1e-9))
    q_values = np.where(np.isnan(errors), competitive_q, _adjust_cells(p_values))
    differences, difference_p = compute_differences(effects, errors, df, _correlate_estimates(family))
    difference_q = _adjust_cells(difference_p)

    alpha = family[0].study.provenance["options"]["alpha"]
    is_responding = q_values <= alpha
    signs = np.sign(effects)
    is_shared_with = (
        is_responding[:, :, None]
        & is_responding[:, None, :]
        & (signs[:, :, None] == signs[:, None, :])
        & ~np.eye(len(family), dtype=bool)
    )
    is_specific = is_responding & (difference_q <= alpha) & (differences * effects > 0)
    is_ranked: Bools = np.isfinite(ranks)
    patterns = np.select(
        [is_shared_with.any(axis=2), is_specific, is_responding],
        ["shared", "specific", "undetermined"],
        "none",
    )
    set_indices, contrast_indices = is_ranked.nonzero()
    subsets = np.array([contrast.study.provenance["contrast"]["subset"] for contrast in family], dtype=object)
    return pd.DataFrame(
        {
            "kind": kind,
            "id": sets["id"].to_numpy()[set_indices],
            "name": sets["name"].to_numpy()[set_indices],
            "contrast": contrast_ids[contrast_indices],
            "subset": subsets[contrast_indices],
            "status": OK,
            "rank": ranks[is_ranked],
            "effect": effects[is_ranked],
            "standard_error": errors[is_ranked],
            "q_value": q_values[is_ranked],
            "difference": differences[is_ranked],
            "difference_q_value": difference_q[is_ranked],
            "pattern": patterns[is_ranked],
            "shared_with": [contrast_ids[mask].tolist() for mask in is_shared_with[is_ranked]],
        }
    )


def _estimate_offsets(effects: Floats) -> Floats:
    """Return each contrast's median effect: what normalisation leaves in every set. 0 if the sets are few."""
    frame = pd.DataFrame(effects)
    return frame.median().where(frame.count() >= MIN_SETS_FOR_OFFSET, 0).to_numpy(float)


def _get_estimates(contrast: ContrastSummary, kind: str) -> pd.DataFrame:
    """Return `id`, `name`, `rank`, `competitive_q` and the estimates of the ranked sets of one kind."""
    if kind == "pathway":
        ranked = contrast.pathways.dropna(subset="rank")
        names = {"pathway_id": "id", "title": "name", "enrichment_q_value": "competitive_q"}
        stored = contrast.study["enrichment"].set_index("pathway_id")[_ESTIMATES]
        return ranked[[*names, "rank"]].rename(columns=names).join(stored, on="id")
    if "regulators" not in contrast.results:
        return pd.DataFrame(columns=["id", "name", "rank", "competitive_q", *_ESTIMATES])
    regulators = contrast.results["regulators"]["regulators"]
    return regulators[["rank", *_ESTIMATES]].assign(
        id=regulators["gene_id"], name=get_gene_labels(regulators), competitive_q=regulators["q_value"]
    )


def _correlate_estimates(family: Sequence[ContrastSummary]) -> Floats:
    """Return the correlation of the contrasts' estimates, which arises where they share samples."""
    influences = pd.concat([_get_influences(contrast.study) for contrast in family], axis=1)
    vectors = influences.fillna(0).to_numpy(float)
    correlations = vectors.T @ vectors
    np.fill_diagonal(correlations, 1)
    return correlations


def _get_influences(result: Result) -> pd.Series[float]:
    """Return each sample's influence, keyed by its matrix, its subset and its name."""
    record = result.provenance
    samples = result["samples"]
    origin = (record["checksums"].get("expression"), record["contrast"]["subset"])
    return pd.Series(samples["influence"].to_numpy(), [repr((origin, name)) for name in samples["sample"]])


def _adjust_cells(p_values: Floats) -> Floats:
    return adjust_p_values(p_values.ravel(), "bh").reshape(p_values.shape)
