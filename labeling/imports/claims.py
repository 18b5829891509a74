"""Who was told that which records are stored. A record that two senders share outlives either one's undo."""

import numpy as np
from django.db.models import QuerySet

from labeling import ingest, records
from labeling.locks import locked
from labeling.models import Stream, User
from labeling.models.imports import Claim, Import
from labeling.reading.batch import Batch
from models_engine.arrays import Bools, Ints


def store_imported(entry: Import, stream: Stream, batch: Batch) -> ingest.Receipt:
    """The stream must be locked."""
    receipt = ingest.store(stream, batch, entry.user)
    if receipt.accepted:
        run = {"first": receipt.ids[0], "last": receipt.ids[-1]}
        Claim.objects.create(stream=stream, by=entry, created=True, labeled=batch.labels is not None, **run)
    if receipt.duplicates:
        ids = np.unique(records.find(stream, batch.times, batch.values))
        _claim(stream, entry, ids[ids < receipt.ids.start], batch)
    return receipt


def store_pushed(stream: Stream, batch: Batch, user: User | None) -> ingest.Receipt:
    """Nearly every push is all new, and costs nothing more here."""
    receipt = ingest.store(stream, batch, user)
    if receipt.duplicates and (imported := Claim.objects.filter(stream=stream, created=True)).exists():
        with locked(stream.pk):
            ingest.store(stream, batch, user)  # An undo may have removed the duplicates since.
            ids = np.unique(records.find(stream, batch.times, batch.values))
            pushed = Claim.objects.filter(stream=stream, by=None, labeled__gte=batch.labels is not None)
            _claim(stream, None, ids[covered(ids, imported) & ~covered(ids, pushed)], batch)
    return receipt


def _claim(stream: Stream, entry: Import | None, ids: Ints, batch: Batch) -> None:
    runs = np.split(ids, np.flatnonzero(np.diff(ids) > 1) + 1) if len(ids) else []
    labeled = batch.labels is not None
    Claim.objects.bulk_create(
        Claim(stream=stream, by=entry, first=int(run[0]), last=int(run[-1]), created=False, labeled=labeled)
        for run in runs
    )


def covered(ids: Ints, claims: QuerySet[Claim]) -> Bools:
    """Which of the ascending ids lie within any of the claims."""
    inside = np.zeros(len(ids), bool)
    if len(ids):
        for first, last in claims.filter(last__gte=ids[0], first__lte=ids[-1]).values_list("first", "last"):
            inside[np.searchsorted(ids, first) : np.searchsorted(ids, last, "right")] = True
    return inside
