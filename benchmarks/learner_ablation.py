"""What each part of the learner is worth: python -m benchmarks.learner_ablation [PART ...]

The replays of benchmarks.learner are repeated with one part switched off at a time. The figures are geometric means of
the error, over the files in time order, the shuffled ones, and two of scikit-learn's data sets laid out both ways.
"""

import sys
from contextlib import ExitStack
from unittest import mock

import numpy as np
from sklearn import datasets
from threadpoolctl import threadpool_limits

from benchmarks.learner import PERCENTS, histories, mean_error, trial
from shm_app.replays.history import History

PARTS = {
    "nothing": {},
    "persistence": {"persistence.ORDERED_BELOW": 0},
    "jumps": {"jumps.THRESHOLD": 1000},
    "saving": {"asking.SCARCITY": 0},
    "neighbour-covariance": {"mixture.PRIOR_RECORDS": 0, "mixture.RIDGE": 15},
    "vouching": {"model.VOUCHED_ABOVE": 0.999},
    "self-training": {"model.SELF_TRAINING": 0},
    "exemplars": {"mixture.EXEMPLAR_WEIGHT": 0, "mixture.DENSITY_WEIGHT": 0.5},
    "smoothing": {"persistence.WINDOW": 0},
    "learned-trust": {"checks.TRUST_SPREAD": 0.01},
    "succession": {"model.SUCCESSION": 0, "model.RECENCY": 1e15},
    "coverage": {"shortlist.COVERAGE": 0},
    "overruling": {"model.OVERRULE": 0},
    "spot-checks": {"asking.ROUTINE_SHARE": 0},
}


def bundled():
    """Digits 0 to 4 and breast tumours, each shuffled and in runs of 40 records of one class."""
    for values, target in (
        datasets.load_digits(n_class=5, return_X_y=True),
        datasets.load_breast_cancer(return_X_y=True),
    ):
        random = np.random.default_rng(0)
        shuffled = random.permutation(len(target))
        by_class = shuffled[np.argsort(target[shuffled], kind="stable")]
        runs = np.array_split(by_class, len(target) // 40)
        for order in (shuffled, np.concatenate([runs[index] for index in random.permutation(len(runs))])):
            features = [str(column) for column in range(values.shape[1])]
            yield History("", features, np.arange(len(order)), values[order], target[order] + 1, [], [])


def main(parts):
    files = histories()
    groups = [[file for file in files if ("shuffled" in file.name) == shuffled] for shuffled in (False, True)]
    groups.append(list(bundled()))
    print(f"{'without':22} ordered shuffled bundled")
    for part in parts:
        with ExitStack() as patches:
            for constant, value in PARTS[part].items():
                patches.enter_context(mock.patch(f"models_engine.learning.{constant}", value))
            errors = [[trial(file, percent).error for file in group for percent in PERCENTS] for group in groups]
        print(f"{part:22}", *(f"{mean_error(own):7.3f}" for own in errors), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or PARTS)
