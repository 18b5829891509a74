"""Simulated streams, and a learner that has seen them."""

import numpy as np

from models_engine.learning import Budget, Learner, Records
from models_engine.learning.replay import macro_error, replay

PLENTY = Budget(50, 0.02)


def simulate(runs, features=6, apart=5.0, seed=0):
    """Unit noise about a mean per state. `runs` are pairs of a state and a length; state k moves feature k - 2."""
    truth = np.repeat(*zip(*runs, strict=True))
    values = np.random.default_rng(seed).normal(size=(len(truth), features))
    moved = np.flatnonzero(truth > 1)
    values[moved, (truth[moved] - 2) % features] += apart
    return values, truth


def records(values, rows):
    rows = np.atleast_1d(rows)
    return Records(rows + 1, rows * 60_000_000, values[rows])


def observe(learner, values, start, stop):
    return learner.observe(records(values, np.arange(start, stop)))


def teach(learner, values, rows, states, previous=0, kind=""):
    rows = np.atleast_1d(rows)
    full = [np.broadcast_to(column, rows.shape).astype(np.int64) for column in (states, previous)]
    learner.teach(records(values, rows), *full, [kind] * len(rows))


def started(values, seen=300, **settings):
    """A learner whose first ten records were labeled as state 1."""
    learner = Learner(values.shape[1], **settings)
    observe(learner, values, 0, 10)
    teach(learner, values, np.arange(10), 1)
    observe(learner, values, 10, seen)
    return learner


def play(values, truth, percent=2, **settings):
    return replay(Learner(values.shape[1], **settings), np.arange(len(truth)) * 60_000_000, values, truth, percent, 100)


def error(truth, played):
    return macro_error(truth[10:], played.scores.states[10:])
