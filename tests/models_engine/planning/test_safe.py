from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from benchmarks.planning_systems import SYSTEMS
from models_engine.planning import fitting
from models_engine.planning.memory import memory
from models_engine.planning.ramps import CRITERIA, Log, NoSafeRampError, RampSettings
from models_engine.planning.risk import joint_risk, risk_bounds
from models_engine.planning.safe import SafePlanner, information
from models_engine.planning.space import Factor

GIRDER = SYSTEMS["girder, exponential indicator"]
SETTINGS = RampSettings(GIRDER.inputs)
START = GIRDER.start(np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_risk_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(1, 0.6, (4, 4))
    covariance = root @ root.T
    mean = rng.uniform(1.5, 2.5, 4) * np.sqrt(np.diag(covariance))
    expected = 1 - multivariate_normal(-mean, covariance, seed=0).cdf(np.zeros(4))
    assert joint_risk(mean, covariance) == pytest.approx(expected, rel=0.06)
    assert risk_bounds(mean, covariance) >= expected


def test_the_joint_risk_stays_exact_when_it_is_tiny():
    assert joint_risk(np.full(5, 6.0), np.eye(5)) == pytest.approx(5 * norm.sf(6), rel=0.01)
    assert joint_risk(np.full(5, 6.0), np.ones((5, 5))) == pytest.approx(norm.sf(6), rel=0.01)


def test_the_criteria_are_the_determinant_the_trace_and_the_largest_eigenvalue():
    covariance = np.array([[[2.0, 1.0], [1.0, 2.0]]])
    assert [information(covariance, name)[0] for name in CRITERIA] == pytest.approx([np.log(8), 4, 3])


@pytest.mark.parametrize("options", [{}, {"output_lags": 2, "criterion": "trace"}])
def test_a_campaign_explores_safely_in_ramps_that_join(options):
    rng, planner = np.random.default_rng(1), SafePlanner(replace(SETTINGS, **options), START)
    for _ in range(14):
        ramp = planner.propose()
        path = np.vstack([planner.log.inputs, ramp.points])
        np.testing.assert_allclose(np.diff(path[-6:], 2, axis=0), 0, atol=1e-8)
        assert ramp.risk < 0.01
        assert planner.space.allows(ramp.points).all()
        more, unsafe = GIRDER.measure(path, 5, rng)
        assert not unsafe
        planner.observe(more)
    assert np.ptp(planner.log.output) > 2 * np.ptp(START.output)
    back = np.linspace(planner.log.inputs[-1], GIRDER.home, 11)[1:]
    truth = GIRDER.respond(np.vstack([planner.log.inputs, back]))[0][-10:]
    assert np.abs(planner.simulate(back) - truth).mean() < 1


def test_the_lags_follow_the_memory_of_the_system():
    def lags(name):
        return memory(RampSettings(SYSTEMS[name].inputs), SYSTEMS[name].start(np.random.default_rng(0), ramps=30))

    assert lags("first experiment") == 2
    assert min(lags("creep"), lags("oscillator")) >= 4


def test_unexplored_inputs_are_not_safe_at_any_risk():
    planner = SafePlanner(replace(SETTINGS, alpha=0.99), replace(START, safety=np.ones(50)))
    assert planner.holding_risks(np.array([[15.0, 15.0], [60.0, 15.0]])) == pytest.approx([0, 1], abs=1e-6)
    assert planner.assess(np.array([90.0, 90.0])).risk == 1
    assert np.abs(planner.propose().points - 15).max() < 20


def test_wide_bounds_do_not_make_a_flat_start_bold():
    wide = RampSettings((Factor("u1", -1000, 1000), Factor("u2", -1000, 1000)), alpha=0.2)
    assert np.abs(SafePlanner(wide, replace(START, safety=np.ones(50))).propose().points - 15).max() < 20


def test_without_safe_starting_data_nothing_is_proposed():
    with pytest.raises(NoSafeRampError, match="no safe starting data"):
        SafePlanner(SETTINGS, replace(START, safety=-START.safety))


def test_from_deep_in_the_unsafe_region_nothing_is_proposed():
    path = np.vstack([START.inputs, np.linspace(START.inputs[-1], [95, 95], 11)[1:]])
    with pytest.raises(NoSafeRampError, match="No safe ramp"):
        SafePlanner(SETTINGS, Log(path, *GIRDER.respond(path))).propose()


def test_units_do_not_matter():
    inputs = tuple(Factor(f.name, 5 + f.low / 1024, 5 + f.high / 1024) for f in GIRDER.inputs)
    other = SafePlanner(RampSettings(inputs), Log(5 + START.inputs / 1024, 1e6 * START.output - 3, 1e-4 * START.safety))
    expected = SafePlanner(SETTINGS, START).propose().points
    np.testing.assert_allclose((other.propose().points - 5) * 1024, expected, atol=0.01)


@pytest.mark.parametrize(
    "log",
    [
        Log(np.full((3, 2), 15.0), np.zeros(3), np.ones(3)),
        replace(START, output=np.where(np.arange(50) % 3, START.output, np.nan)),
        replace(START, safety=np.where(np.arange(50) % 3, START.safety, np.nan)),
    ],
    ids=["at rest", "outputs missing", "safety missing"],
)
def test_a_thin_log_still_gives_a_small_step(log):
    assert np.abs(SafePlanner(SETTINGS, log).propose().points - 15).max() < 20


def test_a_long_log_is_thinned_but_keeps_its_worst_and_latest_points(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_ROWS", 32)
    planner = SafePlanner(replace(SETTINGS, lags=2), START)
    kept = planner.safety.process.x[:, :2] * 100
    assert len(kept) == 32
    for row in (START.safety.argmin(), -1):
        assert np.isclose(kept, START.inputs[row]).all(axis=1).any()
