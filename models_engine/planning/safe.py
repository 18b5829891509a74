"""Safe active learning: the most informative next ramp that is safe with probability above 1 − α.

After Zimmer, Meister and Nguyen-Tuong (2018), "Safe Active Learning for Time-Series Modeling with Gaussian Processes".
"""

from itertools import chain

import numpy as np

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.planning.fitting import fit_output
from models_engine.planning.memory import memory
from models_engine.planning.ramps import Log, NoSafeRampError, Ramp, RampSettings
from models_engine.planning.regressors import Regressors
from models_engine.planning.risk import joint_risk
from models_engine.planning.safety import SafetyModel
from models_engine.planning.space import Space

MIN_SAFE_POINTS = 3
REFIT_GROWTH = 1.1
WAY_ON_HEADROOM = 1.25
"""The next fit will differ from this one, and must still find a safe ramp."""


class SafePlanner:
    def __init__(self, settings: RampSettings, log: Log) -> None:
        self.settings, self.space, self.log = settings, Space(settings.inputs), log
        self._fit()

    def observe(self, more: Log) -> None:
        """Learn further points. Hyperparameters are fitted anew after a surprise, or once the log has grown."""
        self.log = self.log.followed_by(more)
        if len(self.log) < REFIT_GROWTH * self._fitted_rows and np.isfinite(more.output + more.safety).all():
            x = self.regressors.of(self.log.inputs, self.log.output)[-len(more) :]
            self.output.extend(x, more.output)
            if self.safety.extend(x, more.safety):
                return
        self._fit()

    def propose(self, seed: int = 0) -> Ramp:
        """The best ramp that is safe with headroom and is no dead end. Failing that, the safest, if it is safe."""
        ends, risks, gains = self._search(np.random.default_rng([seed, len(self.log)]))
        trials = np.unique(np.geomspace(1, max(1, np.isfinite(gains).sum()), 12).astype(int)) - 1
        best = np.lexsort((risks, -gains))[trials]
        rooms = max(self.safety.headroom, WAY_ON_HEADROOM), 1.0
        roomy = ((end, True) for room in rooms for end in ends[best] if self._leaves_a_way_on(end, room))
        safest = ((end, headroom) for headroom in (True, False) for end in ends[np.argsort(risks)[:5]])
        for end, headroom in chain(roomy, safest):
            ramp = self.assess(self.space.rounded(end[None])[0], headroom)
            if ramp.risk < self.settings.alpha:
                return ramp
        raise NoSafeRampError(
            f"No safe ramp: none from the last logged point has a risk below {100 * self.settings.alpha:.3g}%, "
            "so none is proposed. Log more points at inputs that you know to be safe, and end on one."
        )

    def assess(self, end: Floats, headroom: bool = True) -> Ramp:
        """The ramp from the last logged point to `end`."""
        # Twelve digits are exact enough, and spare the reader 0.30000000000000004.
        points = np.char.mod("%.12g", self._points(self.log.inputs[-1], end[None])[0]).astype(float)
        x = self._after(points[None])
        (output,), (output_covariance,) = self.output.predict(x)
        (safety,), (covariance,) = self.safety.predict(x)
        covariance *= self.safety.headroom**2 if headroom else 1
        return Ramp(
            points=points,
            risk=joint_risk(safety, covariance) if self.safety.explored(x)[0] else 1.0,
            headroom=headroom,
            output=output,
            output_spread=np.sqrt(np.maximum(np.diag(output_covariance), 0)),
            safety=self.safety.margin * safety,
            safety_spread=self.safety.margin * np.sqrt(np.diag(covariance)),
        )

    def risks(self, ends: Floats) -> Floats:
        """An upper bound on the risk of the ramp to each end, without headroom."""
        return self.safety.risks(self._after(self._points(self.log.inputs[-1], ends)))

    def holding_risks(self, inputs: Floats) -> Floats:
        """The probability that holding each row of inputs steady is unsafe. It is 1 where nothing was explored."""
        steps = self.regressors.lags + 1 + (self.settings.output_lags and self.settings.output_lags + 6)
        return np.minimum(self.safety.risks(self._after(np.repeat(inputs[:, None], steps, axis=1))[:, -1:]), 1.0)

    def simulate(self, path: Floats) -> Floats:
        """The output expected along a path of inputs that continues the log."""
        return self.output.mean(self._after(path[None])[0])

    def _fit(self) -> None:
        log = self.log
        if np.sum(log.safety >= 0) < MIN_SAFE_POINTS:
            raise NoSafeRampError(
                f"There is no safe starting data, so no ramp is proposed: the log needs at least {MIN_SAFE_POINTS} "
                "safe points. Run a few ramps that you know to be safe."
            )
        if np.isnan(log.output).all():
            raise InputError("The log has no value of the output.")
        if self.settings.output_lags and np.isnan(log.output).any():
            raise InputError(f"Point {np.argmax(np.isnan(log.output)) + 1} lacks the output, which output lags need.")
        for point, column in np.argwhere(np.abs(log.inputs - self.space.low) > 100 * self.space.span)[:1]:
            raise InputError(f"Point {point + 1} has {self.settings.inputs[column].name} far outside its bounds.")
        self._fitted_rows = len(log)
        lags = memory(self.settings, log) if self.settings.lags is None else self.settings.lags
        self.regressors = Regressors(self.settings, log, lags)
        x = self.regressors.of(log.inputs, log.output)
        self.output = fit_output(x, log.output, self.regressors.present)
        self.safety = SafetyModel(self.regressors, self.output, x, log.safety)

    def _after(self, paths: Floats) -> Floats:
        return self.regressors.after(self.log, paths, self.output.mean)

    def _points(self, start: Floats, ends: Floats) -> Floats:
        shares = np.arange(1, self.settings.points + 1)[:, None] / self.settings.points
        return np.clip(start + shares * (ends - start)[:, None], self.space.low, self.space.high)

    def _search(self, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Ends that were tried, with each one's risk and its information, which is −inf if the risk is too high."""
        count = int(np.clip(600_000 / (len(self.output.x) * self.settings.points), 48, 400))
        ends, risks, gains = self.log.inputs[:0], np.empty(0), np.empty(0)
        more = self._scattered(self._origins(count, rng), rng.random((count, 1)), rng)
        for spread in (0.5, 0.2, None):
            x = self._after(self._points(self.log.inputs[-1], more))
            risk, gain = self.safety.risks(x, self.safety.headroom), np.full(len(more), -np.inf)
            safe = risk < self.settings.alpha
            covariances = self.output.predict(x[safe])[1] / self.output.prior.noise**2
            gain[safe] = information(covariances, self.settings.criterion)
            ends, risks, gains = np.vstack([ends, more]), np.append(risks, risk), np.append(gains, gain)
            if spread:
                more = self._scattered(rng.choice(ends[np.lexsort((risks, -gains))[:4]], count // 3), spread, rng)
        return ends, risks, gains

    def _origins(self, count: int, rng: np.random.Generator) -> Floats:
        """Safe logged points, half of them from the rim of the explored region, and the last point."""
        safe = self.safety.safe_inputs
        rim = safe[np.argmax(rng.standard_normal((count // 2, safe.shape[1])) / self.safety.reach @ safe.T, axis=1)]
        logged = self.space.from_unit(np.vstack([rim, rng.choice(safe, count // 3)]))
        return np.vstack([logged, np.tile(self.log.inputs[-1], (count - len(logged), 1))])

    def _scattered(self, origins: Floats, spread: float | Floats, rng: np.random.Generator) -> Floats:
        steps = spread * self.safety.reach * self.space.span * rng.standard_normal(origins.shape)
        return np.asarray(np.clip(origins + steps / np.sqrt(origins.shape[1]), self.space.low, self.space.high))

    def _leaves_a_way_on(self, end: Floats, widening: float) -> bool:
        """Whether staying, going back or making for the middle will be safe after the ramp to `end`."""
        start = self.log.inputs[-1]
        onward = np.array([end, start, (start + end) / 2, np.median(self.log.inputs, axis=0)])
        paths = np.hstack([self._points(start, np.tile(end, (len(onward), 1))), self._points(end, onward)])
        risks = self.safety.next_risks(self._after(paths), self.settings.points, widening)
        return bool(risks.min() < self.settings.alpha)


def information(covariances: Floats, criterion: str) -> Floats:
    """The size of each predictive covariance, given in units of the noise variance.

    The determinant is that of the measurements, noise included. Without the noise it would be rounding error.
    """
    values = np.maximum(np.linalg.eigvalsh(covariances), 0)
    sizes = {"determinant": np.log1p(values).sum(axis=1), "trace": values.sum(axis=1), "eigenvalue": values[:, -1]}
    return np.asarray(sizes[criterion])
