"""Seconds per plan, in Python and through `shm plan`: python -m benchmarks.planning_speed"""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from threadpoolctl import threadpool_limits

from benchmarks.planning_runs import cube
from labeling.spreadsheets import write_csv
from models_engine.planning.boundaries import explore_boundaries
from models_engine.planning.edges import Response
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.gaussian_process import GaussianProcess, Prior
from models_engine.planning.ramps import Log, RampSettings
from models_engine.planning.safe import SafePlanner


def report(name, action):
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    print(f"| {name} | {np.median(seconds):.3f} |", flush=True)


def report_command(name, x, measured, arguments):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "runs.csv")
        file.write_bytes(write_csv({f"x{j + 1}": column for j, column in enumerate(x.T)} | measured))
        command = [Path(sys.executable).with_name("shm"), "plan", *arguments.split(), file]
        report(f"{name}, whole command", lambda: subprocess.run(command, check=True, capture_output=True))


def names(count, suffix=""):
    return ",".join(f"x{j + 1}{suffix}" for j in range(count))


def ramps(rng, count):
    x = np.vstack([np.linspace(a, b, 6)[1:] for a, b in pairwise(rng.uniform(0.25, 0.75, (count + 1, 7)))])
    y = np.sin(3 * x[:, 0]) + x[:, 1] * np.roll(x[:, 2], 1) + 0.2 * x[:, 3:].sum(axis=1) + rng.normal(0, 0.02, len(x))
    z = 1 - 2 * np.sum((x - 0.5) ** 2, axis=1) + rng.normal(0, 0.02, len(x))
    name = f"Ramp after {count:,} ramps of 7 inputs"
    report(name, lambda: SafePlanner(RampSettings(cube(7).factors), Log(x, y, z)).propose())
    report_command(
        name, x, {"y": y, "z": z}, f"safe --inputs {names(7)} --output y --safety z --bounds {names(7, '=0:1')}"
    )
    return x, y


def learning_a_ramp(x, y):
    process = GaussianProcess(Prior(np.ones(7), 1.0, 0.1), x[:-5], y[:-5])
    report("Learning one more ramp", lambda: process.extend(x[-5:], y[-5:]))
    peer = GaussianProcessRegressor(RBF(np.ones(7)), alpha=0.01, optimizer=None)
    report("Learning one more ramp, by scikit-learn's refit", lambda: peer.fit(x, y))


def runs(rng, count):
    x = rng.random((1000, 10))
    y = 5 * (x[:, 0] + x[:, 1] ** 2 > 0.8) + rng.normal(0, 0.1, len(x))
    name, common = f"{count:,} runs after 1,000 in 10 factors", f"--factors {names(10)} --runs {count}"
    report(f"Boundary: {name}", lambda: explore_boundaries(cube(10), x, [Response("y", y)], count))
    report_command(f"Boundary: {name}", x, {"y": y}, f"boundary {common} --responses y")
    report(f"Gaps: {name}", lambda: fill_gaps(cube(10), x, count))
    report_command(f"Gaps: {name}", x, {}, f"gaps {common}")


def main():
    rng = np.random.default_rng(0)
    print("| Plan | Seconds, median of 5 |")
    with threadpool_limits(1):
        learning_a_ramp(*ramps(rng, 250))
        ramps(rng, 1000)
        runs(rng, 100)
        runs(rng, 1000)


if __name__ == "__main__":
    main()
