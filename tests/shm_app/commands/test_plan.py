import csv
import shlex

import numpy as np
import pytest

from benchmarks.planning_systems import SYSTEMS
from labeling.spreadsheets import write_csv
from models_engine.errors import InputError
from shm_app.cli import run

A, B, C = np.random.default_rng(0).random((3, 120))
RUNS = {"Load": 100 * A, "wind": B, "deck": np.where(C > 0.5, "wet", "dry"), "fails": np.where(A > 0.6, "yes", "no")}
START = SYSTEMS["girder"].start(np.random.default_rng(0))
LOG = {"a": START.inputs[:, 0], "b": START.inputs[:, 1], "y": START.output, "z": START.safety}
SAFE = "safe --inputs a,b --output y --bounds a=-10:100,B=0:100"


@pytest.fixture
def plan(tmp_path, capsys):
    def call(columns, command):
        (tmp_path / "runs.csv").write_bytes(write_csv(columns))
        run("plan", [*shlex.split(command), str(tmp_path / "runs.csv")])
        out, err = capsys.readouterr()
        return list(csv.DictReader(out.splitlines())), err

    return call


def test_gaps_keep_to_bounds_and_rules(plan):
    runs, _ = plan(RUNS, "gaps --factors load,deck --runs 6 --bounds load=0:200 --disallow 'load > 100 and deck = wet'")
    assert [(run["deck"], run["reason"]) for run in runs] == [("dry", "gap")] * 6
    assert all(100 < float(run["load"]) <= 200 for run in runs)


def test_boundary_gives_reasons_and_reports_the_screening(plan):
    runs, said = plan(RUNS, "boundary --factors load,wind,deck --responses fails --runs 10")
    assert said == "deck has the levels 'dry', 'wet'.\nfails depends on load. Screened out: wind, deck.\n"
    assert (len(runs), runs[0]["reason"]) == (10, "midpoint of fails")
    assert np.median([abs(float(run["load"]) - 60) for run in runs]) < 3


def test_safe_prints_a_ramp_from_the_last_point(plan):
    points, said = plan(LOG, f"{SAFE} --safety z --points 4")
    path = np.array([START.inputs[-1], *([float(point["a"]), float(point["b"])] for point in points)])
    np.testing.assert_allclose(path, np.linspace(path[0], path[-1], 5))
    assert "(1% allowed)" in said


def test_safe_takes_a_limit_and_a_total_risk(plan):
    points, said = plan(LOG, f"{SAFE} --safety y --limits :18 --total-risk 0.05 --ramps 50")
    path = np.vstack([START.inputs, [[float(point["a"]), float(point["b"])] for point in points]])
    assert SYSTEMS["girder"].respond(path)[0].max() < 18
    assert "(0.1% allowed)" in said


@pytest.mark.parametrize(
    ("columns", "command", "message"),
    [
        (RUNS, "gaps --factors load,snow --runs 3", "no column 'snow'"),
        (RUNS, "gaps --factors load --runs 0", "between 1 and 5000"),
        (RUNS, "gaps --factors load --runs 3 --bounds wind=0:1", "wind is not one of load"),
        ({"a": [1, None, 3], "b": [1, 2, 3]}, "gaps --factors a,b --runs 3", "Row 3 has no value of a"),
        ({"a": [1, "2..5", 3, 4, 5], "b": [1] * 5}, "gaps --factors a --runs 3", "row 3"),
        (RUNS, "boundary --factors load --responses fails --runs 3 --goal fails=min", "numeric response"),
        (LOG, f"{SAFE} --safety z --alpha 5", "0.01 means 1%"),
        (LOG, f"{SAFE} --safety z --bounds a=0:100", "lacks b"),
        (LOG | {"z": -START.safety}, f"{SAFE} --safety z", "no safe starting data"),
    ],
)
def test_a_refusal_names_its_cause_and_proposes_nothing(plan, capsys, columns, command, message):
    with pytest.raises(InputError, match=message):
        plan(columns, command)
    assert not capsys.readouterr().out
