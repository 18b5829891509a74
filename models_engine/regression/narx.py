"""One NARX model: the output as a function of recent inputs and of its own past. All values are standardised."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models_engine.arrays import Floats, Ints
from models_engine.lags import lagged
from models_engine.regression.ridge import Regression


class Run(NamedTuple):
    """A stretch of a system's record. `response` is the hidden linear response; a missing output is NaN."""

    inputs: Floats
    response: Floats
    outputs: Floats


class Orders(NamedTuple):
    """How many values of each series the model sees: from the present back, but outputs from the last row back."""

    inputs: int
    response: int
    outputs: int

    def regressors(self, run: Run) -> Floats:
        return np.hstack(
            [
                lagged(run.inputs, range(self.inputs)),
                lagged(run.response[:, None], range(self.response)),
                lagged(run.outputs[:, None], range(1, self.outputs + 1)),
            ]
        )

    def series(self, inputs: int) -> Ints:
        """The series behind each column of the regressors."""
        return np.array([*range(inputs)] * self.inputs + [inputs] * self.response + [inputs + 1] * self.outputs)

    def examples(self, run: Run) -> tuple[Floats, Floats]:
        """Regressors and outputs to fit. A row whose past had to be filled in keeps its place in the graph only."""
        outputs = np.where(np.isnan(self.regressors(run)).any(axis=1), np.nan, run.outputs)
        outputs[: max(self.inputs - 1, self.response - 1, self.outputs)] = np.nan
        return self.regressors(run._replace(outputs=filled(run.outputs))), outputs


@dataclass(frozen=True)
class Narx:
    orders: Orders
    regression: Regression
    limits: tuple[float, float]
    """Feedback can run away outside the fitted range, so it stops here."""

    def predict(self, run: Run) -> Floats:
        """Each output from the measured ones before it. The model's own value stands in for a missing one."""
        outputs, back = run.outputs.copy(), np.arange(1, self.orders.outputs + 1)
        rows = self.orders.regressors(run)
        if self.orders.outputs:
            missing = np.flatnonzero(np.isnan(outputs))
            outputs[missing] = 0.0
            for now in missing:
                rows[now, -len(back) :] = outputs[np.maximum(now - back, 0)]
                outputs[now] = min(max(self.regression(rows[now : now + 1])[0], self.limits[0]), self.limits[1])
            # The first row has no past, and must not be shown its own output.
            rows = self.orders.regressors(run._replace(outputs=outputs))
            rows[0, -len(back) :] = 0.0
        return np.clip(self.regression(rows), *self.limits)


def filled(values: Floats) -> Floats:
    """A series with straight lines across its gaps."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])
