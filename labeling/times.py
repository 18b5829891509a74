"""Times and zones. Records keep their time as whole microseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.utils.dateparse import parse_datetime

from labeling.reading.clock import EPOCH, MICROSECOND
from models_engine.errors import InputError

Period = tuple[int, int]
"""In microseconds, with both ends included."""

ALWAYS: Period = (-(2**62), 2**62)


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def to_datetime(microseconds: int, zone: tzinfo = UTC) -> datetime:
    return (EPOCH + timedelta(microseconds=microseconds)).astimezone(zone)


def moment(text: str, zone: tzinfo, field: str) -> datetime:
    """An ISO time that a user gave as `field`. Without an offset it is in the zone."""
    # A "+" that was not escaped in a URL arrives as a space.
    head, _, tail = text.rpartition(" ")
    try:
        parsed = parse_datetime(f"{head}+{tail}" if ":" in head else text)
        if parsed:
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{field}: not a time such as 2025-01-31T12:00:00+01:00.")


def period(start: str | None, end: str | None, zone: tzinfo) -> Period:
    """From a user's `from` and `to`, either of which may be left out."""
    return (
        ALWAYS[0] if start is None else to_microseconds(moment(start, zone, "from")),
        ALWAYS[1] if end is None else to_microseconds(moment(end, zone, "to")),
    )


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones())


def zone_named(name: str) -> ZoneInfo:
    if name not in zone_names():
        raise InputError("Not a known time zone. Give a name such as Europe/Berlin.")
    return ZoneInfo(name)
