"""Hyperparameters by generalised cross-validation: GCV = N ‖Y − Ŷ‖² / (N − γ tr S)², where Ŷ = S Y.

The source has γ = 1. Neighbouring rows of a time series are not independent, and that score then prefers a fit
that interpolates them and simulates badly. Counting each degree of freedom twice prevents it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack
from scipy.optimize import minimize

from models_engine.arrays import Floats, Ints
from models_engine.kernels import SumKernel, gaussian
from models_engine.regression.ridge import ManifoldRidge, Penalties, spread

GAMMA = 2.0
TUNING_ROWS = 400
TIKHONOV_WEIGHTS = np.geomspace(1e-7, 1e3, 41)
GRAPH_WIDTHS = (0.05, 0.2)
MANIFOLD_RATIOS = (0.1, 3.0, 100.0)
"""λ_M / λ_T."""


@dataclass(frozen=True)
class Tuned:
    kernel: SumKernel
    score: float


def tune_kernel(rows: Floats, outputs: Floats, series: Ints, most_rows: int = TUNING_ROWS) -> Tuned:
    """Find the kernel's length scales and weights by descending GCV, for standardised rows and outputs.

    `series` numbers the series that each column comes from, and a series' columns go from newest to oldest.
    The Gaussian part keeps the weight 1, since scaling the whole kernel is the same as scaling λ_T.
    """
    known = np.flatnonzero(~np.isnan(outputs))
    known = known[spread(len(known), most_rows)]
    objective = KernelScore(rows[known], outputs[known], series)
    scales = objective.ties.shape[1]
    result = minimize(
        objective,
        np.r_[np.zeros(scales), 0, 0, -3],
        jac=True,
        method="L-BFGS-B",
        bounds=[(-4, 4)] * scales + [(-8, 6), (-8, 6), (-15, 5)],
        options={"maxfun": 30, "ftol": 1e-4},
    )
    return Tuned(objective.kernel(result.x), float(np.exp(2 * result.fun / len(known))))


class KernelScore:
    """½ N log GCV of a fit without the manifold term, plus a weak pull toward one common length scale.

    The parameters are logarithms: those of the length scales, then the linear and constant weights, then λ_T.
    """

    def __init__(self, rows: Floats, outputs: Floats, series: Ints) -> None:
        self.rows, self.outputs = rows, outputs
        self.products = rows @ rows.T
        # A length scale is its series' level, times a growth with the lag, times a little freedom of its own.
        member = (series[:, None] == np.unique(series)).astype(float)
        self.ties = np.hstack([member, member * (member.cumsum(axis=0) - 1) / 5, np.eye(len(series)) / 2])
        self.pull = np.r_[np.ones(self.ties.shape[1]), 0.1, 0.1, 0]

    def kernel(self, parameters: Floats) -> SumKernel:
        width = self.rows.shape[1]
        linear, constant = np.exp(parameters[-3:-1]).tolist()
        return SumKernel(np.exp(self.ties @ parameters[:-3]) * np.sqrt(width), 1.0, linear / width, constant)

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        count, kernel, tikhonov = len(self.rows), self.kernel(parameters), np.exp(parameters[-1])
        bumps = gaussian(self.rows, self.rows, kernel.length_scales)
        system = bumps + kernel.linear * self.products + kernel.constant
        system.flat[:: count + 1] += tikhonov
        inverse = lapack.dpotri(lapack.dpotrf(system, lower=1)[0], lower=1)[0]
        inverse = inverse + np.tril(inverse, -1).T

        # With B = (K + λI)⁻¹, the residual is λBY and tr S = N − λ tr B.
        dual = inverse @ self.outputs
        norm = dual @ dual + 1e-300
        spare = count - GAMMA * (count - tikhonov * np.trace(inverse))
        # Where too few degrees of freedom are spare, the logarithm goes on as its tangent: a wall with a slope.
        wall = max(spare, 0.02 * count)
        value = count * (np.log(count * tikhonov**2 * norm) / 2 - np.log(wall) - (spare - wall) / wall)

        by_system = (inverse @ inverse.T) * (count * GAMMA * tikhonov / wall)
        cross = np.outer(dual * (count / norm / 2), inverse @ dual)
        by_system -= cross
        by_system -= cross.T
        bumps *= by_system
        scaled = self.rows / kernel.length_scales
        by_scale = 2 * (bumps.sum(axis=1) @ scaled**2 - (bumps @ scaled * scaled).sum(axis=0))
        gradient = np.r_[
            by_scale @ self.ties,
            kernel.linear * np.vdot(by_system, self.products),
            kernel.constant * by_system.sum(),
            tikhonov * np.trace(by_system) + count * (1 - GAMMA * tikhonov * np.trace(inverse) / wall),
        ]
        return float(value + self.pull @ parameters**2 / 2), gradient + self.pull * parameters


def tune_penalties(problem: ManifoldRidge, manifold: bool = True) -> Penalties:
    """Find λ_T, λ_M and the graph's width with the lowest GCV on all the problem's rows. λ_M may come out as 0."""
    identity = np.eye(len(problem.gram))
    trials = [_best_tikhonov(problem, identity, 0.0, 1.0)]
    for width in GRAPH_WIDTHS if manifold else ():
        roughness = problem.roughness(width)
        trials += [_best_tikhonov(problem, identity + ratio * roughness, ratio, width) for ratio in MANIFOLD_RATIOS]
    return min(trials, key=lambda trial: trial[0])[1]


def _best_tikhonov(problem: ManifoldRidge, penalty: Floats, ratio: float, width: float) -> tuple[float, Penalties]:
    # One decomposition makes both matrices diagonal, and then every λ_T costs next to nothing.
    strengths, directions = eigh(problem.gram, penalty, check_finite=False)
    strengths = np.maximum(strengths, 0)
    damped = strengths + TIKHONOV_WEIGHTS[:, None]
    explained = ((problem.moment @ directions) ** 2 * (2 * damped - strengths) / damped**2).sum(axis=1)
    spare = np.maximum(problem.count - GAMMA * (strengths / damped).sum(axis=1), 1e-12)
    scores = problem.count * np.maximum(problem.squares - explained, 1e-10 * problem.count) / spare**2
    tikhonov = float(TIKHONOV_WEIGHTS[scores.argmin()])
    return float(scores.min()), Penalties(tikhonov, ratio * tikhonov, width)
