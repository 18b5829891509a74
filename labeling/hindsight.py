"""Correcting the states of earlier records once a label is known, a bounded stretch per step."""

from dataclasses import replace

import numpy as np

from labeling import learners, records
from labeling.models import Stream
from labeling.records import Rows
from models_engine.arrays import Ints
from models_engine.learning import Learner

REACH = 1000
"""A label corrects up to this many records on each side of it."""

STRETCHES = 8
"""The most stretches in one step. Labels that lie further apart wait for the next."""

REVISIT = 4096
"""Records per step of the pass over the history that arrived before any state was known."""

NOTICEABLE = 0.01
"""A smaller change of probability or novelty is not worth a write."""


def around(stream: Stream, scored: int, times: Ints, most: int = STRETCHES) -> tuple[list[Rows], Ints]:
    """Stretches of records around the earliest of the times, and the times that are left over."""
    stretches: list[Rows] = []
    times = np.unique(times)
    while len(times) and len(stretches) < most:
        stream_id, last, time = stream.pk, stream.first_id + scored, int(times[0])
        # "+ 0" keeps the database on the time index: the bound on ids excludes next to nothing.
        seen = "stream_id = %s AND id + 0 <= %s AND time"
        before = records.select(stream, f"{seen} < %s ORDER BY time DESC, id DESC LIMIT {REACH}", stream_id, last, time)
        after = records.select(stream, f"{seen} >= %s ORDER BY time, id LIMIT {REACH + 1}", stream_id, last, time)
        stretches.append(records.join([before[::-1], after]))
        # A label near the stretch's end needs a stretch of its own, unless the stream ends there too.
        times = times[times > after.times[-REACH // 10]] if len(after) > REACH else times[:0]
    return stretches, times


def pending(stream: Stream) -> bool:
    """Whether history that arrived without states is still to be gone through."""
    return stream.label_count > 0 and stream.revisited < min(stream.stateless, stream.scored)


def revisit(stream: Stream) -> tuple[Rows, int]:
    """The next stretch of that history, and how far it reaches."""
    end = min(stream.revisited + REVISIT, stream.stateless, stream.scored)
    return records.read(stream, records.between(stream, stream.revisited, end)), end


def revise(stream: Stream, learner: Learner, stretches: list[Rows], new: Rows) -> tuple[Rows, Rows]:
    """Rescore the stretches, the later overruling the earlier. Gives the new records, and the others that change."""
    if not stretches:
        return new, new[:0]
    stretches = [rows[np.argsort(rows.times, kind="stable")] for rows in reversed(stretches)]
    stored = records.join(stretches)
    rescored = records.join([_rescored(stream, learner, rows) for rows in stretches])
    first = np.unique(stored.ids, return_index=True)[1]
    stored, rescored = stored[first], rescored[first]
    is_new = np.isin(stored.ids, new.ids)
    same = (
        (rescored.states == stored.states)
        & np.isclose(rescored.probabilities, stored.probabilities, rtol=0, atol=NOTICEABLE, equal_nan=True)
        & np.isclose(rescored.novelties, stored.novelties, rtol=0, atol=NOTICEABLE, equal_nan=True)
    )
    # A new record keeps the label that this step teaches, even if a stretch was read after that had changed.
    both = records.join([rescored[is_new], new])
    return replace(both[np.unique(both.ids, return_index=True)[1]], labels=new.labels), rescored[~same & ~is_new]


def _rescored(stream: Stream, learner: Learner, rows: Rows) -> Rows:
    return rows.scored(learner.revise(learners.inputs(stream, rows), rows.labels)) if len(rows) else rows
