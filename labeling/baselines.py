"""Fitting a stream's baseline, and switching it on and off."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from labeling import audit, jobs, learners, records
from labeling.errors import ConflictError
from labeling.locks import locked
from labeling.models import Stream, User
from labeling.models.baselines import Baseline
from labeling.times import to_microseconds
from models_engine import storage
from models_engine.errors import InputError
from models_engine.learning import BAD_DATA
from models_engine.regression.compensation import FEWEST_ROWS, fit_compensation

MOST_CONDITIONS = 12
MOST_RECORDS = 500_000
MOST_VALUES = 20_000_000


def request_fit(stream: Stream, user: User, conditions: Sequence[str], start: datetime, end: datetime) -> None:
    """Fit in the background. The present baseline, if there is one, serves until the new one is ready."""
    conditions = list(dict.fromkeys(conditions))
    if unknown := [name for name in conditions if name not in stream.features]:
        raise InputError(f"The stream has no feature “{unknown[0]}”.")
    if not 1 <= len(conditions) <= MOST_CONDITIONS:
        raise InputError(f"Choose from 1 to {MOST_CONDITIONS} features as conditions.")
    if not set(stream.features) - {*conditions, *stream.retired}:
        raise InputError("Leave at least one feature that is not a condition, for the baseline to explain.")
    if start > end:
        raise InputError("The healthy period ends before it begins.")
    baseline = Baseline(stream=stream, conditions=conditions, start=to_microseconds(start), end=to_microseconds(end))
    most = min(MOST_RECORDS, MOST_VALUES // len(stream.features))
    count = records.of(stream).filter(time__range=(baseline.start, baseline.end))[: most + 1].count()
    if count < FEWEST_ROWS:
        raise InputError(f"A baseline needs at least {FEWEST_ROWS} records, and the period has {count}.")
    if count > most:
        raise InputError(f"The period has more than {most:,} records. Choose a shorter one.")
    with locked(stream.pk) as stream:
        stream.baselines.filter(fitted=False).delete()
        baseline.job = jobs.start(fit, stream.structure_id, user, baseline_id=str(baseline.pk))
        baseline.save()
        audit.log(user, "fitted baseline", stream, conditions=conditions, start=start.isoformat(), end=end.isoformat())


def fit(progress: jobs.Progress, baseline_id: str) -> None:
    waiting = Baseline.objects.filter(pk=baseline_id, fitted=False)
    baseline = waiting.select_related("stream").first()
    if baseline is None:
        return
    stream = baseline.stream
    rows = records.during(stream, (baseline.start, baseline.end))
    # In order of arrival, as `labeling.residuals` will see them.
    rows = rows[np.argsort(rows.ids)]
    rows.values[rows.labels == BAD_DATA] = np.nan
    compensation = fit_compensation(rows.times, rows.values, stream.features, baseline.conditions, progress)
    with locked(stream.pk) as stream:
        if waiting.exists():
            stream.baselines.filter(fitted=True).delete()
            waiting.update(fitted=True, records=len(rows), data=storage.dump(compensation))
            if stream.compensated:
                learners.start_over(stream)


def switch(stream: Stream, user: User, enabled: bool) -> Stream:
    """Show the learner the residuals, or the raw features again. Either way it relearns from the labels."""
    with locked(stream.pk) as stream:
        if enabled and not stream.baselines.filter(fitted=True).exists():
            raise ConflictError("The stream has no fitted baseline to switch on.")
        if enabled != stream.compensated:
            stream.compensated = enabled
            stream.save(update_fields=["compensated"])
            learners.start_over(stream)
            audit.log(user, f"switched baseline {'on' if enabled else 'off'}", stream)
    return stream


def delete(stream: Stream, user: User) -> None:
    with locked(stream.pk) as stream:
        switch(stream, user, False)
        if stream.baselines.all().delete()[0]:
            audit.log(user, "deleted baseline", stream)
