"""One stream's learner, as the app and `shm replay` use it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.errors import InputError
from models_engine.learning import asking, novelty, observing, plain, storage, teaching
from models_engine.learning.contract import (
    MODELS,
    NO_STATE,
    STRATEGIES,
    Budget,
    Check,
    Explanation,
    Profile,
    Records,
    Request,
    Scores,
)
from models_engine.learning.knowledge import Knowledge

MANY_LABELS = 200
"""From this many on, a state's profile is that of all its labels, not of the records in memory."""


@dataclass(frozen=True)
class Stored:
    strategy: str
    known: Knowledge


class Learner:
    """Only `observe` and `teach` change it. Neither its size nor the cost of a call grows with the stream."""

    def __init__(self, features: int, model: str = "auto", strategy: str = "auto") -> None:
        for name, choices in ((model, MODELS), (strategy, STRATEGIES)):
            if name not in choices:
                raise InputError(f"“{name}” is not one of {', '.join(choices)}.")
        self.features, self.model, self.strategy = features, model, strategy
        self._known = Knowledge.blank(features, published=model == "naive-bayes")

    def observe(self, records: Records) -> Scores:
        """Score new records, each once and in order of arrival. A record's batch helps to judge it."""
        return observing.observe(self._known, records)

    def teach(self, records: Records, states: Ints, previous: Ints, kinds: Sequence[str]) -> None:
        """Replace the `previous` labels of observed records. `kinds` are those of the queries answered, or ""."""
        if len(records):
            teaching.teach(self._known, records, states, previous, kinds)

    def revise(self, records: Records, labels: Ints) -> Scores:
        """Score a stretch of records in time order with hindsight, given the labels among them."""
        return observing.revise(self._known, records, labels)

    def requests(self, budget: Budget, leased: Sequence[int], avoid: Collection[int], limit: int) -> list[Request]:
        """What to ask now, best first. Any beyond the budget are urgent."""
        known, memory, model = self._known, self._known.memory, self._known.model
        pending = memory.find(np.array([*leased, *avoid], dtype=np.int64))
        if model and self.strategy == "auto":
            chosen = asking.choose(known, model, budget, pending)[:limit]
            return [self._request(c.row, c.kind, asking.REASONS[c.cause], c.urgent, c.reference) for c in chosen]
        free, count = np.setdiff1d(np.flatnonzero(memory.askable()), pending), min(budget.left, limit)
        if count <= 0 or not len(free):
            return []
        if model:
            ranked = plain.choose(known, self.strategy, free, count, len(leased))
        else:
            count = int(not leased) if self.strategy == "auto" else count
            ranked = [(row, "first", NO_STATE) for row in plain.typical(known, free)[:count].tolist()]
        return [self._request(row, kind, plain.REASONS[kind], False, state) for row, kind, state in ranked]

    def _request(self, row: int, kind: str, reason: str, urgent: bool, reference: int) -> Request:
        memory = self._known.memory
        deviations = self._deviations(memory.values[row], reference)
        return Request(int(memory.ids[row]), kind, reason, bool(urgent), reference, deviations)

    def _deviations(self, values: Floats, state: int) -> Floats:
        if state not in self._known.core.states:
            return np.full(self.features, np.nan)
        profile = self._profile(state)
        return (values - profile.mean) / profile.spread

    def explain(self, values: Floats, id: int) -> Explanation:
        """What the model makes of a record now. Its neighbours count if it is still in memory."""
        known, model = self._known, self._known.model
        if not model:
            return Explanation({}, float("nan"), NO_STATE, self._deviations(values, NO_STATE))
        if len(rows := known.memory.find(np.array([id]))):
            reading, prior = known.consider(model, rows)
            probabilities = known.distribution(known.probabilities(model, reading, prior, values[None]))
            novelties = novelty.probability(reading.surprise)
        else:
            probabilities, novelties = self.classify(values[None])
        state = int(model.states[probabilities.argmax()])
        return Explanation(
            dict(zip(model.states.tolist(), probabilities[0].tolist(), strict=True)),
            float(novelties[0]),
            state,
            self._deviations(values, state),
        )

    def classify(self, values: Floats) -> tuple[Floats, Floats]:
        """Judge each row alone: the probabilities, with a column per state in rising order, and the novelty."""
        known, model = self._known, self._known.model
        if not model:
            raise InputError("No record has a label yet, so no state is known.")
        points = model.space.points(values)
        evidence = model.mixture.evidence(points) * model.frequencies[:, None]
        probabilities = known.core.posterior(values).probabilities.T if known.published else evidence / evidence.sum(0)
        surprise = model.familiar.surprise(points, np.zeros(len(values), np.int64))[1]
        return known.distribution(probabilities), novelty.probability(surprise)

    def profiles(self) -> list[Profile]:
        return [self._profile(state) for state in sorted(self._known.core.states)]

    def _profile(self, state: int) -> Profile:
        core, model = self._known.core, self._known.model
        assert model is not None
        index, moments = np.searchsorted(model.states, state), core.states[state]
        many = (moments.count >= MANY_LABELS) & (moments.scatter > 0)
        mean, spread = np.where(many, [moments.mean, moments.spread], [model.means[index], model.spreads[index]])
        return Profile(state, core.labels[state], mean, spread)

    def checks(self) -> list[Check]:
        """Oldest first. Those of kind "routine" are a fair sample of the stream."""
        return self._known.checks.listed()

    def doubts(self, limit: int) -> list[Check]:
        """Labels that the other evidence contradicts, the most doubtful first."""
        return teaching.doubts(self._known, limit)

    def to_bytes(self) -> bytes:
        return storage.dump(Stored(self.strategy, self._known))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Learner":
        """Raises ValueError if the data is damaged or from another version."""
        stored = storage.load(Stored, data)
        known = stored.known
        learner = cls(known.levels.shape[1], "naive-bayes" if known.published else "auto", stored.strategy)
        learner._known = known
        return learner
