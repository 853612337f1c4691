"""What a sampler gives back, and how a function of one chain becomes a sampler of several."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from closedform.analytic.arrays import Array
from closedform.errors import SamplerError
from closedform.validation.samplers.target import Target


@dataclass(frozen=True)
class Chains:
    points: Array
    """Of shape (chain, draw, dim)."""
    stats: dict[str, Array] = field(default_factory=dict)
    compile_seconds: float = 0.0
    """Spent on work that later cases will not repeat, and so left out of the sampler's speed."""


type Kernel = Callable[[Target, Array, np.random.Generator], Array]
"""One transition: (target, x, rng) gives the next x."""

type Sampler = Callable[[Target, int, np.random.Generator], Array]
"""One chain: (target, draws, rng) gives an array of shape (draws, dim), without its warm-up."""

type Method = Callable[[Target, int, int, np.random.Generator], Chains]
"""All the chains: (target, draws, chains, rng)."""


def chain_by_chain(sampler: Sampler) -> Method:
    def method(target: Target, draws: int, chains: int, rng: np.random.Generator) -> Chains:
        points, compiling = [], seconds_for(lambda: target.log_density(target.start))
        for chain_rng in rng.spawn(chains):
            returned = sampler(target.jittered(chain_rng), draws, chain_rng)
            points.append(checked_shape(returned, (draws, target.dim), "the sampler"))
        return Chains(np.array(points), compile_seconds=compiling)

    return method


def checked_shape(returned: object, shape: tuple[int, ...], who: str) -> Array:
    is_array = returned is not None and not isinstance(returned, dict | str)
    array = np.asarray(returned, dtype=float) if is_array else np.empty(0)
    if shape not in (array.shape, (*array.shape, 1)):
        what = f"shape {array.shape}" if is_array else f"a {type(returned).__name__}"
        raise SamplerError(f"{who} returned {what}, and not an array of shape {shape}")
    return array.reshape(shape)


def seconds_for(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def integer_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31 - 1))
