"""What a safe campaign is given: its settings and its log. And what it returns: a ramp."""

from dataclasses import astuple, dataclass

import numpy as np

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.planning.space import Factor

DEFAULT_ALPHA = 0.01
DEFAULT_POINTS = 5
CRITERIA = ("determinant", "trace", "eigenvalue")
MAX_INPUTS, MAX_POINTS, MAX_LAGS = 12, 50, 12


class NoSafeRampError(InputError):
    """The log supports no ramp at the risk allowed."""


@dataclass(frozen=True)
class RampSettings:
    """`lags` earlier values of each input join the regressors (NX), and `output_lags` earlier outputs (NARX).

    Without `lags`, their number is found from the log.
    """

    inputs: tuple[Factor, ...]
    alpha: float = DEFAULT_ALPHA
    points: int = DEFAULT_POINTS
    lags: int | None = None
    output_lags: int = 0
    criterion: str = CRITERIA[0]

    def __post_init__(self) -> None:
        if not 1 <= len(self.inputs) <= MAX_INPUTS:
            raise InputError(f"Give between 1 and {MAX_INPUTS} inputs.")
        for factor in self.inputs:
            if factor.low >= factor.high:
                raise InputError(f"The lower bound of {factor.name} must be below its upper bound.")
        if not 0 < self.alpha < 1:
            raise InputError("The risk per ramp (alpha) must be above 0 and below 1; 0.01 means 1%.")
        if not 1 <= self.points <= MAX_POINTS:
            raise InputError(f"A ramp has between 1 and {MAX_POINTS} points.")
        if not (0 <= (self.lags or 0) <= MAX_LAGS and 0 <= self.output_lags <= MAX_LAGS):
            raise InputError(f"The number of lags must be between 0 and {MAX_LAGS}.")
        if self.criterion not in CRITERIA:
            raise InputError(f"The criterion must be one of {', '.join(CRITERIA)}.")


@dataclass(frozen=True)
class Log:
    """A row for each point that was run, oldest first. An output or a safety value may be NaN."""

    inputs: Floats
    output: Floats
    safety: Floats

    def __post_init__(self) -> None:
        if not np.isfinite(self.inputs).all():
            row = np.argmin(np.isfinite(self.inputs).all(axis=1)) + 1
            raise InputError(f"Point {row} of the log lacks an input, so the path that was run is unknown.")

    def __len__(self) -> int:
        return len(self.inputs)

    def starts_with(self, other: "Log") -> bool:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return all(np.array_equal(mine[: len(other)], theirs, equal_nan=True) for mine, theirs in pairs)

    def followed_by(self, more: "Log") -> "Log":
        inputs = np.vstack([self.inputs, more.inputs])
        return Log(inputs, np.append(self.output, more.output), np.append(self.safety, more.safety))


@dataclass(frozen=True)
class Ramp:
    """The points to run, the probability that any is unsafe, and what the models expect at each."""

    points: Floats
    risk: float
    headroom: bool
    """Whether the risk allows for errors in the model itself. It does unless no ramp would then be safe."""
    output: Floats
    output_spread: Floats
    safety: Floats
    safety_spread: Floats


def alpha_for(total_risk: float, ramps: int) -> float:
    """The risk per ramp that keeps the chance of any unsafe ramp among `ramps` within `total_risk`."""
    if not 0 < total_risk < 1 or ramps < 1:
        raise InputError("A total risk must be above 0 and below 1, and needs a number of ramps of 1 or more.")
    return total_risk / ramps


def margin(measured: Floats, lower: float | None, upper: float | None) -> Floats:
    """A safety indicator from a measured quantity: its distance to the nearer limit, negative beyond it.

    >>> margin(np.array([10.0, 19.0]), None, 18.0)
    array([ 8., -1.])
    """
    low, high = -np.inf if lower is None else lower, np.inf if upper is None else upper
    if not (low < high and np.isfinite([low, high]).any()):
        raise InputError("Give a lower limit, an upper limit or both, the lower below the upper.")
    return np.minimum(measured - low, high - measured)


def percent(risk: float) -> str:
    """A risk in words. No model is good enough to tell one in a million from one in a billion.

    >>> percent(0.00123), percent(1e-12)
    ('0.12%', 'below 0.0001%')
    """
    return f"{100 * risk:.2g}%" if risk >= 1e-6 else "below 0.0001%"
