"""Undoing an import. Records that someone else also sent, or that someone has labeled since, stay."""

from collections import Counter

import numpy as np
from django.db.models import F, Max, Min, Q

from labeling import access, audit, background, ingest, jobs, labels, records
from labeling.errors import ConflictError
from labeling.imports import uploads
from labeling.imports.claims import covered
from labeling.imports.loading import outcome
from labeling.locks import locked
from labeling.models import Event, Label, Record, Role, Stream, User
from labeling.models.imports import Claim, Import, Upload

GONE = (Import.Status.UNDOING, Import.Status.UNDONE)


def start(entry: Import, user: User) -> Import:
    """An import that is still running stops at its next batch."""
    if entry.user_id != user.pk and access.role_on(user, entry.stream.structure_id) < Role.ADMIN:
        raise ConflictError("Only its author or an admin can undo an import.")
    with locked(entry.stream_id) as stream:
        entry.refresh_from_db()
        if outcome(entry)[0] in GONE:
            raise ConflictError("This import was undone already.")
        event = audit.log(user, "undid import", stream, file=entry.name)
        entry.status, entry.error = Import.Status.UNDOING, ""
        entry.job = jobs.start(run, stream.structure_id, user, entry_id=entry.pk, event_id=event.pk)
        entry.save()
        uploads.discard(Upload.objects.filter(imports=entry))
    return entry


def run(progress: jobs.Progress, entry_id: int, event_id: int) -> None:
    entry = Import.objects.filter(pk=entry_id, status=Import.Status.UNDOING).first()
    if entry is None:
        return
    event = Event.objects.get(pk=event_id)
    span = entry.claims.aggregate(first=Min("first", default=0), last=Max("last", default=-1))
    starts = range(span["first"], span["last"] + 1, records.MAX_PARAMETERS)
    kept: Counter[str] = Counter()
    for done, first in enumerate(starts, 1):
        # A stretch at a time, so that sensors are not held up.
        with locked(entry.stream_id) as stream:
            kept.update(_undo_stretch(entry, stream, first, first + records.MAX_PARAMETERS - 1, event))
        progress(done / len(starts))
    with locked(entry.stream_id):
        Import.objects.filter(pk=entry.pk).update(status=Import.Status.UNDONE, **kept)


def _undo_stretch(entry: Import, stream: Stream, first: int, last: int, event: Event) -> dict[str, int]:
    ids = np.array(Record.objects.filter(pk__range=(first, last)).order_by("pk").values_list("pk", flat=True), np.int64)
    ids = ids[covered(ids, entry.claims.all())]
    claims = Claim.objects.filter(stream=stream)
    standing = claims.filter(Q(by=None) | ~Q(by__status__in=GONE))
    withdrawn = [
        pk for pks in stream.imports.filter(status__in=GONE).values_list("label_events", flat=True) for pk in pks
    ]
    by_people = Label.objects.filter(record_id__range=(first, last)).exclude(event__in=withdrawn)
    labeled = np.isin(ids, list(by_people.exclude(event__action=event.action).values_list("record_id", flat=True)))
    shared = covered(ids, standing) | ~covered(ids, claims.filter(created=True))
    doomed = ~labeled & ~shared

    unlabel = ids[~doomed & ~covered(ids, standing.filter(labeled=True))].tolist()
    brought = Record.objects.filter(pk__in=unlabel, label_event__in=withdrawn)
    if brought.exists():
        labels.clear(stream, brought, event)
        background.changed(stream, "label_count")
    if doomed.any():
        removed = ingest.remove(stream, ids[doomed].tolist())
        Import.objects.filter(pk=entry.pk).update(removed=F("removed") + removed)
    return {"kept_labeled": int((labeled & ~shared).sum()), "kept_shared": int(shared.sum())}
