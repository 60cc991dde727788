"""The relation between read counts and log values, and its estimation. Arrays are (samples, genes)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.expression.preprocessing.normalisation import MIN_READS, compute_pseudocount, log_transform

ScaleSource = Literal["counted", "estimated", "unknown"]

MIN_GENES = 200  # needed to characterise the lowest values of a sample

_LOWEST_VALUE_COUNT = 80  # distinct values per sample from which the step size is estimated
_MIN_STEP_RATIO = 1.02  # largest to smallest step size; equal steps come from rounding
_MIN_ZERO_COUNT = 20  # in one sample
_SINGLE_READ_QUANTILE = 0.05  # the fraction of an unfiltered table's positive values with at most one read
_MIN_FRACTION_AT_MINIMUM = 0.01
_COUNT_PRECISION_BITS = 40  # a float64 log value determines its count to about 48 bits


@dataclass(frozen=True)
class CountScale:
    """The parameters of `log value = log2(pseudocount + count_scales[sample] × count)`.

    A sample's count scale is the normalised value of one read, and so is inversely proportional to its size
    factor. Unless `source` is "counted", the counts are approximate, as for TPM.
    """

    pseudocount: float
    count_scales: Mapping[str, float]
    source: ScaleSource

    @classmethod
    def from_array(
        cls, pseudocount: float, samples: Sequence[str], count_scales: Floats, source: ScaleSource
    ) -> CountScale:
        return cls(float(pseudocount), dict(zip(samples, count_scales.tolist(), strict=True)), source)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> CountScale:
        count_scales = {sample: float(value) for sample, value in record["count_scales"].items()}
        return cls(float(record["pseudocount"]), count_scales, record["source"])

    def to_record(self) -> dict[str, Any]:
        """Return the stored form, whose keys are part of the file format."""
        return {
            "pseudocount": self.pseudocount,
            "count_scales": dict(self.count_scales),
            "source": self.source,
        }

    def get_count_scales(self, samples: Sequence[str]) -> Floats:
        return np.array([self.count_scales[sample] for sample in samples])

    def to_log_values(self, counts: Floats, samples: Sequence[str]) -> Floats:
        """Return the log values of `counts`, shape (samples, genes), as a new array."""
        return log_transform(counts * self.get_count_scales(samples)[:, None], self.pseudocount)

    def restore_counts(self, log_values: Floats, samples: Sequence[str], is_exact: bool = True) -> None:
        """Invert `to_log_values` in place, which recovers counts from `round_counts` exactly.

        If the scale is an estimate (`is_exact` is false), rounding recovers nothing, and is omitted.
        """
        np.exp2(log_values, out=log_values)
        log_values -= self.pseudocount
        log_values /= self.get_count_scales(samples)[:, None]
        if is_exact:
            self.round_counts(log_values, samples)
        else:
            np.maximum(log_values, 0, out=log_values)

    def round_counts(self, counts: Floats, samples: Sequence[str]) -> None:
        """Round `counts` in place to a precision (1e-12) that their log values preserve.

        A prepared file stores only log values, and must give bit-identical results. Integers do not change.
        """
        prior_counts = self.pseudocount / self.get_count_scales(samples)
        rows_per_block = max(2**16 // max(counts.shape[1], 1), 1)
        for start in range(0, len(counts), rows_per_block):
            rows = slice(start, start + rows_per_block)
            exponents = np.frexp(counts[rows] + prior_counts[rows, None])[1] - _COUNT_PRECISION_BITS
            counts[rows] = np.ldexp(np.rint(np.ldexp(counts[rows], -exponents)), exponents)


def estimate_scale_from_logs(log_values: Floats, samples: Sequence[str]) -> CountScale | None:
    """Return the scale of normalised log2 values, or None unless their steps or minimum indicate counts."""
    if log_values.shape[1] < MIN_GENES or np.nanmax(log_values) > 100:
        return None
    minimum = np.nanmin(log_values)
    if (count_scales := estimate_step_sizes(log_values, is_log=True)) is not None:
        pseudocount = min(2**minimum, compute_pseudocount(count_scales))
        return CountScale.from_array(pseudocount, samples, count_scales, "counted")
    if np.count_nonzero(log_values == minimum) < _MIN_FRACTION_AT_MINIMUM * log_values.size:
        return None
    count_scales, source = estimate_count_scales(2**log_values - 2**minimum)
    is_pseudocount = 2**minimum < MIN_READS * count_scales.max()  # else a microarray's detection limit
    return CountScale.from_array(2**minimum, samples, count_scales, source) if is_pseudocount else None


def estimate_step_sizes(values: Floats, *, is_log: bool) -> Floats | None:
    """Return the linear spacing of each sample's values, shape (samples,), or None if one is not discrete.

    Also return None for equal steps in all samples: they come from rounding, or from equal depths.
    """
    lowest_values = np.concatenate([np.unique(sample)[:_LOWEST_VALUE_COUNT] for sample in values[:3]])
    rounding_unit = _detect_rounding_unit(lowest_values)
    steps = []
    for sample in values:
        ordered = np.sort(sample[np.isfinite(sample)])
        is_distinct = np.diff(ordered, prepend=-np.inf) > 1e-9 * (1 if is_log else ordered)
        lowest = ordered[is_distinct][:_LOWEST_VALUE_COUNT]
        if len(lowest) < _LOWEST_VALUE_COUNT:
            return None
        linear = 2**lowest if is_log else lowest
        rounding_error = rounding_unit * (linear[_LOWEST_VALUE_COUNT // 4] * np.log(2) if is_log else 1)
        step = _fit_step_size(linear[: _LOWEST_VALUE_COUNT // 2]) or _fit_step_size(linear)
        if step <= 2 * rounding_error:
            return None
        steps.append(step)
    return np.array(steps) if max(steps) > _MIN_STEP_RATIO * min(steps) else None


def estimate_count_scales(values: Floats) -> tuple[Floats, ScaleSource]:
    """Estimate the value of one read in linear `values`, shape (samples,), and return it with its source.

    Sampling that produces zeros also produces single reads, which are among a sample's lowest positive
    values. A table without zeros has no low-count genes, and gets a scale at which all pass the filter.
    """
    zero_counts = np.array([np.count_nonzero(sample == 0) for sample in values])
    if values.shape[1] < MIN_GENES or zero_counts.max() < _MIN_ZERO_COUNT:
        common_scale = _estimate_common_scale(values) if zero_counts.any() else np.nanmin(values) / 1000
        return np.full(len(values), common_scale), "unknown"
    count_scales = []
    for sample, zero_count in zip(values, zero_counts, strict=True):
        positive = sample[sample > 0]
        low, high = np.quantile(positive, [min(zero_count / 2 / len(positive), _SINGLE_READ_QUANTILE), 0.9])
        count_scales.append(min(low if zero_count else low / MIN_READS, high / (10 * MIN_READS)))
    return np.array(count_scales), "estimated"


def _estimate_common_scale(values: Floats) -> float:
    """Return one count scale for all samples: the minimum is one read if its gene also has a zero."""
    minima = values.min(axis=0, where=values > 0, initial=np.inf)
    if not (values[:, minima.argmin()] == 0).any():
        return float(minima.min() / (2 * MIN_READS))
    return float(min(minima.min(), np.median(minima[np.isfinite(minima)]) / (10 * MIN_READS)))


def _fit_step_size(ordered: Floats) -> float:
    """Return the step of which all differences in `ordered` are integer multiples, or 0 if none exists."""
    differences = np.diff(ordered)
    initial_step = differences[differences <= 1.5 * np.quantile(differences, 0.2)].mean()
    multiples = np.cumsum([0, *np.rint(differences / initial_step)])
    step, intercept = np.polyfit(multiples, ordered, 1)
    return float(step) if np.abs(ordered - intercept - step * multiples).max() < 0.3 * step else 0


def _detect_rounding_unit(values: Floats) -> float:
    """Return the power of ten to which `values` were rounded, or 0 if they have over six decimals."""
    values = values[np.isfinite(values)]
    units = (10.0**-digits for digits in range(7) if 10.0**-digits < np.ptp(values))
    return next((unit for unit in units if np.abs(values / unit - np.rint(values / unit)).max() < 1e-3), 0)
