from datetime import timedelta

import pytest
from django.utils import timezone

from labeling import alerts
from labeling.locks import locked
from tests.client import readings


class Clock:
    def __init__(self):
        self.now = timezone.now() + timedelta(minutes=1)

    def wait(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


@pytest.fixture
def live(admin, stream, clock):
    """`live(count, mean)` lets so many minutes pass, then pushes a record for each of them."""

    def push(count, mean=0.0, label=None):
        batch = readings(count, mean, start=1, label=label, origin=clock.now)
        clock.wait(minutes=count)
        admin.push(stream, batch)

    return push


@pytest.fixture
def raise_alert(stream):
    def begin(message="The bearing has cracked.", about=0):
        with locked(stream.pk) as fresh:
            alerts.begin(fresh, "severe", message, about=about)

    return begin
