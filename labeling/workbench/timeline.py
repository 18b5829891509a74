"""A stream's history, thinned for a plot with every extreme kept."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from labeling import states, summaries
from labeling.models import Stream
from labeling.models.records import NO_LABEL
from labeling.summaries import FIRST_FEATURE, HIGH, HIGH_TIME, LOW, LOW_TIME, NOVELTY, TIME
from labeling.times import Period, to_datetime
from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import CANNOT_TELL

POINTS = 1200
"""About the most points in one series. A browser draws a few thousand in good time."""
MARKS = 150
"""The slices of time in which a label is marked once."""

SINGLY, SINGLY_VALUES = 20_000, 1_000_000
"""A period with no more records and values than this is read record by record, for a finer plot."""

_UNFAMILIAR = np.iinfo(np.int64).min
"""Stands in for a state, since unfamiliar records are counted and thinned apart."""


@dataclass(frozen=True)
class Series:
    times: list[str]
    values: list[float]
    states: list[str | None]
    """A record's label, or the model's state if it has none or "cannot tell"."""
    unfamiliar: list[bool]


@dataclass(frozen=True)
class Timeline:
    records: int
    start: str | None
    end: str | None
    counts: dict[str, int]
    """The familiar records in each state."""
    unfamiliar: int
    thinned: bool
    features: dict[str, Series]
    novelty: Series
    labels: Series
    """Where the labels are. The values count the labeled records that each mark stands for."""


def timeline(stream: Stream, features: list[int], period: Period) -> Timeline:
    columns = [TIME, NOVELTY, *(FIRST_FEATURE + feature for feature in features)]
    groups = summaries.groups(stream, columns, period, min(SINGLY, SINGLY_VALUES // len(stream.features)))
    names, zone = states.names(stream), stream.zone
    shown = np.where(np.isin(groups.labels, [NO_LABEL, CANNOT_TELL]), groups.states, groups.labels)
    unfamiliar = groups.unfamiliar & np.isin(groups.labels, [NO_LABEL, CANNOT_TELL])
    codes, kinds = np.unique(np.where(unfamiliar, _UNFAMILIAR, shown), return_inverse=True)
    starts, ends = groups.extremes[:, 0, LOW], groups.extremes[:, 0, HIGH]
    count = int(groups.counts.sum())

    @cache
    def written(time: float) -> str:
        return to_datetime(int(time), zone).isoformat()

    def series(times: Floats, values: Floats, codes: Ints, strange: Bools) -> Series:
        named = list(map(names.get, codes.tolist()))
        return Series(list(map(written, times.tolist())), values.tolist(), named, strange.tolist())

    twice = np.flatnonzero(groups.counts > 1)  # A lone record is its own low and high.
    owners = np.append(np.arange(len(groups)), twice)

    def thinned(column: int) -> Series:
        extremes = groups.extremes[:, column]
        times = np.append(extremes[:, LOW_TIME], extremes[twice, HIGH_TIME])
        values = np.append(extremes[:, LOW], extremes[twice, HIGH])
        kept = np.flatnonzero(~np.isnan(values))
        kept = kept[_extremes(times[kept], values[kept], kinds[owners[kept]])]
        kept = kept[np.argsort(times[kept], kind="stable")]
        return series(times[kept], values[kept], shown[owners[kept]], unfamiliar[owners[kept]])

    labeled = np.flatnonzero(groups.labels)
    label_kinds = np.unique(groups.labels[labeled], return_inverse=True)[1]
    cells = _slices(starts, MARKS)[labeled] + label_kinds * MARKS
    _, marks, members = np.unique(cells, return_index=True, return_inverse=True)
    totals = np.bincount(kinds, groups.counts)
    return Timeline(
        records=count,
        start=written(starts.min()) if count else None,
        end=written(ends.max()) if count else None,
        counts={names[code]: int(total) for code, total in zip(codes.tolist(), totals, strict=True) if code in names},
        unfamiliar=int(groups.counts[unfamiliar].sum()),
        thinned=count > POINTS,
        features={stream.features[feature]: thinned(2 + place) for place, feature in enumerate(features)},
        novelty=thinned(1),
        labels=series(
            starts[labeled[marks]],
            np.bincount(members, groups.counts[labeled]).astype(float),
            groups.labels[labeled[marks]],
            np.zeros(len(marks), bool),
        ),
    )


def _slices(times: Floats, count: int) -> Ints:
    if not len(times):
        return np.empty(0, np.int64)
    slices: Ints = ((times - times.min()) / (np.ptp(times) + 1) * count).astype(np.int64).clip(max=count - 1)
    return slices


def _extremes(times: Floats, values: Floats, kinds: Ints) -> Ints:
    """The rows with the lowest and highest value of each kind in each slice of time."""
    if len(times) <= POINTS:
        return np.arange(len(times))
    count = 8 * POINTS  # Where records come in bursts, most slices are empty and the rest can be narrow.
    fine = _slices(times, count)
    while True:
        cells = fine * count // (8 * POINTS) + kinds * count
        used = np.count_nonzero(np.bincount(cells))
        if 2 * used <= POINTS or count == 1:
            break
        count = max(1, int(count * POINTS / (2.1 * used)))
    chosen = []
    for signed in (values, -values):
        least = np.full(cells.max() + 1, np.inf)
        np.minimum.at(least, cells, signed)
        rows = np.flatnonzero(signed == least[cells])
        chosen.append(rows[np.unique(cells[rows], return_index=True)[1]])
    return np.union1d(*chosen)
