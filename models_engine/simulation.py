"""A simulated three-span concrete bridge, whose natural frequencies follow from a finite-element beam."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from models_engine.arrays import Floats

SPANS = (16, 30, 16)
"""In metres, each cut into elements of `ELEMENT` metres."""
ELEMENT = 2
BENDING_STIFFNESS = 3.6e10
"""EI in N·m², at 15 °C."""
MASS = 12_000
"""In kg per metre."""
SOFTENING = 0.002
"""The share of its stiffness that the deck loses per °C."""
FROZEN_SURFACING = 0.12
"""The share that it gains once the asphalt is frozen through."""
CRACKED = slice(13, 17)
"""The elements around the middle of the main span."""
NOISE = 0.002
"""The relative error of an identified frequency."""

FEATURES = ("f1", "f2", "f3", "f4", "temperature")
UNITS = ("Hz", "Hz", "Hz", "Hz", "°C")


@dataclass(frozen=True)
class Simulation:
    values: Floats
    """A row per hour, and a column for each of `FEATURES`."""
    states: NDArray[np.str_]
    """The truth: normal, frost, sensor fault or damage."""


@cache
def natural_frequencies(crack: float = 0.0, spans: tuple[int, ...] = SPANS) -> Floats:
    """The four lowest, in Hz at 15 °C, when the cracked elements have lost the given share of their stiffness."""
    h = ELEMENT
    # An Euler-Bernoulli element, with a deflection and a rotation at each end.
    lengths = np.outer([1, h, 1, h], [1, h, 1, h])
    bending = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) * lengths / h**3
    inertia = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) * lengths * h / 420
    rigidity = np.full(sum(spans) // h, BENDING_STIFFNESS)
    rigidity[CRACKED] *= 1 - crack
    stiffness, mass = np.zeros((2, 2 * len(rigidity) + 2, 2 * len(rigidity) + 2))
    for element, value in enumerate(rigidity):
        ends = slice(2 * element, 2 * element + 4)
        stiffness[ends, ends] += value * bending
        mass[ends, ends] += MASS * inertia
    free = np.delete(np.arange(len(mass)), 2 * np.cumsum([0, *spans]) // h)
    squared = linalg.eigvalsh(stiffness[np.ix_(free, free)], mass[np.ix_(free, free)])
    return np.asarray(np.sqrt(squared[:4]) / (2 * np.pi))


def measure(deck_temperature: Floats, crack: float, random: np.random.Generator) -> Floats:
    """The frequencies as a monitoring system would identify them, a row per temperature."""
    frozen = np.clip(-deck_temperature / 3, 0, 1)
    stiffness = 1 - SOFTENING * (deck_temperature - 15) + FROZEN_SURFACING * frozen
    exact = np.outer(np.sqrt(stiffness), natural_frequencies(crack))
    return exact * random.normal(1, NOISE, exact.shape)


def simulate_bridge(days: int = 120, *, crack: float = 0.3, seed: int = 0) -> Simulation:
    """Hourly records from early autumn on: a frost after half the days, then a sensor fault, and damage at the end."""
    random = np.random.default_rng(seed)
    hours = np.arange(24 * days)
    progress = hours / len(hours)
    season = 13 + 6 * np.cos(2 * np.pi * (hours / 24 + 50) / 365)
    weather = 1.2 * np.interp(hours / 72, np.arange(days), random.normal(size=days))
    cold_spell = np.interp(progress, [0.49, 0.5, 0.57, 0.58], [0, 1, 1, 0])
    air = (season + weather) * (1 - cold_spell) - 7 * cold_spell + 3 * np.sin(2 * np.pi * (hours - 9) / 24)
    # The concrete follows the air some hours late.
    memory = np.exp(-np.arange(24) / 3)
    deck = np.convolve(np.pad(air, (23, 0), "edge"), memory / memory.sum(), "valid")

    faulty, damaged = (progress >= 0.76) & (progress < 0.79), progress >= 0.94
    frequencies = np.where(damaged[:, None], measure(deck, crack, random), measure(deck, 0.0, random))
    # A loose accelerometer makes the third mode come out high and erratic.
    frequencies[faulty, 2] *= random.normal(1.05, 0.01, faulty.sum())
    states = np.select([damaged, faulty, deck < 0], ["damage", "sensor fault", "frost"], "normal")
    return Simulation(np.column_stack([frequencies, air + random.normal(0, 0.2, len(air))]), states)
