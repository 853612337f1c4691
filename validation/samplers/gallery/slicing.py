"""Slice sampling along a random axis, with a bracket that shrinks (Neal, 2003)."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import Rng, accepts, chain

# The bracket never steps out, so it starts about as wide as a standard normal's bulk.
WIDTH = 5.0


def slice_move(target: Target, x: Array, behind: float, rng: Rng) -> Array:
    """Move within the slice. `behind` is the share of the first bracket that lies behind x."""
    direction = np.eye(1, target.dim, rng.integers(target.dim))[0]
    level = target.log_density(x) - rng.exponential()
    low, high = -behind * WIDTH, (1 - behind) * WIDTH
    while True:
        distance = rng.uniform(low, high)
        proposal = x + distance * direction
        if target.log_density(proposal) >= level:
            return np.asarray(proposal)
        if distance < 0:
            low = distance
        else:
            high = distance


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One transition, with x placed uniformly in the first bracket."""
    return slice_move(target, x, rng.random(), rng)


sample = chain(step)


@chain
def lopsided_bracket(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: x must be equally likely anywhere in the first bracket. Here it favours one end.
    return slice_move(target, x, 0.8 * rng.random(), rng)


@chain
def extra_accept(target: Target, x: Array, rng: Rng) -> Array:
    moved = step(target, x, rng)
    # BUG: the move is valid as it is. This accept step counts the likelihood a second time.
    return moved if accepts(target.log_likelihood(moved) - target.log_likelihood(x), rng) else x
