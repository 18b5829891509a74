import numpy as np
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct

from models_engine.kernels import SumKernel, gaussian
from models_engine.lags import lagged


def test_the_sum_kernel_matches_scikit_learn():
    rng = np.random.default_rng(0)
    a, b, scales = rng.normal(size=(7, 3)), rng.normal(size=(5, 3)), np.array([0.5, 1, 4])
    reference = 2 * RBF(scales) + 0.3 * DotProduct(0) + ConstantKernel(5)
    np.testing.assert_allclose(SumKernel(scales, 2, 0.3, 5)(a, b), reference(a, b))


def test_the_gaussian_kernel_keeps_its_precision_far_from_the_origin():
    rows = np.random.default_rng(0).normal(size=(9, 2))
    np.testing.assert_allclose(gaussian(rows + 1e8, rows + 1e8, 1.0), gaussian(rows, rows, 1.0), atol=1e-6)


def test_many_series_are_lagged_as_each_alone():
    many = np.random.default_rng(0).normal(size=(4, 6, 2))
    np.testing.assert_array_equal(lagged(many, [0, 3])[2], lagged(many[2], [0, 3]))
    np.testing.assert_array_equal(lagged(many[2], [0, 3])[5], [*many[2, 5], *many[2, 2]])
    assert lagged(many[2], []).shape == (6, 0)
