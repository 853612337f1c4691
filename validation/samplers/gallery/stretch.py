"""An ensemble with Goodman and Weare's stretch move. The chain is the path of its first walker."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.samplers.gallery.common import WARM_UP, Rng, accepts
from closedform.validation.samplers.target import Target


def count_walkers(target: Target) -> int:
    return 2 * target.dim + 2


def run(target: Target, exponent: int, draws: int, rng: Rng) -> Array:
    count = count_walkers(target)
    walkers = target.start + rng.standard_normal((count, target.dim))
    heights = [target.log_density(walker) for walker in walkers]
    points = np.empty((WARM_UP + draws, target.dim))
    for row in points:
        partners = (np.arange(count) + rng.integers(1, count, count)) % count
        stretches = (1 + rng.random(count)) ** 2 / 2
        for i, (partner, stretch) in enumerate(zip(partners, stretches, strict=True)):
            proposal = walkers[partner] + stretch * (walkers[i] - walkers[partner])
            height = target.log_density(proposal)
            if accepts(exponent * np.log(stretch) + height - heights[i], rng):
                walkers[i], heights[i] = proposal, height
        row[:] = walkers[0]
    return points[WARM_UP:]


def sample(target: Target, draws: int, rng: Rng) -> Array:
    return run(target, target.dim - 1, draws, rng)


def walker_exponent(target: Target, draws: int, rng: Rng) -> Array:
    # BUG: the exponent comes from the dimension, and not from the number of walkers.
    return run(target, count_walkers(target) - 1, draws, rng)
