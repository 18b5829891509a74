"""A fitted model of the probability of failure."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.calibration import Platt, reliability
from models_engine.prognosis import light, lstm
from models_engine.prognosis.units import Scaler, Unit

KINDS = ("light", "lstm")
LEAST = 1e-6
"""No fleet is large enough to back a smaller probability."""


@dataclass(frozen=True)
class Quality:
    """How probabilities fared against what happened. F1 is at a threshold of 0.5; the lists are by bin."""

    f1: float
    brier: float
    calibration_error: float
    predicted: list[float]
    observed: list[float]
    counts: list[int]

    @classmethod
    def of(cls, probabilities: Floats, outcomes: Bools) -> "Quality":
        said, bins = probabilities >= 0.5, reliability(probabilities, outcomes)
        f1 = float(2 * (said & outcomes).sum() / max(said.sum() + outcomes.sum(), 1))
        brier = float(np.mean((probabilities - outcomes) ** 2))
        return cls(f1, brier, bins.error, bins.predicted.tolist(), bins.observed.tolist(), bins.counts.tolist())


@dataclass(frozen=True)
class Head:
    """A score and its calibration, with their quality on units that the score was not fitted to."""

    scorers: list[light.Light]
    network: lstm.Lstm | None
    platt: Platt
    before: Quality
    after: Quality

    def score(self, unit: Unit) -> Floats:
        if self.network:
            return self.network.score(unit)
        return np.asarray(np.mean([scorer.score(unit) for scorer in self.scorers], axis=0))


@dataclass(frozen=True)
class FailureModel:
    NAME: ClassVar[str] = "prognosis model"
    VERSION: ClassVar[int] = 1

    features: list[str]
    horizon: float
    first_cycle: float
    step: float
    """The usual cycle of a unit's first row, and the usual cycles from one row to the next."""
    scaler: Scaler
    since_new: Head
    joined_late: Head
    """For units whose age and first rows are unknown."""

    @property
    def early_rows(self) -> int:
        """A probability depends on this many of a unit's first rows, and on the last `window` rows up to it."""
        return max(round(self.horizon / self.step), 1)

    @property
    def window(self) -> int:
        return lstm.WINDOW if self.since_new.network else light.WINDOW * self.early_rows

    def probability(self, unit: Unit, calibrated: bool = True) -> Floats:
        """For each row, the probability of failure within the horizon, from that row and earlier ones."""
        if unit.cycles[0] > self.first_cycle + self.horizon / 3:
            unit = replace(unit, since_new=False)
        head = self.since_new if unit.since_new else self.joined_late
        platt = head.platt if calibrated else Platt(1, 0)
        return np.clip(platt.probability(head.score(self.scaler(unit))), LEAST, 1 - LEAST)
