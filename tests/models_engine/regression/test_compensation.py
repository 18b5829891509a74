import numpy as np
import pytest

from models_engine import storage
from models_engine.errors import InputError
from models_engine.regression.compensation import Compensation, fit_compensation
from models_engine.simulation import NOISE, natural_frequencies, simulate_bridge

VALUES = simulate_bridge(100, crack=0.05).values[:, [0, 4]]
TIMES, NAMES, HEALTHY = 3600 * 10**6 * np.arange(2400), ["f1", "temperature"], 1500
SCATTER = NOISE * natural_frequencies()[0]


@pytest.fixture(scope="module")
def baseline():
    values = VALUES[:HEALTHY].copy()
    values[100, 0] = values[200, 1] = -9999
    values[300:320, 0] = np.nan
    return storage.load(Compensation, storage.dump(fit_compensation(TIMES[:HEALTHY], values, NAMES, ["temperature"])))


def test_the_weather_goes_and_the_damage_stays(baseline):
    residuals = baseline.residuals(VALUES, baseline.expected(TIMES, VALUES))
    drop = (natural_frequencies() - natural_frequencies(0.05))[0]
    assert residuals[HEALTHY:2200, 0].std() < 1.25 * SCATTER
    assert residuals[-100:, 0].mean() == pytest.approx(-drop, rel=0.15)
    assert np.isnan(residuals[:, 1]).all()
    assert baseline.order > 1  # The deck follows the air late.


def test_what_is_expected_ignores_the_feature_itself_and_the_distant_past(baseline):
    expected = baseline.expected(TIMES, VALUES)
    np.testing.assert_array_equal(baseline.expected(TIMES, VALUES * [0, 1]), expected)
    recent = slice(-baseline.memory - 1, None)
    np.testing.assert_allclose(baseline.expected(TIMES[recent], VALUES[recent])[-1], expected[-1])


def test_a_pause_cuts_the_past_off(baseline):
    times = TIMES + (np.arange(2400) >= 1300) * TIMES[100]
    np.testing.assert_allclose(baseline.expected(times, VALUES)[1300:], baseline.expected(TIMES[1300:], VALUES[1300:]))


def test_a_missing_condition_is_bridged_briefly(baseline):
    values = VALUES.copy()
    values[1600:1700, 1] = np.nan
    missing = np.isnan(baseline.expected(TIMES, values)[:, 0])
    assert np.flatnonzero(missing).tolist() == list(range(1616, 1700))


def test_conditions_outside_the_range_are_flagged(baseline):
    values = np.array([[4.0, 10], [4.0, 45], [4.0, -30], [4.0, np.nan]])
    assert baseline.conditions.outside(values)[:, 0].tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (VALUES[:20], "at least 30 records, and the period has 20"),
        (VALUES[:50] * [1, 0], "“temperature” does not vary"),
        (VALUES[:50] * [1, np.nan], "“temperature” does not vary"),
        (VALUES[:50] * [np.nan, 1], "No other feature has 30 values"),
    ],
)
def test_a_period_that_cannot_teach_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        fit_compensation(TIMES[: len(values)], values, NAMES, ["temperature"])
