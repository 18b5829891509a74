"""What goes into a learner and what comes out. A state is a positive integer key."""

from dataclasses import dataclass, field

import numpy as np

from models_engine.arrays import Floats, Ints

MODELS = ("auto", "naive-bayes")
STRATEGIES = ("auto", "entropy", "likelihood", "alternating", "random")

NO_STATE = 0
CANNOT_TELL = -1
BAD_DATA = -2


@dataclass(frozen=True)
class Records:
    ids: Ints
    """Positive, and increasing with arrival."""
    times: Ints
    """Microseconds since the epoch."""
    values: Floats
    """A row per record; NaN is missing."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Scores:
    """Row for row with the records. Before the first label the state is `NO_STATE` and the rest is NaN."""

    states: Ints
    probabilities: Floats
    novelties: Floats

    @classmethod
    def joined(cls, parts: "list[Scores]") -> "Scores":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Budget:
    left: int
    """Queries that may still be raised, with the leased ones already subtracted."""
    per_record: float | None
    """Labels that accrue with each record; None for a fixed total."""


@dataclass(frozen=True)
class Request:
    """A record worth a label."""

    id: int
    kind: str
    reason: str
    urgent: bool
    reference: int = field(default=NO_STATE, compare=False)
    deviations: Floats = field(default_factory=lambda: np.empty(0), compare=False)
    """As in `Explanation`."""


@dataclass(frozen=True)
class Explanation:
    probabilities: dict[int, float]
    novelty: float
    reference: int
    """The state that the deviations are measured from."""
    deviations: Floats
    """Signed, in that state's standard deviations; NaN where the value is missing."""


@dataclass(frozen=True)
class Profile:
    state: int
    labels: int
    mean: Floats
    spread: Floats


@dataclass(frozen=True)
class Check:
    """What the model said of a record without knowing its label."""

    id: int
    kind: str
    """The kind of the query, or "" if the label was given unasked."""
    predicted: int
    probability: float
    label: int
