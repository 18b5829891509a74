"""Simulated records for the runs against a live server."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

FEATURES = ("f1", "f2", "f3", "f4")
STATES = {"normal": 0.0, "cold": 4.0, "cracked": -4.0}
STRETCH = 70
"""Records before the state changes."""
ORIGIN = datetime(2024, 1, 1, tzinfo=UTC)


def minute(number):
    """The time of the record with this number."""
    return (ORIGIN + timedelta(minutes=number)).isoformat()


def state(number):
    return list(STATES)[number // STRETCH % len(STATES)]


def record(number):
    """The number fixes its time, values and true state."""
    noise = random.Random(number)
    values = {feature: noise.gauss(STATES[state(number)], 1) for feature in FEATURES}
    return {"time": minute(number), "values": values}


def records(start, count):
    return [record(number) for number in range(start, start + count)]


def number_of(stored):
    """From a record as the API gives it."""
    return (datetime.fromisoformat(stored["time"]) - ORIGIN) // timedelta(minutes=1)


@dataclass(frozen=True)
class Size:
    records: int = 10_000
    features: int = 8
    states: int = 3
    labels: int = 100
    streams: int = 20


def simulate(size, more=0):
    """A table with `more` unlabeled records at its end, and the truth. States last 50 to 250 records."""
    generator, count = np.random.default_rng(2024), size.records + more
    truth = np.repeat(np.arange(count // 50 + 1) % size.states, generator.integers(50, 250, count // 50 + 1))[:count]
    values = generator.normal(generator.normal(0, 2, (size.states, size.features))[truth])
    names = np.char.add("state ", truth.astype(str))
    labeled = np.isin(np.arange(count), generator.choice(size.records, size.labels, replace=False))
    times = [minute(row) for row in range(count)]
    features = {f"f{number}": column.round(6) for number, column in enumerate(values.T)}
    return pl.DataFrame({"time": times, **features, "label": np.where(labeled, names, "")}), names
