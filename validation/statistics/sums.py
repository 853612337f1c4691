"""The sums of a feature, which are all that its mean and its Monte Carlo error need."""

from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.statistics.layout import Layout


@dataclass(frozen=True)
class Sums:
    """One feature of one series, summed in batches."""

    layout: Layout
    exact_variance: float
    """Of one value, if the draws are right."""
    by_batch: Array
    by_step: Array
    """Over all chains, in each batch of steps."""
    squares: float


def sum_up(values: Array, exact_variance: float, layout: Layout) -> Sums:
    """Sum a feature's values, whose chains lie end to end."""
    by_step = np.empty(0)
    if len(layout.step_starts):
        across_chains = values.reshape(len(layout.lengths), -1).sum(axis=0, dtype=float)
        by_step = np.add.reduceat(across_chains, layout.step_starts)
    return Sums(
        layout,
        exact_variance,
        by_batch=np.add.reduceat(values, layout.batch_starts, dtype=float),
        by_step=by_step,
        squares=float(np.einsum("i,i", values, values, dtype=float)),
    )


def centred(sums: Array, sizes: Array) -> Array:
    """Sums along the last axis, less what their common mean would give each."""
    mean = sums.sum(axis=-1, keepdims=True) / sizes.sum(axis=-1, keepdims=True)
    return np.asarray(sums - mean * sizes)
