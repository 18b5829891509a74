"""A stream as a unit's lives. A life ends at a record labeled with a state of severity “failure”.

The next label of any other state means a repair, and begins a new life. The classifier's own guesses never count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from labeling import records
from labeling.models import Record, State, Stream
from labeling.models.records import NO_LABEL
from labeling.reading.names import Names
from labeling.records import Rows
from models_engine.arrays import Floats
from models_engine.learning import BAD_DATA
from models_engine.prognosis.units import Unit


@dataclass(frozen=True)
class Life:
    records: QuerySet[Record]
    length: int
    repaired: bool


def has_failed(stream: Stream) -> bool:
    return _last_failure(stream) is not None


def past(stream: Stream, features: Sequence[str]) -> list[Unit]:
    """Every life so far. The last may be that of a survivor."""
    rows = records.during(stream)
    labeled = np.flatnonzero(rows.labels > 0)
    failing = np.isin(rows.labels[labeled], _failure_states(stream))
    # Failures and repairs take turns, so these bound the lives in pairs.
    turns = [0, *labeled[np.diff(failing, prepend=False)].tolist()]
    values, lives = values_of(stream, rows, features), []
    for index in range(0, len(turns), 2):
        failed = index + 1 < len(turns)
        life = values[turns[index] : turns[index + 1] + 1 if failed else None]
        if len(life):
            lives.append(Unit(np.arange(1.0, len(life) + 1), life, failed))
    return lives


def present(stream: Stream) -> Life | None:
    """The life under way, with its records in order of time. None between a failure and its repair."""
    failure = _last_failure(stream)
    if failure is None:
        return Life(records.of(stream).order_by("time", "pk"), stream.record_count, False)
    repair = records.following(_labeled(stream).filter(label__gt=0), *failure).values_list("time", "pk").first()
    if repair is None:
        return None
    since = records.following(records.of(stream), repair[0], repair[1] - 1)
    return Life(since, since.count(), True)


def lacking(stream: Stream, features: Sequence[str]) -> list[str]:
    names = Names([name for name in stream.features if name not in stream.retired])
    return [name for name in features if names.find(name) is None]


def values_of(stream: Stream, rows: Rows, features: Sequence[str]) -> Floats:
    names = Names(stream.features)
    columns = np.array([names.find(name) for name in features])
    return np.where((rows.labels == BAD_DATA)[:, None], np.nan, rows.values[:, columns])


def _failure_states(stream: Stream) -> list[int]:
    return list(stream.states.filter(severity=State.Severity.FAILURE).values_list("pk", flat=True))


def _labeled(stream: Stream) -> QuerySet[Record]:
    return records.of(stream).exclude(label=NO_LABEL)


def _last_failure(stream: Stream) -> tuple[int, int] | None:
    failures = _labeled(stream).filter(label__in=_failure_states(stream))
    return failures.order_by("-time", "-pk").values_list("time", "pk").first()
