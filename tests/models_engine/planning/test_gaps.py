import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.planning_runs import holes
from models_engine.errors import InputError
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.neighbours import nearest
from models_engine.planning.rules import Rule
from models_engine.planning.space import Factor, Space

FACTORS = [Factor("load", 0, 100), Factor("load rate", -1, 1), Factor("deck", levels=("dry", "wet", "wet ice"))]


@pytest.mark.parametrize("case", [(2, 100, 5), (7, 60, 16)])
def test_the_largest_hole_is_smaller_than_with_sobol_points(case):
    ours, sobol = holes(*case, seed=20)
    assert ours < sobol


@pytest.mark.parametrize("count", [1, 23])
def test_runs_are_distinct_within_bounds_and_allowed(count):
    space = Space(FACTORS, [Rule("(load - 50)^2 + (40 * load rate)^2 < 900 or deck = wet", FACTORS)])
    runs = fill_gaps(space, np.empty((0, 3)), count).runs
    assert len(np.unique(runs, axis=0)) == count
    load, rate, deck = runs.T
    assert np.all((load >= 0) & (load <= 100) & (np.abs(rate) <= 1) & np.isin(deck, [0, 2]))
    assert np.hypot(load - 50, 40 * rate).min() >= 30 - 1e-3


def test_levels_are_repeated_only_once_all_are_taken():
    plan = fill_gaps(Space(FACTORS[2:]), np.array([[1.0]]), 5)
    assert plan.reasons == ("gap", "gap", "repeat", "repeat", "repeat")
    assert sorted(plan.runs[:, 0]) == [0, 0, 1, 2, 2]


def test_rules_that_leave_no_room_are_named():
    with pytest.raises(InputError, match="no room"):
        fill_gaps(Space(FACTORS[:1], [Rule("load >= 0", FACTORS[:1])]), np.empty((0, 1)), 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Load > 50 AND deck = Wet Ice", [False, True]),
        ("deck != 'dry' & -load rate >= 0.5", [False, True]),
        ("5 < load / 2 <= 10", [True, False]),
        ("not deck == wet", [True, True]),
        ("load = 20 or 9^9^9^9 < 1", [True, False]),
    ],
)
def test_a_rule_reads_as_it_is_written(text, expected):
    assert Rule(text, FACTORS)(np.array([[20, 0, 0], [80, -0.5, 2]])).tolist() == expected


@pytest.mark.parametrize("text", ["", "load", "wind > 1", "deck = damp", "print(load) > 1", "load.real > 1", "(" * 299])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="Cannot read"):
        Rule(text, FACTORS)


@pytest.mark.parametrize("width", [2, 9])
def test_neighbours_match_a_full_search(width):
    points, queries = np.random.default_rng(0).random((2, 50, width))
    distances, indices = nearest(points, queries, 3)
    np.testing.assert_array_equal(indices, cdist(queries, points).argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(cdist(queries, points))[:, :3])
