"""The probability that a normal vector has a negative element."""

import numpy as np
from scipy.special import ndtr, ndtri

from models_engine.arrays import Floats

SAMPLES = 256


def risk_bounds(mean: Floats, covariance: Floats) -> Floats:
    """For each of many vectors, the sum of its elements' own risks, which is never below the joint risk."""
    return np.asarray(ndtr(-mean / np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))).sum(axis=-1))


def joint_risk(mean: Floats, covariance: Floats) -> float:
    """Σ pⱼ · E[1 / number of negative elements | element j is negative], where pⱼ is element j's own risk.

    Plain sampling would see no failure at all at a risk of 1 in 10,000. This samples only failures, and its relative
    error stays small however rare they are (Owen, Maximov and Chertkov 2019).
    """
    rng = np.random.default_rng(0)
    spread = np.sqrt(np.diag(covariance))
    own = ndtr(-mean / spread)
    values, vectors = np.linalg.eigh(covariance)
    draws = rng.standard_normal((SAMPLES, len(mean))) * np.sqrt(np.maximum(values, 0)) @ vectors.T
    tails = spread[:, None] * ndtri(np.maximum(own[:, None] * (np.arange(SAMPLES) + 0.5) / SAMPLES, 1e-300))
    given = draws + (tails - draws.T)[:, :, None] * (covariance / spread[:, None] ** 2)[:, None, :]
    failures = np.maximum(np.sum(mean + given < 0, axis=2), 1)
    return float(np.clip(own @ np.mean(1 / failures, axis=1), own.max(), 1))
