"""The histories of a fleet's units."""

from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats


@dataclass(frozen=True)
class Unit:
    """One unit's rows, oldest first. A unit that failed did so at its last row."""

    cycles: Floats
    values: Floats
    failed: bool = True
    since_new: bool = True
    """Whether the first rows show the unit as it was when new, and `cycles` is its age."""

    @property
    def remaining(self) -> Floats:
        """Cycles to failure, which for a survivor counts as never."""
        return np.asarray(self.cycles[-1] - self.cycles) if self.failed else np.full(len(self.cycles), np.inf)

    def until(self, cycle: float) -> "Unit":
        kept = self.cycles <= cycle
        return Unit(self.cycles[kept], self.values[kept], self.failed, self.since_new)


@dataclass(frozen=True)
class Scaler:
    """Standardises the features, and leaves none missing or absurd."""

    mean: Floats
    spread: Floats
    low: Floats
    high: Floats

    def __call__(self, unit: Unit) -> Unit:
        last_read = np.maximum.accumulate(np.where(np.isnan(unit.values), 0, np.arange(len(unit.values))[:, None]))
        values = np.clip(np.take_along_axis(unit.values, last_read, axis=0), self.low, self.high)
        return Unit(unit.cycles, np.nan_to_num((values - self.mean) / self.spread), unit.failed, unit.since_new)


def fit_scaler(values: Floats) -> Scaler:
    """Every column needs at least one value. A constant one is scaled to zero."""
    low, high = np.nanquantile(values, [0.002, 0.998], axis=0)
    # A feature that moves only in the very last rows is no glitch.
    low, high = (np.where(low < high, q, end(values, axis=0)) for q, end in ((low, np.nanmin), (high, np.nanmax)))
    low, high = low - (high - low) / 2, high + (high - low) / 2
    values = np.clip(values, low, high)
    return Scaler(np.nanmean(values, axis=0), np.where(low < high, np.nanstd(values, axis=0), np.inf), low, high)
