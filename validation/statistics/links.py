"""The usual maps from a bounded support to the real line."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from closedform.analytic.arrays import Array


@dataclass(frozen=True)
class Link:
    """An increasing map, and its inverse."""

    name: str
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]


def link_for(low: float, high: float) -> Link | None:
    """The logit for two bounds, the log for one, and None for none."""
    if np.isfinite(low) and np.isfinite(high):
        width = high - low
        return Link("logit", lambda x: logit((x - low) / width), lambda y: low + width * expit(y))
    if np.isfinite(low):
        return Link("log", lambda x: np.log(x - low), lambda y: low + np.exp(y))
    if np.isfinite(high):
        return Link("log", lambda x: -np.log(high - x), lambda y: high - np.exp(-y))
    return None
