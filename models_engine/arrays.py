"""The array types used throughout, and the largest value they may hold."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

LARGEST_VALUE = 1e30
"""Sums of squares of such values stay far from overflow, so no record can poison a model."""
