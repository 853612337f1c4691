"""Interpolation and integration of tables whose nodes are evenly spaced."""

import numpy as np
from scipy import ndimage, special
from scipy.interpolate import BarycentricInterpolator

from closedform.analytic.arrays import Array

# Polynomials through the eight nearest nodes keep a wild value in a far tail from spreading.
STENCIL = np.arange(-3.0, 5.0)
GAUSS_POINTS, GAUSS_WEIGHTS = special.roots_sh_legendre(4)
DEEPEST = 700.0  # a log density further than this below its peak underflows
MOST_OVERSHOOT = 1.0  # of an interpolated log density, beyond the nodes on either side
SMALLEST_TAIL = 1e-300


def between(table: Array, share: float, axis: int = -1) -> Array:
    """The table's values at the same share of the way from each node to the next."""
    weights = BarycentricInterpolator(STENCIL, np.eye(len(STENCIL)), rng=0)(share)
    rows = np.moveaxis(table, axis, -1)
    padding = [(0, 0)] * (table.ndim - 1) + [(3, 3)]
    padded = np.pad(rows, padding, mode="reflect", reflect_type="odd")
    return np.moveaxis(ndimage.correlate1d(padded, weights)[..., 4:-3], -1, axis)


def doubled(table: Array, axis: int) -> Array:
    """The table with a node added halfway between each pair along one axis."""
    rows = np.moveaxis(table, axis, 0)
    result = np.empty((2 * len(rows) - 1, *rows.shape[1:]))
    result[::2], result[1::2] = rows, between(rows, 0.5, axis=0)
    return np.moveaxis(result, 0, axis)


def log_density_between(heights: Array, share: float) -> Array:
    """As `between`, along the last axis, but held near its neighbours beside a cliff."""
    left, right = heights[..., :-1], heights[..., 1:]
    lowest, highest = np.minimum(left, right), np.maximum(left, right)
    return np.clip(between(heights, share), lowest - MOST_OVERSHOOT, highest + MOST_OVERSHOOT)


def below_peak(heights: Array) -> Array:
    """Log densities less the peak of their row, and no lower than `-DEEPEST`."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.fmax(heights - heights.max(axis=-1, keepdims=True), -DEEPEST))


def log_sums(heights: Array) -> Array:
    """The log of each row's sum of densities, which is the trapezoid rule for a unit step."""
    return np.asarray(heights.max(axis=-1) + np.log(np.exp(below_peak(heights)).sum(axis=-1)))


def normal_scores(heights: Array) -> Array:
    """The normal score of the CDF at each node, from log densities along the last axis.

    The log density is what is interpolated, and each tail is summed from its own end, so that
    both tails keep their relative accuracy.
    """
    heights = below_peak(heights)
    cells = sum(
        weight * np.exp(log_density_between(heights, share))
        for share, weight in zip(GAUSS_POINTS, GAUSS_WEIGHTS, strict=True)
    )
    # Beyond each end, the density is taken to go on falling at the same rate.
    ends, next_to_ends = heights[..., [0, -1]], heights[..., [1, -2]]
    beyond = np.exp(ends) / np.maximum(next_to_ends - ends, 1 / heights.shape[-1])
    masses = np.concatenate([beyond[..., :1], cells, beyond[..., 1:]], axis=-1)
    below = np.cumsum(masses[..., :-1], axis=-1)
    above = np.cumsum(masses[..., :0:-1], axis=-1)[..., ::-1]
    tail = np.maximum(np.minimum(below, above) / (below + above), SMALLEST_TAIL)
    return np.asarray(np.copysign(special.ndtri(tail), below - above))


class Interpolant:
    """A cubic spline through a table of any dimension, after doubling it along every axis."""

    def __init__(self, table: Array) -> None:
        for axis in range(table.ndim):
            table = doubled(table, axis)
        self._coefficients = ndimage.spline_filter(table, mode="mirror") if table.ndim else table

    def __call__(self, *indices: Array) -> Array:
        """Values at fractional indices within the table, given as one array for each axis."""
        if not indices:
            return self._coefficients
        places = 2 * np.stack(indices)
        return ndimage.map_coordinates(self._coefficients, places, mode="mirror", prefilter=False)
