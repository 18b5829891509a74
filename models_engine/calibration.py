"""Turning scores into honest probabilities, and checking that they are honest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.errors import InputError


@dataclass(frozen=True)
class Platt:
    """The sigmoid p = 1 / (1 + exp(-(slope · score + intercept)))."""

    slope: float
    intercept: float

    def probability(self, scores: ArrayLike) -> Floats:
        return np.asarray(special.expit(self.slope * np.asarray(scores, dtype=float) + self.intercept))


@dataclass(frozen=True)
class Reliability:
    """For each bin of probability that holds a case: what was said, what happened, and in how many cases."""

    predicted: Floats
    observed: Floats
    counts: Ints

    @property
    def error(self) -> float:
        """The expected calibration error: the gap between the two, averaged over the cases."""
        return float(np.abs(self.predicted - self.observed) @ self.counts / max(self.counts.sum(), 1))


def fit_platt(scores: ArrayLike, outcomes: ArrayLike) -> Platt:
    """Fit Platt's (1999) sigmoid. His smoothed targets keep it finite when the scores separate the outcomes.

    >>> fit_platt([-2, -1, 1, 2], [False, False, True, True]).probability([0, 2]).round(2).tolist()
    [0.5, 0.79]
    """
    values, happened = np.asarray(scores, dtype=float), np.asarray(outcomes, dtype=bool)
    if not len(values) or not np.isfinite(values).all():
        raise InputError("Calibration needs at least one score, and every score must be finite.")
    positives, negatives = happened.sum(), (~happened).sum()
    targets = np.where(happened, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = values.mean(), values.std() if np.ptp(values) else np.inf
    design = np.column_stack([(values - centre) / spread, np.ones(len(values))])

    def loss(weights: Floats) -> float:
        logits = design @ weights
        return float(np.sum(np.logaddexp(0, logits) - targets * logits))

    weights = np.array([0.0, special.logit(targets.mean())])
    for _ in range(100):
        fitted = special.expit(design @ weights)
        curvature = (design.T * (fitted * (1 - fitted))) @ design + 1e-12 * np.eye(2)
        step = np.linalg.solve(curvature, design.T @ (fitted - targets))
        before = loss(weights)
        while loss(weights - step) > before and np.abs(step).max() > 1e-10:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-9:
            break
    slope = weights[0] / spread
    return Platt(float(slope), float(weights[1] - slope * centre))


def reliability(probabilities: ArrayLike, outcomes: ArrayLike, bins: int = 10) -> Reliability:
    """Group the cases into equal bins of probability. Empty bins are left out."""
    said, happened = np.asarray(probabilities, dtype=float), np.asarray(outcomes, dtype=float)
    index = np.minimum((said * bins).astype(np.int64), bins - 1)
    counts = np.bincount(index, minlength=bins)
    used = counts > 0
    return Reliability(
        np.bincount(index, said, bins)[used] / counts[used],
        np.bincount(index, happened, bins)[used] / counts[used],
        counts[used],
    )
