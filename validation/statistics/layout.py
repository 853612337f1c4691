"""How a series is laid out in chains, and how it is cut into batches."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from closedform.analytic.arrays import Array

# Draws are first summed in this many batches, so that an error costs the same at any size.
BATCHES = 2048
STEP_BATCHES = 256


class Dependence(Enum):
    """What is known in advance about how the draws depend on each other."""

    CHAINS = auto()
    """Nothing but their order, so the dependence is measured."""
    FITS = auto()
    """Each chain is a separate fit, so the scatter between chains gives every error."""
    NONE = auto()
    """The draws are independent by construction, so p-values can be exact."""


@dataclass(frozen=True)
class Layout:
    """Chains of these lengths, end to end."""

    lengths: tuple[int, ...]
    dependence: Dependence = Dependence.CHAINS

    @cached_property
    def draws(self) -> int:
        return sum(self.lengths)

    @cached_property
    def chain_starts(self) -> Array:
        return np.cumsum((0, *self.lengths[:-1]))

    @cached_property
    def batch_starts(self) -> Array:
        if self.dependence is Dependence.FITS:
            return self.chain_starts
        return even_starts(self.draws, BATCHES)

    @cached_property
    def batch_sizes(self) -> Array:
        return np.diff(self.batch_starts, append=self.draws)

    @cached_property
    def step_starts(self) -> Array:
        """Where each batch of steps starts in a chain. Only equal chains have steps in common."""
        is_aligned = len(self.lengths) > 1 and len(set(self.lengths)) == 1
        if is_aligned and self.dependence is Dependence.CHAINS:
            return even_starts(self.lengths[0], STEP_BATCHES)
        return np.empty(0, dtype=int)

    @cached_property
    def step_sizes(self) -> Array:
        """How many draws each batch of steps holds, over all chains."""
        return len(self.lengths) * np.diff(self.step_starts, append=self.lengths[0])

    def second_half(self) -> "Layout":
        """The layout of the rows from `draws // 2` on, in whole fits if these are fits."""
        if self.dependence is Dependence.FITS:
            return Layout(self.lengths[len(self.lengths) // 2 :], self.dependence)
        return Layout((self.draws - self.draws // 2,), self.dependence)


def even_starts(length: int, most: int) -> Array:
    """Where each of up to `most` pieces starts. Their sizes differ by one at most."""
    pieces = min(length, most)
    return np.arange(pieces) * length // pieces
