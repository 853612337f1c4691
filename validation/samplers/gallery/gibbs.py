"""Metropolis-within-Gibbs: a sweep updates one element at a time."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import WALK_SIZE, Rng, accepts, chain


def update(target: Target, x: Array, i: int, reference: float, rng: Rng) -> Array:
    """Propose a new x[i], and judge it against `reference`, the log density at x."""
    proposal = x.copy()
    proposal[i] += WALK_SIZE * rng.standard_normal()
    return proposal if accepts(target.log_density(proposal) - reference, rng) else x


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One sweep, in which each update starts from what the last one left."""
    for i in range(target.dim):
        x = update(target, x, i, target.log_density(x), rng)
    return x


sample = chain(step)


@chain
def simultaneous(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: every update starts from the old state, and not from what the last one left.
    return np.array(
        [update(target, x, i, target.log_density(x), rng)[i] for i in range(target.dim)]
    )


@chain
def old_reference(target: Target, x: Array, rng: Rng) -> Array:
    reference = target.log_density(x)  # BUG: it is not refreshed when an element moves.
    for i in range(target.dim):
        x = update(target, x, i, reference, rng)
    return x


def stale_density(target: Target, draws: int, rng: Rng) -> Array:
    # BUG: each element remembers the log density from its own last turn. Others have moved since.
    remembered = [target.log_density(target.start)] * target.dim

    def sweep(target: Target, x: Array, rng: Rng) -> Array:
        for i in range(target.dim):
            x = update(target, x, i, remembered[i], rng)
            remembered[i] = target.log_density(x)
        return x

    return chain(sweep)(target, draws, rng)
