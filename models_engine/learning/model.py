"""The `auto` model. It is refitted from the learner's bounded memory, so a withdrawn label leaves no trace in it."""

from dataclasses import dataclass, replace

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning import novelty, persistence
from models_engine.learning.geometry import shares
from models_engine.learning.memory import Memory
from models_engine.learning.mixture import Mixture, half_covariance, neighbour_covariance
from models_engine.learning.novelty import Familiar
from models_engine.learning.space import Space

EXEMPLARS = 80
VOUCHED_ABOVE = 0.6
"""A record trains a state once the labels around it make that state this probable."""
VOUCHED_AHEAD = 30
"""The newest label vouches for no more records after it, or a slow drift would pass as its state."""
VOUCHING_JUMP_HAZARD = 1.0
"""Higher than the true one: to train on the wrong state costs more than to leave a record out."""
RECORDS_PER_LABEL = 5.0
"""Neighbours repeat each other, so this many of them weigh as much as one label."""
SELF_TRAINING = 0.3
"""The weight of a record whose state is only guessed."""
SHARPENING = 1.6
"""Hedged guesses would blend the states."""
EVIDENCE_FLOOR = 0.01
"""Bounds what the features can say against the last label, since real records are not independent."""
FREQUENCY_WEIGHT = 0.5
SUCCESSION = 0.2
RECENCY = 500.0
"""In records."""
OVERRULE = 1.0
"""How far a record that is plainly of another state may override persistence."""


@dataclass(frozen=True)
class Reading:
    """What the values of some records say, before any label near them is heard. A row per state."""

    alone: Floats
    pooled: Floats
    """The logarithm of the evidence, with that of the neighbours in an ordered stream."""
    foreign: Floats
    """The probability that the record is not of this state, judged by its distance only."""
    surprise: Floats

    def __getitem__(self, rows: slice | Ints) -> "Reading":
        return Reading(self.alone[:, rows], self.pooled[:, rows], self.foreign[:, rows], self.surprise[rows])

    def probabilities(self, prior: Floats, trust: float) -> Floats:
        weights = prior * np.exp(trust * self.pooled)
        weights /= weights.sum(axis=0)
        # Persistence must not carry a state over a record that is plainly of another.
        overruled = OVERRULE * (weights * self.foreign).sum(axis=0) * (1 - (self.alone * self.foreign).sum(axis=0))
        return np.asarray(weights + overruled * (self.alone - weights))


@dataclass(frozen=True)
class Model:
    states: Ints
    frequencies: Floats
    successors: Floats
    """Where a change from the state of the newest label is likely to lead."""
    hazard: float
    trust: float
    space: Space
    mixture: Mixture
    familiar: Familiar
    means: Floats
    spreads: Floats
    """Of each state, in the features' own units."""

    @property
    def ordered(self) -> bool:
        return self.hazard < persistence.ORDERED_BELOW

    def exposure(self, rows: Memory) -> Floats:
        return self.hazard * rows.positions + persistence.JUMP_HAZARD * rows.jumped

    def read(self, points: Floats, rows: Memory) -> Reading:
        alone = self.mixture.evidence(points)
        if self.ordered:
            pooled = np.log(persistence.smoothed(alone, self.exposure(rows)) + EVIDENCE_FLOOR)
        else:
            pooled = np.log(alone + 1e-6)
        each, surprise = self.familiar.surprise(points, rows.positions)
        return Reading(alone, pooled, novelty.probability(each), surprise)

    def hindsight(self, rows: Memory) -> Floats:
        """The prior of each record, given the labels among these rows."""
        labeled = np.flatnonzero((rows.labels == self.states[:, None]).any(axis=0))
        states, exposure = np.searchsorted(self.states, rows.labels[labeled]), self.exposure(rows)
        return persistence.between_labels(exposure, labeled, states, self.frequencies)[0]


@dataclass(frozen=True)
class Fit:
    """A model, and what it makes of the records that it was fitted to."""

    model: Model
    points: Floats
    reading: Reading
    probabilities: Floats


def fit(rows: Memory, recent: Floats, trust: float) -> Fit:
    """Fit to records of which at least one is labeled. The `recent` values, of successive records, show the noise."""
    space, points = Space.of(rows.values)
    labeled = np.flatnonzero(rows.labels > 0)
    keys, states = np.unique(rows.labels[labeled], return_inverse=True)
    members = (states == np.arange(len(keys))[:, None]).astype(float)
    hazard = persistence.hazard(points, rows.positions[labeled], rows.jumped[labeled], states, members.mean(axis=1))
    ordered, frequencies = hazard < persistence.ORDERED_BELOW, _tempered(members.sum(axis=1))

    exposure = hazard * rows.positions + VOUCHING_JUMP_HAZARD * rows.jumped
    prior, tied = persistence.between_labels(exposure, labeled, states, frequencies)
    vouched = _vouched(rows, prior * tied * ordered, int(labeled[-1]))
    vouched[:, labeled] = members
    share = min(1, rows.seen / len(rows) / RECORDS_PER_LABEL) if ordered else 1
    weights = vouched * share
    weights[:, labeled] = members

    neighbours = neighbour_covariance(points)
    noise = half_covariance(_steps(space.points(recent))) if ordered or len(keys) == 1 else neighbours
    chosen = np.searchsorted(labeled, rows.representative_labels(max(EXEMPLARS, 2 * len(keys))))
    model = Model(
        keys,
        frequencies,
        _successors(members, states, rows.seen - rows.positions[labeled]) if ordered else frequencies,
        hazard,
        trust if ordered else 1.0,
        space,
        Mixture.fit(points, weights, neighbours, labeled[chosen], states[chosen]),
        Familiar.fit(points, vouched, noise, labeled, states, ordered),
        *_profiles(rows.values, vouched, space, noise),
    )
    reading = model.read(points, rows)
    probabilities = reading.probabilities(prior, model.trust)
    if len(keys) > 1 and SELF_TRAINING:
        # Only the boundaries between states learn from guesses. What counts as familiar does not.
        guessed = shares(SHARPENING * np.log(probabilities + 1e-12)) * (1 - novelty.probability(reading.surprise))
        weights = np.maximum(weights, SELF_TRAINING * share * guessed)
        weights[:, labeled] = members
        model = replace(model, mixture=Mixture.fit(points, weights, neighbours, labeled[chosen], states[chosen]))
        if not ordered:
            probabilities = prior * model.mixture.evidence(points)
            probabilities /= probabilities.sum(axis=0)
    return Fit(model, points, reading, probabilities)


def _vouched(rows: Memory, certainty: Floats, newest_label: int) -> Floats:
    """How far each record may stand for each state, on the word of the labels around it."""
    vouched = np.maximum(certainty - VOUCHED_ABOVE, 0) / (1 - VOUCHED_ABOVE)
    vouched[:, rows.positions > rows.positions[newest_label] + VOUCHED_AHEAD] = 0
    if rows.novelty[newest_label] < 0.5:
        # Early in a stream no jump can be seen yet, so a familiar record must not vouch for an unfamiliar one.
        vouched[:, newest_label:] *= rows.novelty[newest_label:] < 0.5
    return np.asarray(vouched)


def _tempered(counts: Floats) -> Floats:
    """Queries seek out the rare, so the counts of labels are only a weak guide to how common the states are."""
    return np.asarray((FREQUENCY_WEIGHT * counts / counts.sum() + 1 / len(counts)) / (1 + FREQUENCY_WEIGHT))


def _successors(members: Floats, states: Ints, ages: Ints) -> Floats:
    """States that were seen lately, or that have followed the present one before."""
    followed = members[:, 1:] @ ((states[:-1] == states[-1]) & (states[1:] != states[-1]))
    weights = _tempered(members @ (1 / (1 + ages / RECENCY) ** 2)) + SUCCESSION * np.minimum(followed, 5)
    return np.asarray(weights / weights.sum())


def _steps(points: Floats) -> Floats:
    """Differences between successive records. The few that span a change of state are cut down to size."""
    steps = np.diff(points, axis=0)
    if len(steps) < 10:
        return steps
    limit = 3 * np.sort(np.abs(steps), axis=0)[len(steps) * 9 // 10 - 1]
    return np.asarray(np.where(limit > 0, np.clip(steps, -limit, limit), steps))


def _profiles(values: Floats, vouched: Floats, space: Space, noise: Floats) -> tuple[Floats, Floats]:
    """Each state's mean and spread. While it has few records, the stream's noise stands in for its spread."""
    present = ~np.isnan(values)
    centred, counts = np.where(present, values - space.centre, 0), vouched @ present
    means = vouched @ centred / np.where(counts > 0, counts, np.nan)
    scatter = np.array(
        [weight @ (present * (centred - mean)) ** 2 for weight, mean in zip(vouched, means, strict=True)]
    )
    prior = np.diag(noise) * (space.spread * space.width) ** 2
    return space.centre + means, np.maximum(np.sqrt((scatter + 3 * prior) / (counts + 2)), 1e-100)
