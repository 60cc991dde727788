"""Construction of a study from a prepared matrix, a contrast and the pathway graphs."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pathsource.core.arrays import Floats, group_rows
from pathsource.core.design import Design
from pathsource.core.errors import InputError, UsageError
from pathsource.core.messages import format_count, format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.core.pathway import Pathway
from pathsource.core.study import Study
from pathsource.design.builder import build_design, find_units
from pathsource.design.checks.sex import check_sex, find_marker_rows
from pathsource.design.checks.unused_columns import (
    UnusedColumn,
    check_confounders,
    detect_paired_subjects,
    detect_subjects,
    list_unused_columns,
)
from pathsource.design.subjects import Units, add_factor, is_estimable_within
from pathsource.expression.causes import ExpressionCause
from pathsource.expression.prepared_matrix import Expression
from pathsource.expression.preprocessing.contrast_values import (
    ContrastLogs,
    compute_contrast_logs,
    prepare_contrast_values,
)
from pathsource.expression.preprocessing.quality_control import find_mislabelled_samples
from pathsource.expression.subject_means import average_subjects
from pathsource.identifiers.matching import Matches, MatrixGenes, collect_graph_genes, match_genes
from pathsource.stats.linear_models import fit_genes

LOW_COVERAGE = 0.25


def build_study(
    expression: Expression, contrast: Contrast, pathways: Sequence[Pathway], matches: Matches | None = None
) -> Study:
    """Return the study of `contrast`, with genes under the graphs' IDs. Contrasts can share `matches`."""
    if expression.sheet is None:
        raise UsageError(
            "a comparison needs a sample sheet. Give --samples.", ExpressionCause.SAMPLE_SHEET_REQUIRED
        )
    notes = NoteCollector(
        list(expression.notes),
        list(expression.left_out),
        list(expression.cautions),
        dict(expression.processing),
    )
    contrast, design = build_design(expression.sheet, contrast, notes)
    matches = match_genes(expression, pathways) if matches is None else matches
    gene_rows = label_matched_rows(expression, matches)
    sample_indices = {sample: index for index, sample in enumerate(expression.samples)}
    values = expression.measurements.take([sample_indices[sample] for sample in design.samples], axis=0)
    units = find_units(expression.sheet, contrast, design)
    columns = list_unused_columns(expression.sheet, contrast, design)
    logs = compute_contrast_logs(values, expression.kind, expression.scale, design, gene_rows, notes)
    if contrast.subject is None and (detected := _detect_units(logs, columns, contrast, design, notes)):
        subject, units = detected
        contrast = replace(contrast, subject=subject)
        if subjects := units.design.factors.get(subject):
            design = add_factor(design, subject, [subjects[index] for index in units.subject_indices])
    prepared = prepare_contrast_values(logs, design, units, notes)
    del logs  # it is as large as the matrix
    if not prepared.genes:
        raise InputError(
            f"{expression.label} has no gene that is measured and varies in {contrast.id}. Check it.",
            ExpressionCause.NO_TESTABLE_GENES,
            contrast=contrast.id,
        )
    sample_values, sample_design, sample_columns = prepared.values, design, columns
    if units is None:
        fit = fit_genes(prepared.values, design, prepared.observed)
        unit_names = design.samples
    else:
        prepared, fit = average_subjects(prepared, design, units, str(contrast.subject), notes)
        columns = [column.select_units(units) for column in columns if column.name != contrast.subject]
        design = units.design
        unit_names = tuple(design.samples[index] for index in units.subject_indices.tolist())
    genes, values, observed, absent_from = prepared
    report_coverage(len(matches.keys() & genes), pathways, notes)
    gene_rows = {gene: gene_rows[gene] for gene in genes}
    symbols = collect_symbols(expression, gene_rows)
    omitted_names = check_confounders(columns, design, values, expression.sheet.label, notes)
    check_sex(
        columns,
        design,
        {symbol: values[row] for symbol, row in find_marker_rows(genes, symbols).items()},
        notes,
    )
    omitted_factors = [column for column in sample_columns if column.name in omitted_names]
    suspects = _find_suspects(sample_values, sample_design, omitted_factors, expression.keep_samples)
    _warn_of_mislabelling(suspects, notes)
    return Study(
        contrast=contrast,
        design=design,
        genes=genes,
        values=values,
        observed=observed,
        absent_from=absent_from,
        fit=fit,
        symbols=symbols,
        input_ids=_collect_input_ids(expression, gene_rows),
        kind=expression.kind,
        left_out=tuple(notes.left_out),
        notes=tuple(notes.sentences),
        suspects=tuple(
            dict.fromkeys(
                name
                for sample, name in zip(sample_design.samples, unit_names, strict=True)
                if sample in suspects
            )
        ),
        cautions=tuple(notes.cautions),
        processing=notes.processing,
        checksums=expression.checksums,
    )


def _detect_units(
    logs: ContrastLogs,
    columns: Sequence[UnusedColumn],
    contrast: Contrast,
    design: Design,
    notes: NoteCollector,
) -> tuple[str, Units] | None:
    """Return the header and units of the column whose samples are correlated, if there is one."""
    if not (columns or design.factors) or not len(values := logs.subsample_genes(design)):
        return None
    detected = detect_subjects(columns, design, values, contrast.kind == "quantity")
    detected = detected or detect_paired_subjects(columns, contrast.ignore_columns, design, values)
    if detected:
        notes.add(
            f"Samples with the same {detected[0]!r} are more alike than others of their group, so that "
            "column was taken as the subject. If they are independent, name it in --ignore-columns.",
            logging.WARNING,
        )
    return detected


def _collect_input_ids(expression: Expression, gene_rows: Matches) -> dict[str, tuple[str, ...]]:
    """Return the IDs of each gene's rows in the raw table, unless they are the gene's own ID alone."""
    input_ids = {}
    for gene, rows in gene_rows.items():
        matrix_ids = [expression.genes[row] for row in rows]
        names = [
            name for matrix_id in matrix_ids for name in expression.input_ids.get(matrix_id, [matrix_id])
        ]
        if names != [gene]:
            input_ids[gene] = tuple(sorted(names))
    return input_ids


def _find_suspects(
    values: Floats, design: Design, omitted_factors: Sequence[UnusedColumn], keep: Collection[str]
) -> dict[str, str]:
    """Return the samples that cluster with another group, unless one of `omitted_factors` explains it."""
    suspects = find_mislabelled_samples(values.T, design, keep)
    for column in omitted_factors:
        if suspects and is_estimable_within(design, column.labels):
            remaining = find_mislabelled_samples(values.T, add_factor(design, column.name, column.labels))
            suspects = {sample: level for sample, level in suspects.items() if sample in remaining}
    return suspects


def _warn_of_mislabelling(suspects: Mapping[str, str], notes: NoteCollector) -> None:
    for level, names in group_rows((level, sample) for sample, level in suspects.items()).items():
        notes.add_caution(
            f"Much nearer to the samples of {level!r} than to their own group: "
            f"{format_name_list(names, 10)}. Check the sample sheet for a mix-up; the analysis took the "
            "labels as they are. If they are right, name the samples in --keep-samples."
        )


def label_matched_rows(matrix: MatrixGenes, matches: Matches) -> dict[str, list[int]]:
    """Return the rows of each gene of `matrix`, sorted by ID: the graphs' if it matches, else its own."""
    matched_rows = {row for rows in matches.values() for row in rows}
    unmatched = {gene: [row] for row, gene in enumerate(matrix.genes) if row not in matched_rows}
    return dict(sorted({**unmatched, **matches}.items()))


def collect_symbols(matrix: MatrixGenes, gene_rows: Matches) -> dict[str, str]:
    """Return the symbol of each gene's first row in `matrix`, where it has one."""
    genes = matrix.genes
    symbols = matrix.symbols
    return {gene: symbols[genes[rows[0]]] for gene, rows in gene_rows.items() if genes[rows[0]] in symbols}


def report_coverage(measured_count: int, pathways: Sequence[Pathway], notes: NoteCollector) -> None:
    gene_count = len(collect_graph_genes(pathways))
    coverage = measured_count / max(gene_count, 1)
    notes.add(
        f"Gene coverage: {measured_count:,} of the graphs' {format_count(gene_count, 'gene')} are measured "
        f"({coverage:.0%}).",
        logging.WARNING if coverage < LOW_COVERAGE else logging.INFO,
    )
