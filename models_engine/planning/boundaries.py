"""Boundary exploration: new runs where the responses change sharply.

After Wisnowski, Karl and Ahner (2020), "JMP BEAST Mode". Midpoints, perturbations and forest-ranked candidates are
made as there. Each kind yields more than is needed, and the runs kept are those most evenly between differing runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.errors import InputError
from models_engine.planning.edges import Edges, Response
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.neighbours import nearest, spread_out
from models_engine.planning.space import MAX_RESPONSES, Plan, Space, check_count

MIDPOINT_SHARE, PERTURBATION_SHARE, GOAL_SHARE = 0.8, 0.07, 0.2
SPREAD = 0.075
"""The largest standard deviation of a perturbation, as a share of a factor's range. It shrinks as runs gather."""
POOL = 4000
MERIT_POWER = 3
"""How much lying on a boundary counts, against lying far from other runs."""


@dataclass(frozen=True)
class Goal:
    """Runs toward a continuous response's target: -inf for its minimum, inf for its maximum."""

    response: str
    target: float


@dataclass(frozen=True)
class Screening:
    response: str
    shares: Floats
    used: Bools


@dataclass(frozen=True)
class BoundaryPlan(Plan):
    screenings: tuple[Screening, ...]


def explore_boundaries(
    space: Space,
    runs: Floats,
    responses: Sequence[Response],
    count: int,
    *,
    goals: Sequence[Goal] = (),
    gaps: int = 0,
    seed: int = 0,
) -> BoundaryPlan:
    """Exactly `count` allowed runs, `gaps` of them in holes. Runs that no boundary can use go to holes as well."""
    _check(responses, goals, count, gaps)
    rng = np.random.default_rng([seed, len(runs)])
    edges = {response.name: Edges(space, runs, response, rng) for response in responses}
    draft = _Draft(space, runs, count - gaps, rng)
    for goal in goals:
        edge = edges[goal.response]
        label = {-np.inf: "minimum", np.inf: "maximum"}.get(goal.target, "target")
        share = max(1, round(GOAL_SHARE * draft.left / len(goals)))
        draft.add(*_toward(edge, goal.target, share, rng), edge.used, share, f"{label} of {goal.response}")
    sharp = {name: edge for name, edge in edges.items() if len(edge.pairs)}
    if sharp and draft.left:
        _add_boundary_runs(draft, sharp, rng)
    new, reasons = draft.runs[len(runs) :], tuple(draft.reasons)
    if len(new) < count:
        filling = fill_gaps(space, draft.runs, count - len(new), seed)
        new, reasons = np.vstack([new, filling.runs]), reasons + filling.reasons
    return BoundaryPlan(new, reasons, tuple(Screening(name, edge.shares, edge.used) for name, edge in edges.items()))


def _check(responses: Sequence[Response], goals: Sequence[Goal], count: int, gaps: int) -> None:
    check_count(count)
    if not 0 <= gaps <= count:
        raise InputError(f"The number of gap-filling runs must be between 0 and the {count} runs asked for.")
    if not 1 <= len(responses) <= MAX_RESPONSES:
        raise InputError(f"Give between 1 and {MAX_RESPONSES} responses.")
    for response in responses:
        if np.isfinite(response.values).sum() < 2:
            raise InputError(f"Finding boundaries needs at least two runs with a value of {response.name}.")
    for goal in goals:
        if not any(response.name == goal.response and not response.nominal for response in responses):
            raise InputError(f"A goal needs a numeric response, and {goal.response} is not one.")


class _Draft:
    """The runs so far, old and new."""

    def __init__(self, space: Space, runs: Floats, count: int, rng: np.random.Generator) -> None:
        self.space, self.runs, self.left, self.rng = space, runs, count, rng
        self.reasons: list[str] = []

    def add(self, pool: Floats, merit: Floats, used: Bools, count: int, reason: str) -> None:
        """Take up to `count` runs from the pool, by merit and by their distance from all others."""
        # Factors that were screened out are spread anew, so that a later round can still find that they matter.
        fresh = np.where(used, pool, self.space.from_unit(self.rng.random(pool.shape)))
        pool = np.where(self.space.allows(fresh)[:, None], fresh, pool)
        usable = self.space.allows(pool) & (merit > 0)
        if not usable.any():
            return
        pool, merit = self.space.rounded(pool[usable]), merit[usable]
        points = self.space.coordinates(pool, used)
        room = nearest(self.space.coordinates(self.runs, used), points)[0][:, 0]
        picked = pool[spread_out(points, room, min(count, self.left), merit**MERIT_POWER)]
        self.runs = np.vstack([self.runs, picked])
        self.reasons += [reason] * len(picked)
        self.left -= len(picked)


def _add_boundary_runs(draft: _Draft, edges: dict[str, Edges], rng: np.random.Generator) -> None:
    each = draft.left / len(edges)
    midpoints, perturbations = [], []
    for name, edge in edges.items():
        pool, merit = _best(edge, _midpoints(edge, rng), max(POOL, draft.left))
        # Once the good midpoints are used up, the forest's candidates are better than the poor ones.
        keep = merit >= 0.3 * np.quantile(merit, 0.9)
        midpoints.append(pool[keep])
        draft.add(pool[keep], merit[keep], edge.used, round(MIDPOINT_SHARE * each), f"midpoint of {name}")
    for name, edge in edges.items():
        # A run of high probability is perturbed twice as often as one of medium probability.
        origins = np.repeat(np.arange(len(edge.runs)), edge.probability)
        if len(origins):
            chosen = rng.choice(origins, POOL)
            pool = _perturbed(draft.space, edge.runs[chosen], np.minimum(edge.reach[chosen, None] / 2, SPREAD), rng)
            perturbations.append(pool[: len(origins)])
            share = int(PERTURBATION_SHARE * each)
            draft.add(*_best(edge, pool, max(POOL // 40, 2 * share)), edge.used, share, f"perturbation of {name}")
    if draft.left:
        used = np.any([edge.used for edge in edges.values()], axis=0)
        pool = _forest_ranked(draft.space, midpoints, perturbations, used, draft.left, rng)
        merit = np.sum([edge.closeness(pool) for edge in edges.values()], axis=0)
        best = np.argsort(-merit)[: max(200, 2 * draft.left)]
        draft.add(pool[best], merit[best], used, draft.left, "forest")


def _best(edge: Edges, pool: Floats, count: int) -> tuple[Floats, Floats]:
    merit = edge.closeness(pool)
    best = np.argsort(-merit)[:count]
    return pool[best], merit[best]


def _midpoints(edge: Edges, rng: np.random.Generator) -> Floats:
    """Halfway between the runs of each pair, with either one's level of a nominal factor."""
    first, second = edge.runs[edge.pairs[:, 0]], edge.runs[edge.pairs[:, 1]]
    either = np.where(rng.random(first.shape) < 0.5, first, second)
    return np.asarray(np.where(edge.space.nominal, either, (first + second) / 2))


def _perturbed(space: Space, origins: Floats, spread: float | Floats, rng: np.random.Generator) -> Floats:
    """Runs scattered around their origins. Every other one draws its nominal factors anew."""
    moved = np.clip(origins + spread * space.span * rng.standard_normal(origins.shape), space.low, space.high)
    levels = origins.copy()
    levels[1::2] = space.from_unit(rng.random(levels[1::2].shape))
    return np.where(space.nominal, levels, moved)


def _forest_ranked(
    space: Space,
    midpoints: list[Floats],
    perturbations: list[Floats],
    used: Bools,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """The space-filling candidates that a forest finds most like the midpoints of all responses together."""
    from sklearn.ensemble import ExtraTreesRegressor

    candidates = space.candidates(max(16384, 8 * count), rng)
    groups = [(candidates[:2048], 0.0), *((runs, 1.0) for runs in midpoints), *((runs, 0.01) for runs in perturbations)]
    groups = [
        (rng.permutation(runs)[: 2048 if label == 0 else POOL // 2 // len(midpoints)], label) for runs, label in groups
    ]
    forest = ExtraTreesRegressor(24, min_samples_leaf=3, random_state=int(rng.integers(2**31)))
    forest.fit(
        space.coordinates(np.vstack([runs for runs, _ in groups]), used),
        np.concatenate([np.full(len(runs), label) for runs, label in groups]),
    )
    rank = np.argsort(-forest.predict(space.coordinates(candidates, used)))
    return candidates[rank[: max(1500, 4 * count)]]


def _toward(edge: Edges, target: float, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Runs around those nearest to the target, with more merit where their neighbours promise more."""
    target = float(np.clip(target, edge.values.min(), edge.values.max()))
    best = np.argsort(np.abs(edge.values - target))[:3]
    which = rng.integers(len(best), size=max(500, 10 * count))
    pool = _perturbed(edge.space, edge.runs[best[which]], np.clip(edge.reach[best[which], None] / 2, 1e-3, SPREAD), rng)
    distances, around = nearest(edge.points, edge.space.coordinates(pool, edge.used), min(4, len(edge.points)))
    expected = np.average(edge.values[around], axis=1, weights=1 / (distances + 1e-9))
    return pool, 1 - np.argsort(np.argsort(np.abs(expected - target))) / len(pool)
