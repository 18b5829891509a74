"""Where one response changes sharply: each run's boundary probability, and pairs of runs that straddle a boundary."""

import warnings
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.planning.neighbours import nearest, neighbours_within
from models_engine.planning.screening import importance, retained
from models_engine.planning.space import Space

LOW, MEDIUM, HIGH = 0, 1, 2
NEIGHBOURS = 5
PARTNERS = 14
"""Runs cluster as rounds go by, so the run across a boundary is often not among the nearest five."""


@dataclass(frozen=True)
class Response:
    """A value for each run, NaN where there is none. A nominal response holds the index of a level."""

    name: str
    values: Floats
    nominal: bool = False


def nominal_probability(values: Floats, neighbours: Ints) -> Ints:
    """Medium if one neighbour has another response, high if two or more have."""
    return np.asarray(np.minimum(np.sum(values[neighbours] != values[:, None], axis=1), HIGH))


def continuous_probability(values: Floats, neighbours: Ints, distances: Floats) -> Ints:
    """Grade the spread of the response around each run, times its neighbours' mean distance, by three normals.

    High starts at the mean of the top normal, and medium where its density overtakes that of the second.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    information = np.column_stack([values, values[neighbours]]).std(axis=1) * distances.mean(axis=1)
    if len(values) < 3 or not information.any():
        return np.zeros(len(values), dtype=np.int64)
    information /= information.max()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        mixture = GaussianMixture(3, init_params="k-means++", random_state=0).fit(information[:, None])
    second, top = np.argsort(mixture.means_[:, 0])[1:]
    between = np.linspace(mixture.means_[second], mixture.means_[top], 200)
    shares = mixture.predict_proba(between)
    overtaken = np.append(between[shares[:, top] >= shares[:, second], 0], between[-1])
    return np.asarray((information >= overtaken[0]).astype(np.int64) + (information >= between[-1, 0]))


class Edges:
    """The boundaries of one response, seen in the factors that survive screening."""

    def __init__(self, space: Space, runs: Floats, response: Response, rng: np.random.Generator) -> None:
        known = np.isfinite(response.values)
        self.space, self.nominal = space, response.nominal
        self.runs, self.values = runs[known], response.values[known]
        self.shares = importance(self.runs, self.values, self.nominal, rng)
        self.used = retained(space, self.runs, self.values, self.nominal, self.shares)
        self._merge_repeats()
        self.points = space.coordinates(self.runs, self.used)
        distances, neighbours = neighbours_within(self.points, PARTNERS)
        self.reach: Floats = distances[:, :NEIGHBOURS].mean(axis=1)
        if self.nominal:
            self.probability = nominal_probability(self.values, neighbours[:, :NEIGHBOURS])
        else:
            self.probability = continuous_probability(
                self.values, neighbours[:, :NEIGHBOURS], distances[:, :NEIGHBOURS]
            )
        jumps = self._jumps(np.arange(len(self.runs))[:, None], neighbours)
        # What noise and gentle slopes do between neighbours anywhere. Weighing each run by the volume around it keeps
        # the runs that crowd a boundary from passing for the norm.
        volumes = self.reach ** self.used.sum() + 1e-300
        usual = np.quantile(jumps[:, :NEIGHBOURS].max(axis=1), 0.5, weights=volumes, method="inverted_cdf")
        self.largest = float(jumps.max()) or 1.0
        self.background = 0.0 if self.nominal else min(float(usual), 0.5 * self.largest)
        first, second = np.nonzero(jumps > self.background)
        self.pairs: Ints = np.unique(np.sort(np.column_stack([first, neighbours[first, second]]), axis=1), axis=0)

    def closeness(self, runs: Floats) -> Floats:
        """From 0 to 1: how evenly each run lies between two near runs, times how sharply their responses differ."""
        distances, around = nearest(self.points, self.space.coordinates(runs, self.used), min(10, len(self.points)))
        distances += 1e-12
        jumps = self._jumps(around[:, :1], around)
        sharpness = np.maximum(jumps - self.background, 0) / (self.largest - self.background)
        weights = (distances[:, :1] / distances) ** 2
        pair = np.max(np.minimum(sharpness, 1) * weights**2, axis=1)
        # One pair can mislead where runs are sparse, so the other neighbours should be evenly split as well.
        across = np.average(jumps / (jumps.max(axis=1, keepdims=True) + 1e-300), axis=1, weights=weights)
        return np.asarray(pair * 4 * across * (1 - across))

    def _merge_repeats(self) -> None:
        """Screening folds a grid onto itself, and a run's neighbours would all be its own repeats."""
        keys = self.runs[:, self.used]
        keys = np.column_stack([keys, self.values]) if self.nominal else keys
        _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        if len(first) > 1:
            self.runs, self.values = self.runs[first], np.bincount(group, self.values) / np.bincount(group)

    def _jumps(self, first: Ints, second: Ints) -> Floats:
        jumps = np.abs(self.values[first] - self.values[second])
        return np.asarray(np.minimum(jumps, 1.0) if self.nominal else jumps)
