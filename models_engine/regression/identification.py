"""Identify a dynamic system from one record of its inputs and output, then predict or simulate another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.regression.narx import Narx, Orders, Run, filled
from models_engine.regression.response import Response, fit_response
from models_engine.regression.ridge import ManifoldRidge, Penalties, spread
from models_engine.regression.tuning import Tuned, tune_kernel, tune_penalties

FEWEST_ROWS = 30
SEARCH_ROWS = 2000
TRIALS = 5
TRIAL_ROWS = 200
ORDERS = [
    *(Orders(inputs, 0, outputs) for inputs, outputs in [(1, 0), (2, 1), (3, 2), (4, 3), (7, 6), (11, 3), (11, 10)]),
    Orders(24, 0, 2),
    *(Orders(0, response, outputs) for response, outputs in [(1, 0), (3, 0), (8, 0), (3, 2), (8, 6)]),
    Orders(4, 4, 3),
]


@dataclass(frozen=True)
class Scale:
    """Takes a record to the standardised values that the models see."""

    input_mean: Floats
    input_spread: Floats
    mean: float
    spread: float

    def __call__(self, inputs: Floats, outputs: Floats) -> tuple[Floats, Floats]:
        inputs = np.column_stack([filled(column) for column in inputs.T])
        return (inputs - self.input_mean) / self.input_spread, (outputs - self.mean) / self.spread


@dataclass(frozen=True)
class Member:
    model: Narx
    penalties: Penalties
    weight: float


@dataclass(frozen=True)
class System:
    scale: Scale
    response: Response
    predictor: Narx
    """The model with the lowest GCV, which is the best one step ahead."""
    simulators: list[Member]

    def predict(self, inputs: Floats, outputs: Floats) -> Floats:
        """Each output one step ahead, from the measured outputs before it."""
        inputs, outputs = self.scale(inputs, outputs)
        run = Run(inputs, self.response(inputs, outputs[:0]), outputs)
        return self.predictor.predict(run) * self.scale.spread + self.scale.mean

    def simulate(self, inputs: Floats, warmup: Floats) -> Floats:
        """The outputs that follow from `inputs` and the first few outputs alone. Those are returned as given."""
        run = _free_run(self.response, *self.scale(inputs, warmup))
        simulated = sum(member.weight * member.model.predict(run) for member in self.simulators)
        return np.where(np.isnan(run.outputs), simulated, run.outputs) * self.scale.spread + self.scale.mean


def identify(
    inputs: Floats,
    outputs: Floats,
    warmup: int = 10,
    manifold: bool = True,
    progress: Callable[[float], None] = lambda done: None,
) -> System:
    """Search the lag orders, each with hyperparameters of its own. `inputs` is (rows, inputs); NaN is missing.

    A good step ahead does not promise a good simulation. So each model also simulates stretches of the record
    that it was refitted without, from `warmup` outputs, and the models are averaged by how well they did.
    """
    count = int((~np.isnan(outputs)).sum())
    if count < FEWEST_ROWS:
        raise InputError(f"A fit needs at least {FEWEST_ROWS} rows with an output, and there are {count}.")
    spreads = np.nanstd(inputs, axis=0)
    if not (np.nanmax(inputs, axis=0) > np.nanmin(inputs, axis=0)).any():
        raise InputError("The inputs never change, so their effect on the output cannot be learned.")
    scale = Scale(
        np.nanmean(inputs, axis=0),
        np.where(np.nanmax(inputs, axis=0) > np.nanmin(inputs, axis=0), spreads, np.inf),
        float(np.nanmean(outputs)),
        float(np.nanstd(outputs)) or 1.0,
    )
    inputs, outputs = scale(inputs, outputs)
    response = fit_response(inputs, outputs)
    search = _Search(Run(inputs, response(inputs, outputs), outputs), response, warmup)

    candidates = []
    for done, orders in enumerate(ORDERS):
        progress(done / len(ORDERS))
        if candidate := search.candidate(orders, manifold):
            candidates.append(candidate)
    errors = np.array([candidate.simulation_error for candidate in candidates]) + 1e-12
    weights = (errors.min() / errors) ** 2
    weights[weights < 0.05] = 0
    members = [
        Member(search.fit_all(candidate), candidate.penalties, weight / weights.sum())
        for candidate, weight in zip(candidates, weights, strict=True)
        if weight
    ]
    return System(scale, response, search.fit_all(min(candidates, key=lambda c: c.tuned.score)), members)


@dataclass(frozen=True)
class _Candidate:
    orders: Orders
    tuned: Tuned
    penalties: Penalties
    simulation_error: float


class _Search:
    def __init__(self, run: Run, response: Response, warmup: int) -> None:
        self.run = run
        low, high = float(np.nanmin(run.outputs)), float(np.nanmax(run.outputs))
        self.limits = (2 * low - high, 2 * high - low)
        self.trials = []
        for part in np.array_split(np.flatnonzero(~np.isnan(run.outputs)), TRIALS):
            stretch = np.arange(part[0], part[:TRIAL_ROWS][-1] + 1)
            given = stretch[: min(warmup, len(stretch) // 3)]
            self.trials.append((stretch, _free_run(response, run.inputs[stretch], run.outputs[given])))

    def candidate(self, orders: Orders, manifold: bool) -> _Candidate | None:
        rows, outputs = orders.examples(self.run)
        if (~np.isnan(outputs)).sum() < max(4 * rows.shape[1], FEWEST_ROWS - 5) and orders != ORDERS[0]:
            return None
        tuned = tune_kernel(rows, outputs, orders.series(self.run.inputs.shape[1]))
        known, unknown = np.flatnonzero(~np.isnan(outputs)), np.flatnonzero(np.isnan(outputs))
        sample = np.union1d(known[spread(len(known), SEARCH_ROWS)], unknown[spread(len(unknown), SEARCH_ROWS)])
        problem = ManifoldRidge(rows[sample], outputs[sample], tuned.kernel)
        penalties = tune_penalties(problem, manifold)
        errors = []
        for stretch, trial in self.trials:
            held = sample[(sample >= stretch[0]) & (sample <= stretch[-1] + orders.outputs)]
            model = Narx(orders, problem.without(rows[held], outputs[held]).solve(penalties), self.limits)
            misses = (model.predict(trial) - self.run.outputs[stretch])[np.isnan(trial.outputs)]
            errors.append(np.sqrt(np.nanmean(misses**2)))
        # Averaging root errors keeps one stretch of pure extrapolation from deciding alone.
        return _Candidate(orders, tuned, penalties, float(np.mean(errors)) ** 2)

    def fit_all(self, candidate: _Candidate) -> Narx:
        problem = ManifoldRidge(*candidate.orders.examples(self.run), candidate.tuned.kernel)
        return Narx(candidate.orders, problem.solve(candidate.penalties), self.limits)


def _free_run(response: Response, inputs: Floats, warmup: Floats) -> Run:
    outputs = np.full(len(inputs), np.nan)
    outputs[: len(warmup)] = warmup
    return Run(inputs, response(inputs, warmup), outputs)
