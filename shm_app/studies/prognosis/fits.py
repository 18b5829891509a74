"""Fitting, changing and deleting a structure's prognosis models."""

from collections.abc import Sequence

from labeling import alerts, audit, jobs
from labeling.locks import locked, writing
from labeling.models import Job, Stream, Structure, User
from models_engine import storage
from models_engine.errors import InputError
from models_engine.prognosis.fitting import fit_failure_model
from models_engine.prognosis.lstm import require_torch
from models_engine.prognosis.units import Unit
from shm_app.studies.prognosis import forecasts, lives
from shm_app.studies.prognosis.histories import read_history
from shm_app.studies.prognosis.models import Prognosis

MOST_VALUES = 20_000_000


def request_fit(prognosis: Prognosis, user: User, slugs: Sequence[str]) -> None:
    """Save a new prognosis, and fit it in the background: to its history or, without one, to streams.

    Without `slugs`, those are all the structure's streams.
    """
    structure = prognosis.structure
    if prognosis.kind == "lstm":
        require_torch()
    if not prognosis.history:
        _fleet(structure, slugs)
    with writing():
        structure.prognoses.filter(job__status=Job.Status.FAILED, fitted=False).delete()
        prognosis.job = jobs.start(fit, structure.pk, user, tag=str(prognosis.tag), slugs=list(slugs))
        prognosis.save()
        audit.log(user, "fitted prognosis", structure, horizon=prognosis.horizon, history=prognosis.origin)


def fit(progress: jobs.Progress, tag: str, slugs: list[str]) -> None:
    waiting = Prognosis.objects.filter(tag=tag, fitted=False)
    prognosis = waiting.first()
    if prognosis is None:
        return
    units: list[Unit]
    if prognosis.history:
        history = read_history(bytes(prognosis.history), prognosis.origin)
        features, units = history.features, history.units
    else:
        features, streams = _fleet(prognosis.structure, slugs)
        units = [unit for stream in streams for unit in lives.past(stream, features)]
    model = fit_failure_model(units, features, prognosis.horizon, prognosis.kind, progress)
    counts = {"units": len(units), "failures": sum(unit.failed for unit in units)}
    with writing():
        waiting.update(fitted=True, history=b"", features=model.features, data=storage.dump(model), **counts)
        forecasts.outdate(prognosis.structure_id)


def set_threshold(prognosis: Prognosis, user: User, threshold: float) -> None:
    with writing():
        prognosis.threshold = threshold
        prognosis.save(update_fields=["threshold"])
        forecasts.outdate(prognosis.structure_id)
        audit.log(user, "changed prognosis", prognosis.structure, threshold=threshold)


def delete(prognosis: Prognosis, user: User) -> None:
    with writing():
        for stream_id in prognosis.forecasts.order_by("pk").values_list("pk", flat=True):
            with locked(stream_id) as stream:
                alerts.end(stream, "prognosis")
        forecasts.outdate(prognosis.structure_id)
        audit.log(user, "deleted prognosis", prognosis.structure, horizon=prognosis.horizon, history=prognosis.origin)
        prognosis.delete()


def _fleet(structure: Structure, slugs: Sequence[str]) -> tuple[list[str], list[Stream]]:
    """The features that all the failed streams share, and the streams that have them."""
    streams = [stream for stream in structure.streams.all() if not slugs or stream.slug in slugs]
    if unknown := sorted(set(slugs) - {stream.slug for stream in streams}):
        raise InputError(f"The structure has no stream “{unknown[0]}”.")
    failed = [stream for stream in streams if lives.has_failed(stream)]
    if not failed:
        raise InputError(
            "No stream has reached a failure. Give a state the severity “failure” and label the record at which "
            "each unit failed, or upload a history."
        )
    features = [name for name in failed[0].features if not any(lives.lacking(stream, [name]) for stream in failed)]
    if not features:
        raise InputError("The failed streams have no feature in common. Choose streams of one kind of unit.")
    streams = [stream for stream in streams if not lives.lacking(stream, features)]
    if sum(stream.record_count * len(stream.features) for stream in streams) > MOST_VALUES:
        raise InputError(f"These streams hold more than {MOST_VALUES:,} values. Choose fewer of them.")
    return features, streams
