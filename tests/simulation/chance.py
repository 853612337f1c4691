"""Random choices."""

import numpy as np


def pick(rng, weights):
    """One key of a dictionary, with a chance in proportion to its value."""
    chances = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(weights), p=chances / chances.sum())]


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def log_uniform_count(rng, low, high):
    """A whole number from low to high, both included."""
    return int(log_uniform(rng, low, high + 1))
