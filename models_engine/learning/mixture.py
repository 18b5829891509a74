"""What each state looks like: a Student-t, as a normal-inverse-Wishart prior gives, and its labeled records."""

from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning.geometry import shares, squared_distances, whitener

PRIOR_RECORDS = 22.0
"""The weight of the covariance between neighbours, which is known without labels."""
RIDGE = 0.3
SHARED_SHAPE = 30.0
"""The records of its own that a state needs before its covariance counts as much as the pooled one."""
TAILS = 8.0
"""The degrees of freedom of the Student-t."""
DENSITY_WEIGHT = 0.5
EXEMPLAR_WEIGHT = 0.25


def neighbour_covariance(points: Floats) -> Floats:
    """Similar records are mostly in one state, so their differences show how a state varies, without any label."""
    points = points[:: 1 + len(points) // 256]
    distances, rows = squared_distances(points, points), np.arange(len(points))
    nearest = rows
    # The third nearest, because the very nearest is often a repeat.
    for _ in range(min(3, len(points) - 1)):
        distances[rows, nearest] = np.inf
        nearest = distances.argmin(axis=1)
    return half_covariance(points - points[nearest])


def half_covariance(differences: Floats) -> Floats:
    """The covariance of records, from differences between them; nearer to diagonal when they are few."""
    n, features = max(len(differences), 1), differences.shape[1]
    covariance = differences.T @ differences / (2 * n)
    return np.asarray(covariance + np.diag(np.diag(covariance)) * 0.3 * features / n)


def pooled_scatter(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean of each state, and the scatter about those means. `weights` has a row per state."""
    counts = weights.sum(axis=1)
    means = weights @ points / counts[:, None]
    return means, (points.T * weights.sum(axis=0)) @ points - (means.T * counts) @ means


@dataclass(frozen=True)
class Mixture:
    whitener: Floats
    """Of the covariance within states, pooled. The rest is in the whitened space."""
    means: Floats
    shapes: Floats
    """A further whitener for each state."""
    exemplars: Floats
    """Labeled records. They let a state have several looks, such as one for each season."""
    exemplar_states: Ints

    @classmethod
    def fit(cls, points: Floats, weights: Floats, neighbours: Floats, exemplars: Ints, states: Ints) -> "Mixture":
        features, counts = points.shape[1], weights.sum(axis=1)[:, None]
        means, scatter = pooled_scatter(points, weights)
        ridge = RIDGE * np.trace(neighbours) / features + 1e-6
        scatter += PRIOR_RECORDS * neighbours + ridge * np.eye(features)
        white = whitener(scatter / (counts.sum() - len(counts) + 8))
        points, means = points @ white, means @ white
        own = (points.T * weights[:, None]) @ points - (counts * means)[:, :, None] * means[:, None]
        covariances = (own + SHARED_SHAPE * np.eye(features)) / (counts[:, :, None] - 1 + SHARED_SHAPE)
        return cls(white, means, np.array([whitener(each) for each in covariances]), points[exemplars], states)

    def evidence(self, points: Floats) -> Floats:
        """How each record's values alone divide between the states."""
        points, features = points @ self.whitener, points.shape[1]
        residuals = self.shapes.swapaxes(1, 2) @ points.T
        residuals -= (self.means[:, None] @ self.shapes).swapaxes(1, 2)
        density = -(features + TAILS) / 2 * np.log1p(np.einsum("kin,kin->kn", residuals, residuals) / TAILS)
        density += np.log(self.shapes.diagonal(0, 1, 2)).sum(axis=1)[:, None]
        nearness = squared_distances(self.exemplars, points, 0.3 * features)
        for step in (np.reciprocal, np.square, np.square):
            step(nearness, out=nearness)
        members = (self.exemplar_states == np.arange(len(self.means))[:, None]).astype(float)
        return shares(DENSITY_WEIGHT * density + EXEMPLAR_WEIGHT * np.log(members @ nearness + 1e-300))
