"""Which columns of a file tell the time, and how to read them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from itertools import chain, pairwise
from statistics import median

import numpy as np
import polars as pl

from labeling.reading import dates
from labeling.reading.batch import quoted
from labeling.reading.cells import holds_numbers, sample
from labeling.reading.clock import EPOCH, MICROSECOND, SECOND, SMALLEST_EPOCH, WALL_EPOCH, Clock, from_epoch
from labeling.reading.grid import Chunk, Grid
from labeling.reading.header import is_time_name
from labeling.reading.names import name_key
from labeling.reading.numbers import Notation, is_number
from models_engine.arrays import Ints
from models_engine.errors import InputError

_PARTS = ("year", "month", "day", "hour", "minute", "second")
_SERIAL_ORIGIN = WALL_EPOCH - timedelta(days=25569)
_SERIAL_DAYS = (29221, 73051)
"""1980 to 2099, as spreadsheets count days."""
_SECONDS_IN = {"s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Timing:
    columns: list[int]
    description: str
    parse: Callable[[str], datetime]
    dated: bool = True
    """False where the file only counts rows or seconds from its own start."""
    zone: tzinfo | None = None
    """The zone that the file's heading names."""
    newest_first: bool = False
    open_orders: tuple[str, ...] = ()
    """The date orders between which the user has yet to choose."""

    def instants(self, chunk: Chunk, clock: Clock, errors: dict[int, str]) -> Ints:
        instants, parse, place = [], self.parse, clock.instant
        for text in _texts(chunk, self.columns):
            try:
                instants.append(place(parse(text)))
            except InputError as error:
                errors[int(chunk.rows[len(instants)])] = str(error)
                instants.append(0)
        return np.array(instants, np.int64)


def _texts(chunk: Chunk, columns: list[int]) -> list[str]:
    cells = [chunk.columns[column] for column in columns]
    if len(cells) > 2:
        return pl.select(pl.concat_str(cells, separator="|")).to_series().to_list()
    if len(cells) == 2:
        # Spreadsheets often give a plain date a time of midnight.
        return (cells[0].str.replace(r"[ T]00:00(:00)?$", "") + " " + cells[1]).str.strip_chars().to_list()
    return cells[0].to_list()


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)


def time_columns(grid: Grid, chunk: Chunk, free: list[int]) -> list[int]:
    """Among the `free` columns: the time; or the date and the time of day; or year, month, day and so on."""
    cells = {column: sample(chunk.columns[column]) for column in free}
    keys = {name_key(grid.names[column]): column for column in reversed(free)}
    named = [column for column in free if is_time_name(grid.names[column])]
    ordered = named + [column for column in free if column not in named]
    days = [column for column in ordered if _mostly(dates.is_date, cells[column])]
    days += [column for column in named if _mostly(dates.is_compact_date, cells[column])]
    clocks = [column for column in ordered if _mostly(dates.is_time_of_day, cells[column])]
    stamps = [column for column in days if any(":" in cell and not cell.endswith("00:00:00") for cell in cells[column])]
    if stamps and (stamps[0] in named or days[0] not in named):
        return stamps[:1]
    if days:
        return days[:1] + clocks[:1]
    if all(part in keys for part in _PARTS[:3]):
        return [keys[part] for part in _PARTS[: next((n for n, part in enumerate(_PARTS) if part not in keys), 6)]]
    # `T` and `Ts` are also temperatures, so these names count only over epoch numbers.
    short = [keys[key] for key in ("t", "ts") if key in keys]
    epochs = [column for column in named + short if _middle(cells[column]) >= SMALLEST_EPOCH]
    return (epochs or named or clocks)[:1]


def _middle(cells: list[str]) -> float:
    numbers = [float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"\d+[.,]?\d*(?i:e\+?\d+)?", cell)]
    return median(numbers) if numbers else 0


def find_timing(
    grid: Grid, chunk: Chunk, columns: list[int], date_order: str | None, notations: list[Notation]
) -> Timing:
    if not columns:
        return Timing([], "There is no time column, so the rows are numbered in order.", _from_parts, dated=False)
    columns = _largest_first(grid, chunk, columns)
    heading = " ".join(f"{grid.names[column]} {grid.units[column]}" for column in columns)
    cells = sample(chunk.columns[columns[0]])
    if len(columns) > 2:
        timing = Timing(columns, "Times are put together from their parts.", _from_parts)
    elif _mostly(dates.is_time_of_day, cells):
        raise InputError(f"The column {grid.names[columns[0]]!r} has times of day but no dates; add a date column.")
    elif cells and holds_numbers(cells) and not _mostly(dates.is_compact_date, cells):
        timing = _counted(columns, heading, cells, notations[columns[0]])
    else:
        timing = _written(grid, columns, cells, date_order)
    newest_first = _runs_backwards(_texts(chunk, columns), timing.parse)
    return replace(timing, zone=dates.zone_in_name(heading), newest_first=newest_first)


def _written(grid: Grid, columns: list[int], cells: list[str], order: str | None) -> Timing:
    if not any(map(dates.needs_order, cells)):
        dotted = not order and any(re.match(r"\d\d?\.", cell) for cell in cells)
        return Timing(columns, "Dates are day-first." if dotted else "", lambda text: dates.parse_time(text, order))
    orders = [order] if order else dates.possible_orders(_all_texts(grid, columns))
    if len(orders) > 1:
        return Timing(columns, "", lambda text: dates.parse_time(text, None), open_orders=tuple(orders))
    return Timing(columns, f"Dates are {orders[0]}.", lambda text: dates.parse_time(text, orders[0]))


def _counted(columns: list[int], heading: str, cells: list[str], notation: Notation) -> Timing:
    if _middle(cells) >= SMALLEST_EPOCH:
        return Timing(columns, "Times are epoch numbers.", lambda text: from_epoch(_decimal(text, notation)))
    unit = next((word for word in re.findall(r"\w+", name_key(heading)) if word in _SECONDS_IN), None)
    if unit in (None, "d") and all(_SERIAL_DAYS[0] <= _middle(part) < _SERIAL_DAYS[1] for part in (cells[:3], cells)):
        serial = partial(_after, _SERIAL_ORIGIN, notation, _SECONDS_IN["d"], 1000)
        return Timing(columns, "Times are spreadsheet dates.", serial)
    description = f"Times count from the file's start (in {unit or 's'}), so the records have no dates."
    return Timing(columns, description, partial(_after, EPOCH, notation, _SECONDS_IN[unit or "s"], 1), dated=False)


def _largest_first(grid: Grid, chunk: Chunk, columns: list[int]) -> list[int]:
    if len(columns) <= 2:
        return sorted(columns, key=lambda column: _mostly(dates.is_time_of_day, sample(chunk.columns[column])))
    parts = {name_key(grid.names[column]): column for column in columns}
    if set(parts) != set(_PARTS[: len(columns)]):
        raise InputError("The time takes one column, or a date and a time of day, or year, month, day and so on.")
    return [parts[part] for part in _PARTS[: len(columns)]]


def _all_texts(grid: Grid, columns: list[int]) -> Iterator[list[str]]:
    """Each chunk with the end of the one before, since midnight may fall between them."""
    last: list[str] = []
    for chunk in grid.chunks():
        texts = list(chain(last, filter(dates.needs_order, _texts(chunk, columns))))
        yield texts
        last = texts[-1:]


def _runs_backwards(texts: list[str], parse: Callable[[str], datetime]) -> bool:
    moments = []
    for text in texts[:: 1 + len(texts) // 1000]:
        try:
            moments.append(parse(text).replace(tzinfo=None))
        except InputError:
            continue
    return sum((later < earlier) - (later > earlier) for earlier, later in pairwise(moments)) > 0


def _decimal(text: str, notation: Notation) -> Decimal:
    if not is_number(text):
        raise InputError(f"{quoted(text)} cannot be read as a time." if text else "The row has no time.")
    # A float has too few digits for nanoseconds.
    return Decimal(text if text.isdecimal() else repr(notation.read(text)))


def _after(origin: datetime, notation: Notation, seconds: float, precision: int, text: str) -> datetime:
    """`precision` is in microseconds: the digits of a spreadsheet's days reach only to the millisecond."""
    number = float(_decimal(text, notation))
    try:
        return origin + round(number * seconds * SECOND / precision) * precision * MICROSECOND
    except OverflowError:
        raise InputError(f"{quoted(text)} is far too large for a time.") from None


def _from_parts(text: str) -> datetime:
    year, month, day, hour, minute, second = [*text.split("|"), "0", "0", "0"][:6]
    whole, _, fraction = second.replace(",", ".").partition(".")
    return dates.parse_time(
        f"{year:0>4}-{month:0>2}-{day:0>2} {hour:0>2}:{minute:0>2}:{whole:0>2}.{fraction or 0}", None
    )
