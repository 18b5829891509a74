"""Kernels between two sets of rows. Each returns a matrix with a row per row of `a` and a column per row of `b`."""

from dataclasses import dataclass

import numpy as np

from models_engine.arrays import Floats


def squared_distances(a: Floats, b: Floats) -> Floats:
    """‖a − b‖² for every pair of rows.

    >>> squared_distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]]))
    array([[25.]])
    """
    # Expanding the square makes this one matrix product, but cancels badly far from the origin.
    centre = b.mean(axis=0) if len(b) else 0.0
    a, b = a - centre, b - centre
    distances = a @ (-2 * b.T)
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return np.maximum(distances, 0, out=distances)


def gaussian(a: Floats, b: Floats, length_scales: Floats | float) -> Floats:
    """exp(−½ Σ (aᵢ − bᵢ)² / ℓᵢ²), with one length scale ℓ for all dimensions or one for each.

    >>> gaussian(np.array([[0.0, 0.0]]), np.array([[1.0, 10.0]]), np.array([1.0, 10.0])).round(4)
    array([[0.3679]])
    """
    exponent = squared_distances(a / length_scales, b / length_scales)
    exponent *= -0.5
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class SumKernel:
    """Gaussian + linear + constant, each with its weight. Far from the data, only the last two remain."""

    length_scales: Floats
    nonlinear: float = 1.0
    linear: float = 1.0
    constant: float = 1.0

    def __call__(self, a: Floats, b: Floats) -> Floats:
        matrix = gaussian(a, b, self.length_scales)
        matrix *= self.nonlinear
        matrix += (self.linear * a) @ b.T
        matrix += self.constant
        return matrix
