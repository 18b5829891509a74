"""How good a stream's model is, judged by what it said of each labeled record before it knew the label."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from django.db.models import F

from labeling import labels, learners, records, states
from labeling.models import Event, Label, Stream
from labeling.times import to_datetime
from models_engine.arrays import Floats, Ints
from models_engine.calibration import Reliability, reliability
from models_engine.learning import Check

ENOUGH, ENOUGH_FOR_RELIABILITY = 10, 30
"""Checks below which no figure is given."""
WINDOW = 30
"""Accuracy is taken over this many of the latest checks, so that it can rise as the model learns."""
REVIEWS = 20
Z = 1.959964


@dataclass(frozen=True)
class Accuracy:
    labels: Ints
    """How many labels the stream had, counting back from today's total."""
    estimate: Floats
    low: Floats
    high: Floats
    """With `low`, Wilson's 95% interval."""


@dataclass(frozen=True)
class Confusion:
    label: str
    predicted: str
    count: int


@dataclass(frozen=True)
class Look:
    state: str
    labels: int
    mean: Floats
    spread: Floats


@dataclass(frozen=True)
class Doubt:
    record: int
    time: str
    label: str
    predicted: str
    probability: float


@dataclass(frozen=True)
class Disagreement:
    record: int
    time: str
    label: str
    user: str | None
    opinion: str
    note: str


@dataclass(frozen=True)
class Assessment:
    checks: int
    routine: int
    """The checks that came from routine queries, which are a fair sample of the stream."""
    routine_right: int
    accuracy: Accuracy | None
    confusion: list[Confusion]
    reliability: Reliability | None
    looks: list[Look]
    doubts: list[Doubt]
    disagreements: list[Disagreement]


def assess(stream: Stream) -> Assessment:
    learner, names = learners.current(stream), states.names(stream)
    checks = [check for check in learner.checks() if check.predicted > 0 and check.label > 0]
    right = np.array([check.predicted == check.label for check in checks])
    routine = np.array([check.kind == "routine" for check in checks], bool)
    said = [check.probability for check in checks]
    pairs = Counter((check.label, check.predicted) for check in checks)
    return Assessment(
        checks=len(checks),
        routine=int(routine.sum()),
        routine_right=int(right[routine].sum()),
        accuracy=_accuracy(right, stream.label_count) if len(checks) >= ENOUGH else None,
        confusion=[Confusion(names[label], names[predicted], count) for (label, predicted), count in pairs.items()],
        reliability=reliability(said, right, bins=5) if len(checks) >= ENOUGH_FOR_RELIABILITY else None,
        looks=[Look(names[look.state], look.labels, look.mean, look.spread) for look in learner.profiles()],
        doubts=_doubts(stream, learner.doubts(5 * REVIEWS), names)[:REVIEWS],
        disagreements=_disagreements(stream, names),
    )


def _accuracy(right: Floats, label_count: int) -> Accuracy:
    ends = np.arange(ENOUGH, len(right) + 1)
    counts, totals = np.minimum(ends, WINDOW), np.append(0, np.cumsum(right))
    share = (totals[ends] - totals[ends - counts]) / counts
    centre = (counts * share + Z**2 / 2) / (counts + Z**2)
    margin = Z * np.sqrt(counts * share * (1 - share) + Z**2 / 4) / (counts + Z**2)
    return Accuracy(ends + max(0, label_count - len(right)), share, centre - margin, centre + margin)


def _standing(stream: Stream, ids: list[int]) -> dict[int, tuple[str, int]]:
    """The time and present label of each record that still exists."""
    found = records.between(stream).filter(pk__in=ids).values_list("pk", "time", "label")
    return {pk: (to_datetime(time, stream.zone).isoformat(), label) for pk, time, label in found}


def _confirmed(ids: list[int]) -> dict[tuple[int, int], int]:
    """When a record was last given the label it already had, which is how an engineer closes a review."""
    again = Label.objects.filter(record_id__in=ids, label=F("previous"), applied=True, event__action=labels.LABELED)
    found = again.filter(event__undone_by=None).order_by("event").values_list("record_id", "label", "event")
    return {(record, label): event for record, label, event in found}


def _doubts(stream: Stream, doubted: list[Check], names: dict[int, str]) -> list[Doubt]:
    ids = [check.id for check in doubted]
    standing, confirmed = _standing(stream, ids), _confirmed(ids)
    return [
        Doubt(check.id, standing[check.id][0], names[check.label], names[check.predicted], check.probability)
        for check in doubted
        if check.id in standing and standing[check.id][1] == check.label and (check.id, check.label) not in confirmed
    ]


def _disagreements(stream: Stream, names: dict[int, str]) -> list[Disagreement]:
    events = Event.objects.filter(stream=stream, action=labels.LABELED, details__applied=False, undone_by=None)
    columns = ("pk", "labels__record_id", "labels__label", "user__username", "note")
    opinions = list(events.order_by("-pk").values_list(*columns)[: 10 * REVIEWS])
    ids = [opinion[1] for opinion in opinions]
    standing, confirmed = _standing(stream, ids), _confirmed(ids)
    heirs = dict(stream.states.exclude(merged_into=None).values_list("pk", "merged_into"))
    found = []
    for event, record, code, user, note in opinions:
        time, label = standing.get(record, ("", 0))
        opinion = heirs.get(code, code)
        if label not in (0, opinion) and confirmed.get((record, label), 0) < event:
            found.append(Disagreement(record, time, names[label], user, names[opinion], note))
    return found[:REVIEWS]
