"""The Metropolis-adjusted Langevin algorithm: a random walk that drifts uphill."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.samplers.gallery.common import Rng, accepts, chain, squared_length
from closedform.validation.samplers.target import Target


def propose(target: Target, x: Array, rng: Rng) -> tuple[Array, float, float, float]:
    """A proposal, its gain in log density, and the log densities of going there and coming back."""
    # The size is varied, to suit steep places too.
    size = np.exp(rng.uniform(-1.5, 0.7)) / target.dim ** (1 / 6)
    here, slope_here = target.log_density_and_gradient(x)
    noise = rng.standard_normal(target.dim)
    proposal = x + size**2 / 2 * slope_here + size * noise
    there, slope_there = target.log_density_and_gradient(proposal)
    noise_back = (x - proposal - size**2 / 2 * slope_there) / size
    return proposal, there - here, -squared_length(noise) / 2, -squared_length(noise_back) / 2


def step(target: Target, x: Array, rng: Rng) -> Array:
    proposal, gain, forward, backward = propose(target, x, rng)
    return proposal if accepts(gain + backward - forward, rng) else x


sample = chain(step)


@chain
def swapped_ratio(target: Target, x: Array, rng: Rng) -> Array:
    proposal, gain, forward, backward = propose(target, x, rng)
    # BUG: old and new are swapped in the ratio of the proposal densities.
    return proposal if accepts(gain + forward - backward, rng) else x
