"""Baselines: python -m benchmarks.baselines [drives] [systems] [bridge] [size]

drives   simulation error on the coupled electric drives, from the folder that SHM_REAL_DATA names
systems  the same on simulated systems, beside a linear ARX model
bridge   the classifier's error on a simulated bridge, with and without a baseline
size     time and memory of a fit to 100,000 rows, beside scikit-learn
"""

import os
import sys
import time
import tracemalloc
from collections import defaultdict
from pathlib import Path

import numpy as np

from labeling.reading import read_table
from models_engine.lags import lagged
from models_engine.learning import MODELS, Learner
from models_engine.learning.replay import replay
from models_engine.regression.compensation import fit_compensation
from models_engine.regression.identification import identify
from models_engine.simulation import FEATURES, natural_frequencies, simulate_bridge

WARMUP = 10
HOUR = 3600 * 10**6


def simulation_errors(inputs, outputs, split):
    """With and without the manifold term. The given outputs are not scored."""
    for manifold in (True, False):
        system = identify(inputs[:split], outputs[:split], WARMUP, manifold)
        yield rms((system.simulate(inputs[split:], outputs[split:][:WARMUP]) - outputs[split:])[WARMUP:])


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def drives():
    if "SHM_REAL_DATA" not in os.environ:
        print("drives: skipped, because SHM_REAL_DATA is not set")
        return
    table = read_table(Path(os.environ["SHM_REAL_DATA"], "dynamics", "DATAUNIF.csv"))
    for record in ("11", "12"):
        errors = simulation_errors(table.numbers(f"u{record}")[:, None], table.numbers(f"z{record}"), 400)
        print("drives z{}: RMSE {:.4f}, without the manifold term {:.4f}".format(record, *errors))


# Each takes the outputs and inputs so far. Then come the range of its input, and for how many rows that holds.
SYSTEMS = {
    "bilinear": (lambda y, u: 0.7 * y[-1] - 0.3 * y[-2] + 0.4 * y[-1] * u[-2] + u[-2], (-1, 1), 1),
    "saturating input": (lambda y, u: 1.5 * y[-1] - 0.7 * y[-2] + 0.3 * np.tanh(2 * u[-3]), (-2, 2), 3),
    "pendulum": (lambda y, u: 1.85 * y[-1] - 0.85 * y[-2] - 0.15 * np.sin(y[-1]) + 0.1 * u[-2], (-1, 1), 6),
    "rational": (lambda y, u: y[-1] / (1 + y[-1] ** 2) + u[-2] ** 3, (-1.5, 1.5), 1),
    "linear, with a delay": (lambda y, u: 0.9 * y[-1] + 0.3 * u[-7], (-1, 1), 2),
}


def systems():
    for name, (step, bounds, hold) in SYSTEMS.items():
        rng = np.random.default_rng(0)
        inputs, exact = np.repeat(rng.uniform(*bounds, 600), hold)[:600], np.zeros(600)
        for now in range(7, 600):
            exact[now] = step(exact[:now], inputs[: now + 1])
        inputs, outputs = inputs[:, None], exact / exact.std() + rng.normal(0, 0.05, 600)
        errors = *simulation_errors(inputs, outputs, 400), linear_error(inputs, outputs, 400)
        print("{}: RMSE {:.3f}, without the manifold term {:.3f}, linear ARX {:.3f}".format(name, *errors))


def linear_error(inputs, outputs, split):
    rows = np.c_[lagged(outputs[:, None], range(1, 11)), lagged(inputs, range(11)), np.ones(len(outputs))]
    weights, simulated = np.linalg.lstsq(rows[10:split], outputs[10:split])[0], outputs.copy()
    for now in range(split + WARMUP, len(outputs)):
        simulated[now] = np.r_[simulated[now - 10 : now][::-1], rows[now, 10:]] @ weights
    return rms((simulated - outputs)[split + WARMUP :])


def bridge():
    for features in (FEATURES, ("f1", "temperature")):
        bridge_errors(features)


def bridge_errors(features, cracks=(0.01, 0.02, 0.05), seeds=3):
    """Two years with a record every three hours. The first 60% are the healthy period, and the rest is scored.

    Frost is no fault, so it is scored as normal. On raw features it is still labeled as frost, which helps there.
    """
    errors = defaultdict(list)
    for seed in range(seeds):
        baseline = None
        for crack in cracks:
            simulation = simulate_bridge(730, crack=crack, seed=seed)
            values, states = simulation.values[::3, [FEATURES.index(name) for name in features]], simulation.states[::3]
            if "f3" not in features:  # The faulty sensor is not part of this stream.
                states = np.where(states == "sensor fault", "normal", states)
            times, healthy = 3 * HOUR * np.arange(len(values)), int(0.6 * len(values))
            truth = np.where(states == "frost", "normal", states)
            # The healthy period is the same whatever crack follows it.
            baseline = baseline or fit_compensation(times[:healthy], values[:healthy], features, ["temperature"])
            residuals = baseline.residuals(values, baseline.expected(times, values))
            for model in MODELS:
                said = [play(model, times, *arm) for arm in ((values, states), (residuals, truth))]
                errors[crack, model].append([np.mean((each != truth)[healthy:]) for each in said])
    swing = np.ptp(baseline.expected(times, values)[states == "normal", 0])
    print(f"bridge, {' '.join(features)}: without frost, the seasons move f1 by {swing:.3f} Hz")
    for (crack, model), pairs in errors.items():
        drop, (raw, compensated) = (natural_frequencies() - natural_frequencies(crack))[0], np.mean(pairs, axis=0)
        print(f"crack {crack:.0%} ({drop:.3f} Hz), {model}: error {raw:.2%} raw, {compensated:.2%} on residuals")


def play(model, times, values, labels):
    """The state given to each record on arrival, at a budget of 2%."""
    names, keys = np.unique(labels, return_inverse=True)
    said = replay(Learner(values.shape[1], model, "auto"), times, values, keys + 1, 2, 100).scores.states
    return np.where(names == "frost", "normal", names)[said - 1]


def size():
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    simulation = simulate_bridge(4600, crack=0.0)
    values = simulation.values[:, [0, 4]]
    times, rows = HOUR * np.arange(len(values)), lagged(values[:, 1:], range(16))
    fit, test = slice(100_000), slice(100_000, None)

    def ours():
        return fit_compensation(times[fit], values[fit], ["f1", "t"], ["t"]).expected(times, values)[test, 0]

    def peer():
        pipeline = make_pipeline(StandardScaler(), Nystroem(n_components=200, random_state=0), Ridge(1e-3))
        search = GridSearchCV(pipeline, {"nystroem__gamma": [0.02, 0.1, 0.5]}, cv=3)
        return search.fit(rows[fit], values[fit, 0]).predict(rows[test])

    for name, run in (("baseline", ours), ("scikit-learn Nystroem + Ridge, three widths", peer)):
        began = time.perf_counter()
        error, seconds = rms(run() - values[test, 0]), time.perf_counter() - began
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(f"{name}: {seconds:.1f} s, {peak:.0f} MiB at most, RMSE {error:.5f} Hz")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (drives, systems, bridge, size)}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
