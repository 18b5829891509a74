"""Regressors made of a series' recent past."""

from collections.abc import Sequence

import numpy as np

from models_engine.arrays import Floats


def lagged(series: Floats, lags: Sequence[int]) -> Floats:
    """For each time t, the rows `series[t - lag]` side by side. Before its start, a series holds its first row.

    `series` is (time, columns), or (..., time, columns) for many series at once. Lag 0 is the present.

    >>> lagged(np.array([[1.0], [2.0], [3.0]]), range(2))
    array([[1., 1.],
           [2., 1.],
           [3., 2.]])
    """
    *batch, length, columns = series.shape
    rows = np.maximum(np.arange(length)[:, None] - np.asarray(lags, dtype=np.int64), 0)
    return series[..., rows, :].reshape(*batch, length, len(lags) * columns)
