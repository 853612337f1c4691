"""Errors of a stated size in one element, which keep the draws in their support."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import optimize, special

TINY, HUGE, NEARLY_ONE = np.finfo(float).tiny, np.finfo(float).max, np.nextafter(1, 0)

METHODS = {
    ("shift", "real"): ["added"],
    ("shift", "positive"): ["wrong rate"],
    ("shift", "unit"): ["added to the logit"],
    ("spread", "real"): ["stretched"],
    ("spread", "positive"): ["wrong rate", "log stretched"],
    ("spread", "unit"): ["logit stretched"],
}
AMOUNTS = np.r_[0, np.geomspace(1e-3, 30, 40)]
"""The search for an amount goes outwards through these, so that it finds the least one."""


@dataclass(frozen=True)
class Fault:
    kind: str
    """A shift of the mean in sds, or a relative error in the sd, which is called spread."""
    size: float
    """With its sign."""
    name: str
    index: tuple[int, ...]
    method: str
    change: Callable[[np.ndarray], np.ndarray]

    def applied(self, values, on_simplex):
        rows = values[self.name].copy()
        old = rows[:, *self.index].copy()
        new = self.change(old)
        if len(self.index) == 2:
            # Scaling a row and its column alike keeps a matrix positive definite.
            factors = np.ones(rows.shape[:2])
            factors[:, self.index[0]] = np.sqrt(new / old)
            rows *= factors[:, :, None] * factors[:, None, :]
        elif on_simplex:
            rows[:, *self.index] = 0
            rows *= ((1 - new) / rows.sum(axis=1))[:, None]
        rows[:, *self.index] = new
        return values | {self.name: rows}


def random_fault(marginals, sizes, rng):
    """A fault of one of the kinds in `sizes`, or None if neither direction can reach its size."""
    name, index = list(marginals)[rng.integers(len(marginals))]
    marginal, kind = marginals[name, index], str(rng.choice(list(sizes)))
    method = "scores" if marginal.without_sd else str(rng.choice(METHODS[kind, marginal.support]))
    for sign in rng.permutation([1, -1]):
        size = float(sign * sizes[kind])
        if change := solved_change(marginal, kind, method, size):
            return Fault(kind, size, name, index, method, change)
    return None


def solved_change(marginal, kind, method, size):
    """The function of an element that moves its mean or its sd by `size`, if there is one."""
    if kind == "spread" and size <= -1:
        return None
    if method == "scores":
        factor, offset = (1, size) if kind == "shift" else (1 + size, 0)
        scale = marginal.without_sd
        return lambda x: scale.from_scores(factor * scale.to_scores(x) + offset)

    mean, sd = marginal.moments()
    if method == "added":
        return lambda x: x + size * sd
    if method == "stretched":
        return lambda x: x + size * (x - mean)
    if method == "wrong rate":
        factor = 1 + (size * sd / mean if kind == "shift" else size)
        return (lambda x: factor * x) if factor > 0 else None

    link, unlink = (_log, _exp) if marginal.support == "positive" else (_logit, _expit)
    centre, width = marginal.moments(link)

    def changed(amount, x):
        if kind == "shift":
            return unlink(link(x) + amount * width)
        return unlink(centre + np.exp(amount) * (link(x) - centre))

    def share_reached(amount):
        with np.errstate(all="ignore"):
            new_mean, new_sd = marginal.moments(partial(changed, amount))
        return ((new_mean - mean) / sd if kind == "shift" else new_sd / sd - 1) / size

    amounts = np.sign(size) * AMOUNTS
    for last, amount in pairwise(amounts):
        if share_reached(amount) >= 1:
            root = optimize.brentq(lambda a: min(share_reached(a), 2) - 1, last, amount)
            return partial(changed, root)
    return None


def _log(x):
    return np.log(np.clip(x, TINY, HUGE))


def _exp(logs):
    return np.exp(np.clip(logs, np.log(TINY), np.log(HUGE) - 1))


def _logit(x):
    return special.logit(np.clip(x, TINY, NEARLY_ONE))


def _expit(logits):
    return np.clip(special.expit(logits), TINY, NEARLY_ONE)
