"""Gaussian process regression that grows a block at a time (Rasmussen and Williams 2006, chapters 2 and 5)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from models_engine.arrays import Floats
from models_engine.kernels import gaussian, squared_distances

Shape = Literal["gaussian", "matern"]


@dataclass(frozen=True)
class Prior:
    """A constant mean, a Gaussian or Matérn 5/2 kernel, and the standard deviations of the signal and the noise."""

    length_scales: Floats
    signal: float
    noise: float
    mean: float = 0.0
    shape: Shape = "gaussian"

    def __call__(self, a: Floats, b: Floats) -> Floats:
        if self.shape == "gaussian":
            matrix = gaussian(a, b, self.length_scales)
        else:
            matrix = _matern(squared_distances(a / self.length_scales, b / self.length_scales))
        matrix *= self.signal**2
        return matrix

    def within(self, paths: Floats) -> Floats:
        """The covariance among the points of each path: (paths, points, features) to (paths, points, points)."""
        scaled = (paths - paths[:, :1]) / self.length_scales
        norms = np.sum(scaled**2, axis=2)
        squared = np.maximum(norms[:, :, None] + norms[:, None] - 2 * scaled @ scaled.mT, 0)
        return self.signal**2 * (np.exp(-squared / 2) if self.shape == "gaussian" else _matern(squared))


def _matern(squared: Floats) -> Floats:
    """(1 + r + r²/3)·exp(−r) with r² = 5·squared, in the memory of its argument."""
    squared *= 5
    r = np.sqrt(squared)
    squared /= 3
    squared += r
    squared += 1
    squared *= np.exp(np.negative(r, out=r), out=r)
    return squared


class GaussianProcess:
    def __init__(self, prior: Prior, x: Floats, y: Floats) -> None:
        self.prior, self.x = prior, x
        self.factor = self._factorised(prior(x, x))
        self.surprises: Floats = self.whitened(y - prior.mean)
        """Each value's error when predicted from those before it, in standard deviations."""

    def extend(self, x: Floats, y: Floats) -> None:
        """Learn m more values in O(m·n²), by adding rows to the Cholesky factor."""
        cross = self.whitened(self.prior(x, self.x).T).T
        corner = self._factorised(self.prior(x, x) - cross @ cross.T)
        errors = solve_triangular(corner, y - self.prior.mean - cross @ self.surprises, lower=True)
        self.factor = np.asfortranarray(np.block([[self.factor, np.zeros(cross.T.shape)], [cross, corner]]))
        self.x, self.surprises = np.vstack([self.x, x]), np.append(self.surprises, errors)

    def mean(self, x: Floats) -> Floats:
        weights = solve_triangular(self.factor, self.surprises, lower=True, trans="T", check_finite=False)
        return self.prior.mean + self.prior(x, self.x) @ weights

    def predict(self, paths: Floats) -> tuple[Floats, Floats]:
        """The mean (paths, points) and covariance (paths, points, points) of the noise-free function."""
        count, points, width = paths.shape
        cross = self.whitened(self.prior(paths.reshape(-1, width), self.x).T).T.reshape(count, points, len(self.x))
        return self.prior.mean + cross @ self.surprises, self.prior.within(paths) - cross @ cross.mT

    def forecast_errors(self, steps: int) -> Floats:
        """Each value's error when predicted from the values at least `steps` before it, in standard deviations."""
        errors, variances = np.zeros((2, len(self.x)))
        for back in range(min(steps, len(self.x))):
            band = np.diagonal(self.factor, -back)
            errors[back:] += band * self.surprises[: len(band)]
            variances[back:] += band**2
        return np.asarray(errors / np.sqrt(variances))

    def whitened(self, values: Floats) -> Floats:
        """What is left of each row of values once the rows before it have explained what they can. Overwrites them."""
        return solve_triangular(self.factor, values, lower=True, overwrite_b=True, check_finite=False)

    def _factorised(self, matrix: Floats) -> Floats:
        matrix[np.diag_indices_from(matrix)] += self.prior.noise**2
        return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def log_evidence(prior: Prior, x: Floats, y: Floats) -> tuple[float, Floats]:
    """The log marginal likelihood, and its gradient in the logs of the length scales, the signal and the noise."""
    scaled = (x - x.mean(axis=0)) / prior.length_scales
    squared = squared_distances(scaled, scaled)
    if prior.shape == "gaussian":
        kernel = slope = prior.signal**2 * np.exp(-squared / 2)
    else:
        r = np.sqrt(5 * squared)
        decay = prior.signal**2 * np.exp(-r)
        kernel, slope = (1 + r + r**2 / 3) * decay, 5 / 3 * (1 + r) * decay
    factor = cholesky(kernel + prior.noise**2 * np.eye(len(x)), lower=True, check_finite=False)
    weights = cho_solve((factor, True), y - prior.mean, check_finite=False)
    value = -(y - prior.mean) @ weights / 2 - np.log(np.diag(factor)).sum() - len(x) * np.log(2 * np.pi) / 2
    inverse = lapack.dpotri(factor, lower=1)[0]
    inner = np.outer(weights, weights) - inverse - inverse.T + np.diag(np.diag(inverse))
    pulls = inner * slope
    lengths = pulls.sum(axis=1) @ scaled**2 - np.sum(scaled * (pulls @ scaled), axis=0)
    return float(value), np.append(lengths, [np.vdot(inner, kernel), prior.noise**2 * np.trace(inner)])


def fit_prior(guess: Prior, lowest: Prior, highest: Prior, x: Floats, y: Floats) -> Prior:
    """The most probable hyperparameters between two limits, under a wide log-normal belief around a guess."""
    from scipy.optimize import minimize

    centre, low, high = (np.log([*p.length_scales, p.signal, p.noise]) for p in (guess, lowest, highest))
    firmness = np.append(np.ones(len(guess.length_scales)), [0.25, 0.1])

    def unpacked(logs: Floats) -> Prior:
        values = np.exp(logs)
        return Prior(values[:-2], float(values[-2]), float(values[-1]), guess.mean, guess.shape)

    def loss(logs: Floats) -> tuple[float, Floats]:
        value, gradient = log_evidence(unpacked(logs), x, y)
        pull = firmness * (logs - centre)
        # The search stops on a relative change, so the units of y are taken out of the loss.
        return float(pull @ (logs - centre) / 2 - value) / len(x) - np.log(guess.signal), (pull - gradient) / len(x)

    bounds = list(zip(low, high, strict=True))
    start = np.clip(centre, low, high)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 30, "ftol": 1e-4})
    return unpacked(best.x)
