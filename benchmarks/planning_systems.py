"""Simulated systems for safe campaigns. Each maps a path of inputs to its noise-free output and safety value."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from models_engine.lags import lagged
from models_engine.planning.ramps import Log
from models_engine.planning.space import Factor


@dataclass(frozen=True)
class System:
    respond: Callable
    low: tuple
    high: tuple
    home: tuple
    """The middle of the small box, a tenth of each range wide, that is known to be safe."""
    output_noise: float
    safety_noise: float

    @property
    def inputs(self):
        return tuple(Factor(f"u{j + 1}", *bounds) for j, bounds in enumerate(zip(self.low, self.high, strict=True)))

    def measure(self, path, count, rng):
        """The log of the last `count` points of a path, and whether any of them was truly unsafe."""
        output, safety = (values[-count:] for values in self.respond(path))
        noise = rng.standard_normal((2, count))
        log = Log(path[-count:], output + self.output_noise * noise[0], safety + self.safety_noise * noise[1])
        return log, bool(safety.min() < 0)

    def start(self, rng, ramps=10):
        """The log of a few ramps around home."""
        ends = self.home + np.subtract(self.high, self.low) * rng.uniform(-0.05, 0.05, (ramps + 1, len(self.home)))
        path = np.vstack([np.linspace(a, b, 6)[1:] for a, b in pairwise(ends)])
        return self.measure(path, len(path), rng)[0]


def bowl(u, centre):
    a, b = (u - centre).T
    return a**2 + a * b + b**2


def first_experiment(u):
    """Experiment 1 of Zimmer, Meister and Nguyen-Tuong (2018)."""
    return bowl(u, 2), 1 - 0.005 * bowl(u, 5)


def deflection(u):
    """A softening girder under two jacks, in mm: a damped mode that follows the load over a few steps."""
    load = 0.35 * u[:, 0] + 0.25 * u[:, 1] + 0.002 * u[:, 0] * u[:, 1]
    static = load * (1 + (load / 60) ** 2) + 2 * np.sin(u[:, 0] / 15)
    return static[0] + lfilter([0.68], [1, -0.5, 0.18], static - static[0])


def girder(u):
    return deflection(u), 1 - deflection(u) / 55


def girder_with_alarm(u):
    """The paper's exponential indicator: flat until the limit is near, then steep."""
    return deflection(u), 1 - np.exp((deflection(u) - 55) / 8)


def shaker(u):
    """Force and frequency, with a resonance in the middle of the range that the start gives little sign of."""
    force, ratio = lagged(u, range(2)).reshape(-1, 2, 2).mean(axis=1).T
    amplitude = force / np.hypot(1 - ratio**2, 0.2 * ratio)
    return amplitude, 2 - amplitude


def oscillator(u):
    """A hardening spring that rings for several steps after its load changes."""
    force = u[:, 0] + 0.5 * u[:, 1]
    motion = [0.9 * force[0]] * 2
    for load in force.tolist():
        motion.append(1.2 * motion[-1] - 0.55 * motion[-2] - 0.03 * motion[-1] ** 3 + 0.35 * load)
    return np.array(motion[2:]), 1 - (np.array(motion[2:]) / 1.4) ** 2


def creep(u):
    """One input with a long memory, and an exponential indicator."""
    felt = u[0, 0] + lfilter([0.3], [1, -0.7], u[:, 0] - u[0, 0])
    strain = felt + 0.1 * felt**3
    return strain, 1 - np.exp((strain - 12) / 1.5)


def jolts(u):
    """Three inputs, where a fast change is what does the harm."""
    speed = np.linalg.norm(u - lagged(u, [1]), axis=1)
    strain = np.sin(3 * u[:, 0]) * u[:, 1] + u[:, 2] ** 2 + 8 * speed
    return strain, 1.5 - strain


SYSTEMS = {
    "first experiment": System(first_experiment, (-5, -5), (40, 40), (5, 5), 1, 1),
    "first experiment, exact indicator": System(first_experiment, (-20, -20), (30, 30), (5, 5), 1, 0.01),
    "girder": System(girder, (0, 0), (100, 100), (15, 15), 0.2, 0.01),
    "girder, exponential indicator": System(girder_with_alarm, (0, 0), (100, 100), (15, 15), 0.2, 0.01),
    "shaker": System(shaker, (0, 0.2), (1.5, 2), (0.3, 0.4), 0.02, 0.02),
    "oscillator": System(oscillator, (-2, -2), (2, 2), (0, 0), 0.02, 0.02),
    "creep": System(creep, (0,), (10,), (1,), 0.05, 0.005),
    "jolts": System(jolts, (0, 0, 0), (1, 1, 1), (0.3, 0.3, 0.3), 0.02, 0.02),
}
