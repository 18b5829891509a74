"""scikit-activeml's stream strategies beside ours: python -m benchmarks.learner_peers

Needs `pip install scikit-activeml`. Files, batches and budgets are those of benchmarks.learner. The peers use the
library's Parzen window classifier, on features standardised over the records so far. They keep their own budget, and
are not stopped when they overspend; the labels that each used are in brackets.
"""

import warnings

import numpy as np
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.stream import Split, StreamProbabilisticAL, VariableUncertainty
from threadpoolctl import threadpool_limits

from benchmarks.learner import PERCENTS, histories, mean_error, trial
from models_engine.learning.replay import BATCH, macro_error

PEERS = (StreamProbabilisticAL, Split, VariableUncertainty)


def play(peer, history, percent):
    values, truth = history.values, history.truth
    strategy, labeled, states = peer(budget=percent / 100, random_state=0), list(range(BATCH)), []
    classifier = ParzenWindowClassifier(classes=np.unique(truth), missing_label=-1, random_state=0)
    for start in range(BATCH, len(truth), BATCH):
        seen = values[: start + BATCH]
        scaled = (seen - seen.mean(axis=0)) / (seen.std(axis=0) + 1e-12)
        new = scaled[start:]
        states += classifier.fit(scaled[labeled], truth[labeled]).predict(new).tolist()
        asked, utilities = strategy.query(new, classifier, return_utilities=True)
        strategy.update(new, asked, {"utilities": utilities} if peer is StreamProbabilisticAL else None)
        labeled += [start + row for row in asked]
    return macro_error(truth[BATCH:], np.array(states)), len(labeled) - BATCH


def main():
    print(f"{'error (labels)':30} budget", *(f"{name:>22}" for name in ("auto", *(peer.__name__ for peer in PEERS))))
    table = []
    for history in histories():
        for percent in PERCENTS:
            ours = trial(history, percent)
            table.append([(ours.error, len(ours.replay.queries)), *(play(peer, history, percent) for peer in PEERS)])
            print(f"{history.name:30} {percent:5}%", *(f"{e:16.3f} ({n:3})" for e, n in table[-1]), flush=True)
    errors, labels = np.moveaxis(table, 2, 0)
    print(f"{'geometric mean':37}", *(f"{error:22.3f}" for error in mean_error(errors)))
    print(f"{'labels in all':37}", *(f"{count:22.0f}" for count in labels.sum(axis=0)))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
