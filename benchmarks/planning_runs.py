"""Boundary exploration and gap filling on simulated surfaces: python -m benchmarks.planning_runs [--seeds 10]"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import qmc

from models_engine.planning.boundaries import explore_boundaries
from models_engine.planning.edges import Response
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.space import Factor, Space

NEAR = 0.03


@dataclass(frozen=True)
class Surface:
    """A response over the unit cube, and each run's distance from its true boundary. The last factor is noise."""

    response: Callable
    distance: Callable
    factors: int = 3
    nominal: bool = False
    noise: float = 0.0


def slope(x):
    return (x[:, 0] + 0.6 * x[:, 1] - 0.8) / np.hypot(1, 0.6)


def circle(x):
    return np.hypot(x[:, 0] - 0.45, x[:, 1] - 0.5) - 0.3


def canyons(x):
    """The distance outside the walls of each of two crossing canyons."""
    return np.abs(np.column_stack([x[:, 0] - 0.3 * x[:, 1] - 0.3, x[:, 1] + 0.2 * x[:, 0] - 0.7])) / 1.03 - 0.08


def ball(x):
    return np.linalg.norm(x[:, :4], axis=1) - 1.1


SURFACES = {
    "step": Surface(lambda x: 2 + 8 * (slope(x) > 0), lambda x: np.abs(slope(x))),
    "step on a noisy slope": Surface(lambda x: 3 * x[:, 1] + 5 * (slope(x) > 0), lambda x: np.abs(slope(x)), noise=0.2),
    "curved": Surface(lambda x: np.tanh(circle(x) / 0.015), lambda x: np.abs(circle(x)), noise=0.02),
    "curved, pass or fail": Surface(lambda x: circle(x) > 0, lambda x: np.abs(circle(x)), nominal=True),
    "canyon": Surface(lambda x: np.tanh(canyons(x)[:, 0] / 0.01), lambda x: np.abs(canyons(x)[:, 0])),
    "two canyons": Surface(lambda x: np.tanh(canyons(x) / 0.01).sum(axis=1), lambda x: np.abs(canyons(x)).min(axis=1)),
    "curved in 4 of 10 factors": Surface(lambda x: ball(x) > 0, lambda x: np.abs(ball(x)), factors=10),
}


def cube(factors):
    return Space([Factor(f"x{j + 1}", 0, 1) for j in range(factors)])


def explore(surface, seed, start=128, batch=60):
    """The third round's runs, all runs, and the third round's screening."""
    rng = np.random.default_rng(seed)
    runs, values = np.empty((0, surface.factors)), np.empty(0)
    new = qmc.LatinHypercube(surface.factors, seed=rng).random(start)
    for _ in range(3):
        runs = np.vstack([runs, new])
        values = np.append(values, surface.response(new) + surface.noise * rng.standard_normal(len(new)))
        plan = explore_boundaries(cube(surface.factors), runs, [Response("y", values, surface.nominal)], batch)
        new = plan.runs
    return new, np.vstack([runs, new]), plan.screenings[0]


def largest_hole(runs):
    """The greatest distance to the nearest run, over random points of the cube and its faces."""
    probes = np.clip(np.random.default_rng(99).uniform(-0.02, 1.02, (50_000, runs.shape[1])), 0, 1)
    return KDTree(runs).query(probes)[0].max()


def holes(factors, start, count, seed):
    """The largest hole after gap filling, and after as many Sobol points, in a design with a ball cut out."""
    runs = np.random.default_rng(seed).random((start, factors))
    runs = runs[np.linalg.norm(runs[:, :2] - 0.4, axis=1) > 0.2]
    sobol = qmc.Sobol(factors, seed=seed).random(256)[:count]
    return [largest_hole(np.vstack([runs, new])) for new in (fill_gaps(cube(factors), runs, count).runs, sobol)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    print(f"| Surface | Third round within {NEAR} | Space filling | Ratio | Boundary covered | Noise screened out |")
    for name, surface in SURFACES.items():
        filling = np.random.default_rng(0).random((100_000, surface.factors))
        base = np.mean(surface.distance(filling) < NEAR)
        boundary = filling[surface.distance(filling) < 0.003][:, :2]
        results = [explore(surface, seed) for seed in seeds]
        near = np.mean([surface.distance(last) < NEAR for last, _, _ in results])
        covered = np.mean([KDTree(runs[:, :2]).query(boundary)[0] < NEAR for _, runs, _ in results])
        screened = sum(not screening.used[-1] for _, _, screening in results)
        print(f"| {name} | {near:.0%} | {base:.0%} | {near / base:.1f}× | {covered:.0%} | {screened} of {len(seeds)} |")
    print("\n| Factors | Runs + new | Largest hole | With Sobol points | Smaller in |")
    for factors, start, count in [(2, 100, 5), (2, 100, 32), (3, 200, 64), (6, 200, 16), (10, 300, 128)]:
        ours, sobol = np.transpose([holes(factors, start, count, seed) for seed in seeds])
        wins = f"{np.sum(ours < sobol)} of {len(seeds)}"
        print(f"| {factors} | {start} + {count} | {ours.mean():.3f} | {sobol.mean():.3f} | {wins} |")


if __name__ == "__main__":
    main()
