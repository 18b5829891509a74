"""Applying a stream's baseline to its records.

A record's recent past is the records that arrived before it. Late arrivals cannot change that, so the learner can
always unlearn exactly the residual that it learned.
"""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np

from labeling import records
from labeling.models import Stream
from labeling.models.baselines import Baseline
from labeling.records import Rows
from labeling.times import Period
from models_engine import storage
from models_engine.arrays import Bools, Floats, Ints
from models_engine.errors import InputError
from models_engine.learning import Records
from models_engine.regression.compensation import Compensation

PLOT_POINTS = 2000
READ_IN_FULL = 20_000
PROBES = 100


@dataclass(frozen=True)
class Series:
    """One feature's records in order of time. `thinned` says that some were left out."""

    times: Ints
    measured: Floats
    expected: Floats
    outside: Bools
    thinned: bool


def compensation_of(stream: Stream) -> Compensation | None:
    baseline_id = Baseline.objects.filter(stream=stream.pk, fitted=True).values_list("pk", flat=True).first()
    try:
        return _load(baseline_id) if baseline_id else None
    except Baseline.DoesNotExist:  # It was replaced a moment ago.
        return compensation_of(stream)


@lru_cache(maxsize=256)
def _load(baseline_id: UUID) -> Compensation:
    return storage.load(Compensation, bytes(Baseline.objects.values_list("data", flat=True).get(pk=baseline_id)))


def compensate(stream: Stream, given: Records) -> Records:
    """The records with each feature replaced by what the stream's baseline leaves unexplained."""
    compensation = compensation_of(stream)
    if compensation is None:  # It was deleted a moment ago, and the step that asks will not commit.
        return given
    return Records(given.ids, given.times, compensation.residuals(given.values, expected(stream, compensation, given)))


def expected(stream: Stream, compensation: Compensation, given: Records | Rows) -> Floats:
    """The expected values of any of the stream's records, a column per feature of the baseline."""
    parts, ids = [given], np.unique(given.ids)
    for run in np.split(ids, np.flatnonzero(np.diff(ids) > compensation.memory) + 1) if len(ids) else []:
        first, last = int(run[0]) - stream.first_id, int(run[-1]) - stream.first_id
        parts.append(records.read(stream, records.between(stream, 0, first - 1).reverse()[: compensation.memory]))
        if len(run) <= last - first:
            parts.append(records.read(stream, records.between(stream, first, last - 1)))
    ids, order = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)
    times, values = np.concatenate([part.times for part in parts]), np.vstack([part.values for part in parts])
    return compensation.expected(times[order], values[order], np.searchsorted(ids, given.ids))


def series(stream: Stream, feature: str, period: Period) -> Series:
    """Measured against expected, for a plot. However long the period, the work is bounded."""
    compensation = compensation_of(stream)
    if compensation is None:
        raise Baseline.DoesNotExist
    model = next((model for model in compensation.features if stream.features[model.column] == feature), None)
    if model is None:
        raise InputError(f"The baseline does not explain a feature “{feature}”.")
    rows = records.select(stream, *records.next_in_time(stream, period, 0, READ_IN_FULL + 1))
    if sampled := len(rows) > READ_IN_FULL:
        rows = _probe(stream, (int(rows.times[0]), period[1]))
    measured = rows.values[:, model.column]
    values = expected(stream, Compensation(compensation.conditions, [model]), rows)[:, 0]
    kept = _extremes(measured - values)
    outside = compensation.conditions.outside(rows.values[kept]).any(axis=1)
    return Series(rows.times[kept], measured[kept], values[kept], np.asarray(outside), sampled or len(kept) < len(rows))


def _probe(stream: Stream, period: Period) -> Rows:
    """Short runs of records at evenly spaced times, and the newest."""
    length = PLOT_POINTS // (PROBES + 1)
    newest = records.read(stream, records.of(stream).filter(time__range=period).order_by("-time", "-pk")[:length])
    starts = np.linspace(period[0], newest.times[0], PROBES, endpoint=False).astype(np.int64).tolist()
    runs = [records.select(stream, *records.next_in_time(stream, (start, period[1]), 0, length)) for start in starts]
    rows = records.join([*runs, newest])
    rows = rows[np.unique(rows.ids, return_index=True)[1]]
    return rows[np.argsort(rows.times, kind="stable")]


def _extremes(residuals: Floats) -> Ints:
    if len(residuals) <= PLOT_POINTS:
        return np.arange(len(residuals))
    residuals = np.nan_to_num(residuals)
    buckets = np.array_split(np.arange(len(residuals)), PLOT_POINTS // 2)
    return np.unique([bucket[[residuals[bucket].argmin(), residuals[bucket].argmax()]] for bucket in buckets])
