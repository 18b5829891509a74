"""A baseline: each feature as a function of the conditions and their recent past.

No feature's own past is a regressor. It would follow a damaged structure, and so explain the damage away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from models_engine.arrays import Bools, Floats, Ints
from models_engine.errors import InputError
from models_engine.regression.ridge import ManifoldRidge, Regression

FEWEST_ROWS = 30
MOST_CENTRES = 200
SCREENING_ROWS = 200
"""Enough to choose how far back a feature looks. Only that choice is then tuned in full."""
WINDOWS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
"""The past enters as means over this many records. They reach far back with few regressors, and quieten noise."""
HOLD = 16
"""For how many records a condition's last reading stands in for a missing one."""
BREAK = 24
"""After a pause of this many usual intervals, the records before it are no longer the recent past."""
MARGIN = 0.02
"""The share of its fitted range by which a condition may leave it unflagged."""


@dataclass(frozen=True)
class Conditions:
    """Where the conditions stand in a record, and what they did in the healthy period."""

    columns: list[int]
    low: Floats
    high: Floats
    mean: Floats
    spread: Floats
    interval: float

    def outside(self, values: Floats) -> Bools:
        """For each record and condition, whether it is beyond the fitted range."""
        conditions, margin = values[:, self.columns], MARGIN * (self.high - self.low)
        return np.asarray((conditions < self.low - margin) | (conditions > self.high + margin))

    def regressors(self, times: Ints, values: Floats, order: int) -> Floats:
        """The means over the first `order` windows. A record that lacks a condition gets NaN."""
        rows, span = np.arange(len(times)), self.high - self.low
        steps = np.diff(times, prepend=times[:1])
        began = np.maximum.accumulate(np.where((steps < 0) | (steps > BREAK * self.interval), rows, 0))
        # One absurd reading must not swamp the running sums.
        conditions = np.clip(values[:, self.columns], self.low - 3 * span, self.high + 3 * span)
        conditions = (conditions - self.mean) / self.spread

        last_read = np.maximum.accumulate(np.where(np.isnan(conditions), -1, rows[:, None]), axis=0)
        held = last_read >= np.maximum(began, rows - HOLD)[:, None]
        conditions = np.where(held, np.take_along_axis(conditions, last_read, axis=0), 0)
        sums, counts = (np.cumsum(np.vstack([np.zeros_like(span), part]), axis=0) for part in (conditions, held))
        firsts = np.maximum(rows[:, None] + 1 - np.array(WINDOWS[:order]), began[:, None])
        means = (sums[1:, None] - sums[firsts]) / np.maximum(counts[1:, None] - counts[firsts], 1)
        means[~held.all(axis=1)] = np.nan
        return np.asarray(means.reshape(len(times), order * len(self.columns)))


@dataclass(frozen=True)
class FeatureModel:
    column: int
    order: int
    mean: float
    spread: float
    """The feature's standard deviation in the healthy period."""
    residual_spread: float
    regression: Regression


@dataclass(frozen=True)
class Compensation:
    NAME: ClassVar[str] = "baseline"
    VERSION: ClassVar[int] = 1

    conditions: Conditions
    features: list[FeatureModel]

    @property
    def order(self) -> int:
        return max(feature.order for feature in self.features)

    @property
    def memory(self) -> int:
        """How many records before it can bear on a record's expected values."""
        return WINDOWS[self.order - 1] - 1 + HOLD

    def expected(self, times: Ints, values: Floats, wanted: Ints | slice = slice(None)) -> Floats:
        """What a healthy structure would show at the `wanted` ones of consecutive records, a column per feature."""
        regressors = self.conditions.regressors(times, values, self.order)[wanted]
        width = len(self.conditions.columns)
        return np.column_stack(
            [
                model.regression(regressors[:, : model.order * width]) * model.spread + model.mean
                for model in self.features
            ]
        )

    def residuals(self, values: Floats, expected: Floats) -> Floats:
        """The records less what is expected. The conditions are blanked, and features without a model are kept."""
        residuals = values.copy()
        residuals[:, [feature.column for feature in self.features]] -= expected
        residuals[:, self.conditions.columns] = np.nan
        return residuals


def fit_compensation(
    times: Ints,
    values: Floats,
    names: Sequence[str],
    conditions: Sequence[str],
    progress: Callable[[float], None] = lambda done: None,
) -> Compensation:
    """Learn every feature that is not a condition, from consecutive records of a healthy period. NaN is missing."""
    if len(times) < FEWEST_ROWS:
        raise InputError(f"A baseline needs at least {FEWEST_ROWS} records, and the period has {len(times)}.")
    values = np.column_stack([_without_spikes(column) for column in values.T])
    columns = [names.index(name) for name in conditions]
    for name, column in zip(conditions, values.T[columns], strict=True):
        if len(np.unique(column[~np.isnan(column)])) < 2:
            raise InputError(f"The condition “{name}” does not vary in the period, so its effect cannot be learned.")
    seen, steps = values[:, columns], np.diff(times)
    low, high, mean, spread = (summary(seen, axis=0) for summary in (np.nanmin, np.nanmax, np.nanmean, np.nanstd))
    known = Conditions(columns, low, high, mean, spread, float(np.median(steps[steps > 0])) if steps.max() > 0 else 0.0)
    regressors = known.regressors(times, values, len(WINDOWS))
    usable = ~np.isnan(regressors[:, 0])
    regressors = regressors[usable]

    features = []
    for index in range(len(names)):
        progress(index / len(names))
        outputs = values[usable, index]
        if index not in columns and (~np.isnan(outputs)).sum() >= FEWEST_ROWS:
            features.append(_fit_feature(index, regressors, outputs, len(columns)))
    if not features:
        raise InputError(f"No other feature has {FEWEST_ROWS} values in the period together with all the conditions.")
    return Compensation(known, features)


def _fit_feature(column: int, regressors: Floats, outputs: Floats, width: int) -> FeatureModel:
    from models_engine.regression.tuning import tune_kernel, tune_penalties  # Scoring must not load the optimisers.

    mean, spread, count = float(np.nanmean(outputs)), float(np.nanstd(outputs)), (~np.isnan(outputs)).sum()
    outputs = (outputs - mean) / (spread or 1.0)
    # A mean over much of the period would tell the date, and the fit could learn that instead.
    orders = [1, *(order for order in (3, 5, 7, 9) if 10 * max(WINDOWS[order - 1], order * width) <= count)]
    trials = {order: (regressors[:, : order * width], outputs, np.tile(np.arange(width), order)) for order in orders}
    scores = {order: tune_kernel(*trial, SCREENING_ROWS).score for order, trial in trials.items()}
    order = min(order for order, score in scores.items() if score <= 1.03 * min(scores.values()))
    rows = trials[order][0]
    problem = ManifoldRidge(rows, outputs, tune_kernel(*trials[order]).kernel, MOST_CENTRES)
    regression = problem.solve(tune_penalties(problem))
    return FeatureModel(column, order, mean, spread, spread * float(np.nanstd(outputs - regression(rows))), regression)


def _without_spikes(column: Floats) -> Floats:
    """Blank a logger's glitches, such as −9999, which would bend a least-squares fit."""
    if np.isnan(column).all():
        return column
    low, high = np.nanquantile(column, [0.02, 0.98])
    reach = 5 * (high - low) or np.inf
    return np.where((column < low - reach) | (column > high + reach), np.nan, column)
