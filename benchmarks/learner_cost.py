"""The learner's cost after 10,000 and after 1,000,000 records: python -m benchmarks.learner_cost [FEATURES STATES]

Simulated streams change state every 250 records, and one record in 50 is labeled. Both ages of one learner are timed in
turns, in processor time, and the median counts.
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from models_engine.learning import Budget, Learner, Records

AGES = (10_000, 1_000_000)
BUDGET = Budget(5, 0.02)


def stretch(start, count, features, states):
    rows = np.arange(start, start + count)
    truth, means = rows // 250 % states + 1, 2 * np.random.default_rng(0).normal(size=(states + 1, features))
    values = means[truth] + np.random.default_rng(start).normal(size=(count, features))
    return Records(rows + 1, rows * 1_000_000, values), truth


def teach(learner, records, truth, rows, kind=""):
    labeled = Records(records.ids[rows], records.times[rows], records.values[rows])
    learner.teach(labeled, truth[rows], 0 * truth[rows], [kind] * len(labeled))


def costs(stored, age, features, states):
    learner = Learner.from_bytes(stored)
    steps = [stretch(age + start, count, features, states) for start, count in ((0, 1), (1, 10), (11, 1000))]
    around = stretch(age - 1000, 2000, features, states)
    times = [time.process_time()]
    for records, _ in steps:
        learner.observe(records)
        learner.requests(BUDGET, [], [], 20)
        times.append(time.process_time())
    teach(learner, *steps[-1], slice(-5, -4), "recheck")
    learner.requests(BUDGET, [], [], 20)
    times.append(time.process_time())
    learner.revise(around[0], around[1] * (around[0].ids % 50 == 0))
    times.append(time.process_time())
    Learner.from_bytes(learner.to_bytes())
    return 1000 * np.diff([*times, time.process_time()])


def main(features, states):
    learner, stored = Learner(features), {}
    for start in range(0, AGES[-1], 10_000):
        records, truth = stretch(start, 10_000, features, states)
        learner.observe(records)
        teach(learner, records, truth, slice(25, None, 50))
        if (age := start + 10_000) in AGES:
            # The last step is taken apart, so that the refit that follows a label is not timed as part of a batch.
            learner_then = Learner.from_bytes(learner.to_bytes())
            learner_then.observe(stretch(age, 30, features, states)[0])
            stored[age + 30] = learner_then.to_bytes()
    rounds = [[costs(data, age, features, states) for age, data in stored.items()] for _ in range(15)]
    young, old = np.column_stack([np.median(rounds, axis=0), [len(data) / 1000 for data in stored.values()]])
    print(f"{f'{features} features, {states} states':32}", *(f"{age:>10,}" for age in AGES), "     ratio")
    names = ["1 record", "10 records", "1,000 records", "a label", "revising 2,000 records", "saving and loading"]
    for name, first, second in zip([f"{name} (ms)" for name in names] + ["stored size (kB)"], young, old, strict=True):
        print(f"{name:32} {first:10.2f} {second:10.2f} {second / first:10.2f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for shape in [map(int, sys.argv[1:])] if sys.argv[1:] else [(8, 4), (128, 20)]:
            main(*shape)
