"""Lazily computed resampled statistics."""

from collections.abc import Callable

import numpy as np

from pathsource.core.arrays import Floats
from pathsource.methods.sourceset.kernels.simd import LANES, allocate_aligned

_MAX_OPERATIONS_PER_CALL = 10**10  # a running kernel cannot be interrupted by signals


class ResampleSeries:
    """A (rows, resamples) array that `kernel(out, start, stop)` fills, at `cost` operations per column."""

    def __init__(
        self,
        kernel: Callable[[np.ndarray, int, int], None],
        shape: tuple[int, int],
        precision: type,
        cost: int,
    ) -> None:
        self._kernel = kernel
        self._computed_columns = 0
        self._out = allocate_aligned((shape[0], shape[1] + -shape[1] % LANES), precision, np.empty)
        self._columns_per_call = LANES * (1 + _MAX_OPERATIONS_PER_CALL // (LANES * cost))

    def get_columns(self, column_count: int) -> np.ndarray:
        """Return the first `column_count` columns, computing those that are missing."""
        while self._computed_columns < column_count:
            stop = min(self._computed_columns + self._columns_per_call, column_count + -column_count % LANES)
            self._kernel(self._out, self._computed_columns, stop)
            self._computed_columns = stop
        return self._out[:, :column_count]

    def compute_llr(self, resample_count: int, observed: Floats) -> np.ndarray:
        """Return the llr, shape (rows, 1 + resample_count), shifted so that column 0 equals `observed`.

        The shift restores the constants that the kernels omit. The result is in single precision, whose error
        is far below the resampling error.
        """
        statistics = self.get_columns(1 + resample_count)
        shifts = (observed - statistics[:, 0]).astype(statistics.dtype)
        return (statistics + shifts[:, None]).astype(np.float32, copy=False)
