"""Metropolis on w = exp(x / 2), which is positive, so that proposals can cross a boundary."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.models.target import Target
from closedform.validation.samplers.gallery.common import WALK_SIZE, Rng, accepts, chain

# Near w = 1, a step in w is half as long as the step in x that it makes.
STEP_SIZE = WALK_SIZE / 2


def propose(x: Array, rng: Rng) -> Array:
    """A normal step from the w that x stands for, which may cross zero."""
    return rng.normal(np.exp(x / 2), STEP_SIZE / np.sqrt(len(x)), len(x))


def judge(target: Target, x: Array, w: Array, rng: Rng) -> Array:
    """Move from x to the proposal w, or stay."""
    if w.min() <= 0:
        return x
    proposal = 2 * np.log(w)
    gain = target.log_density(proposal) - target.log_density(x)
    jacobian_gain = -np.sum(proposal - x) / 2  # The density of w is that of x times 2 / w.
    return proposal if accepts(gain + jacobian_gain, rng) else x


def step(target: Target, x: Array, rng: Rng) -> Array:
    """One transition."""
    return judge(target, x, propose(x, rng), rng)


sample = chain(step)


@chain
def redrawn_proposal(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: a proposal past the boundary must be rejected. Redrawing it makes the walk lopsided.
    while (w := propose(x, rng)).min() <= 0:
        pass
    return judge(target, x, w, rng)
