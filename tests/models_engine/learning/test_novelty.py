import numpy as np
import pytest

from models_engine.learning import Budget, Learner
from models_engine.simulation import simulate_bridge
from tests.models_engine.learning.streams import PLENTY, observe, records, simulate, started, teach


@pytest.mark.parametrize("features", [1, 4, 8, 24])
@pytest.mark.parametrize("seed", range(3))
def test_a_sudden_shift_of_five_deviations_is_unfamiliar_within_three_records(features, seed):
    values, _ = simulate([(1, 300), (2, 3)], features, seed=seed)
    learner = started(values)
    novelties = [observe(learner, values, row, row + 1).novelties[0] for row in range(300, 303)]
    assert max(novelties) > 0.5


@pytest.mark.parametrize("features", [1, 4, 8, 24])
@pytest.mark.parametrize("labels", [1, 10])
def test_a_quiet_stream_flags_under_one_record_in_a_thousand(features, labels):
    values, _ = simulate([(1, 10_000)], features)
    learner = Learner(features)
    observe(learner, values, 0, 10)
    teach(learner, values, np.arange(labels), 1)
    assert np.mean(observe(learner, values, 10, 10_000).novelties > 0.5) < 0.001


def test_unfamiliar_records_are_urgent_with_no_budget_left():
    values, _ = simulate([(1, 300), (2, 10)], apart=8)
    learner = started(values, 310)
    [request] = learner.requests(Budget(0, 0.02), [], [], 20)
    assert (request.kind, request.urgent, request.reference) == ("unfamiliar", True, 1)
    assert request.id > 300
    assert request.deviations[0] == pytest.approx(8, abs=3)
    assert np.abs(request.deviations[1:]).max() < 4


def test_a_slow_drift_is_never_absorbed_and_raises_a_query():
    values, _ = simulate([(1, 20_000)])
    values[:, 0] += np.linspace(0, 8, len(values))
    learner = started(values, 19_900)
    assert np.mean(observe(learner, values, 19_900, 20_000).novelties > 0.5) > 0.9
    assert learner.requests(PLENTY, [], [], 20)[0].kind == "unfamiliar"


@pytest.mark.parametrize("ramp", [1, 300])
def test_persistence_does_not_carry_a_state_over_known_damage(ramp):
    values, truth = simulate([(1, 200), (2, 100), (1, 3400)], apart=7)
    values[3300:, 0] += np.minimum(np.arange(1, 401) / ramp, 1) * 7
    learner = started(values, 3300)
    rows = np.arange(50, 3300, 50)
    teach(learner, values, rows, truth[rows])
    assert np.mean(observe(learner, values, 3300, 3700).states[ramp:] == 2) > 0.98


def test_a_label_makes_its_like_familiar():
    values, _ = simulate([(1, 300), (2, 200)], apart=12)
    learner = started(values, 310)
    teach(learner, values, 309, 1)
    assert np.mean(observe(learner, values, 310, 500).novelties > 0.5) < 0.05


def test_a_constant_feature_that_moves_is_unfamiliar():
    values, _ = simulate([(1, 303)])
    values[:, 2] = np.where(np.arange(303) < 300, 1e9, 1e9 + 1)
    assert observe(started(values), values, 300, 303).novelties.min() > 0.99


def test_a_label_on_the_very_first_record_does_not_make_the_next_ones_unfamiliar():
    values, _ = simulate([(1, 60)])
    learner = Learner(6)
    observe(learner, values, 0, 1)
    teach(learner, values, 0, 1)
    assert observe(learner, values, 1, 60).novelties.max() < 0.5


@pytest.mark.parametrize("seen", [10, 20, 50])
def test_a_shift_early_in_a_stream_stays_unfamiliar(seen):
    values, _ = simulate([(1, seen), (2, 300)], features=2, apart=12)
    assert observe(started(values, seen), values, seen, seen + 300).novelties.min() > 0.5


def test_a_state_with_one_label_does_not_swallow_a_sensor_fault():
    bridge = simulate_bridge()
    truth = np.unique(bridge.states, return_inverse=True)[1] + 1
    fault, learner = bridge.states == "sensor fault", Learner(5)
    observe(learner, bridge.values, 0, len(truth))
    rows = np.append(np.arange(0, fault.argmax(), 84), len(truth) - 20)
    teach(learner, bridge.values, rows, truth[rows])
    flagged = learner.revise(records(bridge.values, np.arange(len(truth))), np.zeros_like(truth)).novelties > 0.5
    assert flagged[fault].mean() > 0.95
    assert flagged[~fault].mean() < 0.02
