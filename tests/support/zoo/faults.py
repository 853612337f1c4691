"""Faults of a stated size in one element of any model's draws, kept inside the support.

A run is a dictionary of (chain, draw, ...) arrays. A pool is a long run of right draws, whose
moments stand for the posterior's.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.optimize import root

# With this many draws, the error in a fault's size is about 1% of that size.
MOST_POOL_DRAWS = 20_000
SIZE_TOLERANCE = 1e-6


class Support(Enum):
    REAL = auto()
    POSITIVE = auto()
    ORDERED = auto()
    SIMPLEX = auto()
    CHOLESKY = auto()
    """A lower triangle packed by rows, whose diagonal is positive."""
    DISCRETE = auto()


@dataclass(frozen=True)
class Element:
    variable: str
    index: tuple[int, ...]

    def of(self, run):
        return run[self.variable][:, :, *self.index]

    def __str__(self):
        return f"{self.variable}{list(self.index) or ''}"


@dataclass(frozen=True)
class Fault:
    """An element's mean is off by `shift` sds, and its sd by the share `spread`.

    If `others_follow`, the other continuous elements keep their regression on it.
    """

    element: Element
    shift: float = 0.0
    spread: float = 0.0
    others_follow: bool = False


def elements(run):
    return [Element(name, index) for name in run for index in np.ndindex(run[name].shape[2:])]


def random_element(run, supports, rng):
    """A continuous variable is chosen first, so that long vectors do not crowd out the scales."""
    names = [name for name in sorted(run) if supports.get(name) is not Support.DISCRETE]
    name = names[rng.integers(len(names))]
    return Element(name, tuple(int(rng.integers(size)) for size in run[name].shape[2:]))


def with_fault(run, fault, pool, supports):
    """Move and stretch the element on an unbounded scale, by what gives the stated size on its own.

    The amounts are solved for on the pool, so the run keeps its Monte Carlo error.
    """
    pool, element = thinned(pool), fault.element
    free_pool = _unbounded(pool, supports)
    centre, sd = element.of(free_pool).mean(), element.of(free_pool).std()
    slopes = _slopes(free_pool, fault)

    def moved(free, offset, stretch):
        change = offset * sd + stretch * (element.of(free) - centre)
        return {
            name: _bounded(free[name] + np.multiply.outer(change, slopes[name]), supports.get(name))
            for name in free
        }

    def miss(amounts):
        right = element.of(pool)
        wrong = element.of(moved({element.variable: free_pool[element.variable]}, *amounts))
        shift, spread = (wrong.mean() - right.mean()) / right.std(), wrong.std() / right.std() - 1
        return shift - fault.shift, spread - fault.spread

    # This method's difference steps do not vanish at a start of zero.
    solution = root(miss, [fault.shift, fault.spread], method="lm")
    if np.abs(solution.fun).max() > SIZE_TOLERANCE:
        raise ValueError(f"{fault} does not fit in the support")
    return run | moved(_unbounded(run, supports), *solution.x)


def sizes(wrong, right):
    """The largest shift, in sds, and the largest relative error in an sd, over all elements."""
    pairs = [(element.of(wrong), element.of(right)) for element in elements(right)]
    return {
        "shift": float(max(abs(w.mean() - r.mean()) / r.std() for w, r in pairs)),
        "spread": float(max(abs(w.std() / r.std() - 1) for w, r in pairs)),
    }


def thinned(pool):
    chains, draws = next(iter(pool.values())).shape[:2]
    step = max(1, chains * draws // MOST_POOL_DRAWS)
    return {name: values[:, ::step] for name, values in pool.items()}


def _slopes(free, fault):
    """How far each element moves for each unit that the faulty one does."""
    if fault.others_follow:
        leader = fault.element.of(free) - fault.element.of(free).mean()
        return {name: np.tensordot(leader, free[name]) / np.sum(leader**2) for name in free}
    slopes = {name: np.zeros(values.shape[2:]) for name, values in free.items()}
    slopes[fault.element.variable][fault.element.index] = 1
    return slopes


def _is_logged(values, support):
    if support is Support.CHOLESKY:
        rows, columns = np.tril_indices(int(np.sqrt(2 * values.shape[-1])))
        return rows == columns
    return support in (Support.POSITIVE, Support.SIMPLEX)


def _unbounded(run, supports):
    return {
        name: np.log(values, out=values.copy(), where=_is_logged(values, supports.get(name)))
        for name, values in run.items()
        if supports.get(name) is not Support.DISCRETE
    }


def _bounded(free, support):
    values = np.exp(free, out=free.copy(), where=_is_logged(free, support))
    if support is Support.SIMPLEX:
        return values / values.sum(axis=-1, keepdims=True)
    return np.sort(values) if support is Support.ORDERED else values
