"""Records in and out of the database, as columns of arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import xxhash
from django.db import connection
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from labeling import sql
from labeling.models import Record, Stream
from labeling.models.streams import IDS_PER_STREAM
from labeling.times import ALWAYS, Period
from models_engine.arrays import Floats, Ints
from models_engine.learning import Scores

COLUMNS = ("id", "time", "data", "label", "taught", "state", "probability", "novelty")

MAX_PARAMETERS = 10_000
"""How many values to put in one SQL `IN` list."""

LABELED = "NOT (label = 0)"
"""Worded as the index of labeled records is, or SQLite would not use it."""

MISSING = b"\xff"
"""Eight of these are a NaN. They are stripped from a record's end, so adding a feature changes no stored record."""


@dataclass(frozen=True)
class Rows:
    """Records of one stream. A missing value, probability or novelty is NaN; no label or state is 0."""

    ids: Ints
    times: Ints
    values: Floats
    labels: Ints
    taught: Ints
    states: Ints
    probabilities: Floats
    novelties: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice | NDArray[Any]) -> Self:
        return type(self)(*(column[which] for column in vars(self).values()))

    def scored(self, scores: Scores) -> Self:
        return replace(self, states=scores.states, probabilities=scores.probabilities, novelties=scores.novelties)


def join(parts: Sequence[Rows]) -> Rows:
    return Rows(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Rows)))


def get(stream: Stream, record_id: int) -> Record:
    if not stream.owns(record_id):
        raise Record.DoesNotExist
    return sql.get(Record, "id = %s", record_id)


def of(stream: Stream) -> QuerySet[Record]:
    """The stream's records, to be filtered or ordered by time."""
    return Record.objects.filter(stream=stream.pk)


def between(stream: Stream, after: int = 0, through: int = IDS_PER_STREAM - 1) -> QuerySet[Record]:
    """The stream's records in order of arrival. The bounds count from `Stream.first_id`."""
    return Record.objects.filter(pk__range=(stream.first_id + after + 1, stream.first_id + through)).order_by("pk")


def following(records: QuerySet[Record], time: int, record_id: int) -> QuerySet[Record]:
    """Those after the given record, in order of time."""
    return records.filter(Q(time__gt=time) | Q(pk__gt=record_id), time__gte=time).order_by("time", "pk")


def read(stream: Stream, records: QuerySet[Record]) -> Rows:
    return _rows(stream, list(records.values_list(*COLUMNS)))


def select(stream: Stream, where: str, *parameters: Any) -> Rows:
    """As `read`, for the statements that every step runs: see `labeling.sql`."""
    return _rows(stream, sql.rows(f"SELECT {', '.join(COLUMNS)} FROM labeling_record WHERE {where}", parameters))


def _rows(stream: Stream, found: list[tuple[Any, ...]]) -> Rows:
    ids, times, data, labels, taught, states, probabilities, novelties = zip(*found, strict=True) if found else [()] * 8
    return Rows(
        np.array(ids, np.int64),
        np.array(times, np.int64),
        unpack(data, len(stream.features)),
        np.array(labels, np.int64),
        np.array(taught, np.int64),
        np.array(states, np.int64),
        np.array(probabilities, np.float64),
        np.array(novelties, np.float64),
    )


def next_in_time(stream: Stream, period: Period, after: int, limit: int, condition: str = "TRUE") -> tuple[Any, ...]:
    """A WHERE clause and its parameters, for a period's first records. Of those at its start, ids above `after`."""
    # One lower bound on the time, because SQLite seeks by only one and may take the looser of two.
    where = f"stream_id = %s AND time BETWEEN %s AND %s AND (time > %s OR id > %s) AND {condition}"
    return f"{where} ORDER BY time, id LIMIT {limit:d}", stream.pk, *period, period[0], after


def in_time_order(stream: Stream, period: Period, size: int, condition: str = "TRUE") -> Iterator[Rows]:
    """Any number of records, a chunk at a time, with no transaction held open in between. The last may be empty."""
    yield (rows := select(stream, *next_in_time(stream, period, 0, size, condition)))
    while len(rows) == size:
        rest = int(rows.times[-1]), period[1]
        yield (rows := select(stream, *next_in_time(stream, rest, int(rows.ids[-1]), size, condition)))


def during(stream: Stream, period: Period = ALWAYS) -> Rows:
    """All of a period's records, in order of time."""
    return join(list(in_time_order(stream, period, 20_000)))


def around(stream: Stream, time: int, record_id: int, reach: int, condition: str = "TRUE") -> Rows:
    """In order of time: a record, or the last before it that meets the condition, and `reach` more on each side."""
    earlier = f"stream_id = %s AND time <= %s AND (time < %s OR id <= %s) AND {condition} ORDER BY time DESC, id DESC"
    before = select(stream, f"{earlier} LIMIT {reach + 1}", stream.pk, time, time, record_id)
    return join([before[::-1], select(stream, *next_in_time(stream, (time, ALWAYS[1]), record_id, reach, condition))])


def labeled(ids: Sequence[int]) -> set[int]:
    """Those of a few records that have a label."""
    statement = f"SELECT id, label FROM labeling_record WHERE id IN ({', '.join(['%s'] * len(ids))})"
    return {pk for pk, label in sql.rows(statement, ids) if label} if ids else set()


def mean_interval(stream: Stream, latest: int = 100) -> float:
    """Seconds from one record to the next, lately. Zero until there are two."""
    times = list(of(stream).order_by("-time").values_list("time", flat=True)[:latest])
    return (times[0] - times[-1]) / (len(times) - 1) / 1e6 if len(times) > 1 else 0.0


def pack(values: Floats) -> list[bytes]:
    """Equal values give equal bytes: adding zero turns −0 into 0, and every NaN becomes the same one."""
    bits = np.where(np.isnan(values), -1, (values + 0.0).view(np.int64)).astype("<i8", order="C")
    return [row.rstrip(MISSING) for row in bits.view(f"V{8 * values.shape[1]}").ravel().tolist()]


def unpack(data: Sequence[bytes], features: int) -> Floats:
    # A record may be wider than the caller's copy of the stream, if a feature was added a moment ago.
    size = 8 * features
    padded = bytearray().join([row if len(row) == size else row[:size].ljust(size, MISSING) for row in data])
    return np.frombuffer(padded, "<f8").reshape(-1, features)


def insert(stream: Stream, ids: Ints, times: Ints, values: Floats) -> int:
    """Store the records that the stream does not have yet, and count them."""
    data = pack(values)
    columns = [ids.tolist(), times.tolist(), _digests(data), data]
    into = "INSERT INTO labeling_record (stream_id, id, time, digest, data)"
    unless = "ON CONFLICT (stream_id, time, digest) DO NOTHING"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"{into} VALUES ({stream.pk:d}, %s, %s, %s, %s) {unless}", [*zip(*columns, strict=True)])
        else:
            arrays = "%s::bigint[], %s::bigint[], %s::bigint[], %s::bytea[]"
            cursor.execute(f"{into} SELECT {stream.pk:d}, * FROM unnest({arrays}) {unless}", columns)
        return int(cursor.rowcount)


def find(stream: Stream, times: Ints, values: Floats, **conditions: Any) -> Ints:
    """The ids of stored records, given their times and values. Zero for one that does not meet the conditions."""
    known: dict[tuple[int, int], int] = {}
    for start in range(0, len(times), MAX_PARAMETERS):
        at = of(stream).filter(time__in=times[start : start + MAX_PARAMETERS].tolist(), **conditions)
        known |= {(time, digest): pk for pk, time, digest in at.values_list("pk", "time", "digest")}
    return np.array([known.get(key, 0) for key in zip(times.tolist(), _digests(pack(values)), strict=True)], np.int64)


def _digests(data: list[bytes]) -> list[int]:
    return [xxhash.xxh3_64_intdigest(row) >> 1 for row in data]


def update(ids: Ints, **columns: NDArray[Any]) -> None:
    """Set columns of many records at once. NaN is stored as null."""
    if not len(ids):
        return
    lists = [column.tolist() for column in (*columns.values(), ids)]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # which turns NaN into null by itself
            assignments = ", ".join(f"{name} = %s" for name in columns)
            cursor.executemany(f"UPDATE labeling_record SET {assignments} WHERE id = %s", [*zip(*lists, strict=True)])
            return
        real = {name for name, column in columns.items() if column.dtype.kind == "f"}
        arrays = ", ".join("%s::float8[]" if name in real else "%s::bigint[]" for name in [*columns, "id"])
        assignments = ", ".join(
            f"{name} = NULLIF(given.{name}, 'NaN')" if name in real else f"{name} = given.{name}" for name in columns
        )
        cursor.execute(
            f"UPDATE labeling_record AS record SET {assignments} "
            f"FROM unnest({arrays}) AS given({', '.join(columns)}, id) "
            "WHERE record.id = given.id AND record.id BETWEEN %s AND %s",
            [*lists, int(ids.min()), int(ids.max())],
        )
