"""Scoring beside scikit-learn's GaussianNB, on one thread: python -m benchmarks.scoring

Ours gives probabilities, entropy and likelihood; theirs only probabilities. Simulated data, five states, best of seven.
"""

import time
import timeit
from functools import partial

import numpy as np
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from models_engine.learning.naive_bayes import NaiveBayes


def main():
    random = np.random.default_rng(0)
    print("features  records  ours (records/s)  GaussianNB  ratio")
    for features in (4, 16, 64):
        for records in (4096, 100_000):
            states = random.integers(1, 6, records)
            values = random.normal(size=(records, features)) + states[:, None]
            model = NaiveBayes.blank(features)
            model.observe(values)
            model.learn(values[:500], states[:500])
            calls = [model.posterior, GaussianNB().fit(values[:500], states[:500]).predict_proba]
            rounds = [
                [timeit.timeit(partial(c, values), timer=time.process_time, number=1) for c in calls] for _ in range(7)
            ]
            ours, theirs = records / np.min(rounds, axis=0)
            print(f"{features:8} {records:8} {ours:17,.0f} {theirs:11,.0f} {ours / theirs:6.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
