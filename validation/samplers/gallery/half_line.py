"""Metropolis on w = exp(x / 2), which is positive, so that proposals can cross a boundary."""

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.samplers.gallery.common import Rng, accepts, chain
from closedform.validation.samplers.target import Target


def propose(x: Array, rng: Rng) -> Array:
    return rng.normal(np.exp(x / 2), 1.2 / np.sqrt(len(x)), len(x))


def judge(target: Target, x: Array, w: Array, rng: Rng) -> Array:
    if w.min() <= 0:
        return x
    proposal = 2 * np.log(w)
    gain = target.log_density(proposal) - target.log_density(x)
    return proposal if accepts(gain - np.sum(proposal - x) / 2, rng) else x  # with w's Jacobian


def step(target: Target, x: Array, rng: Rng) -> Array:
    return judge(target, x, propose(x, rng), rng)


sample = chain(step)


@chain
def redrawn_proposal(target: Target, x: Array, rng: Rng) -> Array:
    # BUG: a proposal past the boundary must be rejected. Redrawing it makes the walk lopsided.
    while (w := propose(x, rng)).min() <= 0:
        pass
    return judge(target, x, w, rng)
