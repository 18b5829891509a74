"""Gap filling: new runs in the largest holes of a design.

After Wisnowski, Karl and Ahner (2020), "JMP BEAST Mode": space-filling candidates are ranked by their nearest
neighbours and a tenth of the runs is placed in each of ten rounds. The emptiest candidate tends to lie on a wall or
in a corner, where half of a run's reach is wasted, so each round also moves the new runs to the middle of their holes.
"""

import numpy as np

from models_engine.arrays import Floats
from models_engine.planning.neighbours import nearest, spread_out
from models_engine.planning.space import Plan, Space, check_count

ROUNDS = 10
FINAL_CENTRINGS = 12
OVERSHOOT = 0.08
"""The deepest point of a hole often lies on a bound, so some candidates must too."""


def fill_gaps(space: Space, runs: Floats, count: int, seed: int = 0) -> Plan:
    """Exactly `count` allowed runs that make the largest hole among `runs` small."""
    check_count(count)
    rng = np.random.default_rng([seed, len(runs)])
    candidates = space.candidates(16384 if count < 2000 else 32768, rng, OVERSHOOT)
    points = space.coordinates(candidates)
    if len(runs):
        depth = nearest(space.coordinates(runs), points)[0][:, 0]
    else:
        depth = np.full(len(points), np.sqrt(len(space.factors)))
    new, room = candidates[:0], depth
    for total in np.unique(np.ceil(np.linspace(0, count, ROUNDS + 1)[1:]).astype(int)):
        new = np.vstack([new, candidates[spread_out(points, room, total - len(new))]])
        if len(new):
            new = _centred(space, new, candidates, points, depth, 0.5)
            room = np.minimum(depth, nearest(space.coordinates(new), points)[0][:, 0])
    if len(new) < count:
        # Nominal factors alone have only so many combinations. Once all are taken, each is repeated in turn.
        repeats = np.resize(rng.permutation(np.unique(candidates, axis=0)), (count - len(new), len(space.factors)))
        return Plan(np.vstack([new, repeats]), ("gap",) * len(new) + ("repeat",) * len(repeats))
    for step in range(FINAL_CENTRINGS):
        new = _centred(space, new, candidates, points, depth, 1 / (3 + step))
    return Plan(space.rounded(new), ("gap",) * count)


def _centred(space: Space, new: Floats, candidates: Floats, points: Floats, depth: Floats, rate: float) -> Floats:
    """Move each new run toward the farthest of the candidates that have no nearer run."""
    distances, owners = nearest(space.coordinates(new), points)
    distance, owner = distances[:, 0], owners[:, 0]
    weights = np.where(distance < depth, distance / (distance.max() or 1.0), 0.0) ** 8
    totals = np.bincount(owner, weights, len(new))[:, None]
    pulls = np.column_stack([np.bincount(owner, weights * offset, len(new)) for offset in (candidates - new[owner]).T])
    moved = np.where(space.nominal, new, new + rate * pulls / np.where(totals > 0, totals, 1.0))
    return np.where(space.allows(moved)[:, None], moved, new)
