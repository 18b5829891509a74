from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from models_engine.planning.gaussian_process import GaussianProcess, Prior, fit_prior, log_evidence

RNG = np.random.default_rng(0)
X, PATHS = RNG.random((60, 3)), RNG.random((4, 5, 3))
Y = np.sin(5 * X[:, 0]) + X[:, 1] + 0.1 * RNG.standard_normal(60)
LENGTHS = np.array([0.3, 0.8, 2.0])


@pytest.fixture(params=["gaussian", "matern"])
def prior(request):
    return Prior(LENGTHS, signal=1.5, noise=0.1, mean=0.4, shape=request.param)


def kernel(prior):
    return ConstantKernel(1.5**2) * (RBF(LENGTHS) if prior.shape == "gaussian" else Matern(LENGTHS, nu=2.5))


@pytest.mark.parametrize("first", [60, 17])
def test_predictions_match_scikit_learn_whether_fitted_at_once_or_in_blocks(prior, first):
    process = GaussianProcess(prior, X[:first], Y[:first])
    for start in range(first, 60, 5):
        process.extend(X[start : start + 5], Y[start : start + 5])
    reference = GaussianProcessRegressor(kernel(prior), alpha=0.1**2, optimizer=None).fit(X, Y - 0.4)
    for path, mean, covariance in zip(PATHS, *process.predict(PATHS), strict=True):
        expected_mean, expected_covariance = reference.predict(path, return_cov=True)
        np.testing.assert_allclose([mean, process.mean(path)], [expected_mean + 0.4] * 2, atol=1e-9, rtol=0)
        np.testing.assert_allclose(covariance, expected_covariance, atol=1e-9, rtol=0)


def test_the_evidence_and_its_gradient_match_scikit_learn(prior):
    reference = GaussianProcessRegressor(kernel(prior) + WhiteKernel(0.1**2), alpha=0, optimizer=None).fit(X, Y - 0.4)
    expected, slopes = reference.log_marginal_likelihood(reference.kernel_.theta, eval_gradient=True)
    value, gradient = log_evidence(prior, X, Y)
    assert value == pytest.approx(expected)
    np.testing.assert_allclose(gradient, [*slopes[1:4], 2 * slopes[0], 2 * slopes[4]], rtol=1e-6)


def test_a_forecast_error_is_that_of_a_process_that_stopped_earlier(prior):
    (mean,), (covariance,) = GaussianProcess(prior, X[:40], Y[:40]).predict(X[None, 44:45])
    expected = (Y[44] - mean[0]) / np.sqrt(covariance[0, 0] + 0.1**2)
    assert GaussianProcess(prior, X, Y).forecast_errors(5)[44] == pytest.approx(expected)


def test_fitting_finds_the_noise_and_the_input_that_does_not_matter(prior):
    guess = replace(prior, length_scales=np.ones(3), noise=0.5)
    fitted = fit_prior(guess, Prior(np.full(3, 0.01), 0.1, 1e-3), Prior(np.full(3, 100), 10, 10), X, Y)
    assert fitted.noise == pytest.approx(0.1, rel=0.3)
    assert fitted.length_scales[2] > 4 * fitted.length_scales[0]
