"""The default score: logistic regression on exponentially weighted averages over a sliding window.

Wear shows in many sensors at once, along few directions. Projecting on those health indices averages the noise
away, and leaves so few numbers that their products can be afforded too: how far the wear has come, times how fast
it goes, is what tells the time left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit

from models_engine.arrays import Bools, Floats, Ints
from models_engine.prognosis.units import Unit
from models_engine.regression.ridge import spread

SPANS = (0.13, 0.4, 1.2)
"""The time constants of the averages, in horizons."""
WINDOW = 5
"""The length of the sliding window, in horizons."""
NEAR_ROWS, FAR_ROWS = 6000, 1500
"""Neighbouring rows say much the same, and those far from failure say little, so a weighted sample is fitted."""


@dataclass(frozen=True)
class Summary:
    """Turns a unit's standardised rows into the numbers that the regression sees."""

    rows_per_horizon: int
    directions: Floats
    """A column per health index."""
    since_new: bool
    """Whether to add the unit's age, and the level at which it began."""

    def __call__(self, unit: Unit) -> Floats:
        indices, count = unit.values @ self.directions, len(unit.cycles)
        lags = np.arange(min(WINDOW * self.rows_per_horizon, count))
        size = 1 << (count + len(lags)).bit_length()
        spectrum, parts = np.fft.rfft(indices, size, axis=0), []
        for span in SPANS:
            weights = np.exp(-lags / (span * self.rows_per_horizon))
            sums = np.fft.irfft(spectrum * np.fft.rfft(weights, size)[:, None], size, axis=0)[:count]
            parts.append(sums / weights.cumsum()[np.minimum(np.arange(count), len(lags) - 1), None])
        if self.since_new:
            early = np.minimum(np.arange(count), self.rows_per_horizon - 1)
            parts.append(np.cumsum(indices, axis=0)[early] / (early[:, None] + 1))
            parts.append(np.log1p(unit.cycles - unit.cycles[0])[:, None])
        return np.hstack(parts)


@dataclass(frozen=True)
class Light:
    summary: Summary
    low: Floats
    high: Floats
    """A parabola turns back somewhere, so nothing counts as further out than the history went."""
    linear: Floats
    quadratic: Floats
    intercept: float

    def score(self, unit: Unit) -> Floats:
        rows = np.clip(self.summary(unit), self.low, self.high)
        return np.asarray(((rows @ self.quadratic + self.linear) * rows).sum(axis=1) + self.intercept)


def fit_light(units: Sequence[Unit], horizon: float, rows_per_horizon: int, indices: int, since_new: bool) -> Light:
    """Fit on that many health indices and their products or, with none, linearly on all the features."""
    from sklearn.linear_model import LogisticRegression

    directions = _health_directions(units, rows_per_horizon, indices) if indices else np.eye(units[0].values.shape[1])
    summary = Summary(rows_per_horizon, directions, since_new)
    rows, remaining = np.vstack([summary(unit) for unit in units]), np.concatenate([u.remaining for u in units])
    low, high = rows.min(axis=0), rows.max(axis=0)
    sample, weights = _sample(remaining <= 2 * horizon)
    rows, remaining = rows[sample], remaining[sample]
    mean, scale = rows.mean(axis=0), np.where(high - low > 1e-9, rows.std(axis=0), np.inf)
    rows, width = (rows - mean) / scale, rows.shape[1]
    first, second = np.triu_indices(width if indices else 0)
    design = np.hstack([rows, rows[:, first] * rows[:, second] / 2])

    # One cycle either side of the horizon is much the same state. Soft targets say so, and use the data better.
    targets = expit((horizon * (1 + 0.5 / rows_per_horizon) - remaining) / (0.1 * horizon))
    shares = np.r_[targets, 1 - targets]
    used = np.flatnonzero(shares > 1e-4)
    fit = LogisticRegression(C=1.0, solver="newton-cholesky", tol=1e-5)
    fit.fit(design[used % len(design)], used < len(design), sample_weight=(shares * np.tile(weights, 2))[used])

    # Fold the standardisation into the coefficients.
    linear, quadratic = fit.coef_[0, :width] / scale, np.zeros((width, width))
    quadratic[first, second] = fit.coef_[0, width:] / 2 / (scale[first] * scale[second])
    intercept = float(fit.intercept_[0] - linear @ mean + mean @ quadratic @ mean)
    return Light(summary, low, high, linear - (quadratic + quadratic.T) @ mean, quadratic, intercept)


def _sample(near: Bools) -> tuple[Ints, Floats]:
    picks, weights = [], []
    for group, most in ((np.flatnonzero(near), NEAR_ROWS), (np.flatnonzero(~near), FAR_ROWS)):
        picks.append(group[spread(len(group), most)])
        weights.append(np.full(len(picks[-1]), max(len(group) / most, 1)))
    return np.concatenate(picks), np.concatenate(weights)


def _health_directions(units: Sequence[Unit], rows_per_horizon: int, count: int) -> Floats:
    """The directions in which units moved most over their lives, against how they vary while healthy.

    Load and weather move the features of a healthy unit too, so the directions turn away from them.
    """
    healthy = [unit.values[: max(len(unit.values) // 2, 1)] for unit in units]
    wobble = np.vstack([rows - rows.mean(axis=0) for rows in healthy])
    noise = wobble.T @ wobble / len(wobble) + 1e-6 * np.eye(wobble.shape[1])
    wear = np.array(
        [
            unit.values[-max(rows_per_horizon // 2, 1) :].mean(axis=0) - rows.mean(axis=0)
            for unit, rows in zip(units, healthy, strict=True)
            if unit.failed
        ]
    )
    return np.ascontiguousarray(eigh(wear.T @ wear, noise)[1][:, ::-1][:, :count])
