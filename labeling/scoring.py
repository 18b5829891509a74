"""The background work on a stream: score new records, learn new labels, refresh the queue, commit once.

The database is the queue. Records past `Stream.scored`, and records whose label differs from what was taught, are
the pending work, so a step can be repeated, lost or killed at any moment.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto

import numpy as np
from django.db import InterfaceError, OperationalError
from django.utils import timezone

from labeling import alerts, hindsight, learners, queue, records, sql, summaries
from labeling.locks import locked, locked_for_a_step, working_on
from labeling.models import Query, Stream
from labeling.records import Rows
from models_engine.arrays import Floats, Ints
from models_engine.errors import InputError
from models_engine.learning import Learner, Request

STEP = 4096
"""The most records, and the most labels, in one step. Streams take turns step by step."""

RETRY_AFTER = timedelta(seconds=30)

log = logging.getLogger(__name__)


class Next(Enum):
    NOTHING = auto()
    BACKLOG = auto()
    """The step could not take all that was waiting."""
    ARRIVALS = auto()
    """More came in during the step."""


def advance(stream_id: int) -> Next:
    """Take one step, and say whether another is needed."""
    try:
        with working_on(stream_id) as held:
            if not held:
                return Next.NOTHING
            stream = sql.get(Stream, "id = %s", stream_id)
            if stream.failure and stream.due_at and stream.due_at > timezone.now():
                return Next.NOTHING
            if (not stream.settled or hindsight.pending(stream)) and _step(stream):
                return Next.BACKLOG
        # Read after the lock is free: whoever was turned away in the meantime counts on this look.
        unsettled = sql.rows("SELECT 1 FROM labeling_stream WHERE id = %s AND changes <> caught_up", [stream_id])
        return Next.ARRIVALS if unsettled else Next.NOTHING
    except Stream.DoesNotExist:
        return Next.NOTHING
    except (InterfaceError, OperationalError):
        raise  # The database's trouble, not the stream's. The sweep comes back to it.
    except Exception as error:
        log.exception("Stream %s failed", stream_id)
        with locked(stream_id) as stream:
            stream.failure, stream.due_at = f"{type(error).__name__}: {error}", timezone.now() + RETRY_AFTER
            stream.save(update_fields=["failure", "due_at"])
        return Next.NOTHING


def finish(stream_id: int, progress: Callable[[Stream], None] = lambda stream: None) -> None:
    """Score what the stream holds now, here or by waiting for the worker that has it. For commands."""
    goal = sql.get(Stream, "id = %s", stream_id).changes
    while True:
        following = advance(stream_id)
        progress(stream := sql.get(Stream, "id = %s", stream_id))
        if stream.failure:
            raise InputError(f"The records are stored, but scoring them fails: {stream.failure}")
        if stream.caught_up >= goal and following is not Next.BACKLOG:
            return
        if following is Next.NOTHING:
            time.sleep(0.02)


@dataclass(frozen=True)
class Outcome:
    """What a step worked out, before any of it is stored."""

    arrived: Rows
    """The new records, scored before any label that came with them was known."""
    new: Rows
    """The same in hindsight."""
    relabeled: Rows
    corrected: Rows
    revisited: int
    requests: list[Request]
    complete: bool


def _step(stream: Stream) -> bool:
    """Work without a write lock, so that ingest goes on meanwhile; then commit. True if a backlog is left."""
    began = timezone.now()
    try:
        live = learners.borrow(stream)
    except learners.UnreadableError as error:
        log.warning("Rebuilding the learner of stream %s: %s", stream.pk, error)
        with locked(stream.pk) as fresh:
            if fresh.steps == stream.steps:
                learners.start_over(fresh)
        return True
    outcome = _work(stream, live)
    with locked_for_a_step(stream.pk) as fresh:
        if fresh.steps != stream.steps:
            return True
        _store(fresh, live, outcome)
        if outcome.complete:
            fresh.caught_up, fresh.waiting_since = stream.changes, began
        fresh.steps, fresh.failure = fresh.steps + 1, ""
        progress = ["scored", "arrived", "stateless", "revisited", "caught_up", "waiting_since", "steps"]
        sql.save(fresh, *progress, "checkpoint_tag", "due_at", "failure")
    learners.give_back(stream, live)
    return not outcome.complete or hindsight.pending(fresh)


def _work(stream: Stream, live: learners.Live) -> Outcome:
    learner = live.learner
    span, cursor = f"id > %s AND id <= %s ORDER BY id LIMIT {STEP}", stream.first_id + stream.scored
    # The first condition is spelt as in the index of unlearned records.
    relabeled = records.select(stream, f"NOT (label = taught) AND {span}", stream.first_id, cursor)
    new = records.select(stream, span, cursor, stream.first_id + stream.stored)
    live.scored = int(new.ids[-1]) - stream.first_id if len(new) == STEP else stream.stored
    stretches, postponed = hindsight.around(stream, live.scored, relabeled.times)
    complete = live.scored == stream.stored and len(relabeled) < STEP and not len(postponed)
    relabeled = relabeled[~np.isin(relabeled.times, postponed)] if len(postponed) else relabeled
    if len(new):
        new = new.scored(learner.observe(learners.inputs(stream, new)))
    labeled, revisited = new[new.labels != 0], stream.revisited
    if len(labeled) or len(relabeled):
        known = _states(learner)
        # In a rebuild the records still show what the old learner was taught; this one has nothing to unlearn.
        _teach(stream, learner, labeled, np.zeros_like(labeled.labels))
        _teach(stream, learner, relabeled, relabeled.taught)
        if _states(learner) != known:
            revisited = 0  # So that a file imported without labels ends up coloured throughout.
    if len(labeled):
        # A large batch is its own neighbourhood, but for its beginning.
        most = 1 if len(new) > hindsight.REACH else hindsight.STRETCHES
        stretches = [new, *hindsight.around(stream, live.scored, labeled.times, most)[0], *stretches]
    elif not len(new) and not stretches and hindsight.pending(stream):
        stretch, revisited = hindsight.revisit(stream)
        stretches = [stretch]
    revised, corrected = hindsight.revise(stream, learner, stretches, new)
    return Outcome(new, revised, relabeled, corrected, revisited, queue.wish(stream, learner), complete)


def _states(learner: Learner) -> set[int]:
    return {profile.state for profile in learner.profiles()}


def _teach(stream: Stream, learner: Learner, rows: Rows, previous: Ints) -> None:
    if len(rows):
        answered = "record_id BETWEEN %s AND %s AND status = 'answered' ORDER BY id DESC"
        kinds = {query.record_id: query.kind for query in sql.select(Query, answered, *rows.ids[[0, -1]].tolist())}
        asked_as = [kinds.get(record_id, "") for record_id in rows.ids.tolist()]
        learner.teach(learners.inputs(stream, rows), rows.labels, previous, asked_as)


def _store(stream: Stream, live: learners.Live, outcome: Outcome) -> None:
    arrived, new, relabeled, corrected = outcome.arrived, outcome.new, outcome.relabeled, outcome.corrected
    again = int(np.searchsorted(new.ids, stream.first_id + stream.arrived, "right"))  # those scored before a rebuild
    repeats, arrivals = new[:again], new[again:]
    records.update(repeats.ids, taught=repeats.labels, **_scores(repeats))
    # Setting `taught` makes the database check its index of unlearned records, which is wasted without labels.
    taught = {"taught": arrivals.labels} if arrivals.labels.any() else {}
    records.update(arrivals.ids, **taught, **_scores(arrivals), **_scores(arrived[again:], "arrival_"))
    records.update(relabeled.ids, taught=relabeled.labels)
    records.update(corrected.ids, **_scores(corrected))
    stream.scored, stream.arrived, stream.revisited = live.scored, max(stream.arrived, live.scored), outcome.revisited
    if len(stateless := arrived.ids[arrived.states == 0]):
        stream.stateless = max(stream.stateless, int(stateless[-1]) - stream.first_id)
    summaries.refresh(stream, np.append(relabeled.ids, corrected.ids), new)
    alerts.review(stream, arrivals, queue.refresh(stream, outcome.requests))
    unsaved = live.scored - live.saved
    if len(relabeled) or new.labels.any() or unsaved >= learners.CHECKPOINT_EVERY or (unsaved and not live.tag):
        learners.save(stream, live)


def _scores(rows: Rows, prefix: str = "") -> dict[str, Ints | Floats]:
    return {
        f"{prefix}state": rows.states,
        f"{prefix}probability": rows.probabilities,
        f"{prefix}novelty": rows.novelties,
    }
