"""The bounded set of records that the learner keeps: the latest, a sample, the labeled, and the striking."""

from dataclasses import dataclass, replace

import numpy as np

from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import jumps
from models_engine.learning.contract import BAD_DATA, NO_STATE, Records

RECENT = jumps.CONTEXT
SAMPLE = 320
LABELED = 192
STRIKING = 32


def lottery(positions: Ints) -> Floats:
    """A fixed random number in [0, 1) for each position (SplitMix64), so that no generator has to be stored."""
    bits = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(bits / 2.0**64)


@dataclass(frozen=True)
class Memory:
    """Columns, in order of arrival."""

    ids: Ints
    times: Ints
    values: Floats
    positions: Ints
    """How many records came before."""
    tickets: Floats
    """See `lottery`."""
    labels: Ints
    levels: Floats
    """The mean of the last few records."""
    jumped: Floats
    """The running total of the sizes of jumps."""
    peaks: Floats
    """The highest jump score since, at each pace."""
    salience: Floats
    said: Ints
    """The state given on arrival; `confidence` and `novelty` are also from then."""
    confidence: Floats
    novelty: Floats

    @classmethod
    def of(cls, records: Records, positions: Ints) -> "Memory":
        """Records of which nothing more is known yet."""
        n = len(records)
        return cls(
            ids=records.ids,
            times=records.times,
            values=records.values,
            positions=positions,
            tickets=lottery(positions),
            labels=np.zeros(n, np.int64),
            levels=records.values,
            jumped=np.zeros(n),
            peaks=np.full((n, 2), -np.inf),
            salience=np.zeros(n),
            said=np.zeros(n, np.int64),
            confidence=np.zeros(n),
            novelty=np.zeros(n),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Memory":
        if isinstance(rows, slice):
            return Memory(*[column[rows] for column in vars(self).values()])
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Memory(*[column.take(index, axis=0) for column in vars(self).values()])

    def __add__(self, later: "Memory") -> "Memory":
        return Memory(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))

    @property
    def seen(self) -> int:
        return int(self.positions[-1]) + 1 if len(self) else 0

    @property
    def sound_values(self) -> Floats:
        """With bad data as missing."""
        bad = self.labels == BAD_DATA
        return np.where(bad[:, None], np.nan, self.values) if bad.any() else self.values

    def askable(self) -> Bools:
        """Without a label, and with at least one value."""
        free: Bools = self.labels == NO_STATE
        suspects = np.flatnonzero(np.isnan(self.values[:, 0]))
        free[suspects[np.isnan(self.values[suspects]).all(axis=1)]] = False
        return free

    def find(self, ids: Ints) -> Ints:
        """The rows of those records that are kept."""
        rows = np.searchsorted(self.ids, ids)
        inside = rows < len(self)
        return np.asarray(rows[inside][self.ids[rows[inside]] == ids[inside]])

    def origins(self, row: int) -> Floats:
        """Where the signal stood at a record. Right after a jump, its own values say so better than their mean."""
        return np.array([self.levels[row], self.values[row]])

    def recalling(self, records: Records) -> "Memory":
        """With these records too. The place in the stream of one that was dropped is estimated from its id."""
        ids, first = np.unique(records.ids, return_index=True)
        dropped = first[~np.isin(ids, self.ids)]
        if not len(dropped):
            return self
        old = Records(records.ids[dropped], records.times[dropped], records.values[dropped])
        following = np.minimum(np.searchsorted(self.ids, old.ids), len(self) - 1)
        places = np.interp(old.ids - self.ids[0], self.ids - self.ids[0], self.positions)
        rows = Memory.of(old, np.rint(places).astype(np.int64))
        joined = self + replace(
            rows, jumped=np.interp(places, self.positions, self.jumped), peaks=self.peaks[following]
        )
        return joined[np.argsort(joined.ids)]

    def sampled(self) -> Bools:
        """A sample of all history that leans to the recent. A record that has left it never qualifies again."""
        return np.asarray(self.tickets**2 * (self.seen - self.positions) * self.seen < (SAMPLE / 2) ** 2)

    def striking(self) -> Ints:
        """The records after the largest jumps, so that a short event is still there to be asked about."""
        standing = np.where(
            self.salience > jumps.THRESHOLD, self.salience - np.log(self.seen - self.positions) / 2, -99
        )
        order = np.argsort(-standing, kind="stable")[: 8 * STRIKING]
        order = order[standing[order] > -99]
        one_per_block = np.sort(np.unique(self.positions[order] // jumps.BLOCK, return_index=True)[1])
        return order[one_per_block[:STRIKING]]

    def representative_labels(self, count: int) -> Ints:
        """Rows of at most `count` labels, shared fairly between the states; of each the latest, and a sample."""
        rows = np.flatnonzero(self.labels)
        if len(rows) <= count:
            return rows
        rows = rows[np.lexsort((self.tickets[rows] * (self.seen - self.positions[rows]) ** 0.5, self.labels[rows]))]
        turn = np.arange(len(rows)) - np.searchsorted(self.labels[rows], self.labels[rows])
        turn[rows.argmax()] = -1
        return np.sort(rows[np.argsort(turn, kind="stable")[:count]])

    def pruned(self) -> "Memory":
        keep = self.sampled()
        # The first record stays so that every id lies between two whose positions are known.
        keep[:1] = keep[-RECENT:] = keep[self.striking()] = keep[self.representative_labels(LABELED)] = True
        return self[keep]
