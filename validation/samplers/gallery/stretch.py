"""An ensemble with Goodman and Weare's stretch move. The chain is the path of its first walker."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import WARM_UP, Rng, accepts


def count_walkers(target: Target) -> int:
    """Enough for the walkers to span the space, with plenty to spare."""
    return 2 * target.dim + 2


def run(target: Target, exponent: int, draws: int, rng: Rng) -> Array:
    """One chain. The acceptance ratio includes the stretch to the power `exponent`."""
    count = count_walkers(target)
    walkers = target.start + rng.standard_normal((count, target.dim))
    log_densities = [target.log_density(walker) for walker in walkers]
    points = np.empty((WARM_UP + draws, target.dim))
    for row in points:
        # Each walker gets a partner other than itself.
        partners = (np.arange(count) + rng.integers(1, count, count)) % count
        # A stretch z has a density proportional to 1 / sqrt(z), from 1/2 to 2.
        stretches = (1 + rng.random(count)) ** 2 / 2
        for i, (partner, stretch) in enumerate(zip(partners, stretches, strict=True)):
            proposal = walkers[partner] + stretch * (walkers[i] - walkers[partner])
            log_density = target.log_density(proposal)
            if accepts(exponent * np.log(stretch) + log_density - log_densities[i], rng):
                walkers[i], log_densities[i] = proposal, log_density
        row[:] = walkers[0]
    return points[WARM_UP:]


def sample(target: Target, draws: int, rng: Rng) -> Array:
    """One chain."""
    return run(target, target.dim - 1, draws, rng)


def walker_exponent(target: Target, draws: int, rng: Rng) -> Array:
    # BUG: the exponent comes from the dimension, and not from the number of walkers.
    return run(target, count_walkers(target) - 1, draws, rng)
