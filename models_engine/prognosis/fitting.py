"""Fitting and calibrating. Rows of one unit are alike, so every split is by unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from models_engine.arrays import Bools, Floats
from models_engine.calibration import fit_platt
from models_engine.errors import InputError
from models_engine.prognosis.light import Light, fit_light
from models_engine.prognosis.lstm import Lstm, fit_lstm
from models_engine.prognosis.model import FailureModel, Head, Quality
from models_engine.prognosis.units import Unit, fit_scaler

FEWEST_FAILURES = 3
FOLDS = 5
INDEX_COUNTS = (0, 1, 2, 3)


def fit_failure_model(
    units: Sequence[Unit],
    features: Sequence[str],
    horizon: float,
    kind: str = "light",
    progress: Callable[[float], None] = lambda done: None,
) -> FailureModel:
    """Learn the probability that at most `horizon` cycles are left. Features that never vary are dropped."""
    units = _with_known_outcomes(units, horizon)
    values = np.vstack([unit.values for unit in units])
    varying = np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values)).tolist()
    if not varying:
        raise InputError("No feature varies in the history, so there is nothing to predict from.")
    scaler = fit_scaler(values[:, varying])
    units = [scaler(replace(unit, values=unit.values[:, varying])) for unit in units]
    first_cycle = float(np.median([unit.cycles[0] for unit in units]))
    step = float(np.median(np.concatenate([np.diff(unit.cycles) for unit in units])))

    # Dealing the failed units out first gives every fold its share of them.
    shuffled = sorted(np.random.default_rng(0).permutation(len(units)), key=lambda index: not units[index].failed)
    units = [units[index] for index in shuffled]
    if kind == "lstm":
        heads = _lstm_heads(units, horizon, progress)
    else:
        rows = max(round(horizon / step), 1)
        heads = [
            _light_head(units, horizon, rows, True, lambda done: progress(0.6 * done)),
            _light_head(units, horizon, rows, False, lambda done: progress(0.6 + 0.4 * done)),
        ]
    return FailureModel([features[index] for index in varying], horizon, first_cycle, step, scaler, *heads)


def _with_known_outcomes(units: Sequence[Unit], horizon: float) -> list[Unit]:
    """Drop each survivor's last horizon: nobody knows whether it would have failed just after."""
    if horizon <= 0:
        raise InputError("The horizon must be at least 1.")
    failed = [unit for unit in units if unit.failed]
    if not failed:
        raise InputError("No unit in the history failed, so there is no failure to learn from.")
    if len(failed) < FEWEST_FAILURES:
        raise InputError(f"At least {FEWEST_FAILURES} units must have run to failure, and only {len(failed)} did.")
    if sum(unit.remaining[0] > horizon for unit in failed) < FEWEST_FAILURES:
        raise InputError(
            f"Fewer than {FEWEST_FAILURES} failed units lived longer than the horizon of {horizon:g}. "
            "Choose a shorter one."
        )
    known = [unit if unit.failed else unit.until(unit.cycles[-1] - horizon) for unit in units]
    return [unit for unit in known if len(unit.cycles)]


def _light_head(
    units: Sequence[Unit], horizon: float, rows: int, since_new: bool, progress: Callable[[float], None]
) -> Head:
    """Score each unit by models fitted without it, keep the best design or two, and calibrate on those scores."""
    outcomes, folds = _outcomes(units, horizon), min(FOLDS, len(units))
    designs = [count for count in INDEX_COUNTS if count <= units[0].values.shape[1]]
    scores = {}
    for done, count in enumerate(designs):
        progress(done / len(designs))
        rests = ([unit for index, unit in enumerate(units) if index % folds != fold] for fold in range(folds))
        fits = [fit_light(rest, horizon, rows, count, since_new) for rest in rests]
        scores[count] = np.concatenate([fits[index % folds].score(unit) for index, unit in enumerate(units)])

    def loss(counts: Sequence[int]) -> float:
        mean = np.mean([scores[count] for count in counts], axis=0)
        return float(np.mean((fit_platt(mean, outcomes).probability(mean) - outcomes) ** 2))

    ranked = sorted(designs, key=lambda count: loss([count]))
    chosen = min((ranked[:1], ranked[:2]), key=loss)
    scorers = [fit_light(units, horizon, rows, count, since_new) for count in chosen]
    return _calibrated(scorers, None, np.mean([scores[count] for count in chosen], axis=0), outcomes)


def _lstm_heads(units: Sequence[Unit], horizon: float, progress: Callable[[float], None]) -> list[Head]:
    """Two units in five are held out to stop the training and to calibrate, as in the source."""
    validation = [unit for index, unit in enumerate(units) if index % 5 in (1, 3)]
    network = fit_lstm([unit for i, unit in enumerate(units) if i % 5 not in (1, 3)], validation, horizon, progress)
    scores = (
        np.concatenate([network.score(replace(unit, since_new=since_new)) for unit in validation])
        for since_new in (True, False)
    )
    return [_calibrated([], network, score, _outcomes(validation, horizon)) for score in scores]


def _outcomes(units: Sequence[Unit], horizon: float) -> Bools:
    return np.concatenate([unit.remaining <= horizon for unit in units])


def _calibrated(scorers: list[Light], network: Lstm | None, scores: Floats, outcomes: Bools) -> Head:
    platt = fit_platt(scores, outcomes)
    before, after = Quality.of(expit(scores), outcomes), Quality.of(platt.probability(scores), outcomes)
    return Head(scorers, network, platt, before, after)
