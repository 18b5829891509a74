"""Learning labels, unlearning them, and finding those that the rest contradict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models_engine.arrays import Ints
from models_engine.learning import checks, model, novelty
from models_engine.learning.checks import KINDS, TRUSTS, Checks
from models_engine.learning.contract import NO_STATE, Check, Records
from models_engine.learning.knowledge import Knowledge
from models_engine.learning.observing import update_present

CHECKED_PER_CALL = 32
"""Of the labels that nobody asked for."""
SECOND_LOOK = 20
"""The model is refitted this many records after a label that was news, since it vouches for them too."""
FOLDS = 8


def teach(known: Knowledge, records: Records, states: Ints, previous: Ints, kinds: Sequence[str]) -> None:
    known.memory = known.memory.recalling(records)
    rows = np.searchsorted(known.memory.ids, records.ids)
    asked = np.array([bool(kind) for kind in kinds])
    first_time = (states > 0) & (previous == NO_STATE)
    unasked = np.flatnonzero(first_time & ~asked)
    checked = np.union1d(np.flatnonzero(first_time & asked), unasked[:: 1 + len(unasked) // CHECKED_PER_CALL])
    known.checks = _corrected(known.checks, records.ids[previous != NO_STATE], states[previous != NO_STATE])
    if known.model and len(checked):
        known.checks += _check(known, known.model, rows[checked], states[checked], [kinds[index] for index in checked])

    anchor = known.anchor()
    news = anchor is None or (states != known.memory.labels[anchor]).any() or known.present.surprise > novelty.EVEN_ODDS

    known.memory.labels[rows] = NO_STATE
    known.core.unlearn(records.values, previous, known.memory.values, known.memory.labels)
    known.memory.labels[rows] = states
    known.core.learn(records.values, states)
    known.set_aside(records.values, states, previous)
    if asked.any():
        known.answers, known.answered_at = known.answers + int(asked.sum()), known.memory.seen
    known.memory = known.memory.pruned()
    known.refit()
    if news and known.model and known.model.ordered:
        known.refit_at = min(known.refit_at, known.memory.seen + SECOND_LOOK)
    if known.model and not known.memory.labels[-1]:
        newest = np.arange(len(known.memory))[-2:]
        reading, prior = known.consider(known.model, newest)
        now = known.probabilities(known.model, reading, prior, known.memory.values[newest])[:, -1]
        update_present(known, int(known.model.states[now.argmax()]), float(now.max()), reading.surprise, 1)


def _corrected(earlier: Checks, ids: Ints, states: Ints) -> Checks:
    """A check follows its label when that is corrected, but no longer counts towards trust or calibration."""
    if not len(ids):
        return earlier
    now = dict(zip(ids.tolist(), states.tolist(), strict=True))
    labels = np.array([now.get(*pair) for pair in zip(earlier.ids.tolist(), earlier.labels.tolist(), strict=True)], int)
    same = (labels == earlier.labels)[:, None]
    fits = {"trust_fits": earlier.trust_fits * same, "sharpness_fits": earlier.sharpness_fits * same}
    return replace(earlier, labels=labels, **fits)[labels > 0]


def _check(known: Knowledge, fitted: model.Model, rows: Ints, labels: Ints, kinds: list[str]) -> Checks:
    memory, columns = known.memory, np.arange(len(rows))
    reading, prior = known.consider(fitted, rows)
    probabilities = known.probabilities(fitted, reading, prior, memory.values[rows])
    codes = np.array([KINDS.index(kind if kind in KINDS else "other") for kind in kinds])
    # What was said on arrival is what a routine check must measure, however late its answer comes.
    on_arrival = (codes == KINDS.index("routine")) & (memory.said[rows] != NO_STATE)
    predicted = np.where(on_arrival, memory.said[rows], fitted.states[probabilities.argmax(axis=0)])
    confidence = np.where(on_arrival, memory.confidence[rows], probabilities.max(axis=0))
    # Probabilities are among the known states, so a label that names a new one says nothing about them.
    telling = np.isin(labels, fitted.states)[:, None]
    truth = np.minimum(np.searchsorted(fitted.states, labels), len(fitted.states) - 1)
    weights = prior * np.exp(TRUSTS[:, None, None] * reading.pooled)
    fits = (weights[:, truth, columns] / weights.sum(axis=1)).T
    return Checks(
        memory.ids[rows],
        codes,
        predicted,
        known.calibrated(confidence),
        labels,
        np.log(0.01 + 0.97 * fits) * telling * fitted.ordered,
        checks.sharpness_fits(confidence, predicted == labels, len(fitted.states)) * telling,
    )


def doubts(known: Knowledge, limit: int) -> list[Check]:
    """Hide a share of the labels at a time, refit, and see which of them the model firmly calls otherwise."""
    if len(known.core.states) < 2:
        return []
    rows, found = known.training_rows(), []
    labeled = np.flatnonzero(rows.labels > 0)
    kinds = {check.id: check.kind for check in known.checks.listed()}
    for fold in range(min(FOLDS, len(labeled))):
        hidden, labels = labeled[fold::FOLDS], rows.labels.copy()
        labels[hidden] = NO_STATE
        fit = model.fit(replace(rows, labels=labels), known.recent_values(), 1)
        fitted, reading, probabilities = fit.model, fit.reading, fit.probabilities
        for row in hidden.tolist():
            best, record, label = probabilities[:, row].argmax(), int(rows.ids[row]), int(rows.labels[row])
            firm = (
                min(probabilities[best, row], 1 - reading.foreign[best, row]) > 0.9 and reading.alone[best, row] > 0.7
            )
            if firm and record and label in fitted.states and label != fitted.states[best]:
                said = int(fitted.states[best]), float(probabilities[best, row])
                found.append(Check(record, kinds.get(record, ""), *said, label))
    return sorted(found, key=lambda check: -check.probability)[:limit]
