import itertools

import numpy as np

from models_engine.simulation import BENDING_STIFFNESS, MASS, natural_frequencies, simulate_bridge


def test_a_single_span_matches_the_closed_form():
    exact = np.arange(1, 5) ** 2 * np.pi / (2 * 40**2) * np.sqrt(BENDING_STIFFNESS / MASS)
    np.testing.assert_allclose(natural_frequencies(spans=(40,)), exact, rtol=1e-3)


def test_the_story_is_frost_then_a_sensor_fault_then_damage():
    bridge = simulate_bridge()
    episodes = [state for state, _ in itertools.groupby(bridge.states) if state != "normal"]
    assert list(dict.fromkeys(episodes)) == ["frost", "sensor fault", "damage"]
    first = {state: bridge.values[bridge.states == state, 0].mean() for state in ("damage", "normal", "frost")}
    assert first["damage"] < first["normal"] < first["frost"]
