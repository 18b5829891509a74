"""What the models of a safe campaign see at each point: the inputs, their past and, for NARX, past outputs."""

from collections.abc import Callable

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.lags import lagged
from models_engine.planning.ramps import Log, RampSettings
from models_engine.planning.space import Space


class Regressors:
    """Scaled so that each input's bounds, and the range of the outputs in the log, measure 1."""

    def __init__(self, settings: RampSettings, log: Log, lags: int) -> None:
        self.settings, self.space, self.lags = settings, Space(settings.inputs), lags
        self.lowest = np.nanmin(log.output)
        self.range = np.nanmax(log.output) - self.lowest or 1.0
        width = len(settings.inputs)
        self.present: Bools = np.arange(width * (lags + 1) + settings.output_lags) < width

    def scaled_output(self, output: Floats) -> Floats:
        return np.asarray((output - self.lowest) / self.range)

    def of(self, inputs: Floats, output: Floats) -> Floats:
        exogenous = lagged((inputs - self.space.low) / self.space.span, range(self.lags + 1))
        past = lagged(self.scaled_output(output)[..., None], range(1, self.settings.output_lags + 1))
        return np.concatenate([exogenous, past], axis=-1)

    def after(self, log: Log, paths: Floats, predict: Callable[[Floats], Floats]) -> Floats:
        """Along (paths, points, inputs) that continue the log. Predictions stand in for the outputs yet to come."""
        count, steps, _ = paths.shape
        past = min(max(self.lags, self.settings.output_lags, 1), len(log.output))
        inputs = np.concatenate([np.tile(log.inputs[-past:], (count, 1, 1)), paths], axis=1)
        output = np.tile(np.append(log.output[-past:], np.zeros(steps)), (count, 1))
        if self.settings.output_lags:
            for step in range(past, past + steps - 1):
                window = slice(step - past, step + 1)
                output[:, step] = predict(self.of(inputs[:, window], output[:, window])[:, -1])
        return self.of(inputs, output)[:, past:]
