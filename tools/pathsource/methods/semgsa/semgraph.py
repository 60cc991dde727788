"""The pathway test of the R package SEMgraph, for reproducing published analyses. It is anticonservative."""

import numpy as np
from scipy import special

from pathsource.core.arrays import Bools, Floats
from pathsource.core.errors import UntestableError, UsageError
from pathsource.core.study import Study
from pathsource.methods.contract import PathwayData
from pathsource.methods.semgsa.causes import SemGsaCause
from pathsource.methods.semgsa.gene_models import compute_t_statistic
from pathsource.methods.semgsa.pathway_test import PathwayTestResult
from pathsource.methods.semgsa.ricf import DISTRICT_LIMIT_MESSAGE, PathModel
from pathsource.stats.least_squares import WeightedModel, normalise_rows
from pathsource.stats.resampling import create_resampler
from pathsource.stats.tails import MIN_P_VALUE

DEFAULT_RESAMPLES = 1000
WARNING = (
    "--test semgraph reproduces the R package, whose p-values overstate significance: it calls about a fifth "
    "of pathways significant when nothing changed."
)


class SemgraphTest:
    """Brown's combination of permutation z-scores, as SEMgraph computes it."""

    def __init__(self, study: Study, seed: int, resample_count: int | None) -> None:
        design = study.design
        count = resample_count or DEFAULT_RESAMPLES
        if design.is_target is None:
            raise UsageError(
                "--test semgraph compares two groups only. Use --test calibrated.",
                SemGsaCause.SEMGRAPH_NEEDS_TWO_GROUPS,
            )
        if design.covariates:
            raise UsageError(
                "--test semgraph takes no covariates. Remove them, or use --test calibrated.",
                SemGsaCause.SEMGRAPH_WITH_COVARIATES,
                covariates=list(design.covariates),
            )
        self._model = WeightedModel(design, np.ones(len(design.samples)))
        resampler = create_resampler(design, seed, min_splits=0)
        self._groups = resampler.build_terms(count, self._model)[1:, 0].astype(np.float32).T
        self.scheme = resampler.get_scheme(count)
        self.resamples = self._groups.shape[1]

    def test_pathway(self, data: PathwayData, parents: Bools, path_fit: PathModel) -> PathwayTestResult:
        """Test one pathway. As in R, standardised `path_fit` applies to raw values and is not refitted."""
        if not path_fit.is_complete:
            raise UntestableError(f"too large for RICF: {DISTRICT_LIMIT_MESSAGE}")
        values = self._model.residualise(data.values)
        group = self._model.last_column
        residuals = values - path_fit.paths[1:, 1:] @ values
        unit_rows = normalise_rows(residuals)
        df = len(group) - 2
        t = compute_t_statistic(unit_rows @ normalise_rows(group), df)
        mean, standard_deviation = np.array(
            [_compute_mean_and_sd(compute_t_statistic(row @ self._groups, df)) for row in unit_rows]
        ).T
        z = (t - mean) / np.where(standard_deviation > 0, standard_deviation, np.inf)
        correlation_sum = (np.sum(normalise_rows(values).sum(axis=0) ** 2) - len(values)) / 2
        p_up, p_down = (
            _compute_brown_p_value(special.log_ndtr(sign * z), correlation_sum) for sign in (-1, 1)
        )
        return PathwayTestResult(
            log_fc=values @ group / (group @ group),
            effect=residuals @ group / (group @ group),
            t=t,
            gene_p_values=np.maximum(2 * special.ndtr(-np.abs(z)), MIN_P_VALUE),
            p_activation=p_up,
            p_inhibition=p_down,
            p_value=min(1.0, 2 * min(p_up, p_down)),
            activated=p_up < p_down,
        )


def _compute_mean_and_sd(t: Floats) -> tuple[float, float]:
    return t.mean(), t.std(ddof=1)


def _compute_brown_p_value(log_p: Floats, correlation_sum: float) -> float:
    """Combine `log_p`, shape (k,), with SEMgraph's variance, which sums correlations, not covariances."""
    gene_count = len(log_p)
    scale = max((4 * gene_count + 2 * correlation_sum) / (4 * gene_count), 1)
    return max(float(special.chdtrc(2 * gene_count / scale, -2 * log_p.sum() / scale)), MIN_P_VALUE)
