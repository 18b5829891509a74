"""Summaries of blocks of records, which keep pages quick at any length of history.

A block's records fall into groups that share a state, a label and whether they are unfamiliar. A summary holds each
group's size and its extremes in every column, so a plot loses no peak and a table can skip the blocks that cannot
matter. The records after the last full block are read as they are, so a single record costs no write here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from django.db import connection
from django.db.models import BinaryField, F, Q, QuerySet
from django.db.models.functions import Substr
from numpy.typing import NDArray

from labeling import records, sql
from labeling.models import Record, Stream
from labeling.models.streams import IDS_PER_STREAM
from labeling.models.summaries import Summary
from labeling.records import Rows
from labeling.times import ALWAYS, Period
from models_engine.arrays import Bools, Floats, Ints

BLOCK = 128
UNFAMILIAR = 0.5
"""A record is unfamiliar if its novelty is above this."""

TIME, PROBABILITY, NOVELTY, FIRST_FEATURE = range(4)
"""The columns."""
LOW, HIGH, LOW_TIME, HIGH_TIME = range(4)
"""What is kept of each."""

TAIL = 8192
"""The most records read past the last block. More wait there only while a large import is being scored."""

_RUNS = 200
"""The most ranges of ids in one statement. SQLite limits the depth of an expression."""
_BYTES = 32
"""`Summary.data` is four numbers for each group in turn: first what the group is, then each column's extremes."""


@dataclass(frozen=True)
class Groups:
    """Each lies between two ids. A record that was read as it is makes a group of its own."""

    first: Ints
    last: Ints
    states: Ints
    labels: Ints
    unfamiliar: Bools
    counts: Ints
    extremes: Floats
    """By group, column and `LOW` to `HIGH_TIME`. NaN where a group has no value."""

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))


def refresh(stream: Stream, ids: Ints, new: Rows | None = None) -> None:
    """Bring up to date the summaries of records that were scored, labeled or deleted. The stream is locked.

    `new` are further records, as they were just stored with their scores. Passing them saves reading them again.
    """
    frontier = _frontier(stream)
    every = ids if new is None else np.append(ids, new.ids)
    if len(changed := every[every <= frontier]):
        _rewrite(stream, changed)
    if stream.first_id + stream.scored - frontier < BLOCK:
        return
    tail = "id > %s AND id <= %s ORDER BY id"
    if new is not None and len(new) and new.ids[0] > max(frontier, ids.max(initial=0)):
        earlier = records.select(stream, tail, frontier, int(new.ids[0]) - 1)
        rows = records.join([earlier, replace(new, taught=new.labels)])
    else:
        rows = records.select(stream, tail, frontier, stream.first_id + stream.scored)
    rows = rows[: len(rows) - len(rows) % BLOCK]
    last = rows.ids[BLOCK - 1 :: BLOCK]
    _write(stream, rows, np.column_stack([np.append(frontier, last)[:-1] + 1, last]))


def groups(stream: Stream, columns: Sequence[int], period: Period = ALWAYS, singly: int = 0) -> Groups:
    """The records of a period, both ends included. If there are no more than `singly`, each is a group of its own."""
    frontier = _frontier(stream)
    blocks = Summary.objects.filter(pk__range=(stream.first_id, frontier), end__gte=period[0], start__lte=period[1])
    size = F("groups") * _BYTES
    slabs = [
        Substr("data", size * slab + 1, size, output_field=BinaryField()) for slab in [0, *np.add(columns, 1).tolist()]
    ]
    found = list(blocks.order_by("pk").values_list("first", "pk", "start", "end", "groups", *slabs))
    table: list[Any] = list(zip(*found, strict=True)) or [()] * (5 + len(slabs))
    first, last, start, end, sizes = (np.array(column, np.int64) for column in table[:5])
    kinds, *extremes = (_numbers(slab, sizes) for slab in table[5:])
    states, labels, unfamiliar, counts = kinds.astype(np.int64).T
    ends = np.repeat(first, sizes), np.repeat(last, sizes)
    summarised = Groups(*ends, states, labels, unfamiliar > 0, counts, np.stack(extremes, axis=1))

    whole = (start >= period[0]) & (end <= period[1])
    if counts[np.repeat(whole, sizes)].sum() <= singly:
        whole[:] = False
    tail = records.between(stream, frontier - stream.first_id).filter(time__range=period)[:TAIL]
    opened = [chosen.filter(time__range=period) for chosen in within(np.column_stack([first, last])[~whole])]
    singles = _singles(records.join([records.read(stream, chosen) for chosen in [*opened, tail]]), columns)
    parts = summarised if whole.all() else summarised[np.repeat(whole, sizes)], singles
    joined = Groups(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Groups)))
    # Summaries hold a merged state until the rebuild reaches them.
    for merged, heir in stream.states.exclude(merged_into=None).values_list("pk", "merged_into"):
        for codes in (joined.states, joined.labels):
            codes[codes == merged] = heir
    return joined


def within(spans: Ints) -> Iterator[QuerySet[Record]]:
    """The records in ascending spans of ids, each a row of first and last, in few queries and in no order."""
    runs = _runs(spans).tolist() if len(spans) else []
    for start in range(0, len(runs), _RUNS):
        yield Record.objects.filter(Q(*(("pk__range", run) for run in runs[start : start + _RUNS]), _connector=Q.OR))


def _runs(spans: Ints) -> Ints:
    """Spans that touch, joined."""
    apart = spans[1:, 0] > spans[:-1, 1] + 1
    return np.column_stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]])


def _frontier(stream: Stream) -> int:
    """The last id that is in a block."""
    own = [stream.first_id, stream.first_id + IDS_PER_STREAM - 1]
    ((last,),) = sql.rows("SELECT MAX(id) FROM labeling_summary WHERE id BETWEEN %s AND %s", own)
    return int(last or stream.first_id)


def _columns(rows: Rows) -> Floats:
    return np.column_stack([rows.times, rows.probabilities, rows.novelties, rows.values])


def _singles(rows: Rows, columns: Sequence[int]) -> Groups:
    values = _columns(rows)[:, columns]
    times = np.broadcast_to(rows.times[:, None], values.shape)
    extremes = np.stack([values, values, times, times], axis=2)
    return Groups(
        rows.ids, rows.ids, rows.states, rows.labels, rows.novelties > UNFAMILIAR, np.ones_like(rows.ids), extremes
    )


def _numbers(slabs: Sequence[bytes | None], sizes: Ints) -> Floats:
    """A summary that is older than a feature has no slab for it."""
    filled = [slab or records.MISSING * (_BYTES * size) for slab, size in zip(slabs, sizes.tolist(), strict=True)]
    return np.frombuffer(b"".join(filled), "<f8").reshape(-1, 4)


def _rewrite(stream: Stream, ids: Ints) -> None:
    reach = "SELECT MIN(id) FROM labeling_summary WHERE id >= %s"
    near = f"SELECT first, id FROM labeling_summary WHERE id >= %s AND id <= ({reach}) ORDER BY id"
    spans = np.array(sql.rows(near, [int(ids.min()), int(ids.max())]))
    spans = spans[np.unique(np.searchsorted(spans[:, 1], ids))]
    for start in range(0, len(spans), _RUNS):
        batch = spans[start : start + _RUNS]
        runs = _runs(batch)
        where, bounds = " OR ".join(["id BETWEEN %s AND %s"] * len(runs)), runs.ravel().tolist()
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM labeling_summary WHERE {where}", bounds)
        _write(stream, records.select(stream, where, *bounds), batch)


def _write(stream: Stream, rows: Rows, spans: Ints) -> None:
    """Summarise the rows in the spans that hold them."""
    if not len(rows):
        return
    # Labels as taught: one that is undone before the learner sees it would never be refreshed away.
    blocks = np.searchsorted(spans[:, 1], rows.ids)
    keys = np.column_stack([rows.states, rows.taught, rows.novelties > UNFAMILIAR, blocks])
    order = np.lexsort(keys.T)
    keys, values = keys[order], _columns(rows)[order]
    starts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
    counts = np.diff(starts, append=len(rows))
    bounds = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
    position = np.arange(len(rows), dtype=np.int32)[:, None]
    places = [np.maximum.reduceat((values == np.repeat(bound, counts, axis=0)) * position, starts) for bound in bounds]
    extremes = np.stack([*bounds, *(values[place, TIME] for place in places)], axis=2)
    data = np.concatenate([np.column_stack([keys[starts, :3], counts])[:, None], extremes], axis=1).astype("<f8")
    used, edges = np.unique(keys[starts, 3], return_index=True)
    periods = np.minimum.reduceat(bounds[0][:, TIME], edges), np.maximum.reduceat(bounds[1][:, TIME], edges)
    heads = np.column_stack([spans[used], *(times.astype(np.int64) for times in periods)]).tolist()
    summaries = [
        (*head, stream.pk, len(block), block.transpose(1, 0, 2).tobytes())
        for head, block in zip(heads, np.split(data, edges[1:]), strict=True)
    ]
    with connection.cursor() as cursor:
        into = 'labeling_summary (first, id, start, "end", stream_id, groups, data)'
        cursor.executemany(f"INSERT INTO {into} VALUES (%s, %s, %s, %s, %s, %s, %s)", summaries)
