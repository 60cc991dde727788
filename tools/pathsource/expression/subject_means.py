"""The values and gene tests of a contrast whose units are subjects rather than samples."""

from typing import NamedTuple

import numpy as np

from pathsource.core.arrays import Bools, Floats
from pathsource.core.design import Design
from pathsource.core.messages import format_count
from pathsource.core.notes import NoteCollector
from pathsource.core.study import GeneFit
from pathsource.design.subjects import Units
from pathsource.expression.preprocessing.contrast_values import ContrastValues
from pathsource.stats.linear_models import fit_genes
from pathsource.stats.moderation import compute_posterior_variance, estimate_variance_prior
from pathsource.stats.sample_weights import estimate_sample_weights
from pathsource.stats.variance_components import (
    build_indicators,
    compute_mean_precisions,
    compute_model_basis,
    compute_within_squares,
    estimate_correlation,
)


class SubjectFit(NamedTuple):
    fit: GeneFit
    correlation: float | None  # the consensus, between two samples of a subject


def average_subjects(
    prepared: ContrastValues, design: Design, units: Units, column: str, notes: NoteCollector
) -> tuple[ContrastValues, GeneFit]:
    """Return the subject means of `prepared`, whose samples are those of `design`, and their gene tests."""
    unused = np.array(design.samples, dtype=object)[~units.is_averaged]
    notes.exclude("sample", unused, f"its {column} is compared by its other samples")
    means, observed = units.average(prepared.values, prepared.observed)
    is_variable = np.ptp(units.design.residualise(means), axis=1) > 1e-5 * np.ptp(prepared.values, axis=1)
    genes = np.array(prepared.genes, dtype=object)
    notes.exclude("gene", genes[~is_variable], f"constant across the values of {column!r}")
    averaged = prepared._replace(
        genes=tuple(genes[is_variable]),
        values=means[is_variable],
        observed=None if observed is None else observed[is_variable],
    )
    fit, correlation = fit_subject_means(
        averaged.values, averaged.observed, units, prepared.values[is_variable], design
    )
    subjects = units.design.factors.get(column)
    subject_count = len(set(subjects or units.design.samples))
    samples = format_count(int(units.sample_counts.sum()), "sample")
    if subjects:
        notes.add(
            f"The {samples} were averaged by {column!r} and group. The units of every test were these "
            f"{len(subjects):,} means, compared within subjects."
        )
    else:
        notes.add(
            f"The units of every test were the {subject_count:,} subjects in {column!r}: their {samples} "
            "were averaged by subject."
        )
    model = "fixed" if subjects else "averaged"
    notes.processing.update(subject=column, subject_count=subject_count, subject_model=model)
    if correlation is not None:
        notes.add(f"The consensus correlation within a subject was {correlation:.2f}.")
        notes.processing["subject_correlation"] = correlation
    return averaged, fit


def fit_subject_means(
    means: Floats,
    observed: Bools | None,
    units: Units,
    values: Floats,
    design: Design,
    *,
    estimate_weights: bool = True,
) -> SubjectFit:
    """Test `means`, shape (genes, subjects), of `values`, shape (genes, n), whose samples `design` describes.

    A subject's weight follows from its sample count and the consensus correlation (Smyth et al. 2005). A
    gene's variance within subjects is a covariate of its variance prior, so that it counts only as far as
    the genes share one correlation.
    """
    # A sample outside its subject's mean gets its own level, or its deviation would be correlated with it.
    levels = np.where(units.is_averaged, units.subject_indices, -1 - np.arange(len(design.samples)))
    indicators = build_indicators(np.unique(levels, return_inverse=True)[1])
    within = compute_within_squares(values, compute_model_basis(design), indicators)
    correlation = estimate_correlation(means, units.design, units.sample_counts, within)
    precisions = compute_mean_precisions(units.sample_counts, 1 if correlation is None else correlation)
    weights = precisions / np.exp(np.log(precisions).mean())
    if estimate_weights:
        weights = estimate_sample_weights(means, units.design, observed, weights)
    fits = [fit_genes(means, units.design, observed, weights)]
    if within.df:
        df = np.full(len(values), within.df)
        prior = estimate_variance_prior(within.squares / df, df, values.mean(axis=1))
        variances = compute_posterior_variance(within.squares, df, prior)
        if (variances > 0).all():
            fits.append(fit_genes(means, units.design, observed, weights, variances))
    return SubjectFit(max(fits, key=lambda fit: np.median(fit.prior_df)), correlation)
