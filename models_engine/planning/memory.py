"""How many earlier inputs a system remembers."""

import numpy as np

from models_engine.planning.fitting import FIT_ROWS, fit_output
from models_engine.planning.ramps import MAX_LAGS, Log, RampSettings
from models_engine.planning.regressors import Regressors

FEWEST = 2
"""Even if the log shows no memory, a fast change must count as unexplored until one has been tried."""
MOST_REGRESSORS = 16


def memory(settings: RampSettings, log: Log) -> int:
    """The lags that the output or the safety indicator needs, judged on the latest points.

    A process is fitted on the fewest lags. Older inputs are added to it as linear terms, by generalised least squares,
    for as long as the Bayesian information criterion improves.
    """
    width = len(settings.inputs)
    most = min(MAX_LAGS, MOST_REGRESSORS // width, len(log) // (5 * width))
    if most <= FEWEST:
        return FEWEST
    short = Regressors(settings, log, FEWEST)
    x = short.of(log.inputs, log.output)
    older = Regressors(settings, log, most).of(log.inputs, log.output)[:, width * (FEWEST + 1) : width * (most + 1)]
    needed = FEWEST
    for values in (log.output, log.safety):
        rows = np.flatnonzero(np.isfinite(values))[-FIT_ROWS:]
        if len(rows) > 2 * older.shape[1] and np.ptp(values[rows]) > 0:
            process = fit_output(x[rows], values[rows], short.present)
            terms = np.linalg.qr(process.whitened(older[rows] - older[rows].mean(axis=0)))[0]
            explained = np.append(0, np.cumsum((process.surprises @ terms) ** 2))[::width]
            left = np.maximum(1 - explained / np.sum(process.surprises**2), 1e-12)
            criterion = len(rows) * np.log(left) + np.log(len(rows)) * width * np.arange(len(left))
            needed = max(needed, FEWEST + int(criterion.argmin()))
    return needed
