"""Nearest neighbours among runs."""

import numpy as np

from models_engine.arrays import Floats, Ints

TREE_DIMENSIONS = 6
"""Above this, a k-d tree visits most of its leaves, and a matrix product is faster."""


def nearest(points: Floats, queries: Floats, count: int = 1) -> tuple[Floats, Ints]:
    """The distances to, and indices of, each query's `count` nearest points, the nearest first."""
    from scipy.spatial import KDTree

    if points.shape[1] <= TREE_DIMENSIONS:
        distances, indices = KDTree(points).query(queries, list(range(1, count + 1)))
        return np.asarray(distances), np.asarray(indices, dtype=np.int64)
    found = np.empty((len(queries), count), dtype=np.int64)
    half_norms = 0.5 * np.sum(points**2, axis=1)
    step = max(1, 200_000 // len(points))
    for start in range(0, len(queries), step):
        block = queries[start : start + step] @ points.T
        np.subtract(half_norms, block, out=block)
        best = block.argmin(axis=1)[:, None] if count == 1 else block.argpartition(count - 1, axis=1)[:, :count]
        found[start : start + step] = best
    gaps = np.linalg.norm(points[found] - queries[:, None], axis=2)
    order = gaps.argsort(axis=1)
    return np.take_along_axis(gaps, order, axis=1), np.take_along_axis(found, order, axis=1)


def neighbours_within(points: Floats, count: int) -> tuple[Floats, Ints]:
    """As `nearest`, for each point among the others."""
    distances, indices = nearest(points, points, min(count + 1, len(points)))
    # Among repeats of one setting, a run need not be listed as its own nearest.
    others = np.argsort(indices == np.arange(len(indices))[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(distances, others, axis=1), np.take_along_axis(indices, others, axis=1)


def spread_out(points: Floats, room: Floats, count: int, weights: Floats | float = 1.0) -> Ints:
    """Pick up to `count` points in turn, each with the most weighted room. A pick takes room from those around it."""
    squared, factor = room**2, np.square(weights)
    columns = np.ascontiguousarray(points.T)
    norms = np.sum(points**2, axis=1)
    picked: list[int] = []
    for _ in range(min(count, len(points))):
        best = int(np.argmax(squared * factor))
        if (squared * factor)[best] <= 0 or squared[best] < 1e-12:
            break
        picked.append(best)
        np.minimum(squared, norms - 2 * (points[best] @ columns) + norms[best], out=squared)
        squared[best] = 0.0
    return np.array(picked, dtype=np.int64)
