"""Scoring records: on arrival, and again with hindsight."""

from dataclasses import replace

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning import jumps, novelty, persistence
from models_engine.learning.contract import NO_STATE, Records, Scores
from models_engine.learning.knowledge import Knowledge, Present
from models_engine.learning.memory import Memory

PIECE = 2**20
"""Bounds the records that are scanned at once, times the size of a yardstick."""
PRUNE_EVERY = 32
BATCH = 8
TRAIL = 48
"""When records come fewer than `BATCH` at a time, an open query may fall this many behind the newest."""


def observe(known: Knowledge, records: Records) -> Scores:
    """Refits happen at set positions in the stream, so the model does not depend on how records were batched."""
    parts: list[Scores] = []
    start = 0
    while start < len(records) or not parts:
        seen = known.memory.seen
        if known.model and seen >= known.refit_at:
            known.refit()
        room = _piece(records.values)
        rows = slice(start, start + (min(room, known.refit_at - seen) if known.model else room))
        parts.append(_observe(known, Records(records.ids[rows], records.times[rows], records.values[rows])))
        start = rows.stop
    return parts[0] if len(parts) == 1 else Scores.joined(parts)


def _observe(known: Knowledge, records: Records) -> Scores:
    memory, model, count = known.memory, known.model, len(records)
    if not count:
        return _stateless(0)
    seen, context = memory.seen, memory[-jumps.CONTEXT :]
    scan = jumps.scan(np.vstack([context.sound_values, records.values]), seen - len(context), count, known.yardsticks)
    highest = np.maximum.accumulate(scan.scores[:, ::-1], axis=1)[:, ::-1].T
    new = replace(
        Memory.of(records, seen + np.arange(count)),
        levels=scan.levels[0],
        jumped=jumps.running_total(scan.scores[0]) + (memory.jumped[-1] if seen else 0),
        peaks=np.vstack([highest[1:], [-np.inf, -np.inf]]),
        salience=scan.scores[0],
    )
    known.core.observe(records.values)
    known.levels, known.yardsticks = scan.levels[:, -1].copy(), scan.yardsticks[:, -1].copy()
    known.memory = replace(memory, peaks=np.maximum(memory.peaks, highest[0])) + new
    scores = _stateless(count)
    if model:
        anchor, jump = known.anchor(), np.maximum.accumulate(scan.scores[0])
        if anchor is not None and model.ordered:
            jump = np.minimum(np.maximum(jump, memory.peaks[anchor, 0]), scan.moved(memory.origins(anchor)))
        rows = known.memory[-count - persistence.WINDOW :]
        reading = model.read(model.space.points(rows.sound_values), rows)
        prior = known.foresight(model, anchor, new, jump)
        probabilities = known.probabilities(model, reading[-count:], prior, records.values)
        states, confidence = model.states[probabilities.argmax(axis=0)], probabilities.max(axis=0)
        scores = Scores(states, known.calibrated(confidence), novelty.probability(reading.surprise[-count:]))
        known.memory.said[-count:], known.memory.confidence[-count:] = states, confidence
        known.memory.novelty[-count:] = scores.novelties
        update_present(known, int(states[-1]), float(confidence[-1]), reading.surprise, count)
    if seen // PRUNE_EVERY != known.memory.seen // PRUNE_EVERY:
        known.memory = known.memory.pruned()
    return scores


def update_present(known: Knowledge, state: int, confidence: float, surprises: Floats, arrivals: int) -> None:
    memory, before, surprise = known.memory, known.present, float(surprises[-2:].min())
    quiet = (
        state == before.state
        and (surprise > novelty.EVEN_ODDS) == (before.surprise > novelty.EVEN_ODDS)
        and memory.salience[-arrivals:].max() < jumps.THRESHOLD - 1
        and arrivals < BATCH
        and before.focus in memory.ids[-TRAIL:]
    )
    known.present = Present(state, confidence, surprise, before.focus if quiet else int(memory.ids[-1]))


def revise(known: Knowledge, records: Records, labels: Ints) -> Scores:
    model = known.model
    if not model or not len(records):
        scores = _stateless(len(records))
    else:
        rows = replace(Memory.of(records, np.arange(len(records))), labels=labels)
        if model.ordered and not known.published:
            rows = replace(rows, jumped=jumps.running_total(_jump_scores(rows.sound_values)))
        reading = model.read(model.space.points(records.values), rows)
        probabilities = known.probabilities(model, reading, model.hindsight(rows), records.values)
        states, confidence = model.states[probabilities.argmax(axis=0)], probabilities.max(axis=0)
        scores = Scores(states, known.calibrated(confidence), novelty.probability(reading.surprise))
    named = labels > 0
    return Scores(
        np.where(named, labels, scores.states),
        np.where(named, 1.0, scores.probabilities),
        np.where(named, 0.0, scores.novelties),
    )


def _jump_scores(values: Floats) -> Floats:
    scores, room = [], _piece(values)
    for start in range(0, len(values), room):
        first = max(start - jumps.CONTEXT, 0)
        scan = jumps.scan(values[first : start + room], first, min(room, len(values) - start), paces=1)
        scores.append(scan.scores[0])
    return np.concatenate(scores)


def _piece(values: Floats) -> int:
    return max(PIECE // (values.shape[1] * jumps.group_width(values.shape[1])), 256)


def _stateless(count: int) -> Scores:
    return Scores(np.full(count, NO_STATE), np.full(count, np.nan), np.full(count, np.nan))
