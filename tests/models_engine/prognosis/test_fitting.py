import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, f1_score

from models_engine import storage
from models_engine.errors import InputError
from models_engine.prognosis import lstm
from models_engine.prognosis.fitting import fit_failure_model
from models_engine.prognosis.light import SPANS, Summary
from models_engine.prognosis.model import FailureModel, Quality
from models_engine.prognosis.units import Unit
from shm_app.studies.prognosis.histories import read_history
from tests.fleets import FEATURES, fleet

NEW = fleet(30, seed=1)
FAILS = np.concatenate([unit.remaining <= 10 for unit in NEW])


@pytest.fixture(scope="module")
def model():
    survivors = [replace(unit.until(40), failed=False) for unit in fleet(3, seed=2)]
    return fit_failure_model([*survivors, *fleet(20)], FEATURES, 10)


def test_new_units_get_sharp_and_honest_probabilities(model):
    said = np.concatenate([model.probability(unit) for unit in NEW])
    quality = Quality.of(said, FAILS)
    assert quality.f1 == pytest.approx(f1_score(FAILS, said >= 0.5))
    assert quality.brier == pytest.approx(brier_score_loss(FAILS, said))
    assert quality.f1 > 0.96
    assert quality.calibration_error < 0.02
    assert model.since_new.after.brier < model.since_new.before.brier


def test_features_that_say_nothing_are_not_reported_as_skill():
    rng = np.random.default_rng(0)
    noise = [Unit(unit.cycles, rng.normal(size=unit.values.shape)) for unit in fleet(8)]
    assert fit_failure_model(noise, FEATURES, 10).joined_late.after.f1 < 0.2


@pytest.mark.parametrize("rows", [1, 2, 17, 45])
def test_a_probability_uses_no_later_row_however_short_the_history(model, rows):
    np.testing.assert_allclose(model.probability(NEW[0].until(rows)), model.probability(NEW[0])[:rows], rtol=1e-6)


def test_a_history_that_begins_late_is_not_taken_for_a_new_unit(model):
    tails = [Unit(unit.cycles[-8:], unit.values[-8:]) for unit in NEW]
    assert min(model.probability(tail)[-1] for tail in tails) > 0.9


def test_wear_beyond_anything_seen_and_gaps_still_give_a_high_probability(model):
    values = NEW[0].values + np.outer(np.exp(-NEW[0].remaining / 15), [30, 10])
    values[::4] = np.nan
    assert model.probability(replace(NEW[0], values=values))[-1] > 0.9


def test_the_averages_are_exponentially_weighted_over_the_window():
    summary, unit = Summary(4, np.eye(2), False)(NEW[0]), NEW[0]
    for row in (0, 7, 40):
        window = unit.values[: row + 1][::-1][:20]
        means = [np.average(window, 0, np.exp(-np.arange(len(window)) / (4 * span))) for span in SPANS]
        np.testing.assert_allclose(summary[row], np.concatenate(means))


def test_a_saved_model_loads_the_same_and_a_damaged_one_is_refused(model, monkeypatch):
    data = storage.dump(model)
    np.testing.assert_allclose(storage.load(FailureModel, data).probability(NEW[0]), model.probability(NEW[0]))
    for damaged in (b"", b"unit,cycle\n", data[:-9], data[:-1] + bytes([data[-1] ^ 1])):
        with pytest.raises(InputError, match="not a prognosis model, or it is damaged"):
            storage.load(FailureModel, damaged)
    monkeypatch.setattr(FailureModel, "VERSION", 2)
    with pytest.raises(InputError, match="in format 1"):
        storage.load(FailureModel, data)


@pytest.mark.parametrize(
    ("units", "horizon", "message"),
    [
        ([replace(unit, failed=False) for unit in fleet(5)], 10, "No unit in the history failed"),
        (fleet(2), 10, "At least 3 units must have run to failure, and only 2 did"),
        (fleet(5), 500, "Choose a shorter one"),
        (fleet(5), 0, "at least 1"),
        ([replace(unit, values=unit.values * [0, np.nan]) for unit in fleet(5)], 10, "No feature varies"),
    ],
)
def test_a_history_that_cannot_teach_is_refused(units, horizon, message):
    with pytest.raises(InputError, match=message):
        fit_failure_model(units, FEATURES, horizon)


def test_the_lstm_learns_and_is_saved(monkeypatch):
    pytest.importorskip("torch", reason="the lstm extra is not installed")
    for name, value in {"WINDOW": 6, "EPOCHS": 8, "BATCH": 20, "SIZES": (24, 12)}.items():
        monkeypatch.setattr(lstm, name, value)
    model = storage.load(FailureModel, storage.dump(fit_failure_model(fleet(20), FEATURES, 10, "lstm")))
    assert Quality.of(np.concatenate([model.probability(unit) for unit in NEW]), FAILS).f1 > 0.8


def test_an_lstm_layer_in_numpy_matches_pytorch():
    torch = pytest.importorskip("torch", reason="the lstm extra is not installed")
    torch.manual_seed(0)
    reference, steps = torch.nn.LSTM(3, 5), torch.randn(9, 4, 3)
    by_input, by_state, first, second = (part.detach().numpy() for part in reference.parameters())
    states = lstm.Layer(by_input, by_state, first + second)(steps.numpy())
    np.testing.assert_allclose(states, reference(steps)[0].detach(), atol=1e-6)


def test_without_pytorch_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(lstm, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"shm-labeler\[lstm\]"):
        fit_failure_model(fleet(5), FEATURES, 10, "lstm")


@pytest.mark.skipif("SHM_REAL_DATA" not in os.environ, reason="SHM_REAL_DATA does not name the real data")
def test_turbofans():
    folder = Path(os.environ["SHM_REAL_DATA"], "prognosis")
    train, left = read_history(folder / "train_FD001.txt", "train"), np.loadtxt(folder / "RUL_FD001.txt")
    model = fit_failure_model(train.units, train.features, 30)
    units = read_history(folder / "test_FD001.txt", "test", model.features).units
    fails = np.concatenate([(unit.remaining + more <= 30)[50:] for unit, more in zip(units, left, strict=True)])
    quality = Quality.of(np.concatenate([model.probability(unit)[50:] for unit in units]), fails)
    assert (len(fails), fails.sum()) == (8162, 332)
    assert quality.f1 >= 0.89
    assert quality.brier <= 0.007
