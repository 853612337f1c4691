"""Exact conditionals across two modes, which lines near one of them cannot see.

An affine map carries the first mode's normal approximation onto the second's. A point and its image
form a cell of two, as in `lines.py`, if each is on its own mode's side.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from closedform.analytic.arrays import Array
from closedform.analytic.numerical.density import LogDensity
from closedform.analytic.numerical.lines import Sample, place_in_cell
from closedform.analytic.numerical.modes import Mode


@dataclass(frozen=True, eq=False)
class Jump:
    first: Mode
    second: Mode

    @property
    def share_of_second(self) -> float:
        """Of the two modes' mass, by Laplace's approximation."""
        return float(expit(self.second.log_mass - self.first.log_mass))

    def is_nearer_second(self, points: Array) -> Array:
        """Whether the second mode's normal is the higher one at each point."""
        return np.asarray(self.second.normal_heights(points) > self.first.normal_heights(points))

    def uniforms(self, density: LogDensity, sample: Sample, shares: Array) -> Array:
        """They are too low if the draws favour the first mode, and too high for the second."""
        transport, log_jacobian = self._transport()
        points, is_second = sample.points, self.is_nearer_second(sample.points)
        forward = self.second.point + (points - self.first.point) @ transport.T
        backward = self.first.point + np.linalg.solve(transport, (points - self.second.point).T).T
        partners = np.where(is_second[:, None], backward, forward)
        heights = density.values_at(partners) + np.where(is_second, -log_jacobian, log_jacobian)
        is_paired = self.is_nearer_second(partners) != is_second
        ratios = np.where(is_paired, heights - sample.heights, -np.inf)
        before, after = np.where(is_second, ratios, -np.inf), np.where(is_second, -np.inf, ratios)
        return place_in_cell(before, after, shares)

    def _transport(self) -> tuple[Array, float]:
        """The map that turns points the least, and the log of its determinant."""
        relative = np.linalg.solve(self.first.axes, self.second.axes)
        turns, stretches, _ = np.linalg.svd(relative)
        whitened = (turns * stretches) @ turns.T
        transport = self.first.axes @ whitened @ np.linalg.inv(self.first.axes)
        return transport, float(np.log(stretches).sum())
