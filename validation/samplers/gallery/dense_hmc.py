"""HMC with a dense metric, which takes the target's correlations out of its way."""

from functools import partial

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import Rng, accepts, chain
from closedform.validation.samplers.gallery.hmc import trajectory

# The curvature is raised to this along a flat direction, so that the metric has an inverse.
LEAST_CURVATURE = 1e-6


def curvature(target: Target) -> Array:
    """A metric from differences of the gradient at the origin, made positive definite."""
    half_steps = 0.5 * np.eye(target.dim)
    differences = np.array([target.gradient(-h) - target.gradient(h) for h in half_steps])
    eigenvalues, eigenvectors = np.linalg.eigh((differences + differences.T) / 2)
    positive = np.maximum(np.abs(eigenvalues), LEAST_CURVATURE)
    return np.asarray((eigenvectors * positive) @ eigenvectors.T)


def run(target: Target, metric: Array, factor: Array, draws: int, rng: Rng) -> Array:
    """Momentum is `factor` times standard normals, and its covariance must be `metric`."""
    velocity = partial(np.matmul, np.linalg.inv(metric))

    def step(target: Target, x: Array, rng: Rng) -> Array:
        momentum = factor @ rng.standard_normal(target.dim)
        end, before, after = trajectory(target, x, momentum, velocity, rng)
        return end if accepts(before - after, rng) else x

    return chain(step)(target, draws, rng)


def sample(target: Target, draws: int, rng: Rng) -> Array:
    """One chain, with the target's curvature as its metric."""
    metric = curvature(target)
    return run(target, metric, np.linalg.cholesky(metric), draws, rng)


def transposed_factor(target: Target, draws: int, rng: Rng) -> Array:
    metric = curvature(target)
    # BUG: the factor is transposed. With a diagonal metric nobody would notice.
    return run(target, metric, np.linalg.cholesky(metric).T, draws, rng)
