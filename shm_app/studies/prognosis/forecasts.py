"""Keeping each stream's probability of failure current, and alerting on it."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db.models import F, QuerySet
from django.utils import timezone

from labeling import alerts, audit, records
from labeling.locks import locked
from labeling.models import Stream, User
from labeling.records import Rows
from labeling.sweep import report
from models_engine import storage
from models_engine.arrays import Floats
from models_engine.prognosis.model import FailureModel
from models_engine.prognosis.units import Unit
from shm_app.studies.prognosis import lives
from shm_app.studies.prognosis.models import Forecast, Prognosis

STREAMS_PER_SWEEP = 200


@dataclass(frozen=True)
class Trend:
    """The latest records of a stream's present life, and the probability at each."""

    rows: Rows
    probabilities: Floats
    failed: bool = False


def prognoses(structure_id: int) -> QuerySet[Prognosis]:
    """Newest first."""
    return Prognosis.objects.filter(structure=structure_id).defer("history", "data")


def serving(stream: Stream) -> Prognosis | None:
    fitted = prognoses(stream.structure_id).filter(fitted=True)
    return next((prognosis for prognosis in fitted if not lives.lacking(stream, prognosis.features)), None)


@lru_cache(maxsize=32)
def model_of(tag: UUID) -> FailureModel:
    return storage.load(FailureModel, bytes(Prognosis.objects.values_list("data", flat=True).get(tag=tag)))


def since_new(stream: Stream) -> bool:
    return not Forecast.objects.filter(stream=stream, since_new=False).exists()


def trend(stream: Stream, prognosis: Prognosis, points: int) -> Trend:
    """It reads only the life's first records and a window of its latest, however long it is."""
    model, life = model_of(prognosis.tag), lives.present(stream)
    if life is None or not life.length:
        return Trend(records.read(stream, records.of(stream).none()), np.empty(0), failed=life is None)
    latest = records.read(stream, life.records.reverse()[: points + model.window])[::-1]
    older = max(life.length - len(latest), 0)
    early = records.read(stream, life.records[: min(model.early_rows, older)])
    rows, places = records.join([early, latest]), np.r_[np.arange(len(early)), older + np.arange(len(latest))]
    values = lives.values_of(stream, rows, model.features)
    unit = Unit(model.first_cycle + model.step * places, values, False, life.repaired or since_new(stream))
    return Trend(rows[-points:], model.probability(unit)[-points:])


def set_since_new(stream: Stream, user: User, new: bool) -> None:
    with locked(stream.pk) as stream:
        Forecast.objects.update_or_create(stream=stream, defaults={"since_new": new, "seen": -1})
        audit.log(user, "changed prognosis", stream, since_new=new)


def outdate(structure_id: int) -> None:
    Forecast.objects.filter(stream__structure=structure_id).update(seen=-1)


def sweep() -> None:
    """Refresh the streams that changed, those that have waited longest first."""
    served = Stream.objects.filter(structure__in=Prognosis.objects.filter(fitted=True).values("structure"))
    stale = served.exclude(pk__in=Forecast.objects.filter(seen=F("stream__changes")).values("pk"))
    for stream in stale.order_by(F("forecast__updated_at").asc(nulls_first=True))[:STREAMS_PER_SWEEP]:
        try:
            _refresh(stream)
        except Exception as error:  # One stream's trouble must not silence the others' alerts.
            report(error, f"The prognosis of stream {stream.pk}")


def _refresh(stream: Stream) -> None:
    prognosis, new = serving(stream), since_new(stream)
    latest = trend(stream, prognosis, 1) if prognosis else None
    probability = float(latest.probabilities[0]) if latest and len(latest.rows) else None
    with locked(stream.pk):
        # A change made meanwhile would otherwise pass for seen.
        now = serving(stream)
        if now != prognosis or new != since_new(stream):
            return
        found = {"prognosis": now, "probability": probability, "failed": bool(latest and latest.failed)}
        Forecast.objects.update_or_create(
            stream=stream, defaults=found | {"seen": stream.changes, "updated_at": timezone.now()}
        )
        # The episode ends only well below the threshold, so a probability that hovers there alerts once.
        if not (now and latest and probability) or probability < now.threshold / 2:
            alerts.end(stream, "prognosis")
        elif probability >= now.threshold and alerts.is_current(int(latest.rows.times[0])):
            message = (
                f"The probability of failure within {model_of(now.tag).early_rows} records is {percent(probability)}. "
                f"The alert threshold is {percent(now.threshold)}."
            )
            alerts.begin(stream, "prognosis", message, record_id=int(latest.rows.ids[0]))


def percent(probability: float) -> str:
    """Never “0%” or “100%”: nothing here is certain."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"
