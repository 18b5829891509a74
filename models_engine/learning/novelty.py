"""Whether a record belongs to any known state. Only records that a label vouches for shape the answer."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.learning.geometry import squared_distances, whitener
from models_engine.learning.mixture import pooled_scatter

EVEN_ODDS = 4.1
"""The surprise, in standard deviations, at which a record is as likely to be of a new state as of a known one."""
FEWEST = 8
"""With fewer records than this the noise is unknown, and nothing can surprise."""
OUTPOSTS = 32
POOLED = 3
"""Successive records that are also judged together, which shows a shift that each alone would hide."""


def probability(surprise: Floats) -> Floats:
    """The odds of a broad unknown state against a normal known one."""
    return np.asarray(special.expit((np.maximum(surprise, 0) ** 2 - EVEN_ODDS**2) / 2))


@dataclass(frozen=True)
class Familiar:
    whitener: Floats
    centres: Floats
    """The mean of each state, then its outposts: labeled records far from that mean."""
    states: Ints
    variances: Floats
    """About each centre, relative to the pooled covariance."""
    doubts: Floats
    """The variance of each centre itself."""
    averaging: float
    """The share of the variance that is left in the mean of successive records."""
    usual: float
    scatter: float
    """With `usual`, the distribution of the cube root of a squared distance: nearly normal (Wilson and Hilferty)."""

    @classmethod
    def fit(cls, points: Floats, weights: Floats, noise: Floats, rows: Ints, states: Ints, ordered: bool) -> "Familiar":
        """`noise` is the covariance known without labels. The labels are at `rows`."""
        features, counts = points.shape[1], weights.sum(axis=1)
        varying = max(int(np.count_nonzero(np.diag(noise))), 1)
        means, scatter = pooled_scatter(points, weights)
        known = counts.sum() - len(counts)
        share = known / (known + 2 * features + 10)
        records = 1 / (share**2 / max(known, 1) + (1 - share) ** 2 / (len(points) / 2))
        covariance, kept = _shrunk(share * scatter / max(known, 1e-9) + (1 - share) * noise, records)
        white = whitener(covariance) / np.sqrt(varying)
        points, means = points @ white, means @ white
        squares = squared_distances(means, points)
        variances = np.maximum(((weights * squares).sum(axis=1) + 10) / (counts + 9), 0.7)
        # A covariance fits the records that it was made from better than it fits the next.
        variances *= 1 + (kept * varying + 2) / records
        roots = np.cbrt(squares / variances[:, None])
        usual, spread = 1 - 2 / (9 * varying), np.sqrt(2 / (9 * varying))
        if ordered:
            spread = max(spread, np.sqrt(np.sum(weights * np.maximum(roots - usual, 0) ** 2) * 2 / counts.sum()))
        else:
            # Few records are vouched for, but most of all records belong to some known state.
            middle, upper = np.sort(roots.min(axis=0))[[len(points) * 4 // 10, len(points) * 7 // 10]]
            usual, spread = max(usual, middle), max(spread, (upper - middle) / 0.8)
        if len(points) < FEWEST:
            spread = np.inf
        fleeting = min(float(np.sum(noise @ white * white)), 1) if ordered else 0
        averaging = 1 - fleeting * (1 - 1 / POOLED)
        fitted = cls(white, means, np.arange(len(means)), variances, 1 / counts, averaging, usual, float(spread))
        far = np.flatnonzero((roots[states, rows] - usual) / spread > EVEN_ODDS - 1.3)[-OUTPOSTS:]
        return replace(
            fitted,
            centres=np.vstack([means, points[rows[far]]]),
            states=np.append(fitted.states, states[far]),
            variances=np.append(variances, variances[states[far]]),
            doubts=np.append(fitted.doubts, np.ones(len(far))),
        )

    def surprise(self, points: Floats, positions: Ints) -> tuple[Floats, Floats]:
        """In standard deviations: from each state, and for each record given those just before it."""
        points = points @ self.whitener
        squares = squared_distances(self.centres, points) / (self.variances * (1 + self.doubts))[:, None]
        each = (np.cbrt(squares) - self.usual) / self.scatter
        overall = each.min(axis=0)
        if self.averaging < 1 and len(points) >= POOLED:
            nearest = squares.argmin(axis=0)
            residuals = (points - self.centres[nearest]) / np.sqrt(self.variances[nearest, None])
            mean = np.add.reduce([residuals[lag : len(points) - POOLED + 1 + lag] for lag in range(POOLED)]) / POOLED
            last = slice(POOLED - 1, None)
            length = np.einsum("ij,ij->i", mean, mean)
            variance = self.averaging + self.doubts[nearest[last]]
            pooled = (np.cbrt(length / variance) - self.usual) / self.scatter
            # Among many features, a shift in one alone barely moves the sum of squares.
            largest = np.square(mean.T.copy()).max(axis=0) / variance * 2 / (9 * self.scatter**2)
            pooled = np.maximum(pooled, np.sqrt(np.maximum(largest - 2 * np.log(2 * points.shape[1]), 0)) - 0.5)
            # A record that looks ordinary is not blamed for an outlier before it.
            counts = np.einsum("ij,ij->i", residuals[last], mean) > length / 2
            counts &= positions[last] - positions[: 1 - POOLED] == POOLED - 1
            overall[last] = np.where(counts, np.maximum(overall[last], pooled), overall[last])
        for outpost in range(states := int(self.states.max()) + 1, len(each)):
            each[self.states[outpost]] = np.minimum(each[self.states[outpost]], each[outpost])
        return each[:states], overall


def _shrunk(covariance: Floats, records: float) -> tuple[Floats, float]:
    """Keep the share of the correlations that exceeds their sampling error (after Schäfer and Strimmer 2005)."""
    variances = np.diag(covariance) + 1e-9
    squares = (covariance**2 / np.outer(variances, variances))[np.triu_indices(len(variances), 1)]
    error = np.sum((1 - squares[squares > 0]) ** 2) / records
    kept = float(np.clip(1 - error / (squares.sum() + 1e-12), 0, 0.999))
    return kept * covariance + (1 - kept) * np.diag(variances), kept
