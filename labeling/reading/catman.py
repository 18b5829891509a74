"""HBM catman's ASCII export: a long header per channel, and time channels that count seconds from T0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from labeling.reading.dates import needs_order, parse_time, possible_orders
from labeling.reading.delimited import Lines
from labeling.reading.grid import Chunk, Grid, check_width, distinct, make_chunk
from labeling.reading.header import Header
from labeling.reading.numbers import is_number
from labeling.reading.source import Source
from models_engine.errors import InputError

SIGNATURE = "HBM_CATMAN_DATAFILE"
_TIME_CHANNEL = re.compile(r"(?:Zeit|Time|Temps)\b", re.IGNORECASE)
_CHANNEL_NUMBER = re.compile(r"\s*CH=\d+$")


@dataclass(frozen=True)
class _Rate:
    """The channels that were sampled together."""

    start: datetime
    seconds: int
    """The column of their time channel."""
    channels: list[int]


def open_catman(source: Source, date_order: str | None) -> Grid:
    lines = [line.rstrip("\n") for line in source.first_lines(200)]
    code = re.search(r"^SEPARATOR: *(\d\d?)\b", "\n".join(lines), re.MULTILINE)
    separator = chr(int(code[1])) if code else "\t"
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines]
    above = next((index for index, line in enumerate(lines) if line.startswith("MAXLINES")), len(lines))
    top = next((index for index in range(above + 1, len(rows)) if any(rows[index])), len(rows))
    starts, steps = (next((row for row in rows[top:] if re.match(f"{key} *=", row[0])), []) for key in ("T0", "dt"))
    data = next((index for index in range(top, len(rows)) if is_number(rows[index][0])), None)
    if data is None or not starts:
        raise InputError("The catman file ends before its data, or lacks the line with the start time T0.")
    names = [" ".join(_CHANNEL_NUMBER.sub("", name).split()) for name in rows[top] if name]
    check_width(len(names))
    units, starts, steps = (row + [""] * len(names) for row in (rows[top + 1], starts, steps))

    rates: dict[tuple[str, str], _Rate] = {}
    rate = None
    for column, name in enumerate(names):
        if units[column] == "s" and _TIME_CHANNEL.match(name):
            start = _start(starts[column].partition("=")[2].strip(), date_order)
            rate = rates.setdefault((starts[column], steps[column]), _Rate(start, column, []))
        elif rate is None:
            raise InputError("The catman file has no time channel before its first channel; export it with one.")
        else:
            rate.channels.append(column)
    channels = sorted(column for rate in rates.values() for column in rate.channels)
    table = Lines(source, separator, Header(names, units, data, len(names)), data)

    def chunks() -> Iterator[Chunk]:
        for chunk in table.chunks():
            for number, rate in enumerate(rates.values()):
                blank = pl.repeat("", len(chunk.rows), eager=True)
                cells = [chunk.columns[column] if column in rate.channels else blank for column in channels]
                times = _times(rate.start, chunk.columns[rate.seconds])
                yield make_chunk(chunk.rows, [times, *cells], {} if number else chunk.errors, chunk.progress)

    note = "The channels were sampled at different rates, so each rate gives records of its own."
    return Grid(
        "HBM catman",
        distinct(["time", *(names[column] for column in channels)]),
        ["", *(units[column] for column in channels)],
        chunks,
        dead_value=-1_000_000,
        notes=[note] if len(rates) > 1 else [],
    )


def _start(text: str, date_order: str | None) -> datetime:
    orders = possible_orders([[text]]) if needs_order(text) and not date_order else []
    if len(orders) > 1:
        raise InputError(f"The start time {text!r} could be {' or '.join(orders)}; set the date-order option.")
    return parse_time(text, orders[0] if orders else date_order)


def _times(start: datetime, cells: pl.Series) -> pl.Series:
    """ISO text; a cell that is not a sane number of seconds stays as it is, to be rejected by name."""
    seconds = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    sane = np.abs(seconds) < timedelta(days=36500).total_seconds()
    elapsed = np.round(np.where(sane, seconds, 0) * 1e6).astype("timedelta64[us]")
    times = pl.Series(np.datetime64(start.replace(tzinfo=None), "us") + elapsed).cast(pl.String)
    return times.zip_with(pl.Series(sane), cells)
