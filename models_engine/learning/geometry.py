"""The small array operations that the parts of the model share."""

import numpy as np
from scipy.linalg import lapack

from models_engine.arrays import Floats


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of the first and each row of the second."""
    distances = first @ (-2 * second.T)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)


def whitener(covariance: Floats) -> Floats:
    """The matrix W for which x @ W has unit covariance."""
    return np.ascontiguousarray(lapack.dtrtri(lapack.dpotrf(covariance, lower=1)[0], lower=1)[0].T)


def shares(logs: Floats) -> Floats:
    """The softmax over the first axis. States come first everywhere, because NumPy is slow along a short last axis."""
    weights = np.exp(logs - logs.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))
