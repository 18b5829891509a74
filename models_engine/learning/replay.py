"""Playing labeled records through a learner, step for step as the app would, with the labels as the engineer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.learning.contract import CANNOT_TELL, NO_STATE, Budget, Records, Scores
from models_engine.learning.learner import Learner

BATCH = 10
"""Records that arrive together. The first batch comes with its labels."""


@dataclass(frozen=True)
class Query:
    row: int
    raised_at: int
    """The records that had arrived."""
    kind: str


@dataclass(frozen=True)
class Replay:
    scores: Scores
    """On arrival."""
    queries: list[Query]


def replay(
    learner: Learner,
    times: Ints,
    values: Floats,
    truth: Ints,
    labels: int,
    per: int,
    progress: Callable[[float], None] = lambda share: None,
) -> Replay:
    """Allow `labels` queries `per` so many records. Where the truth is `NO_STATE`, the answer is "cannot tell"."""

    def records(rows: Ints) -> Records:
        return Records(rows + 1, times[rows], values[rows])

    parts: list[Scores] = []
    queries: list[Query] = []
    for start in range(0, len(values), BATCH):
        end = min(start + BATCH, len(values))
        parts.append(learner.observe(records(rows := np.arange(start, end))))
        if not start:
            given = rows[truth[rows] != NO_STATE]
            learner.teach(records(given), truth[given], np.zeros_like(given), [""] * len(given))
        while (left := end * labels // per - len(queries)) and (
            requests := learner.requests(Budget(left, labels / per), [], [], 1)
        ):
            queries.append(query := Query(requests[0].id - 1, end, requests[0].kind))
            answer = np.array([truth[query.row] or CANNOT_TELL])
            learner.teach(records(np.array([query.row])), answer, np.array([NO_STATE]), [query.kind])
        progress(end / len(values))
    return Replay(Scores.joined(parts), queries)


def macro_error(truth: Ints, predicted: Ints) -> float:
    """One minus the mean F1 of the true states, so that a rare state counts as much as a common one.

    >>> round(macro_error(np.array([1, 1, 1, 2]), np.array([1, 1, 1, 1])), 3)
    0.571
    """
    truth, predicted = truth[truth > 0], predicted[truth > 0]
    scores = [
        2 * np.sum((truth == state) & (predicted == state)) / (np.sum(truth == state) + np.sum(predicted == state))
        for state in np.unique(truth)
    ]
    return 1 - float(np.mean(scores))
