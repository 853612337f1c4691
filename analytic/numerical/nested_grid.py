"""Grids of lines within lines, each centred and scaled for its own conditional density.

The first coordinate has one line of nodes. Through each of them runs a line of the second
coordinate, and so on. The node at t on a line is at centre + scale · stretch(t), with t evenly
spaced. A curved ridge or a funnel therefore looks round in t, and a heavy tail looks short.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from closedform.analytic.arrays import Array
from closedform.analytic.numerical.density import LogDensity
from closedform.analytic.numerical.even_tables import log_sums, normal_scores
from closedform.analytic.numerical.peaks import Peaks, find_peaks

EVEN_WITHIN = 1.5  # in sds. Beyond this, the gaps between nodes grow with the distance
GEOMETRIC_WITHIN = 4.0  # in t. Beyond this they grow faster still, to cross a power-law tail


def stretch(t: Array) -> Array:
    """The distance from a line's centre, in units of its scale."""
    return np.asarray(EVEN_WITHIN * np.sinh(GEOMETRIC_WITHIN * np.sinh(t / GEOMETRIC_WITHIN)))


def unstretch(distance: Array) -> Array:
    """The inverse of `stretch`."""
    log_distance = np.arcsinh(distance / EVEN_WITHIN)
    return np.asarray(GEOMETRIC_WITHIN * np.arcsinh(log_distance / GEOMETRIC_WITHIN))


def log_stretch_slope(t: Array) -> Array:
    """The log of the derivative of `stretch`."""
    inner = t / GEOMETRIC_WITHIN
    slope = EVEN_WITHIN * np.cosh(GEOMETRIC_WITHIN * np.sinh(inner)) * np.cosh(inner)
    return np.asarray(np.log(slope))


@dataclass(frozen=True)
class Axis:
    """Evenly spaced values of t that cover a range, shared by all of one coordinate's lines.

    `zoom` multiplies the lines' scales, so a small one packs nodes around a sharp peak.
    """

    low: float
    high: float
    step: float
    zoom: float = 1.0

    @cached_property
    def nodes(self) -> Array:
        """An odd number of them, so that every other one makes a grid of the same range."""
        first, last = np.floor(self.low / self.step / 2), np.ceil(self.high / self.step / 2)
        return np.asarray(self.step * np.arange(2 * first, 2 * last + 1))

    def index_of(self, distance: Array) -> Array:
        """The fractional index at a distance from a line's centre, in units of its scale."""
        return np.asarray((unstretch(distance) - self.nodes[0]) / self.step)

    def distance_at(self, index: Array) -> Array:
        """The inverse of `index_of`."""
        return stretch(self.nodes[0] + self.step * index)


@dataclass(frozen=True, eq=False)
class Nesting:
    """A density with its coordinates in an order, and a normal that guesses its conditionals.

    A level is a place in that order. A prefix holds the coordinates of the levels before one.
    """

    density: LogDensity
    order: tuple[int, ...]
    point: Array
    axes: Array
    """A square root of the normal's covariance. Like `point`, it is in the density's own order."""

    @cached_property
    def _cholesky(self) -> Array:
        return np.asarray(np.linalg.qr(self.axes[list(self.order)].T).R.T)

    def guess(self, prefixes: Array) -> Array:
        """The normal's mean at the next level, given prefixes of shape (..., level)."""
        level, mean, factor = prefixes.shape[-1], self.point[list(self.order)], self._cholesky
        slopes = solve_triangular(factor[:level, :level].T, factor[level, :level])
        return np.asarray(mean[level] + (prefixes - mean[:level]) @ slopes)

    def log_mass(self, prefixes: Array) -> Array:
        """The log density at prefixes, with later levels integrated out by Laplace's method."""
        if prefixes.shape[-1] == self.density.dim:
            return self.density.values_at(prefixes[..., np.argsort(self.order)])
        return self.peaks(prefixes).log_mass

    def peaks(self, prefixes: Array) -> Peaks:
        """The peak of the next level's line through each prefix."""
        *shape, level = prefixes.shape
        rows = prefixes.reshape(int(np.prod(shape)), level)
        if len(rows) == 0:
            return Peaks(*np.ones((3, *shape)))
        found = find_peaks(
            lambda lines, positions: self.log_mass(extended(rows[lines], positions)),
            self.guess(rows),
            np.full(len(rows), abs(self._cholesky[level, level])),
        )
        return Peaks(*(part.reshape(shape) for part in found))

    @cached_property
    def first_peak(self) -> Peaks:
        return self.peaks(np.empty(0))


def extended(prefixes: Array, positions: Array) -> Array:
    """Prefixes with one more level. They are broadcast against the positions."""
    prefixes = np.broadcast_to(prefixes, (*positions.shape, prefixes.shape[-1]))
    return np.concatenate([prefixes, positions[..., None]], axis=-1)


@dataclass(frozen=True, eq=False)
class Level:
    """All the lines of one coordinate. Arrays have one dimension for each earlier level."""

    axis: Axis
    centres: Array
    offsets: Array
    """The centres less the nesting's guess, which interpolate better along a thin ridge."""
    scales: Array
    heights: Array
    """The log of the joint density of t at this level and the earlier ones, at each node."""

    @cached_property
    def positions(self) -> Array:
        return np.asarray(
            self.centres[..., None] + self.scales[..., None] * stretch(self.axis.nodes)
        )

    @cached_property
    def scores(self) -> Array:
        """The normal score of each node, within its line."""
        return normal_scores(self.heights)

    @cached_property
    def weights(self) -> Array:
        """The probability at each node."""
        weights = np.exp(self.heights - self.heights.max())
        return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class Grid:
    """A density, evaluated on nested lines."""

    nesting: Nesting
    levels: tuple[Level, ...]

    @property
    def axes(self) -> list[Axis]:
        return [level.axis for level in self.levels]

    @property
    def log_evidence(self) -> float:
        first = self.levels[0]
        return float(log_sums(first.heights) + np.log(first.axis.step))


def evaluate(nesting: Nesting, axes: Sequence[Axis]) -> Grid:
    """Place every line, evaluate the density at the innermost nodes, and sum outwards."""
    prefixes, log_volumes = np.empty(0), np.zeros(())
    placements = []
    for axis in axes:
        peaks = nesting.peaks(prefixes) if placements else nesting.first_peak
        guesses = nesting.guess(prefixes)
        is_usable = np.isfinite(peaks.log_mass)
        centres = np.where(is_usable, peaks.centre, guesses)
        scales = np.where(is_usable, peaks.scale, 1) * axis.zoom
        placements.append((axis, centres, centres - guesses, scales))
        positions = centres[..., None] + scales[..., None] * stretch(axis.nodes)
        prefixes = extended(prefixes[..., None, :], positions)
        log_volumes = np.where(is_usable, log_volumes + np.log(scales), -np.inf)
        log_volumes = log_volumes[..., None] + log_stretch_slope(axis.nodes)
    heights = nesting.log_mass(prefixes) + log_volumes
    levels: list[Level] = []
    for axis, centres, offsets, scales in reversed(placements):
        levels.insert(0, Level(axis, centres, offsets, scales, heights))
        heights = log_sums(heights) + np.log(axis.step)
    return Grid(nesting, tuple(levels))
