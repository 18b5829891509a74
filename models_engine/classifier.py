"""The app's learner with scikit-learn's habits, for notebooks. See docs/python.md."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from models_engine.arrays import LARGEST_VALUE, Floats, Ints
from models_engine.errors import InputError
from models_engine.learning import NO_STATE, Budget, Learner, Records

STEP = 4096


@dataclass(frozen=True)
class Arrivals:
    """Row for row with the records. The states are None before the first label."""

    states: list[Any]
    probabilities: Floats
    novelties: Floats


@dataclass(frozen=True)
class Question:
    row: int
    """Counted from 0 over all records so far."""
    reason: str
    urgent: bool


class StateClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Rows are records in time order. NaN is a missing value, and None or NaN a missing label.

    >>> classifier = StateClassifier().partial_fit([[3.9], [4.0], [3.1], [3.0]], ["normal", None, None, "cracked"])
    >>> classifier.predict([[3.95], [3.05]]).tolist()
    ['normal', 'cracked']
    """

    def __init__(self, model: str = "auto", strategy: str = "auto") -> None:
        self.model, self.strategy = model, strategy

    def fit(self, X: ArrayLike, y: Iterable[Hashable]) -> Self:
        if hasattr(self, "learner_"):
            del self.learner_
        return self.partial_fit(X, y)

    def partial_fit(self, X: ArrayLike, y: Iterable[Hashable] | None = None, classes: object = None) -> Self:
        """Take new records, and the labels that some of them have. States need not be declared in `classes`."""
        values = self._checked(X)
        names = [None] * len(values) if y is None else list(y)
        if len(names) != len(values):
            raise InputError(f"There are {len(values)} records but {len(names)} labels.")
        for start in range(0, len(values), STEP):
            rows = self._seen + np.arange(len(part := values[start : start + STEP]))
            self._observe(part)
            states = np.array([self._code(name) for name in names[start : start + STEP]])
            named = states != NO_STATE
            self._teach(rows[named], part[named], states[named], "")
        return self

    def observe(self, X: ArrayLike) -> Arrivals:
        """Take new records and give their states as the app would, with the last label and the neighbours counted."""
        return self._observe(self._checked(X))

    def _observe(self, values: Floats) -> Arrivals:
        rows = self._seen + np.arange(len(values))
        self._seen += len(values)
        scores, names = self.learner_.observe(Records(rows + 1, rows, values)), [None, *self._codes]
        return Arrivals([names[state] for state in scores.states], scores.probabilities, scores.novelties)

    def ask(self, left: int, rate: float | None = None) -> list[Question]:
        """The records worth a label now, best first, with `left` labels saved and `rate` more coming per record."""
        requests = self._fitted().requests(Budget(left, rate), [], [], left)
        return [Question(request.id - 1, request.reason, request.urgent) for request in requests]

    def teach(self, row: int, values: ArrayLike, label: Hashable) -> Self:
        """Label a record that was taken earlier. The learner keeps few records, so give its values again."""
        self._fitted()
        if not 0 <= row < self._seen:
            raise InputError(f"There is no row {row}: {self._seen} records have been taken.")
        record = np.asarray(values, dtype=float).reshape(1, self.n_features_in_)
        self._teach(np.array([row]), record, np.array([self._code(label)]), "other")
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A column for each of `classes_`. Each row is judged alone, and nothing is learned from it."""
        probabilities = self._classify(X)[0]
        return probabilities[:, np.argsort(self._names())]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def novelty(self, X: ArrayLike) -> Floats:
        """The probability that each row belongs to no known state."""
        return self._classify(X)[1]

    @property
    def classes_(self) -> NDArray[Any]:
        return np.sort(self._names())

    def _names(self) -> NDArray[Any]:
        names = list(self._codes)
        return np.array([names[profile.state - 1] for profile in self._fitted().profiles()])

    def _classify(self, X: ArrayLike) -> tuple[Floats, Floats]:
        learner, values = self._fitted(), self._checked(X)
        parts = [learner.classify(values[start : start + STEP]) for start in range(0, len(values), STEP)]
        return np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

    def _fitted(self) -> Learner:
        if not hasattr(self, "learner_"):
            raise NotFittedError("Give the classifier some records first, with fit, partial_fit or observe.")
        return self.learner_

    def _checked(self, X: ArrayLike) -> Floats:
        first = not hasattr(self, "learner_")
        values: Floats = validate_data(self, X, reset=first, dtype=np.float64, ensure_all_finite="allow-nan")
        if (np.abs(values) > LARGEST_VALUE).any():
            raise InputError(f"A value is larger than {LARGEST_VALUE:g}.")
        if first:
            self.learner_: Learner = Learner(values.shape[1], self.model, self.strategy)
            self._seen = 0
            self._codes: dict[Hashable, int] = {}
            self._labels: dict[int, int] = {}
        return values

    def _code(self, name: Hashable) -> int:
        # NaN is the one value that differs from itself.
        return NO_STATE if name is None or name != name else self._codes.setdefault(name, len(self._codes) + 1)

    def _teach(self, rows: Ints, values: Floats, states: Ints, kind: str) -> None:
        previous = np.array([self._labels.get(row, NO_STATE) for row in rows.tolist()], dtype=np.int64)
        self.learner_.teach(Records(rows + 1, rows, values), states, previous, [kind] * len(rows))
        self._labels.update(zip(rows.tolist(), states.tolist(), strict=True))
