"""From times as they are written to instants, counted in microseconds since the epoch."""

from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal

from labeling.reading.batch import quoted
from models_engine.errors import InputError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WALL_EPOCH = EPOCH.replace(tzinfo=None)
MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
FIRST_YEAR, LAST_YEAR = 1900, 2099
SMALLEST_EPOCH = 100_000_000
"""March 1973 in seconds. Smaller numbers are far likelier to be counters or elapsed time."""

_HALF_HOUR = 1800 * SECOND
_END = (datetime(LAST_YEAR + 1, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND


def from_epoch(number: Decimal) -> datetime:
    """Seconds, milliseconds, microseconds or nanoseconds: within the years allowed, the size tells which."""
    if number.is_finite() and 0 < number < _END * 1000:
        for scale in (Decimal(SECOND), Decimal(1000), Decimal(1), Decimal("0.001")):
            if SMALLEST_EPOCH * SECOND <= number * scale < _END:
                return EPOCH + round(number * scale) * MICROSECOND
    raise InputError(f"The time {quoted(str(number))} is not an epoch number between 1973 and {LAST_YEAR}.")


class Clock:
    """Places a source's times, taken in the source's order. Times without a zone are on the wall clock of `zone`."""

    def __init__(self, zone: tzinfo, newest_first: bool = False) -> None:
        self._zone = zone
        self._direction = -1 if newest_first else 1
        self._offsets: dict[int, int | None] = {}
        self._before_last: int | None = None
        self._last: int | None = None
        self._repeating_day = 0
        self.skipped = 0
        """How many times fell in an hour that the zone's clocks skip."""

    def instant(self, moment: datetime) -> int:
        if not FIRST_YEAR <= moment.year <= LAST_YEAR:
            raise InputError(f"The time {moment.isoformat()} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
        if moment.tzinfo is not None:
            return (moment - EPOCH) // MICROSECOND
        wall = (moment - WALL_EPOCH) // MICROSECOND
        day = moment.toordinal()
        if day not in self._offsets:
            midnight = datetime.fromordinal(day)
            first, last = self._offset(midnight, 0), self._offset(midnight + timedelta(days=1), 1)
            self._offsets[day] = first if first == last else None
        offset = self._offsets[day]
        if offset is None:
            offset = self._offset_on_day_of_change(moment, wall)
        self._before_last, self._last = self._last, wall
        return wall - offset

    def _offset(self, moment: datetime, fold: int) -> int:
        return (self._zone.utcoffset(moment.replace(fold=fold)) or timedelta()) // MICROSECOND

    def _offset_on_day_of_change(self, moment: datetime, wall: int) -> int:
        before, after = self._offset(moment, 0), self._offset(moment, 1)
        if before < after:
            # A logger that missed the change writes 02:30 and then 03:30, which are one instant. The extra
            # microsecond keeps them two records even when their values are equal.
            self.skipped += 1
            return before - 1
        if before > after and self._last is not None:
            # The repeated hour begins where the clock falls about an hour behind its usual step.
            step = _HALF_HOUR + 1 if self._before_last is None else abs(self._last - self._before_last)
            behind = (self._last - wall) * self._direction
            if 0 <= behind <= before - after and behind + step > _HALF_HOUR:
                self._repeating_day = moment.toordinal()
        repeating = self._repeating_day == moment.toordinal()
        return after if repeating == (self._direction == 1) else before
