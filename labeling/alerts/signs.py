"""Reading the signs of an episode from each scoring step: a severe state, unfamiliar records, a blocked query."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import Q
from django.utils import timezone
from numpy.typing import NDArray

from labeling import hindsight, records
from labeling.alerts import episodes, silence
from labeling.models import Record, State, Stream
from labeling.models.alerts import Alert, Watch
from labeling.models.records import NO_LABEL
from labeling.records import Rows
from labeling.summaries import UNFAMILIAR
from labeling.times import to_datetime, to_microseconds
from models_engine.learning import CANNOT_TELL, Request

CURRENT = timedelta(days=1)
"""An older record is history, unless the sensor is known to report less often."""

RUN = 5
"""So many unfamiliar records in a row are more than noise."""

CALM_RECORDS, CALM_TIME, LONG_CALM = 25, 30 * 60 * 10**6, 7 * 86_400 * 10**6
"""An episode ends after so many records and microseconds without a sign, or after the long calm alone.

25 is more than a day of hourly records, so a state that comes back each night is one episode.
"""

Kind = Alert.Kind

# Written out, because this runs in every step and the ORM takes longer to compose it than the database to answer.
_LOOK = f"""
    SELECT watch.*, state.id AS state_id, present.id AS present_id, present.time AS present_time,
        CASE WHEN label IN ({NO_LABEL}, {CANNOT_TELL}) THEN present.state ELSE label END AS present_state
    FROM labeling_watch AS watch
    LEFT JOIN labeling_state AS state ON state.stream_id = watch.stream_id AND state.merged_into_id IS NULL
        AND state.severity IN ('{State.Severity.SEVERE}', '{State.Severity.FAILURE}')
    LEFT JOIN (
        SELECT id, time, label, state FROM labeling_record
        WHERE stream_id = %s AND time <= %s ORDER BY time DESC LIMIT 1
    ) AS present ON TRUE
    WHERE watch.stream_id = %s
"""


@dataclass(frozen=True)
class Present:
    """The stream's newest record, with its label's state if it has one."""

    id: int
    time: int
    state: int


def is_current(time: int) -> bool:
    """Whether a record of this time, in microseconds, is recent enough to alert anyone."""
    return time >= to_microseconds(timezone.now() - CURRENT)


def review(stream: Stream, arrivals: Rows, blocked: list[Request]) -> None:
    """Look at records scored for the first time, and at urgent queries the budget blocks. The stream is locked."""
    now = timezone.now()
    # A record dated far ahead is a wrong clock. It must not stand for the present until that day comes.
    watch, severe, present = _look(stream, to_microseconds(now + CURRENT))
    horizon = to_microseconds(now - max(CURRENT, silence.limit(watch)))
    before = (watch.run, dict(watch.episodes))
    # A late record fills a gap in the past. The present has been judged without it.
    news = arrivals[arrivals.times >= max(horizon, watch.latest)]
    news = news[np.argsort(news.times, kind="stable")]
    if present and present.time < horizon:
        present = None

    _severe_states(stream, watch, news, severe, present)
    _unfamiliar_run(stream, watch, news)
    _blocked_query(stream, watch, news, blocked if present else [], horizon)

    heard = len(news) > 0 and silence.hear(stream, watch)
    if heard or before != (watch.run, watch.episodes):
        if len(news):
            watch.latest = min(int(news.times[-1]), to_microseconds(now))
        watch.save(force_update=True)


def _look(stream: Stream, until: int) -> tuple[Watch, set[int], Present | None]:
    """The stream's watch, its severe states and its present, in one query."""
    rows = list(Watch.objects.raw(_LOOK, [stream.pk, until, stream.pk]))
    if not rows:
        Watch.objects.create(stream=stream)
        return _look(stream, until)
    present = [vars(rows[0])[f"present_{name}"] for name in ("id", "time", "state")]
    return rows[0], {vars(row)["state_id"] for row in rows} - {None}, Present(*present) if present[0] else None


def _severe_states(stream: Stream, watch: Watch, news: Rows, severe: set[int], present: Present | None) -> None:
    for key in list(watch.episodes):
        kind, _, about = key.partition(":")
        if kind == Kind.SEVERE and (int(about) not in severe or (not len(news) and _refuted(stream, watch, key))):
            _end(stream, watch, Kind.SEVERE, int(about))
    if not severe:
        return
    states = np.where(_unlabeled(news), news.states, news.labels)
    for state in severe:
        signs, ids, times = states == state, news.ids, news.times
        if present and present.state == state and not (len(news) and signs[-1]):
            # A label, or a severity set since, has put the present into this state.
            signs, ids, times = np.append(signs, True), np.append(ids, present.id), np.append(times, present.time)
        if (first := _follow(stream, watch, Kind.SEVERE, state, signs, times)) is not None:
            record = Record.objects.get(pk=ids[first])
            episodes.begin(stream, Kind.SEVERE, _entered(stream, state, record), about=state, record_id=record.pk)
        _end_if_calm(stream, watch, Kind.SEVERE, state, times)


def _entered(stream: Stream, state_id: int, record: Record) -> str:
    state = stream.states.get(pk=state_id)
    if record.label == state_id or record.probability is None:
        basis = "It is labeled so."
    else:
        basis = f"The model gives that a probability of {min(record.probability, 0.99):.0%}"
        basis += ", but finds the record unfamiliar." if (record.novelty or 0) > UNFAMILIAR else "."
    time = to_datetime(record.time, stream.zone)
    return f"The record of {time:%Y-%m-%d %H:%M %Z} is in the state “{state.name}” ({state.severity}). {basis}"


def _refuted(stream: Stream, watch: Watch, key: str) -> bool:
    """Whether labels have taken every record of the episode out of its state. The next sign is then a new alert."""
    if stream.scored < stream.stored or hindsight.pending(stream):
        return False  # While the stream is learned afresh, its records are between states.
    state, (first, last, _) = int(key.partition(":")[2]), watch.episodes[key]
    in_state = Q(label=state) | Q(label__in=[NO_LABEL, CANNOT_TELL], state=state)
    return not records.of(stream).filter(in_state, time__range=(min(first, last), last)).exists()


def _unfamiliar_run(stream: Stream, watch: Watch, news: Rows) -> None:
    if not len(news):
        return
    places = np.arange(len(news))
    unfamiliar = _unlabeled(news) & (news.novelties > UNFAMILIAR)
    runs = places - np.maximum.accumulate(np.where(unfamiliar, -1 - watch.run, places))
    watch.run = min(int(runs[-1]), RUN)
    if (first := _follow(stream, watch, Kind.UNFAMILIAR, 0, runs >= RUN, news.times)) is not None:
        message = f"{RUN} records in a row look like no known state. Have an engineer look at them and label one."
        episodes.begin(stream, Kind.UNFAMILIAR, message, record_id=int(news.ids[first]))
    _end_if_calm(stream, watch, Kind.UNFAMILIAR, 0, news.times)


def _blocked_query(stream: Stream, watch: Watch, news: Rows, blocked: list[Request], horizon: int) -> None:
    asked = Record.objects.filter(pk__in=[request.id for request in blocked], time__gte=horizon) if blocked else None
    record = None if asked is None else asked.values_list("pk", "time").last()
    if record:
        times = news.times[-1:] if len(news) else np.array([record[1]])
        if _follow(stream, watch, Kind.BUDGET, 0, np.array([True]), times) is not None:
            reason = next(request.reason for request in blocked if request.id == record[0])
            message = f"The model has an urgent query, but the budget is used up. {reason}"
            episodes.begin(stream, Kind.BUDGET, message, record_id=record[0])
    elif stream.budget_extra:
        # A top-up settles it. Budget that merely accrues does not, or each accrued label would start a new episode.
        _end(stream, watch, Kind.BUDGET, 0)
    else:
        _follow(stream, watch, Kind.BUDGET, 0, np.zeros(len(news), bool), news.times)
        _end_if_calm(stream, watch, Kind.BUDGET, 0, news.times)


def _follow(
    stream: Stream, watch: Watch, kind: str, about: int, signs: NDArray[np.bool_], times: NDArray[np.int64]
) -> int | None:
    """Carry an episode through records in time order. If one begins, give the place of its first sign.

    One step begins at most one episode, so a backlog that a logger sends after an outage is one alert.
    """
    key, places = f"{kind}:{about}", np.flatnonzero(signs)
    lead = int(places[0]) if len(places) else len(signs)
    if key in watch.episodes and lead:
        first, last, calm = watch.episodes[key]
        watch.episodes[key] = [first, last, min(calm + lead, CALM_RECORDS)]
        _end_if_calm(stream, watch, kind, about, times[:lead])
    if not len(places):
        return None
    ongoing = watch.episodes.get(key)
    last, calm = int(times[places[-1]]), min(len(signs) - 1 - int(places[-1]), CALM_RECORDS)
    watch.episodes[key] = [ongoing[0] if ongoing else int(times[lead]), last, calm]
    return None if ongoing else lead


def _end_if_calm(stream: Stream, watch: Watch, kind: str, about: int, times: NDArray[np.int64]) -> None:
    if len(times) and (episode := watch.episodes.get(f"{kind}:{about}")):
        _, last, calm = episode
        # Either way round, so that a sign from a clock that ran ahead does not hold the episode open.
        passed = abs(int(times[-1]) - last)
        if calm and (passed >= LONG_CALM or (calm >= CALM_RECORDS and passed >= CALM_TIME)):
            _end(stream, watch, kind, about)


def _end(stream: Stream, watch: Watch, kind: str, about: int) -> None:
    if watch.episodes.pop(f"{kind}:{about}", None):
        episodes.end(stream, kind, about=about)


def _unlabeled(rows: Rows) -> NDArray[np.bool_]:
    unlabeled: NDArray[np.bool_] = (rows.labels == NO_LABEL) | (rows.labels == CANNOT_TELL)
    return unlabeled
