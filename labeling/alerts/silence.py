"""Noticing a sensor that has stopped.

What is learned is the pause between arrivals, not between records, so a logger that uploads once a day is not silent
all day. Only current records count as arrivals, so importing history teaches nothing and starts no clock.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from django.utils import timezone

from labeling import audit
from labeling.alerts import episodes
from labeling.locks import locked
from labeling.models import Stream, User
from labeling.models.alerts import Alert, Watch

MINUTE = timedelta(minutes=1)

HABIT = 3
"""A pause that has happened so often lately is usual, like a logger's nights. A single outage is not."""
MEMORY = timedelta(days=22)
"""Long enough for three weekends."""

PATIENCE = 3
"""A sensor is silent after so many usual pauses."""
SHORTEST_LIMIT = timedelta(minutes=10)
FIRST_LIMIT = timedelta(days=2)
"""Until the usual pause is known."""

SWEEP_SIZE = 200
OUTAGE = timedelta(minutes=5)
"""A sweep that comes this late shows that the server was down, and could not have heard the sensor."""


def usual_pause(watch: Watch) -> timedelta | None:
    minutes = sorted(length for _, length in watch.pauses)
    return timedelta(minutes=minutes[-HABIT]) if len(minutes) >= HABIT else None


def learned_limit(watch: Watch) -> timedelta:
    if usual := usual_pause(watch):
        return max(SHORTEST_LIMIT, PATIENCE * usual)
    return max([FIRST_LIMIT, *(PATIENCE * length * MINUTE for _, length in watch.pauses)])


def limit(watch: Watch) -> timedelta:
    """How long the sensor may be quiet. Zero while nothing is expected of it."""
    if watch.silence_minutes:
        return watch.silence_minutes * MINUTE
    return learned_limit(watch) if watch.heard_at else timedelta(0)


def hear(stream: Stream, watch: Watch) -> bool:
    """Note that current records have come to a locked stream. True, at most once a minute, if the watch changed."""
    heard_at = stream.heard_at or timezone.now()
    if watch.heard_at and heard_at - watch.heard_at < MINUTE:
        return False
    if watch.heard_at:
        watch.pauses = _remembered(watch.pauses, heard_at, round((heard_at - watch.heard_at) / MINUTE))
    if watch.silent_at is None:
        episodes.end(stream, Alert.Kind.SILENT)
    watch.heard_at = heard_at
    _expect(watch, heard_at)
    return True


def watch_of(stream: Stream) -> Watch:
    return Watch.objects.filter(stream=stream).first() or Watch(stream=stream)


def set_limit(stream: Stream, minutes: int | None, user: User) -> Watch:
    """None learns the limit, and zero switches the alert off. The clock starts again now."""
    with locked(stream.pk) as stream:
        watch = watch_of(stream)
        watch.silence_minutes = minutes
        _expect(watch, timezone.now())
        episodes.end(stream, Alert.Kind.SILENT)
        watch.save()
        audit.log(user, "changed silence limit", stream, minutes=minutes)
    return watch


def notice_overdue() -> None:
    """One indexed query, unless a sensor is overdue."""
    now = timezone.now()
    overdue = Watch.objects.filter(silent_at__lte=now)
    for stream_id in list(overdue.order_by("silent_at").values_list("pk", flat=True)[:SWEEP_SIZE]):
        with suppress(Stream.DoesNotExist), locked(stream_id) as stream:
            if watch := overdue.filter(pk=stream_id).first():  # Another worker may have been here first.
                _judge(stream, watch, now)
                watch.save(update_fields=["silent_at"])


def in_words(span: timedelta) -> str:
    minutes = span / MINUTE
    unit, size = ("day", 1440) if minutes >= 2 * 1440 else ("hour", 60) if minutes >= 120 else ("minute", 1)
    count = round(minutes / size)
    return f"{count} {unit}{'' if count == 1 else 's'}"


def _judge(stream: Stream, watch: Watch, now: datetime) -> None:
    allowed, usual = limit(watch), usual_pause(watch)
    unscored = stream.stored > stream.arrived and stream.heard_at is not None and now - stream.heard_at < allowed
    if unscored or now - (watch.silent_at or now) > OUTAGE:
        watch.silent_at = now + max(SHORTEST_LIMIT, allowed / PATIENCE)
        return
    watch.silent_at = None
    # With no habit, no limit and no key, what came was a file that happened to end today.
    if usual or watch.silence_minutes or stream.keys.exists():
        since = f" since {watch.heard_at.astimezone(stream.zone):%Y-%m-%d %H:%M %Z}" if watch.heard_at else ""
        habit = f" The usual pause is {in_words(usual)}." if usual else ""
        message = f"No new record has arrived{since}.{habit} Check the sensor's power, connection and clock."
        episodes.begin(stream, Alert.Kind.SILENT, message)


def _expect(watch: Watch, since: datetime) -> None:
    allowed = limit(watch)
    # Up to a minute of arrivals after `since` goes unrecorded.
    watch.silent_at = since + allowed + MINUTE if allowed and watch.silence_minutes != 0 else None


def _remembered(pauses: list[list[int]], ended: datetime, minutes: int) -> list[list[int]]:
    """Add a pause, and keep only those that can still be among the longest: a few dozen at any rate of arrivals."""
    kept: list[list[int]] = []
    for time, length in [[int(ended.timestamp()), minutes], *pauses]:
        recent = time >= (ended - MEMORY).timestamp() or len(kept) < HABIT
        if recent and sum(later >= length for _, later in kept) < HABIT:
            kept.append([time, length])
    return kept
