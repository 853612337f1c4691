"""Random-walk Metropolis."""

from collections.abc import Callable

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import WALK_SIZE, Rng, accepts, chain


def walk(
    log_density: Callable[[Array], float], x: Array, rng: Rng, size: float = WALK_SIZE
) -> Array:
    """Propose a normal step from x, and accept it or stay."""
    proposal = x + size / np.sqrt(len(x)) * rng.standard_normal(len(x))
    return proposal if accepts(log_density(proposal) - log_density(x), rng) else x


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One transition."""
    return walk(target.log_density, x, rng)


sample = chain(step)


@chain
def no_jacobian(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: steps on the log scale are not symmetric on the parameter's own, and need the Jacobian.
    return walk(lambda y: target.log_prior(y) + target.log_likelihood(y), x, rng)


@chain
def summed_jacobian(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: the vector's whole Jacobian is added to each of its elements, so it counts dim times.
    return walk(lambda y: target.log_density(y) + (target.dim - 1) * target.log_jacobian(y), x, rng)


@chain
def prior_only(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: the likelihood is lost, as when the observations are redrawn each time they are scored.
    return walk(lambda y: target.log_prior(y) + target.log_jacobian(y), x, rng)


@chain
def accepted_only(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: a rejection must repeat the old point. Here it goes unrecorded.
    while (moved := step(target, x, rng)) is x:
        pass
    return moved
