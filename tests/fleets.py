"""Simulated units that wear out."""

from datetime import UTC, datetime, timedelta

import numpy as np

from models_engine.prognosis.units import Unit

FEATURES = ["vibration", "heat"]


def fleet(count, seed=0):
    """Each lives 50 to 90 cycles. Wear raises both features, and a changing load moves them far more."""
    rng, units = np.random.default_rng(seed), []
    for life in rng.integers(50, 90, count):
        cycles = np.arange(1.0, life + 1)
        wear, load = np.exp((cycles - life) / 15), rng.normal(0, 3, life)
        units.append(Unit(cycles, np.outer(wear, [3, 1]) + np.outer(load, [1, -1]) + rng.normal(0, 0.1, (life, 2))))
    return units


def history_csv(units):
    rows = [
        f"pump {number},{cycle:g},{values[0]},{values[1]}"
        for number, unit in enumerate(units, 1)
        for cycle, values in zip(unit.cycles, unit.values, strict=True)
    ]
    return "\n".join(["unit,cycle,vibration,heat", *rows, ""]).encode()


def as_records(values, hours_ago=3):
    """Records a minute apart."""
    start = datetime.now(UTC) - timedelta(hours=hours_ago)
    return [
        {"time": (start + timedelta(minutes=row)).isoformat(), "values": dict(zip(FEATURES, numbers, strict=True))}
        for row, numbers in enumerate(values.tolist())
    ]
