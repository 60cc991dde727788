"""Calibration with sequencing depth confounded with group, unequal variances, and missing values.

Every study is fully preprocessed with `--values auto`. A source's `make_samplers` takes the two group sizes,
a count and a random generator, and returns up to that many samplers. A sampler maps gene row indices to
values, shape (n_samples, n_rows).
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tests.benchmarks.validation.calibration import (
    REAL_DATA_BUDGET,
    SIMULATION_BUDGET,
    Budget,
    format_calibration_table,
    simulate_null,
)
from tests.benchmarks.validation.data import load_human_kegg, load_macrophage_counts, load_pathway_study
from tests.benchmarks.validation.shuffles import draw_splits, select_gene_rows
from tests.benchmarks.validation.trials import preprocess_study

SIMULATED = "simulated"
MACROPHAGES = "macrophages"
COVID = "COVID-19"
LEUKAEMIA = "leukaemia"
DEPTH_CASES = [  # source, value format, is_filtered, (n_deep, n_shallow), depth ratio
    (SIMULATED, "whole", False, (3, 3), 10),
    (SIMULATED, "whole", False, (12, 12), 8),
    (SIMULATED, "whole", False, (40, 5), 10),
    (SIMULATED, "whole", True, (10, 10), 10),
    (SIMULATED, "fractional", False, (10, 10), 10),
    (SIMULATED, "fractional", True, (40, 5), 10),
    (SIMULATED, "normalised", False, (5, 40), 10),
    (SIMULATED, "normalised", True, (3, 3), 10),
    (SIMULATED, "logged", False, (5, 5), 2.5),
    (SIMULATED, "logged", True, (10, 10), 10),
    (SIMULATED, "TPM", False, (3, 3), 10),
    (SIMULATED, "TPM", False, (40, 5), 10),
    (SIMULATED, "TPM", True, (10, 10), 10),
    (MACROPHAGES, "whole", False, (3, 3), 10),
    (MACROPHAGES, "fractional", True, (3, 3), 10),
    (MACROPHAGES, "logged", False, (5, 5), 10),
    (COVID, "normalised", True, (40, 5), 10),
    (COVID, "TPM", False, (10, 10), 10),
]
VARIANCE_CASES = [  # source, (n_high_variance, n_low_variance)
    (SIMULATED, (3, 3)),
    (SIMULATED, (5, 40)),
    (SIMULATED, (40, 5)),
    (COVID, (3, 3)),
    (COVID, (5, 40)),
    (COVID, (40, 5)),
]
MISSING_CASES = [  # source, missing fraction, is_left_censored, group sizes
    (SIMULATED, 0.2, False, (3, 3)),
    (SIMULATED, 0.2, True, (3, 3)),
    (SIMULATED, 0.1, False, (10, 10)),
    (SIMULATED, 0.2, True, (40, 5)),
    (COVID, 0.1, True, (5, 5)),
    (LEUKAEMIA, 0.2, False, (40, 5)),
]


class Source(NamedTuple):
    genes: Sequence[str]
    make_samplers: Callable
    budget: Budget


def make_simulated_count_samplers(sizes, count, rng):
    def draw_counts(rows):
        means = rng.lognormal(np.log(200), 2.5, len(rows))
        shapes = rng.lognormal(np.log(0.2), 0.5, len(rows)) ** -2
        depths = rng.lognormal(0, 0.2, (sum(sizes), 1))
        return rng.poisson(depths * means * rng.gamma(shapes, 1 / shapes, (sum(sizes), len(rows))))

    return [draw_counts] * count


def make_simulated_log_samplers(sizes, count, rng):
    """Return samplers of gene means, shape (n_rows,), and deviations, shape (n_samples, n_rows)."""

    def draw_log_values(rows):
        gene_sds = 0.4 * np.sqrt(6 / rng.chisquare(6, len(rows)))
        return rng.normal(8, 2, len(rows)), gene_sds * rng.standard_normal((sum(sizes), len(rows)))

    return [draw_log_values] * count


def make_split_samplers(counts, is_target, sizes, count, rng):
    sample_splits = draw_splits(is_target, sizes, count, rng)
    return [lambda rows, samples=samples: counts[np.ix_(samples, rows)] for samples in sample_splits]


def make_poisson_samplers(study, sizes, count, rng):
    """Return samplers of Poisson counts from the real expression, with mean 1,000 for the median gene."""
    samplers = make_split_samplers(
        1000 * 2 ** (study.values.T - np.median(study.values)), study.design.is_target, sizes, count, rng
    )
    return [lambda rows, sampler=sampler: rng.poisson(sampler(rows)) for sampler in samplers]


def make_real_log_samplers(study, sizes, count, rng):
    means = study.values.mean(axis=1)
    samplers = make_split_samplers(study.values.T - means, study.design.is_target, sizes, count, rng)
    return [lambda rows, sampler=sampler: (means[rows], sampler(rows)) for sampler in samplers]


def to_tpm(counts, rng):
    rates = counts / rng.lognormal(0, 0.7, counts.shape[1])
    return np.round(1e6 * rates / rates.sum(axis=1, keepdims=True), 4)


VALUE_FORMATS = {
    "whole": lambda counts, _: counts,
    "fractional": lambda counts, rng: np.round(counts * rng.normal(1, 0.02, counts.shape), 3),
    "normalised": lambda counts, _: np.round(
        counts / (totals := counts.sum(axis=1, keepdims=True)) * totals.mean(), 3
    ),
    "logged": lambda counts, _: np.round(np.log2(counts + 1), 4),
    "TPM": to_tpm,
}


def thin_reference_counts(depth_ratio, value_format, is_filtered, counts, is_target, rng):
    """Thin the reference counts by `depth_ratio`.

    If `is_filtered`, keep only genes with at least 10 reads in as many samples as the smaller group has.
    """
    counts = rng.binomial(counts, np.where(is_target, 1, 1 / depth_ratio)[:, None]).astype(float)
    is_kept = np.sum(counts >= 10, axis=0) >= is_filtered * min(is_target.sum(), (~is_target).sum())
    return np.where(is_kept, VALUE_FORMATS[value_format](counts, rng), np.nan)


def inflate_target_variance(logs, is_target, _rng):
    means, deviations = logs
    return np.minimum(means + deviations * np.where(is_target, 2, 1)[:, None], np.log2(1e6))


def mask_values(missing_fraction, is_left_censored, logs, _is_target, rng):
    """Set `missing_fraction` of the values to NaN: at random, or the lowest after adding noise."""
    values = np.add(*logs)
    order = is_left_censored * values + values.std() * rng.standard_normal(values.shape)
    return np.where(order < np.quantile(order, missing_fraction), np.nan, values)


def make_distorted_factories(source, distort, sizes, count, rng):
    is_target = np.arange(sum(sizes)) < sizes[0]

    def build_study(sampler, pathways):
        rows = select_gene_rows(source.genes, pathways)
        return preprocess_study(
            [source.genes[row] for row in rows], distort(sampler(rows), is_target, rng), is_target
        )

    return [partial(build_study, sampler) for sampler in source.make_samplers(sizes, count, rng)]


def build_cases(shared):
    """Return (case, budget) by table and name."""
    covid = load_pathway_study(shared, "COVID-19")
    leukaemia = load_pathway_study(shared, "Leukaemia")
    genes, counts, is_treated = load_macrophage_counts(shared)
    reads = {
        SIMULATED: Source(covid.genes, make_simulated_count_samplers, SIMULATION_BUDGET),
        MACROPHAGES: Source(genes, partial(make_split_samplers, counts, is_treated), REAL_DATA_BUDGET),
        COVID: Source(covid.genes, partial(make_poisson_samplers, covid), REAL_DATA_BUDGET),
    }
    logs = {
        SIMULATED: Source(covid.genes, make_simulated_log_samplers, SIMULATION_BUDGET),
        COVID: Source(covid.genes, partial(make_real_log_samplers, covid), REAL_DATA_BUDGET),
        LEUKAEMIA: Source(leukaemia.genes, partial(make_real_log_samplers, leukaemia), REAL_DATA_BUDGET),
    }
    cases_by_table = {"depth": {}, "noise": {}, "missing": {}}
    for source, value_format, is_filtered, sizes, depth_ratio in DEPTH_CASES:
        name = f"{source}, {'filtered ' * is_filtered}{value_format}, {sizes[0]} deep v {sizes[1]}"
        name += f", {depth_ratio}-fold" * (depth_ratio != 10)
        distort = partial(thin_reference_counts, depth_ratio, value_format, is_filtered)
        cases_by_table["depth"][name] = (
            partial(make_distorted_factories, reads[source], distort, sizes),
            reads[source].budget,
        )
    for source, sizes in VARIANCE_CASES:
        cases_by_table["noise"][f"{source}, {sizes[0]} noisy v {sizes[1]}"] = (
            partial(make_distorted_factories, logs[source], inflate_target_variance, sizes),
            logs[source].budget,
        )
    for source, missing_fraction, is_left_censored, sizes in MISSING_CASES:
        mechanism = "among low values" if is_left_censored else "at random"
        name = f"{source}, {missing_fraction:.0%} {mechanism}, {sizes[0]} v {sizes[1]}"
        cases_by_table["missing"][name] = (
            partial(
                make_distorted_factories,
                logs[source],
                partial(mask_values, missing_fraction, is_left_censored),
                sizes,
            ),
            logs[source].budget,
        )
    return cases_by_table


def build_report(runs):
    pathways = load_human_kegg(runs.shared)
    return {
        block: format_calibration_table(
            {
                name: runs(name, simulate_null, case, pathways, budget)
                for name, (case, budget) in cases_by_name.items()
            }
        )
        for block, cases_by_name in build_cases(runs.shared).items()
    }
