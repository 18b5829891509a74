"""The `auto` strategy: save labels while nothing happens, and spend them when something does.

Each reason to ask has a worth, where 1 is that of a check at the budget's own pace. The price of a label is about 1
while several are saved up, and rises as they run out, so the last ones are kept for real events.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import jumps, novelty
from models_engine.learning.contract import Budget
from models_engine.learning.geometry import squared_distances
from models_engine.learning.knowledge import Knowledge
from models_engine.learning.model import Model

BASE_PRICE = 0.9
SCARCITY = 4.0
SCARCITY_DECAY = 0.9
JUMP_WORTH = 4.0
DRIFT_WORTH = 2.0
DOUBT_WORTH = 4.0
CHANGE_WORTH = 2.0
NOVELTY_WORTH = 0.7
PAST_WORTH = 1.5
"""Of a label's share of records that have passed without a state that fits."""
PAST_BASE = 0.85
SHIFT = 1.2
SURPLUS = 10
"""With this many labels saved, some go to doubtful records of the past."""
CALM = 20
"""While the labels agree, this many checks span the time that they have agreed, so checks grow ever rarer."""
CHANCE_WORTH = 2.0
PATIENCE = 200
"""However slow the budget, an unfamiliar present gains the worth of a check in this many records."""
ROUTINE_SHARE = 0.06
SPARE = 1.1
"""The worth of what can wait until a few labels are saved."""
SETTLED = 0.002
"""Doubt about a smaller share of the records is not worth a label."""
MOST_OPEN = 4

REASONS = {
    "unfamiliar": "This record is unlike every known state.",
    "switch": "The state seems to have changed since the last label.",
    "jump": "The signal has jumped since the last label.",
    "drift": "The signal has drifted since the last label.",
    "uncertain": "The model is unsure of this record's state.",
    "recheck": "It has been a while since the last label.",
    "routine": "A spot check, drawn at random to measure the model's accuracy.",
}


@dataclass(frozen=True)
class Candidate:
    row: int
    cause: str
    """A key of `REASONS`."""
    worth: float
    reference: int
    """The state to compare the record with."""
    urgent: bool = False

    @property
    def kind(self) -> str:
        return "change" if self.cause in ("switch", "jump") else self.cause


def price(left: int) -> float:
    return float(BASE_PRICE + SCARCITY * np.exp(-SCARCITY_DECAY * (left - 1)))


def choose(known: Knowledge, model: Model, budget: Budget, pending: Ints) -> list[Candidate]:
    """`pending` are the rows that were asked about without an answer so far. They stand for their near-copies."""
    memory = known.memory
    # A fixed total is spread as if the stream had as long again to run.
    rate = budget.per_record or max(budget.left, 1) / max(memory.seen, 2000)
    free = memory.askable()
    free[pending] = False
    taken = np.append(pending, np.flatnonzero(memory.labels < 0)[-32:])
    candidates = [*_present(known, model.ordered, rate, free, taken)]
    candidates += _routine(known, model.ordered, rate, free)
    chosen: list[Candidate] = []
    for candidate in [*candidates, *_past(known, model, budget.left, rate, free)]:
        left = budget.left - len(chosen)
        if len(chosen) < MOST_OPEN and (candidate.worth >= price(left) if left > 0 else candidate.urgent):
            repeat = candidate not in candidates and _near_copy(known, model, candidate.row, taken)
            if not repeat and candidate.row not in taken:
                chosen.append(candidate)
                taken = np.append(taken, candidate.row)
    return chosen


def _present(known: Knowledge, ordered: bool, rate: float, free: Bools, taken: Ints) -> Iterator[Candidate]:
    """Whether the state is still that of the newest label."""
    memory, present, anchor = known.memory, known.present, known.anchor() or 0
    since = int(taken.max(initial=anchor))
    later = since + 1 + np.flatnonzero(free[since + 1 :])
    if not len(later):
        return
    row = int(later[min(int(np.searchsorted(memory.ids[later], present.focus)), len(later) - 1)])
    origins, state = memory.origins(since), int(memory.labels[anchor])
    moved = [
        jumps.moved(level[None], origins, yardstick)[0]
        for level, yardstick in zip(known.levels, known.yardsticks, strict=True)
    ]
    jump, drift = jumps.size(np.minimum(moved, memory.peaks[since]))
    if not ordered:
        # The last label says nothing about the present, but a lasting shift of the whole stream is still an event.
        if drift > SHIFT:
            yield Candidate(row, "jump", np.inf, present.state or state)
        return
    other = np.flatnonzero((memory.labels > 0) & (memory.labels != state))
    calm = memory.positions[anchor] - (memory.positions[other[-1]] if len(other) else 0)
    # An open question already covers what the model makes of the present, until the signal moves again.
    news = 1 if since == anchor else float(jump >= 1)
    alertness = min(1, CALM / max(rate * calm, 1))
    pace = rate * alertness / (1 if since == anchor else 3)
    if present.surprise > novelty.EVEN_ODDS and since == anchor:
        pace = max(pace, 1 / PATIENCE)
    unfamiliar = news * np.clip(present.surprise / novelty.EVEN_ODDS - 0.7, 0, 1)
    worths = {
        "jump": JUMP_WORTH * jump,
        "drift": DRIFT_WORTH * drift + NOVELTY_WORTH * unfamiliar,
        "uncertain": DOUBT_WORTH * news * (1 - present.confidence),
        "switch": CHANGE_WORTH * news * (present.state != state),
    }
    # The longer all has been calm, the likelier it is that a faint sign is chance.
    credit = max(1 - CHANCE_WORTH * (1 - alertness) / (sum(worths.values()) + 1e-9), 0)
    worths = {cause: worth * credit for cause, worth in worths.items()}
    worths["recheck"] = (memory.seen - 1 - memory.positions[since]) * pace
    cause, urgent = max(worths, key=worths.__getitem__), False
    if news and present.surprise > novelty.EVEN_ODDS:
        cause, urgent = "unfamiliar", True
    elif news and present.state != state:
        cause, urgent = "switch", present.confidence > 0.8
    yield Candidate(row, cause, float(sum(worths.values())), state if state > 0 else present.state, urgent)


def _routine(known: Knowledge, ordered: bool, rate: float, free: Bools) -> Iterator[Candidate]:
    """The newest record that the lottery drew. Its values play no part, so these checks are a fair sample."""
    memory = known.memory
    drawn = np.flatnonzero(memory.tickets < np.minimum(ROUTINE_SHARE * rate, 20 / (memory.positions + 1)))
    if len(drawn) and free[row := int(drawn[-1])] and memory.said[row] in known.core.states:
        yield Candidate(row, "routine", SPARE if ordered else np.inf, int(memory.said[row]))


def _past(known: Knowledge, model: Model, left: int, rate: float, free: Bools) -> Iterator[Candidate]:
    memory, listed = known.memory, known.shortlist
    fresh = np.flatnonzero(free & (memory.positions >= known.fitted_at) & (memory.novelty > 0.5))
    if len(fresh):
        # A shuffled stream has no present state to watch, so a run of unfamiliar records is its only alarm.
        alarm = not model.ordered and np.sum(memory.positions[fresh] >= memory.seen - 20) >= 3
        worth = np.inf if alarm else PAST_BASE + PAST_WORTH * rate * len(fresh)
        for row in fresh[np.argsort(-memory.novelty[fresh].round(2), kind="stable")[:MOST_OPEN]].tolist():
            yield Candidate(row, "unfamiliar", worth, int(memory.said[row]), bool(alarm))
    rows = np.minimum(np.searchsorted(memory.ids, listed.ids), len(memory) - 1)
    for index in np.flatnonzero((memory.ids[rows] == listed.ids) & free[rows]):
        row, stake, unfamiliar = int(rows[index]), listed.stakes[index], listed.unfamiliar[index]
        if not model.ordered:
            worth = np.inf if unfamiliar or stake > memory.seen * SETTLED or known.answers < 20 else 0
        elif unfamiliar:
            worth = PAST_BASE + PAST_WORTH * rate * stake if memory.said[row] else np.inf
        else:
            affordable = left >= SURPLUS or not memory.said[row]
            worth = np.inf if affordable and stake > max(3, memory.seen * SETTLED) else 0
        yield Candidate(row, "unfamiliar" if unfamiliar else "uncertain", worth, int(listed.states[index]))


def _near_copy(known: Knowledge, model: Model, row: int, others: Ints) -> bool:
    """Whether one of the other records is nearer to this one than any known state is."""
    if not len(others):
        return False
    points: Floats = model.space.points(known.memory.values[np.append(row, others)]) @ model.familiar.whitener
    to_state = squared_distances(points[:1], model.familiar.centres).min()
    return bool(squared_distances(points[:1], points[1:]).min() < to_state / 2)
