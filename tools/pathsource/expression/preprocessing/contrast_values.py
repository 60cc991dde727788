"""The values of one contrast: depth correction, filtering, log transformation and imputation."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats
from pathsource.core.design import MIN_GROUP_SIZE, Design
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.design.subjects import Units
from pathsource.expression.preprocessing.aggregation import RowGroups, aggregate_rows, average_rows, sum_rows
from pathsource.expression.preprocessing.count_scale import MIN_GENES, CountScale
from pathsource.expression.preprocessing.depth import correction
from pathsource.expression.preprocessing.normalisation import (
    MIN_READS,
    compute_cpm_scale,
    compute_library_sizes,
    compute_pseudocount,
    is_expressed,
    is_variable,
    log_transform,
)
from pathsource.expression.preprocessing.preparation import has_counts
from pathsource.expression.preprocessing.presence import censor_absent_genes
from pathsource.expression.preprocessing.scale_detection import ValueType
from pathsource.stats.imputation import impute_from_factors, is_measured_enough
from pathsource.stats.sample_weights import MAX_GENES, subsample_rows


class ContrastValues(NamedTuple):
    genes: tuple[str, ...]
    values: Floats  # (genes, samples): finite log values
    observed: Bools | None  # False where a value is imputed; None if none is
    absent_from: Mapping[str, str]  # by gene: the group whose missing values were set to the detection limit


class _CountFilter(NamedTuple):
    passes: Bools  # (genes,)
    rule: str
    depth: str


class ContrastLogs(NamedTuple):
    """The depth-corrected log values of a contrast, before any gene is excluded."""

    genes: tuple[str, ...]
    values: Floats  # (samples, genes); NaN if missing
    count_filter: _CountFilter | None  # if the values derive from counts
    is_censored: bool  # whether a missing value may be one below the detection limit

    def subsample_genes(self, design: Design) -> Floats:
        """Return finite values of evenly spaced usable genes, shape (genes, samples)."""
        is_usable = is_variable(self.values) & (self.count_filter.passes if self.count_filter else True)
        values = self.values[:, subsample_rows(np.flatnonzero(is_usable), MAX_GENES)]
        return correction.fill_with_group_means(values, design).T


def prepare_contrast_values(
    logs: ContrastLogs, design: Design, units: Units | None, notes: NoteCollector
) -> ContrastValues:
    """Return the values of the genes that are testable under `design` and `units`, overwriting `logs`."""
    values, count_filter = logs.values, logs.count_filter
    genes = np.array(logs.genes, dtype=object)
    is_retained = np.ones(len(genes), dtype=bool)

    def apply_filter(passes: Bools, reason: str, level: int = logging.INFO) -> None:
        notes.exclude("gene", genes[is_retained & ~passes], reason, level)
        is_retained[~passes] = False

    observed = np.isfinite(values).T
    absent_from: dict[str, str] = {}
    if not observed.all():
        is_measured = _is_measured(observed, design, units)
        if logs.is_censored:
            levels = censor_absent_genes(values.T, design, units, ~is_measured)
            absent_from = {genes[row]: level for row, level in levels.items()}
            observed = np.isfinite(values).T
            is_measured = _is_measured(observed, design, units)
        reason = "missing throughout one group, which may be chance"
        apply_filter(is_measured | ~_find_absent_genes(observed, design), reason, logging.WARNING)
        apply_filter(is_measured, "missing in too many of the compared samples", logging.WARNING)
    if count_filter and not count_filter.passes.all():
        apply_filter(count_filter.passes, f"too few reads: under {count_filter.rule}")
        notes.add(f"Genes with {count_filter.rule}, at {count_filter.depth}, were tested.")
    apply_filter(is_variable(values), "constant in the compared samples")
    genes = genes[is_retained]
    values = values.T[is_retained]
    observed = observed[is_retained]
    if missing_count := observed.size - np.count_nonzero(observed):
        impute_from_factors(values, observed, design)
        notes.processing["imputed_fraction"] = float(missing_count / observed.size)
        notes.add(
            f"Of the tested genes' values, {missing_count:,} ({missing_count / observed.size:.1%}) were "
            "missing. They played no part in a gene's own test, and were elsewhere predicted without regard "
            "to the tested term."
        )
    if design.covariates:
        has_residual = np.ptp(design.residualise(values), axis=1) > 1e-5 * np.ptp(values, axis=1)
        if not has_residual.all():
            notes.exclude("gene", genes[~has_residual], "constant once the covariates are taken out")
            genes = genes[has_residual]
            values = values[has_residual]
            observed = observed[has_residual]
    absent_from = {gene: absent_from[gene] for gene in genes if gene in absent_from}
    if absent_from:
        notes.processing["absent_gene_count"] = len(absent_from)
        notes.add(
            f"Detection differed between the groups (FDR 5%) for {format_count(len(absent_from), 'gene')}: "
            f"{format_name_list(absent_from)}. Their absent values were set to the detection limit, so their "
            "fold changes are approximate."
        )
    return ContrastValues(tuple(genes), values, None if observed.all() else observed, absent_from)


def compute_contrast_logs(
    values: Floats,
    kind: ValueType,
    scale: CountScale | None,
    design: Design,
    gene_rows: RowGroups,
    notes: NoteCollector,
) -> ContrastLogs:
    """Return the depth-corrected log values of the genes of `gene_rows`, which maps each to its rows.

    `values`, shape (samples, rows), are counts if `has_counts(kind, scale)`, and otherwise log values. They
    are overwritten.
    """
    if scale is None:
        values = aggregate_rows(values, gene_rows, average_rows, notes)
        return ContrastLogs(tuple(gene_rows), values, None, is_censored=kind != "methylation")
    is_counts = has_counts(kind, scale)
    if is_counts:
        if len(design.samples) < len(scale.count_scales):
            scale = _compute_subset_scale(values, kind, scale, design.samples)
        normalised = np.multiply(values, scale.get_count_scales(design.samples)[:, None], out=values)
    else:  # the input was log values that derive from counts
        normalised = np.exp2(values) - scale.pseudocount
    profile = correction.profile_depth(normalised, scale, design)
    min_samples = correction.compute_min_samples(design)
    notes.processing["count_filter"] = [MIN_READS, min_samples]
    is_testable = correction.is_testable(normalised, profile.filter_scale, min_samples)
    count_filter = _CountFilter(
        np.array([any(is_testable[row] for row in rows) for rows in gene_rows.values()]),
        f"{'' if scale.source == 'counted' else 'about '}{MIN_READS} reads in {min_samples} compared samples",
        "the shallowest group's median depth" if profile.is_confounded else "the median depth",
    )
    if is_counts:
        normalised = aggregate_rows(normalised, gene_rows, sum_rows, notes)
    else:
        values = aggregate_rows(values, gene_rows, average_rows, notes)
        normalised = np.exp2(values) - scale.pseudocount
    is_corrected = count_filter.passes & profile.is_confounded
    is_corrected[is_corrected] = is_variable(normalised[:, is_corrected])
    tested = normalised[:, is_corrected]
    if is_counts:
        values = log_transform(normalised, scale.pseudocount)
    if tested.size:
        values[:, is_corrected] = correction.correct_depth(tested, profile.count_scales, scale, design)
        notes.processing["is_depth_corrected"] = True
        notes.add(_describe_correction(profile.count_scales, scale, design))
    return ContrastLogs(tuple(gene_rows), values, count_filter, is_censored=False)  # a count of 0 is a value


def _is_measured(observed: Bools, design: Design, units: Units | None) -> Bools:
    """Return whether enough samples, and enough of `units`, have each gene, shape (genes,)."""
    is_measured = is_measured_enough(observed, design)
    return (
        is_measured & is_measured_enough(units.is_observed(observed), units.design) if units else is_measured
    )


def _compute_subset_scale(
    counts: Floats, kind: ValueType, scale: CountScale, samples: Sequence[str]
) -> CountScale:
    """Return the scale of a matrix that holds only `samples`, or `scale` if too few genes are expressed."""
    is_retained = is_expressed(counts, np.ones(len(samples)))
    if is_retained.sum() < MIN_GENES:
        return scale
    if kind == "counts":
        pseudocount, count_scales = compute_cpm_scale(compute_library_sizes(counts[:, is_retained]))
    else:
        count_scales = scale.get_count_scales(samples)
        library_sizes = compute_library_sizes(counts[:, is_retained] * count_scales[:, None])
        count_scales *= library_sizes.mean() / library_sizes
        pseudocount = compute_pseudocount(count_scales)
    return CountScale.from_array(pseudocount, samples, count_scales, scale.source)


def _describe_correction(count_scales: Floats, scale: CountScale, design: Design) -> str:
    action = "each gene's values were corrected for depth and weighted by their precision"
    if scale.source != "counted":
        return f"The variance of low-count genes followed {design.term!r}, as depth may, so {action}."
    return (
        f"Sequencing depth followed {design.term!r}, so {action}. The shallowest library, "
        f"{design.samples[count_scales.argmax()]!r}, has {np.median(count_scales) / count_scales.max():.0%} "
        "of the median depth."
    )


def _find_absent_genes(observed: Bools, design: Design) -> Bools:
    """Return whether each gene is missing throughout one group and complete in another, shape (genes,)."""
    groups = np.array(design.groups)
    members = [observed[:, groups == level] for level in design.levels]
    members = [group for group in members if group.shape[1] >= MIN_GROUP_SIZE]
    is_absent = np.any([~group.any(axis=1) for group in members], axis=0)
    is_complete = np.any([group.all(axis=1) for group in members], axis=0)
    return np.broadcast_to(is_absent & is_complete, len(observed))
