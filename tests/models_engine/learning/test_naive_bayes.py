import numpy as np
import pytest
from scipy import special, stats

from models_engine.learning.naive_bayes import NaiveBayes


def fitted(values, states, step=10_000):
    model = NaiveBayes.blank(values.shape[1])
    for start in range(0, len(values), step):
        model.observe(values[start : start + step])
        model.learn(values[start : start + step], states[start : start + step])
    return model


def reference(values, states, points):
    centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    keys, counts = np.unique(states[states > 0], return_counts=True)
    joint = np.log((counts + counts.sum() / len(keys)) / (2 * counts.sum()))[:, None] + np.zeros(len(points))
    for row, key in enumerate(keys):
        for feature in range(values.shape[1]):
            members = (values[states == key, feature] - centre[feature]) / spread[feature]
            members = members[~np.isnan(members)]
            n, mean = len(members), members.mean() if len(members) else 0
            variance = (1 + np.sum((members - mean) ** 2) + n / (n + 1) * mean**2) / (n + 1)
            predictive = stats.t(n + 1, n * mean / (n + 1), np.sqrt(variance * (1 + 1 / (n + 1))))
            joint[row] += np.nan_to_num(predictive.logpdf((points[:, feature] - centre[feature]) / spread[feature]))
    return joint


@pytest.fixture(params=[0, 0.3])
def data(request):
    random = np.random.default_rng(0)
    states = np.append(random.integers(0, 3, 59), 7)
    values = random.normal(size=(60, 12)) + states[:, None]
    values[random.random(values.shape) < request.param] = np.nan
    return values, states


def test_predictives_match_scipy_even_far_out(data):
    points = np.vstack([data[0], np.full(12, 1e30), np.full(12, np.nan)])
    joint, posterior = reference(*data, points), fitted(*data).posterior(points)
    assert posterior.log_likelihood == pytest.approx(special.logsumexp(joint, axis=0))
    assert posterior.probabilities == pytest.approx(special.softmax(joint, axis=0).T)
    assert posterior.entropy == pytest.approx(stats.entropy(special.softmax(joint, axis=0)), abs=1e-9)


def test_online_equals_batch(data):
    assert fitted(*data, step=1).log_joint(data[0]) == pytest.approx(fitted(*data).log_joint(data[0]))


@pytest.mark.parametrize("size", [3, 1e30])
def test_learning_then_unlearning_restores_the_model(data, size):
    model, extra, states = fitted(*data), np.full((3, 12), float(size)), np.array([1, 7, 9])
    before = model.log_joint(data[0])
    model.learn(extra, states)
    model.unlearn(extra, states, *data)
    assert model.log_joint(data[0]) == pytest.approx(before)


def test_constant_and_absent_features_drop_out(data):
    values, states = data
    wider = np.column_stack([values, np.full(60, 0.1), np.full(60, np.nan)])
    assert fitted(wider, states, step=7).log_joint(wider) == pytest.approx(fitted(*data).log_joint(values))
