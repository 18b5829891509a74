"""How many queries a stream may have had answered by now."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.utils import timezone

from labeling import audit, background, records
from labeling.locks import locked
from labeling.models import Query, Stream, User

Unit = Stream.Unit
SPENDING_FIELDS = ("spent", "budget_offset", "budget_extra")


@dataclass(frozen=True)
class Period:
    """The calendar period that is running, in the stream's zone. The first is number 1."""

    number: int
    start: datetime
    end: datetime


def period(stream: Stream) -> Period | None:
    """None unless the budget is per day, week or month. Weeks begin on Monday."""
    if stream.budget_unit in (Unit.RECORDS, Unit.TOTAL):
        return None
    first, today = (moment.astimezone(stream.zone).date() for moment in (stream.budget_since, timezone.now()))
    if stream.budget_unit == Unit.MONTH:
        origin = first.year * 12 + first.month - 1
        passed = (today.year * 12 + today.month - 1 - origin) // stream.budget_per
        months = [min(origin + n * stream.budget_per, 9000 * 12) for n in (passed, passed + 1)]
        bounds = [date(month // 12, month % 12 + 1, 1) for month in months]
    else:
        days = stream.budget_per * (7 if stream.budget_unit == Unit.WEEK else 1)
        first -= timedelta(days=first.weekday() if stream.budget_unit == Unit.WEEK else 0)
        passed = (today - first).days // days
        bounds = [first + timedelta(days=min(n * days, 10**6)) for n in (passed, passed + 1)]
    return Period(passed + 1, *(datetime.combine(day, time(), stream.zone) for day in bounds))


def left(stream: Stream) -> int:
    """Queries that may still be answered, counting those that are leased now."""
    saved = _saved(stream)
    return max(0, saved if stream.budget_cap is None else min(saved, stream.budget_cap)) + stream.budget_extra


def per_record(stream: Stream) -> float | None:
    """The labels that accrue with each record; for a calendar budget, at the stream's recent pace."""
    if running := period(stream):
        seconds = records.mean_interval(stream)
        return stream.budget_labels * seconds / (running.end - running.start).total_seconds()
    return stream.budget_labels / stream.budget_per if stream.budget_unit == Unit.RECORDS else None


def spend(stream: Stream) -> None:
    """Charge one answer to a locked stream. The caller saves `SPENDING_FIELDS`."""
    if stream.budget_cap is not None:
        # What had piled up beyond the cap is gone for good; otherwise it would refill what is spent now.
        stream.budget_offset -= max(0, _saved(stream) - stream.budget_cap)
    if stream.budget_extra:
        stream.budget_extra -= 1
        stream.budget_offset += 1
    stream.spent += 1


def refund(stream: Stream) -> None:
    """Give back the answer that was undone."""
    stream.spent -= 1
    if _saved(stream) <= 0 or (stream.budget_cap is not None and _saved(stream) > stream.budget_cap):
        # A debt or the cap would swallow it.
        stream.budget_offset -= 1
        stream.budget_extra += 1


def replace(stream: Stream, labels: int, per: int, unit: str, cap: int | None) -> None:
    """Set a locked stream's budget. What a different rate had saved up does not carry over. The caller saves."""
    stream.budget_cap = cap
    if (labels, per, unit) == (stream.budget_labels, stream.budget_per, stream.budget_unit):
        return
    stream.budget_labels, stream.budget_per, stream.budget_unit = labels, per, unit
    stream.budget_since, stream.budget_offset = timezone.now(), 0
    if (running := period(stream)) and stream.spent:
        # A calendar budget answers only for its own periods.
        answered = stream.queries.filter(status=Query.Status.ANSWERED, answered_at__gte=running.start)
        stream.budget_offset = stream.spent - answered.count()


def top_up(stream: Stream, labels: int, user: User) -> Stream:
    with locked(stream.pk) as stream:
        stream.budget_extra += labels
        audit.log(user, "topped up budget", stream, labels=labels)
        background.changed(stream, "budget_extra")
    return stream


def _saved(stream: Stream) -> int:
    if running := period(stream):
        accrued = stream.budget_labels * running.number
    elif stream.budget_unit == Unit.RECORDS:
        accrued = stream.record_count * stream.budget_labels // stream.budget_per
    else:
        accrued = stream.budget_labels
    return accrued + stream.budget_offset - stream.spent
