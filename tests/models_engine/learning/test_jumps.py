import numpy as np
import pytest

from models_engine.learning import Learner, jumps
from tests.models_engine.learning.streams import observe, simulate, started


@pytest.mark.parametrize("features", [3, 32, 70, 300])
@pytest.mark.parametrize("moved", [0, -1])
def test_a_step_in_any_one_feature_is_a_jump_and_noise_is_none(features, moved):
    values = np.random.default_rng(features).normal(size=(420, features))
    values[400:, moved] += 8 + features**0.5
    scores = jumps.scan(values, 0, len(values)).scores[0]
    assert scores[200:400].max() < jumps.THRESHOLD < scores[400:403].max()


def test_a_wide_scan_does_not_depend_on_batches():
    values = np.random.default_rng(0).normal(size=(400, 70))
    first = jumps.scan(values[:390], 0, 390)
    rest = jumps.scan(values, 0, 10, first.yardsticks[:, -1])
    assert np.allclose(np.hstack([first.scores, rest.scores]), jumps.scan(values, 0, 400).scores)


def test_a_learner_stored_with_groups_of_another_width_goes_on(monkeypatch):
    values, _ = simulate([(1, 340)], features=70)
    with monkeypatch.context() as patch:
        patch.setattr(jumps, "WIDEST", 70)
        stored = started(values).to_bytes()
    learner = Learner.from_bytes(stored)
    assert all(observe(learner, values, row, row + 1).states == 1 for row in range(300, 340))
