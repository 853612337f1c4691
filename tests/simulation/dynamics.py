"""Markov chains on standard normal scores. All start in equilibrium, so every draw is right.

Each function takes a shape (chains, steps, dimension), and returns scores of that shape.
"""

import emcee
import numpy as np
from scipy import signal

from simulation.chance import log_uniform

AUTOCORRELATIONS = {"antithetic": (-0.8, 0.1), "quick": (0.0, 0.7), "slow": (0.6, 0.99)}
MOVES = {"emcee stretch": emcee.moves.StretchMove, "emcee DE": emcee.moves.DEMove}
"""emcee's DESnookerMove is left out, because it does not keep its target."""

WEIGHTS = {
    "independent": 25,
    "antithetic": 12,
    "quick": 23,
    "slow": 15,
    "Metropolis": 13,
    "emcee stretch": 6,
    "emcee DE": 6,
}


def autoregressive(shape, rates, rng):
    """AR(1) with its own rate along each of some randomly rotated axes."""
    noise = rng.normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - np.square(rates))
    series = [signal.lfilter([1], [1, -rate], noise[..., i]) for i, rate in enumerate(rates)]
    rotation = np.linalg.qr(rng.normal(size=(len(rates), len(rates)))).Q
    return np.stack(series, axis=-1) @ rotation


def metropolis(shape, rng):
    """A random walk whose step is within a factor of two or so of the best."""
    chains, steps, dimension = shape
    step_size = 2.4 / np.sqrt(dimension) * log_uniform(rng, 0.4, 1.6)
    jumps = step_size * rng.normal(size=(steps, chains, dimension))
    # The usual rule, |x + jump|² − |x|² < −2 log u, is a bound on x · jump.
    bounds = rng.exponential(size=(steps, chains)) - np.vecdot(jumps, jumps) / 2
    position, path = rng.normal(size=(chains, dimension)), np.empty_like(jumps)
    for step, (jump, bound) in enumerate(zip(jumps, bounds, strict=True)):
        is_accepted = np.vecdot(position, jump) < bound
        np.add(position, jump, out=position, where=is_accepted[:, None])
        path[step] = position
    return path.swapaxes(0, 1)


def log_density_and_blobs(scores):
    return -np.vecdot(scores, scores) / 2, None


def ensemble(shape, move, rng):
    """Takes emcee's own move as its sampler does, without the bookkeeping of each step."""
    walkers, steps, dimension = shape
    random = np.random.RandomState(rng.integers(2**32))
    model = emcee.model.Model(None, log_density_and_blobs, map, random)
    start = rng.normal(size=(walkers, dimension))
    state, path = emcee.State(start, *log_density_and_blobs(start)), np.empty(shape)
    for step in range(steps):
        state, _ = move.propose(model, state)
        path[:, step] = state.coords
    return path


def run_chains(dynamics, shape, rng):
    if dynamics in MOVES:
        return ensemble(shape, MOVES[dynamics](), rng)
    if dynamics == "Metropolis":
        return metropolis(shape, rng)
    return autoregressive(shape, rng.uniform(*AUTOCORRELATIONS[dynamics], shape[2]), rng)
