"""Correcting the states of earlier records once a label is known, a bounded stretch per step."""

from dataclasses import dataclass, replace

import numpy as np

from labeling import learners, records
from labeling.models import Stream
from labeling.records import Rows
from models_engine.arrays import Ints
from models_engine.learning import Learner

REACH = 1000
"""A label corrects up to this many records on each side of it."""

REVISIT = 4096
"""Records per step of the pass over the history that arrived before any state was known."""

NOTICEABLE = 0.01
"""A smaller change of probability or novelty is not worth a write."""


@dataclass(frozen=True)
class Revision:
    rows: Rows
    """Only the records that change, with their new scores."""
    revisited: int


def pending(stream: Stream) -> bool:
    return stream.label_count > 0 and stream.revisited < min(stream.stateless, stream.scored)


def revise(stream: Stream, learner: Learner, new: Rows, scored: int, label_times: Ints, named: bool) -> Revision:
    """Rescore the records around fresh labels. With none, go on through the history that arrived without states.

    That pass begins again whenever a state is named, so a file imported without labels ends up coloured throughout.
    """
    revisited = 0 if named else stream.revisited
    stretches = []
    times = np.unique(label_times)
    while len(times):
        stretch, covered = _around(stream, scored, int(times[0]))
        stretches.append(stretch)
        times = times[times > covered]
    if not stretches and not len(new) and pending(stream):
        end = min(stream.revisited + REVISIT, stream.stateless, stream.scored)
        stretch = records.read(stream, records.between(stream, stream.revisited, end))
        stretches, revisited = [stretch[np.argsort(stretch.times, kind="stable")]], end
    changed = [_rescored(stream, learner, stretch, new) for stretch in stretches if len(stretch)]
    rows = records.join([new[:0], *reversed(changed)])
    return Revision(rows[np.unique(rows.ids, return_index=True)[1]], revisited)


def store(stream: Stream, revision: Revision) -> None:
    """The stream must be locked. The caller saves `revisited`."""
    rows = revision.rows
    records.update(rows.ids, state=rows.states, probability=rows.probabilities, novelty=rows.novelties)
    stream.revisited = revision.revisited


def _around(stream: Stream, scored: int, time: int) -> tuple[Rows, int]:
    """The records around a time, and the latest time whose label they also serve well."""
    # "+ 0" keeps the database on the time index: the bound on ids excludes next to nothing.
    seen, bounds = "stream_id = %s AND id + 0 <= %s", (stream.pk, stream.first_id + scored, time)
    before = records.select(stream, f"{seen} AND time < %s ORDER BY time DESC, id DESC LIMIT {REACH}", *bounds)[::-1]
    after = records.select(stream, f"{seen} AND time >= %s ORDER BY time, id LIMIT {REACH + 1}", *bounds)
    covered = after.times[-1 if len(after) <= REACH else -REACH // 10] if len(after) else time
    return records.join([before, after]), int(covered)


def _rescored(stream: Stream, learner: Learner, rows: Rows, new: Rows) -> Rows:
    scores = learner.revise(learners.inputs(stream, rows), rows.labels)
    same = (
        (scores.states == rows.states)
        & np.isclose(scores.probabilities, rows.probabilities, rtol=0, atol=NOTICEABLE, equal_nan=True)
        & np.isclose(scores.novelties, rows.novelties, rtol=0, atol=NOTICEABLE, equal_nan=True)
        & ~np.isin(rows.ids, new.ids)  # whose stored scores this very step is about to replace
    )
    return replace(rows, states=scores.states, probabilities=scores.probabilities, novelties=scores.novelties)[~same]
