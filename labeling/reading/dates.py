"""Dates and times as files write them, and what a file's rows prove about the order of day and month."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import pairwise
from statistics import median

from dateutil import parser

from labeling.reading.batch import quoted
from labeling.reading.options import DATE_ORDERS
from models_engine.errors import InputError

_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s{0,3}(?:([AP])\.?M\.?)?"
_ZONE = r"(Z|UTC|GMT)?\s{0,3}(?:([+-])(\d{1,2})(?::?(\d\d))?)?"
_NUMERIC_DATE = re.compile(r"(\d{4}|\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})\.?")
_NAMED_DATE = r"(?:[A-Z]{3,9},? )?(?:\d{1,2}\.?[ /-]?[A-Z]{3,9}\.?[ /-]?|[A-Z]{3,9}\.? \d{1,2},? )(?:\d{4}|\d\d)"
_DATE = rf"\d{{1,4}}[./-] ?\d{{1,2}}[./-] ?\d{{1,4}}\.?|{_NAMED_DATE}|\d{{4}}-[A-Z]{{3}}-\d\d|\d{{8}}(?=[T ])"
_STAMP = re.compile(rf"({_DATE})(?:[T\s,_-]+{_CLOCK}\s{{0,3}}{_ZONE})?", re.IGNORECASE)
_TIME_OF_DAY = re.compile(rf"{_CLOCK}\s{{0,3}}{_ZONE}", re.IGNORECASE)
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:[T_ ]?[0-2]\d[0-5]\d(?:[0-5]\d)?Z?)?")
_ZONE_IN_NAME = re.compile(r"(?<![A-Z])(UTC|GMT)(?![A-Z])\s{0,3}(?:([+-])(\d{1,2})(?::?(\d\d))?)?", re.IGNORECASE)


def is_date(text: str) -> bool:
    """With or without a time of day."""
    return _STAMP.fullmatch(text) is not None or (is_compact_date(text) and not text.isdigit())


def is_compact_date(text: str) -> bool:
    return _COMPACT.fullmatch(text) is not None


def is_time_of_day(text: str) -> bool:
    return _TIME_OF_DAY.fullmatch(text) is not None


def zone_in_name(name: str) -> timezone | None:
    """The zone in a heading such as `Date Time, GMT-07:00`."""
    match = _ZONE_IN_NAME.search(name)
    return _zone(*match.groups()) if match and int(match[3] or 0) < 15 else None


def _zone(word: str | None, sign: str | None, hours: str | None, minutes: str | None) -> timezone | None:
    if not word and not sign:
        return None
    return timezone(timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1))


def parse_time(text: str, order: str | None) -> datetime:
    """`order` is needed only for dates such as 01/02/2024."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if not text:
        raise InputError("The row has no time.")
    try:
        if match := _STAMP.fullmatch(text):
            day, hour, minute, second, fraction, half, *zone = match.groups()
            hours = int(hour or 0)
            if half and hours <= 12:
                hours = hours % 12 + 12 * (half in "Pp")
            micro = int(fraction[:6].ljust(6, "0")) if fraction else 0
            if hours == 24 and not (int(minute) or int(second or 0) or micro):
                # Campbell loggers can write midnight as the end of the day before.
                return datetime.combine(_date(day, order) + timedelta(days=1), time(), _zone(*zone))
            clock = time(hours, int(minute or 0), int(second or 0), micro)
            return datetime.combine(_date(day, order), clock, _zone(*zone))
        if is_compact_date(text):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
    except (ValueError, OverflowError):
        pass
    hint = f"with {order} dates" if order else "(2024-05-01 12:00:00 is one that can)"
    raise InputError(f"{quoted(text)} cannot be read as a time {hint}.")


@lru_cache(maxsize=4096)
def _date(text: str, order: str | None) -> date:
    match = _NUMERIC_DATE.fullmatch(text)
    if not match:
        if text[-1].isdigit() and not any(map(str.isalpha, text)) and len(text) != 8:
            raise ValueError(text)
        return _named_date(text)
    first, mark, second, third = match.groups()
    order = "year-first" if len(first) == 4 else order or ("day-first" if mark == "." else None)
    if order is None:
        raise ValueError(text)
    parts = dict(zip(DATE_ORDERS[order], (first, second, third), strict=True))
    year = int(parts["y"])
    if len(parts["y"]) == 1:
        raise ValueError(text)
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    return date(year, int(parts["m"]), int(parts["d"]))


def _named_date(text: str) -> date:
    # dateutil fills in whatever a text lacks, so a date that follows the default is incomplete.
    one, other = (parser.parse(text, default=datetime.fromordinal(day)).date() for day in (730120, 730520))
    if one != other:
        raise ValueError(text)
    return one


def needs_order(text: str) -> bool:
    match = _NUMERIC_DATE.match(text)
    return match is not None and len(match[1]) < 4 and match[2] != "."


def possible_orders(chunks: Iterable[list[str]]) -> list[str]:
    """The date orders that fit these times; one, if the rows prove it. Reads no further than it must."""
    failures = Counter(dict.fromkeys(DATE_ORDERS, 0))
    best, differ = list(DATE_ORDERS), False
    for texts in chunks:
        readings = {order: [_attempt(text, order) for text in texts] for order in best}
        failures.update({order: moments.count(None) for order, moments in readings.items()})
        fewest = min(failures[order] for order in best)
        best = [order for order in best if failures[order] == fewest]
        best = [order for order in best if _runs_through_midnight(readings[order])] or best
        if len(best) == 1:
            return best
        differ = differ or any(readings[order] != readings[best[0]] for order in best)
    return best if differ else best[:1]


def _attempt(text: str, order: str) -> datetime | None:
    try:
        return parse_time(text, order).replace(tzinfo=None)
    except InputError:
        return None


def _runs_through_midnight(moments: list[datetime | None]) -> bool:
    """Under the right order the date changes within the logger's usual step; under a wrong one it leaps a month."""
    steps: dict[bool, list[float]] = {True: [], False: []}
    for earlier, later in pairwise(filter(None, moments)):
        steps[earlier.date() == later.date()].append(abs((later - earlier).total_seconds()))
    within, across = steps[True], steps[False]
    return bool(within and across) and median(across) <= min(1.5 * median(within) + 1, 12 * 3600)
