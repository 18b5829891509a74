"""The learner's error, calibration and promptness on real streams: python -m benchmarks.learner

The files are those in the `streams` folder of SHM_REAL_DATA. Each is replayed as by `shm replay`, at 1, 2 and 5 labels
per 100 records. "Published" is the naive-Bayes model with the alternating strategy. "Last label" inspects at the
budget's pace and assumes that nothing changed in between.
"""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from models_engine.calibration import reliability
from models_engine.learning.replay import BATCH, macro_error
from shm_app.replays.history import read_history
from shm_app.replays.trials import Setting, try_setting

PERCENTS = (1, 2, 5)
FLOOR = 0.02
"""Smaller errors count as equal, so that nearly solved files do not rule a mean of ratios."""


def histories():
    return [read_history(path) for path in sorted(Path(os.environ["SHM_REAL_DATA"], "streams").glob("*.csv"))]


def trial(history, percent, model="auto", strategy="auto"):
    return try_setting(history, Setting(model, strategy, Fraction(percent, 100)))


def mean_error(errors):
    return np.exp(np.log(np.maximum(errors, FLOOR)).mean(axis=0))


def last_label_error(history, percent):
    rows, interval = np.arange(BATCH, len(history.truth)), 100 // percent
    return macro_error(history.truth[BATCH:], history.truth[np.maximum(rows // interval * interval, BATCH) - 1])


def calibration_error(history, played):
    """Over the records whose state had been named by then, since probabilities are among the known states."""
    known = np.isin(history.truth, history.truth[:BATCH])
    for query in played.queries:
        known[query.raised_at :] |= history.truth[query.raised_at :] == history.truth[query.row]
    known[:BATCH] = False
    return reliability(played.scores.probabilities[known], (played.scores.states == history.truth)[known]).error


def delays(history, played):
    """The records from each new state's onset until one of its records is asked about."""
    return [
        min((query.raised_at for query in played.queries if history.truth[query.row] == state), default=np.inf)
        - np.argmax(history.truth == state)
        for state in set(history.truth) - set(history.truth[:BATCH])
    ]


def main():
    errors, gaps, waits = [], [], {percent: ([], []) for percent in PERCENTS}
    print(f"{'error':30} budget    auto  published  last label")
    for history in histories():
        for percent in PERCENTS:
            both = trial(history, percent), trial(history, percent, "naive-bayes", "alternating")
            errors.append([both[0].error, both[1].error, last_label_error(history, percent)])
            gaps.append([calibration_error(history, each.replay) for each in both])
            for own, each in zip(waits[percent], both, strict=True):
                own += delays(history, each.replay)
            print(f"{history.name:30} {percent:5}%", *(f"{error:9.3f}" for error in errors[-1]), flush=True)
    print(f"{'geometric mean':37}", *(f"{error:9.3f}" for error in mean_error(errors)))
    print(f"{'mean calibration error':37}", *(f"{gap:9.3f}" for gap in np.mean(gaps, axis=0)))
    for percent, both in waits.items():
        print(f"{'onset to query, median':30} {percent:5}%", *(f"{np.median(own):9.0f}" for own in both))
        print(f"{'new states never asked about':30} {percent:5}%", *(f"{np.isinf(own).sum():9}" for own in both))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
