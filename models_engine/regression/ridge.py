"""The closed-form minimiser of Σ (y − g(x))² + λ_T ‖g‖² + λ_M FᵀLF, where F holds g at the graph's rows.

With every row as a centre this is the source's (K + λ_T I + λ_M L K) c = Y. It is solved in the coordinates of
a pivoted Cholesky factor of K, so that keeping fewer centres gives the Nyström approximation by the same code.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular

from models_engine.arrays import Floats, Ints
from models_engine.kernels import SumKernel, gaussian

GRAPH_ROWS = 1000
MOST_CENTRES = 500
BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Penalties:
    tikhonov: float
    manifold: float = 0.0
    graph_width: float = 1.0
    """The width of the graph's Gaussian edge weights, in units of the kernel's length scales."""


@dataclass(frozen=True)
class Regression:
    """g(x) = Σ cᵢ K(x, xᵢ)."""

    kernel: SumKernel
    centres: Floats
    coefficients: Floats

    def __call__(self, rows: Floats) -> Floats:
        kernel, centres, weights = self.kernel, self.centres, self.coefficients
        # The linear and constant parts collapse to one slope and one offset.
        values = rows @ (kernel.linear * weights @ centres) + kernel.constant * weights.sum()
        for start in range(0, len(rows), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            values[block] += gaussian(rows[block], centres, kernel.length_scales) @ (kernel.nonlinear * weights)
        return np.asarray(values)


class ManifoldRidge:
    """One problem, ready to be solved under any penalties. Rows whose output is NaN shape only the graph."""

    def __init__(self, rows: Floats, outputs: Floats, kernel: SumKernel, most_centres: int = MOST_CENTRES) -> None:
        self.kernel = kernel
        self._graph = rows[spread(len(rows), GRAPH_ROWS)]
        factor, pivots, rank, _ = lapack.dpstrf(kernel(self._graph, self._graph), lower=1, tol=1e-10)
        rank = min(rank, most_centres)
        self._centres = self._graph[pivots[:rank] - 1]
        self._factor = np.tril(factor[:rank, :rank])
        self._graph_features = np.tril(factor[:, :rank])[np.argsort(pivots)]
        self._roughness: dict[float, Floats] = {}

        self.count, self.squares = 0, 0.0
        self.gram, self.moment = np.zeros((rank, rank)), np.zeros(rank)
        self._add(rows, outputs, 1)

    def without(self, rows: Floats, outputs: Floats) -> "ManifoldRidge":
        """The problem in which these of its rows have no output."""
        rest = copy(self)
        rest._add(rows, outputs, -1)
        return rest

    def roughness(self, graph_width: float) -> Floats:
        """The quadratic form of FᵀLF, with the graph Laplacian L = D − W."""
        if graph_width not in self._roughness:
            edges = gaussian(self._graph, self._graph, graph_width * self.kernel.length_scales)
            features = self._graph_features
            self._roughness[graph_width] = features.T @ (edges.sum(axis=1)[:, None] * features - edges @ features)
        return self._roughness[graph_width]

    def solve(self, penalties: Penalties) -> Regression:
        system = self.gram + penalties.tikhonov * np.eye(len(self.gram))
        if penalties.manifold:
            system += penalties.manifold * self.roughness(penalties.graph_width)
        weights = cho_solve(cho_factor(system), self.moment)
        return Regression(self.kernel, self._centres, solve_triangular(self._factor, weights, lower=True, trans="T"))

    def _add(self, rows: Floats, outputs: Floats, sign: int) -> None:
        known = np.flatnonzero(~np.isnan(outputs))
        self.count += sign * len(known)
        self.squares += sign * float(outputs[known] @ outputs[known])
        for start in range(0, len(known), BLOCK_ROWS):
            block = known[start : start + BLOCK_ROWS]
            products = self.kernel(rows[block], self._centres).T
            features = solve_triangular(self._factor, products, lower=True, overwrite_b=True, check_finite=False)
            self.gram = self.gram + sign * (features @ features.T)
            self.moment = self.moment + sign * (features @ outputs[block])


def spread(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, one from each equal stretch.

    The place within a stretch is random, or a daily cycle could be sampled at the same hour every time.
    """
    if count <= most:
        return np.arange(count)
    edges = np.linspace(0, count, most + 1).astype(np.int64)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
