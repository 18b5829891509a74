"""Storing a file's records, a batch at a time. A job that was interrupted goes on where it stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django.db import InterfaceError, OperationalError
from django.db.models import Max

from labeling import audit, jobs, streams
from labeling.errors import ConflictError
from labeling.imports import claims, undated, uploads
from labeling.locks import locked, writing
from labeling.models import Event, Job, Stream, User
from labeling.models.imports import Import, Upload
from labeling.reading import Options, read_records
from labeling.reading.batch import Batch
from models_engine.errors import InputError

if TYPE_CHECKING:
    from labeling.reading import Records

LISTED_REJECTIONS = 1000


def check(file: "Records") -> None:
    """Refuse a file that would store nothing, before a stream or an import is created for it."""
    first = None
    for batch in file.batches():
        if len(batch):
            return
        first = first or next(iter(batch.rejected), None)
    raise InputError(f"No row can be used. Row {first.row}: {first.error}" if first else "The file has no rows.")


def units_of(file: "Records") -> dict[str, str]:
    measured = (column for column in file.columns if column.feature and column.unit)
    return {column.feature: column.unit[:40] for column in measured if column.unit.isprintable()}


def begin(stream: Stream, file: "Records", name: str, user: User | None, upload: Upload | None = None) -> Import:
    """The stream gains any features that the file was read with beyond its own."""
    with locked(stream.pk) as stream:
        if added := [feature for feature in file.features if feature not in stream.features]:
            units = {feature: unit for feature, unit in units_of(file).items() if feature in added}
            stream = streams.change(stream, user, features=file.features, units=stream.units | units)
        name = "".join(filter(str.isprintable, name))[:200]
        return Import.objects.create(stream=stream, user=user, name=name, upload=upload)


def start(stream: Stream, upload: Upload, features: list[str], zone: ZoneInfo, options: Options) -> Import:
    """Have an upload imported in the background."""
    with uploads.as_file(upload) as path:
        check(file := read_records(path, features, zone, options))
    with locked(stream.pk):
        if Upload.objects.select_for_update().get(pk=upload.pk).imports.exists():
            raise ConflictError("This upload is being imported already.")
        entry = begin(stream, file, upload.name, upload.user, upload)
        arguments = {"entry_id": entry.pk, "width": len(features), "zone": zone.key, "options": asdict(options)}
        entry.job = jobs.start(run, stream.structure_id, upload.user, **arguments)
        entry.save(update_fields=["job"])
    return entry


def run(progress: jobs.Progress, entry_id: int, width: int, zone: str, options: dict[str, Any]) -> None:
    """`width` keeps the reading the same on a second attempt, even if the stream has gained features since."""
    entry = Import.objects.filter(pk=entry_id, status=Import.Status.IMPORTING).first()
    if entry and entry.upload:
        with _noting_failure(entry), uploads.as_file(entry.upload) as path:
            file = read_records(path, entry.stream.features[:width], ZoneInfo(zone), Options(**options))
            load(entry, file, progress)


def load(entry: Import, file: "Records", progress: jobs.Progress) -> None:
    with _noting_failure(entry):
        shift = 0 if file.timing.dated else undated.shift_for(entry, file)
        for number, batch in enumerate(file.batches()):
            _store(entry, number, replace(batch, times=batch.times + shift))
            progress(file.progress)
        with locked(entry.stream_id) as stream:
            if _end(entry, status=Import.Status.IMPORTED, notes=file.notes):
                audit.log(entry.user, "imported file", stream, file=entry.name, records=entry.accepted)


def _store(entry: Import, number: int, batch: Batch) -> None:
    with locked(entry.stream_id) as stream:
        entry.refresh_from_db()
        if entry.status != Import.Status.IMPORTING:
            raise InputError("The import was undone before it had finished.")
        if number < entry.batches:
            return
        events = Event.objects.filter(stream=stream)
        latest = events.aggregate(latest=Max("pk"))["latest"] or 0
        receipt = claims.store_imported(entry, stream, batch)
        entry.label_events += events.filter(pk__gt=latest).values_list("pk", flat=True)
        entry.batches += 1
        entry.accepted += receipt.accepted
        entry.duplicates += receipt.duplicates
        entry.rejected += len(batch.rejected)
        room = LISTED_REJECTIONS - len(entry.rejections)
        entry.rejections += [[rejection.row, rejection.error] for rejection in batch.rejected[:room]]
        entry.save()


def _end(entry: Import, **outcome: Any) -> bool:
    with writing():
        uploads.discard(Upload.objects.filter(imports=entry))
        ended = Import.objects.filter(pk=entry.pk, status=Import.Status.IMPORTING).update(**outcome)
    if ended:
        entry.refresh_from_db()
    return bool(ended)


@contextmanager
def _noting_failure(entry: Import) -> Iterator[None]:
    try:
        yield
    except (InterfaceError, OperationalError):
        raise  # The database is away; the job will run again.
    except (Exception, KeyboardInterrupt) as error:
        cause = str(error) if isinstance(error, InputError) else f"It was stopped by {type(error).__name__}."
        _end(entry, status=Import.Status.FAILED, error=cause)
        raise


def outcome(entry: Import) -> tuple[str, str]:
    """The status and the error, also where the job was given up without a chance to say so."""
    working = entry.status in (Import.Status.IMPORTING, Import.Status.UNDOING)
    if working and entry.job and entry.job.status == Job.Status.FAILED:
        return Import.Status.FAILED, entry.job.error
    return entry.status, entry.error
