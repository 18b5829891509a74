"""Predictor screening: which factors a response depends on."""

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.planning.neighbours import neighbours_within
from models_engine.planning.space import Space

MAX_ROWS = 2000
MIN_ROWS = 12
MIN_SHARE, CLEAR_SHARE = 0.01, 0.5
"""Both are relative to the strongest factor, so that twenty equal factors are all kept."""


def importance(runs: Floats, response: Floats, nominal: bool, rng: np.random.Generator) -> Floats:
    """Each factor's share of the rise in a forest's out-of-bag error when that factor is shuffled.

    A forest's own split counts would credit a noise factor too, more so as runs gather on a boundary.
    """
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    width = runs.shape[1]
    if len(runs) < MIN_ROWS:
        return np.full(width, 1 / width)
    # Trees work in single precision, which a factor with a large offset would not survive.
    unit = ((runs - runs.min(axis=0)) / np.where(np.ptp(runs, axis=0) > 0, np.ptp(runs, axis=0), 1)).astype(np.float32)
    target = response if nominal else (response - response.mean()) / (response.std() or 1.0)
    rise = np.zeros(width)
    for _ in range(np.clip(20_000 // len(runs), 16, 48)):
        order = rng.permutation(len(runs))[:MAX_ROWS]
        held, bag = np.split(order, [len(order) // 3])
        tree = (ExtraTreeClassifier if nominal else ExtraTreeRegressor)(
            max_features=None, random_state=int(rng.integers(2**31))
        ).fit(unit[bag], target[bag])
        shuffled = np.tile(unit[held], (width + 1, 1, 1))
        for j in range(width):
            shuffled[j, :, j] = rng.permutation(shuffled[j, :, j])
        misses = tree.predict(shuffled.reshape(-1, width)).reshape(width + 1, -1) - target[held]
        errors = np.mean(misses != 0 if nominal else np.abs(misses), axis=1)
        rise += errors[:-1] - errors[-1]
    rise = np.maximum(rise, 0)
    return rise / rise.sum() if rise.any() else np.full(width, 1 / width)


def retained(space: Space, runs: Floats, response: Floats, nominal: bool, shares: Floats) -> Bools:
    """The factors with a clear share, and as many of the next as help each run's neighbours to predict it."""
    used: Bools = shares >= CLEAR_SHARE * shares.max()
    error = _neighbour_errors(space.coordinates(runs, used), response, nominal)
    for j in np.argsort(-shares)[used.sum() :]:
        if shares[j] < MIN_SHARE * shares.max():
            break
        wider = used | (np.arange(len(used)) == j)
        wider_error = _neighbour_errors(space.coordinates(runs, wider), response, nominal)
        gain = error - wider_error
        if gain.mean() > gain.std() / np.sqrt(len(gain)):
            used, error = wider, wider_error
    return used


def _neighbour_errors(points: Floats, response: Floats, nominal: bool) -> Floats:
    """How far each run's response is from its neighbours'. The root keeps a tall step from hiding a low one."""
    differences = response[neighbours_within(points, 4)[1]] - response[:, None]
    return np.asarray(np.mean(differences != 0 if nominal else np.sqrt(np.abs(differences)), axis=1))
