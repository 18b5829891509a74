"""The records around one record, and waiting until a label has had its effect on them."""

import time
from dataclasses import dataclass

import numpy as np

from labeling import records, sql, summaries
from labeling.hindsight import REACH
from labeling.models import Record, Stream
from labeling.records import Rows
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
    rows = around(stream, record, REACH)
    return Surroundings(learned, rows.ids, rows.states, (rows.novelties > summaries.UNFAMILIAR).astype(np.int64))


def wait_until_learned(stream: Stream, seconds: float) -> bool:
    """Wait for the work that was pending when the stream was read. A busy stream may never be settled as a whole."""
    deadline, caught_up = time.monotonic() + seconds, stream.caught_up
    while caught_up < stream.changes and time.monotonic() < deadline:
        time.sleep(0.005)
        caught_up = sql.get(Stream, "id = %s", stream.pk).caught_up
    return caught_up >= stream.changes


def around(stream: Stream, record: Record, reach: int, condition: str = "TRUE") -> Rows:
    """In order of time, and with the record itself if it meets the condition."""
    own, place = f"stream_id = %s AND {condition}", (stream.pk, record.time, record.time, record.pk)
    earlier = f"{own} AND time <= %s AND (time < %s OR id <= %s) ORDER BY time DESC, id DESC LIMIT {reach + 1}"
    later = f"{own} AND time >= %s AND (time > %s OR id > %s) ORDER BY time, id LIMIT {reach}"
    return records.join([records.select(stream, earlier, *place)[::-1], records.select(stream, later, *place)])
