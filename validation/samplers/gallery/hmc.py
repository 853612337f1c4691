"""Hamiltonian Monte Carlo."""

from collections.abc import Callable

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import Rng, accepts, chain

LEAPFROG_STEPS = 3
# The step size is drawn afresh from this range for each trajectory, to suit steep places too.
STEP_SIZES = 0.1, 1.2


def trajectory(
    target: Target, x: Array, momentum: Array, velocity: Callable[[Array], Array], rng: Rng
) -> tuple[Array, float, float]:
    """Where the leapfrog steps end, and the energy before and after them."""
    size = rng.uniform(*STEP_SIZES) / target.dim**0.25
    log_density, gradient = target.log_density_and_gradient(x)
    before = momentum @ velocity(momentum) / 2 - log_density
    for _ in range(LEAPFROG_STEPS):
        momentum = momentum + size / 2 * gradient
        x = x + size * velocity(momentum)
        log_density, gradient = target.log_density_and_gradient(x)
        momentum = momentum + size / 2 * gradient
    after = momentum @ velocity(momentum) / 2 - log_density
    return x, before, after


def unit_velocity(momentum: Array) -> Array:
    """With the identity as the metric, velocity is momentum."""
    return momentum


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One transition."""
    momentum = rng.standard_normal(target.dim)
    end, before, after = trajectory(target, x, momentum, unit_velocity, rng)
    return end if accepts(before - after, rng) else x


sample = chain(step)


@chain
def always_accepts(target: Target, x: Array, rng: Rng) -> Array:
    momentum = rng.standard_normal(target.dim)
    end, _before, after = trajectory(target, x, momentum, unit_velocity, rng)
    return end if accepts(after - after, rng) else x  # BUG: an energy is subtracted from itself.


def separate_runs(target: Target, draws: int, rng: Rng) -> Array:
    # BUG: each element is saved from a run of its own. Marginals are right, but not the joint.
    return np.column_stack([sample(target, draws, rng)[:, i] for i in range(target.dim)])


def one_seed(target: Target, draws: int, rng: Rng) -> Array:
    return sample(target, draws, np.random.default_rng(42))  # BUG: every chain gets this seed.
