import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

from models_engine.calibration import fit_platt, reliability
from models_engine.errors import InputError


def test_platt_is_logistic_regression_on_smoothed_targets():
    random = np.random.default_rng(0)
    scores = random.normal(size=80)
    outcomes = random.random(80) < special.expit(2 * scores - 1)
    targets = np.where(outcomes, 1 - 1 / (outcomes.sum() + 2), 1 / ((~outcomes).sum() + 2))
    peer = LogisticRegression(C=1e12, tol=1e-10)
    peer.fit(np.tile(scores, 2)[:, None], np.repeat([1, 0], 80), np.append(targets, 1 - targets))
    expected = peer.predict_proba(scores[:, None])[:, 1]
    assert fit_platt(scores * 1e6 + 1e9, outcomes).probability(scores * 1e6 + 1e9) == pytest.approx(expected, abs=1e-5)


def test_equal_scores_give_the_smoothed_rate():
    assert fit_platt([3, 3], [True, True]).probability([0, 3]) == pytest.approx(0.75)


def test_scores_must_be_finite():
    with pytest.raises(InputError, match="finite"):
        fit_platt([np.nan], [True])


def test_reliability_compares_what_was_said_with_what_happened():
    bins = reliability([0.1, 0.1, 0.9, 1.0], [0, 1, 1, 1], bins=5)
    assert (bins.predicted.tolist(), bins.observed.tolist(), bins.counts.tolist()) == ([0.1, 0.95], [0.5, 1], [2, 2])
    assert bins.error == pytest.approx(0.225)
