"""The small array operations that the parts of the model share."""

import numpy as np
from scipy.linalg import lapack

from models_engine.arrays import Floats


def squared_distances(first: Floats, second: Floats, floor: float = 0) -> Floats:
    """Between each row of the first and each row of the second, plus a constant. One product does all the work."""
    left, right = np.ones((len(first), first.shape[1] + 2)), np.ones((second.shape[1] + 2, len(second)))
    left[:, 2:], right[2:] = -2 * first, second.T
    # The margin keeps rounding from making a distance negative.
    left[:, 0] = np.einsum("ij,ij->i", first, first) * (1 + 1e-13) + floor
    right[1] = np.einsum("ij,ij->j", right[2:], right[2:]) * (1 + 1e-13)
    return left @ right


def whitener(covariance: Floats) -> Floats:
    """The matrix W for which x @ W has unit covariance."""
    return np.asarray(lapack.dtrtri(lapack.dpotrf(covariance.T, lower=1)[0], lower=1, overwrite_c=1)[0].T)


def shares(logs: Floats) -> Floats:
    """The softmax over the first axis. States come first everywhere, because NumPy is slow along a short last axis."""
    weights = np.exp(logs - logs.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))
