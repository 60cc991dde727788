"""The default pathway test, which refits every gene model on every resample."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats
from pathsource.core.assembly import factorize
from pathsource.core.study import Study
from pathsource.methods.contract import PathwayData
from pathsource.methods.semgsa.gene_models import GeneModels, compute_t_statistic, fit_gene_models
from pathsource.methods.semgsa.lookup_kernel import fill_statistics
from pathsource.methods.semgsa.pathway_test import PathwayTestResult
from pathsource.methods.semgsa.ricf import PathModel
from pathsource.stats.least_squares import WeightedModel
from pathsource.stats.linear_models import compute_f_p_value
from pathsource.stats.moderation import VariancePrior
from pathsource.stats.resampling import create_resampler
from pathsource.stats.sample_weights import estimate_residual_heterogeneity
from pathsource.stats.tails import MIN_P_VALUE, compute_max_p_value, compute_sum_p_value

DEFAULT_RESAMPLES = 2000
MIN_SPLITS = 1000
MIN_EXCEEDANCES = 33  # the expected exceedances in 2000 resamples when a pathway's p-value is 0.05
MAX_NEG_LOG_P = -math.log(1e-6)  # cap on one gene's term in Brown's sum
EFFECTIVE_GENE_COUNT = 20  # effective number of independent genes behind the variance prior
_TABLE_RESOLUTION = 2048  # lookup table entries per unit of correlation
_BLOCK_SIZE = 65_536  # genes × resamples per block, chosen to fit the CPU cache
_MIN_BLOCK_WIDTH = 128
_MAX_FIRST_BLOCK_WIDTH = 400  # resamples; most unchanged pathways stop after these


class CalibratedTest:
    """Brown's combinations and a single-gene test, calibrated by resampling and joined by Bonferroni."""

    def __init__(self, study: Study, seed: int, resample_count: int | None) -> None:
        self._study = study
        self._model = WeightedModel(study.design, study.fit.weights)
        resampler = create_resampler(study.design, seed, min_splits=MIN_SPLITS)
        count = resample_count or DEFAULT_RESAMPLES
        terms = resampler.build_terms(count, self._model)
        differs_from_observed = np.square(terms @ self._model.tested).sum(axis=(1, 2)) < terms.shape[1] - 1e-9
        self.scheme = resampler.get_scheme(count)
        self.resamples = len(terms) - 1
        self._terms: np.ndarray = np.ascontiguousarray(
            terms[differs_from_observed].transpose(1, 2, 0), np.float32
        )
        self._min_exceedances = max(MIN_EXCEEDANCES, count // 60)
        self._t_inflation = estimate_residual_heterogeneity(study.values, self._model) ** 0.25

    def test_pathway(self, data: PathwayData, parents: Bools, path_fit: PathModel) -> PathwayTestResult:
        """Test one pathway. `parents` is its (k, k) child-by-parent adjacency; `path_fit` is not used."""
        fit = self._study.fit
        rows = np.array(data.rows)
        term_df = len(self._terms)
        is_observed = None if self._study.observed is None else self._study.observed[rows]
        prior = VariancePrior(fit.prior_df[rows], fit.prior_variance[rows])
        models = fit_gene_models(data.values, is_observed, parents, self._model, prior)
        correlations = models.compute_partial_correlations(self._model.tested.T[:, :, None])[:, 0]
        t = compute_t_statistic(correlations, models.df)
        rounded_df = _round_df(models.df)
        deflated_t = compute_t_statistic(correlations, rounded_df) / self._t_inflation
        statistics = _compute_pathway_statistics(_compute_neg_log_p(deflated_t, rounded_df, term_df))
        series = resample_sequentially(
            statistics, generate_resampled_statistics(models, self._terms), self._min_exceedances
        )

        p_sums = compute_brown_p_values(series[:-1])
        if self.scheme == "rotation":
            p_single = compute_simes_p_value(t / self._t_inflation, models.df, self._model)
        else:
            p_single = compute_max_p_value(series[-1])
        result = PathwayTestResult(
            log_fc=fit.log_fc[rows],
            effect=np.full(len(t), np.nan),
            t=t**2 / term_df,
            gene_p_values=compute_f_p_value(t**2 / term_df, term_df, models.df),
            p_single_gene=p_single,
            p_value=min(1.0, len(statistics) * min(*p_sums, p_single)),
        )
        if term_df > 1:
            return result
        return result._replace(
            effect=models.compute_coefficients(self._model.last_column),
            t=t,
            p_activation=p_sums[0],
            p_inhibition=p_sums[1],
            activated=bool(statistics[0] > statistics[1]),
        )


def compute_brown_p_values(sums: Floats) -> list[float]:
    """Return one p-value per side from `sums`, shape (sides, 1 + B), whose first column is observed.

    The sides pool their resamples, so the larger sum has the smaller p-value.
    """
    sides = [np.concatenate([observed, *sums[:, 1:]]) for observed in sums[:, :1]]
    return [
        min(
            compute_sum_p_value(side),
            (1 + np.count_nonzero(side[1:] >= side[0]) / len(sides)) / sums.shape[1],
        )
        for side in sides
    ]


def compute_simes_p_value(t: Floats, df: Floats, model: WeightedModel) -> float:
    """Return Simes' combination of the gene tests with statistics `t` and `df`, both of shape (k,).

    Unlike a rotation p-value from few samples, it has no lower bound. The variance prior is estimated from
    the same samples, so its uncertainty reduces the effective degrees of freedom.
    """
    term_df = model.tested.shape[1]
    effective_df = 1 / (1 / np.maximum(df, 1e-9) + 1 / (EFFECTIVE_GENE_COUNT * model.residual_df))
    p_values = np.sort(compute_f_p_value(t**2 / term_df, term_df, effective_df))
    return float((p_values * len(t) / np.arange(1, len(t) + 1)).min())


def resample_sequentially(observed: Floats, blocks: Iterable[np.ndarray], min_exceedances: int) -> Floats:
    """Return `observed`, shape (m,), followed by resamples from (m, width) `blocks`: shape (m, 1 + b).

    Resampling stops once every statistic has `min_exceedances` (Besag and Clifford 1991).
    """
    series = [observed[:, None]]
    exceedances = np.zeros(len(observed))
    for block in blocks:
        series.append(block)
        exceedances += (block >= series[0]).sum(axis=1)
        if exceedances.min() >= min_exceedances:
            break
    return np.concatenate(series, axis=1, dtype=float)


def generate_resampled_statistics(models: GeneModels, terms: Floats) -> Iterator[np.ndarray]:
    """Yield blocks of pathway statistics, shape (sides + 1, width), for `terms` of shape (q, n, B).

    Gene p-values come from a single-precision lookup table, whose error is far below the resampling error.
    """
    table_indices, distinct_df = factorize(_round_df(models.df).tolist())
    tables = np.array([_build_neg_log_p_table(df, len(terms)) for df in distinct_df])
    models = models.to_single_precision()
    width = max(_BLOCK_SIZE // len(table_indices), _MIN_BLOCK_WIDTH)
    resample_count = terms.shape[2]
    stops = range(min(width, _MAX_FIRST_BLOCK_WIDTH), resample_count, width)
    for start, stop in pairwise([0, *stops, resample_count]):
        correlations = models.compute_partial_correlations(terms[:, :, start:stop])
        statistics = np.empty((tables.shape[2] + 1, stop - start), np.float32)
        fill_statistics(
            np.ascontiguousarray(correlations, np.float32), tables, table_indices, MAX_NEG_LOG_P, statistics
        )
        yield statistics


def _compute_pathway_statistics(neg_log_p: Floats) -> Floats:
    """Return Brown's sum per side, then the maximum, of `neg_log_p`, shape (sides, k)."""
    return np.array([*2 * np.minimum(neg_log_p, MAX_NEG_LOG_P).sum(axis=1), neg_log_p.max()])


def _compute_neg_log_p(t: Floats, df: Floats | int, term_df: int) -> Floats:
    """Return -log p of `t`, shape (sides, m): both tails, or that of F = t² / q if `term_df` q > 1."""
    sides = (
        [special.stdtr(df, -t), special.stdtr(df, t)]
        if term_df == 1
        else [compute_f_p_value(t**2 / term_df, term_df, df)]
    )
    return -np.log(np.maximum(sides, MIN_P_VALUE))


@lru_cache(maxsize=1024)
def _build_neg_log_p_table(df: int, term_df: int) -> np.ndarray:
    """Tabulate -log p, shape (2 * _TABLE_RESOLUTION, sides), for correlations from -1 to 1."""
    correlations = (np.arange(-_TABLE_RESOLUTION, _TABLE_RESOLUTION) + 0.5) / _TABLE_RESOLUTION
    t = compute_t_statistic(correlations, df)
    return _compute_neg_log_p(t, df, term_df).T.astype(np.float32, order="C")


def _round_df(df: Floats) -> Floats:
    """Round `df` to positive integers, to limit the lookup tables. The resampling test stays valid."""
    return np.maximum(df.round(), 1)
