"""The hyperparameters of a safe campaign's two Gaussian processes, and the limits that keep them modest."""

import numpy as np

from models_engine.arrays import Bools, Floats, Ints
from models_engine.planning.gaussian_process import GaussianProcess, Prior, fit_prior
from models_engine.planning.neighbours import nearest, spread_out

FIT_ROWS = 160
MAX_ROWS = 1500
"""A longer log is thinned, so that the cost of a proposal stops growing."""
NOISY = 0.25
"""The noise, as a share of the usual safe margin, above which it outweighs the errors of the model's form."""


def fit_output(x: Floats, y: Floats, present: Bools) -> GaussianProcess:
    """`present` marks the regressors that are the inputs themselves, not their past."""
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    spread = float(y.std()) or 1.0
    lengths = np.clip(12 * np.ptp(x, axis=0), 0.01, 1) * np.where(present, 1, 4)
    guess = Prior(lengths, 2 * spread, 0.1 * spread, float(y.mean()))
    lowest, highest = Prior(lengths / 100, 0.3 * spread, 2e-3 * spread), Prior(lengths * 100, 100 * spread, 2 * spread)
    few, most = _representative(x, FIT_ROWS), _representative(x, MAX_ROWS)
    return GaussianProcess(fit_prior(guess, lowest, highest, x[few], y[few]), x[most], y[most])


def fit_safety(x: Floats, z: Floats, present: Bools) -> GaussianProcess:
    """`z` is in units of the usual safe margin, and the last regressor is the expected output.

    A calm start looks flat, and the likeliest model of it would be flat and certain everywhere. So the mean is on
    the limit, the signal is at least the margin, and no length scale may reach far beyond what has been explored.
    The Matérn kernel also trusts an extrapolation less than the Gaussian does.
    """
    x, z = x[np.isfinite(z)], z[np.isfinite(z)]
    # A ramp is straight, so second differences along it are mostly noise. A noisy indicator needs wider averaging.
    noise = np.median(np.abs(np.diff(z, 2))) / 1.65
    inputs = np.clip(4 * np.ptp(x[:, :-1], axis=0), 0.02, 0.6) * np.where(present, 1, 3)
    longest = np.append(inputs, 1 + (noise / NOISY) ** 2)
    guess = Prior(longest, 1.0, 0.1, 0.0, "matern")
    lowest, highest = Prior(longest / 50, 1.0, 5e-3), Prior(longest, 10.0, 10.0)
    few, most = _representative(x, FIT_ROWS, z), _representative(x, MAX_ROWS, z)
    return GaussianProcess(fit_prior(guess, lowest, highest, x[few], z[few]), x[most], z[most])


def _representative(x: Floats, count: int, z: Floats | None = None) -> Ints:
    """Up to `count` rows in their order: the latest, the least safe, and others that cover the rest evenly."""
    if len(x) <= count:
        return np.arange(len(x))
    kept = np.arange(len(x) - count // 8, len(x))
    if z is not None:
        kept = np.union1d(kept, np.argsort(z)[: count // 16])
    room = nearest(x[kept], x)[0][:, 0]
    return np.union1d(kept, spread_out(x, room, count - len(kept)))
