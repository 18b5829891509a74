"""What the model said before it knew each label, and the two corrections that are learned from that."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning.contract import Check
from models_engine.learning.geometry import shares

KINDS = (
    *("", "first", "unfamiliar", "change", "drift", "uncertain", "recheck", "routine"),
    *("entropy", "likelihood", "random", "other"),
)
KEPT = 200
"""Of the routine checks, and as many of the rest."""

TRUSTS = np.array([0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2])
"""Powers of the features' evidence. At 0 the last label always holds."""
USUAL_TRUST = 0.75
TRUST_SPREAD = 0.45

SHARPNESSES = np.exp(np.linspace(-1.6, 1, 14))
"""Inverse temperatures."""
USUAL_SHARPNESS = 1.0


@dataclass(frozen=True)
class Checks:
    """Columns, oldest first."""

    ids: Ints
    kinds: Ints
    """Indexes into `KINDS`."""
    predicted: Ints
    probabilities: Floats
    labels: Ints
    trust_fits: Floats
    """The log likelihood of the label under each of `TRUSTS`."""
    sharpness_fits: Floats

    @classmethod
    def blank(cls) -> "Checks":
        none = np.empty(0, np.int64)
        return cls(none, none, none, np.empty(0), none, np.empty((0, len(TRUSTS))), np.empty((0, len(SHARPNESSES))))

    def __getitem__(self, rows: Bools) -> "Checks":
        return Checks(*(column[rows] for column in vars(self).values()))

    def __add__(self, later: "Checks") -> "Checks":
        joined = Checks(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))
        routine = joined.kinds[::-1] == KINDS.index("routine")
        return joined[(np.where(routine, np.cumsum(routine), np.cumsum(~routine)) <= KEPT)[::-1]]

    def listed(self) -> list[Check]:
        columns = (self.ids, self.kinds, self.predicted, self.probabilities, self.labels)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [Check(record, KINDS[kind], *rest) for record, kind, *rest in rows]

    def trust(self) -> float:
        """How far the features deserve belief when they contradict the last label."""
        prior = -0.5 * ((TRUSTS - USUAL_TRUST) / TRUST_SPREAD) ** 2
        learned = (shares(prior + self.trust_fits.sum(axis=0)) - shares(prior)) @ TRUSTS
        return max(USUAL_TRUST + float(learned), 0)

    def sharpness(self) -> float:
        prior = -0.5 * (np.log(SHARPNESSES / USUAL_SHARPNESS) / 0.4) ** 2
        return float(shares(prior + self.sharpness_fits.sum(axis=0)) @ SHARPNESSES)


def calibrated(confidence: Floats, states: int, sharpness: float | Floats) -> Floats:
    """Temperature scaling of the likeliest state against the rest. An even split stays even."""
    if states == 1:
        return np.asarray(confidence * np.ones_like(sharpness))
    even = -np.log(states - 1)
    return np.asarray(special.expit(even + sharpness * (special.logit(np.minimum(confidence, 1 - 1e-6)) - even)))


def sharpness_fits(confidence: Floats, right: Bools, states: int) -> Floats:
    said = calibrated(confidence[:, None], states, SHARPNESSES)
    return np.asarray(np.log(0.005 + 0.99 * np.where(right[:, None], said, 1 - said)))
