"""Simulated records for the runs against a live server. A record's number fixes its time, values and true state."""

import random
from datetime import UTC, datetime, timedelta

FEATURES = ("f1", "f2", "f3", "f4")
STATES = {"normal": 0.0, "cold": 4.0, "cracked": -4.0}
STRETCH = 70
"""Records before the state changes."""
ORIGIN = datetime(2024, 1, 1, tzinfo=UTC)


def state(number):
    return list(STATES)[number // STRETCH % len(STATES)]


def record(number):
    noise = random.Random(number)
    values = {feature: noise.gauss(STATES[state(number)], 1) for feature in FEATURES}
    return {"time": (ORIGIN + timedelta(minutes=number)).isoformat(), "values": values}


def records(start, count):
    return [record(number) for number in range(start, start + count)]


def number_of(stored):
    """From a record as the API gives it."""
    return (datetime.fromisoformat(stored["time"]) - ORIGIN) // timedelta(minutes=1)
