"""What an engineer needs to see beside a record in order to label it."""

from dataclasses import dataclass

import numpy as np

from labeling import learners, reasons, records, sql, states, summaries
from labeling.models import Event, Query, Record, State, Stream
from labeling.records import Rows
from labeling.times import to_datetime
from labeling.workbench import examples
from models_engine.arrays import Bools, Floats, Ints
from models_engine.learning import Explanation, Profile, Request

PLOTTED, DRIVERS, SIMILAR, OPINIONS = 3, 8, 4, 5
NOTABLE = 3
"""Standard deviations."""
EXAMPLES_PLOTTED = 60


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
    reason: str | None
    """Why it is asked about, if it is."""
    reference: str | None
    drivers: list[Driver]
    neighbours: Points
    examples: Points
    similar: list[Similar]
    opinions: list[Opinion]


def context(stream: Stream, record: Record, features: list[int], reach: int) -> Context:
    """With `reach` records on each side. Without a choice of features, those that drive the record are plotted."""
    learner, names, zone = learners.current(stream), states.names(stream), stream.zone
    profiles = {profile.state: profile for profile in learner.profiles()}
    near = records.around(stream, record.time, record.pk, reach)
    labeled = examples.choose(stream, record, profiles.values())
    labeled = labeled[(labeled.labels > 0) & (labeled.ids != record.pk)]
    near_values, labeled_values = (learners.inputs(stream, rows).values for rows in (near, labeled))
    place = int(np.flatnonzero(near.ids == record.pk)[0])
    values = near_values[place]
    explanation = learner.explain(values, record.pk)
    query = next(iter(sql.select(Query, "record_id = %s AND status IN ('open', 'leased')", record.pk)), None)
    # A query about a change measures from the state that was left, not from the likeliest.
    reference = profiles.get(query.evidence.get("reference", 0) if query else 0) or profiles.get(explanation.reference)
    usual = (reference.mean, reference.spread) if reference else np.full((2, len(values)), np.nan)
    with np.errstate(all="ignore"):
        deviations = (values - usual[0]) / usual[1]
    ranked = _ranked(stream, values, deviations)
    likeliest = sorted(profiles.values(), key=lambda profile: -explanation.probabilities.get(profile.state, 0))
    if not features and len(likeliest) > 1 and not (np.abs(deviations) > NOTABLE).any():
        # Nothing stands out, so plot what tells the two likeliest states apart.
        one, other = likeliest[:2]
        features = _ranked(stream, values, (one.mean - other.mean) / np.hypot(one.spread, other.spread))[:PLOTTED]
    features = features or ranked[:PLOTTED]
    if query and reference:
        # The model has learned since the query was raised, and the page must not give two figures for one thing.
        query.evidence = reasons.evidence(
            Request(record.pk, query.kind, query.reason, False, reference.state, deviations)
        )

    def points(rows: Rows, seen: Floats) -> Points:
        times = [to_datetime(moment, zone).isoformat() for moment in rows.times.tolist()]
        labels, shown = (list(map(names.get, codes.tolist())) for codes in (rows.labels, rows.states))
        return Points(rows.ids, times, labels, shown, rows.novelties > summaries.UNFAMILIAR, seen[:, features])

    spreads = np.median([profile.spread for profile in profiles.values()], axis=0) if profiles else np.nan
    distances = examples.distances(labeled_values, values, spreads)
    nearest = [row for row in np.argsort(distances)[:SIMILAR].tolist() if np.isfinite(distances[row])]
    plotted = np.union1d(examples.spread_out(labeled.labels, EXAMPLES_PLOTTED), nearest).astype(np.int64)
    return Context(
        plotted=[stream.features[feature] for feature in features],
        states=[_candidate(state, explanation, profiles.get(state.pk), features) for state in states.offered(stream)],
        novelty=explanation.novelty,
        reason=reasons.sentence(query, stream, names) if query else None,
        reference=names[reference.state] if reference else None,
        drivers=[
            Driver(stream.features[f], near.values[place, f], usual[1][f], deviations[f]) for f in ranked[:DRIVERS]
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


def _ranked(stream: Stream, values: Floats, scores: Floats) -> list[int]:
    """The features that are not retired, by the size of their score. Those that the record lacks come last."""
    size = np.where(np.isnan(values), -2, np.nan_to_num(np.abs(scores), nan=-1))
    return [f for f in np.argsort(-size, kind="stable").tolist() if stream.features[f] not in stream.retired]


def _candidate(state: State, explanation: Explanation, profile: Profile | None, features: list[int]) -> Candidate:
    usual = (profile.mean[features], profile.spread[features]) if profile else (None, None)
    probability = explanation.probabilities.get(state.pk)
    return Candidate(state.pk, state.name, state.colour, state.severity, probability, *usual)


def _opinions(stream: Stream, record: Record, names: dict[int, str]) -> list[Opinion]:
    given = Event.objects.filter(labels__record_id=record.pk, undoes=None, undone_by=None).order_by("-pk")
    return [
        Opinion(user, moment.astimezone(stream.zone).isoformat(), names.get(label), note, pk == record.label_event)
        for pk, user, moment, label, note in given.values_list("pk", "user__username", "time", "labels__label", "note")[
            :OPINIONS
        ]
    ]
