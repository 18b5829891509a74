"""The model of the safety indicator, and how far it is trusted."""

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.planning.fitting import NOISY, fit_safety
from models_engine.planning.gaussian_process import GaussianProcess
from models_engine.planning.neighbours import nearest
from models_engine.planning.regressors import Regressors
from models_engine.planning.risk import risk_bounds

DEEPEST = -3.0
"""Past its limit, an exponential indicator falls to values that would drown all others."""
SCATTER = 0.1
"""Noise up to this share of the margin may be dynamics that the lags miss, so it counts as real."""
REACH = 0.15
SURPRISE = 3.0
MOST_HEADROOM = 1.8


class SafetyModel:
    """Works in units of the usual margin: the mean of the safe values logged.

    The expected output is one more regressor. An indicator often follows the output, and a limit met at one input is
    then foreseen at all others that give the same output.
    """

    def __init__(self, regressors: Regressors, output: GaussianProcess, x: Floats, z: Floats) -> None:
        self.regressors, self.output = regressors, output
        self.margin = float(np.mean(z[z >= 0])) or 1.0
        self.process = fit_safety(self._with_output(x), self._scaled(z), regressors.present)
        self.safe_inputs = x[z >= 0][:, regressors.present]
        self._calibrate()

    def extend(self, x: Floats, z: Floats) -> bool:
        """Learn more points, and tell whether they went as expected."""
        self.process.extend(self._with_output(x), self._scaled(z))
        self.safe_inputs = np.vstack([self.safe_inputs, x[z >= 0][:, self.regressors.present]])
        self._calibrate()
        return bool(np.abs(self.process.surprises[-len(z) :]).max() < SURPRISE)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, covariance = self.process.predict(self._with_output(x))
        return mean, self._widened(covariance)

    def explored(self, x: Floats) -> Bools:
        """Whether all points of each path are within reach of a point that was safe. No risk allowed lifts this."""
        inputs = x[..., self.regressors.present] / self.reach
        distances = nearest(self.safe_inputs / self.reach, inputs.reshape(-1, len(self.reach)))[0]
        return np.asarray(distances.reshape(x.shape[:2]).max(axis=1) <= 1)

    def risks(self, x: Floats, widening: float = 1.0) -> Floats:
        """An upper bound on the risk of each path: infinite if it is unexplored."""
        risks, explored = np.full(len(x), np.inf), self.explored(x)
        mean, covariance = self.predict(x[explored])
        risks[explored] = risk_bounds(mean, widening**2 * covariance)
        return risks

    def next_risks(self, x: Floats, points: int, widening: float) -> Floats:
        """The risk of each path after its first `points`, once those are measured and turn out rather badly."""
        mean, covariance = self.process.predict(self._with_output(x))
        first, then = slice(points), slice(points, None)
        measured = covariance[:, first, first] + self.process.prior.noise**2 * np.eye(points)
        learned = covariance[:, then, first] @ np.linalg.solve(measured, covariance[:, first, then])
        worse = mean[:, then] - np.sqrt(np.maximum(np.diagonal(learned, axis1=1, axis2=2), 0))
        return risk_bounds(worse, widening**2 * self._widened(covariance[:, then, then] - learned))

    def _calibrate(self) -> None:
        worst = -self.process.forecast_errors(self.regressors.settings.points).min()
        self.distrust = float(np.clip(worst / SURPRISE, 1, 4))
        """Widens every forecast, if the log holds a ramp that went worse than the model can explain."""
        # Heavy noise already keeps ramps far from the limit, unless a high risk is allowed.
        least = min(1 + 2.5 * self.regressors.settings.alpha, MOST_HEADROOM)
        self.headroom = least + (MOST_HEADROOM - least) / (1 + (self.process.prior.noise / NOISY) ** 2)
        """Widens a ramp's forecast again, because the search seeks out the model's most hopeful errors."""
        extent = np.ptp(self.safe_inputs, axis=0)
        self.reach: Floats = np.clip(extent, 0.005, REACH) * np.sqrt(max(1, len(extent) / 2))

    def _widened(self, covariance: Floats) -> Floats:
        scatter = min(self.process.prior.noise, SCATTER)
        return self.distrust**2 * (covariance + scatter**2 * np.eye(covariance.shape[1]))

    def _with_output(self, x: Floats) -> Floats:
        expected = self.output.mean(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], 1)
        return np.concatenate([x, self.regressors.scaled_output(expected)], axis=-1)

    def _scaled(self, z: Floats) -> Floats:
        return np.maximum(z / self.margin, DEEPEST)
