"""What a sampler is, and how a function that makes one chain becomes one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from closedform.analytic.arrays import Array
from closedform.errors import SamplerError
from closedform.models.target import Target
from closedform.validation.core.status import STATUS_LINE


@dataclass(frozen=True)
class Chains:
    """What a sampler gives back.

    Attributes
    ----------
    points
        The target's vectors after warm-up, with shape (chain, draw, dim).
    stats
        Statistics such as `diverging`, each with shape (chain, draw).
    compile_seconds
        Time spent on work that later cases will not repeat. It is left out of the sampler's speed.
    """

    points: Array
    stats: dict[str, Array] = field(default_factory=dict)
    compile_seconds: float = 0.0


class Sampler(Protocol):
    """Takes a target to draws. A built-in method is one, and `chain_by_chain` makes the rest."""

    def __call__(self, target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
        """Make `chains` chains of `draws` draws each, with all randomness taken from `rng`."""


type ChainFunction = Callable[[Target, int, np.random.Generator], Array]
"""What users write: (target, draws, rng) gives one chain of shape (draws, dim), after warm-up."""

type Kernel = Callable[[Target, Array, np.random.Generator], Array]
"""One transition: (target, x, rng) gives the next x."""


def chain_by_chain(function: ChainFunction) -> Sampler:
    """The sampler that calls `function` for each chain, with its own start and generator."""

    def sample(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
        compile_seconds = seconds_for(lambda: target.log_density(target.start))
        points = []
        for chain_rng in rng.spawn(chains):
            chain_target = target.jittered(chain_rng)
            STATUS_LINE.post(has_begun=True)
            returned = function(chain_target, draws, chain_rng)
            STATUS_LINE.post(has_drawn=True)
            points.append(checked_shape(returned, (draws, target.dim), "the sampler"))
        return Chains(np.array(points), compile_seconds=compile_seconds)

    return sample


def checked_shape(returned: object, shape: tuple[int, ...], who: str) -> Array:
    """What the user's code returned, as an array. A last axis of length 1 may be left out.

    Raises
    ------
    SamplerError
        If it is not an array of that shape. The message begins with `who`.
    """
    is_array = returned is not None and not isinstance(returned, dict | str)
    array = np.asarray(returned, dtype=float) if is_array else np.empty(0)
    if shape not in (array.shape, (*array.shape, 1)):
        what = f"shape {array.shape}" if is_array else f"a {type(returned).__name__}"
        raise SamplerError(f"{who} returned {what}, and not an array of shape {shape}")
    return array.reshape(shape)


def seconds_for(work: Callable[[], object]) -> float:
    """Do the work, and give the time that it took."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def integer_seed(rng: np.random.Generator) -> int:
    """A seed for a library that takes no generator, small enough for any of them."""
    return int(rng.integers(2**31 - 1))
