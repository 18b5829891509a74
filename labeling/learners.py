"""Each stream's learner: what it is shown, and how it is kept between steps."""

import secrets
from dataclasses import dataclass

import numpy as np

from labeling import background, records, residuals
from labeling.models import Checkpoint, Stream
from labeling.records import Rows
from models_engine.learning import Learner, Records

CHECKPOINT_EVERY = 256
"""Unlabeled records between checkpoints. Showing a loaded learner that many again costs less than saving each time."""

CACHED_LEARNERS = 1024


class UnreadableError(Exception):
    """The checkpoint is missing, damaged or from another version of the learner."""


@dataclass
class Live:
    learner: Learner
    tag: str
    """Names the checkpoint that the learner grew from."""
    saved: int
    scored: int


_cache: dict[int, Live] = {}


def inputs(stream: Stream, rows: Rows) -> Records:
    """The records as the learner sees them: without retired features, and without what a baseline explains."""
    shown = Records(rows.ids, rows.times, rows.values)
    if stream.compensated and len(rows):
        shown = residuals.compensate(stream, shown)
    if stream.retired:
        shown = Records(rows.ids, rows.times, np.where(np.isin(stream.features, stream.retired), np.nan, shown.values))
    return shown


def current(stream: Stream) -> Learner:
    """A private copy of the stream's learner, for a page to ask. It is blank while the stream awaits a rebuild."""
    try:
        return _caught_up(stream, _load(stream)).learner
    except UnreadableError:
        return _blank(stream).learner


def borrow(stream: Stream) -> Live:
    """The learner for a step. It leaves the cache, so a step that fails leaves no half-taught learner behind."""
    live = _cache.pop(stream.pk, None)
    if live is None or live.tag != stream.checkpoint_tag or live.scored > stream.scored:
        live = _load(stream)
    return _caught_up(stream, live)


def give_back(stream: Stream, live: Live) -> None:
    """Keep the learner of a step that has committed."""
    if live.tag:
        _cache[stream.pk] = live
    if len(_cache) > CACHED_LEARNERS:
        del _cache[next(iter(_cache))]


def save(stream: Stream, live: Live) -> None:
    """Write a checkpoint of a locked stream. The caller saves `checkpoint_tag`."""
    Checkpoint(stream_id=stream.pk, scored=live.scored, data=live.learner.to_bytes()).save()
    live.saved = live.scored
    live.tag = stream.checkpoint_tag = secrets.token_hex(16)


def start_over(stream: Stream) -> None:
    """Have a locked stream learned afresh from its records and labels."""
    Checkpoint.objects.filter(stream=stream).delete()
    stream.scored, stream.revisited, stream.checkpoint_tag = 0, 0, ""
    stream.steps += 1  # A step under way must not commit what the old learner made of it.
    background.changed(stream, "scored", "revisited", "checkpoint_tag", "steps")


def _blank(stream: Stream) -> Live:
    return Live(Learner(len(stream.features), stream.model, stream.strategy), "", 0, 0)


def _load(stream: Stream) -> Live:
    if not stream.scored:
        return _blank(stream)
    try:
        checkpoint = Checkpoint.objects.get(stream=stream)
        learner = Learner.from_bytes(bytes(checkpoint.data))
    except (Checkpoint.DoesNotExist, ValueError) as error:
        raise UnreadableError(str(error)) from error
    return Live(learner, stream.checkpoint_tag, checkpoint.scored, checkpoint.scored)


def _caught_up(stream: Stream, live: Live) -> Live:
    if live.scored < stream.scored:
        rows = records.read(stream, records.between(stream, live.scored, stream.scored))
        if len(rows):
            live.learner.observe(inputs(stream, rows))
        live.scored = stream.scored
    live.learner.strategy = stream.strategy
    return live
