"""What the samplers of the gallery share."""

from functools import wraps

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.samplers.chains import Kernel, Sampler
from closedform.validation.samplers.target import Target

WARM_UP = 500

type Rng = np.random.Generator


def chain(step: Kernel) -> Sampler:
    """The sampler that repeats a transition, after a warm-up."""

    @wraps(step)
    def sample(target: Target, draws: int, rng: Rng) -> Array:
        x, points = target.start, np.empty((WARM_UP + draws, target.dim))
        for row in points:
            row[:] = x = step(target, x, rng)
        return points[WARM_UP:]

    return sample


def accepts(log_ratio: float, rng: Rng) -> bool:
    """True with probability min(1, ratio). A ratio that is NaN is a rejection."""
    return -rng.exponential() < log_ratio


def squared_length(vector: Array) -> float:
    return float(vector @ vector)
