"""Noticing that the signal has moved, without labels.

The mean of the latest records is compared with the mean of those just before, at a fast and a slow pace. The
difference is measured against the covariance of the same difference over the recent past, so noise, daily cycles
and whatever else the stream does all the time count for little.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning.geometry import whitener

PACES = ((3, 8), (8, 20))
"""How many of the latest records are compared with how many before them."""
BLOCK = 16
"""Records that share a yardstick. Blocks are tied to positions in the stream, not to how records are batched."""
PAST = 11
"""The blocks that a yardstick is made from."""
GUARD = 4
"""Records just before a block are left out of its yardstick, so that a jump is not measured against itself."""
REACH = 2 * BLOCK
CONTEXT = (PAST + 1) * BLOCK + GUARD + REACH
"""The earlier records that a scan needs."""
WIDEST = 32
"""More features are measured in groups, so that the cost grows with their number and not with its cube."""
NOISE_PRIOR = 1.5
YOUTH = 3.0
THRESHOLD = 3.5
"""The score at which a jump has the size 1."""
LARGEST = 3.0


@dataclass(frozen=True)
class Scan:
    """The first axis is the pace."""

    scores: Floats
    levels: Floats
    """The mean of the latest records, at each record."""
    yardsticks: Floats
    """For each block, the whitening matrices of the groups of features, one below the other."""
    offset: int
    """Of the first record within its block."""

    def moved(self, origins: Floats) -> Floats:
        """The fast score of each record's distance from the nearest of some earlier levels."""
        gaps = _in_blocks(_known(self.levels[0] - origins[:, None]), self.offset, self.yardsticks.shape[1])
        scores = score(gaps, self.yardsticks[0]).min(axis=0).ravel()
        return np.asarray(scores[self.offset : self.offset + self.scores.shape[1]])


def group_width(features: int) -> int:
    return math.ceil(features / math.ceil(features / WIDEST))


def score(differences: Floats, yardsticks: Floats) -> Floats:
    """About 0 for a usual difference. Scaled so that chance values are about as large for any number of features."""
    squares = sum(
        np.square(differences[..., group] @ yardsticks[..., group, :]) @ np.ones(yardsticks.shape[-1])
        for group, _ in _groups(yardsticks)
    )
    return np.asarray(np.log(squares + 1e-3) * differences.shape[-1] ** 0.25)


def moved(levels: Floats, origins: Floats, yardstick: Floats) -> Floats:
    """As `Scan.moved`, for levels that share one yardstick."""
    return np.asarray(score(_known(levels - origins[:, None]), yardstick).min(axis=0))


def size(scores: Floats) -> Floats:
    return np.asarray(np.minimum(np.exp(np.minimum(scores - THRESHOLD, 10)), LARGEST))


def running_total(scores: Floats) -> Floats:
    """The sizes of all jumps so far. One jump raises the score of several records, and noise is not counted."""
    return np.cumsum(np.where(scores > THRESHOLD - 2, size(scores) / 5, 0))


def scan(values: Floats, first: int, count: int, latest: Floats | None = None, paces: int = len(PACES)) -> Scan:
    """Score the last `count` of some consecutive records, of which the first is at position `first` in the stream.

    `latest` are the yardsticks of the record before these. They serve again if all lie in its block. Only the first
    `paces` are scored.
    """
    features, offset = values.shape[1], (first + len(values) - count) % BLOCK
    wanted = -(-(offset + count) // BLOCK)
    lead = CONTEXT - BLOCK + offset
    rows = np.arange(-lead, wanted * BLOCK - offset) + len(values) - count
    values = _filled(values).take(rows, axis=0, mode="clip")
    # Working on steps keeps a constant feature's differences at exactly zero.
    steps = _known(np.diff(values, axis=0, prepend=values[:1]))
    weights = _weights(PACES)
    present = weights[1:, None] @ steps.take(_windows(GUARD + PAST * BLOCK, wanted), axis=0)
    if latest is not None and offset and wanted == 1:
        yardsticks = latest[:, None]
    else:
        past = weights[:3, None] @ steps.take(_windows(0, PAST + wanted - 1), axis=0)
        counts = (rows[REACH : REACH + past.shape[1] * BLOCK] > 0).reshape(-1, BLOCK).sum(axis=1)
        yardsticks = np.zeros((paces, wanted, features, group_width(features)))
        for group, width in _groups(yardsticks):
            share = np.sqrt(width / features)
            yardsticks[..., group, :width] = share * _yardsticks(past[..., group], counts, wanted, paces)
    asked = slice(offset, offset + count)
    levels = values[lead : lead + count] - present[2:].reshape(2, -1, features)[:, asked]
    return Scan(score(present[:paces], yardsticks).reshape(paces, -1)[:, asked], levels, yardsticks, offset)


def _groups(yardsticks: Floats) -> list[tuple[slice, int]]:
    features, width = yardsticks.shape[-2:]
    return [(slice(first, first + width), min(width, features - first)) for first in range(0, features, width)]


def _yardsticks(past: Floats, counts: Ints, wanted: int, paces: int) -> Floats:
    """From the steps and the two differences of each earlier block."""
    features = past.shape[-1]
    age = np.arange(wanted)[:, None] + PAST - 1 - np.arange(len(counts))
    window = ((age >= 0) & (age < PAST)).astype(float)
    products = (past.swapaxes(-1, -2) @ past).reshape(3, len(counts), -1)
    sums, n = (window @ products).reshape(3, wanted, features, features), window @ counts
    records = np.maximum(n, 1)
    # The differences reach further back than the steps, so they may vary where the steps do not.
    unit = np.einsum("p,pbii->bi", [0.5, 1e-4, 1e-4], sums) / records[:, None]
    # A feature that has been constant has no scale: any move of it is a large jump.
    ridge = np.where(unit > 0, unit, 1e-80) * (0.2 * features + 1e-4 * n)[:, None]
    noise = sums[0] / 2
    noise.reshape(wanted, -1)[:, :: features + 1] += ridge
    yardsticks = np.empty((paces, wanted, features, features))
    for whiteners, own, (recent, before) in zip(yardsticks, sums[1:], PACES, strict=False):
        prior = NOISE_PRIOR * (features + 10) * recent / 3
        scatters = noise * (prior * (1 / recent + 0.2) / records)[:, None, None]
        scatters += own
        whiteners[:] = [whitener(scatter) for scatter in scatters]
        usual = np.einsum("bij,bij->b", own @ whiteners, whiteners) * (n + prior) / records
        # Early in a stream, the yardstick has seen only a part of what is usual.
        unseen = 1 + YOUTH * (recent + before) * (1 / records - 1 / (PAST * BLOCK))
        whiteners *= ((n >= 8) * np.sqrt((n + prior) / (np.maximum(usual, 0.3 * features) * unseen)))[:, None, None]
    return yardsticks


@cache
def _weights(paces: tuple[tuple[int, int], ...]) -> Floats:
    """What turns the steps of a block, and those before it, into: steps, two differences, two lags of the level."""
    age = np.arange(BLOCK)[:, None] + REACH - np.arange(REACH + BLOCK)
    differences = [np.minimum((age + 1) / new, (new + old - 1 - age) / old) for new, old in paces]
    lags = [(new - 1 - age) / new for new, _ in paces]
    return np.asarray(np.maximum([age == 0, *differences, *lags], 0) * (age >= 0))


def _windows(start: int, blocks: int) -> Ints:
    return start + BLOCK * np.arange(blocks)[:, None] + np.arange(REACH + BLOCK)


def _in_blocks(rows: Floats, offset: int, blocks: int) -> Floats:
    padded = np.zeros((len(rows), blocks * BLOCK, rows.shape[2]))
    padded[:, offset : offset + rows.shape[1]] = rows
    return padded.reshape(len(rows), blocks, BLOCK, -1)


def _filled(values: Floats) -> Floats:
    """A missing value repeats the one before it."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    latest = np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))[:, None]), axis=0)
    return np.take_along_axis(values, latest, axis=0)


def _known(differences: Floats) -> Floats:
    return np.where(np.isnan(differences), 0, differences)
