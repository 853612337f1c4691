"""The empirical CDF of a series of uniforms: its largest error, its gaps and its extremes."""

from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.statistics.features import SMALLEST_TAIL
from closedform.validation.statistics.layout import even_starts

LEVELS = np.linspace(0, 1, 101)
EXTREMES_KEPT = 16
BLOCKS = 32
HOLE_RATIO = 5  # A gap between draws is a hole only if it is this many times as wide as any other.


@dataclass(frozen=True)
class Ecdf:
    """What the tests and the figures need of an ECDF."""

    draws: int
    distance: float
    """The Kolmogorov–Smirnov statistic."""
    differences: Array
    """The ECDF minus the exact CDF, at LEVELS."""
    empty_mass: float
    """The probability below the lowest draw and above the highest."""
    widest_gap: tuple[float, float]
    """The largest stretch of (0, 1) with no draw: an end, or a hole."""
    extremes: Array
    """The smallest tail probabilities of any draws, in rising order."""
    block_extremes: Array
    """The smallest tail probability in each of BLOCKS stretches of the series, in rising order."""


def summarise_ecdf(uniforms: Array) -> Ecdf:
    """Sort one series once, and keep only what `Ecdf` holds."""
    draws = len(uniforms)
    ordered = np.sort(uniforms)
    excess = np.arange(1, draws + 1) / draws - ordered
    ends = np.concatenate([ordered[:EXTREMES_KEPT], 1 - ordered[-EXTREMES_KEPT:]])
    blocks = even_starts(draws, BLOCKS)
    lowest, highest = np.minimum.reduceat(uniforms, blocks), np.maximum.reduceat(uniforms, blocks)
    return Ecdf(
        draws,
        distance=float(max(excess.max(), 1 / draws - excess.min())),
        differences=np.searchsorted(ordered, LEVELS, side="right") / draws - LEVELS,
        empty_mass=float(ordered[0] + 1 - ordered[-1]),
        widest_gap=_widest_gap(ordered),
        extremes=np.sort(ends)[:EXTREMES_KEPT].clip(min=SMALLEST_TAIL),
        block_extremes=np.sort(np.minimum(lowest, 1 - highest)).clip(min=SMALLEST_TAIL),
    )


def _widest_gap(ordered: Array) -> tuple[float, float]:
    lowest, highest = float(ordered[0]), float(ordered[-1])
    end = (0.0, lowest) if lowest > 1 - highest else (highest, 1.0)
    gaps = np.diff(ordered)
    if len(gaps) == 0 or gaps.max() <= end[1] - end[0]:
        return end
    widest = int(gaps.argmax())
    is_hole = np.count_nonzero(gaps > gaps[widest] / HOLE_RATIO) == 1
    return (float(ordered[widest]), float(ordered[widest + 1])) if is_hole else end
