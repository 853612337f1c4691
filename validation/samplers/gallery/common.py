"""What the samplers of the gallery share."""

from functools import wraps

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.protocol import ChainFunction, Kernel

# A target starts within a few unit steps of its mass, so a short warm-up with no tuning will do.
WARM_UP = 500
# On a standard normal, a random walk mixes fastest with steps of this size over the square root
# of the number of elements that move.
WALK_SIZE = 2.4

type Rng = np.random.Generator


def chain(step: Kernel) -> ChainFunction:
    """The sampler that repeats a transition, after a warm-up."""

    @wraps(step)
    def sample(target: Target, draws: int, rng: Rng) -> Array:
        points = np.empty((WARM_UP + draws, target.dim))
        x = target.start
        for row in points:
            x = step(target, x, rng)
            row[:] = x
        return points[WARM_UP:]

    return sample


def accepts(log_ratio: float, rng: Rng) -> bool:
    """True with probability min(1, ratio). A ratio that is NaN is a rejection."""
    # The log of a uniform is minus an exponential.
    return -rng.exponential() < log_ratio
