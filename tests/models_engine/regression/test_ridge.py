import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse.csgraph import laplacian
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from models_engine.kernels import SumKernel
from models_engine.regression import tuning
from models_engine.regression.ridge import ManifoldRidge, Penalties

KERNEL = SumKernel(np.full(3, 1.5), 1.0, 0.3, 2.0)


def reference_kernel(a, b):
    return rbf_kernel(a, b, gamma=0.5 / 1.5**2) + 0.3 * a @ b.T + 2.0


def sample(count, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, 3))
    return rows, np.sin(2 * rows[:, 0]) + rows[:, 1] + rng.normal(0, 0.1, count)


def source_system(rows, known, penalties):
    """J K + λ_T I + λ_M L K, where J picks the rows that have an output."""
    gram = reference_kernel(rows, rows)
    graph = laplacian(rbf_kernel(rows, gamma=0.5 / (1.5 * penalties.graph_width) ** 2))
    return known[:, None] * gram + penalties.tikhonov * np.eye(len(rows)) + penalties.manifold * graph @ gram


@pytest.mark.parametrize("seed", range(3))
def test_without_the_manifold_term_it_is_kernel_ridge(seed):
    (rows, outputs), new = sample(150, seed), sample(40, 9)[0]
    reference = KernelRidge(alpha=0.05, kernel="precomputed").fit(reference_kernel(rows, rows), outputs)
    fitted = ManifoldRidge(rows, outputs, KERNEL).solve(Penalties(0.05))
    np.testing.assert_allclose(fitted(new), reference.predict(reference_kernel(new, rows)), atol=1e-7)


@pytest.mark.parametrize("share_known", [1.0, 0.4])
def test_it_solves_the_closed_form_and_rows_without_an_output_shape_the_graph(share_known):
    (rows, outputs), new, penalties = sample(120), sample(40, 9)[0], Penalties(0.05, 0.2, 0.4)
    known = np.arange(120) < 120 * share_known
    coefficients = np.linalg.solve(source_system(rows, known, penalties), known * outputs)
    fitted = ManifoldRidge(rows, np.where(known, outputs, np.nan), KERNEL).solve(penalties)
    np.testing.assert_allclose(fitted(new), reference_kernel(new, rows) @ coefficients, atol=1e-7)
    without = ManifoldRidge(rows[known], outputs[known], KERNEL).solve(penalties)
    assert np.allclose(without(new), fitted(new), atol=0.01) == known.all()


def test_the_chosen_penalties_have_the_lowest_gcv_by_its_definition():
    rows, outputs = sample(80)

    def gcv(penalties):
        smoother = reference_kernel(rows, rows) @ np.linalg.inv(source_system(rows, np.ones(80), penalties))
        return 80 * np.sum((outputs - smoother @ outputs) ** 2) / max(80 - tuning.GAMMA * np.trace(smoother), 1e-9) ** 2

    rivals = [
        Penalties(tikhonov, ratio * tikhonov, width)
        for tikhonov in tuning.TIKHONOV_WEIGHTS[14:30]
        for ratio in (0, *tuning.MANIFOLD_RATIOS)
        for width in tuning.GRAPH_WIDTHS
    ]
    assert gcv(tuning.tune_penalties(ManifoldRidge(rows, outputs, KERNEL))) == pytest.approx(min(map(gcv, rivals)))


@pytest.mark.parametrize("log_tikhonov", [-1, -8])
def test_the_gradient_of_the_kernel_score_matches_differences(log_tikhonov):
    score = tuning.KernelScore(*sample(40), np.array([0, 0, 1]))
    point = np.r_[np.random.default_rng(0).normal(0, 0.3, len(score.pull) - 1), log_tikhonov]
    np.testing.assert_allclose(score(point)[1], approx_fprime(point, lambda p: score(p)[0], 1e-6), rtol=1e-3, atol=0.01)


def test_a_hundred_thousand_rows_fit_in_bounded_memory():
    (rows, outputs), (new, truth) = sample(100_000), sample(500, 9)
    tracemalloc.start()
    fitted = ManifoldRidge(rows, outputs, KERNEL, most_centres=200).solve(Penalties(0.01, 1e-4, 0.1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * 2**20
    assert np.std(fitted(new) - truth) < 0.11
