"""The Metropolis-adjusted Langevin algorithm: a random walk that drifts uphill."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import Rng, accepts, chain

# The step size's log is drawn afresh from this range for each move, to suit steep places too.
LOG_STEP_SIZES = -1.5, 0.7


def propose(target: Target, x: Array, rng: Rng) -> tuple[Array, float, float, float]:
    """A proposal, its gain in log density, and the log densities of going there and coming back."""
    size = np.exp(rng.uniform(*LOG_STEP_SIZES)) / target.dim ** (1 / 6)
    here, gradient_here = target.log_density_and_gradient(x)
    noise = rng.standard_normal(target.dim)
    proposal = x + size**2 / 2 * gradient_here + size * noise
    there, gradient_there = target.log_density_and_gradient(proposal)
    noise_back = (x - proposal - size**2 / 2 * gradient_there) / size
    forward = -float(noise @ noise) / 2
    backward = -float(noise_back @ noise_back) / 2
    return proposal, there - here, forward, backward


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One transition."""
    proposal, gain, forward, backward = propose(target, x, rng)
    return proposal if accepts(gain + backward - forward, rng) else x


sample = chain(step)


@chain
def swapped_ratio(target: Target, x: Array, rng: Rng) -> Array:
    proposal, gain, forward, backward = propose(target, x, rng)
    # BUG: old and new are swapped in the ratio of the proposal densities.
    return proposal if accepts(gain + forward - backward, rng) else x
