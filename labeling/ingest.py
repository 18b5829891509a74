"""Storing records: one insert and one commit. Scoring follows in the background."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from django.db import DatabaseError, connection
from django.db.models import Max
from django.utils import timezone

from labeling import background, labels, learners, records, states, summaries
from labeling.locks import hold, sqlite_writer, writing
from labeling.models import Query, Stream, User
from labeling.reading.batch import Batch

SMALL = 100
"""Unlabeled batches of up to so many records share a commit with those that arrive at the same time."""


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    ids: range
    """Holds the ids of the accepted records, and of no others."""


@dataclass(eq=False)
class Delivery:
    stream_id: int
    batch: Batch
    user: User | None
    receipt: Receipt | None = None
    """Set once its records are committed."""


_waiting: deque[Delivery] = deque()


def store(stream: Stream, batch: Batch, user: User | None = None) -> Receipt:
    """Store the batch's new records, and its labels in the user's name. When this returns, they are on disk."""
    if not len(batch):
        return Receipt(0, 0, range(0))
    own = Delivery(stream.pk, batch, user)
    if connection.vendor == "sqlite" and not connection.in_atomic_block and len(batch) <= SMALL and not batch.labels:
        # SQLite's one writer waits for the disk at every commit, so whoever's turn it is takes along all who wait.
        _waiting.append(own)
        # If that fails, each tries alone below, and so meets only an error of its own.
        with sqlite_writer, suppress(Stream.DoesNotExist, DatabaseError):
            if own.receipt is None and _waiting:
                _commit([_waiting.popleft() for _ in range(len(_waiting))])
    return own.receipt or _commit([own])[0]


def _commit(deliveries: list[Delivery]) -> list[Receipt]:
    receipts: dict[Delivery, Receipt] = {}
    with writing():
        for stream_id in {delivery.stream_id for delivery in deliveries}:
            stream = hold(stream_id)
            receipts |= {
                each: _insert(stream, each.batch, each.user) for each in deliveries if each.stream_id == stream_id
            }
            stream.heard_at = timezone.now()
            background.changed(stream, "stored", "record_count", "label_count", "heard_at")
    for delivery, receipt in receipts.items():
        delivery.receipt = receipt
    return list(receipts.values())


def _insert(stream: Stream, batch: Batch, user: User | None) -> Receipt:
    order = np.argsort(batch.times, kind="stable")
    times, values = batch.times[order], batch.values[order]
    # Ids are handed out under the lock, so they commit in order and the scoring cursor cannot pass one by.
    before = stream.stored
    ids = np.arange(len(times)) + (stream.first_id + before + 1)
    accepted = records.insert(stream, ids, times, values)
    if accepted == len(ids):
        stream.stored += accepted
    elif accepted:
        stream.stored = records.between(stream, before).aggregate(last=Max("pk"))["last"] - stream.first_id
    stream.record_count += accepted
    if batch.labels is not None and any(batch.labels):
        codes = states.codes(stream, filter(None, batch.labels))
        given = np.array([codes.get(name, 0) for name in batch.labels])[order]
        labeled = given != 0
        if accepted < len(ids):
            # A resent file neither overrides a label nor brings back one that was removed.
            ids[labeled] = records.find(stream, times[labeled], values[labeled], label_event=0)
        labels.bring(stream, ids[labeled & (ids != 0)], given[labeled & (ids != 0)], user)
    stored = range(stream.first_id + before + 1, stream.first_id + stream.stored + 1)
    return Receipt(accepted, len(ids) - accepted, stored)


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
