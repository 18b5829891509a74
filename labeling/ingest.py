"""Storing records: one insert and one commit. Scoring follows in the background."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Max
from django.utils import timezone

from labeling import background, labels, learners, records, states, summaries
from labeling.locks import locked
from labeling.models import Query, Stream, User
from labeling.reading.batch import Batch, Rejection


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    rejected: list[Rejection]
    ids: range
    """Holds the ids of the accepted records, and of no others."""


def store(stream: Stream, batch: Batch, user: User | None = None) -> Receipt:
    """Store the batch's new records, and its labels in the user's name. When this returns, they are on disk."""
    if not len(batch.times):
        return Receipt(0, 0, batch.rejected, range(0))
    order = np.argsort(batch.times, kind="stable")
    times, values = batch.times[order], batch.values[order]
    with locked(stream.pk) as stream:
        # Ids are handed out under the lock, so they commit in order and the scoring cursor cannot pass one by.
        before = stream.stored
        ids = np.arange(len(times)) + stream.first_id + before + 1
        accepted = records.insert(stream, ids, times, values)
        if accepted == len(ids):
            stream.stored += accepted
        elif accepted:
            stream.stored = records.between(stream, before).aggregate(last=Max("pk"))["last"] - stream.first_id
        stream.record_count += accepted
        stream.heard_at = timezone.now()
        if batch.labels is not None and any(batch.labels):
            codes = states.codes(stream, filter(None, batch.labels))
            given = np.array([codes.get(name, 0) for name in batch.labels])[order]
            labeled = given != 0
            if accepted < len(ids):
                # A resent file neither overrides a label nor brings back one that was removed.
                ids[labeled] = records.find(stream, times[labeled], values[labeled], label_event=0)
            labels.bring(stream, ids[labeled & (ids != 0)], given[labeled & (ids != 0)], user)
        background.changed(stream, "stored", "record_count", "label_count", "heard_at")
    stored = range(stream.first_id + before + 1, stream.first_id + stream.stored + 1)
    return Receipt(accepted, len(ids) - accepted, batch.rejected, stored)


def remove(stream: Stream, ids: list[int]) -> int:
    """Delete records with their open queries, and learn the stream afresh. It must be locked."""
    removed = 0
    for start in range(0, len(ids), records.MAX_PARAMETERS):
        chunk = ids[start : start + records.MAX_PARAMETERS]
        doomed = records.between(stream).filter(pk__in=chunk)
        stream.label_count -= doomed.exclude(label=0).count()
        removed += doomed.delete()[0]
        stream.queries.filter(record_id__in=chunk).exclude(status=Query.Status.ANSWERED).delete()
    summaries.refresh(stream, np.array(ids, np.int64))
    stream.record_count -= removed
    stream.save(update_fields=["record_count", "label_count"])
    learners.start_over(stream)
    return removed
