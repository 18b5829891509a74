"""Safe active learning against random safe ramps: python -m benchmarks.planning_safe [--seeds 10] [--alpha 0.01]

Both start from the same ten ramps, use the same models and keep to the same risk, though random ramps need no
headroom. Models are fitted afresh for every ramp, as `shm plan safe` fits them.
"""

import argparse

import numpy as np

from benchmarks.planning_systems import SYSTEMS
from models_engine.planning.ramps import DEFAULT_ALPHA, NoSafeRampError, RampSettings
from models_engine.planning.safe import SafePlanner


def random_safe_ramp(planner, rng):
    """The first ramp with a uniformly drawn end that is safe enough."""
    for _ in range(30):
        ends = planner.space.from_unit(rng.random((100, len(planner.settings.inputs))))
        for end in ends[planner.risks(ends) < planner.settings.alpha]:
            return planner.assess(end, headroom=False)
    return planner.propose()


def safe_walk(system):
    """A path of random ramps all over the true safe region, on which a model is tested."""
    rng, path = np.random.default_rng(99), np.array([system.home] * 5, dtype=float)
    while len(path) < 1000:
        longer = np.vstack([path, np.linspace(path[-1], rng.uniform(system.low, system.high), 6)[1:]])
        if system.respond(np.vstack([longer[-30:], longer[[-1] * 5]]))[1][-10:].min() >= 0:
            path = longer
    return path


def campaign(system, settings, seed, ramps, choose, walk):
    """The RMSE after each ramp, the counts of unsafe ramps and of refusals, and the last planner."""
    rng = np.random.default_rng(seed)
    log, errors, unsafe, refused = system.start(rng), [], 0, 0
    truth = system.respond(walk)[0]
    planner = SafePlanner(settings, log)
    for _ in range(ramps):
        try:
            points = choose(planner, rng).points
        except NoSafeRampError:
            refused += 1
            points = np.linspace(log.inputs[-1], system.home, 11)[1:]  # The engineer takes over, and goes home slowly.
        more, failed = system.measure(np.vstack([log.inputs, points]), len(points), rng)
        log, unsafe = log.followed_by(more), unsafe + (failed and len(points) == settings.points)
        planner = SafePlanner(settings, log)
        errors.append(np.sqrt(np.mean((planner.simulate(walk) - truth)[10:] ** 2)))
    return errors, unsafe, refused, planner


def coverage(system, planner):
    """The share of the truly safe steady inputs that the planner holds to be safe, and the share it wrongly adds."""
    inputs = np.random.default_rng(0).uniform(system.low, system.high, (2000, len(system.low)))
    truly = system.respond(np.repeat(inputs, 12, axis=0))[1][11::12] >= 0
    believed = planner.holding_risks(inputs) < planner.settings.alpha
    return np.sum(believed & truly) / truly.sum(), np.sum(believed & ~truly) / truly.sum()


def compare(system, seeds, ramps, alpha):
    settings, walk = RampSettings(system.inputs, alpha), safe_walk(system)
    cells, curves = [], []
    for choose in (lambda planner, _: planner.propose(), random_safe_ramp):
        runs = [campaign(system, settings, seed, ramps, choose, walk) for seed in range(seeds)]
        errors, unsafe, refused, planners = zip(*runs, strict=True)
        covered, wrong = np.mean([coverage(system, planner) for planner in planners], axis=0)
        curves.append(np.mean(errors, axis=0))
        cells.append(f"{curves[-1][-1]:.3g} | {sum(unsafe)} | {sum(refused)} | {covered:.0%} ({wrong:.1%})")
    reached = np.flatnonzero(curves[0] <= curves[1][-1])
    return " | ".join([f"{reached[0] + 1 if len(reached) else 'over'} of {ramps}", *cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=list(SYSTEMS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--ramps", type=int, default=40)
    parser.add_argument("--alpha", type=float, default=DEFAULT_ALPHA)
    options = parser.parse_args()
    print("| System | Ramps to random's final RMSE | RMSE | Unsafe | Refused | Coverage (wrongly) | Random: the same |")
    for name in options.systems:
        print(f"| {name} | {compare(SYSTEMS[name], options.seeds, options.ramps, options.alpha)} |", flush=True)


if __name__ == "__main__":
    main()
