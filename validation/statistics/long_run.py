"""The variance of a total of correlated draws, from its centred batch sums.

The chains are laid end to end and treated as one series. A lasting difference between chains then
shows as long-range correlation, and widens the error as it should.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.special import fdtrc

from closedform.analytic.arrays import Array

SLOW_WAVES = {32: 0.1, 8: 1e-5}
"""How many of the slowest cosines each second opinion uses, and how often it may win by chance.

The rates are for a whole result. Winning by chance on 32 degrees of freedom coarsens a resolution
by half at worst. On 8 it would do so several times over, so that must all but never happen.
"""


@dataclass(frozen=True)
class Variance:
    """Estimates of the variance of each row's total, and their degrees of freedom."""

    value: Array
    df: Array

    def unless_exceeded_by(self, other: "Variance", level: float) -> "Variance":
        """These estimates, but the other's where an F test at this level finds that larger."""
        is_larger = fdtrc(other.df, self.df, other.value / np.maximum(self.value, 1e-300)) < level
        return Variance(
            np.where(is_larger, other.value, self.value), np.where(is_larger, other.df, self.df)
        )


def long_run_variance(by_batch: Array, by_step: Array, estimates: int) -> Variance:
    """Geyer's estimate, unless the slowest swings are clearly larger than it allows.

    Geyer's sum stops at the first lag with no correlation, so it misses any that lies beyond a
    gap. The slow swings of the batches show that, and those of the steps show chains that move
    together. `estimates` is the number of estimates in the result, which share the chance of a
    needless widening.
    """
    variance = geyer(lagged_products(by_batch))
    for waves, chance in SLOW_WAVES.items():
        for sums in (by_batch, by_step):
            if sums.shape[-1] > waves:
                second_opinion = from_slow_waves(sums, waves)
                variance = variance.unless_exceeded_by(second_opinion, chance / estimates)
    return variance


def lagged_products(rows: Array) -> Array:
    """The sum of each row's products with itself at every lag, along the last axis."""
    length = rows.shape[-1]
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(rows.astype(np.float32), padded)  # Single precision is ample, and faster.
    return np.asarray(fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[..., :length])


def geyer(products: Array) -> Variance:
    """Geyer's (1992) initial monotone sequence estimate, from `lagged_products`."""
    length = products.shape[-1]
    pairs = products[..., 0 : length - 1 : 2] + products[..., 1::2]
    pairs = np.maximum(np.minimum.accumulate(pairs, axis=-1), 0)
    total = np.maximum(2 * pairs.sum(axis=-1, dtype=float) - products[..., 0], 0)
    # A window of w lags leaves length / w independent pieces, one of which went on the mean.
    window = np.maximum(4 * np.count_nonzero(pairs, axis=-1) - 1, 1)
    df = np.maximum(length / window - 1, 1)
    return Variance(total * (df + 1) / df, df)


def from_slow_waves(rows: Array, waves: int) -> Variance:
    """The mean square of each row's slowest cosine components.

    It is chi-squared on `waves` degrees of freedom whatever the data look like, provided that
    their correlation is short beside these waves. So an F test on it holds its level.
    """
    components = rows @ _cosines(rows.shape[-1], waves)
    return Variance(np.mean(components**2, axis=-1), np.full(len(rows), waves))


def from_scatter(rows: Array) -> Variance:
    """For batches that are known to be independent."""
    batches = rows.shape[-1]
    df = max(batches - 1, 1)
    return Variance(np.sum(rows**2, axis=-1) * batches / df, np.full(len(rows), df))


@lru_cache(maxsize=16)
def _cosines(length: int, waves: int) -> Array:
    phases = np.pi * (np.arange(length) + 0.5) / length
    return np.asarray(np.sqrt(2) * np.cos(np.outer(phases, np.arange(1, waves + 1))))
