"""The records around one record, and waiting until a label has had its effect on them."""

import time
from dataclasses import dataclass

import numpy as np

from labeling import records, sql, summaries
from labeling.hindsight import REACH
from labeling.models import Record, Stream
from models_engine.arrays import Ints


@dataclass(frozen=True)
class Surroundings:
    """The records that a label on one record can correct at once. Compare them before and after to see its effect."""

    learned: bool
    """Whether the model has learned every label given before this call."""
    ids: Ints
    states: Ints
    unfamiliar: Ints
    """1 or 0."""


def surroundings(stream: Stream, record: Record, patience: float) -> Surroundings:
    learned = wait_until_learned(stream, patience)
    rows = records.around(stream, record.time, record.pk, REACH)
    return Surroundings(learned, rows.ids, rows.states, (rows.novelties > summaries.UNFAMILIAR).astype(np.int64))


def wait_until_learned(stream: Stream, seconds: float) -> bool:
    """Wait for the work that was pending when the stream was read. A busy stream may never be settled as a whole."""
    deadline, caught_up = time.monotonic() + seconds, stream.caught_up
    while caught_up < stream.changes and time.monotonic() < deadline:
        time.sleep(0.005)
        caught_up = sql.get(Stream, "id = %s", stream.pk).caught_up
    return caught_up >= stream.changes
