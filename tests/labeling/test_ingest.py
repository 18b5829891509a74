"""Pushes that share a commit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import connection

from labeling import ingest, records
from labeling.locks import sqlite_writer
from labeling.models import Stream
from labeling.reading.batch import Batch
from tests.processes import wait_until


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("with_deleted_stream", [False, True])
def test_each_push_gets_its_own_receipt_and_only_its_own_error(admin, stream, with_deleted_stream):
    other, gone = admin.add_stream("pier"), admin.add_stream("gone")
    admin.delete("streams/gone/?confirm=gone")
    pushes = [(stream, 1), (other, 1), (stream, 2), (stream, 1), *[(gone, 1)] * with_deleted_stream]

    def push(target, time):
        try:
            return ingest.store(target, Batch(np.array([1]), np.array([time]), np.ones((1, 2)), None, [])).accepted
        except Stream.DoesNotExist:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(pushes)) as pool, sqlite_writer:
        futures = [pool.submit(push, *each) for each in pushes]
        wait_until(lambda: connection.vendor != "sqlite" or len(ingest._waiting) == len(pushes), "all to queue up")
    accepted = [future.result() for future in futures]

    assert accepted[1:3] == [1, 1]
    assert sorted([accepted[0], accepted[3]]) == [0, 1]
    assert accepted[4:] == [None] * with_deleted_stream
    assert [records.of(each).count() for each in (stream, other)] == [2, 1]
    assert [described["records"] for described in admin.get("streams/")] == [2, 1]
