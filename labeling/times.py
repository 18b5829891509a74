"""Records keep their time as whole microseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta, tzinfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def to_datetime(microseconds: int, zone: tzinfo = UTC) -> datetime:
    return (EPOCH + timedelta(microseconds=microseconds)).astimezone(zone)
