"""Features on a common scale, with wild values reined in and missing ones estimated from the rest."""

from dataclasses import dataclass, replace

import numpy as np

from models_engine.arrays import Floats

LINEAR_RANGE = 1.5
"""In widths of a feature's middle 90%. Further out the scale turns logarithmic."""
LIMIT = 8


@dataclass(frozen=True)
class Space:
    centre: Floats
    width: Floats
    """NaN for a feature that has never had a value."""
    mean: Floats
    spread: Floats
    precision: Floats

    @classmethod
    def of(cls, values: Floats) -> tuple["Space", Floats]:
        """The space that suits these records, and their points in it."""
        ordered, count = np.sort(values, axis=0), np.sum(~np.isnan(values), axis=0)
        ranks = np.rint(np.outer([0, 0.05, 0.5, 0.95, 1], np.maximum(count - 1, 0))).astype(np.int64)
        least, low, centre, high, most = np.take_along_axis(ordered, ranks, axis=0)
        # A feature that has been constant has no scale: any other value is at the limit.
        width = np.maximum(LINEAR_RANGE * np.where(high > low, high - low, most - least), 1e-100)
        points = _squashed(values, centre, width)
        missing = np.isnan(points)
        mean = np.where(missing, 0, points).sum(axis=0) / np.maximum(count, 1)
        points = np.where(missing, 0, points - mean)
        spread = np.sqrt(np.einsum("ij,ij->j", points, points) / np.maximum(count, 1))
        spread = np.where(spread > 0, spread, 1)
        points /= spread
        space = cls(centre, width, mean, spread, _precision(points))
        if (missing := missing & (count > 0)).any():
            space = replace(space, precision=_precision(space._completed(np.where(missing, np.nan, points))))
            points = space._completed(np.where(missing, np.nan, points))
        return space, points

    def points(self, values: Floats) -> Floats:
        points = (_squashed(values, self.centre, self.width) - self.mean) / self.spread
        points[:, np.isnan(self.width)] = 0
        return self._completed(points)

    def _completed(self, points: Floats) -> Floats:
        """Replace each missing value by its expectation given the record's other values."""
        missing = np.isnan(points)
        if not missing.any():
            return points
        points, gaps = np.where(missing, 0, points), missing.sum(axis=1)
        for count in np.unique(gaps[(gaps > 0) & (gaps < points.shape[1])]):
            alike = np.flatnonzero(gaps == count)
            for rows in np.array_split(alike, 1 + len(alike) * count**2 // 2**20):
                columns = np.nonzero(missing[rows])[1].reshape(len(rows), count)
                pull = np.take_along_axis(points[rows] @ self.precision, columns, axis=1)
                among = self.precision[columns[:, :, None], columns[:, None, :]]
                points[rows[:, None], columns] = -np.linalg.solve(among, pull[..., None])[..., 0]
        return points


def _squashed(values: Floats, centre: Floats, width: Floats) -> Floats:
    return np.asarray(np.clip(np.arcsinh((values - centre) / width), -LIMIT, LIMIT))


def _precision(points: Floats) -> Floats:
    n, features = points.shape
    return np.asarray(np.linalg.inv(points.T @ points / n + (1e-3 + features / n / 4) * np.eye(features)))
