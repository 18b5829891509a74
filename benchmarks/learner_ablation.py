"""What each part of the learner is worth: python -m benchmarks.learner_ablation [PART ...]

The replays of benchmarks.learner are repeated with one part switched off at a time. The figures are geometric means of
the error, over the files in time order and over the shuffled ones.
"""

import sys
from contextlib import ExitStack
from unittest import mock

from threadpoolctl import threadpool_limits

from benchmarks.learner import PERCENTS, histories, mean_error, trial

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


def main(parts):
    files = histories()
    groups = [[file for file in files if ("shuffled" in file.name) == shuffled] for shuffled in (False, True)]
    print(f"{'without':22} ordered shuffled")
    for part in parts:
        with ExitStack() as patches:
            for constant, value in PARTS[part].items():
                patches.enter_context(mock.patch(f"models_engine.learning.{constant}", value))
            errors = [[trial(file, percent).error for file in group for percent in PERCENTS] for group in groups]
        print(f"{part:22}", *(f"{mean_error(own):7.3f}" for own in errors), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or PARTS)
