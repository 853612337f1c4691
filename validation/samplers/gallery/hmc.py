"""Hamiltonian Monte Carlo."""

from collections.abc import Callable

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.samplers.gallery.common import Rng, accepts, chain
from closedform.validation.samplers.target import Target

LEAPS = 3


def trajectory(
    target: Target, x: Array, momentum: Array, velocity: Callable[[Array], Array], rng: Rng
) -> tuple[Array, float, float]:
    """Where the leapfrog steps end, and the energy before and after them."""
    size = rng.uniform(0.1, 1.2) / target.dim**0.25  # varied, to suit steep places too
    value, slope = target.log_density_and_gradient(x)
    before = momentum @ velocity(momentum) / 2 - value
    for _ in range(LEAPS):
        momentum = momentum + size / 2 * slope
        x = x + size * velocity(momentum)
        value, slope = target.log_density_and_gradient(x)
        momentum = momentum + size / 2 * slope
    return x, before, momentum @ velocity(momentum) / 2 - value


def step(target: Target, x: Array, rng: Rng) -> Array:
    end, before, after = trajectory(target, x, rng.standard_normal(target.dim), np.asarray, rng)
    return end if accepts(before - after, rng) else x


sample = chain(step)


@chain
def always_accepts(target: Target, x: Array, rng: Rng) -> Array:
    end, _before, after = trajectory(target, x, rng.standard_normal(target.dim), np.asarray, rng)
    return end if accepts(after - after, rng) else x  # BUG: an energy is subtracted from itself.


def separate_runs(target: Target, draws: int, rng: Rng) -> Array:
    # BUG: each element is saved from a run of its own. Marginals are right, but not the joint.
    return np.column_stack([sample(target, draws, rng)[:, i] for i in range(target.dim)])


def one_seed(target: Target, draws: int, rng: Rng) -> Array:
    return sample(target, draws, np.random.default_rng(42))  # BUG: every chain gets this seed.
