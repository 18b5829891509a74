import numpy as np
import pytest

from benchmarks.planning_runs import NEAR, SURFACES, cube, explore
from models_engine.planning.boundaries import Goal, explore_boundaries
from models_engine.planning.edges import HIGH, LOW, MEDIUM, Response, continuous_probability, nominal_probability
from models_engine.planning.rules import Rule
from models_engine.planning.space import Factor, Space

RUNS = np.random.default_rng(0).random((150, 3))


@pytest.mark.parametrize("name", ["step on a noisy slope", "curved, pass or fail", "canyon"])
def test_the_third_round_lands_on_the_boundary_and_ignores_the_noise_factor(name):
    surface = SURFACES[name]
    runs, _, screening = explore(surface, seed=20)
    filling = np.random.default_rng(0).random((20_000, 3))
    assert np.mean(surface.distance(runs) < NEAR) > 4 * np.mean(surface.distance(filling) < NEAR)
    assert screening.used.tolist() == [True, True, False]
    assert runs[:, 2].std() > 0.22


def test_nominal_probability_counts_the_neighbours_that_differ():
    neighbours = np.array([[1, 2], [0, 3], [3, 4], [0, 1], [3, 0]])
    assert nominal_probability(np.array([0, 0, 0, 1, 1]), neighbours).tolist() == [LOW, MEDIUM, HIGH, HIGH, MEDIUM]


def test_continuous_probability_cuts_at_the_top_mean_and_where_the_top_two_normals_cross():
    information = np.random.default_rng(0).normal(np.repeat([1, 5, 9], 200), 0.3)
    # Every run differs from its one neighbour by the same step, so the distance alone sets the information.
    values = np.arange(600.0) % 2
    grades = continuous_probability(values, (np.arange(600) ^ 1)[:, None], information[:, None])
    assert set(grades[:400]) == {LOW}
    np.testing.assert_array_equal(grades[400:], np.where(information[400:] > information[400:].mean(), HIGH, MEDIUM))


def test_each_response_gets_runs_on_its_own_boundary():
    responses = [Response("left", 1.0 * (RUNS[:, 0] > 0.3), nominal=True), Response("top", 9.0 * (RUNS[:, 2] > 0.7))]
    plan = explore_boundaries(cube(3), RUNS, responses, 40, gaps=3)
    reasons = np.array(plan.reasons)
    assert (len(plan.runs), plan.reasons[-3:]) == (40, ("gap",) * 3)
    assert {"forest", "perturbation of top"} <= set(reasons)
    assert np.abs(plan.runs[reasons == "midpoint of left", 0] - 0.3).max() < 0.05
    assert np.abs(plan.runs[reasons == "midpoint of top", 2] - 0.7).max() < 0.05


def test_a_boundary_is_followed_within_each_level_and_outside_what_is_disallowed():
    factors = [Factor("a", 0, 1), Factor("b", 0, 1), Factor("bearing", levels=("free", "fixed"))]
    space = Space(factors, [Rule("b > 0.8", factors)])
    runs = space.from_unit(RUNS)
    plan = explore_boundaries(space, runs, [Response("y", 1.0 * (runs[:, 0] > 0.3 + 0.4 * runs[:, 2]))], 20)
    a, b, bearing = plan.runs.T
    assert set(bearing) == {0, 1}
    assert b.max() <= 0.8
    assert np.median(np.abs(a - 0.3 - 0.4 * bearing)) < 0.03


@pytest.mark.parametrize(
    ("target", "reason", "best"), [(-np.inf, "minimum", 0), (np.inf, "maximum", 1), (0.4, "target", 0.4)]
)
def test_runs_go_toward_a_goal(target, reason, best):
    plan = explore_boundaries(cube(3), RUNS, [Response("y", RUNS[:, :2].mean(axis=1))], 20, goals=[Goal("y", target)])
    toward = plan.runs[np.array(plan.reasons) == f"{reason} of y"]
    assert len(toward) == 4
    assert np.abs(toward[:, :2].mean(axis=1) - best).max() < 0.12


@pytest.mark.parametrize(
    ("rows", "values", "count"),
    [(150, np.zeros(150), 7), (2, [0, 1], 9), (6, [0, np.nan, 1, 1, np.nan, 0], 1), (30, RUNS[:30, 0] > 0.5, 400)],
    ids=["flat", "two runs", "failed runs", "far more than midpoints"],
)
def test_the_number_of_runs_is_exact(rows, values, count):
    plan = explore_boundaries(cube(3), RUNS[:rows], [Response("y", np.array(values, dtype=float))], count)
    assert len(plan.reasons) == count
    assert len(np.unique(np.vstack([RUNS[:rows], plan.runs]), axis=0)) == rows + count
    assert cube(3).allows(plan.runs).all()


def test_a_full_grid_with_noise_factors_is_bisected():
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 4), axis=-1).reshape(-1, 4)
    plan = explore_boundaries(cube(4), grid, [Response("y", 1.0 * (grid[:, 0] + 0.5 * grid[:, 1] > 0.8))], 8)
    assert plan.screenings[0].used.tolist() == [True, True, False, False]
    assert np.abs(plan.runs[:, 0] + 0.5 * plan.runs[:, 1] - 0.8).max() < 0.15


def test_bounds_may_be_narrower_than_the_runs_so_far():
    space = Space([Factor("a", 0, 0.5), Factor("b", 0, 1)])
    plan = explore_boundaries(space, RUNS[:, :2], [Response("y", 1.0 * (RUNS[:, 0] > RUNS[:, 1]))], 12)
    assert space.allows(plan.runs).all()
    assert np.abs(plan.runs[:, 0] - plan.runs[:, 1]).max() < 0.15
