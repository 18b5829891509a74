"""What an engineer needs to see beside a record in order to label it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from labeling import learners, records, sql, states, summaries
from labeling.hindsight import REACH
from labeling.models import Event, Record, Stream
from labeling.records import Rows
from labeling.summaries import LOW, TIME
from labeling.times import to_datetime
from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import Profile

PLOTTED, DRIVERS, SIMILAR, OPINIONS = 3, 8, 4, 5
EXAMPLES, EXAMPLES_PLOTTED = 400, 60
"""About the most labeled records that are compared with the record, and that are plotted."""

_LABELED = "NOT (label = 0)"
"""Worded as the index of labeled records is, or SQLite would not use it."""


@dataclass(frozen=True)
class Candidate:
    id: int
    name: str
    colour: str
    severity: str
    probability: float | None
    mean: Floats | None
    spread: Floats | None
    """Like the mean: for each plotted feature, and None until the state has a label."""


@dataclass(frozen=True)
class Driver:
    feature: str
    value: float
    spread: float
    """The reference state's standard deviation."""
    deviation: float
    """From that state's mean, in its standard deviations."""


@dataclass(frozen=True)
class Points:
    ids: Ints
    times: list[str]
    labels: list[str | None]
    states: list[str | None]
    unfamiliar: Bools
    values: Floats
    """A row per record and a column per plotted feature, as the learner sees them."""


@dataclass(frozen=True)
class Similar:
    id: int
    time: str
    label: str
    distance: float
    """The root mean square difference of the features, in standard deviations within a state."""


@dataclass(frozen=True)
class Opinion:
    user: str | None
    time: str
    label: str | None
    note: str
    stands: bool


@dataclass(frozen=True)
class Context:
    plotted: list[str]
    states: list[Candidate]
    novelty: float
    reference: str | None
    drivers: list[Driver]
    neighbours: Points
    examples: Points
    similar: list[Similar]
    opinions: list[Opinion]


@dataclass(frozen=True)
class Surroundings:
    """The records that a label on one record can correct at once. Compare them before and after to see its effect."""

    learned: bool
    """Whether the model has learned every label given before this call."""
    ids: Ints
    states: Ints
    unfamiliar: Ints
    """1 or 0."""


def context(stream: Stream, record: Record, features: list[int], reach: int) -> Context:
    """With `reach` records on each side. Without a choice of features, those that drive the record are plotted."""
    learner, names, zone = learners.current(stream), states.names(stream), stream.zone
    profiles = {profile.state: profile for profile in learner.profiles()}
    near, labeled = _around(stream, record, reach), _examples(stream, record, profiles.values())
    labeled = labeled[(labeled.labels > 0) & (labeled.ids != record.pk)]
    near_values, labeled_values = (learners.inputs(stream, rows).values for rows in (near, labeled))
    place = int(np.flatnonzero(near.ids == record.pk)[0])
    values = near_values[place]
    explanation = learner.explain(values, record.pk)
    size = np.nan_to_num(np.abs(explanation.deviations), nan=-1.0) - np.isnan(values)
    ranked = [f for f in np.argsort(-size, kind="stable").tolist() if stream.features[f] not in stream.retired]
    features = features or ranked[:PLOTTED]

    def points(rows: Rows, seen: Floats) -> Points:
        times = [to_datetime(moment, zone).isoformat() for moment in rows.times.tolist()]
        labels, shown = (list(map(names.get, codes.tolist())) for codes in (rows.labels, rows.states))
        return Points(rows.ids, times, labels, shown, rows.novelties > summaries.UNFAMILIAR, seen[:, features])

    reference = profiles.get(explanation.reference)
    usual = reference.spread if reference else np.full(len(values), np.nan)
    spreads = np.median([profile.spread for profile in profiles.values()], axis=0) if profiles else np.nan
    distances = _distances(labeled_values, values, spreads)
    nearest = [row for row in np.argsort(distances)[:SIMILAR].tolist() if np.isfinite(distances[row])]
    plotted = np.union1d(_spread_out(labeled.labels, EXAMPLES_PLOTTED), nearest).astype(np.int64)
    return Context(
        plotted=[stream.features[feature] for feature in features],
        states=[
            Candidate(
                state.pk,
                state.name,
                state.colour,
                state.severity,
                explanation.probabilities.get(state.pk),
                profiles[state.pk].mean[features] if state.pk in profiles else None,
                profiles[state.pk].spread[features] if state.pk in profiles else None,
            )
            for state in stream.states.filter(merged_into=None)
        ],
        novelty=explanation.novelty,
        reference=names.get(explanation.reference),
        drivers=[
            Driver(stream.features[f], near.values[place, f], usual[f], explanation.deviations[f])
            for f in ranked[:DRIVERS]
        ],
        neighbours=points(near, near_values),
        examples=points(labeled[plotted], labeled_values[plotted]),
        similar=[
            Similar(
                int(labeled.ids[row]),
                to_datetime(int(labeled.times[row]), zone).isoformat(),
                names[int(labeled.labels[row])],
                distances[row],
            )
            for row in nearest
        ],
        opinions=_opinions(stream, record, names),
    )


def surroundings(stream: Stream, record: Record, patience: float) -> Surroundings:
    learned = wait_until_learned(stream, patience)
    rows = _around(stream, record, REACH)
    return Surroundings(learned, rows.ids, rows.states, (rows.novelties > summaries.UNFAMILIAR).astype(np.int64))


def wait_until_learned(stream: Stream, seconds: float) -> bool:
    """Wait for the work that was pending when the stream was read. A busy stream may never be settled as a whole."""
    deadline, caught_up = time.monotonic() + seconds, stream.caught_up
    while caught_up < stream.changes and time.monotonic() < deadline:
        time.sleep(0.005)
        caught_up = sql.get(Stream, "id = %s", stream.pk).caught_up
    return caught_up >= stream.changes


def _around(stream: Stream, record: Record, reach: int, condition: str = "TRUE") -> Rows:
    """In order of time, and with the record itself if it meets the condition."""
    own, place = f"stream_id = %s AND {condition}", (stream.pk, record.time, record.time, record.pk)
    earlier = f"{own} AND time <= %s AND (time < %s OR id <= %s) ORDER BY time DESC, id DESC LIMIT {reach + 1}"
    later = f"{own} AND time >= %s AND (time > %s OR id > %s) ORDER BY time, id LIMIT {reach}"
    return records.join([records.select(stream, earlier, *place)[::-1], records.select(stream, later, *place)])


def _examples(stream: Stream, record: Record, profiles: Iterable[Profile]) -> Rows:
    """Every labeled record. Of very many, those nearest in time and some of each state from all through history."""
    if stream.label_count <= EXAMPLES:
        return records.select(stream, f"stream_id = %s AND {_LABELED}", stream.pk)
    sizes = tuple((profile.state, min(profile.labels, 32), profile.labels.bit_length()) for profile in profiles)
    sample = records.select(stream, f"id IN ({', '.join(map(str, [0, *_sample(stream, sizes)]))})")
    rows = records.join([sample, _around(stream, record, EXAMPLES // 8, _LABELED)])
    return rows[np.unique(rows.ids, return_index=True)[1]]


@lru_cache(maxsize=64)
def _sample(stream: Stream, sizes: tuple[tuple[int, int, int], ...]) -> list[int]:
    """It takes a pass over the summaries, so it is kept until a rare state gains a label or a common one doubles."""
    groups = summaries.groups(stream, [TIME], singly=4 * EXAMPLES)
    groups = groups[groups.labels > 0]
    times = groups.extremes[_spread_out(groups.labels, EXAMPLES), 0, LOW].astype(np.int64).tolist()
    chosen = records.of(stream).exclude(label=0).filter(time__in=times)
    return list(chosen.values_list("pk", flat=True)[: 2 * EXAMPLES])


def _spread_out(labels: Ints, most: int) -> Ints:
    """Evenly spaced rows, with the same share for each label, so that a rare state is not crowded out."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    share = max(2, most // max(len(members), 1))
    picked = [rows[np.linspace(0, len(rows) - 1, min(share, len(rows))).astype(int)] for rows in members]
    return np.concatenate([np.empty(0, np.int64), *picked])


def _distances(others: Floats, values: Floats, spreads: Floats | float) -> Floats:
    """NaN where two records have no feature in common."""
    with np.errstate(all="ignore"):
        squares = ((others - values) / spreads) ** 2
        distances: Floats = np.sqrt(np.nansum(squares, axis=1) / (~np.isnan(squares)).sum(axis=1))
    return distances


def _opinions(stream: Stream, record: Record, names: dict[int, str]) -> list[Opinion]:
    given = Event.objects.filter(labels__record_id=record.pk, undoes=None, undone_by=None).order_by("-pk")
    return [
        Opinion(user, moment.astimezone(stream.zone).isoformat(), names.get(label), note, pk == record.label_event)
        for pk, user, moment, label, note in given.values_list("pk", "user__username", "time", "labels__label", "note")[
            :OPINIONS
        ]
    ]
