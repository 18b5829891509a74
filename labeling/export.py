"""A stream's records as CSV or Parquet, in a form that imports again without loss."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from labeling import records, states
from labeling.models import Label, Stream
from labeling.reading.names import RESULT_NAMES, beside, name_key
from labeling.records import Rows
from labeling.spreadsheets import csv_cell
from labeling.times import ALWAYS, Period, to_datetime
from models_engine.arrays import Floats, Ints

CHUNK_VALUES = 100_000
DAY = 86_400_000_000


@dataclass(frozen=True)
class Selection:
    period: Period = ALWAYS
    state: str | None = None
    label: str | None = None
    labeled: bool = False
    history: bool = False


def csv_parts(stream: Stream, selection: Selection) -> Iterator[bytes]:
    """A bad selection is refused here, before the first part is sent."""
    chunks = _chunks(stream, selection)

    def parts() -> Iterator[bytes]:
        yield ",".join(map(csv_cell, _column_names(stream, selection))).encode() + b"\n"
        for rows in filter(len, chunks):
            names = states.names(stream)
            cells = defaultdict(bytes, {code: csv_cell(name).encode() for code, name in names.items()})
            columns = [
                _iso_times(rows.times, stream.zone),
                _number_cells(rows.values),
                map(cells.__getitem__, rows.labels.tolist()),
                map(cells.__getitem__, rows.states.tolist()),
                _number_cells(np.column_stack([rows.probabilities, rows.novelties])),
            ]
            if selection.history:
                columns.append([csv_cell(text).encode() for text in _histories(stream, rows, names)])
            yield b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"

    return parts()


def write_parquet(stream: Stream, selection: Selection, target: IO[bytes]) -> None:
    import polars as pl

    def frame(rows: Rows) -> pl.DataFrame:
        names = states.names(stream)
        columns = [
            pl.Series(rows.times).cast(pl.Datetime("us", "UTC")),
            *(pl.Series(values, nan_to_null=True) for values in rows.values.T),
            *(pl.Series(map(names.get, codes.tolist()), dtype=pl.String) for codes in (rows.labels, rows.states)),
            *(pl.Series(scores, nan_to_null=True) for scores in (rows.probabilities, rows.novelties)),
        ]
        if selection.history:
            columns.append(pl.Series(_histories(stream, rows, names), dtype=pl.String))
        return pl.DataFrame(dict(zip(_column_names(stream, selection), columns, strict=True)))

    chunks = _chunks(stream, selection)
    # By way of the disk, so that memory does not grow with the stream.
    with TemporaryDirectory(prefix="shm-") as folder:
        paths = []
        for number, rows in enumerate(chunks):
            paths.append(Path(folder) / str(number))
            frame(rows).write_ipc(paths[-1])
        pl.scan_ipc(paths, glob=False).sink_parquet(target)


def _column_names(stream: Stream, selection: Selection) -> list[str]:
    taken = set(map(name_key, stream.features))
    results = RESULT_NAMES if selection.history else RESULT_NAMES[:-1]
    return ["time", *stream.features, "label", *(beside(name) if name in taken else name for name in results)]


def _chunks(stream: Stream, selection: Selection) -> Iterator[Rows]:
    named = {"state": selection.state, "label": selection.label}
    conditions = [f"{column} = {states.code_of(stream, name):d}" for column, name in named.items() if name]
    conditions.append(records.LABELED if selection.labeled or selection.label else "TRUE")
    size = min(10_000, max(500, CHUNK_VALUES // len(stream.features)))
    return records.in_time_order(stream, selection.period, size, " AND ".join(conditions))


def _number_cells(values: Floats) -> list[bytes]:
    """Each row's numbers, joined by commas. msgspec writes the shortest exact digits, many times faster than repr."""
    text = np.frombuffer(msgspec.json.encode(values.ravel().tolist())[1:-1], np.uint8).copy()
    width = values.shape[1]
    text[np.flatnonzero(text == ord(","))[width - 1 :: width]] = ord("\n")
    cells = text.tobytes()
    return (cells.replace(b"null", b"") if np.isnan(values).any() else cells).split(b"\n")


def _iso_times(times: Ints, zone: ZoneInfo) -> list[bytes]:
    def offset(time: int) -> int:
        return (to_datetime(time, zone).utcoffset() or timedelta()) // timedelta(minutes=1)

    days, day_of = np.unique(times // DAY, return_inverse=True)
    first, last = (np.array([offset(day * DAY) for day in edges.tolist()])[day_of] for edges in (days, days + 1))
    minutes = first
    changing = np.flatnonzero(first != last)
    minutes[changing] = [offset(time) for time in times[changing].tolist()]
    offsets, offset_of = np.unique(minutes, return_inverse=True)
    suffixes = np.array([f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in offsets.tolist()], "S6")
    wall = (times + minutes * 60_000_000).astype("datetime64[us]").astype("S26")
    texts: list[bytes] = np.strings.add(wall, suffixes[offset_of]).tolist()
    return texts


def _histories(stream: Stream, rows: Rows, names: dict[int, str]) -> list[str | None]:
    """For each record, what was said of it and by whom, oldest first, as JSON."""
    said = defaultdict(list)
    fields = ("record_id", "label", "applied", "event__time", "event__user__username", "event__action", "event__note")
    labels = Label.objects.filter(record_id__in=rows.ids.tolist()).order_by("event_id")
    for record, label, applied, time, user, action, note in labels.values_list(*fields):
        when = time.astimezone(stream.zone).isoformat(timespec="seconds")
        entry = {"time": when, "user": user, "action": action, "label": names.get(label)}
        said[record].append(entry | ({"note": note} if note else {}) | ({} if applied else {"applied": False}))
    return [json.dumps(said[record], ensure_ascii=False) if record in said else None for record in rows.ids.tolist()]
