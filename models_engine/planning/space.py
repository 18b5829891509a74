"""The factors of a test and the settings that they may take.

A run is a row of numbers: the value of each continuous factor, and the index of each nominal factor's level.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.errors import InputError

MAX_FACTORS = 50
MAX_RESPONSES = 20
MAX_LEVELS = 100
MAX_NEW_RUNS = 5000


@dataclass(frozen=True)
class Factor:
    """A continuous factor between two bounds or, if it has levels, a nominal one."""

    name: str
    low: float = 0.0
    high: float = 0.0
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.high - self.low < np.inf:
            raise InputError(f"The bounds of {self.name} must be finite numbers, the lower one first.")
        if len(self.levels) > MAX_LEVELS:
            raise InputError(f"{self.name} has {len(self.levels)} different levels; the limit is {MAX_LEVELS}.")


@dataclass(frozen=True)
class Plan:
    runs: Floats
    reasons: tuple[str, ...]


class Space:
    """Factors, and rules that each tell which runs are disallowed."""

    def __init__(self, factors: Sequence[Factor], disallowed: Sequence[Callable[[Floats], Bools]] = ()) -> None:
        if not 1 <= len(factors) <= MAX_FACTORS:
            raise InputError(f"Give between 1 and {MAX_FACTORS} factors.")
        self.factors = tuple(factors)
        self.disallowed = tuple(disallowed)
        self.levels = np.array([len(factor.levels) for factor in factors])
        self.nominal: Bools = self.levels > 0
        self.low: Floats = np.array([0.0 if factor.levels else factor.low for factor in factors])
        self.high: Floats = np.array([len(f.levels) - 1.0 if f.levels else f.high for f in factors])
        self.span: Floats = self.high - self.low

    def allows(self, runs: Floats) -> Bools:
        allowed: Bools = np.all((runs >= self.low) & (runs <= self.high), axis=1)
        for rule in self.disallowed:
            allowed &= ~rule(runs)
        return allowed

    def coordinates(self, runs: Floats, used: Bools | None = None) -> Floats:
        """Points in which a continuous factor's range, and a change of level, both measure 1."""
        unit = (runs - self.low) / np.where(self.span > 0, self.span, np.inf)
        return np.hstack(
            [
                (runs[:, [j]] == np.arange(levels)) * np.sqrt(0.5) if levels else unit[:, [j]]
                for j, levels in enumerate(self.levels)
                if used is None or used[j]
            ]
        )

    def from_unit(self, unit: Floats) -> Floats:
        """The runs at points of the unit cube, in which each level has an equal slice."""
        levels = np.minimum(np.floor(unit * self.levels), self.high)
        return np.clip(np.where(self.nominal, levels, self.low + unit * self.span), self.low, self.high)

    def rounded(self, runs: Floats) -> Floats:
        """Runs to a millionth of each range, so that they print short, unless that would break a rule."""
        digits = 6 - np.floor(np.log10(np.where(self.span > 0, self.span, 1.0)))
        columns = [
            [round(value, int(d)) for value in column] for column, d in zip(runs.T.tolist(), digits, strict=True)
        ]
        short = np.clip(np.array(columns).T, self.low, self.high) + 0.0
        return np.where(self.allows(short)[:, None], short, runs)

    def candidates(self, count: int, rng: np.random.Generator, overshoot: float = 0.0) -> Floats:
        """About `count` allowed runs that fill the space. Those that overshoot a bound are put on it."""
        from scipy.stats import qmc

        sobol = qmc.Sobol(len(self.factors), seed=rng)
        found: list[Floats] = []
        while sum(map(len, found)) < count and sobol.num_generated < 64 * count:
            unit = sobol.random(1 << (count - 1).bit_length())
            runs = self.from_unit(np.where(self.nominal, unit, unit * (1 + 2 * overshoot) - overshoot))
            found.append(runs[self.allows(runs)])
        allowed = np.vstack(found)[:count]
        if not len(allowed):
            raise InputError("The disallowed combinations leave no room for a run.")
        return allowed


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_NEW_RUNS:
        raise InputError(f"Ask for between 1 and {MAX_NEW_RUNS} runs.")
