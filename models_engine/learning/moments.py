"""Centred statistics that can be merged and taken apart again (Chan, Golub and LeVeque 1979)."""

from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats


@dataclass(frozen=True)
class Moments:
    """The count, mean and sum of squared deviations of each feature. A missing value is not counted."""

    count: Floats
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        values = np.asfortranarray(values)
        present = ~np.isnan(values)
        count = present.sum(axis=0).astype(float)
        # Measuring from one of the values keeps a constant feature's scatter at exactly zero.
        origin = np.where(count > 0, np.fmax.reduce(values, axis=0, initial=np.nan), 0)
        shifted = np.where(present, values - origin, 0)
        mean = shifted.sum(axis=0) / np.maximum(count, 1)
        return cls(count, origin + mean, (np.where(present, shifted - mean, 0) ** 2).sum(axis=0))

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        gap = other.mean - self.mean
        scatter = np.maximum(self.scatter + other.scatter + gap**2 * self.count * share, 0)
        return Moments(count, np.where(count > 0, self.mean + gap * share, 0), np.where(count > 1, scatter, 0))

    def without(self, part: "Moments", sample: Floats) -> "Moments":
        """Take a part out again. `sample` holds values that remain.

        Taking out a wild value, such as 1e30 among ones, leaves only rounding error, so the sample then stands in.
        """
        rest, estimate = self + Moments(-part.count, part.mean, -part.scatter), Moments.of(sample)
        lost = (rest.scatter < 1e-10 * self.scatter) & (estimate.count > 0)
        scatter = estimate.scatter * rest.count / np.maximum(estimate.count, 1)
        return Moments(rest.count, np.where(lost, estimate.mean, rest.mean), np.where(lost, scatter, rest.scatter))

    @property
    def spread(self) -> Floats:
        return np.sqrt(self.scatter / np.maximum(self.count, 1))
