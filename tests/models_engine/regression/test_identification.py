import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

from labeling.reading import read_table
from models_engine.errors import InputError
from models_engine.regression.identification import identify

NOISE = 0.02
INPUTS = np.repeat(np.random.default_rng(0).uniform(-1, 2, (100, 2)), 3, axis=0)
HIDDEN = lfilter([0, 0.2], [1, -1.6, 0.8], INPUTS @ [1, -0.4])
OUTPUTS = np.abs(HIDDEN) + np.random.default_rng(1).normal(0, NOISE, 300)


@pytest.fixture(scope="module")
def rectifier():
    outputs = OUTPUTS[:200].copy()
    outputs[[40, 41, 90]] = np.nan
    return identify(1000 * INPUTS[:200], outputs + 50)


def test_a_rectified_resonance_is_simulated_from_mid_motion(rectifier):
    simulated = rectifier.simulate(1000 * INPUTS[200:], OUTPUTS[200:210] + 50) - 50
    np.testing.assert_allclose(simulated[:10], OUTPUTS[200:210])
    # The median, because the largest swing goes beyond any that was fitted.
    assert np.median(np.abs(simulated - OUTPUTS[200:])[10:]) < 1.5 * NOISE


def test_without_a_warmup_the_simulation_settles_on_the_truth(rectifier):
    simulated = rectifier.simulate(1000 * INPUTS[200:], np.empty(0)) - 50
    assert np.abs(simulated - OUTPUTS[200:])[50:].mean() < 0.1 * OUTPUTS.std()


def test_a_step_ahead_sees_only_earlier_outputs(rectifier):
    predicted = rectifier.predict(1000 * INPUTS[200:], OUTPUTS[200:] + 50)
    assert np.abs(predicted - 50 - OUTPUTS[200:])[30:].mean() < 0.15 * OUTPUTS.std()
    for row in (0, 60):
        changed = OUTPUTS[200:] + 50 + (np.arange(100) >= row)
        np.testing.assert_allclose(rectifier.predict(1000 * INPUTS[200:], changed)[: row + 1], predicted[: row + 1])


@pytest.mark.parametrize("outputs", [np.full(30, 7.0), 2 * INPUTS[::3, 0][:30]])
def test_the_fewest_rows_and_a_constant_input_beside_a_real_one_are_enough(outputs):
    inputs = np.c_[INPUTS[::3, 0][:30], np.ones(30)]
    np.testing.assert_allclose(identify(inputs, outputs).simulate(inputs, outputs[:3]), outputs, atol=0.05)


def test_an_output_that_is_seldom_read_is_enough():
    exact = np.tanh(INPUTS[:, 0])
    system = identify(INPUTS[:, :1], np.where(np.arange(300) % 9, np.nan, exact))
    assert np.abs(system.simulate(INPUTS[:, :1], np.empty(0)) - exact).mean() < 0.02


def test_data_that_cannot_teach_is_refused():
    with pytest.raises(InputError, match="at least 30 rows with an output, and there are 12"):
        identify(INPUTS[:12], OUTPUTS[:12])
    with pytest.raises(InputError, match="never change"):
        identify(np.ones((50, 1)), OUTPUTS[:50])


@pytest.mark.skipif("SHM_REAL_DATA" not in os.environ, reason="SHM_REAL_DATA does not name the real data")
@pytest.mark.parametrize(("record", "published"), [("11", 0.10), ("12", 0.074)])
def test_the_coupled_drives_beat_the_published_errors(record, published):
    table = read_table(Path(os.environ["SHM_REAL_DATA"], "dynamics", "DATAUNIF.csv"))
    inputs, outputs = table.numbers(f"u{record}")[:, None], table.numbers(f"z{record}")
    simulated = identify(inputs[:400], outputs[:400]).simulate(inputs[400:], outputs[400:410])
    assert np.sqrt(np.mean((simulated - outputs[400:])[10:] ** 2)) <= published
