"""The earlier records whose labels would settle the most others. Drawn up whenever the model is refitted."""

from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import novelty
from models_engine.learning.geometry import squared_distances
from models_engine.learning.memory import Memory
from models_engine.learning.model import Fit

LENGTH = 8
CANDIDATES = 256
COVERAGE = 0.9
"""In a shuffled stream: the weights of standing for many records and of being far from any label, beside doubt."""
DISTANCE = 0.15
REACH = 0.3


@dataclass(frozen=True)
class Shortlist:
    """Best first, and no two alike."""

    ids: Ints
    states: Ints
    unfamiliar: Bools
    stakes: Floats
    """About how many unfamiliar or doubtful records each stands for."""

    @classmethod
    def blank(cls) -> "Shortlist":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool), np.empty(0))


def draw_up(fit: Fit, rows: Memory) -> Shortlist:
    model, reading, probabilities = fit.model, fit.reading, fit.probabilities
    unfamiliar = novelty.probability(reading.surprise)
    need = np.maximum(unfamiliar, 1 - probabilities.max(axis=0))
    free = np.flatnonzero(rows.askable() & (need > 0.2 if model.ordered else True))
    if not len(free):
        return Shortlist.blank()
    represented = np.gradient(rows.positions) * len(free) / min(len(free), CANDIDATES)
    free = free[np.argsort(rows.tickets[free] - (unfamiliar[free] > 0.5) / 2)[:CANDIDATES]]
    points = fit.points @ (model.familiar if model.ordered else model.mixture).whitener
    to_label = squared_distances(points[rows.labels > 0], points[free]).min(axis=0) + 1e-9
    # How much nearer to a label each record (column) would be if another (row) had one.
    relief = np.maximum(1 - squared_distances(points[free], points[free]) / to_label, 0)
    np.fill_diagonal(relief, 1)
    stakes = relief @ (need * represented)[free]
    if model.ordered:
        merit = stakes * (0.05 + unfamiliar[free])
    else:
        second, best = np.sort(np.vstack([np.zeros(len(rows)), probabilities])[:, free], axis=0)[-2:]
        coverage = relief @ to_label**REACH
        merit = 1 - best + second + COVERAGE * coverage / coverage.max() + DISTANCE * np.log(to_label)
    chosen: list[int] = []
    while len(chosen) < LENGTH and merit.max() > -np.inf:
        chosen.append(pick := int(merit.argmax()))
        merit[relief[pick] > 0.3] = -np.inf
    picked = free[chosen]
    states = model.states[probabilities[:, picked].argmax(axis=0)]
    return Shortlist(rows.ids[picked], states, unfamiliar[picked] > 0.5, stakes[chosen])
