"""How long a state lasts, and what that says about the records near a label."""

import numpy as np
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.learning.geometry import shares

LOG_HAZARDS = np.arange(-12, 3.1, 0.5)
"""The rates of change per record that are weighed. At the last, one record says nothing about the next."""
USUAL_LOG_HAZARD = -5.2
ORDERED_BELOW = 0.2
JUMP_HAZARD = 0.22
"""The changes of state to expect from a jump of size 1."""
WRONG_LABELS = 0.02
MOST_BY_CHANCE = 0.55
SWITCH = 0.02
"""The chance of a change between two records that the smoother allows for, so as to follow one promptly."""
OUTLIERS = 0.03
WINDOW = 10
"""Records on each side whose evidence is pooled."""


def hazard(points: Floats, positions: Ints, jumped: Floats, states: Ints, frequencies: Floats) -> float:
    """The changes of state per record, from how often successive labels agree.

    All but `points` describe the labels. Whether successive points resemble each other gives the prior.
    """
    resemblance = max(_resemblance(points), _resemblance(points[-60:])) - 1.5
    # Its absence says little while one state dominates, since noise about one level has none either.
    weight = 3 if resemblance > 0 else 3 + 15 * np.clip(0.8 - frequencies.max(), 0, 0.3)
    ordered = special.expit(np.clip(weight * resemblance, -1.5 * weight, 12))
    prior = np.exp(-0.5 * ((LOG_HAZARDS - USUAL_LOG_HAZARD) / 1.2) ** 2) + 1e-3
    prior *= ordered / prior.sum()
    prior[-1] += 1 - ordered
    exposure = np.exp(LOG_HAZARDS)[:, None] * np.maximum(np.diff(positions), 1)
    # Careless labels must not pass for a shuffled stream, so two rates of disagreement by mistake are weighed.
    sound = np.array([1 - WRONG_LABELS, 0.8])[:, None, None]
    stay = sound * np.exp(-exposure - JUMP_HAZARD * np.minimum(np.diff(jumped), 4))
    # A long run of one state is persistence, not luck, even though it makes that state the bulk of the labels.
    by_chance = np.minimum(frequencies[states[1:]], MOST_BY_CHANCE)
    likelihood = np.log(stay * (states[1:] == states[:-1]) + (1 - stay) * by_chance).sum(axis=2)
    likelihood = np.logaddexp(likelihood[0], likelihood[1] - 2)
    posterior, lasting = shares(likelihood + np.log(prior)), np.exp(LOG_HAZARDS) < ORDERED_BELOW
    if posterior[lasting].sum() < 0.5:
        return float(np.exp(LOG_HAZARDS[-1]))
    return float(np.exp(np.average(LOG_HAZARDS[lasting], weights=posterior[lasting])))


def _resemblance(points: Floats) -> float:
    """The correlation between successive points in standard errors: of all features, or of one that stands out."""
    variance = points.var(axis=0)
    varying = variance > 1e-12
    if not varying.any():
        return 0.0
    # Clipped, so that two outliers side by side prove nothing.
    scaled = np.clip((points - points.mean(axis=0))[:, varying] / np.sqrt(variance[varying]), -2, 2)
    errors = np.einsum("ij,ij->j", scaled[1:], scaled[:-1]) / np.sqrt(len(points))
    return float(max(errors.mean(), errors.max() - 2.5))


def between_labels(exposure: Floats, rows: Ints, states: Ints, frequencies: Floats) -> tuple[Floats, Floats]:
    """Each record's state given only the labels before and after it, and the chance that it is tied to one of them.

    `exposure` is the running total of the changes to expect. The labels are at `rows`.
    """
    frequency = frequencies[:, None]
    if not len(rows):
        return np.repeat(frequency, len(exposure), axis=1), np.zeros(len(exposure))
    after = np.searchsorted(rows, np.arange(len(exposure)))
    prior, loose = frequency, np.ones(len(exposure))
    for neighbour in (after - 1, after):
        nearest = np.clip(neighbour, 0, len(rows) - 1)
        stay = (1 - WRONG_LABELS) * np.exp(-np.abs(exposure - exposure[rows[nearest]])) * (nearest == neighbour)
        prior = prior * (stay * (states[nearest] == np.arange(len(frequency))[:, None]) / frequency + 1 - stay)
        loose *= 1 - stay
    return prior / prior.sum(axis=0), 1 - loose


def after_label(exposure: Floats, state: int, frequencies: Floats) -> Floats:
    stay = (1 - WRONG_LABELS) * np.exp(-exposure)
    prior = frequencies[:, None] * (1 - stay)
    prior[state] += stay
    return prior


def smoothed(evidence: Floats, exposure: Floats) -> Floats:
    """Pool each record's evidence with its neighbours', as a hidden Markov model does, over a bounded window.

    Every pass moves the forward and the backward messages of all records on by one, so no loop runs over records.
    """
    states = len(evidence)
    evidence = evidence + OUTLIERS
    stay = (1 - SWITCH) * np.exp(-np.abs(np.diff(exposure)))
    both = np.stack([evidence, evidence[:, ::-1]], axis=1)[..., :-1]
    stays = np.stack([stay, stay[::-1]])
    change = (1 - stays) / states
    messages = np.ones((states, 2, len(exposure)))
    for _ in range(min(WINDOW, len(stay))):
        belief = messages[..., :-1] * both
        belief *= stays / np.add.reduce(belief)
        np.add(belief, change, out=messages[..., 1:])
    pooled = messages[:, 0] * evidence * messages[:, 1, ::-1]
    return np.asarray(pooled / pooled.sum(axis=0))
