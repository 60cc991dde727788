"""Preprocessing that does not depend on the contrast: from a raw matrix to one row for each gene."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress

import numpy as np

from pathsource.core.arrays import Bools, Floats, group_rows, keep_consistent_names
from pathsource.core.errors import InputError
from pathsource.core.messages import format_count, log
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Values
from pathsource.core.study import UNMAPPED
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.options import MatrixOptions
from pathsource.expression.preprocessing import normalisation, scale_detection
from pathsource.expression.preprocessing.aggregation import (
    Aggregator,
    aggregate_duplicates,
    aggregate_rows,
    average_rows,
    select_rows,
    sum_rows,
)
from pathsource.expression.preprocessing.count_scale import (
    CountScale,
    ScaleSource,
    estimate_count_scales,
    estimate_scale_from_logs,
)
from pathsource.expression.preprocessing.effective_lengths import scale_by_length
from pathsource.expression.preprocessing.methylation import convert_to_m_values
from pathsource.expression.preprocessing.principal_components import compute_first_component
from pathsource.expression.preprocessing.quality_control import check_not_empty, check_samples
from pathsource.expression.preprocessing.sample_offsets import MIN_GENOME_WIDE, remove_offsets
from pathsource.expression.preprocessing.scale_detection import ValueType
from pathsource.expression.preprocessing.subsets import Subset, apply_sample_check, split_samples
from pathsource.expression.readers.matrix import Matrix
from pathsource.identifiers.id_diagnosis import TRANSCRIPT
from pathsource.identifiers.id_map import IdMap, record_mapping
from pathsource.io.tables.cells import MAX_MAGNITUDE


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneMatrix:
    """The preprocessed values of distinct genes, with their symbols and aliases."""

    ids: list[str]  # sorted as text, distinct
    samples: Sequence[str]
    values: Floats  # (samples, genes): counts if `has_counts(kind, scale)`, else log values; NaN if missing
    kind: ValueType  # of the input
    is_log2: bool = True  # False if the input is logs whose base is not verified
    scale: CountScale | None = None  # if the values derive from read counts
    symbols: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, list[str]] = field(default_factory=dict)  # NCBI Gene IDs, Ensembl IDs, locus tags


def has_counts(kind: ValueType, scale: CountScale | None) -> bool:
    """Return whether a matrix is held as counts. Input of type "log" keeps its log values."""
    return scale is not None and kind != "log"


def compute_log_values(
    values: Floats, kind: ValueType, scale: CountScale | None, samples: Sequence[str]
) -> Floats:
    """Return `values`, shape (samples, genes), on the log scale. Log values are not copied."""
    return scale.to_log_values(values, samples) if scale and has_counts(kind, scale) else values


def preprocess_matrix(
    matrix: Matrix, options: MatrixOptions, id_map: IdMap | None, notes: NoteCollector
) -> tuple[Matrix, GeneMatrix]:
    """Check, filter and normalise `matrix`, overwriting its values. Counts are not log-transformed.

    Return it without the samples that failed a check within their subset, and its genes. Genes keep their
    IDs. The counts of IDs that `id_map` maps to one gene are summed under the first ID.
    """
    label = matrix.label
    keep = options.keep_samples
    requested_type = "counts" if options.values == "auto" and matrix.is_counts else options.values
    for sample in matrix.values:
        sample[np.isinf(sample)] = np.nan
    gene_names = _name_genes(matrix.genes, id_map)
    if matrix.effective_lengths is not None and requested_type == "counts":
        row_genes = [gene_names[gene] for gene in matrix.genes]
        matrix = replace(matrix, values=scale_by_length(matrix.values, matrix.effective_lengths, row_genes))
        notes.add("The counts were corrected for transcript length, as tximport's lengthScaledTPM is.")
        notes.processing["length_correction"] = "lengthScaledTPM"
    matrix = apply_sample_check(
        matrix, partial(check_not_empty, label=label, keep=keep), options.split_by, notes
    )
    matrix = _select_usable_rows(matrix, notes)
    is_log = _prepare_scale(matrix, requested_type, notes)
    is_methylation = requested_type == "methylation"
    check = partial(
        check_samples,
        genes=matrix.genes,
        is_log=is_log,
        label=label,
        keep=keep,
        is_methylation=is_methylation,
    )
    matrix = apply_sample_check(matrix, check, options.split_by, notes)
    subsets = split_samples(matrix.samples, matrix.sheet, options.split_by)
    kind: ValueType = "methylation"
    is_log2 = True
    if not is_methylation:
        kind, description, is_log2 = scale_detection.detect_value_type(matrix.values, requested_type, is_log)
        notes.add(f"The values were taken as {description}.")
    if requested_type == "auto":
        log.info("If they are of another kind, say so with --values.")
    genes = GeneMatrix(
        ids=matrix.genes, samples=matrix.samples, values=matrix.values, kind=kind, is_log2=is_log2
    )
    if kind in ("counts", "linear"):
        _clip_negative_values(genes.values, genes.ids, kind, label, notes)
        genes = _prepare_counts(genes, gene_names, subsets, label, notes)
    else:
        if kind == "intensities" and not (is_log and requested_type == kind):
            _mark_zeros_missing(np.maximum(genes.values, 0, out=genes.values), notes)
            np.log2(genes.values, out=genes.values)
        genes = _prepare_log_values(genes, requested_type == "auto", subsets, notes)
    notes.processing |= {"values": kind, "is_log2": genes.is_log2}
    return matrix, replace(
        genes,
        symbols={gene: matrix.symbols[gene] for gene in genes.ids if gene in matrix.symbols},
        aliases={gene: matrix.aliases[gene] for gene in genes.ids if gene in matrix.aliases},
    )


def aggregate_sites(
    genes: GeneMatrix, site_genes: Mapping[str, list[str]], notes: NoteCollector
) -> GeneMatrix:
    """Return the first principal component of each gene's CpG sites. `site_genes` lists each site's genes."""
    groups = group_rows(
        (gene, row) for row, site in enumerate(genes.ids) for gene in site_genes.get(site, ())
    )
    unmapped = [site for site in genes.ids if not site_genes.get(site)]
    notes.add(
        f"Of {format_count(len(genes.ids), 'CpG site')}, {len(genes.ids) - len(unmapped):,} belong to "
        f"{format_count(len(groups), 'gene')}."
    )
    notes.exclude("gene", unmapped, "a CpG site without a gene", code=UNMAPPED)
    notes.processing["site_aggregation"] = "first_component"
    values = aggregate_rows(genes.values, groups, compute_first_component, notes)
    return replace(genes, ids=list(groups), values=values, symbols={}, aliases={})


def apply_id_map(genes: GeneMatrix, id_map: IdMap, notes: NoteCollector) -> GeneMatrix:
    """Return `genes` under the target IDs. Exclude unmapped IDs, which could collide with target IDs."""
    targets = id_map.targets
    groups = group_rows((targets[gene], row) for row, gene in enumerate(genes.ids) if gene in targets)
    record_mapping(id_map, genes.ids, notes)
    symbols = keep_consistent_names(
        (targets[gene], name) for gene, name in genes.symbols.items() if gene in targets
    )
    return replace(
        genes,
        ids=list(groups),
        values=aggregate_rows(genes.values, groups, _select_aggregator(genes), notes),
        symbols={gene: name for gene, name in (symbols | id_map.symbols).items() if gene in groups},
        aliases={gene: id_map.aliases[gene] for gene in groups if gene in id_map.aliases},
    )


def drop_constant_genes(genes: GeneMatrix, notes: NoteCollector) -> GeneMatrix:
    """Return the genes whose log values vary, overwriting `genes.values`."""
    blocks = np.array_split(genes.values, genes.values.size // normalisation.BLOCK_SIZE + 1, axis=1)
    log_blocks = (compute_log_values(block, genes.kind, genes.scale, genes.samples) for block in blocks)
    is_constant = np.concatenate([normalisation.is_constant(block) for block in log_blocks])
    ids, values = _filter_genes(~is_constant, "constant", genes.ids, genes.values, notes)
    return replace(genes, ids=ids, values=values)


def _select_aggregator(genes: GeneMatrix) -> Aggregator:
    """Return the function that aggregates rows of `genes`: a sum for counts, and a mean for log values."""
    scale = genes.scale
    if not (scale and has_counts(genes.kind, scale)):
        return average_rows
    count_scales = scale.get_count_scales(genes.samples)

    def sum_counts(counts: Floats) -> Floats:
        sums = sum_rows(counts * count_scales[:, None]) / count_scales
        scale.round_counts(sums[:, None], genes.samples)
        return sums

    return sum_counts


def _filter_genes(
    is_retained: Bools, reason: str, names: list[str], values: Floats, notes: NoteCollector
) -> tuple[list[str], Floats]:
    notes.exclude("gene", compress(names, ~is_retained), reason)
    return list(compress(names, is_retained)), values if is_retained.all() else select_rows(
        values, np.flatnonzero(is_retained)
    )


def _select_usable_rows(matrix: Matrix, notes: NoteCollector) -> Matrix:
    """Return the rows that have values, in an order independent of the file's."""
    values = matrix.values
    has_values = ~np.isnan(np.fmax.reduce(values, axis=0))
    if max(np.nanmax(values), -np.nanmin(values)) > MAX_MAGNITUDE:
        gene = matrix.genes[np.nanargmax(np.abs(values)) % len(matrix.genes)]
        raise InputError(
            f"{matrix.label}: gene {gene!r} has a value past {MAX_MAGNITUDE:g}, the limit. Correct it.",
            ExpressionCause.VALUE_TOO_LARGE,
            gene=gene,
        )
    genes = matrix.genes
    row_counts = Counter(compress(matrix.genes, has_values))
    notes.exclude("gene", set(compress(genes, ~has_values)) - row_counts.keys(), "no values")
    order = np.flatnonzero(has_values).tolist()
    if len(row_counts) < len(order):
        order.sort(key=lambda row: values[:, row].tobytes() if row_counts[genes[row]] > 1 else b"")
    order.sort(key=genes.__getitem__)
    return replace(matrix, genes=[genes[row] for row in order], values=select_rows(values, order))


def _mark_zeros_missing(values: Floats, notes: NoteCollector) -> None:
    if count := np.count_nonzero(zeros := values == 0):
        values[zeros] = np.nan
        notes.add(f"Took {format_count(int(count), 'zero')} for missing values.")


def _clip_negative_values(
    values: Floats, names: list[str], kind: ValueType, label: str, notes: NoteCollector
) -> None:
    if negative_count := np.count_nonzero(values < 0):
        if kind == "counts":
            gene = names[np.nanargmin(values) % len(names)]
            raise InputError(
                f"{label}: gene {gene!r} has a negative value, which is not a valid count. "
                "Correct it, write NA if "
                "it is missing, or set the value type with --values.",
                ExpressionCause.NEGATIVE_COUNT,
                gene=gene,
            )
        notes.add(f"Raised {format_count(int(negative_count), 'negative value')} to 0.")
        np.maximum(values, 0, out=values)


def _prepare_scale(matrix: Matrix, requested_type: Values, notes: NoteCollector) -> bool:
    """Return whether the values are logs, after converting beta values and marking zeros that are missing."""
    if requested_type == "methylation":
        convert_to_m_values(matrix.values, notes)
    if requested_type not in ("auto", "intensities"):
        return requested_type in ("log", "methylation")
    is_log = scale_detection.is_log_scale(matrix.values, matrix.label)
    if is_log and (requested_type == "intensities" or scale_detection.has_zeros_for_missing(matrix.values)):
        _mark_zeros_missing(matrix.values, notes)
    return is_log


def _name_genes(ids: Sequence[str], id_map: IdMap | None) -> dict[str, str]:
    """Return the name of each ID's gene: its target if it is a transcript or shares that, else the ID."""
    names = {gene: gene for gene in ids}
    targets = id_map.intermediate_targets | id_map.targets if id_map else {}
    for target, members in group_rows((targets[gene], gene) for gene in names if gene in targets).items():
        if len(members) > 1 or TRANSCRIPT.match(members[0]):
            is_ambiguous = target in names and target not in members  # another row has this ID
            names |= dict.fromkeys(members, members[0] if is_ambiguous else target)
    return names


def _prepare_log_values(
    genes: GeneMatrix, is_detected: bool, subsets: Sequence[Subset], notes: NoteCollector
) -> GeneMatrix:
    """Aggregate and filter log values. Remove the offsets of intensities and of detected genome-wide logs."""
    is_detected_log = is_detected and genes.kind == "log"
    scale = estimate_scale_from_logs(genes.values, genes.samples) if is_detected_log else None
    has_values = ~np.isnan(np.fmax.reduce(genes.values, axis=0))
    notes.exclude("gene", set(genes.ids) - set(compress(genes.ids, has_values)), "no values")
    names = list(compress(genes.ids, has_values))
    values = genes.values if has_values.all() else select_rows(genes.values, np.flatnonzero(has_values))
    aggregator = compute_first_component if genes.kind == "methylation" else average_rows
    names, values = aggregate_duplicates(names, values, aggregator, notes)
    names, values = _filter_genes(~normalisation.is_constant(values), "constant", names, values, notes)
    is_log2 = genes.is_log2 or (scale is not None and scale.source == "counted")
    genes = replace(genes, ids=names, values=values, scale=scale, is_log2=is_log2)
    if not (genes.kind == "intensities" or (is_detected_log and len(names) >= MIN_GENOME_WIDE)):
        return genes
    notes.processing["normalisation"] = "mode" if len(names) >= MIN_GENOME_WIDE else "median"
    offsets = remove_offsets(values, subsets, scale.pseudocount if scale else None)
    notes.add(
        "Each sample's log values were shifted by the offset that its unchanged genes share, "
        f"at most by {np.abs(offsets).max():.2g}."
    )
    if scale:
        count_scales = scale.get_count_scales(genes.samples) * 2**-offsets
        scale = CountScale.from_array(scale.pseudocount, genes.samples, count_scales, scale.source)
    return replace(genes, scale=scale)


def _prepare_counts(
    genes: GeneMatrix,
    gene_names: Mapping[str, str],
    subsets: Sequence[Subset],
    label: str,
    notes: NoteCollector,
) -> GeneMatrix:
    """Return the genes that are expressed in any subset, with their scale. Linear values become counts."""
    first_ids = {gene_names[gene]: gene for gene in reversed(genes.ids)}
    names, values = aggregate_duplicates(
        [gene_names[gene] for gene in genes.ids], genes.values, sum_rows, notes
    )
    is_counts = genes.kind == "counts"
    count_scales, factors = np.ones(len(values)), np.empty(len(values))
    source: ScaleSource = "counted"
    is_retained = np.zeros(len(names), dtype=bool)
    for subset in subsets:
        subset_values = values[subset]
        if not is_counts:
            count_scales[subset], source = estimate_count_scales(subset_values)
        is_expressed = normalisation.is_expressed(subset_values, count_scales[subset])
        is_retained |= is_expressed
        library_sizes = normalisation.compute_library_sizes(subset_values, is_expressed)
        factors[subset] = (
            normalisation.compute_cpm_scale(library_sizes)[1]
            if is_counts
            else library_sizes.mean() / library_sizes
        )
    qualifier = "" if is_counts else "about "
    rule = f"{qualifier}{normalisation.MIN_READS} reads in {normalisation.MIN_SAMPLES} samples"
    if len(subsets) > 1:
        rule += " of one subset"
    if not is_retained.any():
        raise InputError(
            f"{label} has no gene with {rule}. If these are not counts, say so with --values.",
            ExpressionCause.NO_EXPRESSED_GENES,
        )
    names, values = _filter_genes(is_retained, f"too few reads: under {rule}", names, values, notes)
    is_constant = normalisation.is_constant(values)
    pseudocount = normalisation.compute_pseudocount(count_scales * factors)
    action = (
        f"normalised by TMM to log2 counts per million, with a prior count of {normalisation.PRIOR_COUNT}"
        if is_counts
        else f"scaled by TMM and turned into log2(x + {pseudocount:.2g})"
    )
    notes.add(
        f"The values were {action}." if is_retained.all() else f"Genes with {rule} were kept, and {action}."
    )
    notes.processing["normalisation"] = "tmm"
    scale = CountScale.from_array(pseudocount, genes.samples, count_scales * factors, source)
    values /= count_scales[:, None]
    scale.round_counts(values, genes.samples)
    names, values = _filter_genes(~is_constant, "constant", names, values, notes)
    return replace(genes, ids=[first_ids[name] for name in names], values=values, scale=scale)
